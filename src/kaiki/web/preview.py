"""The first rows of a file, and how each of its columns is read."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from kaiki import progress
from kaiki.data import (
    Column,
    Labels,
    ReadOptions,
    Role,
    Source,
    Table,
    describe_columns,
    open_source,
)
from kaiki.design.levels import arrange, as_labels, known_pair, present
from kaiki.errors import KaikiError
from kaiki.render.words import full_rows
from kaiki.report.sections.columns import columns_table
from kaiki.text import Text
from kaiki.web.choices import PreviewRequest, Type, given

_ROWS = 8
_MOST_LETTERS = 200
_MOST_LEVELS = 500


def preview(path: Path, request: PreviewRequest) -> dict[str, object]:
    source = open_source(path, options=ReadOptions(**given(request.data.reading)))
    cells = source.as_typed().head(_ROWS)  # first, so that the file is read only once
    whole = source.read({})
    retyped = _Retyped(source, {column.name: column.type for column in request.columns})
    summaries = describe_columns(retyped)
    columns = [
        {
            "name": summary.name,
            "kind": "category" if summary.kind == "text" else summary.kind,
            "found": retyped.found.get(summary.name),
            "missing": summary.missing,
            "values": row.cells[-1],
            "notes": [finding.message for finding in summary.findings],
            "problem": summary.problem,
            **_choices(retyped.levels.get(summary.name, [])),
        }
        for summary, row in zip(summaries, full_rows(columns_table(summaries, False)), strict=True)
    ]
    size = Text("Rows: {rows:,}. Columns: {columns:,}.", rows=whole.n_rows, columns=len(columns))
    return {
        "size": size,
        "notes": [finding.message for finding in whole.findings],
        "header": cells.columns,
        "rows": [[_excerpt(cell) for cell in row] for row in cells.iter_rows()],
        "columns": columns,
    }


class _Retyped:
    """A Source that reads each column as the formula will, noting what the menus need of it."""

    def __init__(self, source: Source, types: Mapping[str, Type | None]) -> None:
        self._source, self._types = source, types
        self.names = source.names
        self.found: dict[str, str] = {}  # the type that the reader would give it by itself
        self.levels: dict[str, list[str]] = {}

    def read(self, roles: Mapping[str, Role]) -> Table:
        if list(roles.values()) != [Role.ANY]:
            return self._source.read(roles)
        (name,) = roles
        progress.report(Text("Reading the columns"), len(self.levels), len(self.names))
        if chosen := self._types.get(name):
            with suppress(KaikiError):
                self._read_as_found(name)
            table = self._source.read({name: Role.GROUP if chosen == "category" else Role.NUMBER})
        else:
            table = self._read_as_found(name)
        column = as_labels(table.columns[name]) if chosen == "category" else table.columns[name]
        self.levels[name] = _levels(column)
        return replace(table, columns={name: column})

    def as_typed(self) -> pl.DataFrame:
        return self._source.as_typed()

    def _read_as_found(self, name: str) -> Table:
        table = self._source.read({name: Role.ANY})
        if isinstance(column := table.columns[name], Labels):
            self.found[name] = "category"
        else:
            self.found[name] = "date" if column.is_date else "number"
        return table


def _levels(column: Column) -> list[str]:
    """With the default reference first. Numbers have levels only if there are just two."""
    if not isinstance(column, Labels):
        values = column.values[np.isfinite(column.values)]
        if len(np.unique(values[:100])) > 2 or len(np.unique(values)) != 2:
            return []
    labels = as_labels(column)
    return arrange(present(replace(labels, codes=labels.codes[labels.codes >= 0])), labels.ordered)


def _choices(levels: list[str]) -> dict[str, object]:
    pair = known_pair(levels)
    return {"levels": levels[:_MOST_LEVELS], "event": pair[0] if pair else None}


def _excerpt(cell: object) -> str:
    return "" if cell is None else str(cell)[:_MOST_LETTERS]
