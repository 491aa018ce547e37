"""The other rows of a header: units, and the headings that several columns share."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import Enum, auto

from kaiki.data.formats.names import Titles
from kaiki.data.notation.words import is_excuse, is_value, is_word, numeric_columns, simplify

_KNOWN_UNIT = r"単位.*|[-%℃°円人歳年件個]|[千万]\w|[mckµ]?[mgls](/\w+)?|years?|mmhg|units?"
_UNIT = rf"[(\[【].*[)\]】]|{_KNOWN_UNIT}"
_SCALE = r"= ?100\b|^(\(|in |per )1[0,]+ ?[^\d)]|^1,?000 ?[人円世]|単位"
_MEASUREMENT = r"[^a-z\d]{0,2}\d[\d.,]*( ?\S{0,4}| \S+)$"  # "64 kg" or "<5"

Row = Sequence[str]


class SubRow(Enum):
    """What a row without numbers is, under the names."""

    DATA = auto()
    DOUBTFUL = auto()  # it has a word above a column of numbers
    LIKELY = auto()  # it has words above most of them
    HEADINGS = auto()


def is_unit(cell: str) -> bool:
    return bool(re.fullmatch(_UNIT, simple := simplify(cell)) or re.search(_SCALE, simple))


def is_years(row: Row) -> bool:
    """Whether the numbers in a row are years or months, and so may be names."""
    values = list(filter(is_value, row))
    return len(values) > 1 and all(re.fullmatch(r"(19|20)\d\d年?|\d\d?月", cell) for cell in values)


def is_from_survey_tool(row: Row) -> bool:
    """Whether it is the row that SurveyMonkey or Qualtrics puts under the questions."""
    is_monkey = "" in row and bool({"Response", "Open-Ended Response"} & set(row))
    return is_monkey or any(cell.startswith('{"ImportId"') for cell in row)


def sub_row(
    row: Row, names: Row, below: Sequence[Row], is_third: bool
) -> tuple[SubRow, dict[int, str]]:
    """The kind of a row, and its words that stand above columns of numbers."""
    filled = {at: cell for at, cell in enumerate(row) if cell}
    # Under two rows of headings, pandas gives the name of its index a row to itself.
    if _is_ruled(row, below) or row == names or (is_third and not names[0] and [*filled] == [0]):
        return SubRow.HEADINGS, {}
    data = [other for other in below if any(map(is_value, other))]
    words = {at: cell for at, cell in filled.items() if is_word(cell)}
    recurring = {at for at in words if any(other[at : at + 1] == [row[at]] for other in below)}
    # A merged heading leaves the names of all but one of its columns blank, or all of them alike.
    split = {
        column
        for at in filled
        if at < len(names) and (names[at] == names[at - 1] if names[at] else at - 1 in filled)
        if any(names[:at]) and not (is_excuse(row[at]) or row[at] == row[at - 1])
        for column in (at - 1, at)
    }
    # Under a question of several choices, each choice is both a heading and an answer.
    if is_from_survey_tool(row) and not any(row[at].endswith("Response") for at in recurring):
        return SubRow.HEADINGS, {}
    is_split = split and recurring <= split and not (recurring and row[0])
    if is_split and not any(map(is_years, data[:1])):
        return SubRow.HEADINGS, {}
    numeric = numeric_columns(data)
    words = {at: cell for at, cell in words.items() if at in numeric and _may_be_a_heading(cell)}
    if not words or any(other[at : at + 1] == [row[at]] for other in data for at in recurring):
        return SubRow.DATA, {}
    labels = [cell for at, cell in filled.items() if at not in words and is_word(cell)]
    has_unit = any(re.fullmatch(_KNOWN_UNIT, simplify(w).strip("()[]【】")) for w in words.values())
    is_unlabelled = words.keys() == numeric and not labels and len(row) > 1
    if has_unit or all(map(is_unit, words.values())) or is_unlabelled:
        return SubRow.HEADINGS, words
    is_likely = len(words) > 1 and 2 * len(words) > len(numeric)
    return SubRow.LIKELY if is_likely else SubRow.DOUBTFUL, words


def _is_ruled(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is a line, numbers the columns, or says that none has a unit."""
    if any(row) and all(re.fullmatch(r"[-=:+ ]{3,}|", cell) for cell in row):
        return True
    is_numbered = all(simplify(cell) == f"({n})" for n, cell in enumerate(row, 1))
    is_dashed = set(row) - {""} == {"-"} and not any("-" in other for other in below)
    return len(row) > 1 and (is_numbered or is_dashed)


