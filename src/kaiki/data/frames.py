"""Tables passed from Python, taken as they are: nothing is trimmed, merged or left out."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from kaiki.blocks import Store
from kaiki.caching import cached_property
from kaiki.data.description import read_somehow
from kaiki.data.options import ReadOptions
from kaiki.data.pieces import cut, take_cells
from kaiki.data.roles import as_role, from_array, from_objects, label, presence
from kaiki.data.table import (
    Column,
    Labels,
    Numbers,
    Pieces,
    Place,
    Remarks,
    Role,
    Rows,
    Table,
    place_among,
    row_place,
)
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import find_column
from kaiki.text import Text

if TYPE_CHECKING:
    import polars as pl

_GLIMPSE_ROWS = 256
_LEAST_STRIDE = 32  # a shorter column is as soon read whole


class FrameSource:
    def __init__(self, data: Any, options: ReadOptions) -> None:
        self._where = options.where
        keys, self._n_rows, self._series = _columns_of(data)
        self._keys = [str(key) for key in keys]
        self._places = {name: at for at, name in enumerate(self._keys)}
        self.names = list(self._places)
        if not self._n_rows:
            raise KaikiError("no_rows", Text("The table has no rows."))

    def read(self, roles: Mapping[str, Role]) -> Table:
        rows, findings = self._filter
        columns = {name: self._column(name, role, rows) for name, role in roles.items()}
        n_rows = self._n_rows if rows is None else len(rows)
        place = place_among(rows, row_place)
        return Table(columns, n_rows, place, rows, self._n_rows - n_rows, findings)

    def read_pieces(self, roles: Mapping[str, Role], store: Store) -> Pieces:
        return _pieces(self.read(roles), store)

    def examine(self, store: Store) -> tuple[Pieces, Mapping[str, Remarks]]:
        def read(name: str, role: Role) -> tuple[Column, Sequence[Finding]]:
            return self._column(name, role, self._filter[0]), ()

        found = {name: read_somehow(partial(read, name)) for name in self.names}
        table = replace(self.read({}), columns={name: each[0] for name, each in found.items()})
        return _pieces(table, store), {name: each[1] for name, each in found.items()}

    def stream(
        self, roles: Mapping[str, Role], store: Store | None = None
    ) -> Iterator[tuple[Table, pl.DataFrame]]:
        import polars as pl

        from kaiki.data.formats.header import unique_names

        table, names = self.read(roles), unique_names(self._keys)
        typed = pl.DataFrame({name: _as_polars(self._series(i)) for i, name in enumerate(names)})
        pieces = cut(table)
        pieces[0] = replace(pieces[0], n_excluded=table.n_excluded, findings=table.findings)
        typed, start = typed if table.rows is None else typed[table.rows], 0
        for piece in pieces:
            yield piece, typed.slice(start, piece.n_rows)
            start += piece.n_rows

    @cached_property
    def _filter(self) -> tuple[Rows | None, tuple[Finding, ...]]:
        if self._where is None:
            return None, ()
        from kaiki.data.where import settle_condition

        read = cache(self._column)
        condition = settle_condition(self._where, self.names, read)
        columns = {name: read(name, role) for name, role in condition.roles.items()}
        rows = condition.rows(columns, self._n_rows)
        return rows, (condition.report(len(rows), self._n_rows),)

    def _column(self, name: str, role: Role, rows: Rows | None = None) -> Column:
        name = find_column(name, self._places)
        has_repeats = len(self._places) < len(self._keys)
        if has_repeats and self._keys.count(name) > 1 and role is not Role.PRESENCE:
            message = Text(
                "The table has more than one column named “{name}”. Rename or drop the others.",
                name=name,
            )
            raise KaikiError("repeated_name", message)
        series = self._series(self._keys.index(name) if has_repeats else self._places[name])
        if role is Role.PRESENCE:
            return take_cells(presence(_is_missing(series)), rows)
        column = _typed(name, series, role, row_place)
        return as_role(name, take_cells(column, rows), role, place_among(rows, row_place))


def _pieces(table: Table, store: Store) -> Pieces:
    stride = table.n_rows // _GLIMPSE_ROWS | 1
    seem_complete = frozenset(
        name
        for name, column in (table.columns.items() if stride > _LEAST_STRIDE else ())
        if isinstance(column, Numbers) and not math.isnan(column.values[::stride].min())
    )
    return Pieces(store.share(cut(table)), table.n_excluded, table.findings, seem_complete)


def is_instance(value: object, module: str, *classes: str) -> bool:
    """`isinstance`, without importing a library that the caller has not."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, c) for c in classes))


