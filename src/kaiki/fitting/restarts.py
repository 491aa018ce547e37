"""The search for lower minima of Firth's loss, which need not be convex.

The information's determinant is a sum over all the sets of as many rows as columns, and each set
alone would make the loss convex. Where few rows carry the information, there can be a minimum for
each set of rows that the boundary between the classes may pass near.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.descent import Descent, noise
from kaiki.fitting.fit import Fit
from kaiki.fitting.holds import descend_within
from kaiki.fitting.penalty import DOUBTFUL, Penalty, doubts, penalised, penalty_of
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.binomial import variance
from kaiki.numerics.largest import largest, merge_largest

_WORK = 1_000_000  # multiplications for one step of all of a problem's starts
_LEAST_STARTS, _MOST_STARTS = 2, 48
_STRETCHES = (8.0, 2.0, -0.7, 4.0, 16.0)  # multiples of the coefficients
_MORE = 4  # times as many starts, where a second minimum has shown
_RADII = (16.0, 8.0, 32.0, 64.0)  # standard errors
_TOLERANCE = 1e-6
_MAX_STEPS = 40
_FEW_ROWS = 150


class Restarts:
    """Other points to descend from. False, and idle, where no row is doubtful."""

    def __init__(self, sample: Sample, fit: Fit, penalty: Penalty) -> None:
        self._fit, self._objective = fit, penalised(sample, penalty)
        self._loss = fit.deviance / 2 + sample.saturated_loss + penalty_of(fit.information)
        self._random = np.random.default_rng(0)
        work = sample.rows.used * len(fit.columns) ** 2 + penalty.overhead
        self._count = int(np.clip(_WORK // work, _LEAST_STARTS, _MOST_STARTS))
        most = max(self._count // 3, _LEAST_STARTS)
        # With few rows the limits lie so far away that the doubts at the estimates say little.
        least = DOUBTFUL * min(sample.rows.used / _FEW_ROWS, 1)
        find = partial(_doubtful_rows, fit, least, most)
        # A thinned penalty has fewer rows to look through, and keeps the doubtful ones.
        _, self._rows = penalty.blocks.total(find, partial(merge_largest, most))

    def __bool__(self) -> bool:
        return len(self._rows) > 0

    def minima(self, normals: Floats, point: Floats) -> Descent:
        """All that a thorough search finds within one hold."""
        starts = np.vstack([self._aimed(normals, point), self._scattered(normals, point)])
        return self._descend([normals], [starts])

    def lower(
        self, normals: Sequence[Floats], points: Floats, losses: Floats
    ) -> tuple[Indices, Floats]:
        """The problems for which a lower loss was found, and where."""
        if not self:
            return np.empty(0, np.intp), points[:0]
        margins = 20 * _TOLERANCE * np.maximum(losses - self._loss, 1) + noise(losses)
        best, least = points.copy(), losses - margins

        def search(problems: Indices, starts: Callable[[Floats, Floats], Floats]) -> Floats:
            own = [normals[at] for at in problems]
            found = self._descend(own, list(map(starts, own, points[problems])))
            table = found.losses.reshape(len(problems), -1)
            lowest = found[np.arange(len(table)) * table.shape[1] + table.argmin(axis=1)]
            gains = lowest.losses < least[problems]
            best[problems[gains]] = lowest.points[gains]
            least[problems[gains]] = lowest.losses[gains]
            return np.where(found.converged.reshape(table.shape), table, losses[problems, None])

        # Where there is a second minimum there may be more, so the search goes on there.
        ends = search(np.arange(len(points)), self._aimed)
        rugged = np.flatnonzero(np.abs(ends - losses[:, None]).max(axis=1) > 10 * margins)
        if len(rugged):
            search(rugged, self._scattered)
        which = np.flatnonzero(least < losses - margins)
        return which, best[which]

    def _descend(self, normals: Sequence[Floats], starts: Sequence[Floats]) -> Descent:
        each = [own for own, points in zip(normals, starts, strict=True) for _ in points]
        root = self._fit.inverse_root
        return descend_within(
            self._objective, np.vstack(starts), root, each, _TOLERANCE, _MAX_STEPS, self._loss
        )

    def _aimed(self, normals: Floats, point: Floats) -> Floats:
        """The boundary moved onto each doubtful row and, if time allows, sharpened or turned."""
        fit = self._fit
        rows = self._rows @ fit.inverse_root
        free = _allowed(rows, normals)
        sizes = np.vecdot(free, free) + 1e-16 * np.vecdot(rows, rows)
        moves = free * (-(self._rows @ point) / sizes)[:, None]
        if self._count > _LEAST_STARTS:
            stretched = np.outer(_STRETCHES, fit.upper @ point[fit.columns])
            moves = np.vstack([moves, stretched, self._turns(self._count)])[: self._count]
        return np.asarray(point + _allowed(moves, normals) @ fit.inverse_root.T)

    def _scattered(self, normals: Floats, point: Floats) -> Floats:
        moves = _allowed(self._turns(_MORE * self._count), normals)
        return np.asarray(point + moves @ self._fit.inverse_root.T)

    def _turns(self, count: int) -> Floats:
        turns = self._random.standard_normal((count, len(self._fit.columns)))
        turns *= (np.resize(_RADII, count) / np.linalg.norm(turns, axis=1))[:, None]
        return turns


def _allowed(moves: Floats, normals: Floats) -> Floats:
    return np.asarray(moves - moves @ normals @ normals.T)


def _doubtful_rows(fit: Fit, least: float, most: int, block: Block) -> tuple[Floats, Floats]:
    doubt = doubts(variance(block.matrix.times(fit.coefficients)), fit.spread(block.matrix))
    rows = np.flatnonzero((doubt > least) & (block.weigh(doubt) > 0))
    values, first = largest(most, doubt[rows].round(6))
    return values, block.matrix.take(rows[first]).to_array()
