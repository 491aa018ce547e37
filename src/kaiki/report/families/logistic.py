"""Logistic regression in words: odds ratios, the likelihood and the Hosmer-Lemeshow test."""

from collections.abc import Iterator

import numpy as np
from scipy.special import log_expit

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.diagnostics.hosmer_lemeshow import HosmerLemeshow
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.likelihood import LogLikelihood
from kaiki.analysis.inference.sums import FirstRows
from kaiki.design.outcome import Kind, Outcome
from kaiki.document import (
    GAP,
    Block,
    Cell,
    Expr,
    Math,
    Number,
    Paragraph,
    Row,
    Section,
    Symbol,
    Table,
    Words,
    count,
    exp,
    interval,
    log,
    number,
    p_phrase,
    working,
)
from kaiki.families.logistic import LogisticSummary
from kaiki.findings import Finding
from kaiki.report import words
from kaiki.report.families.ratios import RatioWording
from kaiki.report.families.wording import Events, Measures, RatioWords, known
from kaiki.report.paper.effects import DIGITS, paper_p
from kaiki.report.working import significance
from kaiki.report.working.columns import weight_column, weight_note, weights
from kaiki.report.working.lines import ALL_ROWS, Column, line, rows_table
from kaiki.text import Plural, Sentences, Text


