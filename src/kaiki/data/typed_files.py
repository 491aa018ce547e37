"""Files that declare the types of their columns: Parquet, Arrow, SPSS, Stata and SAS."""

import io
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl
from polars.exceptions import PanicException, PolarsError

from kaiki.data.body import Grid, ValueLabels
from kaiki.data.cells import is_text, matching
from kaiki.data.content import Content
from kaiki.data.header import refuse_too_wide
from kaiki.data.numbers import Clues
from kaiki.data.options import ReadOptions
from kaiki.data.table import row_place
from kaiki.data.totals import SUMMARY

_PANDAS_INDEX = "__index_level_0__"
_FAILURES = (OSError, ValueError, OverflowError, PolarsError, PanicException)


class TypedBody:
    declares_types = True
    clues = Clues()

    def __init__(
        self, content: Content, frame: pl.LazyFrame, labels: Mapping[str, ValueLabels]
    ) -> None:
        self._content, self._frame = content, frame
        with _reading(content):
            self._schema = frame.collect_schema()
        refuse_too_wide(len(self._schema))
        self.names = ["" if name == _PANDAS_INDEX else name for name in self._schema]
        self.value_labels = {i: labels[name] for i, name in enumerate(self.names) if name in labels}

    def load(self, needed: Collection[int], verbatim: Collection[int]) -> Grid:
        with _reading(self._content):
            indices = sorted({*needed, *self._labelling_totals()})
            columns = self._frame.select(pl.nth(indices)).collect().get_columns() if indices else []
            height = self._frame.select(pl.len()).collect().item()
        return Grid(dict(zip(indices, columns, strict=True)), height, row_place)

    def _labelling_totals(self) -> list[int]:
        """The text columns with a total near either end, so that the rest need not be read."""
        text = [
            i for i, dtype in enumerate(self._schema.dtypes()) if is_text(pl.Series(dtype=dtype))
        ]
        if not text:
            return []
        columns = self._frame.select(pl.nth(text))
        ends = pl.concat([columns.head(1000), columns.tail(1000)]).collect()
        return [i for i, cells in zip(text, ends, strict=True) if matching(cells, SUMMARY).size]


def open_columnar(content: Content, kind: str) -> TypedBody:
    data = content.data
    with _reading(content):
        if kind == "parquet":
            frame = pl.scan_parquet(data, glob=False, hive_partitioning=False)
        elif kind == "arrow":
            frame = pl.scan_ipc(data, glob=False, hive_partitioning=False)
        else:
            frame = pl.read_ipc_stream(data).lazy()
        coded = [name for name, dtype in frame.collect_schema().items() if dtype == pl.Categorical]
        if coded and find_spec("pyarrow"):
            frame = frame.cast(dict(_dictionary_orders(data, kind, coded)))
    return TypedBody(content, frame, {})


def _dictionary_orders(
    data: Path | bytes, kind: str, names: list[str]
) -> Iterator[tuple[str, pl.Enum]]:
    """The order of the levels of a pandas Categorical or an R factor, which polars discards."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with pa.BufferReader(data) if isinstance(data, bytes) else pa.memory_map(str(data)) as file:
        if kind == "parquet":
            table = pq.ParquetFile(file).read(names)
        else:
            table = (pa.ipc.open_file if kind == "arrow" else pa.ipc.open_stream)(file).read_all()
        for name in names:
            field = table.field(name)
            from_polars = any(key.startswith(b"_PL_") for key in field.metadata or ())
            if pa.types.is_dictionary(field.type) and not from_polars and table.num_rows:
                levels = table[name].unify_dictionaries().chunk(0).dictionary
                yield name, pl.Enum(pl.Series(levels).drop_nulls().unique(maintain_order=True))


def open_statistical(content: Content, kind: str, options: ReadOptions) -> TypedBody:
    """`kind` is the ending of pyreadstat's function. It blanks the declared missing values."""
    import pyreadstat

    settings: dict[str, Any] = {"output_format": "polars"}
    if options.encoding:
        settings["encoding"] = options.encoding
    data = content.data
    with _reading(content, pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        read = getattr(pyreadstat, f"read_{kind}")
        frame, about = read(data if isinstance(data, Path) else io.BytesIO(data), **settings)
        labels = about.variable_value_labels
        if kind == "sas7bdat" and (catalogue := _sas_catalogue(data)):
            formats = pyreadstat.read_sas7bcat(catalogue, **settings)[1].value_labels
            labels = {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}
    return TypedBody(content, frame.lazy(), labels)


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
