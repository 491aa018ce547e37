"""Tables passed from Python. A pandas table is read without loading polars."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from kaiki.data.cells import Cells, from_array, from_objects, label, of_text
from kaiki.data.formats.body import Body, Part, Request
from kaiki.data.formats.grid import Grid
from kaiki.data.formats.names import name_columns
from kaiki.data.table import Labels, relabel
from kaiki.errors import KaikiError
from kaiki.text import Text

if TYPE_CHECKING:
    import polars as pl


class Frame(NamedTuple):
    keys: Sequence[object]
    n_rows: int
    series: Callable[[int], Any]  # the column at a position

    def grid(self, names: Sequence[str], request: Request) -> Grid:
        columns = {
            name: _cells(self.series(at), name in request.verbatim)
            for at, name in enumerate(names)
            if name in request.needed
        }
        if not request.shows_cells:
            return Grid(0, self.n_rows, columns)
        import polars as pl

        shown = pl.DataFrame({name: _as_polars(self.series(at)) for at, name in enumerate(names)})
        return Grid(0, self.n_rows, columns, shown)


class FrameBody(Body):
    name = Text("The table")
    is_exact = is_in_memory = True

    def __init__(self, data: Any, wanted: Collection[str]) -> None:
        self._frame = as_frame(data)
        self.names = name_columns([[str(key)] for key in self._frame.keys], wanted)
        if not self._frame.n_rows:
            raise KaikiError("no_rows", Text("The table has no rows."))

    def parts(self, request: Request) -> Sequence[Part]:
        return [lambda: [self._frame.grid(self.names.unique, request)]]


def is_instance(value: object, module: str, *classes: str) -> bool:
    """`isinstance`, without importing a library that the caller has not."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, c) for c in classes))


def as_frame(data: Any) -> Frame:
    if is_instance(data, "pandas", "DataFrame"):
        keys = data.columns.tolist()
        by_name = data.columns.is_unique and data.columns.nlevels == 1  # several times faster
        return Frame(keys, len(data), lambda i: data[keys[i]] if by_name else data.iloc[:, i])
    if is_instance(data, "polars", "DataFrame"):
        return Frame(data.columns, data.height, data.to_series)
    if is_instance(data, "pyarrow", "Table"):
        return Frame(data.column_names, data.num_rows, data.column)
    if is_instance(data, "pyarrow", "RecordBatch"):
        return as_frame(sys.modules["pyarrow"].table(data))
    if isinstance(data, Mapping):
        return _frame_of_mapping(aligned(data))
    if hasattr(data, "__arrow_c_stream__") and not is_instance(data, "pandas", "Series"):
        import polars as pl

        return as_frame(pl.DataFrame(data))
    message = Text(
        "The data must be a path, a pandas, polars or Arrow table, or a dict of columns, not"
        " {type}.",
        type=type(data).__name__,
    )
    raise KaikiError("bad_data", message)


def aligned(data: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """With its pandas Series paired by their index, in the order of the first."""
    series = {key: each for key, each in data.items() if is_instance(each, "pandas", "Series")}
    indexes = [each.index for each in series.values()]
    if all(index.equals(indexes[0]) for index in indexes[1:]):
        return data
    has_others = any(_is_sequence(value) for key, value in data.items() if key not in series)
    if has_others or not all(index.is_unique for index in indexes):
        message = Text(
            "The Series in the dict have different indexes, and their rows cannot be paired by"
            " them. Put the columns in one DataFrame."
        )
        raise KaikiError("bad_data", message)
    index = reduce(lambda whole, more: whole.append(more[~more.isin(whole)]), indexes)
    return {**data, **{key: each.reindex(index) for key, each in series.items()}}


def _frame_of_mapping(data: Mapping[Any, Any]) -> Frame:
    columns = [value[()] if isinstance(value, np.ndarray) else value for value in data.values()]
    lengths = {
        str(key): len(column)
        for key, column in zip(data, columns, strict=True)
        if _is_sequence(column)
    }
    flat = all(getattr(column, "ndim", 1) <= 1 for column in columns)
    if len(set(lengths.values())) > 1 or not flat:
        message = Text(
            "The columns must be flat and of one length, but their lengths are: {lengths}.",
            lengths=[f"{name} {length}" for name, length in lengths.items()],
        )
        raise KaikiError("bad_data", message)
    n_rows = next(iter(lengths.values()), 1)
    columns = [column if _is_sequence(column) else [column] * n_rows for column in columns]
    return Frame(list(data), n_rows, columns.__getitem__)


def _is_sequence(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping | set)


def _cells(series: Any, verbatim: bool) -> Cells:
    if is_instance(series, "pandas", "Series"):
        return _from_pandas(series, verbatim)
    if is_instance(series, "pandas", "Categorical", "Index"):
        return _from_pandas(sys.modules["pandas"].Series(series), verbatim)
    if is_instance(series, "polars", "Series"):
        from kaiki.data.formats.series import from_polars

        return from_polars(series, verbatim)
    if is_instance(series, "pyarrow", "ChunkedArray", "Array"):
        from kaiki.data.formats.series import from_arrow

        return from_arrow(sys.modules["pyarrow"].chunked_array(series), verbatim)
    if isinstance(series, np.ndarray) and not hasattr(series, "mask"):
        return from_array(series, verbatim)
    return from_objects(_objects(series), verbatim)


def _from_pandas(series: Any, verbatim: bool) -> Cells:
    pandas, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(series.to_numpy(), verbatim)
    if isinstance(dtype, pandas.CategoricalDtype):
        codes = Labels(series.array.codes.astype(np.int32), (), ordered=True)
        text = relabel(codes, map(label, dtype.categories.tolist()))
        return of_text("ranked" if dtype.ordered else "category", text)
    if isinstance(dtype, pandas.ArrowDtype):
        return _cells(series.array.__arrow_array__(), verbatim)
    if isinstance(dtype, pandas.StringDtype) or pandas.api.types.infer_dtype(series) == "string":
        codes, strings = series.array.factorize()
        return of_text("text", Labels(np.asarray(codes, np.int32), tuple(strings.tolist())))
    if isinstance(dtype, pandas.DatetimeTZDtype):
        wall_clock = from_array(series.dt.tz_localize(None).to_numpy()).numbers
        return replace(from_array(series.dt.tz_convert(None).to_numpy()), wall_clock=wall_clock)
    if isinstance(dtype, pandas.PeriodDtype):
        return from_array(series.dt.start_time.to_numpy())
    if dtype.kind == "f" or (dtype.kind in "iu" and not verbatim):
        exact = dtype.numpy_dtype if dtype == "Float32" else np.float64
        return from_array(series.to_numpy(exact, na_value=np.nan))
    return from_objects(_objects(series), verbatim)


def _objects(series: Any) -> Sequence[Any]:
    """A column as Python objects, with None for pandas' own missing values."""
    if is_instance(series, "pandas", "Series"):
        return series.astype(object).where(series.notna(), None).tolist()  # type: ignore[no-any-return]
    return series.tolist() if hasattr(series, "tolist") else list(series)


def _as_polars(series: Any) -> pl.Series:
    import polars as pl

    if is_instance(series, "polars", "Series") or is_instance(
        series, "pyarrow", "ChunkedArray", "Array"
    ):
        return pl.Series(series)
    dtype = getattr(series, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        return pl.Series(np.asarray(series), nan_to_null=True)
    values = _objects(series)
    try:
        return pl.Series(values)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):  # mixed types
        return pl.Series([None if value is None else str(value) for value in values])
