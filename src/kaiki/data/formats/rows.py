"""Telling rows of data from empty rows, comments and footnotes."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from kaiki.data.formats.body import Request
from kaiki.data.formats.grid import NO_ROWS, Grid, Line, Oddity, lines_before
from kaiki.data.formats.header import numeric_columns, unique_names
from kaiki.data.formats.summaries import summary_rows, sums_up_all
from kaiki.data.notation.cells import PADDING, is_excuse, is_text, is_value, is_word, matching
from kaiki.data.table import Rows

_HEADING = r"[(（【]?(注記?|出典|出所|資料|備考|単位|(foot)?notes?|sources?|quelle|fuente|fonte)"
# From the surest sign of a note to the weakest.
_SURE_NOTE = rf"(?i)\s*(©|{_HEADING}\s*\d*\s*[:：)）】])"
_NOTE = rf"(?i)\s*(#(?!N/A)|※|[*＊†]+\s*\w|```|{_HEADING}\s*\d*([:：.．、\s]|$))"
_PROSE = r"[-_=]{4}|[(（]?(\d\d?|[a-z])[)）]\s*\w|\(\d+ rows?\)|.*。$|(\S+ ){3}.*\.$"
_YEAR = r"\s*(19|20)\d\d(\.0?|年)?"
_COMMENT = r"^#(\s+\D|\s*$)"
_LONE_COMMENT = r"^#(\s|[^A-Z]|[A-Z][a-z])"  # alone in its row; not #N/A or #DIV/0!
_MOST_FOOTNOTES = 200
_ROWS_ABOVE_NOTES = 10


class Sorter:
    """Makes a grid of all the columns of some rows. It keeps what is needed and what is odd."""

    def __init__(self, names: Sequence[str], sample: Sequence[Sequence[str]], request: Request):
        self.request, self.keys = request, unique_names(names)
        self._n_named = max((i + 1 for i, name in enumerate(names) if name), default=len(names))
        n_hashed = sum(row[0].startswith("#") for row in sample)
        self._has_comments = 2 * n_hashed < len(sample)  # or else the cells start that way

    def grid(self, frame: pl.DataFrame, breaks: Rows = NO_ROWS, short: Rows = NO_ROWS) -> Grid:
        columns = frame.get_columns()
        oddities = {Oddity.BLANK: blank_rows(columns), Oddity.SHORT: short}
        if self._has_comments and is_text(columns[0]):
            oddities[Oddity.COMMENT] = _comment_rows(columns)
        if beyond := columns[self._n_named :]:
            oddities[Oddity.BEYOND] = np.delete(np.arange(frame.height), blank_rows(beyond))
        is_filled = np.ones(frame.height, bool)
        is_filled[oddities[Oddity.BLANK]] = is_filled[oddities.get(Oddity.COMMENT, NO_ROWS)] = False
        named = dict(zip(self.keys, columns, strict=True))
        return Grid(
            self.request.file,
            frame.height,
            {key: _in_one_piece(named[key]) for key in named if key in self.request.needed},
            summary_rows(named) if self.request.finds_totals else {},
            {oddity: rows for oddity, rows in oddities.items() if rows.size},
            breaks,
            _tail(frame, np.flatnonzero(is_filled), breaks),
        )


def _in_one_piece(cells: pl.Series) -> pl.Series:
    """Numbers move to NumPy's memory, in which the design is built as they are let go."""
    if is_text(cells):
        return cells.rechunk()
    return pl.Series(np.array(cells.to_numpy(), np.float64))


def blank_rows(columns: Iterable[pl.Series]) -> Rows:
    rows = None
    for column in sorted(columns, key=is_text):  # numbers rule out most rows at no cost
        cells = column if rows is None else column.gather(rows)
        blank = cells.is_null().arg_true().to_numpy().astype(np.intp)
        if is_text(column):
            blank = np.sort(np.concatenate([blank, matching(cells, f"^[{PADDING}]*$")]))
        rows = blank if rows is None else rows[blank]
        if not rows.size:
            break
    return NO_ROWS if rows is None else rows