class LogisticWording(RatioWording):
    title = Text("Logistic regression")
    ratio = RatioWords(
        Text("odds ratio"),
        Text("Odds ratio"),
        Text("Odds ratios"),
        "OR",
        Text("the odds"),
        Text(
            "The odds are P / (1 − P). Raising one column by 1, with the others unchanged, adds "
            "its coefficient to the log odds, and so multiplies the odds by the odds ratio. The "
            "limits of a coefficient's interval are converted in the same way."
        ),
    )
    equation_meaning = Text("the probability whose log odds the equation gives")
    events: Events = "share"
    row_charts = frozenset({"probability"})
    link_symbol, mean_symbol, weight_formula = "logit", "P", "P(1 − P)"
    link_title = Text("From the linear predictor to a probability")
    to_predictor = Text(
        "Putting the values into the equation gives the linear predictor, the log odds."
    )
    to_mean = Text("The logistic function turns the log odds into a probability.")
    infinite_rows = Text(
        "Because of separation, some coefficients have no finite estimate. In the rows that they "
        "predict perfectly, η is infinite and P is exactly 0 or 1; the figures below are those "
        "limits."
    )

    def reason(self, outcome: Outcome) -> Text:
        if outcome.trials is not None:
            return Text("logistic, because --trials is given")
        return Text("logistic, because {name} has two values", name=outcome.name)

    def predicted(self, outcome: Outcome) -> Text:
        if outcome.event is not None:
            return Text("probability that {name} = {event}", name=outcome.name, event=outcome.event)
        if outcome.kind is Kind.EVENTS:
            return Text("probability of {name} in one trial", name=outcome.name)
        return Text("expected value of {name}", name=outcome.name)

    def times(self, ratio: Number, level: str, reference: str) -> Text:
        facts = {"ratio": ratio, "level": level, "reference": reference}
        return Text("The odds for {level} are {ratio} times those for {reference}.", **facts)

    def main_measures(self, summary: LogisticSummary) -> Measures:
        return known(
            (Text("Null deviance"), summary.null_deviance),
            (self.deviance, summary.deviance),
            (Text("Dispersion"), summary.dispersion),
            ("AIC", summary.aic),
            ("BIC", summary.bic),
            (Text("McFadden's R²"), summary.r2_mcfadden),
            ("AUC", summary.auc),
        )

    def further_measures(self, summary: LogisticSummary, alpha: float) -> Measures:
        if summary.events is None:
            return []
        level = words.confidence(alpha)
        rows = known(
            (Text("AUC, lower {level} limit (DeLong)", level=level), summary.auc_low),
            (Text("AUC, upper {level} limit (DeLong)", level=level), summary.auc_high),
            (Text("Nagelkerke's R²"), summary.r2_nagelkerke),
            (words.MEASURES["brier"], summary.brier),
        )
        return [
            *rows,
            (Text("Events"), count(summary.events)),
            (Text("Cases"), count(summary.trials)),
        ]

    def missing_tests(self, analysis: Analysis) -> Iterator[Finding]:
        if not analysis.hosmer_lemeshow:
            message = Text(
                "There is no Hosmer-Lemeshow test, because the predicted probabilities fall into "
                "fewer than three groups."
            )
            yield Finding("no_hosmer_lemeshow", message)

    def separation(self, rows: int, terms: list[Words], names: list[Words]) -> Text:
        return Plural(
            "Quasi-complete separation: the outcome of {n:,} row is predicted perfectly by "
            "{terms}, so there is no finite estimate for {names}. Use --firth, or merge rare "
            "levels.",
            "Quasi-complete separation: the outcome of {n:,} rows is predicted perfectly by "
            "{terms}, so there is no finite estimate for {names}. Use --firth, or merge rare "
            "levels.",
            n=rows,
            terms=terms,
            names=names,
        )

    def overdispersion(self, ratio: Number) -> Text:
        return Text(
            "The rows vary {ratio} times as much as independent trials would, so the standard "
            "errors are too small. Use --se hc1.",
            ratio=ratio,
        )

    def curvature(self, names: list[Words], name: str) -> Text:
        return Text(
            "The log odds do not follow a straight line in {names}. Try adding a square, as in "
            "I({name}^2), or taking a logarithm.",
            names=names,
            name=name,
        )

    def page_charts(self, is_single: bool) -> list[str]:
        return ["probability" if is_single else "forest", "roc", "calibration", "influence"]

    def residual_chart(self, fitted: Fitted) -> tuple[Text, Text, Text]:
        reading = Text("A point far from 0 is a row whose outcome the model did not expect.")
        return Text("Predicted probability"), Text("Deviance residual"), reading

    def method(self, outcome: Outcome) -> Text:
        if outcome.trials is None:
            return Text(
                "We modelled the probability that {name} = {event} by logistic regression.",
                name=outcome.name,
                event=outcome.event,
            )
        return Text(
            "We modelled {name}, out of {trials} trials, by binomial logistic regression.",
            name=outcome.name,
            trials=outcome.trials,
        )

    def table_notes(self, analysis: Analysis) -> list[Text]:
        if (ranks := analysis.discrimination) is None:
            return []
        fit = [
            Text(
                "Area under the ROC curve: {auc} ({level} CI {limits}).",
                auc=number(ranks.auc, DIGITS),
                level=words.confidence(analysis.inference.alpha),
                limits=interval(ranks.auc_low, ranks.auc_high, DIGITS),
            )
        ]
        if test := analysis.hosmer_lemeshow:
            fit.append(Text("Hosmer-Lemeshow test: {p}.", p=p_phrase(test.p_value, paper_p)))
        return [Sentences(*fit)]

    def mean(self, eta: Expr) -> Expr:
        return 1 / (1 + exp(-eta))

    def criterion_notes(self, likelihood: LogLikelihood) -> list[Text]:
        note = Text(
            "A, the saturated model's log-likelihood with the binomial coefficients, is the same "
            "for every model."
        )
        return [note] if likelihood.constant else []

    def definition(self, outcome: Outcome) -> Text:
        return Text(
            "P is the {predicted}. Its log odds, ln(P / (1 − P)), are the linear predictor η: the "
            "sum of each coefficient times its column.",
            predicted=self.predicted(outcome),
        )

    def likelihood_working(self, analysis: Analysis, rows: FirstRows) -> list[Block]:
        fitted, summary = analysis.fitted, analysis.summary
        assert isinstance(summary, LogisticSummary)
        return [
            _log_likelihood(fitted, rows),
            _deviances(fitted, summary),
            *significance.whole_model(analysis, Symbol("D", summary.null_deviance, "null")),
        ]

    def check_working(self, analysis: Analysis) -> list[Block]:
        test = analysis.hosmer_lemeshow
        return [_hosmer_lemeshow(test, analysis.inference.alpha)] if test else []


