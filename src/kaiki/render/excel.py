"""A Document as a workbook with real numbers in its cells. Charts and calculators are left out."""

import io
import math
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from rich.cells import cell_len
from xlsxwriter import Workbook

from kaiki.document import (
    Block,
    Calculator,
    Cell,
    Chart,
    Document,
    Facts,
    Interval,
    Math,
    Notice,
    Number,
    Paragraph,
    Section,
    Table,
)
from kaiki.render.notation import plain_steps
from kaiki.render.words import full_rows, notice_label, numeric_columns, show, spanned
from kaiki.render.wrapping import narrowest, wrap
from kaiki.text import Language

_PROSE_COLUMNS = 8
_COLUMN_WIDTH = 12
_LINE_HEIGHT = 16
_NUMBER = re.compile(r"-?[\d,]+(?:\.(\d+))?(e[+-]\d+|%)?")


def to_xlsx(document: Document, lang: Language) -> bytes:
    """The first sheet has the blocks that are in no section; each section has its own."""
    content = io.BytesIO()
    font = {"font_name": "Yu Gothic" if lang == "ja" else "Calibri", "font_size": 11}
    with Workbook(content, {"in_memory": True, "default_format_properties": font}) as book:
        loose = [block for block in document.blocks if not isinstance(block, Section)]
        sections = [b for b in document.blocks if isinstance(b, Section) and _has_cells(b)]
        for section in [Section(document.title, loose), *sections]:
            if _has_cells(section) or not sections:
                _Sheet(book, section, lang)
    return content.getvalue()


