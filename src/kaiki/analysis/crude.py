"""Each term fitted alone, on the rows of the full model."""

from dataclasses import replace

from kaiki.analysis.coefficients import Coefficient, coefficients, units
from kaiki.analysis.fitted import Fitted
from kaiki.design.coding import Term, code_terms
from kaiki.fitting.refits import fit_columns


def crude(fitted: Fitted) -> list[Coefficient]:
    """An interaction means nothing without its parts, so it is fitted with those the model has."""
    return [row for term in fitted.sample.design.terms for row in _alone(fitted, term)]


def _alone(fitted: Fitted, term: Term) -> list[Coefficient]:
    parts = [other for other in fitted.sample.design.terms if term.contains(other)]
    terms = code_terms([each.variables for each in (*parts, term)], intercept=True)
    sample = fitted.sample.with_terms(terms, intercept=True)
    unit = units(fitted.sample, fitted.options)[term.start]
    options = replace(fitted.options, per={term.name: float(unit)} if unit != 1 else {})
    alone = Fitted(sample, fit_columns(sample, sample.design.columns), options)
    return list(coefficients(alone)[-terms[-1].width :])
