"""AIC and BIC, from a model's deviance and its number of coefficients."""

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.inference.likelihood import LogLikelihood
from kaiki.document import Block, Expr, Paragraph, Section, Symbol, log
from kaiki.report.families import wording_of
from kaiki.report.working.lines import line
from kaiki.text import Sentences, Text


def criterion_formula(likelihood: LogLikelihood, name: str, deviance: float, rank: int) -> Expr:
    n, k = Symbol("n", likelihood.n), Symbol("k", rank)
    wording, extra = wording_of(likelihood.family), likelihood.extra_parameters
    misfit = wording.misfit(Symbol(wording.deviance_symbol, deviance), n)
    if likelihood.constant:
        misfit = misfit - 2 * Symbol("A", likelihood.constant)
    return misfit + (log(n) if name == "bic" else 2) * (k + extra if extra else k)


def criterion_meaning(likelihood: LogLikelihood) -> Paragraph:
    meaning = Text(
        "AIC and BIC add a penalty for the k coefficients to −2 times the log-likelihood. "
        "Among models of the same rows, the lower is the better."
    )
    notes = wording_of(likelihood.family).criterion_notes(likelihood)
    return Paragraph(Sentences(meaning, *notes))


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
