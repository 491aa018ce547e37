"""Negative binomial regression in words: what θ adds to those of the Poisson."""

from collections.abc import Iterator

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.likelihood import LogLikelihood
from kaiki.analysis.inference.sums import FirstRows
from kaiki.design.outcome import Outcome
from kaiki.document import Block, Paragraph, Symbol, number, working
from kaiki.families.negative_binomial import NegativeBinomialSummary
from kaiki.families.poisson import CountSummary
from kaiki.findings import Finding
from kaiki.report.families.poisson import PoissonWording
from kaiki.report.families.wording import Measures
from kaiki.report.paper.effects import DIGITS
from kaiki.report.working import significance
from kaiki.report.working.lines import line
from kaiki.text import Text

_POISSON_LIMIT = Text(
    "The counts vary no more than Poisson counts would, so θ is infinite and the estimates are "
    "those of the Poisson model. Use --family poisson, which has one parameter fewer."
)


class NegativeBinomialWording(PoissonWording):
    title = Text("Negative binomial regression")
    deviance = Text("−2 log-likelihood")
    deviance_symbol = "D*"
    weight_formula = "μ / (1 + μ / θ)"
    row_deviance = "2(y ln(y / μ) − (y + θ) ln((y + θ) / (μ + θ)))"

    def reason(self, outcome: Outcome) -> Text:
        return Text("negative binomial, as --family says")

    def main_measures(self, summary: CountSummary) -> Measures:
        assert isinstance(summary, NegativeBinomialSummary)
        return [("θ", number(summary.theta or float("inf"))), *super().main_measures(summary)]

    def fit_findings(self, analysis: Analysis) -> Iterator[Finding]:
        yield from super().fit_findings(analysis)
        if _theta(analysis.fitted) is None:
            yield Finding("no_overdispersion", _POISSON_LIMIT)

    def method(self, outcome: Outcome) -> Text:
        return Text(
            "We modelled {name} by negative binomial regression with a log link, estimating the "
            "dispersion parameter θ by maximum likelihood.",
            name=outcome.name,
        )

    def table_notes(self, analysis: Analysis) -> list[Text]:
        theta = number(_theta(analysis.fitted) or float("inf"), DIGITS)
        return [Text("Dispersion parameter θ = {theta}.", theta=theta)]

    def criterion_notes(self, likelihood: LogLikelihood) -> list[Text]:
        return [Text("D* is −2 times the log-likelihood, and θ counts as one more coefficient.")]

    def distribution(self, fitted: Fitted, rows: FirstRows) -> list[Block]:
        if (theta := _theta(fitted)) is None:
            return [Paragraph(_POISSON_LIMIT), *super().distribution(fitted, rows)]
        meaning = Text(
            "A negative binomial count varies more than a Poisson count, and the more so the "
            "smaller θ is. θ = {theta} is estimated together with the coefficients. For row {row}:",
            theta=working(theta),
            row=int(rows.number[0]),
        )
        probability = Text(
            "Each row adds the logarithm of the probability of its count y, which is "
            "ln Γ(y + θ) − ln Γ(θ) − ln(y!) + θ ln(θ / (θ + μ)) + y ln(μ / (θ + μ))."
        )
        mean = float(rows.fitted[0])
        formula = Symbol("μ", mean) + Symbol("μ", mean) ** 2 / Symbol("θ", theta)
        variance = line(Symbol("Var(y)"), formula, mean + mean**2 / theta, meaning)
        return [variance, Paragraph(probability)]

    def whole_model(self, analysis: Analysis, summary: CountSummary) -> list[Block]:
        """Its null model is not that of the null deviance, which keeps this model's θ."""
        own = analysis.fitted.fit.deviance
        meaning = Text(
            "Each model that a test compares has its own θ, so their deviances are not on one "
            "scale. The likelihood-ratio tests use D* in their place:"
        )
        misfit = line(Symbol("D*"), -(2 * Symbol("LL", summary.log_likelihood)), own, meaning)
        null = Symbol("D*", own + (summary.statistic or 0), "null")
        return significance.whole_model(analysis, null, [misfit])


def _theta(fitted: Fitted) -> float | None:
    return fitted.family.named_extras(fitted.fit.extras)["theta"]
