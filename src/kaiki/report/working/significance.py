"""From two deviances to a statistic, a p-value and a decision."""

from collections.abc import Sequence
from typing import Protocol

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.comparison import Comparison
from kaiki.analysis.inference.term_tests import TermTest
from kaiki.document import (
    Apply,
    Block,
    Expr,
    Math,
    Paragraph,
    Section,
    Symbol,
    Words,
    at_least,
    working_p,
)
from kaiki.families.records import TestKind
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.working.lines import MOST_WORKED, line, the_rest
from kaiki.text import Sentences, Text

NOTHING_TO_TEST = Paragraph(
    Text("The model passes through every row, so there is no standard error and no test.")
)


class Tested(Protocol):
    @property
    def statistic(self) -> float | None: ...
    @property
    def df(self) -> int: ...
    @property
    def p_value(self) -> float | None: ...


def deviance(fitted: Fitted, value: float | None, sub: str | None = None) -> Symbol:
    return Symbol(wording_of(fitted.family).deviance_symbol, value, sub)


def dispersion(fitted: Fitted, value: float | None) -> Symbol:
    return Symbol(wording_of(fitted.family).dispersion_symbol, value)


def tail(variable: Expr, observed: Expr, p: float | None, meaning: Words = "") -> Math:
    """The chance that the variable is at least as large as what was observed."""
    return Math(Symbol("p"), Apply("Pr", [at_least(variable, observed)]), working_p(p), meaning)


def p_line(test: Tested, df_residual: int | None, meaning: Words = "") -> Math:
    """From χ², or with `df_residual` from F."""
    if df_residual is None:
        variable, observed = Symbol("χ²", sub=str(test.df)), Symbol("χ²", test.statistic)
    else:
        variable, observed = (
            Symbol("F", sub=f"{test.df}, {df_residual}"),
            Symbol("F", test.statistic),
        )
    return tail(variable, observed, test.p_value, meaning)


def decision(p: float, alpha: float) -> Paragraph:
    level = words.level(alpha)
    if p < alpha:
        return Paragraph(
            Text("p is below {level}, so the null hypothesis is rejected.", level=level)
        )
    return Paragraph(
        Text(
            "p is not below {level}, so the null hypothesis is not rejected. That does not show "
            "it is true.",
            level=level,
        )
    )


def statistic_line(
    fitted: Fitted, test: Tested, deviances: tuple[Symbol, Symbol], scale: float | None, lead: Text
) -> Math:
    """`deviances` are the smaller model's and the larger one's; `scale` is the dispersion."""
    rise = deviances[0] - deviances[1]
    if not fitted.family.has_dispersion:
        return line(Symbol("χ²"), rise, test.statistic, lead)
    ratio = rise / (Symbol("q", test.df) * dispersion(fitted, scale))
    return line(Symbol("F"), ratio, test.statistic, lead)


def _test(
    fitted: Fitted, test: Tested, deviances: tuple[Symbol, Symbol] | None, lead: Text
) -> list[Block]:
    """Without `deviances`, the statistic is only stated."""
    if test.p_value is None:
        return [Paragraph(Sentences(lead, Text("It cannot be tested.")))]
    df_residual = fitted.covariance.df
    if deviances:
        statistic = statistic_line(fitted, test, deviances, fitted.dispersion, lead)
    else:
        statistic = Math(Symbol("χ²" if df_residual is None else "F"), None, test.statistic, lead)
    return [statistic, p_line(test, df_residual), decision(test.p_value, fitted.options.alpha)]


def _method(kind: TestKind) -> Text:
    match kind:
        case "likelihood_ratio":
            return Text(
                "In the likelihood-ratio test, χ² is the rise in deviance when they are left out, "
                "which is twice the logarithm of the ratio of the two likelihoods. Its degrees of "
                "freedom are the number of coefficients left out."
            )
        case "f":
            return Text(
                "In the F test, the misfit that is added by leaving them out is divided by their "
                "number q, and by the variance that the full model leaves unexplained."
            )
        case "penalized_likelihood_ratio":
            return Text(
                "In the penalised likelihood-ratio test, χ² is twice the fall in the penalised "
                "log-likelihood when they are held at 0. It is not a difference of plain deviances."
            )
        case "wald":
            return Text(
                "In the Wald test, χ² = bᵀV⁻¹b, where b holds their estimates and V their robust "
                "covariance matrix."
            )
        case "wald_f":
            return Text(
                "In the Wald test, F = bᵀV⁻¹b / q, where b holds their q estimates and V their "
                "robust covariance matrix."
            )


