"""Residuals and their gradient with about twenty bits more than a float holds.

Each operand is split into a coarse part and a remainder. The coarse parts lie on a grid so
wide that BLAS multiplies and adds them without rounding, and only the small remainder is rounded.
"""

import numpy as np
from msgspec.structs import replace

from kaiki.numerics.arrays import Floats
from kaiki.numerics.matrix import Matrix


def residual_sums(
    matrix: Matrix, outcome: Floats, weights: Floats | None, coefficients: Floats
) -> tuple[float, Floats]:
    """Σ w r², and Xᵀ W r as two rows whose sum it is."""
    bits = (52 - max(len(matrix), matrix.width).bit_length()) // 2
    coarse, fine, sizes = _split(matrix, bits)

    coarse_coefficients = _round(coefficients * sizes, bits)[0] / sizes
    fitted = coarse.times(coarse_coefficients)
    residual = outcome - fitted
    taken = outcome - residual  # Knuth's two-sum recovers what that subtraction rounded off
    rounding = (outcome - (residual + taken)) + (taken - fitted)
    rest = rounding - coarse.times(coefficients - coarse_coefficients) - fine.times(coefficients)

    whole = residual + rest
    if weights is not None:
        residual, rest = residual * weights, rest * weights
    weighted = residual + rest
    coarse_residual = _round(weighted, bits)[0]
    small = coarse.dot((residual - coarse_residual) + rest) + fine.dot(weighted)
    return float(whole @ weighted), np.array([coarse.dot(coarse_residual), small])


def _round(values: Floats, bits: int) -> tuple[Floats, Floats]:
    """Round to `bits` bits of a power of two above the last axis's largest, and give that power."""
    size = np.ldexp(1.0, np.frexp(np.abs(values).max(axis=-1, keepdims=True))[1])
    magnet = size * (1.5 * 2.0 ** (52 - bits))  # adding it pushes the lower bits out
    return (values + magnet) - magnet, size[..., 0]


def _split(matrix: Matrix, bits: int) -> tuple[Matrix, Matrix, Floats]:
    """The coarse part, the remainder, and the power of two above each column."""
    sizes = np.empty(matrix.width)
    dense, sizes[matrix.dense_at] = _round(matrix.dense, bits)
    coarse, fine = [], []
    for term in matrix.coded:
        values = term.scale(matrix.dense[0])
        rounded, sizes[term.span] = _round(values, bits)
        coarse.append(replace(term, values=rounded))
        fine.append(replace(term, values=values - rounded))
    return (
        replace(matrix, dense=dense, coded=tuple(coarse)),
        replace(matrix, dense=matrix.dense - dense, coded=tuple(fine)),
        sizes,
    )
