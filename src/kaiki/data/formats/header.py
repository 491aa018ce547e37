"""Finding the header among titles, comments and units, from the first rows of a table.

The header is the row above the data that names most columns. The formula has no say in that, so
every command finds the same one.
"""

import difflib
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from kaiki.data.formats.content import Content, no_rows
from kaiki.data.formats.headings import (
    SubRow,
    is_from_survey_tool,
    is_unit,
    is_years,
    join_headings,
    sub_row,
)
from kaiki.data.formats.names import Names, Titles, name_columns, refuse_too_wide
from kaiki.data.notation.words import (
    PADDING,
    excerpt,
    is_excuse,
    is_value,
    is_word,
    numeric_columns,
)
from kaiki.data.table import Place
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import fold
from kaiki.text import Text

HEAD_ROWS = 1000
_HEAD_CELLS = 10_000
_SAMPLE_ROWS = 50
_MOST_HEADER_ROWS = 10

Row = Sequence[str]


class Header(NamedTuple):
    row: int  # indices among the rows that were searched
    first_data_row: int
    titles: Titles
    doubt: str  # a word in the row above the data, if that row may be data too

    def matches(self, wanted: Collection[str]) -> float:
        """How many of the names it holds. A near miss counts as half."""
        own, wanted = {fold(title) for each in self.titles for title in each}, {*map(fold, wanted)}
        close = sum(bool(difflib.get_close_matches(name, own, 1, 0.5)) for name in wanted - own)
        return len(wanted & own) + close / 2

    def names(self, wanted: Collection[str], sample: Sequence[Row]) -> Names:
        nameless = [at for at, own in enumerate(self.titles) if not own[0]]
        empty = {at for at in nameless if not any(any(row[at : at + 1]) for row in sample)}
        return name_columns(self.titles, wanted, empty)

    def findings(self, place: Place, numbers: Sequence[int]) -> list[Finding]:
        """`numbers` has the line or sheet row of each row. A row in doubt is refused."""
        places = list(map(place, numbers))
        if self.doubt:
            message = Text(
                "There is “{cell}” in {place}, above a column of numbers, so that row may hold"
                " headings or data. Use --header-row {below} if it holds headings, or"
                " --header-row {above} if it is data.",
                cell=excerpt(self.doubt),
                place=places[self.first_data_row - 1],
                below=numbers[self.first_data_row - 1],
                above=numbers[self.row],
            )
            raise KaikiError("ambiguous_row", message)
        findings = []
        if self.row:
            message = Text(
                "The column names were taken from {place}. Use --header-row to choose another.",
                place=places[self.row],
            )
            findings.append(Finding("header_row", message))
        if skipped := places[self.row + 1 : self.first_data_row]:
            message = Text(
                "Rows of units or headings under the column names were left out: {places}.",
                places=list(skipped),
            )
            findings.append(Finding("sub_header", message))
        return findings


def head(rows: Iterable[Row], header_row: int | None) -> list[list[str]]:
    """As many of the first rows, trimmed, as it takes to find the header."""
    taken: list[list[str]] = []
    n_cells = 0
    for row in rows:
        refuse_too_wide(len(row))
        taken.append([cell.strip(PADDING) for cell in row])
        if (searched := len(taken) - (header_row or 0)) > 0:
            n_cells += max(1, _filled(row))
        if searched >= HEAD_ROWS or (searched >= _SAMPLE_ROWS and n_cells > _HEAD_CELLS):
            break
    return taken


def find_header(rows: Sequence[Row], wanted: Collection[str], given: int | None) -> Header | None:
    """`given` is the index of the row that the user chose. None means that it has no cells."""
    if not any(map(any, rows if given is None else rows[given : given + 1])):
        return None
    names = set(map(fold, wanted)) - {""}
    if given is not None:
        return _header_at(rows, given, names, is_given=True)
    at = _likeliest(rows)
    while at and is_from_survey_tool(rows[at]) and _filled(rows[at - 1]) > 1:
        at -= 1
    header = _header_at(rows, at, names)
    if names and (header.matches(names) < len(names) or _is_title(rows, header, names)):
        # Names that only another row holds, as in a second table, say as much as --header-row.
        for at, row in enumerate(rows):
            is_named = len(names) > 1 or (_filled(row) > 1 and not any(map(is_value, row)))
            if is_named and names <= set(map(fold, row)):
                return _header_at(rows, at, names)
    return header


