"""The search for lower minima of Firth's loss, which need not be convex.

The information's determinant is a sum over all the sets of as many rows as columns, and each set
alone would make the loss convex. Where few rows carry the information, there can be a minimum for
each set of rows that the boundary between the classes may pass near.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from kaiki.design.block import Block
from kaiki.families.likelihood import Likelihood
from kaiki.families.links import LOGIT
from kaiki.fitting.constraints import descend_within
from kaiki.fitting.descent import Descent, noise
from kaiki.fitting.firth.penalty import (
    HIGH_POTENTIAL,
    Penalty,
    penalised,
    penalty_of,
    potential_leverages,
)
from kaiki.fitting.fit import Fit
from kaiki.numerics.arrays import Floats, Indices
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
    """Descents from other starts. They are needed only if some row has high potential leverage."""

    def __init__(self, likelihood: Likelihood, fit: Fit, penalty: Penalty) -> None:
        sample = likelihood.sample
        self._fit, self._objective = fit, penalised(likelihood, penalty)
        self._loss = fit.minimum.loss + penalty_of(fit.information)
        self._random = np.random.default_rng(0)
        work = sample.rows.used * len(fit.columns) ** 2 + penalty.overhead
        self._count = int(np.clip(_WORK // work, _LEAST_STARTS, _MOST_STARTS))
        most = max(self._count // 3, _LEAST_STARTS)
        # With few rows the limits lie so far away that the leverages at the estimates say little.
        least = HIGH_POTENTIAL * min(sample.rows.used / _FEW_ROWS, 1)
        find = partial(_rows_of_high_potential, fit, least, most)
        # A thinned penalty has fewer rows to look through, and keeps those that matter.
        _, found = penalty.blocks.total(find, partial(merge_largest, most))
        self._rows, self._offsets = found[:, :-1], found[:, -1]

    @property
    def are_needed(self) -> bool:
        return len(self._rows) > 0

    def minima(self, normals: Floats, point: Floats) -> Descent:
        """All that a thorough search finds within one constraint."""
        starts = np.vstack([self._aimed(normals, point), self._scattered(normals, point)])
        return self._descend([normals], [starts])

    def lower(
        self, normals: Sequence[Floats], points: Floats, losses: Floats
    ) -> tuple[Indices, Floats]:
        """The problems for which a lower loss was found, and where."""
        if not self.are_needed:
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
        """The boundary moved onto each such row and, if time allows, sharpened or turned."""
        fit = self._fit
        rows = self._rows @ fit.inverse_root
        free = _allowed(rows, normals)
        sizes = np.vecdot(free, free) + 1e-16 * np.vecdot(rows, rows)
        moves = free * (-(self._rows @ point + self._offsets) / sizes)[:, None]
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


def _rows_of_high_potential(
    fit: Fit, least: float, most: int, block: Block
) -> tuple[Floats, Floats]:
    variances = LOGIT.slope(block.linear_predictor(fit.coefficients))
    potentials = potential_leverages(variances, fit.spread(block.matrix))
    rows = np.flatnonzero((potentials > least) & (block.weigh(potentials) > 0))
    values, first = largest(most, potentials[rows].round(6))
    offsets = block.with_offset(np.zeros(len(block)))[rows[first]]
    return values, np.column_stack([block.matrix.take(rows[first]).to_array(), offsets])
