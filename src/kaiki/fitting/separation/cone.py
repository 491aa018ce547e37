"""The cone of all the separating directions, and a quick proof of where it does not reach."""

from __future__ import annotations

from functools import partial

import numpy as np
from msgspec import Struct

from kaiki.blocks import Blocks
from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.fit import Separation
from kaiki.fitting.separation.directions import TIE, separated_rows
from kaiki.numerics.arrays import Floats
from kaiki.numerics.factorise import solve, triangle

_MAX_SWAPS = 100_000  # the default, three for each row, is tight where rows are nearly parallel


class Cone(Struct, frozen=True):
    """The combinations of the undetermined directions that get no separated row wrong.

    Its axes are at right angles over the rows. Levels that share no row then have nothing to do
    with each other, so a question about one of them involves only a few of its own rows.
    """

    axes: Floats  # (undetermined directions, columns)
    separated: Blocks[Block]

    @staticmethod
    def of(sample: Sample, separation: Separation) -> Cone:
        undetermined = separation.undetermined
        axes = solve(triangle(sample.root.upper @ undetermined.T), undetermined, transposed=True)
        return Cone(axes, sample.blocks.derive(partial(_separated, separation.directions)))

    def rules_out(self, goal: Floats) -> bool:
        """Whether it is certain that no separating direction moves along `goal`.

        By Farkas' lemma that is so if a positive sum of rows cancels the goal. What they leave of
        it is a direction, and the row that it gets most wrong joins them.
        """
        from scipy.optimize import nnls  # slow to import, and seldom needed

        target = self.axes @ goal
        rest = target = target / np.linalg.norm(target)
        held, size = np.empty((len(target), 0)), 1.0
        while size > TIE:
            worst = partial(_worst_row, rest @ self.axes)
            _, row = self.separated.total(worst, partial(min, key=lambda each: each[0]))
            held = np.column_stack([held, self.axes @ row])
            rest = target + held @ nnls(held, -target, maxiter=_MAX_SWAPS)[0]
            size, before = float(np.linalg.norm(rest)), size
            if not size < before * (1 - TIE):
                return False
        return True


def _separated(directions: Floats, block: Block) -> list[Block]:
    rows = np.flatnonzero(separated_rows(block, directions))
    return [block.take(rows)] if len(rows) else []


def _worst_row(direction: Floats, block: Block) -> tuple[float, Floats]:
    """The least margin, and its row as a constraint that asks for a positive one."""
    signs = block.bounds
    margins = block.matrix.times(direction) * signs
    at = margins.argmin(axis=0, keepdims=True)
    return float(margins[at[0]]), block.matrix.take(at).to_array()[0] * signs[at]