def _is_title(rows: Sequence[Row], header: Header, wanted: set[str]) -> bool:
    """Whether it holds none of the names, and a row under it has a name for every column."""
    below = rows[header.row + 1 : header.first_data_row]
    is_unused = wanted.isdisjoint(fold(own[0]) for own in header.titles)
    return is_unused and any(len({*row} - {""}) == len(header.titles) for row in below)


def _likeliest(rows: Sequence[Row]) -> int:
    widest = sorted(map(_filled, rows))[-2:][0]
    wide = [at for at, row in enumerate(rows) if 2 * _filled(row) > widest]
    data = [rows[at] for at in wide[len(wide) // 2 :][-_SAMPLE_ROWS:]]
    numeric = numeric_columns(data)

    def is_data(row: Row) -> bool:
        cells = [cell for at, cell in enumerate(row) if cell and at in numeric]
        return 2 * (len(cells) - sum(map(is_word, cells))) >= len(numeric) > 0

    # The data start with three rows in a run. A row such as "Saved, 2024-01-31" is no start.
    start = next((at for at in wide if all(map(is_data, filter(any, rows[at : at + 3])))), 0)
    has_years = any(map(is_years, data[-1:]))
    named = [at for at in wide if at <= start]
    named = [at for at in named if not is_data(rows[at]) or (is_years(rows[at]) > has_years)]
    if not named:  # all text, or names that are numbers
        return min(wide, key=lambda at: (_is_comment(rows[at]), _filled(rows[at]) < widest - 1))
    levels = {pair for row in rows[start + 1 :] for pair in enumerate(row)}
    gaps_above = list(accumulate(not any(row) for row in rows))

    def likelihood(at: int) -> tuple[int, ...]:
        """Of rows that name as many columns, the shortest in the block nearest to the data."""
        row = rows[at][: max(map(len, data))]
        words = [cell for i, cell in enumerate(row) if cell and (i, cell) not in levels]
        words = [word for word in words if is_years(row) or is_word(word)]
        is_units = 2 * sum(map(is_unit, filter(None, row))) > _filled(row)
        n_names = 0 if is_units else len(set(words)) - _filled(rows[at][len(row) :])
        n_slips = sum(word[0].isdigit() or is_excuse(word) for word in words)
        length = sum(map(len, row))
        return n_names - _is_comment(row), _filled(row), -n_slips, gaps_above[at], -length, -at

    return max(named, key=likelihood)


def _header_at(rows: Sequence[Row], row: int, wanted: set[str], is_given: bool = False) -> Header:
    start, doubt, names = row + 1, "", rows[row]
    below = rows[start : start + _SAMPLE_ROWS]
    for at, cells in enumerate(below[:_MOST_HEADER_ROWS]):
        if any(map(is_value, cells)) and not is_years(cells):
            break
        kind, words = sub_row(cells, names, below[at + 1 :], is_third=bool(row or at))
        # The row is of no use as data if the numbers asked for are words in it.
        is_asked = not wanted or any(fold(names[i]) in wanted for i in words if i < len(names))
        if kind is SubRow.HEADINGS or (words and wanted & set(map(fold, cells))):
            start, doubt = row + at + 2, ""
        elif kind is not SubRow.DATA and not is_given:
            is_sure = kind is SubRow.LIKELY and is_asked
            start, doubt = row + at + 2, "" if is_sure else next(iter(words.values()))
    above = list(takewhile(any, reversed(rows[max(row - _MOST_HEADER_ROWS, 0) : row])))
    return Header(row, start, join_headings(names, above, rows[row + 1 : start]), doubt)


def _is_comment(row: Row) -> bool:
    return row[0].startswith("# ")


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def missing_header(content: Content, header_row: int | None) -> KaikiError:
    if header_row is None:
        return no_rows(content.name)
    message = Text(
        "Row {number} of {file} is empty, so it cannot be the header. Check --header-row.",
        number=header_row,
        file=content.name,
    )
    return KaikiError("bad_option", message)