class QuasiBinomialWording(LogisticWording):
    events = None

    def reason(self, outcome: Outcome) -> Text:
        return Text("logistic for shares (quasi-binomial), as no trials are given")

    def missing_tests(self, analysis: Analysis) -> Iterator[Finding]:
        message = Text(
            "Without the numbers of trials there is no AIC, BIC, AUC or Hosmer-Lemeshow test. "
            "If you have them, name their column with --trials."
        )
        yield Finding("no_hosmer_lemeshow", message)

    def method(self, outcome: Outcome) -> Text:
        return Text(
            "We modelled the share {name} by quasi-binomial logistic regression.", name=outcome.name
        )

    def dispersion_source(self, fitted: Fitted, sub: str | None) -> tuple[Symbol, Text]:
        meaning = Text(
            "Without the numbers of trials, the dispersion φ is estimated from Pearson's X², the "
            "sum of (y − P)² / (P(1 − P)) over the rows."
        )
        return Symbol("X²", fitted.pearson_chi_square, sub), meaning


def _own_likelihood(fitted: Fitted, deviance: float) -> float:
    """Without the binomial coefficients, which no model changes."""
    return (fitted.fit.deviance - deviance) / 2 - fitted.fit.minimum.loss


def _log_likelihood(fitted: Fitted, rows: FirstRows) -> Section:
    y, eta, total = (
        rows.observed,
        rows.linear_predictor,
        _own_likelihood(fitted, fitted.fit.deviance),
    )
    # A separated row's impossible outcome has the share 0, and adds nothing.
    each = y * log_expit(np.where(y > 0, eta, 0)) + (1 - y) * log_expit(np.where(y < 1, -eta, 0))
    part = "y ln(P) + (1 − y) ln(1 − P)"
    columns: list[Column] = [
        *weight_column(fitted, rows),
        ("y", y, None),
        ("η", eta, None),
        ("P", rows.fitted, None),
        (f"w({part})" if weights(fitted) else part, rows.weights * each, total),
    ]
    if fitted.sample.outcome.kind is Kind.BINARY:
        meaning = Text(
            "With y = 1 for an event and 0 otherwise, each row adds the logarithm of the "
            "probability that the model gives to what happened."
        )
    elif fitted.family.has_classes:
        meaning = Text(
            "With y the share of events in a row, each trial adds the logarithm of the probability "
            "that the model gives to what happened. The binomial coefficients, which are the same "
            "for every model, are left out here; the reported log-likelihood includes them."
        )
    else:
        meaning = Text(
            "With y the share in a row, the formula for events is borrowed. As the trials are "
            "unknown, this is a quasi-likelihood, and gives no AIC."
        )
    if fitted.sample.options.firth:
        result = Text(
            "The total is the log-likelihood, LL = {value}. Firth's estimates maximise LL plus a "
            "penalty, half the logarithm of the determinant of the information matrix.",
            value=working(total),
        )
    else:
        result = Text(
            "The total is the log-likelihood, LL = {value}. The coefficients are those that make "
            "it largest; they are found by iteration, and have no formula.",
            value=working(total),
        )
    table = rows_table(rows.number, columns, fitted.sample.rows.used)
    blocks = [Paragraph(meaning), *weight_note(fitted), table, Paragraph(result)]
    return Section(Text("Log-likelihood"), blocks)


