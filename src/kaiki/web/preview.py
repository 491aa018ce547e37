"""The first rows of a file, and how each of its columns is read."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from kaiki.data import (
    Column,
    ColumnSummary,
    Labels,
    ReadOptions,
    Role,
    Source,
    describe,
    open_source,
)
from kaiki.data.roles import as_labels
from kaiki.data.series import to_polars
from kaiki.design.levels import arrange, known_pair, present
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.render.words import full_rows
from kaiki.report.sections.columns import columns_table
from kaiki.text import Text
from kaiki.web.choices import PreviewRequest, Type, given

_ROWS = 6
_MOST_LETTERS = 200
_MOST_LEVELS = 500
_KINDS = {"number": "number", "date": "date", "text": "category"}


def preview(path: Path, request: PreviewRequest) -> dict[str, object]:
    source = open_source(path, options=ReadOptions(**given(request.data.reading)))
    whole = describe(source)
    types = {column.name: column.type for column in request.columns}
    usable = [each.name for each in whole.columns if not each.problem]
    cells = next(source.stream({}))[1].head(_ROWS)
    as_found = source.read(dict.fromkeys(usable, Role.ANY)).columns
    columns = []
    for found in whole.columns:
        summary, column = found, as_found.get(found.name)
        if chosen := types.get(found.name):
            summary, column = _retyped(source, found, chosen, whole.findings)
        columns.append(_entry(found, summary, _levels(column) if column else []))
    size = Text("Rows: {rows:,}. Columns: {columns:,}.", rows=whole.n_rows, columns=len(columns))
    return {
        "size": size,
        "notes": [finding.message for finding in whole.findings],
        "header": cells.columns,
        "rows": [[_excerpt(cell) for cell in row] for row in cells.iter_rows()],
        "columns": columns,
    }


def _retyped(
    source: Source, found: ColumnSummary, chosen: Type, shared: tuple[Finding, ...]
) -> tuple[ColumnSummary, Column | None]:
    """The column as the formula will read it, inside factor() or I()."""
    name = found.name
    try:
        table = source.read({name: Role.GROUP if chosen == "category" else Role.NUMBER})
    except KaikiError as refusal:
        return replace(found, problem=Finding(refusal.code, refusal.message)), None
    column = as_labels(table.columns[name]) if chosen == "category" else table.columns[name]
    (summary,) = describe(open_source({name: to_polars(column)})).columns
    own = tuple(finding for finding in table.findings if finding not in shared)
    return replace(summary, findings=own, problem=None), column


def _entry(found: ColumnSummary, summary: ColumnSummary, levels: list[str]) -> dict[str, object]:
    pair = known_pair(levels)
    return {
        "name": found.name,
        "found": None if found.problem else _KINDS[found.kind],
        "kind": _KINDS[summary.kind],
        "missing": summary.missing,
        "values": full_rows(columns_table([summary], full=False))[0].cells[-1],
        "notes": [finding.message for finding in summary.findings],
        "problem": summary.problem,
        "levels": levels[:_MOST_LEVELS],
        "event": pair[0] if pair else None,
    }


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
