"""Telling rows of data from empty rows, comments and footnotes."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kaiki.data.body import Grid
from kaiki.data.cells import PADDING, is_text, is_value, is_word, matching
from kaiki.data.header import numeric_columns
from kaiki.data.table import Place, Rows
from kaiki.findings import Finding
from kaiki.text import Text

NOTE = re.compile(
    r"\s*(#(?!N/A)|※|[*＊†]+\s*\w|```|[(（【]?(注|注記|出典|出所|資料|備考|単位|notes?|sources?)"
    r"\s*\d*\s*([:：)）】.．、]|$))",
    re.IGNORECASE,
)
_MOST_FOOTNOTES = 200
_MOST_PLACES = 5


def data_rows(grid: Grid, every_row: bool) -> tuple[Rows | None, list[Finding]]:
    """The rows of a sheet or text file that are data, or None if all are.

    With `every_row`, a row of blank cells between rows of data is one too; an empty line is not.
    """
    blank = _blank_rows(grid.columns.values(), grid.height)
    is_data = np.ones(grid.height, bool)
    is_data[blank] = False
    notes = _comments(grid.columns[0])
    is_data[notes] = False
    notes = np.union1d(notes, _footnotes(grid, is_data))
    is_data[notes] = False
    end = grid.height - int(np.argmax(is_data[::-1])) if is_data.any() else 0
    short = grid.short_rows[is_data[grid.short_rows]]
    if every_row:
        blank_cells = blank if len(grid.columns) == 1 else np.setdiff1d(blank, grid.short_rows)
        is_data[blank_cells[blank_cells < end]] = True
    findings = []
    if (gaps := blank[(blank < end) & ~is_data[blank]]).size:
        message = Text("Empty rows were left out: {places}.", places=places(gaps, grid.place))
        findings.append(Finding("empty_row", message))
    if notes.size:
        message = Text(
            "Comments or footnotes were left out: {places}.", places=places(notes, grid.place)
        )
        findings.append(Finding("footnote", message))
    if short.size:
        message = Text(
            "Some rows have fewer fields than the header, and their last cells were read as"
            " missing: {places}. Check that no separator is lacking.",
            places=places(short, grid.place),
        )
        findings.append(Finding("short_row", message))
    return (None if is_data.all() else np.flatnonzero(is_data)), findings


def nameless_columns(grid: Grid, names: Sequence[str]) -> list[Finding]:
    """Cells to the right of the last name, which may have been pushed there by a stray separator."""
    named = [index for index, name in enumerate(names) if name]
    beyond = [cells for i, cells in grid.columns.items() if i > max(named, default=len(names))]
    if not beyond or len(blank := _blank_rows(beyond, grid.height)) == grid.height:
        return []
    message = Text(
        "Cells to the right of the last column name were not used: {places}.",
        places=places(np.setdiff1d(np.arange(grid.height), blank), grid.place),
    )
    return [Finding("nameless_column", message)]


def places(rows: Rows, place: Place) -> list[Text | str]:
    """Where the first few of these rows stand."""
    shown: list[Text | str] = [place(int(row)) for row in rows[:_MOST_PLACES]]
    if len(rows) > _MOST_PLACES:
        shown.append(Text("{count} more", count=len(rows) - _MOST_PLACES))
    return shown


def _blank_rows(columns: Iterable[pl.Series], height: int) -> Rows:
    rows = None
    for column in sorted(columns, key=is_text):  # numbers rule out most rows at no cost
        cells = column if rows is None else column.gather(rows)
        blank = cells.is_null().arg_true().to_numpy().astype(np.intp)
        if is_text(column):
            blank = np.union1d(blank, matching(cells, f"^[{PADDING}]*$"))
        rows = blank if rows is None else rows[blank]
        if not rows.size:
            break
    return np.arange(height) if rows is None else rows


def _comments(first: pl.Series) -> Rows:
    rows = matching(first, r"^#(\s+\D|\s*$)") if is_text(first) else np.empty(0, np.intp)
    return rows if 2 * len(rows) < len(first) else rows[:0]


def _footnotes(grid: Grid, is_data: NDArray[np.bool_]) -> Rows:
    """The rows under the last that holds a number, from the first that is plainly a note."""
    none = np.empty(0, np.intp)
    if not is_data.any():
        return none
    last = grid.height - 1 - int(np.argmax(is_data[::-1]))
    if _holds_data(_cells(grid, np.array([last]))[0]):
        return none
    rows = np.flatnonzero(is_data)[-_MOST_FOOTNOTES:]
    cells = _cells(grid, rows)
    start = len(rows)
    while start and not _holds_data(cells[start - 1]):
        start -= 1
    numeric = numeric_columns(cells[:start])
    width = max(sum(map(bool, row)) for row in cells)
    for index in range(max(start, 1), len(rows)):
        filled = {i: cell for i, cell in enumerate(cells[index]) if cell}
        misfit = any(i in numeric and is_word(cell) for i, cell in filled.items())
        marked = NOTE.match(next(iter(filled.values()))) is not None
        apart = not is_data[rows[index] - 1]
        lone = len(filled) == 1 < width
        # Any one sign alone could be a row of data with a slip or with missing cells.
        if misfit + marked + apart + lone >= 2 and (numeric or _all_sparse(cells[index:], width)):
            return rows[index:]
    return none


def _holds_data(row: list[str]) -> bool:
    first = next(filter(None, row), "")
    values = sum(map(is_value, row))
    return values > (NOTE.match(first) is not None and first.endswith((":", "：")))


def _all_sparse(rows: list[list[str]], width: int) -> bool:
    return all(sum(map(bool, row)) <= max(1, width // 2) for row in rows)


def _cells(grid: Grid, rows: Rows) -> list[list[str]]:
    columns = [[column[int(row)] for row in rows] for column in grid.columns.values()]
    return [
        ["" if cell is None else str(cell).strip(PADDING) for cell in row]
        for row in zip(*columns, strict=True)
    ]
