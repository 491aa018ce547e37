"""Files that declare the types of their columns, and among them Parquet and Arrow."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from msgspec.structs import replace
from polars.exceptions import PanicException, PolarsError

from kaiki.data.cells import Cells, Type, label, of_text
from kaiki.data.formats.body import Body, Part, Request
from kaiki.data.formats.content import Content
from kaiki.data.formats.grid import Grid
from kaiki.data.formats.names import name_columns, refuse_too_wide
from kaiki.data.formats.series import from_polars, is_text
from kaiki.data.formats.summaries import summary_rows
from kaiki.data.table import Labels, labels_of

FAILURES = (OSError, ValueError, OverflowError, PolarsError, PanicException)
_TEXT_BYTES = 48  # a guess at a cell
_END_ROWS = 1000


class Declared(NamedTuple):
    """What a file says of a column, and polars' type does not."""

    type: Type | None = None  # of a category
    order: Sequence[str] = ()  # of its levels
    unit: str = ""

    def cells(self, series: pl.Series, verbatim: bool) -> Cells:
        cells = from_polars(series, verbatim or self.type is not None)
        if self.type is None:
            return replace(cells, unit=self.unit) if self.unit else cells
        text = cells.spellings()
        known = labels_of([*self.order, *text.levels, None])
        codes = known.codes[len(self.order) :][text.codes]
        return of_text(self.type, Labels(codes, known.levels, ordered=bool(self.order)))


class TypedBody(Body):
    """`scan` opens the table. A worker calls it for itself, and reads only a slice."""

    def __init__(
        self,
        content: Content,
        scan: Callable[[], pl.LazyFrame],
        wanted: Collection[str],
        declared: Mapping[str, Declared],
        index: Collection[str] = (),
    ) -> None:
        self._content, self._scan, self._declared = content, scan, declared
        self.name, self.size = content.name, content.size
        with content.reading(*FAILURES):
            schema = scan().collect_schema()
        refuse_too_wide(len(schema))
        self._dtypes = schema.dtypes()
        self.names = name_columns([[name] for name in schema], wanted, index=index)

    def parts(self, request: Request) -> Sequence[Part]:
        with self._content.reading(*FAILURES):
            height = self._scan().select(pl.len()).collect().item()
            labelling = self._labelling_totals() if request.finds_totals else set()
        names = {
            at: name
            for at, name in enumerate(self.names.unique)
            if request.shows_cells or name in request.needed or name in labelling
        }
        row_bytes = sum(_TEXT_BYTES if self._dtypes[at] == pl.String else 8 for at in names)
        step = max(request.part_bytes // max(row_bytes, 8), 1)
        read = partial(_read, self._content, self._scan, names, self._declared, request)
        return [partial(read, start, min(step, height - start)) for start in range(0, height, step)]

    def _labelling_totals(self) -> set[str]:
        """The text columns with a total near either end, so that the rest need not be read."""
        text = [at for at, dtype in enumerate(self._dtypes) if is_text(pl.Series(dtype=dtype))]
        if not text:
            return set()
        columns = self._scan().select(pl.nth(at).alias(self.names.unique[at]) for at in text)
        ends = pl.concat([columns.head(_END_ROWS).collect(), columns.tail(_END_ROWS).collect()])
        return {name for name, _ in summary_rows(ends.to_dict())}


def _read(
    content: Content,
    scan: Callable[[], pl.LazyFrame],
    names: Mapping[int, str],
    declared: Mapping[str, Declared],
    request: Request,
    start: int,
    height: int,
) -> list[Grid]:
    with content.reading(*FAILURES):
        chosen = scan().select(pl.nth(at).alias(name) for at, name in names.items())
        frame = chosen.slice(start, height).collect()
    columns = {
        name: declared.get(name, Declared()).cells(frame[name], name in request.verbatim)
        for name in names.values()
        if name in request.needed
    }
    text = {each.name: columns.get(each.name, each) for each in frame if is_text(each)}
    summaries = summary_rows(text) if request.finds_totals else {}
    return [Grid(request.file, height, columns, frame if request.shows_cells else None, summaries)]


def open_columnar(content: Content, kind: str, wanted: Collection[str]) -> TypedBody:
    data = content.unpacked()
    scan: Callable[[], pl.LazyFrame]
    categories: dict[str, Declared]
    with content.reading(*FAILURES):
        opener = pl.scan_parquet if kind == "parquet" else pl.scan_ipc
        scan = partial(opener, data, glob=False, hive_partitioning=False)
        if kind == "parquet" and pl.Categorical not in scan().collect_schema().dtypes():
            metadata, categories = pl.read_parquet_metadata(data).get("pandas"), {}
        else:  # pyarrow takes long to load, so it is asked only what polars cannot tell
            metadata, categories = _dictionaries(data, kind)
        pandas = json.loads(metadata or "{}")
        # polars cannot scan a stream, nor the gaps that pandas leaves in a Categorical.
        if is_held := kind == "arrow stream" or bool(kind == "arrow" and pandas and categories):
            with _opened(data, kind) as reader:
                scan = pl.DataFrame(reader.read_all()).lazy
    # Parquet keeps no dictionary of numbers, and only pandas' own note says that there was one.
    for column in pandas.get("columns", ()):
        if column.get("pandas_type") == "categorical":
            categories.setdefault(column["field_name"], Declared("category"))
    index = [name for name in pandas.get("index_columns", ()) if isinstance(name, str)]
    body = TypedBody(content, scan, wanted, categories, index)
    body.is_portable = content.is_portable and not (is_held or content.is_gzipped)
    return body


@contextmanager
def _opened(data: Path | bytes, kind: str) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    opener = {"parquet": pq.ParquetFile, "arrow": pa.ipc.open_file}.get(kind, pa.ipc.open_stream)
    with pa.BufferReader(data) if isinstance(data, bytes) else pa.OSFile(str(data)) as file:
        yield opener(file)


def _dictionaries(data: Path | bytes, kind: str) -> tuple[str | None, dict[str, Declared]]:
    """pandas' metadata, and the order of each Categorical or R factor, which polars discards."""
    with _opened(data, kind) as reader:
        schema = reader.schema_arrow if kind == "parquet" else reader.schema
        fields = [
            field
            for field in schema
            if hasattr(field.type, "index_type")
            if not any(key.startswith(b"_PL_") for key in field.metadata or ())
        ]
        if kind == "parquet":
            reader = reader.iter_batches(columns=[field.name for field in fields])
        elif kind == "arrow":
            reader = map(reader.get_batch, range(reader.num_record_batches))
        first = next(iter(reader), None) if fields else None
        return (schema.metadata or {}).get(b"pandas"), {
            field.name: Declared(
                "ranked" if field.type.ordered else "category",
                list(map(label, first[field.name].dictionary.drop_null().to_pylist())),
            )
            for field in fields
            if first is not None
        }
