"""Firth's logistic regression: the likelihood times the root of the information's determinant."""

import numpy as np

from kaiki.families.likelihood import Likelihood
from kaiki.fitting.descent import descend, noise, through
from kaiki.fitting.firth.penalty import (
    HIGH_POTENTIAL,
    Penalty,
    exact_penalty,
    penalised,
    penalty_of,
)
from kaiki.fitting.firth.restarts import Restarts
from kaiki.fitting.fit import Fit, Minimum
from kaiki.fitting.maximum_likelihood import as_fit
from kaiki.fitting.newton import MAX_INFLATION, MAX_ITERATIONS, not_converged, precision
from kaiki.fitting.warm_start import warm_start
from kaiki.numerics.arrays import Floats, Indices

_STEPS_PER_HESSIAN = 6
_MAX_SLACK = 1e8


def fit_firth(likelihood: Likelihood, columns: Indices) -> Fit:
    sample = likelihood.sample
    kept, penalty = columns, Penalty(sample.blocks, columns)
    point = warm_start(likelihood, columns, tolerance=1e-2)
    if point is None or not penalty.information(point).inflation < MAX_INFLATION:
        kept = sample.independent(columns)[0]
        point, penalty = likelihood.start(kept), exact_penalty(sample, kept)

    fit, loss = _nearest(likelihood, columns, kept, penalty, point)
    unconstrained = np.empty((len(kept), 0))
    while penalty.potential > HIGH_POTENTIAL:
        restarts = Restarts(likelihood, fit, penalty)
        _, starts = restarts.lower([unconstrained], fit.coefficients[None], np.array([loss]))
        if not len(starts):
            break
        other, lower = _nearest(likelihood, columns, kept, penalty, starts[0])
        if not lower < loss - noise(loss):
            break
        fit, loss = other, lower
    return fit


def _nearest(
    likelihood: Likelihood, columns: Indices, kept: Indices, penalty: Penalty, point: Floats
) -> tuple[Fit, float]:
    """The fit at the minimum that is downhill from the point, and its penalised loss."""
    objective = penalised(likelihood, penalty)
    # A step leaves about columns/rows of the error, so with many rows the last need not be tiny.
    slack = min(max(likelihood.sample.rows.used / max(len(kept), 1), 1) ** 3, _MAX_SLACK)
    for attempt in range(MAX_ITERATIONS):
        here = penalty.information(point)
        # Nearly dependent columns round so much that only a looser tolerance can be met.
        tolerance = precision(likelihood, kept, here.diagonal) * max(
            slack, 100 ** min(attempt - 3, 5)
        )
        steps = _STEPS_PER_HESSIAN * (attempt + 1)
        descent = descend(objective, point[None], through(kept, here), tolerance, steps)
        point = descent.points[0]
        if descent.converged[0]:
            here, loss = penalty.information(point), float(descent.losses[0])
            minimum = Minimum(point, kept, here, loss - penalty_of(here))
            return as_fit(likelihood, columns, kept, minimum), loss
    raise not_converged()
