"""Firth's logistic regression: the likelihood times the root of the information's determinant."""

from functools import partial

import numpy as np

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.descent import descend, through
from kaiki.fitting.fit import Fit
from kaiki.fitting.likelihood import Curvature, curvature
from kaiki.fitting.logistic import as_fit
from kaiki.fitting.newton import MAX_ITERATIONS, Minimum, not_converged, precision
from kaiki.fitting.warm_start import warm_start
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.binomial import variance
from kaiki.numerics.factorise import inflation, invert, squares
from kaiki.numerics.quadratic import Quadratic

_STEPS_PER_HESSIAN = 6


class PenalisedLoss:
    """An Objective, with the penalty of the model that has these `columns`."""

    def __init__(self, sample: Sample, columns: Indices) -> None:
        self._blocks = sample.blocks
        self._columns = columns
        self._point = np.empty(0)
        self.latest: Curvature

    def __call__(self, points: Floats, _: Indices) -> tuple[Floats, Floats]:
        losses, gradients = zip(*map(self._at, points), strict=True)
        return np.array(losses), np.array(gradients)

    def curvature(self, point: Floats) -> Curvature:
        """Of the loss without its penalty."""
        if not np.array_equal(point, self._point):
            self._point, self.latest = point.copy(), curvature(self._blocks, point, self._columns)
        return self.latest

    def _at(self, point: Floats) -> tuple[float, Floats]:
        here = self.curvature(point)
        pivots = np.abs(here.upper.diagonal())
        if not (pivots.min(initial=1) > 1e-140 and inflation(here.upper) < 1e26):
            return np.inf, np.zeros(len(point))  # so far out that the information has vanished
        root = np.zeros((len(point), len(self._columns)))
        root[self._columns] = invert(here.upper)
        pull = self._blocks.total(partial(_pull_towards_a_half, point, Quadratic(root)))
        return here.loss - log_root_determinant(here.upper), here.gradient + pull


def _pull_towards_a_half(point: Floats, spread: Quadratic, block: Block) -> Floats:
    logits = block.matrix.times(point)
    leverage = block.weigh(variance(logits)) * spread(block.matrix)
    return block.matrix.dot(leverage * np.tanh(logits / 2) / 2)


def log_root_determinant(upper: Floats) -> float:
    return float(np.log(np.abs(upper.diagonal())).sum())


def fit_firth(sample: Sample, columns: Indices) -> Fit:
    kept, point = columns, warm_start(sample, columns, tolerance=1e-2)
    objective = PenalisedLoss(sample, columns)
    if point is None or not inflation(objective.curvature(point).upper) < 1e10:
        kept, point = sample.root.independent(columns)[0], np.zeros(sample.design.width)
        if len(kept) and kept[0] == 0:
            trials, events = sample.totals
            point[0] = np.log((events + 0.5) / (trials - events + 0.5))
        objective = PenalisedLoss(sample, kept)
    for attempt in range(MAX_ITERATIONS):
        upper = objective.curvature(point).upper
        # Nearly dependent columns round so much that only a looser tolerance can be met.
        tolerance = precision(sample, kept, squares(upper)) * 100 ** min(max(attempt - 3, 0), 5)
        descent = descend(
            objective,
            point[None],
            through(kept, invert(upper)),
            tolerance,
            _STEPS_PER_HESSIAN * (attempt + 1),
        )
        point = descent.points[0]
        if descent.converged[0]:
            last = objective.latest  # from before a last step too small to change it
            return as_fit(sample, columns, kept, kept, Minimum(point, last.information, last.loss))
    raise not_converged()
