"""The search for lower minima of Firth's loss, which need not be convex.

The information's determinant is a sum over all the sets of as many rows as columns, and each set
alone would make the loss convex. Where few rows carry the information, there can be a minimum for
each set of rows that the boundary between the classes may pass near.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.descent import Descent, noise
from kaiki.fitting.fit import Fit
from kaiki.fitting.holds import descend_within
from kaiki.fitting.penalty import DOUBTFUL, Penalty, doubts, penalised, penalty_of
from kaiki.fitting.separation import largest
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.binomial import variance

_WORK = 1_000_000  # starts, times rows, times the square of the columns
_LEAST_STARTS, _MOST_STARTS = 2, 48
_STRETCHES = (8.0, 2.0, -0.7, 4.0, 16.0)  # multiples of the coefficients
_RADII = (16.0, 8.0, 32.0)  # standard errors
_TOLERANCE = 1e-6
_MAX_STEPS = 40


class Restarts:
    """There are none where no row could add much to the information."""

    def __init__(self, sample: Sample, fit: Fit, penalty: Penalty) -> None:
        self._fit, self._objective = fit, penalised(sample, penalty)
        self._loss = fit.deviance / 2 + sample.saturated_loss + penalty_of(fit.upper)
        work = sample.rows.used * len(fit.columns) ** 2
        self._count = int(np.clip(_WORK // max(work, 1), _LEAST_STARTS, _MOST_STARTS))
        most = max(self._count // 3, _LEAST_STARTS)
        # Thinning keeps every doubtful row.
        _, self._rows = penalty.blocks.total(
            partial(_doubtful_rows, fit, most), partial(largest, most)
        )

    def __bool__(self) -> bool:
        return len(self._rows) > 0

    def around(self, normals: Sequence[Floats], points: Floats) -> Descent:
        """Descents from several starts for each point, within its hold: (points × starts)."""
        starts = np.array(list(map(self._starts, normals, points)))
        each = [own for own in normals for _ in range(starts.shape[1])]
        root = self._fit.inverse_root
        return descend_within(
            self._objective, np.vstack(starts), root, each, _TOLERANCE, _MAX_STEPS, self._loss
        )

    def lower(
        self, normals: Sequence[Floats], points: Floats, losses: Floats
    ) -> tuple[Indices, Floats]:
        """The problems for which a lower loss was found, and where."""
        if not self:
            return np.empty(0, np.intp), points[:0]
        found = self.around(normals, points)
        table = found.losses.reshape(len(points), -1)
        margins = 20 * _TOLERANCE * np.maximum(losses - self._loss, 1) + noise(losses)
        which = np.flatnonzero(table.min(axis=1) < losses - margins)
        return which, found.points[which * table.shape[1] + table[which].argmin(axis=1)]

    def _starts(self, normals: Floats, point: Floats) -> Floats:
        """The boundary moved onto each doubtful row, then made sharper, then turned at random."""
        fit = self._fit

        def allowed(moves: Floats) -> Floats:
            return np.asarray(moves - moves @ normals @ normals.T)

        rows = self._rows @ fit.inverse_root
        free = allowed(rows)
        sizes = np.vecdot(free, free) + 1e-16 * np.vecdot(rows, rows)
        onto_rows = free * (-(self._rows @ point) / sizes)[:, None]
        stretched = np.outer(_STRETCHES, fit.upper @ point[fit.columns])
        turned = np.random.default_rng(0).standard_normal((self._count, len(fit.columns)))
        turned *= (np.resize(_RADII, self._count) / np.linalg.norm(turned, axis=1))[:, None]
        moves = np.vstack([onto_rows, stretched, turned])
        count = self._count if self._count > _LEAST_STARTS else len(rows)
        return np.asarray(point + allowed(moves[:count]) @ fit.inverse_root.T)


def _doubtful_rows(fit: Fit, most: int, block: Block) -> tuple[Floats, Floats]:
    doubt = doubts(variance(block.matrix.times(fit.coefficients)), fit.spread(block.matrix))
    rows = np.flatnonzero((doubt > DOUBTFUL) & (block.weigh(doubt) > 0))
    values, first = np.unique(doubt[rows].astype(np.float32), return_index=True)
    return values[-most:], block.matrix.take(rows[first[-most:]]).to_array()
