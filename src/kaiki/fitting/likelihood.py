"""Passes over the blocks for the logistic loss, which is minus the log-likelihood."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from kaiki.blocks import Blocks
from kaiki.blocks.threads import has_small_kernels
from kaiki.design.block import Block
from kaiki.design.sample import information
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.binomial import loss_and_slope, probability, variance
from kaiki.numerics.information import Information
from kaiki.numerics.matrix import Gram

_CACHE_CELLS = 2**16
_SMALL_PRODUCT = 10**6  # multiplications, below which BLAS does not copy its operands

Reweigh = Callable[[Block, slice], Floats | None]
"""The weights of a block's rows for a slice of the points: (points, rows), or one row for all."""


def losses_and_gradients(
    blocks: Blocks[Block], points: Floats, weights: Reweigh = lambda block, _: block.weights
) -> tuple[Floats, Floats]:
    """At many coefficient vectors (points, columns) at once, as one product with each block."""

    def sums(block: Block) -> tuple[Floats, Floats]:
        losses, gradients = np.empty(len(points)), np.empty(points.shape)
        size = _points_at_once(block)
        for start in range(0, len(points), size):
            part = slice(start, start + size)
            logits = block.matrix.times(points[part])
            losses[part], slopes = loss_and_slope(logits, block.sides, weights(block, part))
            gradients[part] = block.matrix.dot(slopes)
        return losses, gradients

    return blocks.total(sums)


def _points_at_once(block: Block) -> int:
    """So few that the product is a small one, or else enough to be worth the copy."""
    few = min(_SMALL_PRODUCT // block.matrix.dense.size, _CACHE_CELLS // len(block))
    return few if few >= 2 and has_small_kernels() else max(32, len(block.matrix.dense) // 2)


class Curvature(Struct, frozen=True):
    loss: float
    gradient: Floats  # on all the columns
    information: Information  # the Hessian on the columns asked for
    least_weight: float = 0.0  # the smallest of any row in the Hessian


def curvature(
    blocks: Blocks[Block], point: Floats, columns: Indices, damped: bool = False
) -> Curvature:
    def sums(block: Block) -> tuple[float, Floats, Gram, float]:
        logits = block.matrix.times(point)
        weights = _weights(block, logits, damped)
        loss, slopes = loss_and_slope(logits, block.sides, block.weights)
        counted = weights if block.weights is None else weights[block.weights > 0]
        least = float(counted.min(initial=np.inf))
        return float(loss), block.matrix.dot(slopes), block.matrix.gram(weights), least

    loss, gradient, hessian, least = blocks.total(
        sums, lambda a, b: (a[0] + b[0], a[1] + b[1], a[2] + b[2], min(a[3], b[3]))
    )
    factorised = information(
        blocks, hessian, columns, lambda block: _weights(block, block.matrix.times(point), damped)
    )
    return Curvature(loss, gradient, factorised, least)


def _weights(block: Block, logits: Floats, damped: bool) -> Floats:
    """A row far on the wrong side has almost no curvature, and so asks for an enormous step.

    Damping gives it just enough to be brought back to the other side.
    """
    weights = variance(logits)
    if damped:
        misfit = np.abs(block.outcome - probability(logits))
        np.maximum(weights, misfit / (2 + np.abs(logits)), out=weights)
    return block.weigh(weights)
