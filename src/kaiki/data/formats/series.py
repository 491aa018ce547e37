"""Polars and Arrow columns as cells."""

from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from kaiki.data.cells import (
    BOOLEAN,
    Cells,
    from_array,
    from_objects,
    is_inexact,
    label,
    of_text,
    unusable,
)
from kaiki.data.table import Labels, relabel


def is_text(series: pl.Series) -> bool:
    return isinstance(series.dtype, pl.String | pl.Categorical | pl.Enum)


def from_polars(series: pl.Series, verbatim: bool = False) -> Cells:
    """A column that has a type of its own."""
    dtype = series.dtype
    if isinstance(dtype, pl.Enum):
        return of_text("ranked", Labels(_codes(series), tuple(dtype.categories), ordered=True))
    if is_text(series):
        return of_text("text", _labels(series))
    if dtype == pl.Boolean:
        return of_text("boolean", Labels(_codes(series), BOOLEAN))
    if dtype == pl.Null:
        return Cells("any", len(series))
    if dtype.is_numeric():
        cells = from_array((series if dtype.is_float() else series.cast(pl.Float64)).to_numpy())
        if not verbatim or dtype.is_float() or not is_inexact(np.asarray(cells.numbers)).any():
            return cells
    elif isinstance(dtype, pl.Date | pl.Datetime | pl.Duration):
        cells = from_array(series.to_numpy())
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            return replace(cells, wall_clock=from_polars(series.dt.replace_time_zone(None)).numbers)
        return cells
    elif not isinstance(dtype, pl.Object | pl.Time):
        return unusable(dtype, series.is_null().to_numpy())
    return from_objects(series.to_list(), verbatim)


def from_arrow(column: Any, verbatim: bool) -> Cells:
    is_category = hasattr(column.type, "index_type")  # polars would lose a dictionary's order
    if not is_category and str(column.type) not in ("string", "large_string"):
        return from_polars(pl.Series(column), verbatim)
    array = column.dictionary_encode().unify_dictionaries().combine_chunks()
    codes = array.indices.cast("int32").fill_null(-1).to_numpy()
    levels = [None if value is None else label(value) for value in array.dictionary.to_pylist()]
    text = relabel(Labels(codes, (), is_category), levels)
    if not is_category:
        return of_text("text", text)
    return of_text("ranked" if column.type.ordered else "category", text)


def to_text(cells: Cells) -> pl.Series:
    numbers = np.full(cells.length, np.nan) if cells.numbers is None else cells.numbers
    shown = pl.Series(numbers, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
    if not cells.text:
        return shown
    words = pl.Series([*cells.text.levels, None], dtype=pl.String).gather(cells.text.codes)
    return shown.zip_with(shown.is_not_null(), words)


def _codes(series: pl.Series) -> Any:
    return series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()


def _labels(series: pl.Series) -> Labels:
    if series.dtype == pl.String:
        series = series.cast(pl.Categorical(pl.Categories.random()))
    distinct = series.unique().drop_nulls()
    own = _codes(distinct)  # a Categorical may share its codes with other columns
    lookup = np.full(own.max(initial=0) + 2, -1, np.int32)
    lookup[own] = np.arange(len(own))
    return Labels(lookup[_codes(series)], tuple(distinct.cast(pl.String).to_list()))
