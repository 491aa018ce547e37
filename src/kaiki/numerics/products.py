"""The symmetric product A W Aᵀ, which is most of the cost of a fit."""

import math
import threading

import numpy as np

from kaiki.blocks.threads import has_small_kernels
from kaiki.numerics.arrays import Floats

# For a few dozen columns, BLAS's copy of its operands costs more than the arithmetic. Where it can
# skip that for small products, the triangle is built from strips that small.
_NARROW = 56
_STRIP = 4
_RUN = 1024
_SCRATCH_CELLS = 2**20
_own = threading.local()


def symmetric_product(columns: Floats, weights: Floats | None) -> Floats:
    """Of `columns` (columns, rows), with one weight for each row."""
    width, length = columns.shape
    if width > _NARROW or length < 4 * _RUN or not has_small_kernels():
        scaled = columns
        if weights is not None:
            scaled = np.multiply(columns, np.sqrt(weights), out=_scratch(columns.shape))
        # np.dot sees the symmetry, and unlike `@` lets other threads run however small the result.
        return np.asarray(np.dot(scaled, scaled.T))

    whole = length - length % _RUN
    runs = columns[:, :whole].reshape(width, -1, _RUN)
    product = np.zeros((width, width))
    for start in range(0, width, _STRIP):
        strip = runs[start : start + _STRIP]
        if weights is not None:
            strip = np.multiply(strip, weights[:whole].reshape(-1, _RUN), out=_scratch(strip.shape))
        parts = strip.transpose(1, 0, 2) @ runs[start:].transpose(1, 2, 0)
        product[start : start + _STRIP, start:] = parts.sum(axis=0)
    product = np.triu(product) + np.triu(product, 1).T
    if whole < length:
        product += symmetric_product(
            columns[:, whole:], None if weights is None else weights[whole:]
        )
    return product


def _scratch(shape: tuple[int, ...]) -> Floats:
    """A Dask worker hands freed memory straight back, so a new array would fault in every time."""
    if (cells := math.prod(shape)) > _SCRATCH_CELLS:
        return np.empty(shape)
    if not hasattr(_own, "cells"):
        _own.cells = np.empty(_SCRATCH_CELLS)
    return np.asarray(_own.cells[:cells].reshape(shape))
