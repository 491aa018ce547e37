"""AIC and BIC, from a model's deviance and its number of coefficients."""

import math

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.likelihood import LogLikelihood
from kaiki.document import Block, Expr, Paragraph, Section, Symbol, log
from kaiki.report import words
from kaiki.report.working.lines import line
from kaiki.text import Text


def criterion_formula(likelihood: LogLikelihood, name: str, deviance: float, rank: int) -> Expr:
    n, k = Symbol("n", likelihood.n), Symbol("k", rank)
    misfit: Expr = Symbol("D", deviance)
    if likelihood.linear:
        misfit = n * (log(2 * Symbol("π", math.pi) * Symbol("RSS", deviance) / n) + 1)
    if likelihood.offset:
        misfit = misfit - 2 * Symbol("A", likelihood.offset)
    return misfit + (log(n) if name == "bic" else 2) * (k + 1 if likelihood.linear else k)


def criterion_meaning(likelihood: LogLikelihood) -> Paragraph:
    parts = [
        Text(
            "AIC and BIC add a penalty for the k coefficients to −2 times the log-likelihood. "
            "Among models of the same rows, the lower is the better."
        )
    ]
    if likelihood.linear:
        parts.append(Text("The residual variance counts as one more coefficient."))
    if likelihood.offset and likelihood.linear:
        parts.append(
            Text("A, half the sum of the weights' logarithms, is the same for every model.")
        )
    elif likelihood.offset:
        parts.append(
            Text(
                "A, the saturated model's log-likelihood with the binomial coefficients, is the "
                "same for every model."
            )
        )
    return Paragraph(words.sentences(*parts))


def criteria(analysis: Analysis) -> list[Block]:
    summary, fit = analysis.summary, analysis.fitted.fit
    if summary.aic is None:
        return []
    likelihood = LogLikelihood.of(analysis.fitted.sample, fit)
    lines = [
        line(
            Symbol(name.upper()), criterion_formula(likelihood, name, fit.deviance, fit.rank), value
        )
        for name, value in (("aic", summary.aic), ("bic", summary.bic))
    ]
    return [Section(Text("AIC and BIC"), [criterion_meaning(likelihood), *lines])]
