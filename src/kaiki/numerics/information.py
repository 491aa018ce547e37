"""The information XᵀWX on some columns, factorised for solving and for variances."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from kaiki.caching import cached_property
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import cholesky, invert, solve, squares
from kaiki.numerics.matrix import Gram

_MANY_LEVELS = 100


class Information(ABC):
    """Its methods use a triangular root, unless a subclass knows a shorter way."""

    is_singular = False

    @property
    @abstractmethod
    def upper(self) -> Floats: ...

    @cached_property
    def diagonal(self) -> Floats:
        return squares(self.upper)

    @cached_property
    def variances(self) -> Floats:
        """The diagonal of the inverse."""
        return squares(self.inverse_upper.T)

    def variance(self, combination: Floats) -> float:
        """cᵀ (inverse) c."""
        effects = solve(self.upper, combination, transposed=True)
        return float(np.vdot(effects, effects))  # unlike `@`, it overflows in silence

    def solve(self, right: Floats) -> Floats:
        """The inverse times each vector of `right` (..., columns)."""
        return solve(self.upper, solve(self.upper, right.T, transposed=True)).T

    @cached_property
    def inverse_upper(self) -> Floats:
        return invert(self.upper)

    def inverse_root(self, columns: Indices, width: int) -> Floats:
        """L (`width`, columns), where L Lᵀ is the inverse on these `columns` and 0 elsewhere."""
        if len(columns) == width:
            return self.inverse_upper
        root = np.zeros((width, len(columns)))
        root[columns] = self.inverse_upper
        return root

    @cached_property
    def inflation(self) -> float:
        """The largest variance inflation of any column; infinite if one is redundant."""
        if self.is_singular:
            return np.inf
        with np.errstate(over="ignore", invalid="ignore"):
            return float((self.variances * self.diagonal).max(initial=1))


class Triangular(Information):
    def __init__(self, upper: Floats) -> None:
        self._upper = upper
        self.is_singular = upper.shape[0] < upper.shape[1] or not upper.diagonal().all()

    @property
    def upper(self) -> Floats:
        return self._upper


def bordered(inner: Information, cross: Floats, corner: float, least: float) -> Information:
    """With one more row and column, whose pivot squared is raised to `least` if it is less."""
    if inner.is_singular:
        return inner
    upper = np.pad(inner.upper, (0, 1))
    upper[:-1, -1] = effects = solve(inner.upper, cross, transposed=True)
    upper[-1, -1] = np.sqrt(max(corner - np.vdot(effects, effects), least))
    return Triangular(upper)


class ByLevels(Information):
    """Information with a wide category absorbed, which is cheap because its levels share no row.

    The inverse is then diag(`own`) + `shared` `shared`ᵀ, where `shared` is only as wide as the
    other columns are many. The full triangle is made only if something asks for it.
    """

    def __init__(self, gram: Gram, columns: Indices, own: Floats, shared: Floats) -> None:
        self._gram, self._columns, self._own, self._shared = gram, columns, own, shared

    @staticmethod
    def of(gram: Gram, columns: Indices, tolerance: float) -> ByLevels | None:
        """None without such a category, or if a column is explained to within `tolerance`."""
        if len(gram.widest) < _MANY_LEVELS:
            return None
        is_level, sizes = np.isin(columns, gram.widest), gram.diagonal[columns]
        if 2 * is_level.sum() < max(len(columns), _MANY_LEVELS) or not sizes.min() > 1e-200:
            return None
        border = gram.rows(columns[~is_level])[:, columns]
        cross = border[:, is_level]
        means = cross / sizes[is_level]
        if (within := cholesky(border[:, ~is_level] - means @ cross.T)) is None:
            return None
        shared = np.empty(border.shape[::-1])
        shared[~is_level] = inverse = invert(within)
        shared[is_level] = -means.T @ inverse
        found = ByLevels(gram, columns, is_level / sizes, shared)
        return found if found.inflation * tolerance <= 1 else None

    @cached_property
    def upper(self) -> Floats:
        upper = cholesky(self._gram.to_array(self._columns))
        assert upper is not None
        return upper

    @cached_property
    def diagonal(self) -> Floats:
        return self._gram.diagonal[self._columns]

    @cached_property
    def variances(self) -> Floats:
        return self._own + squares(self._shared.T)

    def variance(self, combination: Floats) -> float:
        effects = combination @ self._shared
        return float(np.vdot(self._own * combination, combination) + np.vdot(effects, effects))

    def solve(self, right: Floats) -> Floats:
        return np.asarray(self._own * right + right @ self._shared @ self._shared.T)