def _columns_of(data: Any) -> tuple[Iterable[object], int, Callable[[int], Any]]:
    """The names, the number of rows, and a way to get the column at a position."""
    if is_instance(data, "pandas", "DataFrame"):
        keys = data.columns.tolist()
        by_name = data.columns.is_unique and data.columns.nlevels == 1  # several times faster
        return keys, len(data), lambda i: data[keys[i]] if by_name else data.iloc[:, i]
    if is_instance(data, "polars", "DataFrame"):
        return data.columns, data.height, data.to_series
    if is_instance(data, "pyarrow", "Table"):
        return data.column_names, data.num_rows, data.column
    if is_instance(data, "pyarrow", "RecordBatch"):
        return _columns_of(sys.modules["pyarrow"].table(data))
    if isinstance(data, Mapping):
        return _columns_of_mapping(data)
    if hasattr(data, "__arrow_c_stream__") and not is_instance(data, "pandas", "Series"):
        import polars as pl

        return _columns_of(pl.DataFrame(data))
    message = Text(
        "The data must be a path, a pandas, polars or Arrow table, or a dict of columns, not"
        " {type}.",
        type=type(data).__name__,
    )
    raise KaikiError("bad_data", message)


def _columns_of_mapping(
    data: Mapping[Any, Any],
) -> tuple[Iterable[object], int, Callable[..., Any]]:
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
    return data, n_rows, columns.__getitem__


def _is_sequence(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping | set)


def _typed(name: str, series: Any, role: Role, place: Place) -> Column:
    if is_instance(series, "pandas", "Series"):
        return _from_pandas(name, series, role, place)
    if is_instance(series, "pandas", "Categorical", "Index"):
        return _from_pandas(name, sys.modules["pandas"].Series(series), role, place)
    if is_instance(series, "polars", "Series"):
        from kaiki.data.series import from_polars

        return from_polars(name, series, role, place)
    if is_instance(series, "pyarrow", "ChunkedArray", "Array"):
        from kaiki.data.series import from_arrow

        return from_arrow(name, sys.modules["pyarrow"].chunked_array(series), role, place)
    if isinstance(series, np.ndarray) and not hasattr(series, "mask"):
        return from_array(name, series, role, place)
    return from_objects(name, _objects(series), role, place)


def _from_pandas(name: str, series: Any, role: Role, place: Place) -> Column:
    pandas, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(name, series.to_numpy(), role, place)
    if isinstance(dtype, pandas.CategoricalDtype):
        levels = tuple(map(label, dtype.categories.tolist()))
        if len(set(levels)) == len(levels):
            return Labels(series.array.codes.astype(np.int32), levels, ordered=True)
    elif isinstance(dtype, pandas.ArrowDtype):
        return _typed(name, series.array.__arrow_array__(), role, place)
    elif isinstance(dtype, pandas.StringDtype) or pandas.api.types.infer_dtype(series) == "string":
        codes, strings = series.array.factorize()
        return Labels(codes.astype(np.int32), tuple(np.asarray(strings, object)))
    elif isinstance(dtype, pandas.DatetimeTZDtype):
        return from_array(name, series.dt.tz_convert(None).to_numpy(), role, place)
    elif isinstance(dtype, pandas.PeriodDtype):
        return from_array(name, series.dt.start_time.to_numpy(), role, place)
    elif dtype.kind in "iuf" and role in (Role.ANY, Role.NUMBER):
        return from_array(name, series.to_numpy(np.float64, na_value=np.nan), role, place)
    return from_objects(name, _objects(series), role, place)


def _is_missing(series: Any) -> NDArray[np.bool_]:
    if is_instance(series, "pandas", "Series", "Categorical", "Index"):
        return np.asarray(series.isna())
    if is_instance(series, "polars", "Series") or is_instance(
        series, "pyarrow", "ChunkedArray", "Array"
    ):
        from kaiki.data.series import is_missing

        return is_missing(_as_polars(series))
    if type(series) is np.ndarray and series.dtype.kind != "O":
        return np.asarray(series != series)
    return np.array([value is None or (value != value) is True for value in _objects(series)])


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
