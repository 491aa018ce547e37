"""Results as the user's kind of table: pandas where pandas came in, otherwise polars."""

import os
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from types import NoneType
from typing import Any, get_args, get_type_hints

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from kaiki.data.formats.frames import aligned


def is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame)


def row_labels(data: Any) -> Any:
    """A pandas table's index, safe from later changes to it. None for any other data."""
    return data.index.copy(deep=True) if is_pandas(data) else None


def with_shared_index(data: Any) -> Any:
    """A dict of pandas Series becomes a pandas table, so as to keep their index."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(data, Mapping):
        return data
    data = aligned(data)
    if not (indexes := [each.index for each in data.values() if isinstance(each, pandas.Series)]):
        return data
    shapes = {np.shape(cells) for cells in data.values()}
    return pandas.DataFrame(dict(data)) if shapes <= {(), indexes[0].shape} else data


def as_columns(data: Any) -> Any:
    """One row of a pandas table, as `iterrows` gives it, becomes a dict."""
    pandas = sys.modules.get("pandas")
    return data.to_dict() if pandas is not None and isinstance(data, pandas.Series) else data


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def is_table(data: object) -> bool:
    """Whether the data is of a table library, and not a path or a dict."""
    return not (data is None or is_path(data) or isinstance(data, Mapping))


def records_table(records: Sequence[Struct], kind: type[Struct], pandas: bool) -> Any:
    """A row for each record of this `kind`. A column keeps its type though it is all null."""
    dtypes = _columns(type(records[0]) if records else kind)
    cells = zip(*map(astuple, records), strict=True) if records else [()] * len(dtypes)
    columns: dict[str, Any] = {
        name: np.array(values, dtype) if dtype is float or not values else list(values)
        for (name, dtype), values in zip(dtypes.items(), cells, strict=True)
    }
    return table(columns, pandas)


def table(columns: Mapping[str, Any], pandas: bool, index: Any = None) -> Any:
    if pandas:
        import pandas as pd

        return pd.DataFrame(columns, index, copy=False)
    import polars as pl

    return pl.DataFrame(columns, nan_to_null=True)


@cache
def _columns(kind: type[Struct]) -> dict[str, type]:
    hints = get_type_hints(kind)
    return {name: _dtype(hints[name]) for name in kind.__struct_fields__}


def _dtype(hint: Any) -> type:
    if {*get_args(hint)} == {float, NoneType}:
        return float
    return hint if hint in (float, int, bool) else str
