"""The likelihood that is a sum over rows, each with one linear predictor."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kaiki.caching import cached_property
from kaiki.design.block import Block
from kaiki.design.sample import Sample, information
from kaiki.families.likelihood import Curvature, Layout
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.information import Information
from kaiki.numerics.matrix import Gram

if TYPE_CHECKING:
    from kaiki.families.family import Family

_POINTS_AT_ONCE = 32  # enough to be worth BLAS's copy of the block
_LEAST_CURVATURE = 1e-5  # of a row's at the start, so that a separated column does not look aliased


class RowWise:
    """A Likelihood that adds up what the family says of each row, block by block."""

    def __init__(self, family: Family[Any], sample: Sample) -> None:
        self.family, self.sample = family, sample
        self.layout = Layout(sample.design, extras=len(family.extras))

    @cached_property
    def baselines(self) -> Floats:
        return self.sample.blocks.total(partial(_baselines, self.family))

    def on(self, sample: Sample) -> Self:
        return type(self)(self.family, sample)

    def start(self, free: Indices) -> Floats:
        point = np.zeros(self.layout.size)
        if len(free) and free[0] == 0:
            point[0] = self.family.intercept(self.sample)
        return point

    def restart(self, points: Floats) -> Floats:
        return points

    def second_starts(self, points: Floats, losses: Floats) -> tuple[Indices, Floats]:
        return np.arange(0), points[:0]

    def losses_and_gradients(
        self, points: Floats, resamples: Indices | None = None
    ) -> tuple[Floats, Floats]:
        return self.sample.blocks.total(partial(_losses, self.family, points, resamples))

    def curvature(self, point: Floats, free: Indices, damped: bool = False) -> Curvature:
        """`free` are coefficients. A family with extras adds their rows of the Hessian."""
        blocks, family = self.sample.blocks, self.family
        loss, gradient, hessian, least = blocks.total(
            partial(_curvature, family, point, damped),
            lambda a, b: (a[0] + b[0], a[1] + b[1], a[2] + b[2], min(a[3], b[3])),
        )

        def weights(block: Block) -> Floats:
            return _row_curvatures(family, block, *_split(block, point), damped)

        return Curvature(loss, gradient, information(blocks, hessian, free, weights), least)

    def rough_hessians(self, points: Floats, resamples: Indices) -> tuple[Floats, Floats]:
        sums = partial(_rough_hessians, self.family, points, resamples, self._least_curvature)
        return self.sample.blocks.total(sums)

    @cached_property
    def _least_curvature(self) -> float:
        return _LEAST_CURVATURE * self.family.null_weight(self.sample)

    def reach(self, point: Floats, step: Floats) -> float:
        family = self.family

        def farthest(block: Block) -> float:
            weights = _row_curvatures(family, block, *_split(block, point), damped=False)
            moves = block.matrix.times(step[: block.matrix.width])
            return float(np.abs(moves[weights > 0]).max(initial=0))

        return self.sample.blocks.total(farthest, max)

    def information(self, point: Floats, free: Indices, hessian: Information) -> Information:
        return hessian


def _split(block: Block, points: Floats) -> tuple[Floats, Floats]:
    """The rows' linear predictors, and the extras."""
    width = block.matrix.width
    return block.linear_predictor(points[..., :width]), points[..., width:]


def _baselines(family: Family[Any], block: Block) -> Floats:
    weights = block.weigh(block.matrix.dense[:1]) if block.draws is None else block.draws
    each = family.baseline(family.observed(block))
    return np.zeros(len(weights)) if each is None else weights @ each


def _losses(
    family: Family[Any], points: Floats, resamples: Indices | None, block: Block
) -> tuple[Floats, Floats]:
    losses, gradients = np.empty(len(points)), np.empty(points.shape)
    width, size = block.matrix.width, max(_POINTS_AT_ONCE, len(block.matrix.dense) // 2)
    for start in range(0, len(points), size):
        part = slice(start, start + size)
        weights = block.weights_in(None if resamples is None else resamples[part])
        losses[part], slopes, gradients[part, width:] = family.loss_and_slopes(
            family.observed(block), *_split(block, points[part]), weights
        )
        gradients[part, :width] = block.matrix.dot(slopes)
    return losses, gradients


def _curvature(
    family: Family[Any], point: Floats, damped: bool, block: Block
) -> tuple[float, Floats, Gram, float]:
    eta, extras = _split(block, point)
    weights = _row_curvatures(family, block, eta, extras, damped)
    loss, slopes, rest = family.loss_and_slopes(family.observed(block), eta, extras, block.weights)
    counted = weights if block.weights is None else weights[block.weights > 0]
    gradient = np.append(block.matrix.dot(slopes), rest)
    return float(loss), gradient, block.matrix.gram(weights), float(counted.min(initial=np.inf))


def _row_curvatures(
    family: Family[Any], block: Block, eta: Floats, extras: Floats, damped: bool
) -> Floats:
    """A row far from its outcome may have almost no curvature, and so ask for an enormous step.

    Damping gives it just enough to be brought back.
    """
    observed = family.observed(block)
    curvatures = np.broadcast_to(family.curvature(observed, eta, extras), eta.shape)
    if damped:
        slopes = family.loss_and_slopes(observed, eta.copy(), extras, None)[1]
        curvatures = np.maximum(curvatures, np.abs(slopes) / (2 + np.abs(eta)))
    return block.weigh(curvatures)


def _rough_hessians(
    family: Family[Any], points: Floats, resamples: Indices, least: float, block: Block
) -> tuple[Floats, Floats]:
    (eta, extras), weights = _split(block, points), block.weights_in(resamples)
    observed, width = family.observed(block), block.matrix.width
    curvatures = family.curvature(observed, eta, extras) + least
    hessians = np.zeros((*points.shape, points.shape[1]))
    for hessian, own in zip(
        hessians, curvatures * (1 if weights is None else weights), strict=True
    ):
        hessian[:width, :width] = block.matrix.gram(own).to_array()
    _, slopes, rest = family.loss_and_slopes(observed, eta, extras, weights)
    return np.hstack([block.matrix.dot(slopes), rest]), hessians
