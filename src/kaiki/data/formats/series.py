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
from kaiki.data.notation.forms import forms_of
from kaiki.data.notation.marks import Marks
from kaiki.data.table import Floats, Labels, relabel

_PROBE = 64  # cells, spread over a column, that show whether polars should parse it
_FEWEST_SURE_COMMAS = 5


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


def from_text(series: pl.Series, verbatim: bool, marks: Marks) -> Cells:
    """A column of a text file. Polars parses the numbers, where that cannot lose their meaning.

    Every other cell stays text, to be read by the notation of the whole column.
    """
    numbers, mark = _plain_numbers(series, verbatim, marks)
    if numbers is None:
        return of_text("any", _labels(series))
    # NumPy's own memory, in which the design is built as the cells are let go.
    values: Floats = np.array(numbers.to_numpy(), np.float64)
    if numbers.null_count() == series.null_count():
        return Cells("any", len(series), values, mark=mark)
    rows = numbers.is_null().arg_true()
    others, codes = _labels(series.gather(rows)), np.full(len(series), -1, np.int32)
    codes[rows.to_numpy()] = others.codes
    return Cells("any", len(series), values, Labels(codes, others.levels), mark=mark)


def _plain_numbers(series: pl.Series, verbatim: bool, marks: Marks) -> tuple[pl.Series | None, str]:
    """The numbers, null where a cell is not one, and the decimal mark that they were read with."""
    if len(series) < _PROBE:
        return None, ""
    probe = series.gather_every(len(series) // _PROBE).drop_nulls().to_list()
    forms = [form for form in forms_of(probe) if form.kind != "missing"]
    if any(form.kind != "number" or form.unit for form in forms):
        return None, ""
    if not any(form.holds or form.is_code for form in forms):
        whole = series.cast(pl.Int32, strict=False)
        if verbatim:
            whole = whole.set((whole.cast(pl.String) != series).fill_null(True), None)
        return whole, ""
    if verbatim:
        return None, ""
    if any(cell != cell.strip() for cell in probe):
        series = series.str.strip_chars()
    shown = [form.marks for form in forms]
    if all(form.is_plain for form in forms) and ("." in shown or not marks.doubts_points):
        return series.cast(pl.Float64, strict=False), "."
    if shown.count(",") >= _FEWEST_SURE_COMMAS and "." not in shown:
        swapped = series.str.replace_many({",": ".", ".": ","})
        return swapped.cast(pl.Float64, strict=False), ","
    return None, ""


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
