"""Firth's logistic regression: the likelihood times the root of the information's determinant."""

import numpy as np

from kaiki.design.sample import Sample
from kaiki.fitting.descent import descend, noise, through
from kaiki.fitting.fit import Fit
from kaiki.fitting.logistic import as_fit
from kaiki.fitting.newton import MAX_ITERATIONS, Minimum, level_point, not_converged, precision
from kaiki.fitting.penalty import DOUBTFUL, Penalty, exact_penalty, penalised, penalty_of
from kaiki.fitting.restarts import Restarts
from kaiki.fitting.warm_start import warm_start
from kaiki.numerics.arrays import Floats, Indices

_STEPS_PER_HESSIAN = 6
_MAX_SLACK = 1e8


def fit_firth(sample: Sample, columns: Indices) -> Fit:
    kept, penalty = columns, Penalty(sample.blocks, columns)
    point = warm_start(sample, columns, tolerance=1e-2)
    if point is None or not penalty.information(point).inflation < 1e10:
        kept = sample.independent(columns)[0]
        point, penalty = level_point(sample, kept)[0], exact_penalty(sample, kept)

    fit, loss = _nearest(sample, columns, kept, penalty, point)
    unheld = np.empty((len(kept), 0))
    while penalty.doubt > DOUBTFUL:
        restarts = Restarts(sample, fit, penalty)
        _, starts = restarts.lower([unheld], fit.coefficients[None], np.array([loss]))
        if not len(starts):
            break
        other, lower = _nearest(sample, columns, kept, penalty, starts[0])
        if not lower < loss - noise(loss):
            break
        fit, loss = other, lower
    return fit


def _nearest(
    sample: Sample, columns: Indices, kept: Indices, penalty: Penalty, point: Floats
) -> tuple[Fit, float]:
    """The fit at the minimum that is downhill from the point, and its penalised loss."""
    objective = penalised(sample, penalty)
    # A step leaves about columns/rows of the error, so with many rows the last need not be tiny.
    slack = min(max(sample.rows.used / max(len(kept), 1), 1) ** 3, _MAX_SLACK)
    for attempt in range(MAX_ITERATIONS):
        here = penalty.information(point)
        # Nearly dependent columns round so much that only a looser tolerance can be met.
        tolerance = precision(sample, kept, here.diagonal) * max(slack, 100 ** min(attempt - 3, 5))
        steps = _STEPS_PER_HESSIAN * (attempt + 1)
        descent = descend(objective, point[None], through(kept, here), tolerance, steps)
        point = descent.points[0]
        if descent.converged[0]:
            here, loss = penalty.information(point), float(descent.losses[0])
            minimum = Minimum(point, here, loss - penalty_of(here))
            return as_fit(sample, columns, kept, kept, minimum), loss
    raise not_converged()
