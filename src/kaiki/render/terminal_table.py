"""A Table laid out in fixed-width text.

rich's own tables cut cells short to fit, and take seconds over thousands of rows. Here headings
and sentences wrap, and a table that is still too wide goes on below, repeating its first column.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, zip_longest

from msgspec import Struct
from rich.cells import cell_len

from kaiki.document import Cell, Number, Row, Span, Table
from kaiki.render.words import full_rows, numeric_columns, spanned
from kaiki.render.wrapping import narrowest, wrap

_GUTTER = "  "
_SENTENCE_WIDTH = 28
_WHOLE_PART = re.compile(r"[^.e%]*")

Line = tuple[str, str]
"""Text and its style."""


class _Column(Struct):
    span: Span
    heading: str
    cells: list[str]
    numeric: bool
    width: int
    least: int

    def pad(self, text: str) -> str:
        space = " " * (self.width - cell_len(text))
        return space + text if self.numeric else text + space


def table_lines(table: Table, show: Callable[[Cell], str], width: int) -> Iterator[Line]:
    rows = full_rows(table)
    numeric = numeric_columns(table)
    columns = [
        _column(index, span, show(table.header[index]), rows, numeric[index], show)
        for span in spanned(table)
        for index in range(span.start, span.start + span.width)
    ]
    for number, panel in enumerate(_panels(columns, width)):
        _shrink(panel, width)
        rule = (show("─") * _total(panel), "dim")
        if number:
            yield "", ""
        for line in _span_lines(panel, show):
            yield line, "bold"
        headings = [wrap(column.heading, column.width)[::-1] for column in panel]
        for line in reversed(_side_by_side(panel, headings)):
            yield line, "bold"
        yield rule
        for index, row in enumerate(rows):
            cells = [wrap(column.cells[index], column.width) for column in panel]
            for line in _side_by_side(panel, cells):
                yield line, "bold" if row.strong else ""
        yield rule


def _column(
    index: int,
    span: Span,
    heading: str,
    rows: Sequence[Row],
    numeric: bool,
    show: Callable[[Cell], str],
) -> _Column:
    cells = [show(row.cells[index]) for row in rows]
    if index == 0:
        cells = ["  " * row.indent + cell for row, cell in zip(rows, cells, strict=True)]
    _align_points(cells, [i for i, row in enumerate(rows) if isinstance(row.cells[index], Number)])
    widest = max(map(cell_len, cells), default=0)
    least = widest
    if not numeric and widest > _SENTENCE_WIDTH:
        least = max(_SENTENCE_WIDTH, *map(narrowest, set(cells)))
    width = max(widest, cell_len(heading))
    return _Column(span, heading, cells, numeric, width, max(least, narrowest(heading)))


def _align_points(cells: list[str], numbers: Sequence[int]) -> None:
    tails = {i: len(_WHOLE_PART.sub("", cells[i], count=1)) for i in numbers}
    longest = max(tails.values(), default=0)
    for i, tail in tails.items():
        cells[i] += " " * (longest - tail)


def _panels(columns: list[_Column], width: int) -> list[list[_Column]]:
    """Share the columns among panels that fit, keeping those under one heading together."""
    panels = [columns[:1]]
    for index, column in enumerate(columns[1:], 1):
        together = column.span.width if column.span.start == index else 1
        wanted = [*panels[-1], *columns[index : index + together]]
        needed = sum(each.least + len(_GUTTER) for each in wanted) - len(_GUTTER)
        if needed > width and len(panels[-1]) > 1:
            panels.append(columns[:1])
        panels[-1].append(column)
    return panels


def _shrink(panel: Sequence[_Column], width: int) -> None:
    for column in sorted(panel, key=lambda column: column.least - column.width):
        excess = max(_total(panel) - width, 0)
        column.width = max(column.least, column.width - excess)


def _total(columns: Sequence[_Column]) -> int:
    return sum(column.width + len(_GUTTER) for column in columns) - len(_GUTTER)


def _span_lines(panel: Sequence[_Column], show: Callable[[Cell], str]) -> list[str]:
    merged, cells = [], []
    for span, group in groupby(panel, lambda column: column.span):
        width = _total(list(group))
        merged.append(_Column(span, "", [], False, width, width))
        label = wrap(show(span.label), width) if span.label else []
        centred = [" " * ((width - cell_len(line)) // 2) + line for line in reversed(label)]
        cells.append([show("─") * width, *centred] if label else [])
    return _side_by_side(merged, cells)[::-1]


def _side_by_side(panel: Sequence[_Column], cells: Sequence[Sequence[str]]) -> list[str]:
    return [
        _GUTTER.join(map(_Column.pad, panel, parts)).rstrip(" ")
        for parts in zip_longest(*cells, fillvalue="")
    ]
