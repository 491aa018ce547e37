"""The symmetric product A W Aᵀ, which is most of the cost of a fit."""

import math
import threading

import numpy as np

from kaiki.numerics.arrays import Floats

_SCRATCH_CELLS = 2**20
_own = threading.local()


def symmetric_product(columns: Floats, weights: Floats | None) -> Floats:
    """Of `columns` (columns, rows), with one weight of 0 or more for each row."""
    if weights is not None:
        columns = np.multiply(columns, np.sqrt(weights), out=_scratch(columns.shape))
    # np.dot sees the symmetry, and unlike `@` lets other threads run however small the result.
    return np.asarray(np.dot(columns, columns.T))


def _scratch(shape: tuple[int, ...]) -> Floats:
    """A Dask worker hands freed memory straight back, so a new array would fault in every time."""
    if (cells := math.prod(shape)) > _SCRATCH_CELLS:
        return np.empty(shape)
    if not hasattr(_own, "cells"):
        _own.cells = np.empty(_SCRATCH_CELLS)
    return np.asarray(_own.cells[:cells].reshape(shape))
