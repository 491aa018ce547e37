"""The separator and the header of a text file, from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from kaiki.data.formats.header import HEAD_ROWS, Header, find_header, head
from kaiki.data.notation.words import is_value

# Two or more spaces come first, since they let a cell hold a single one.
_ALIGNED = {"  ": re.compile(r"[ \t\u3000]{2,}|[\t\u3000]"), " ": re.compile(r"[ \t\u3000]+")}
_TOKEN = re.compile(r'"((?:[^"\\]|""|\\.)*\\?)"(?!\S)|(\S+)')
_ESCAPED_QUOTE = re.compile(r'["\\]"')  # write.table puts a backslash before it


class Dialect(NamedTuple):
    separator: str
    header: Header
    lines: tuple[int, ...]  # the line on which each row starts, up to the first row of data
    width: int  # the fields in a row of data
    sample: tuple[list[str], ...]  # the first rows of data

    @property
    def aligned(self) -> bool:
        return self.separator in _ALIGNED

    def cells(self, index: int) -> list[str]:
        return [row[index] for row in self.sample if index < len(row)]

    @property
    def first_line(self) -> int:
        return self.lines[-1]


class OpenQuote(Exception):
    """A quoted cell has no end, or none yet if the lines ran out."""

    def __init__(self, line: int, ran_out: bool) -> None:
        self.line, self.ran_out = line, ran_out


def split_lines(text: str) -> Iterator[str]:
    """Lines, with every kind of line end made a line feed."""
    return io.StringIO(text, newline=None)


def records(
    lines: Iterable[str], separator: str, first: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and its fields."""
    if separator in _ALIGNED:
        for number, line in enumerate(lines, first):
            yield number, _aligned_fields(line.strip(), separator)
        return
    spanned: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            spanned.append(line)
            yield line
        if spanned:
            raise OpenQuote(first, ran_out=True)

    try:
        for fields in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
            if len(spanned) > 1:  # a quote left open would swallow rows unnoticed
                next(csv.reader(spanned, delimiter=separator, skipinitialspace=True, strict=True))
            yield first, fields
            first += len(spanned)
            spanned.clear()
    except csv.Error:
        raise OpenQuote(first, ran_out=False) from None


def _aligned_fields(line: str, separator: str) -> list[str]:
    if '"' in line:
        return [bare or _ESCAPED_QUOTE.sub('"', quoted) for quoted, bare in _TOKEN.findall(line)]
    return _ALIGNED[separator].split(line) if line else []


def find_layout(text: str, wanted: Collection[str], header_row: int | None) -> Dialect | None:
    """The separator under which the header holds the wanted names and the rows are alike."""
    lines = list(islice(split_lines(text), HEAD_ROWS + (header_row or 0)))
    if lines and (declared := re.fullmatch(r'"?sep=([,;\t|])"?[,;\s]*', lines[0])):
        return _try(declared[1], ["\n", *lines[1:]], wanted, header_row)
    start = "".join(lines)
    best, best_score = None, (-1.0, 0.0)
    for separator in (",", ";", "\t", "|", *_ALIGNED):
        if separator in _ALIGNED:
            is_found = best_score[1] > 0.5 and (best_score[0] or not wanted)
            if is_found and not (best and _is_printed(best, lines)):
                break
        elif separator != "," and separator not in start:
            continue
        layout = _try(separator, lines, wanted, header_row)
        if layout and (score := (layout.header.matches(wanted), _regularity(layout))) > best_score:
            best, best_score = layout, score
    return best


def _is_printed(layout: Dialect, lines: list[str]) -> bool:
    """A printed table is indented for its row names, and its widest cells are one space apart."""
    above_data = lines[: layout.first_line - 1]
    return layout.aligned and any(line.startswith(" ") for line in above_data)


def _try(
    separator: str, lines: list[str], wanted: Collection[str], header_row: int | None
) -> Dialect | None:
    starts: list[int] = []

    def fields() -> Iterator[list[str]]:
        try:
            for number, row in records(lines, separator):
                starts.append(number)
                yield row
        except OpenQuote:  # the head may end inside a quoted cell; the body is checked later
            if len(starts) < 2:
                yield from _unquoted(lines, separator, starts)

    rows = head(fields(), header_row)
    given = None if header_row is None else sum(start <= header_row for start in starts) - 1
    if (header_row or 0) > len(lines) or not (header := find_header(rows, wanted, given)):
        return None
    starts.append(starts[-1] + 1 + sum(cell.count("\n") for cell in rows[-1]))
    sample = tuple(filter(any, rows[header.first_data_row :]))
    titles, width = header.titles, len(header.titles)
    if sample and (usual := Counter(map(len, sample)).most_common(1)[0][0]) > width:
        quoted = all(
            lines[starts[row] - 1].startswith('"') for row in (header.row, header.first_data_row)
        )
        as_r_writes = quoted or (separator not in ",;" and width > 1)
        if not any(any(row[width:]) for row in sample if len(row) == usual):
            titles, width = [*titles, *[[""]] * (usual - width)], usual  # a separator ends each row
        elif usual == width + 1 and as_r_writes and _has_row_names(sample, quoted):
            titles, width = [[""], *titles], usual  # as R's write.table and print leave them
    elif separator in _ALIGNED and titles[0][0] == "#" and width > 1:
        titles, width = titles[1:], width - 1
    lines_above = tuple(starts[: header.first_data_row + 1])
    return Dialect(separator, header._replace(titles=titles), lines_above, width, sample)


def _unquoted(lines: list[str], separator: str, starts: list[int]) -> Iterator[list[str]]:
    """The rest of a head in which a quote is never closed, so that a header is still found."""
    for number in range(len(starts) + 1, len(lines) + 1):
        starts.append(number)
        yield lines[number - 1].split(separator)


def _has_row_names(sample: tuple[list[str], ...], quoted: bool) -> bool:
    names = [row[0] for row in sample]
    are_names = quoted or all(map(str.isdecimal, names)) or not any(map(is_value, names))
    return are_names and len(set(names)) == len(names)


def _regularity(layout: Dialect) -> float:
    """About the share of rows that are as wide as the header; more numbers break a tie."""
    if layout.width == 1:
        return 0.0
    rows = layout.sample[:50]
    alike = sum(len(row) == layout.width for row in rows) / len(rows) if rows else 1.0
    if layout.aligned and alike <= 0.5:  # the spaces belong to the cells of a single column
        return 0.0
    cells = [cell for row in rows[:5] for cell in row]
    return max(alike, 0.01) + 0.1 * sum(map(is_value, cells)) / max(len(cells), 1)
