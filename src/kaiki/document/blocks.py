"""A Document and the blocks it is made of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from kaiki.document.calculator import Calculator
from kaiki.document.charts import Chart
from kaiki.document.expressions import Operand
from kaiki.document.numbers import Interval, Number
from kaiki.text import Text

Words = Text | str
"""A Text is translated. A plain string is the user's own, and stays text in every format."""

Cell = Text | str | Number | Interval
"""An empty string is a blank cell; `number(None)` is a figure that does not exist."""


class Paragraph(Struct, frozen=True):
    text: Words


class Facts(Struct, frozen=True):
    """(label, value) pairs, such as the formula, the event and the rows used."""

    items: Sequence[tuple[Words, Cell]]


class Notice(Struct, frozen=True):
    """A sentence that stands out: a check that passed, something to know, or a warning."""

    level: Literal["ok", "note", "warning"]
    text: Words


class Row(Struct, frozen=True):
    """A table row with a look: `indent` for a level under its term, `strong` for a total."""

    cells: Sequence[Cell]
    indent: bool = False
    strong: bool = False


class Span(Struct, frozen=True):
    """A heading over `width` columns, of which the first is column `start`, counted from 0."""

    label: Words
    start: int
    width: int


class Table(Struct, frozen=True):
    """Each row is a Row or just its cells; a short row is blank to the end.

    The first column names the rows. Columns that hold numbers are set to the right.
    """

    header: Sequence[Words]
    rows: Sequence[Row | Sequence[Cell]]
    caption: Words = ""
    footnotes: Sequence[Words] = ()
    spans: Sequence[Span] = ()


class Math(Struct, frozen=True):
    """One line of working: `symbol = formula = the formula with its numbers = result`.

    `meaning` introduces the line. A step that is None, or only repeats the one before, is left
    out, so `Math(Identifier("weight"), a + b * Identifier("height"))` with numbers a and b is an
    equation.
    """

    symbol: Operand
    formula: Operand | None = None
    result: Operand | None = None
    meaning: Words = ""


class Section(Struct, frozen=True):
    """Blocks under a heading; sections nest.

    A `folded` section starts closed in HTML, and other formats show it in full. In a workbook,
    each of the Document's own sections is a sheet.
    """

    title: Words
    blocks: Sequence[Block]
    folded: bool = False


Block = Section | Paragraph | Facts | Notice | Table | Math | Chart | Calculator


class Document(Struct, frozen=True):
    title: Words
    blocks: Sequence[Block]