def _comment_rows(columns: Sequence[pl.Series]) -> Rows:
    first, *others = columns
    if not matching(first, "^#").size:
        return NO_ROWS
    hashed = matching(first, _LONE_COMMENT)
    alone = hashed[blank_rows(column.gather(hashed) for column in others)]
    return np.union1d(matching(first, _COMMENT), alone)


def is_note(row: Sequence[str]) -> bool:
    """Whether a row starts as a note does, and holds no number that could be data."""
    first = next(filter(None, row), "")
    values = list(filter(is_value, row))
    if re.match(_SURE_NOTE, first):  # as in "Source: Census, 2020" and "Note:, 1"
        return sum(not re.fullmatch(_YEAR, cell) for cell in values) <= first.endswith((":", "："))
    return not values and re.match(_NOTE, first) is not None


def _tail(frame: pl.DataFrame, filled: Rows, breaks: Rows) -> tuple[Line, ...]:
    for length in (_ROWS_ABOVE_NOTES, _MOST_FOOTNOTES):
        rows = filled[-length:]
        starts, stops = (lines_before(breaks, at).tolist() for at in (rows, rows + 1))
        lines = list(map(Line, starts, stops, map(_cells, frame[rows].rows())))
        if not lines or _holds_data(lines[-1].cells):
            break
    return last_lines(lines)


def _cells(row: tuple[object, ...]) -> list[str]:
    """Alike whether or not a column was parsed as numbers."""
    cells = ("" if cell is None else str(cell).strip(PADDING) for cell in row)
    return ["" if cell.lower() in ("na", "nan") else cell for cell in cells]


def last_lines(lines: Sequence[Line]) -> tuple[Line, ...]:
    """The rows under the last that holds a number, and a few above them."""
    lines = lines[-_MOST_FOOTNOTES:]
    return tuple(lines[max(_after_data(lines) - _ROWS_ABOVE_NOTES, 0) :])


def end_of_data(lines: Sequence[Line]) -> int:
    """Where the data end, given `last_lines`: above the first row that is plainly a note."""
    if (start := _after_data(lines)) == len(lines):
        return lines[-1].stop if lines else 0
    cells = [line.cells for line in lines]
    numeric = numeric_columns(cells[:start])
    width = max(sum(map(bool, row)) for row in cells)
    start = max(start, 1)
    has_prose = any(re.match(_PROSE, row[0]) for row in cells[:start])
    for index in range(start, len(lines)):
        is_under_total = any(map(sums_up_all, cells[index - 1]))
        apart = is_under_total or lines[index - 1].stop < lines[index].start
        filled = {i: cell for i, cell in enumerate(cells[index]) if cell}
        words = {i: cell for i, cell in filled.items() if apart or not is_excuse(cell)}
        misfit = any(i in numeric and is_word(cell) for i, cell in words.items())
        first = next(iter(words.values()), "")
        marked = bool(re.match(_NOTE, first) or (re.match(_PROSE, first) and not has_prose))
        lone = len(filled) == 1 < width
        # Any one sign alone could be a row of data with a slip or with missing cells.
        is_plain = re.match(_SURE_NOTE, first) or misfit + marked + apart + lone >= 2
        if is_plain and (numeric or _all_sparse(cells[index:], width)):
            return lines[index - 1].stop
    return lines[-1].stop


def _after_data(lines: Sequence[Line]) -> int:
    start = len(lines)
    while start and not _holds_data(lines[start - 1].cells):
        start -= 1
    return start


def _holds_data(row: list[str]) -> bool:
    return any(map(is_value, row)) and not is_note(row)


def _all_sparse(rows: list[list[str]], width: int) -> bool:
    return all(sum(map(bool, row)) <= max(1, width // 2) for row in rows)
