"""Firth's penalty near the estimates, from a weighted sample of the rows."""

from functools import cache, partial

import numpy as np

from kaiki.blocks import Blocks, in_memory
from kaiki.design.block import Block, join_blocks
from kaiki.families.likelihood import Likelihood
from kaiki.families.links import LOGIT
from kaiki.fitting.firth.penalty import Penalty, exact_penalty, penalty_of
from kaiki.fitting.fit import Fit
from kaiki.numerics.arrays import Floats
from kaiki.numerics.factorise import squares
from kaiki.numerics.scramble import scrambled

_ROWS_PER_COLUMN = 100  # that thinning keeps at least
_BLOCK_ROWS = 2**15
_NARROW = 128  # columns; with more, the spread stands in for a row's move, which it bounds
_ACCURATE, _ROUGH = 1e-6, 2e-4  # errors, as shares of a rise in deviance


class _Thinned(Penalty):
    """The penalty of some weighted rows, tilted to be exact to first order at the estimates."""

    def __init__(self, blocks: Blocks[Block], fit: Fit, slope: Floats) -> None:
        super().__init__(blocks, fit.columns)
        (value,), (gradient,) = super().__call__(fit.coefficients[None])
        self._tilt = slope - gradient
        self._offset = penalty_of(fit.information) - value - self._tilt @ fit.coefficients

    def __call__(self, points: Floats) -> tuple[Floats, Floats]:
        values, gradients = super().__call__(points)
        return values + points @ self._tilt + self._offset, gradients + self._tilt

    def values(self, points: Floats) -> Floats:
        return np.asarray(super().values(points) + points @ self._tilt + self._offset)


def penalties_near(likelihood: Likelihood, fit: Fit) -> tuple[Penalty, Penalty]:
    """An accurate and a rough penalty for refits. They are the same where the rows are few.

    With many rows the penalty is almost a plane, and some of the rows show how it bends.
    """
    sample = likelihood.sample
    exact = exact_penalty(sample, fit.columns)
    # At the estimates, the penalty's slope balances the likelihood's.
    slope = cache(lambda: -likelihood.losses_and_gradients(fit.coefficients[None])[1][0])

    def thinned(penalty: Penalty, error: float, seed: int) -> Penalty:
        size, rows = len(fit.columns), sample.rows.used
        # About this many rows will stay, or more, since a typical spread is 4 size / rows or more.
        if not 0 < size * max(_ROWS_PER_COLUMN, 16 * size / (error * rows) ** 2) < rows / 2:
            return penalty
        blocks = penalty.blocks.derive(partial(_thin, fit, error, seed))
        if (kept := blocks.total(len)) > rows / 2:
            return penalty
        if kept <= _BLOCK_ROWS:
            blocks = in_memory([join_blocks(list(blocks.map(lambda block: block)))])
        return _Thinned(blocks, fit, slope())

    accurate = thinned(exact, _ACCURATE, seed=0)
    return accurate, thinned(accurate, _ROUGH, seed=1)


def _thin(fit: Fit, error: float, seed: int, block: Block) -> list[Block]:
    """Keep each row with a chance that holds the sampling variance of the bend under `error`².

    A row of weight w and spread s bends the penalty by at most w s m² / 2, where m is its logit's
    move for one standard error of any estimate. Over the rows, w m² adds up to 1.
    """
    matrix, root = block.matrix, fit.inverse_root
    spreads = moves = fit.spread(matrix)
    if matrix.width <= _NARROW:
        axes = root[fit.columns] / np.sqrt(squares(root[fit.columns].T))[:, None]
        moves = np.square(matrix.times(axes @ root.T)).max(axis=0)
    leverages = block.weigh(LOGIT.slope(block.linear_predictor(fit.coefficients))) * spreads
    needed = block.weigh(spreads**2 * moves) / (4 * error) ** 2
    chances = np.minimum(np.maximum(needed, _ROWS_PER_COLUMN * leverages), 1)
    rows = np.flatnonzero(scrambled(block.rows.astype(np.uint64), seed) < chances * 2**32)
    return [block.take(rows).reweighted(1 / chances[rows])] if len(rows) else []
