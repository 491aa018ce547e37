"""Poisson regression in words: from the linear predictor to counts, rates and risks."""

from collections.abc import Iterator

import numpy as np

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.likelihood import LogLikelihood
from kaiki.analysis.inference.sums import FirstRows
from kaiki.design.outcome import Outcome
from kaiki.document import (
    Block,
    Expr,
    Number,
    Paragraph,
    Section,
    Symbol,
    Words,
    count,
    exp,
    number,
    working,
)
from kaiki.families.poisson import CountSummary, lacks_logarithm
from kaiki.findings import Finding
from kaiki.formula.grammar import quote
from kaiki.numerics.arrays import Floats
from kaiki.report.families.ratios import RatioWording
from kaiki.report.families.wording import Events, Measures, RatioWords, known
from kaiki.report.paper.effects import DIGITS
from kaiki.report.working import significance
from kaiki.report.working.columns import weight_column, weight_note, weighted
from kaiki.report.working.lines import Column, line, rows_table
from kaiki.text import Plural, Text


class PoissonWording(RatioWording):
    title = Text("Poisson regression")
    ratio = RatioWords(
        Text("rate ratio"),
        Text("Rate ratio"),
        Text("Rate ratios"),
        "RR",
        Text("the rate"),
        Text(
            "The rate is the expected count, for each unit of exposure if there is an offset. "
            "Raising one column by 1, with the others unchanged, adds its coefficient to the log "
            "rate, and so multiplies the rate by the rate ratio. The limits of a coefficient's "
            "interval are converted in the same way."
        ),
    )
    equation_meaning = Text("the expected count whose logarithm the equation gives")
    events: Events = "total"
    row_charts = frozenset({"scatter"})
    link_symbol, mean_symbol, weight_formula = "ln", "μ", "μ"
    link_title = Text("From the linear predictor to a prediction")
    to_predictor = Text(
        "Putting the values into the equation gives the linear predictor, the logarithm of the "
        "prediction."
    )
    to_mean = Text("The exponential function turns it into the prediction.")
    infinite_rows = Text(
        "Because of separation, some coefficients have no finite estimate. In the rows that they "
        "predict perfectly, η is −∞ and μ is exactly 0; the figures below are those limits."
    )
    row_deviance = "2(y ln(y / μ) − y + μ)"

    def reason(self, outcome: Outcome) -> Text:
        return Text("Poisson, as --family says")

    def predicted(self, outcome: Outcome) -> Text:
        name = outcome.name if outcome.event is None else f"{outcome.name} = {outcome.event}"
        return Text("expected count of {name}", name=name)

    def times(self, ratio: Number, level: str, reference: str) -> Text:
        facts = {"ratio": ratio, "level": level, "reference": reference}
        return Text("The rate for {level} is {ratio} times that for {reference}.", **facts)

    def main_measures(self, summary: CountSummary) -> Measures:
        return known(
            (Text("Null deviance"), summary.null_deviance),
            (Text("Residual deviance"), summary.deviance),
            (Text("Deviance explained"), summary.deviance_explained),
            ("AIC", summary.aic),
            ("BIC", summary.bic),
        )

    def further_measures(self, summary: CountSummary, alpha: float) -> Measures:
        return [(Text("Events"), count(summary.events))]

    def fit_findings(self, analysis: Analysis) -> Iterator[Finding]:
        if name := lacks_logarithm(analysis.fitted.sample):
            message = Text(
                "The offset “{name}” is added to the logarithm of the count as it stands, but the "
                "counts suggest that it is an exposure. If so, write offset(log({column})).",
                name=name,
                column=quote(name),
            )
            yield Finding("offset_without_log", message)

    def separation(self, rows: int, terms: list[Words], names: list[Words]) -> Text:
        return Plural(
            "Separation: {n:,} row with no event is set apart by {terms}, so there is no finite "
            "estimate for {names}. Merge rare levels, or leave the term out.",
            "Separation: {n:,} rows with no events are set apart by {terms}, so there is no finite "
            "estimate for {names}. Merge rare levels, or leave the term out.",
            n=rows,
            terms=terms,
            names=names,
        )

    def overdispersion(self, ratio: Number) -> Text:
        return Text(
            "Overdispersion: the counts vary {ratio} times as much as Poisson counts would, so the "
            "standard errors and p-values are too small. Use --family negative-binomial, or keep "
            "these estimates with --se hc1.",
            ratio=ratio,
        )

    def curvature(self, names: list[Words], name: str) -> Text:
        return Text(
            "The logarithm of the prediction does not follow a straight line in {names}. Try "
            "adding a square, as in I({name}^2), or taking a logarithm.",
            names=names,
            name=name,
        )

    def page_charts(self, is_single: bool) -> list[str]:
        return [*["forest"] * (not is_single), "scatter", "residuals", "influence"]

    def residual_chart(self, fitted: Fitted) -> tuple[Text, Text, Text]:
        reading = Text(
            "Most points should lie between −2 and 2. Many beyond that show more variation than "
            "the model allows. Small counts make stripes, which are harmless."
        )
        return Text("Predicted value"), Text("Deviance residual"), reading

    def method(self, outcome: Outcome) -> Text:
        return Text("We modelled {name} by Poisson regression with a log link.", name=outcome.name)

    def table_notes(self, analysis: Analysis) -> list[Text]:
        if (found := analysis.diagnostics.overdispersion) is None:
            return []
        return [Text("Pearson's χ² / df = {ratio}.", ratio=number(found.ratio, DIGITS))]

    def mean(self, eta: Expr) -> Expr:
        return exp(eta)

    def criterion_notes(self, likelihood: LogLikelihood) -> list[Text]:
        return [Text("A, the saturated model's log-likelihood, is the same for every model.")]

    def definition(self, outcome: Outcome) -> Text:
        return Text(
            "μ is the {predicted}. Its logarithm is the linear predictor η: the sum of each "
            "coefficient times its column.",
            predicted=self.predicted(outcome),
        )

    def distribution(self, fitted: Fitted, rows: FirstRows) -> list[Block]:
        meaning = Text(
            "A Poisson count has the variance μ. Each row adds the logarithm of the probability "
            "of its count y, which is y ln(μ) − μ − ln(y!)."
        )
        return [Paragraph(meaning)]

    def likelihood_working(self, analysis: Analysis, rows: FirstRows) -> list[Block]:
        summary = analysis.summary
        assert isinstance(summary, CountSummary)
        return [
            self._log_likelihood(analysis.fitted, summary, rows),
            self._deviances(analysis.fitted, summary, rows),
            *self.whole_model(analysis, summary),
        ]

    def whole_model(self, analysis: Analysis, summary: CountSummary) -> list[Block]:
        return significance.whole_model(analysis, Symbol("D", summary.null_deviance, "null"))

    def check_working(self, analysis: Analysis) -> list[Block]:
        fitted, found = analysis.fitted, analysis.diagnostics.overdispersion
        if found is None:
            return []
        meaning = Text(
            "Pearson's X² is the sum of (y − μ)² / μ over the rows. For Poisson counts it is near "
            "the residual degrees of freedom, so a ratio well above 1 shows overdispersion."
        )
        ratio = Symbol("X²", fitted.pearson_chi_square) / Symbol("df", fitted.df_residual)
        blocks: list[Block] = [
            significance.residual_df_line(fitted),
            line(Symbol("φ"), ratio, found.ratio, meaning),
        ]
        return [Section(Text("Overdispersion"), blocks)]

    def _log_likelihood(self, fitted: Fitted, summary: CountSummary, rows: FirstRows) -> Section:
        total = summary.log_likelihood
        columns: list[Column] = [
            *weight_column(fitted, rows),
            ("y", rows.observed, None),
            ("η", rows.linear_predictor, None),
            ("μ", rows.fitted, None),
            (weighted(fitted, "ln Pr(y)"), rows.weights * _log_probabilities(fitted, rows), total),
        ]
        result = Text(
            "The total is the log-likelihood, LL = {value}. The coefficients are those that make "
            "it largest; they are found by iteration, and have no formula.",
            value=working(total),
        )
        table = rows_table(rows.number, columns, fitted.sample.rows.used)
        blocks = [*self.distribution(fitted, rows), *weight_note(fitted), table, Paragraph(result)]
        return Section(Text("Log-likelihood"), blocks)

    def _deviances(self, fitted: Fitted, summary: CountSummary, rows: FirstRows) -> Section:
        meaning = Text(
            "A deviance measures misfit. It is twice the gap in log-likelihood from the saturated "
            "model, which has μ = y in every row. Each row adds d = {formula}.",
            formula=self.row_deviance,
        )
        columns: list[Column] = [
            *weight_column(fitted, rows),
            ("y", rows.observed, None),
            ("μ", rows.fitted, None),
            (weighted(fitted, "d"), rows.weights * rows.deviance, summary.deviance),
        ]
        table = rows_table(rows.number, columns, fitted.sample.rows.used)
        blocks: list[Block] = [Paragraph(meaning), table]
        if summary.df and summary.deviance_explained is not None:
            share = Text(
                "The total is the residual deviance D. The null deviance is that of the model with "
                "no terms, and this is the share of it that the terms explain:"
            )
            left = Symbol("D", summary.deviance) / Symbol("D", summary.null_deviance, "null")
            blocks.append(line(Symbol("R²", sub="D"), 1 - left, summary.deviance_explained, share))
        return Section(Text("Null and residual deviance"), blocks)