def write_text(sheet: Any, row: int, column: int, text: str, look: Any = None) -> None:
    """Write text as text, whatever it looks like."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # Even write_string takes this for ready-made XML.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [look]))
    elif text:
        sheet.write_string(row, column, text, look)
    else:
        sheet.write_blank(row, column, None, look)


class _Sheet:
    def __init__(self, book: Any, section: Section, lang: Language) -> None:
        self.book = book
        self.lang = lang
        self.title = show(section.title, lang)
        self.sheet = book.add_worksheet(_sheet_name(self.title, book.sheetnames))
        self.looks: dict[tuple[object, ...], Any] = {}
        self.widths: dict[int, int] = dict.fromkeys(range(_PROSE_COLUMNS), _COLUMN_WIDTH)
        self.prose_rows: list[tuple[int, int, str]] = []
        self.row = 0
        self.put(0, section.title, bold=True, font_size=14)
        self.row += 2
        self.blocks(section.blocks)
        self.finish()

    def blocks(self, blocks: Sequence[Block]) -> None:
        for block in filter(_has_cells, blocks):
            match block:
                case Section(title, children):
                    self.put(0, title, bold=True, font_size=12, font_color="#1F5F99")
                    self.row += 1
                    self.blocks(children)
                    continue
                case Paragraph(text):
                    self.prose(text)
                case Notice(level, text):
                    colour = "#9A4A00" if level == "warning" else "black"
                    label = show(notice_label(block), self.lang)
                    self.prose(f"{label}: {show(text, self.lang)}", font_color=colour)
                case Facts(items):
                    for name, value in items:
                        self.fact(name, value)
                case Math(meaning=meaning):
                    self.prose(meaning)
                    self.prose(" ".join(plain_steps(block, self.lang)), indent=1)
                case Table():
                    self.table(block)
            self.row += 1

    def fact(self, name: Cell, value: Cell) -> None:
        self.put(0, name, bold=True)
        self.widen(0, cell_len(show(name, self.lang)))
        if isinstance(value, Number | Interval):
            for column, figure in enumerate(_parts(value), 1):
                self.put(column, figure, align="left")
            self.row += 1
        else:
            self.prose(value, column=1)

    def table(self, table: Table) -> None:
        rows = full_rows(table)
        # A column of intervals takes two of the sheet's, one for each limit.
        sizes = [
            1 + any(isinstance(row.cells[index], Interval) for row in rows)
            for index in range(len(table.header))
        ]
        starts = [0, *accumulate(sizes)]
        sides = ["right" if numeric else "left" for numeric in numeric_columns(table)]
        if show(table.caption, self.lang) != self.title:
            self.prose(table.caption, bold=True)
        heading: dict[str, Any] = {"bold": True, "bg_color": "#EEF2F6", "text_wrap": True}
        if table.spans:
            for span in spanned(table):
                first, end = starts[span.start], starts[span.start + span.width]
                self.put(first, span.label, end - first, top=1, align="center", **heading)
            self.row += 1
        for name, start, size, side in zip(table.header, starts, sizes, sides, strict=False):
            align = "center" if size > 1 else side
            self.put(start, name, size, top=int(not table.spans), bottom=1, align=align, **heading)
            text = show(name, self.lang)
            self.widen(start, cell_len(text) if size == 1 else narrowest(text) // 2)
        self.row += 1
        for row in rows:
            look = {"bold": row.strong, "bottom": int(row is rows[-1])}
            for cell, start, size, side in zip(row.cells, starts, sizes, sides, strict=False):
                indent = int(side == "left" if start else row.indent)  # clear of a number before it
                for column, part in enumerate([*_parts(cell), ""][:size], start):
                    self.put(column, part, align=side, indent=indent, **look)
                    self.widen(column, cell_len(show(part, self.lang)) + 2 * indent)
            self.row += 1
        for footnote in table.footnotes:
            self.prose(footnote, font_size=9, font_color="#56616D")

    def prose(self, words: Cell, column: int = 0, **look: Any) -> None:
        if words:
            self.put(column, words, _PROSE_COLUMNS - column, text_wrap=True, **look)
            self.prose_rows.append((self.row, column, show(words, self.lang)))
            self.row += 1

    def put(self, column: int, cell: Cell, size: int = 1, **look: Any) -> None:
        look["valign"] = "top"
        if isinstance(cell, Number) and cell.value is not None and math.isfinite(cell.value):
            look["num_format"] = _number_format(cell.text)
            self.sheet.write_number(self.row, column, cell.value, self.look(look))
            return
        if size > 1:
            self.sheet.merge_range(self.row, column, self.row, column + size - 1, "")
            for other in range(column + 1, column + size):
                self.sheet.write_blank(self.row, other, None, self.look(look))
        write_text(self.sheet, self.row, column, show(cell, self.lang), self.look(look))

    def look(self, properties: dict[str, Any]) -> Any:
        key = tuple(properties.items())
        if key not in self.looks:
            self.looks[key] = self.book.add_format(properties)
        return self.looks[key]

    def widen(self, column: int, letters: int) -> None:
        self.widths[column] = max(self.widths.get(column, _COLUMN_WIDTH), min(letters + 2, 60))

    def finish(self) -> None:
        for column, width in self.widths.items():
            self.sheet.set_column(column, column, width)
        # Excel does not fit the height of merged cells by itself.
        for row, first, text in self.prose_rows:
            room = sum(self.widths[column] for column in range(first, _PROSE_COLUMNS))
            self.sheet.set_row(row, min(_LINE_HEIGHT * len(wrap(text, room - 4)) + 2, 409))
        self.sheet.hide_gridlines(2)
        self.sheet.set_paper(9)  # A4
        self.sheet.fit_to_pages(1, 0)


def _has_cells(block: Block) -> bool:
    if isinstance(block, Section):
        return any(map(_has_cells, block.blocks))
    return not isinstance(block, Chart | Calculator)


def _parts(cell: Cell) -> list[Cell]:
    return [cell.low, cell.high] if isinstance(cell, Interval) else [cell]


def _number_format(text: str) -> str:
    """The Excel format that shows a number as `text` does."""
    if text.startswith("< "):
        return f'[<{float(text[2:]):G}]"{text}";General'
    found = _NUMBER.fullmatch(text)
    if not found:
        return "General"
    decimals, suffix = found.groups("")
    digits = ("#,##0" if "," in text else "0") + ("." + "0" * len(decimals) if decimals else "")
    return digits + ("E+00" if suffix.startswith("e") else suffix)


def _sheet_name(title: str, taken: Sequence[str]) -> str:
    """The title within Excel's rules: short, unique and without certain signs."""
    name = re.sub(r"[\[\]:*?/\\']|[^\0-\uffff]", " ", title).strip() or "kaiki"
    if name[:31].lower() in {"history", *map(str.lower, taken)}:
        return f"{name[:25]} ({len(taken) + 1})"
    return name[:31]
