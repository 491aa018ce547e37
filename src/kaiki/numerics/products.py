"""The symmetric product A W Aᵀ, which is most of the cost of a fit."""

import numpy as np

from kaiki.numerics.arrays import Floats

# BLAS copies its operands into panels first, which for a few dozen columns costs more than the
# arithmetic. It skips the copy for small products, so the triangle is built from strips that small.
_NARROW = 56
_STRIP = 4
_RUN = 1024


def symmetric_product(columns: Floats, weights: Floats | None) -> Floats:
    """Of `columns` (columns, rows), with one weight for each row."""
    width, length = columns.shape
    if width > _NARROW or length < 4 * _RUN:
        scaled = columns if weights is None else columns * np.sqrt(weights)
        # np.dot sees the symmetry, and unlike `@` lets other threads run however small the result.
        return np.asarray(np.dot(scaled, scaled.T))

    whole = length - length % _RUN
    runs = columns[:, :whole].reshape(width, -1, _RUN)
    product = np.zeros((width, width))
    for start in range(0, width, _STRIP):
        strip = runs[start : start + _STRIP]
        if weights is not None:
            strip = strip * weights[:whole].reshape(-1, _RUN)
        parts = strip.transpose(1, 0, 2) @ runs[start:].transpose(1, 2, 0)
        product[start : start + _STRIP, start:] = parts.sum(axis=0)
    product = np.triu(product) + np.triu(product, 1).T
    if whole < length:
        product += symmetric_product(
            columns[:, whole:], None if weights is None else weights[whole:]
        )
    return product
