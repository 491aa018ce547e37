"""Generalised variance inflation factors."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from kaiki.analysis.fitted import Fitted
from kaiki.numerics.arrays import Floats
from kaiki.numerics.factorise import triangle

HIGH_INFLATION = 10.0


@dataclass(frozen=True)
class Inflation:
    name: str
    gvif: float | None
    df: int
    concern: bool


def variance_inflation(fitted: Fitted) -> list[Inflation]:
    """The volume of a term's covariance, over what it would be with the other terms left out."""
    design, fit = fitted.sample.design, fitted.fit
    centred = fit.upper[1:] if design.intercept else fit.upper
    slopes = np.arange(design.intercept, len(fit.columns))
    uses = Counter(name for term in design.terms for name in term.inputs)
    results = []
    for term in design.terms:
        first, end = fit.columns.searchsorted([term.start, term.start + term.width]).tolist()
        gvif = None
        if end > first:
            own = np.arange(first, end)
            if 2 * len(own) > len(slopes):  # the other terms together have the same factor
                own = np.setdiff1d(slopes, own)
            covariance_root = fit.inverse_root[fit.columns[own]].T
            volume = _log_volume(covariance_root) + _log_volume(centred[:, own])
            gvif = math.exp(volume) if volume < 700 else None
        # x is bound to resemble x² and x:z, and without an intercept everything looks alike.
        alone = all(uses[name] == 1 for name in term.inputs)
        high = gvif is not None and gvif ** (1 / (end - first)) > HIGH_INFLATION
        results.append(Inflation(term.name, gvif, end - first, high and alone and design.intercept))
    return results


def _log_volume(columns: Floats) -> float:
    """log det(AᵀA)."""
    if columns.shape[1] == 1:
        return math.log(np.vdot(columns, columns))
    return 2 * float(np.log(np.abs(triangle(columns).diagonal())).sum())
