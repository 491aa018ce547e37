"""A Table in Word, with three rules: above and below the header, and at the foot."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from typing import Any

from docx.document import Document as WordFile
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt
from docx.table import _Cell
from rich.cells import cell_len

from kaiki.document import Cell, Interval, Number, Row, Table
from kaiki.render.words import full_rows, numeric_columns, show, spanned
from kaiki.render.wrapping import narrowest
from kaiki.text import Language

# In points, for 9-point type.
_LETTER, _PADDING, _INDENT = 4.5, 12, 10
_HEAVY, _LIGHT = 10, 4
_ROWS_KEPT_ON_A_PAGE = 30


def add_table(file: WordFile, table: Table, lang: Language, page_width: float) -> None:
    rows = full_rows(table)
    widths, scale = _widths(table, rows, lang, page_width)
    drawn = file.add_table(0, len(widths))
    drawn.autofit = False
    for column, width in zip(drawn.columns, widths, strict=True):
        column.width = Pt(width)
    style = file.styles["Table Text"].style_id
    numeric = numeric_columns(table)

    def add_row(row: Row, *, header: bool = False) -> Sequence[_Cell]:
        added = drawn.add_row()
        added._tr.get_or_add_trPr().append(element("cantSplit"))
        if header:
            added._tr.get_or_add_trPr().append(element("tblHeader"))
        cells: Sequence[_Cell] = added.cells
        for index, (cell, content) in enumerate(zip(cells, row.cells, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style  # By name, python-docx searches all styles for each cell.
            run = paragraph.add_run(_typeset(content, lang))
            if row.strong:
                run.bold = True
            if scale < 1:
                run.font.size = Pt(max(int(18 * scale) / 2, 6))
            if numeric[index]:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if row.indent and index == 0:
                paragraph.paragraph_format.left_indent = Pt(_INDENT)
            if header or (len(rows) <= _ROWS_KEPT_ON_A_PAGE and not is_last(row)):
                paragraph.paragraph_format.keep_with_next = True
        return cells

    def is_last(row: Row) -> bool:
        return row is rows[-1] and not table.footnotes

    if table.spans:
        labels = {span.start: span.label for span in table.spans}
        over = Row([labels.get(column, "") for column in range(len(widths))], strong=True)
        cells = add_row(over, header=True)
        for span in spanned(table):
            merged = cells[span.start].merge(cells[span.start + span.width - 1])
            for extra in merged.paragraphs[1:]:
                merged._tc.remove(extra._p)
            merged.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
            _rule(merged, top=_HEAVY, bottom=_LIGHT if span.label else 0)
    for cell in add_row(Row(table.header, strong=True), header=True):
        _rule(cell, top=0 if table.spans else _HEAVY, bottom=_LIGHT)
        cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM

    @cache
    def blank(indent: bool, strong: bool) -> Any:
        """A row to copy, which is many times faster than building each."""
        made = add_row(Row([" "] * len(widths), indent, strong))[0]._tc.getparent()
        drawn._tbl.remove(made)
        return made

    for row in rows[:-1]:
        copied = deepcopy(blank(row.indent, row.strong))
        for text, content in zip(copied.iter(qn("w:t")), row.cells, strict=True):
            text.text = _typeset(content, lang)
        drawn._tbl.append(copied)
    for cell in add_row(rows[-1]) if rows else ():
        _rule(cell, bottom=_HEAVY)


def element(tag: str, **attributes: object) -> Any:
    """An element of Word's XML, for what python-docx has no property for."""
    return OxmlElement(f"w:{tag}", {qn(f"w:{key}"): str(v) for key, v in attributes.items()})


def _rule(cell: _Cell, **eighths_of_a_point: int) -> None:
    borders = element("tcBorders")
    for side, size in eighths_of_a_point.items():
        if size:
            borders.append(element(side, val="single", sz=size, space=0, color="000000"))
    cell._tc.get_or_add_tcPr().append(borders)


def _typeset(cell: Cell, lang: Language) -> str:
    if isinstance(cell, Number | Interval):
        return str(cell).replace("-", "−").replace("< ", "<\N{NO-BREAK SPACE}")
    return show(cell, lang)


def _widths(
    table: Table, rows: Sequence[Row], lang: Language, page_width: float
) -> tuple[list[float], float]:
    """The width of each column, and by how much the type must shrink for them all to fit."""
    least, wanted = [], []
    for index, name in enumerate(table.header):
        heading = show(name, lang)
        cells = [cell_len(show(row.cells[index], lang)) + 2 * row.indent for row in rows]
        # Letters are wider than digits, and a name must not break.
        longest = max(cells, default=0) + 2 * (index == 0)
        # Bold type is wider.
        least.append(max(min(longest, 24), 1.25 * narrowest(heading)) * _LETTER + _PADDING)
        wanted.append(max(longest, 1.1 * cell_len(heading)) * _LETTER + 2 * _PADDING)
    if sum(least) >= page_width:
        scale = page_width / sum(least)
        return [width * scale for width in least], scale
    share = min(1, (page_width - sum(least)) / (sum(wanted) - sum(least)))
    return [low + share * (high - low) for low, high in zip(least, wanted, strict=True)], 1