def _may_be_a_heading(cell: str) -> bool:
    is_measured = re.match(_MEASUREMENT, simple := simplify(cell)) and not re.search(_SCALE, simple)
    return not (is_measured or is_excuse(cell))


def join_headings(row: Row, above: Sequence[Row], below: Sequence[Row]) -> Titles:
    """Each column's name, and its cells in all the header's rows. `above` has the nearest first."""

    def aligned(cells: Row) -> list[str]:
        one_line = [" ".join(cell.split()) if "\n" in cell else cell for cell in cells]
        return (one_line + [""] * len(row))[: len(row)]

    own, upper, lower = aligned(row), list(map(aligned, above)), list(map(aligned, below))
    names = list(own)
    for cells in lower:
        names = _with_lower(names, cells)
    for cells in upper:
        names = _with_upper(names, cells)
    others = [own, *lower, *(cells for cells in upper if any(cells[1:]))]
    titles = [
        [name, *(cells[at] for cells in others if cells[at] not in ("", name))]
        for at, name in enumerate(names)
    ]
    if own[0].startswith("#"):  # the header is written as a comment
        titles[0].append(own[0].lstrip("# "))
    return titles


def _with_lower(names: list[str], cells: Row) -> list[str]:
    """The cells under a name that several columns share tell those apart."""
    names = list(names)
    for at in range(1, len(names)):
        if not names[at] and cells[at] and cells[at - 1] and is_word(names[at - 1]):
            names[at] = names[at - 1]
    under = defaultdict(set)
    for name, cell in zip(names, cells, strict=True):
        under[name].add(cell)
    return [
        f"{name} {cell}".strip() if (len(under[name]) > 1 if name else _is_name(cell)) else name
        for name, cell in zip(names, cells, strict=True)
    ]


def _with_upper(names: list[str], cells: Row) -> list[str]:
    """A heading reaches to the right over blank cells, as a merged one does."""
    spread = list(cells)
    for at in range(1, len(spread)):
        if not spread[at] and names[at] and names[at - 1]:
            spread[at] = spread[at - 1]
    shared = {cell for cell, n in Counter(spread).items() if cell and n > 1 and not is_unit(cell)}
    repeated = {name for name, n in Counter(names).items() if name and n > 1}
    # A title, or "Site, Tokyo", also reaches over the names. Those need no heading if they differ.
    is_marked = len(shared) > 1 or "" in names or any(cells.count(cell) > 1 for cell in shared)
    is_marked |= not cells[0] and 2 * sum(cell in shared for cell in spread) <= len(names)
    is_heading = bool(shared) and spread[0] not in shared and is_marked
    is_heading |= bool(repeated) and len(set(spread) - {""}) > 1
    is_heading &= bool(cells[0]) or len(set(spread[1:])) > 1  # one over all tells none apart
    joined = []
    for at, (name, cell) in enumerate(zip(names, spread, strict=True)):
        if not name:
            joined.append(cell if _is_name(cell) and (at or is_heading) else "")
        elif is_heading and cell in shared - {name}:
            joined.append(f"{cell} {name}")
        else:
            joined.append(cell if is_heading and cell and name in repeated else name)
    return joined


def _is_name(cell: str) -> bool:
    return is_word(cell) and not re.fullmatch(r"[(\[【].*|単位.*", simplify(cell))
