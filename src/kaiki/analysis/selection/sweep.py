"""A least-squares model that takes in or gives up a column by one reflection."""

import math

import numpy as np
from scipy.linalg import blas

from kaiki.caching import cached_property
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import invert, squares, triangle

_MAX_SHRINKAGE = 1e4  # of a variance; it keeps the rounding of the largest that it has been


class Sweep:
    """A root of [X y], rotated so that the model's columns lie in its first `rank` rows.

    Beside those rows stands the transposed inverse root, which rotates with them. Unlike a sweep of
    the cross-products, reflections lose no digits to columns that are nearly dependent.
    """

    def __init__(self, rows: Floats, columns: Indices) -> None:
        """`rows` are that root, and `columns` are independent."""
        self.rank, self._width = rank, width = len(columns), rows.shape[1] - 1
        outside = np.ones(width + 1, bool)
        outside[columns] = False
        order = np.concatenate([columns, np.flatnonzero(outside)])
        upper = triangle(rows[:, order])
        self._table = np.zeros((len(upper), 2 * width + 1))
        self._table[:, order] = upper
        self._table[:rank, width + 1 + columns] = invert(upper[:rank, :rank]).T
        self._largest: Floats | float = 0.0

    @property
    def inverse_root(self) -> Floats:
        """(all columns, rank)."""
        return self._table[: self.rank, self._width + 1 :].T

    @property
    def leftovers(self) -> Floats:
        """What the model does not explain of every column, and last of the outcome."""
        return self._table[self.rank :, : self._width + 1]

    @cached_property
    def variances(self) -> Floats:
        return squares(self.inverse_root.T)

    @cached_property
    def coefficients(self) -> Floats:
        """An inverse alone would magnify rounding, so they are refined once."""
        rows = self._table[: self.rank, : self._width]
        effects = self._table[: self.rank, self._width]
        rough = self.inverse_root @ effects
        return np.asarray(rough + self.inverse_root @ (effects - rows @ rough))

    @property
    def is_worn(self) -> bool:
        return bool((self._largest > _MAX_SHRINKAGE * self.variances).any())

    def add(self, column: int) -> None:
        rows = self._table[self.rank :]
        _reflect(rows, rows[:, column], 0)
        rows[1:, column] = 0
        root = rows[0, self._width + 1 :]
        root[:] = -self.inverse_root @ self._table[: self.rank, column]
        root[column] = 1
        root /= rows[0, column]
        self._move(1)

    def drop(self, column: int) -> None:
        self._largest = np.maximum(self._largest, self.variances)
        self._largest[column] = 0
        rows = self._table[: self.rank]
        _reflect(rows, self.inverse_root[column], -1)
        rows[-1, self._width + 1 :] = self.inverse_root[column] = 0
        self._move(-1)

    def _move(self, step: int) -> None:
        self.rank += step
        for name in ("variances", "coefficients"):
            vars(self).pop(name, None)


def _reflect(rows: Floats, vector: Floats, axis: int) -> None:
    """Turn the rows in place, so that the vector lies along one axis."""
    normal = vector / blas.dnrm2(vector)
    normal[axis] += math.copysign(1, normal[axis])
    blas.dger(-1 / abs(normal[axis]), normal @ rows, normal, a=rows.T, overwrite_a=True)
