"""From cross-products to a triangular root.

A root R of the rows X has RᵀR = XᵀX, so its columns stand in for the data's in any regression.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from kaiki.numerics.arrays import Floats

Measure = Callable[[Floats], tuple[Floats, Floats]]
"""For combinations C of the columns, one in each row: Cᵀ XᵀX and a root of X C, from the data."""


def cholesky(gram: Floats) -> Floats | None:
    """The upper triangular root, or None if rounding leaves none."""
    upper, failed = lapack.dpotrf(gram.T, clean=True)  # LAPACK's own order, and the same matrix
    return None if failed else np.asarray(upper)


def careful_root(gram: Floats, measure: Measure, tolerance: float) -> Floats:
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
    upper, pivots, rank, _ = lapack.dpstrf(unit, tol=tolerance)
    order = pivots - 1
    upper = np.triu(upper[:rank]) * sizes[order]
    root = np.zeros((rank, len(gram)))
    root[:, order] = upper
    sound, collinear = order[:rank], order[rank:][sizes[order[rank:]] > 0]
    if len(collinear):
        leftovers = np.zeros((len(collinear), len(gram)))
        leftovers[:, sound] = -solve(upper[:, :rank], root[:, collinear]).T
        leftovers[np.arange(len(collinear)), collinear] = 1
        cross, leftover_root = measure(leftovers)
        root[:, collinear] += solve(upper[:, :rank], cross[:, sound].T, transposed=True)
        below = np.zeros((len(leftover_root), len(gram)))
        below[:, collinear] = leftover_root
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
