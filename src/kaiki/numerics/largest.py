"""The few rows with the largest keys, found in each block and then merged."""

import numpy as np

from kaiki.numerics.arrays import Floats, Indices


def largest(limit: int, keys: Floats) -> tuple[Floats, Indices]:
    """The largest distinct keys in rising order, and where each first stands."""
    distinct, first = np.unique(keys, return_index=True)
    return distinct[-limit:], first[-limit:]


def merge_largest(limit: int, *parts: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """Of several (keys, rows), the largest keys and one row for each."""
    keys, first = largest(limit, np.concatenate([keys for keys, _ in parts]))
    return keys, np.vstack([rows for _, rows in parts])[first]
