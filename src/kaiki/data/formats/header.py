"""Finding the header among titles, comments and sub-headers, from the first rows of a table."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from kaiki.caching import cached_property
from kaiki.data.formats.content import Content, no_rows
from kaiki.data.notation.cells import (
    MISSING_MARKS,
    PADDING,
    excerpt,
    is_excuse,
    is_value,
    is_word,
    simplify,
)
from kaiki.data.table import Place
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import fold, listed
from kaiki.text import Text

MAX_COLUMNS = 20_000
HEAD_ROWS = 1000
_HEAD_CELLS = 10_000
_FEWEST_HEAD_ROWS = 50
_MOST_SUB_HEADERS = 10
_KNOWN_UNIT = r"単位.*|[-%℃°円人歳年件個]|[千万]\w|[mckµ]?[mgls](/\w+)?|years?|mmhg|units?"
_UNIT = rf"[(\[【].*[)\]】]|{_KNOWN_UNIT}"
_FREE_NUMBER = r"(?<![a-z^\d])\d"  # in "64 kg", but not in "kg/m2"
_SCALE = r"= ?100\b|^(\(|in |per )1[0,]+ ?[^\d)]|^1,?000 ?[人円世]|単位"


class Header(NamedTuple):
    row: int  # indices among the rows that were searched
    first_data_row: int
    names: tuple[str, ...]  # "" for a nameless column
    matches: float  # how many of the wanted names it holds; a near miss counts as half
    doubt: str  # a word in the row above the data, if that row may be data too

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


def head(rows: Iterable[Sequence[str]], header_row: int | None) -> list[list[str]]:
    """As many of the first rows, trimmed, as it takes to find the header."""
    taken: list[list[str]] = []
    n_cells = 0
    for row in rows:
        refuse_too_wide(len(row))
        taken.append([cell.strip(PADDING) for cell in row])
        if (searched := len(taken) - (header_row or 0)) > 0:
            n_cells += max(1, sum(map(bool, row)))
        if searched >= HEAD_ROWS or (searched >= _FEWEST_HEAD_ROWS and n_cells > _HEAD_CELLS):
            break
    return taken


def refuse_too_wide(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        message = Text(
            "The table has more than {limit} columns. Save only the columns you need.",
            limit=MAX_COLUMNS,
        )
        raise KaikiError("too_large", message)


def find_header(rows: list[list[str]], wanted: Collection[str], given: int | None) -> Header | None:
    """The first row that holds the wanted names, else the row of text that stands above the data.

    `given` is the index of the row that the user chose. None means that there is no such row.
    """
    if not any(map(any, rows if given is None else rows[given : given + 1])):
        return None
    table = _Head(rows, {fold(name) for name in wanted})
    row = table.header_row() if given is None else given
    start, doubt = table.first_data_row(row, is_given=given is not None)
    names = table.names(row, start, 1 if given is None else _MOST_SUB_HEADERS)
    return Header(row, start, tuple(names), table.matches(names, near=True), doubt)


def unique_names(names: Iterable[str]) -> list[str]:
    """Names for a frame that holds every column: a repeated one gains a number."""
    names = list(names)
    taken, seen, unique = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name}_{seen[name]}" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
        taken.add(unique[-1])
    return unique


def repeated_names(names: Sequence[str], used: Collection[str]) -> list[Finding]:
    counts = Counter(names)
    if not (repeated := [name for name in used if counts[name] > 1]):
        return []
    message = Text(
        "More than one column has each of these names, and the first was used: {names}.",
        names=listed(repeated),
    )
    return [Finding("repeated_name", message)]


def numeric_columns(rows: Sequence[Sequence[str]]) -> set[int]:
    """The columns that hold mostly numbers or dates."""
    votes = Counter[int]()
    for row in rows:
        for index, cell in enumerate(row):
            votes[index] += 1 if is_value(cell) else -is_word(cell)
    return {index for index, vote in votes.items() if vote > 0}


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _one_line(row: Sequence[str]) -> list[str]:
    return [" ".join(cell.split()) if "\n" in cell else cell for cell in row]


class _Head:
    def __init__(self, rows: list[list[str]], wanted: set[str]) -> None:
        self.rows = rows
        self.wanted = wanted - {""}

    @cached_property
    def _data(self) -> list[list[str]]:
        """Rows that are nearly sure to be data: the last of those that are wide enough."""
        widest = sorted(map(_filled, self.rows))[-2:][0]
        wide = [row for row in self.rows if 2 * _filled(row) > widest]
        return wide[len(wide) // 2 :][-_FEWEST_HEAD_ROWS:]

    @cached_property
    def _numeric(self) -> set[int]:
        return numeric_columns(self._data)

    @cached_property
    def _width(self) -> int:
        widths = sorted(map(_filled, self._data))
        return widths[len(widths) // 2] if widths else 1

    def matches(self, row: Sequence[str], near: bool = False) -> float:
        cells = {fold(cell) for cell in row}
        absent = self.wanted - cells
        close = sum(bool(difflib.get_close_matches(n, cells, 1, 0.5)) for n in absent if near)
        return len(self.wanted) - len(absent) + close / 2

    def header_row(self) -> int:
        scores = []
        for row in self.rows if self.wanted else ():
            scores.append(self.matches(row))
            if scores[-1] == len(self.wanted) and self._is_wide(row):
                if len(self.wanted) > 1 or not any(map(is_value, row)):
                    return len(scores) - 1
                break
        above_data = self._rows_above_data()
        # A single name may also be a title or a cell, so the row must look like a header too.
        named = [i for i, score in enumerate(scores) if score > 1]
        candidates = dict.fromkeys([*above_data, *named])
        return max(candidates, key=lambda i: self.matches(self.rows[i], near=True))

    def names(self, row: int, first_data_row: int, n_above: int) -> list[str]:
        """Merged headings leave each name in only one of the header's rows."""
        names = _one_line(self.rows[row])
        if fold(bare := names[0].lstrip("# ")) in self.wanted - {fold(names[0])}:
            names[0] = bare  # the header is written as a comment
        above = [other for other in self.rows[:row][::-1][:n_above] if _filled(other) > 1]
        if above and n_above > 1:  # a row of units, such as USD and USD, cannot tell columns apart
            counts, upper = Counter(names), dict(enumerate(_one_line(above[0])))
            names = [(counts[n] > 1 and n and upper.get(i)) or n for i, n in enumerate(names)]
        below = self.rows[row + 1 : first_data_row]
        for other in map(_one_line, below + above):
            lacking = self.wanted - set(map(fold, names))
            for index, cell in enumerate(other[: len(names)]):
                if fold(cell) in lacking and fold(names[index]) not in self.wanted:
                    names[index] = cell
                    lacking.remove(fold(cell))
                elif index and not names[index] and is_word(cell):
                    has_cells = any(any(data[index : index + 1]) for data in self._data)
                    names[index] = cell if has_cells and not _is_unit(cell) else ""
        return names

    def _is_wide(self, row: Sequence[str]) -> bool:
        # One less, for a nameless row-name column.
        return _filled(row) >= max(min(2, self._width), self._width - 1)

    def _is_data(self, row: Sequence[str]) -> bool:
        cells = [cell for index, cell in enumerate(row) if cell and index in self._numeric]
        return 2 * (len(cells) - sum(map(is_word, cells))) >= len(self._numeric) > 0

    def _rows_above_data(self) -> list[int]:
        """The rows that may be the header, the likeliest first."""
        filled = [i for i, row in enumerate(self.rows) if any(row)]
        wide = [i for i in filled if self._is_wide(self.rows[i])] or filled
        uncommented = [i for i in wide if not self.rows[i][0].startswith("# ")] or wide
        # The data start with two rows in a run. A row such as "Saved, 2024-01-31" is no start.
        start = next(
            (i for i in wide if all(map(self._is_data, filter(any, self.rows[i : i + 3])))), 0
        )
        above = [i for i in wide if i < start]
        if not above:  # all text, or names that are numbers, such as years
            return uncommented[:1]
        above = [i for i in above if not self._is_data(self.rows[i])] or above

        levels = {(i, cell) for row in self.rows[start:] for i, cell in enumerate(row) if cell}

        def likelihood(index: int) -> tuple[bool, bool, int, int, int]:
            row = self.rows[index]
            cells = [simplify(cell) for cell in row if cell]
            units = 2 * sum(map(_is_unit, cells)) > len(cells)
            recurs = 2 * len(levels.intersection(enumerate(row))) >= len(cells)  # data with a slip
            n_names, n_values = len(set(cells) - MISSING_MARKS), sum(map(is_value, cells))
            return not units, not recurs, n_names, -n_values, index

        return [*sorted(above, key=likelihood, reverse=True), start]

    def first_data_row(self, header_row: int, is_given: bool) -> tuple[int, str]:
        """The row after the header's rows of units and further headings, and a word in doubt."""
        start, doubt, names = header_row + 1, "", self.rows[header_row]
        below = self.rows[start : start + _FEWEST_HEAD_ROWS]
        for index, row in enumerate(below[:_MOST_SUB_HEADERS]):
            if any(map(is_value, row)):
                break
            rest = below[index + 1 :]
            words = _words_above_numbers(row, rest)
            names_the_index = not names[0] and _filled(row) == 1 and fold(row[0]) in self.wanted
            if names_the_index or _is_ruled(row, rest) or self._are_headings(words, row, names):
                start, doubt = header_row + index + 2, ""
            elif words and not is_given:
                start = header_row + index + 2
                doubt = "" if self._is_of_no_use(words, row, names) else next(iter(words.values()))
        return start, doubt

    def _is_of_no_use(self, words: dict[int, str], row: list[str], names: list[str]) -> bool:
        """As data, the row would hold nothing, or lack all the numbers that are asked for."""
        is_asked = self.matches([name for index, name in enumerate(names) if index in words]) > 0
        is_all = len(words) == _filled(row)
        return len(words) > 1 and words.keys() == self._numeric and (is_asked or is_all)

    def _are_headings(self, words: dict[int, str], row: list[str], names: list[str]) -> bool:
        """Whether these words in columns of numbers cannot be slips in a row of data."""
        if not words:
            return False
        bare = [simplify(word).strip("()[]【】") for word in words.values()]
        others = [cell for index, cell in enumerate(row) if index not in words]
        # A merged heading leaves the names of its columns blank, or all alike.
        above = [name for index, name in enumerate(names) if index in words]
        return (
            any(re.fullmatch(_KNOWN_UNIT, word) for word in bare)
            or all(map(_is_unit, words.values()))
            or (len(words) > 1 and len(set(above) - {""}) < len(words))
            or (words.keys() == self._numeric and bool(others) and not any(map(is_word, others)))
            or row == names
            or self.matches(row) > 0
        )