class ModifiedPoissonWording(PoissonWording):
    ratio = RatioWords(
        Text("risk ratio"),
        Text("Risk ratio"),
        Text("Risk ratios"),
        "RR",
        Text("the risk"),
        Text(
            "The risk is the probability of the event. Raising one column by 1, with the others "
            "unchanged, adds its coefficient to the log risk, and so multiplies the risk by the "
            "risk ratio. The limits of a coefficient's interval are converted in the same way."
        ),
    )
    events = "share"

    def reason(self, outcome: Outcome) -> Text:
        return Text("Poisson for risk ratios, because {name} has two values", name=outcome.name)

    def predicted(self, outcome: Outcome) -> Text:
        return Text("probability that {name} = {event}", name=outcome.name, event=outcome.event)

    def times(self, ratio: Number, level: str, reference: str) -> Text:
        facts = {"ratio": ratio, "level": level, "reference": reference}
        return Text("The risk for {level} is {ratio} times that for {reference}.", **facts)

    def residual_chart(self, fitted: Fitted) -> tuple[Text, Text, Text]:
        reading = Text("A point far from 0 is a row whose outcome the model did not expect.")
        return Text("Predicted probability"), Text("Deviance residual"), reading

    def method(self, outcome: Outcome) -> Text:
        return Text(
            "We estimated risk ratios for {name} = {event} by modified Poisson regression.",
            name=outcome.name,
            event=outcome.event,
        )

    def distribution(self, fitted: Fitted, rows: FirstRows) -> list[Block]:
        borrowed = Text(
            "With y = 1 for an event and 0 otherwise, the formula for counts is borrowed. It gives "
            "sound estimates but standard errors that are too large, so robust ones are the "
            "default."
        )
        return [*super().distribution(fitted, rows), Paragraph(borrowed)]


def _log_probabilities(fitted: Fitted, rows: FirstRows) -> Floats:
    """Each row's own loss is the loss with all the weight on that row."""
    family, alone = fitted.family, np.eye(len(rows.number))
    counts, eta = family.observe(rows.observed), np.maximum(rows.linear_predictor, -1e3)
    losses = family.loss_and_slopes(counts, np.tile(eta, (len(eta), 1)), fitted.fit.extras, alone)[
        0
    ]
    return np.asarray(-losses - counts.saturated_losses)
