"""Finding where the data end and the notes under them begin."""

import re
from collections.abc import Sequence

from kaiki.data.formats.grid import TailRow
from kaiki.data.formats.summaries import sums_up_all
from kaiki.data.notation.words import is_excuse, is_value, is_word, numeric_columns

_HEADING = r"[(（【]?(注記?|出典|出所|資料|備考|単位|(foot)?notes?|sources?|quelle|fuente|fonte)"
# From the surest sign of a note to the weakest.
_SURE_NOTE = rf"(?i)\s*(©|{_HEADING}\s*\d*\s*[:：)）】])"
_NOTE = rf"(?i)\s*(#(?!N/A)|※|[*＊†]+\s*\w|```|{_HEADING}\s*\d*([:：.．、\s]|$))"
_PROSE = r"[-_=]{4}|[(（]?(\d\d?|[a-z])[)）]\s*\w|\(\d+ rows?\)|.*。$|(\S+ ){3}.*\.$"
_YEAR = r"\s*(19|20)\d\d(\.0?|年)?"
MOST_FOOTNOTES = 200
ROWS_ABOVE_NOTES = 10


def is_note(row: Sequence[str]) -> bool:
    """Whether a row starts as a note does, and holds no number that could be data."""
    first = next(filter(None, row), "")
    values = list(filter(is_value, row))
    if re.match(_SURE_NOTE, first):  # as in "Source: Census, 2020" and "Note:, 1"
        return sum(not re.fullmatch(_YEAR, cell) for cell in values) <= first.endswith((":", "："))
    return not values and re.match(_NOTE, first) is not None


def last_lines(lines: Sequence[TailRow]) -> tuple[TailRow, ...]:
    """The rows under the last that holds a number, and a few above them."""
    lines = lines[-MOST_FOOTNOTES:]
    return tuple(lines[max(_after_data(lines) - ROWS_ABOVE_NOTES, 0) :])


def end_of_data(lines: Sequence[TailRow]) -> int:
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
        filled = {i: cell for i, cell in enumerate(cells[index]) if cell not in ("", "NA")}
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


def _after_data(lines: Sequence[TailRow]) -> int:
    start = len(lines)
    while start and not holds_data(lines[start - 1].cells):
        start -= 1
    return start


def holds_data(row: list[str]) -> bool:
    return any(map(is_value, row)) and not is_note(row)


def _all_sparse(rows: list[list[str]], width: int) -> bool:
    return all(sum(map(bool, row)) <= max(1, width // 2) for row in rows)
