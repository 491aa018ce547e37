"""From cross-products to a triangular root, and from a root to the independent columns.

A root R of the rows X has RᵀR = XᵀX, so its columns stand in for the data's in any regression.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from kaiki.numerics.arrays import EPSILON, Floats, Indices

_PROBES = 16

Measure = Callable[[Floats], tuple[Floats, Floats]]
"""For combinations C of the columns, one in each row: Cᵀ XᵀX and a root of X C, from the data."""


def square_root(gram: Floats, measure: Measure, tolerance: float) -> Floats:
    """An upper triangular root that is about as accurate as a QR factorisation of the rows.

    Cholesky loses the digits of a column that the others explain to within `tolerance` of its
    sum of squares. Only for those columns, `measure` takes what is left of them from the rows.
    """
    sizes = np.sqrt(gram.diagonal())
    if not sizes.any():
        return np.zeros(gram.shape)
    divisor = np.where(sizes > 0, sizes, 1)
    unit = gram / divisor
    unit /= divisor[:, None]
    upper, failed = lapack.dpotrf(unit.T, clean=True)  # LAPACK's own order, and the same matrix
    if not failed and inflation(upper) * tolerance <= 1:
        upper *= sizes
        return np.asarray(upper)

    upper, pivots, rank, _ = lapack.dpstrf(unit, tol=tolerance)
    order = pivots - 1
    upper = np.triu(upper[:rank]) * sizes[order]
    root = np.zeros((rank, len(gram)))
    root[:, order] = upper
    sound, doubtful = order[:rank], order[rank:][sizes[order[rank:]] > 0]
    if len(doubtful):
        leftovers = np.zeros((len(doubtful), len(gram)))
        leftovers[:, sound] = -solve(upper[:, :rank], root[:, doubtful]).T
        leftovers[np.arange(len(doubtful)), doubtful] = 1
        cross, leftover_root = measure(leftovers)
        root[:, doubtful] += solve(upper[:, :rank], cross[:, sound].T, transposed=True)
        below = np.zeros((len(leftover_root), len(gram)))
        below[:, doubtful] = leftover_root
        root = np.vstack([root, below])
    return triangle(root)


def triangle(rows: Floats) -> Floats:
    """The R of a QR factorisation."""
    return np.asarray(np.linalg.qr(rows, mode="r"))


def solve(upper: Floats, right: Floats, transposed: bool = False) -> Floats:
    if not upper.size or not right.size:
        return np.zeros(right.shape)
    return np.asarray(lapack.dtrtrs(upper, right, trans=int(transposed))[0])


def invert(upper: Floats) -> Floats:
    return np.asarray(lapack.dtrtri(upper)[0]) if upper.size else upper


def squares(rows: Floats) -> Floats:
    """Each column's sum of squares. For a root, the diagonal of what it is the root of."""
    return np.asarray(np.einsum("ij,ij->j", rows, rows))


def inflation(upper: Floats) -> float:
    """The largest variance inflation of any column, roughly; infinite if one is redundant."""
    if upper.shape[0] < upper.shape[1] or not upper.diagonal().all():
        return np.inf
    if len(upper) > 8 * _PROBES:  # random projections keep the lengths of the inverse's rows
        probes = np.random.default_rng(0).standard_normal((len(upper), _PROBES))
        inverse = solve(upper, probes / np.sqrt(_PROBES))
    else:
        inverse = invert(upper)
    with np.errstate(over="ignore", invalid="ignore"):
        factors = np.einsum("ij,ij->i", inverse, inverse) * squares(upper)
    return float(factors.max(initial=1))


@dataclass(frozen=True)
class Root:
    """A root of all the columns. Column 0 is the constant; the others had `shifts` taken off."""

    upper: Floats
    shifts: Floats
    max_rank: int  # the number of rows

    @cached_property
    def spreads(self) -> Floats:
        return np.sqrt(squares(self.upper))

    @cached_property
    def roundings(self) -> Floats:
        """How far each column may be from its true value, having been stored with its offset."""
        return np.asarray(4 * EPSILON * (self.spreads + np.abs(self.shifts * self.upper[0, 0])))

    def independent(self, columns: Indices) -> tuple[Indices, Floats]:
        """The `columns` that earlier ones do not explain, and their square triangular root."""
        upper = self.upper
        if not np.array_equal(columns, np.arange(upper.shape[1])):
            upper = triangle(upper[:, columns])
        spreads, roundings = self.spreads, self.roundings
        checked = 0
        while True:
            size = min(*upper.shape, self.max_rank)
            pivots, at = np.abs(upper.diagonal()[:size]), columns[:size]
            small = np.flatnonzero(pivots <= 1e-3 * spreads[at] + roundings[at])
            for index in small[small >= checked]:
                parts = np.abs(solve(upper[:index, :index], upper[:index, index]))
                noise = max(roundings[at[index]], (parts * roundings[at[:index]]).max(initial=0))
                if pivots[index] <= 1e-10 * spreads[at[index]] + noise:
                    break
            else:
                return at, upper[:size, :size]
            columns, checked = np.delete(columns, index), int(index)
            if len(columns):
                _, shorter = linalg.qr_delete(np.eye(len(upper)), upper, checked, which="col")
                upper = np.asarray(shorter, np.float64)
            else:
                upper = upper[:, :0]

    def null_directions(self, independent: Indices, redundant: Indices) -> Floats:
        """For each redundant column, its combination with independent ones that is always 0."""
        directions = np.zeros((len(redundant), self.upper.shape[1]))
        if len(redundant):
            rank = len(independent)
            upper = triangle(self.upper[:, np.concatenate([independent, redundant])])
            parts = solve(upper[:rank, :rank], upper[:rank, rank:]).T
            noise = (1e-7 * self.spreads + self.roundings)[redundant, None]
            parts[np.abs(parts) * self.spreads[independent] <= noise] = 0
            directions[:, independent] = -parts
            directions[np.arange(len(redundant)), redundant] = 1
        return directions