def _deviances(fitted: Fitted, summary: LogisticSummary) -> Section:
    trials, events = fitted.sample.totals
    own = Symbol("LL", _own_likelihood(fitted, summary.deviance))
    null_value = _own_likelihood(fitted, summary.null_deviance)
    null, n, m = Symbol("LL", null_value, "null"), Symbol("N", trials), Symbol("m", events)
    formula: Expr | None = None
    if fitted.sample.design.offset:
        baseline = Text("The null model has the offset but no term, and is found by iteration.")
    elif fitted.constant is None:
        formula = n * log(0.5)
        baseline = Text(
            "Without an intercept, the null model gives all N observations the probability 0.5."
        )
    else:
        formula = m * log(m / n) + (n - m) * log(1 - m / n)
        baseline = Text(
            "The null model has no predictor. It gives all N observations the same probability, "
            "m / N, where m is their total of y."
        )
    if fitted.sample.outcome.kind is Kind.BINARY:
        deviances = -(2 * null), -(2 * own)
        meaning = Text(
            "A deviance measures misfit. For an outcome of 0 or 1, it is −2 times the "
            "log-likelihood. Here are the null deviance and the residual deviance:"
        )
    else:
        best = Symbol("LL", _own_likelihood(fitted, 0), "sat")
        deviances = 2 * (best - null), 2 * (best - own)
        meaning = Text(
            "A deviance measures misfit. For shares, it is twice the gap in log-likelihood from "
            "the saturated model, which has P = y in every row. Here are the null deviance and the "
            "residual deviance:"
        )
    blocks: list[Block] = [
        line(null, formula, null_value, baseline)
        if formula
        else Math(null, None, null_value, baseline),
        line(Symbol("D", sub="null"), deviances[0], summary.null_deviance, meaning),
        line(Symbol("D"), deviances[1], summary.deviance),
    ]
    if fitted.family.has_classes:
        gain = Text("McFadden's pseudo R² is the share by which the model cuts the null's LL.")
        blocks.append(line(Symbol("R²", sub="McFadden"), 1 - own / null, summary.r2_mcfadden, gain))
    elif fitted.dispersion is None:
        blocks.append(significance.NOTHING_TO_TEST)
    else:
        df = Symbol("df", fitted.df_residual)
        blocks += [significance.residual_df_line(fitted), significance.dispersion_line(fitted, df)]
    return Section(Text("Null and residual deviance"), blocks)


def _hosmer_lemeshow(test: HosmerLemeshow, alpha: float) -> Section:
    groups = test.groups
    method = Text(
        "The null hypothesis is that the predicted probabilities are right. The observations are "
        "sorted by P and cut into g groups of about equal size, with ties kept together. A group "
        "of N has O events, where the sum of its P expects E."
    )
    rows: list[Row | list[Cell]] = [
        [
            count(place),
            count(each.n),
            *map(working, (each.observed, each.expected, each.contribution)),
        ]
        for place, each in enumerate(groups[:ALL_ROWS], 1)
    ]
    if len(groups) > ALL_ROWS:
        rows.append([GAP.name])
    rows.append(Row([Text("Total"), "", "", "", working(test.statistic)], strong=True))
    header: list[Words] = [Text("Group"), "N", "O", "E", "(O − E)² / (E(1 − E / N))"]
    # A group that fits exactly makes a poor example, and may have no variance to divide by.
    place, group = next(
        ((at, g) for at, g in enumerate(groups, 1) if g.contribution > 1e-9), (1, groups[0])
    )
    n, o, e = Symbol("N", group.n), Symbol("O", group.observed), Symbol("E", group.expected)
    part = (o - e) ** 2 / (e * (1 - e / n))
    total = Text("The total over the groups is χ², with g − 2 degrees of freedom.")
    blocks: list[Block] = [
        Paragraph(method),
        line(
            Symbol(Text("contribution")), part, group.contribution, Text("For group {n}:", n=place)
        ),
        Table(header, rows),
        line(Symbol("df"), Symbol("g", len(groups)) - 2, test.df, total),
        significance.p_line(test, None),
        significance.decision(test.p_value, alpha),
    ]
    return Section(Text("The Hosmer-Lemeshow test"), blocks)
