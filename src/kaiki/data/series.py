"""Polars and Arrow columns, taken as they are."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kaiki.data.notation.cells import factorize, is_text, used_only
from kaiki.data.roles import BOOLEAN, from_array, from_objects, label, unusable_type
from kaiki.data.table import Column, Labels, Place, Role


def from_polars(name: str, series: pl.Series, role: Role, place: Place) -> Column:
    dtype = series.dtype
    if is_text(series):
        codes, strings = factorize(series)
        if isinstance(dtype, pl.Categorical):  # it may share its strings with other columns
            codes, strings, _ = used_only(codes, strings)
        return Labels(codes, tuple(strings), ordered=isinstance(dtype, pl.Enum))
    if dtype == pl.Boolean:
        return Labels(series.cast(pl.Int32).fill_null(-1).to_numpy(), BOOLEAN)
    if dtype.is_numeric() or dtype == pl.Null:
        values = series.cast(pl.Float64).to_numpy() if not dtype.is_float() else series.to_numpy()
        if dtype.is_float() or role in (Role.ANY, Role.NUMBER) or not (abs(values) >= 2**53).any():
            return from_array(name, values, role, place)
        return from_polars(name, series.cast(pl.String), role, place)
    if isinstance(dtype, pl.Date | pl.Datetime | pl.Duration):
        return from_array(name, series.to_numpy(), role, place)
    if dtype == pl.Object:
        return from_objects(name, series.to_list(), role, place)
    raise unusable_type(name, dtype)


def from_arrow(name: str, column: Any, role: Role, place: Place) -> Column:
    is_ordered = hasattr(column.type, "index_type")  # polars would lose a dictionary's order
    if str(column.type) in ("string", "large_string"):
        column = column.dictionary_encode()
    elif not is_ordered:
        return from_polars(name, pl.Series(column), role, place)
    array = column.unify_dictionaries().combine_chunks()
    levels: dict[str, int] = {}
    recoded = [
        -1 if value is None else levels.setdefault(label(value), len(levels))
        for value in array.dictionary.to_pylist()
    ]
    codes = array.indices.cast("int32").fill_null(-1).to_numpy()
    if len(levels) < len(recoded):
        codes = np.array([*recoded, -1], np.int32)[codes]
    return Labels(codes, tuple(levels), is_ordered)


def is_missing(series: pl.Series) -> NDArray[np.bool_]:
    missing = series.is_nan().fill_null(True) if series.dtype.is_float() else series.is_null()
    return missing.to_numpy()


def to_polars(column: Column) -> pl.Series:
    if isinstance(column, Labels):
        return pl.Series([*column.levels, None], dtype=pl.String).gather(column.codes)
    values = pl.Series(column.values, nan_to_null=True)
    if not column.is_date:
        return values
    return (values * 86400e3).round().cast(pl.Int64).cast(pl.Datetime("ms"))