def _is_unit(cell: str) -> bool:
    return bool(re.fullmatch(_UNIT, simple := simplify(cell)) or re.search(_SCALE, simple))


def _is_ruled(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row is a line, numbers the columns, or says that none has a unit."""
    if any(row) and all(re.fullmatch(r"[-=:+ ]{3,}|", cell) for cell in row):
        return True
    is_numbered = all(simplify(cell) == f"({n})" for n, cell in enumerate(row, 1))
    is_dashed = set(row) - {""} == {"-"} and not any("-" in other for other in below)
    return len(row) > 1 and (is_numbered or is_dashed)


def _words_above_numbers(row: Sequence[str], below: Sequence[Sequence[str]]) -> dict[int, str]:
    """Those that could be headings. There are none if a word of the row recurs in the data."""
    data = [other for other in below if any(map(is_value, other))]
    words = {index: cell for index, cell in enumerate(row) if is_word(cell)}
    if any(other[i : i + 1] == [cell] for other in data for i, cell in words.items()):
        return {}
    numeric = numeric_columns(data)
    return {i: cell for i, cell in words.items() if i in numeric and _may_be_a_heading(cell)}


def _may_be_a_heading(cell: str) -> bool:
    simple = simplify(cell)
    has_number = re.search(_FREE_NUMBER, simple) and not re.search(_SCALE, simple)
    return not (has_number or is_excuse(cell))


def missing_header(content: Content, header_row: int | None) -> KaikiError:
    if header_row is None:
        return no_rows(content.name)
    message = Text(
        "Row {number} of {file} is empty, so it cannot be the header. Check --header-row.",
        number=header_row,
        file=content.name,
    )
    return KaikiError("bad_option", message)
