"""What all formats share: words made safe to show, and tables made regular."""

import re
from datetime import date, timedelta

from kaiki.document import Cell, Interval, Notice, Number, Row, Span, Table
from kaiki.text import Language, Text

# Control characters, those that reverse the direction of text, and those that XML forbids.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_LINE_BREAK = r"\r\n|[\t\n\r\u2028\u2029]"


def show(cell: Cell, lang: Language) -> str:
    """One line of text in the language, with each control character spelled out, as `\\x1b`."""
    text = cell.render(lang) if isinstance(cell, Text) else str(cell)
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], re.sub(_LINE_BREAK, " ", text))


def show_date(days: float) -> str:
    """Of days since 1970-01-01."""
    return (date(1970, 1, 1) + timedelta(days)).isoformat()


def notice_label(notice: Notice) -> Text:
    return {"ok": Text("OK"), "note": Text("Note"), "warning": Text("Warning")}[notice.level]


def full_rows(table: Table) -> list[Row]:
    """Every row as a Row with a cell for each column."""
    rows = (row if isinstance(row, Row) else Row(row) for row in table.rows)
    width = len(table.header)
    return [
        Row([*row.cells, *[""] * (width - len(row.cells))], row.indent, row.strong) for row in rows
    ]


def numeric_columns(table: Table) -> list[bool]:
    rows = full_rows(table)
    return [
        any(isinstance(row.cells[column], Number | Interval) for row in rows)
        for column in range(len(table.header))
    ]


def spanned(table: Table) -> list[Span]:
    """The row above the header from end to end, with a blank Span over each other column."""
    covering = {span.start + i: span for span in table.spans for i in range(span.width)}
    columns = range(len(table.header))
    return list(dict.fromkeys(covering.get(column, Span("", column, 1)) for column in columns))
