"""The first rows of a file, and how each of its columns is read."""

from dataclasses import replace
from pathlib import Path

import fastexcel
import numpy as np

from kaiki import progress
from kaiki.data import (
    Column,
    ColumnSummary,
    Labels,
    ReadOptions,
    Role,
    Source,
    describe_columns,
    open_source,
)
from kaiki.data.series import to_polars
from kaiki.design.levels import arrange, as_labels, known_pair, present
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.render.words import full_rows
from kaiki.report.sections.columns import columns_table
from kaiki.text import Text
from kaiki.web.choices import PreviewRequest, Type, given

_ROWS = 6
_MOST_LETTERS = 200
_MOST_LEVELS = 500
_ROLES = {"number": Role.NUMBER, "category": Role.GROUP, None: Role.ANY}
_KINDS = {"number": "number", "date": "date", "text": "category"}


def preview(path: Path, request: PreviewRequest) -> dict[str, object]:
    source = open_source(path, options=ReadOptions(**given(request.data.reading)))
    cells = next(source.stream({}))[1].head(_ROWS)
    whole = source.read({})
    types = {column.name: column.type for column in request.columns}
    columns = []
    for done, summary in enumerate(describe_columns(source)):
        progress.report(Text("Reading the columns"), done, len(source.names))
        columns.append(_column(source, summary, types.get(summary.name), whole.findings))
    size = Text("Rows: {rows:,}. Columns: {columns:,}.", rows=whole.n_rows, columns=len(columns))
    return {
        "size": size,
        "notes": [finding.message for finding in whole.findings],
        "header": cells.columns,
        "rows": [[_excerpt(cell) for cell in row] for row in cells.iter_rows()],
        "columns": columns,
    }


def sheet_names(path: Path) -> list[str]:
    """None for a file that is not a workbook."""
    try:
        open_source(path)
    except KaikiError as refusal:
        if refusal.code == "too_large":  # and so not to be unpacked here either
            raise
    try:
        return fastexcel.read_excel(path.read_bytes()).sheet_names
    except fastexcel.FastExcelError:
        return []


def _column(
    source: Source, found: ColumnSummary, chosen: Type | None, shared: tuple[Finding, ...]
) -> dict[str, object]:
    """The column as a formula will read it: as it was `found`, unless a type was `chosen`."""
    name, summary, levels = found.name, found, []
    try:
        table = source.read({name: _ROLES[chosen]})
    except KaikiError as refusal:
        summary = replace(found, problem=Finding(refusal.code, refusal.message))
    else:
        column = as_labels(table.columns[name]) if chosen == "category" else table.columns[name]
        levels = _levels(column)
        if chosen:
            own = tuple(finding for finding in table.findings if finding not in shared)
            summary = replace(_describe(name, column), findings=own, problem=None)
    pair = known_pair(levels)
    return {
        "name": name,
        "found": None if found.problem else _KINDS[found.kind],
        "kind": _KINDS[summary.kind],
        "missing": summary.missing,
        "values": full_rows(columns_table([summary], full=False))[0].cells[-1],
        "notes": [finding.message for finding in summary.findings],
        "problem": summary.problem,
        "levels": levels[:_MOST_LEVELS],
        "event": pair[0] if pair else None,
    }


def _describe(name: str, column: Column) -> ColumnSummary:
    values = to_polars(column) if isinstance(column, Labels) else column.values
    return describe_columns(open_source({name: values}))[0]


def _levels(column: Column) -> list[str]:
    """With the default reference first. Numbers have levels only if there are just two."""
    if not isinstance(column, Labels):
        values = column.values[np.isfinite(column.values)]
        if len(np.unique(values[:100])) > 2 or len(np.unique(values)) != 2:
            return []
    labels = as_labels(column)
    return arrange(present(replace(labels, codes=labels.codes[labels.codes >= 0])), labels.ordered)


def _excerpt(cell: object) -> str:
    return "" if cell is None else str(cell)[:_MOST_LETTERS]