def _is_plain(kind: TestKind) -> bool:
    return kind in ("f", "likelihood_ratio")


def whole_model(
    analysis: Analysis, null_deviance: Symbol, before: Sequence[Block] = ()
) -> list[Block]:
    fitted, summary = analysis.fitted, analysis.summary
    if summary.p_value is None:
        return []
    null = Text("The null hypothesis is that the coefficients of all the terms are 0.")
    if fitted.constant is not None and not fitted.sample.design.intercept:
        null = Text("The null hypothesis is that the coefficients give every row one prediction.")
    pair = null_deviance, deviance(fitted, fitted.fit.deviance)
    lead = Sentences(null, _method(summary.test))
    blocks = _test(fitted, summary, pair if _is_plain(summary.test) else None, lead)
    return [Section(Text("The test of the whole model"), [*before, *blocks])]


def each_term(analysis: Analysis) -> list[Block]:
    fitted, tests = analysis.fitted, analysis.term_tests
    if all(test.p_value is None for test in tests):
        return []
    kind = tests[0].test
    lead = [Text("Each null hypothesis is that the coefficients of one term are 0."), _method(kind)]
    if _is_plain(kind):
        lead.append(Text("The subscript 0 marks the model without the term, and 1 that with it."))
    if any(len(term.variables) > 1 for term in fitted.sample.design.terms):
        lead.append(Text("A term is tested without the interactions that hold it (Type II)."))

    def worked(test: TermTest) -> list[Block]:
        pair = (
            deviance(fitted, test.deviance_without, "0"),
            deviance(fitted, test.deviance_with, "1"),
        )
        name = Text("The term {name} (df = {df}).", name=test.name, df=test.df)
        return _test(fitted, test, pair if _is_plain(kind) else None, name)

    blocks = [block for test in tests[:MOST_WORKED] for block in worked(test)]
    intro = Paragraph(Sentences(*lead))
    return [Section(Text("The test of each term"), [intro, *blocks, *the_rest(len(tests))])]


def explain_comparison(comparison: Comparison, larger: Fitted) -> list[Block]:
    small, large = comparison.models
    df0, df1 = Symbol("df", small.df_residual, "0"), Symbol("df", large.df_residual, "1")
    extra = Text(
        "The subscript 0 marks the smaller model, and 1 the larger. The number of extra "
        "coefficients is the difference of their residual degrees of freedom."
    )
    blocks: list[Block] = [line(Symbol("q"), df0 - df1, comparison.df, extra)]
    if larger.family.has_dispersion and larger.dispersion is not None:
        blocks.append(dispersion_line(larger, df1, "1"))
    null = Text("The null hypothesis is that the extra coefficients are 0.")
    pair = deviance(larger, small.deviance, "0"), deviance(larger, large.deviance, "1")
    blocks += _test(larger, comparison, pair, Sentences(null, _method(comparison.test)))
    return [Section(Text("The test of the extra terms"), blocks)]


def dispersion_line(fitted: Fitted, df: Symbol, sub: str | None = None) -> Math:
    squares, meaning = wording_of(fitted.family).dispersion_source(fitted, sub)
    return line(dispersion(fitted, None), squares / df, fitted.dispersion, meaning)


def residual_df_line(fitted: Fitted) -> Math:
    n, k = Symbol("n", fitted.sample.rows.observations), Symbol("k", fitted.fit.rank)
    meaning = Text(
        "The residual degrees of freedom are the n observations less the k coefficients estimated."
    )
    return line(Symbol("df"), n - k, fitted.df_residual, meaning)
