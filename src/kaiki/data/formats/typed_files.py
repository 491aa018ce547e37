"""Files that declare the types of their columns: Parquet, Arrow, SPSS, Stata and SAS."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl
from polars.exceptions import PanicException, PolarsError

from kaiki.data.formats.body import Body, Form, Part, Request
from kaiki.data.formats.content import Content
from kaiki.data.formats.grid import Grid
from kaiki.data.formats.header import refuse_too_wide
from kaiki.data.formats.summaries import SUMMARY, summary_rows
from kaiki.data.notation.cells import coded, is_text, matching
from kaiki.data.options import ReadOptions

_PANDAS_INDEX = "__index_level_0__"
_TEXT_BYTES = 48  # a guess at a cell
_FAILURES = (OSError, ValueError, OverflowError, PolarsError, PanicException)


class TypedBody(Body):
    """`scan` opens the table. A worker calls it for itself, and reads only a slice."""

    form = Form.TYPED

    def __init__(self, content: Content, scan: Callable[[], pl.LazyFrame]) -> None:
        self._content, self._scan, self.name = content, scan, content.name
        with _reading(content):
            self._schema = scan().collect_schema()
        refuse_too_wide(len(self._schema))
        self.names = ["" if name == _PANDAS_INDEX else name for name in self._schema]

    def parts(self, request: Request) -> Sequence[Part]:
        with _reading(self._content):
            height = self._scan().select(pl.len()).collect().item()
            labelling = self._labelling_totals() if request.finds_totals else []
        keys = {
            i: key for i, key in enumerate(self.keys) if key in request.needed or i in labelling
        }
        dtypes = self._schema.dtypes()
        row_bytes = sum(_TEXT_BYTES if dtypes[i] == pl.String else 8 for i in keys)
        step = max(request.part_bytes // max(row_bytes, 8), 1)
        read = partial(_read, self._content, self._scan, keys, request)
        return [partial(read, start, min(step, height - start)) for start in range(0, height, step)]

    def _labelling_totals(self) -> list[int]:
        """The text columns with a total near either end, so that the rest need not be read."""
        dtypes = enumerate(self._schema.dtypes())
        if not (text := [i for i, dtype in dtypes if is_text(pl.Series(dtype=dtype))]):
            return []
        columns = self._scan().select(pl.nth(text))
        ends = pl.concat([columns.head(1000).collect(), columns.tail(1000).collect()])
        return [i for i, cells in zip(text, ends, strict=True) if matching(cells, SUMMARY).size]


def _read(
    content: Content,
    scan: Callable[[], pl.LazyFrame],
    keys: Mapping[int, str],
    request: Request,
    start: int,
    height: int,
) -> list[Grid]:
    with _reading(content):
        frame = scan().select(pl.nth(list(keys))).slice(start, height).collect() if keys else ()
    columns = {key: coded(cells).rechunk() for key, cells in zip(keys.values(), frame, strict=True)}
    summaries = summary_rows(columns) if request.finds_totals else {}
    needed = {key: cells for key, cells in columns.items() if key in request.needed}
    return [Grid(request.file, height, needed, summaries)]


class ColumnarBody(TypedBody):
    def __init__(self, content: Content, kind: str) -> None:
        self._data, self._kind = content.unpacked(), kind
        self._orders: dict[str, list[str]] = {}
        scan: Callable[[], pl.LazyFrame]
        if kind == "arrow stream":
            with _reading(content):
                scan = pl.read_ipc_stream(self._data).lazy
        else:
            self.is_portable = content.is_portable and not content.is_gzipped
            opener = pl.scan_parquet if kind == "parquet" else pl.scan_ipc
            scan = partial(opener, self._data, glob=False, hive_partitioning=False)
        super().__init__(content, scan)

    def own_order(self, name: str) -> Sequence[str]:
        """That of a pandas Categorical or an R factor, which polars discards."""
        if not isinstance(self._schema.get(name), pl.Categorical) or not find_spec("pyarrow"):
            return ()
        if name not in self._orders:
            with _reading(self._content):
                self._orders[name] = self._first_dictionary(name)
        return self._orders[name]

    def _first_dictionary(self, name: str) -> list[str]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        data = self._data
        with pa.BufferReader(data) if isinstance(data, bytes) else pa.memory_map(str(data)) as file:
            if self._kind == "parquet":
                parquet = pq.ParquetFile(file)
                schema, batches = parquet.schema_arrow, parquet.iter_batches(columns=[name])
            elif self._kind == "arrow":
                ipc = pa.ipc.open_file(file)
                schema, batches = ipc.schema, map(ipc.get_batch, range(ipc.num_record_batches))
            else:
                batches = pa.ipc.open_stream(file)
                schema = batches.schema
            field, batch = schema.field(name), next(batches, None)
            from_polars = any(key.startswith(b"_PL_") for key in field.metadata or ())
            if batch is None or from_polars or not pa.types.is_dictionary(field.type):
                return []
            return list(batch[name].dictionary.drop_null().to_pylist())


def open_statistical(content: Content, kind: str, options: ReadOptions) -> TypedBody:
    """`kind` is the ending of pyreadstat's function. It blanks the declared missing values."""
    import pyreadstat

    settings: dict[str, Any] = {"output_format": "polars"}
    if options.encoding:
        settings["encoding"] = options.encoding
    data = content.unpacked()
    with _reading(content, pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        read = getattr(pyreadstat, f"read_{kind}")
        frame, about = read(data if isinstance(data, Path) else io.BytesIO(data), **settings)
        labels = about.variable_value_labels
        if kind == "sas7bdat" and (catalogue := _sas_catalogue(data)):
            formats = pyreadstat.read_sas7bcat(catalogue, **settings)[1].value_labels
            labels = {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}
    body = TypedBody(content, frame.lazy)
    body.value_labels = labels
    return body


def _sas_catalogue(data: Path | bytes) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    if isinstance(data, bytes):
        return None
    beside = (data.with_suffix(".sas7bcat"), data.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, beside), None)


@contextmanager
def _reading(content: Content, *errors: type[Exception]) -> Iterator[None]:
    failures: tuple[type[BaseException], ...] = (*_FAILURES, *errors)
    try:
        yield
    except failures as error:
        raise content.unreadable(error) from None
