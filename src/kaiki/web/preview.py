"""The first rows of a file, and how each of its columns is read."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from kaiki.api.keywords import Keywords
from kaiki.blocks import Blocks, LocalStore
from kaiki.data import (
    Column,
    ColumnSummary,
    Labels,
    Numbers,
    ReadOptions,
    Role,
    Source,
    open_source,
)
from kaiki.data.description import description, summarise
from kaiki.data.pieces import join
from kaiki.data.table import as_labels
from kaiki.design.levels import arrange, known_pair, present
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.report.sections.columns import range_or_levels
from kaiki.text import Text
from kaiki.web.choices import PreviewRequest, Reading, Type, given
from kaiki.web.store import FileStore

T = TypeVar("T")
R = TypeVar("R")
Entry = dict[str, object]

_FILES_KEPT = 2
_ROWS = 6
_MOST_LETTERS = 200
_MOST_LEVELS = 5_000
_KINDS = {"number": "number", "date": "date", "text": "category"}


class Previews:
    """A change of one column's type reads only that column, and a reload reads nothing."""

    def __init__(self, store: FileStore) -> None:
        self._store = store
        self._of = lru_cache(_FILES_KEPT)(_Preview)

    def __call__(self, request: PreviewRequest) -> dict[str, object]:
        preview = self._of(self._store.get(request.data.file).path, request.data.reading)
        types = {column.name: column.type for column in request.columns}
        columns = [preview.entry(name, types.get(name)) for name in preview.names]
        return preview.table | {"columns": columns}


class _Preview:
    def __init__(self, path: Path, reading: Reading) -> None:
        self._source = source = open_source(
            path, options=Keywords(given(reading), "columns").options(ReadOptions)
        )
        pieces, remarks = source.examine(LocalStore())
        whole, columns = (
            description(pieces, remarks),
            join(list(pieces.tables.map(lambda table: table))).columns,
        )
        self._shared, self._found = whole.findings, {each.name: each for each in whole.columns}
        self._as_found = {
            name: _entry(found, found, [] if found.problem else _levels(columns[name]))
            for name, found in self._found.items()
        }
        self._retyped = cache(self._retype)
        self.names = list(self._found)
        cells = _first_rows(source, keeps_all=not whole.n_excluded)
        size = Text(
            "Rows: {rows:,}. Columns: {columns:,}.", rows=whole.n_rows, columns=len(columns)
        )
        self.table: dict[str, object] = {
            "size": size,
            "notes": [finding.message for finding in whole.findings],
            "header": cells.columns,
            "rows": [list(map(_excerpt, row)) for row in cells.iter_rows()],
        }

    def entry(self, name: str, chosen: Type | None) -> Entry:
        return self._retyped(name, chosen) if chosen else self._as_found[name]

    def _retype(self, name: str, chosen: Type) -> Entry:
        """The column as the formula will read it, inside factor() or I()."""
        found = self._found[name]
        try:
            table = self._source.read({name: Role.GROUP if chosen == "category" else Role.NUMBER})
        except KaikiError as refusal:
            return _entry(found, replace(found, problem=Finding(refusal.code, refusal.message)), [])
        column = as_labels(table.columns[name]) if chosen == "category" else table.columns[name]
        summary = summarise(name, column)
        own = tuple(finding for finding in table.findings if finding not in self._shared)
        return _entry(found, replace(summary, findings=own, problem=None), _levels(column))


class _FirstPart(LocalStore):
    """Takes in only the first few megabytes of a file."""

    def load(self, parts: Sequence[T], read: Callable[[T], Iterable[R]]) -> Blocks[R]:
        return super().load(parts[:1], read)


def _first_rows(source: Source, keeps_all: bool) -> pl.DataFrame:
    """As they were typed. Which rows are totals, or meet a filter, may take the whole to tell."""
    if keeps_all:
        with suppress(KaikiError):
            return next(source.stream({}, _FirstPart()))[1].head(_ROWS)
    return next(source.stream({}))[1].head(_ROWS)


def _entry(found: ColumnSummary, summary: ColumnSummary, levels: list[str]) -> Entry:
    pair = known_pair(levels)
    return {
        "name": found.name,
        "found": None if found.problem else _KINDS[found.kind],
        "kind": _KINDS[summary.kind],
        "missing": summary.missing,
        "values": range_or_levels(summary),
        "notes": [finding.message for finding in summary.findings],
        "problem": summary.problem,
        "levels": levels[:_MOST_LEVELS],
        "event": pair[0] if pair else None,
    }


def _levels(column: Column) -> list[str]:
    """With the default reference first. Numbers have levels only if there are just two."""
    if not isinstance(column, Labels):
        low, high = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
        if not low < high or ((low < column.values) & (column.values < high)).any():
            return []
        column = Numbers(np.array([low, high]), column.is_date)
    labels = as_labels(column)
    return arrange(present(Labels(labels.codes[labels.codes >= 0], labels.levels)), labels.ordered)


def _excerpt(cell: object) -> str:
    return "" if cell is None else str(cell)[:_MOST_LETTERS]
