"""Each row's xᵀ L Lᵀ x: its leverage, or the variance of its prediction."""

from itertools import combinations

import numpy as np
from msgspec import Struct

from kaiki.numerics.arrays import Floats
from kaiki.numerics.factorise import squares
from kaiki.numerics.matrix import Matrix


class _Split(Struct, frozen=True):
    """L turned so that the dense columns reach only its first few directions.

    In the other directions a row is a sum of one vector for each wide category, so its length
    there is looked up. A row then costs the same for 20 levels as for 2,000.
    """

    near: Floats  # (first directions, columns)
    squares: Floats  # of each column's vector in the other directions
    products: list[Floats]  # of those vectors, for each pair of categories

    @staticmethod
    def of(root: Floats, matrix: Matrix) -> "_Split":
        directions = np.linalg.qr(root[matrix.dense_at].T).Q
        near = root @ directions
        far = root - near @ directions.T
        products = [
            np.pad(far[one.span] @ far[other.span].T, (0, 1))
            for one, other in combinations(matrix.coded, 2)
        ]
        return _Split(near.T.copy(), np.vecdot(far, far), products)


class Quadratic:
    """For a `root` L of shape (columns, any), and matrices of one design."""

    def __init__(self, root: Floats) -> None:
        self._root = root
        self._split: _Split | None = None

    def __call__(self, matrix: Matrix) -> Floats:
        if not matrix.coded:
            return squares(matrix.times(self._root.T))
        split = self._split = self._split or _Split.of(self._root, matrix)
        result = squares(matrix.times(split.near))
        for term in matrix.coded:
            result += term.scale(term.pick(split.squares))
        for (one, other), table in zip(combinations(matrix.coded, 2), split.products, strict=True):
            result += 2 * one.scale(other.scale(table[one.codes, other.codes]))
        return np.maximum(result, 0, out=result)
