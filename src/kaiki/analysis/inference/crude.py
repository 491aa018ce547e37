"""Each term fitted alone, on the rows of the full model."""

from msgspec.structs import replace

from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.coefficients import coefficients, units
from kaiki.design.coding import Term, code_terms
from kaiki.families.records import Coefficient
from kaiki.fitting.solvers import fit_columns


def crude(fitted: Fitted) -> list[Coefficient]:
    alone = (fit_alone(fitted, term) for term in fitted.sample.design.terms)
    return [row for each in alone for row in last_term(each)]


def last_term(fitted: Fitted) -> list[Coefficient]:
    return list(coefficients(fitted)[-fitted.sample.design.terms[-1].width :])


def fit_alone(fitted: Fitted, term: Term) -> Fitted:
    """An interaction or a power comes after those of its lower-order terms that the model has."""
    others = fitted.sample.design.terms
    parts = [others[at] for at in term.lower_order(others)]
    terms = code_terms([each.variables for each in (*parts, term)], intercept=True)
    sample = fitted.sample.with_terms(terms, intercept=True)
    unit = units(fitted.sample, fitted.options)[term.start]
    options = replace(fitted.options, per={term.name: float(unit)} if unit != 1 else {})
    return Fitted(sample, fit_columns(sample, sample.design.columns), options)
