"""The tests of the model and of its terms, as tables and in plain words."""

from collections.abc import Sequence

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.coefficients import LogisticCoefficient
from kaiki.analysis.summary import AnovaRow, Summary
from kaiki.analysis.term_tests import TermTest
from kaiki.document import (
    Block,
    Cell,
    Facts,
    Paragraph,
    Row,
    Table,
    count,
    number,
    p_phrase,
    p_value,
    working,
)
from kaiki.report import words
from kaiki.text import Text

_SOURCES = {"regression": Text("Regression"), "residual": Text("Residual"), "total": Text("Total")}


def anova_table(rows: Sequence[AnovaRow], summary: Summary) -> Table:
    def cells(row: AnovaRow) -> list[Cell]:
        square = "" if row.source == "total" else number(row.mean_square)
        return [_SOURCES[row.source], count(row.df), number(row.sum_of_squares), square]

    regression, *others = map(cells, rows)
    header = [Text("Source"), words.DF, Text("Sum of squares"), Text("Mean square")]
    return Table(
        [*header, words.TEST_STATISTICS[summary.test], words.P_VALUE],
        [[*regression, number(summary.statistic), p_value(summary.p_value)], *others],
        Text("ANOVA table"),
    )


def term_table(analysis: Analysis, most: int | None) -> Table:
    """A logistic model has no ANOVA table, so the test of the whole model stands here."""
    summary, tests = analysis.summary, analysis.term_tests

    def cells(test: TermTest | Summary) -> list[Cell]:
        return [number(test.statistic), count(test.df), p_value(test.p_value)]

    rows = [Row([test.name, *cells(test)]) for test in tests[:most]]
    footnotes = words.not_shown(len(tests) - len(rows))
    if analysis.fitted.is_logistic:
        rows.append(Row([Text("Whole model"), *cells(summary)], strong=True))
    if any(len(term.variables) > 1 for term in analysis.fitted.sample.design.terms):
        footnotes.append(Text("A term is tested without the interactions that hold it (Type II)."))
    return Table(
        [words.TERM, words.TEST_STATISTICS[summary.test], words.DF, words.P_VALUE],
        rows,
        Text("Each term by the {test}", test=words.TESTS[summary.test]),
        footnotes,
    )


def verdicts(analysis: Analysis, most: int) -> list[Block]:
    """A sentence for each term, or beyond `most` terms one for each verdict."""
    tests, alpha = analysis.term_tests, analysis.fitted.options.alpha
    if not tests:
        return [Paragraph(Text("The model has only an intercept, so there is no term to test."))]
    if all(test.p_value is None for test in tests):
        return []
    figures = {"level": words.level(alpha), "test": words.TESTS[tests[0].test]}
    if len(tests) == 1:
        lead = Text(
            "The null hypothesis is that the term has no relation to the outcome ({test}, "
            "{level} level).",
            **figures,
        )
    else:
        lead = Text(
            "Each null hypothesis is that the term has no relation to the outcome, given the "
            "other terms ({test}, {level} level).",
            **figures,
        )
    if len(tests) > most:
        return [Paragraph(lead), _grouped(tests, alpha)]
    return [Paragraph(lead), Facts([(test.name, _verdict(analysis, test)) for test in tests])]


def _verdict(analysis: Analysis, test: TermTest) -> Text:
    if test.p_value is None:
        return Text("It cannot be tested.")
    p = p_phrase(test.p_value)
    if test.p_value >= analysis.fitted.options.alpha:
        return Text(
            "The null hypothesis is not rejected ({p}). That does not show there is no relation.",
            p=p,
        )
    rejected = Text("The null hypothesis is rejected ({p}).", p=p)
    effect = _effect(analysis, test.name)
    return words.sentences(rejected, effect) if effect else rejected


def _effect(analysis: Analysis, name: str) -> Text | None:
    """What the coefficient means, for a term with one that can be read on its own."""
    sample = analysis.fitted.sample
    term = next(term for term in sample.design.terms if term.name == name)
    shared = any(other is not term and other.inputs & term.inputs for other in sample.design.terms)
    if term.width > 1 or len(term.variables) > 1 or shared:
        return None
    row = analysis.coefficients[term.start - (not sample.design.intercept)]
    levels = term.variables[0].levels
    if isinstance(row, LogisticCoefficient):
        if row.odds_ratio is None:
            return None
        ratio = number(row.odds_ratio)
        if levels:
            return Text(
                "The odds for {level} are {ratio} times those for {reference}.",
                level=levels[-1],
                reference=levels[0],
                ratio=ratio,
            )
        return Text(
            "An increase of {unit} multiplies the odds by {ratio}.",
            unit=working(row.per),
            ratio=ratio,
        )
    change = number(row.estimate)
    if levels:
        return Text(
            "The prediction for {level} differs from that for {reference} by {change}.",
            level=levels[-1],
            reference=levels[0],
            change=change,
        )
    return Text("An increase of 1 changes the prediction by {change}.", change=change)


def _grouped(tests: Sequence[TermTest], alpha: float) -> Facts:
    rejected = [test.name for test in tests if test.p_value is not None and test.p_value < alpha]
    kept = [test.name for test in tests if test.p_value is not None and test.p_value >= alpha]
    untested = [test.name for test in tests if test.p_value is None]
    groups = [
        (
            rejected,
            Text("Significant"),
            Text("The null hypothesis is rejected for {names}.", names=words.some(rejected, 30)),
        ),
        (
            kept,
            Text("Not significant"),
            Text(
                "The null hypothesis is not rejected for {names}. That does not show there is no "
                "relation.",
                names=words.some(kept, 30),
            ),
        ),
        (untested, Text("Cannot be tested"), words.listing(untested)),
    ]
    return Facts([(label, sentence) for names, label, sentence in groups if names])
