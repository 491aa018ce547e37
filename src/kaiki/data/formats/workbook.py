"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import fastexcel
import polars as pl

from kaiki.data.formats.body import Body, Form, Part, Request
from kaiki.data.formats.content import Content
from kaiki.data.formats.header import HEAD_ROWS, Header, find_header, head, missing_header
from kaiki.data.formats.rows import Sorter
from kaiki.data.notation.numbers import Clues
from kaiki.data.options import ReadOptions
from kaiki.data.table import row_place
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import listed, match
from kaiki.text import Text

MAX_UNPACKED = 2**30
MAX_SHEET_CELLS = 50_000_000
_FAILURES = (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def open_workbook(content: Content) -> fastexcel.ExcelReader:
    data = content.whole()
    with _reading(content):
        if data.startswith(b"PK"):
            _refuse_too_large(content, zipfile.ZipFile(io.BytesIO(data)))
        return fastexcel.read_excel(data)


@contextmanager
def _reading(content: Content) -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        raise content.unreadable(error) from None


class WorkbookBody(Body):
    form = Form.CELLS

    def __init__(self, content: Content, wanted: Collection[str], options: ReadOptions) -> None:
        self._content, self.name = content, content.name
        self._book = open_workbook(content)
        with _reading(content):
            self._sheet, self._text, header = self._choose_sheet(wanted, options)
        self.names, self.first_number = header.names, header.first_data_row + 1
        below = self._text.slice(header.first_data_row, HEAD_ROWS).fill_null("").iter_rows()
        self._sample = list(filter(any, head(below, None)))
        self.clues = Clues.among(self._sample)
        self.findings = header.findings(list(map(row_place, range(header.first_data_row))))
        if len(self._book.sheet_names) > 1:
            message = Text("The sheet “{sheet}” was read.", sheet=self._sheet)
            self.findings = [Finding("sheet", message), *self.findings]

    def parts(self, request: Request) -> Sequence[Part]:
        return [lambda: [Sorter(self.names, self._sample, request).grid(self._cells)]]

    @cached_property
    def _cells(self) -> pl.DataFrame:
        first = self.first_number - 1
        with _reading(self._content):
            numbers = self._load(self._sheet, "float").to_polars()
        columns = map(_exact, self._text[first:], numbers[first:])
        return pl.DataFrame({str(index): column for index, column in enumerate(columns)})

    def _load(self, name: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        return self._book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    def _choose_sheet(
        self, wanted: Collection[str], options: ReadOptions
    ) -> tuple[str, pl.DataFrame, Header]:
        """The one visible sheet whose header holds most of the wanted names."""
        given = options.header_row
        best: list[str] = []
        best_score, chosen = (False, False, -1.0, False), None
        for name in self._named(options.sheet):
            try:
                sheet = self._load(name, "string")
            except fastexcel.FastExcelError:
                if len(self._named(options.sheet)) == 1:
                    raise
                continue  # a chart has a tab but no cells
            text = sheet.to_polars()
            cells = text.head(HEAD_ROWS + (given or 0)).fill_null("").iter_rows()
            rows = head(cells, given)
            if not (header := find_header(rows, wanted, None if given is None else given - 1)):
                continue
            has_rows = header.first_data_row < len(rows)
            is_table = sum(map(bool, header.names)) > 1
            score = (sheet.visible == "visible", has_rows, header.matches, is_table)
            if score > best_score:
                best, best_score, chosen = [name], score, (name, text, header)
            elif score == best_score:
                best.append(name)
        if chosen is None:
            raise missing_header(self._content, given)
        if len(best) > 1:
            message = Text(
                "More than one sheet of {file} could be meant: {sheets}. Choose one with --sheet.",
                file=self._content.name,
                sheets=listed(best),
            )
            raise KaikiError("ambiguous_sheet", message)
        return chosen

    def _named(self, sheet: str | int | None) -> list[str]:
        names = self._book.sheet_names
        if sheet is None:
            return names
        by_position = {str(position): name for position, name in enumerate(names, 1)}
        if name := match(str(sheet), names) or by_position.get(str(sheet)):
            return [name]
        message = Text(
            "{file} has no sheet named “{sheet}”. Its sheets are: {sheets}.",
            file=self._content.name,
            sheet=sheet,
            sheets=listed(names),
        )
        raise KaikiError("unknown_sheet", message)


def _exact(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """The cells as text, with the digits that fastexcel rounds away when it writes a number."""
    cell, number = pl.col("text"), pl.col("number")
    return (
        pl.DataFrame({"text": text, "number": numbers})
        .select(
            pl.when(cell.cast(pl.Float64, strict=False) != number)
            .then(number.cast(pl.String))
            .when(number.is_not_null() & cell.is_in(["true", "false"]))
            .then(cell.str.to_titlecase())
            .otherwise(cell.str.replace(r"^1899-12-3[01] (.{8})$|^(.{10}) 00:00:00$", "${1}${2}"))
        )
        .to_series()
    )


def _refuse_too_large(content: Content, archive: zipfile.ZipFile) -> None:
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
        raise content.too_large(MAX_UNPACKED)
    for part in archive.infolist():
        if not re.search(r"worksheets/[^/]+\.xml$", part.filename):
            continue
        # A sheet is held as a full rectangle, so one stray cell far away can exhaust the memory.
        with archive.open(part) as stream:
            start = stream.read(2**22)
            if _area(_DIMENSION.findall(start)[:1] or [(b"XFD", b"1048576")]) <= MAX_SHEET_CELLS:
                continue
            corners = _corners(start)  # the stated range also covers cells that are only formatted
            while chunk := stream.read(2**22):
                corners += _corners(start[-64:] + (start := chunk))
        if _area(corners) > MAX_SHEET_CELLS:
            message = Text(
                "A sheet of {file} spans more than {limit} cells. Delete stray cells far from the"
                " table, or save it as CSV.",
                file=content.name,
                limit=MAX_SHEET_CELLS,
            )
            raise KaikiError("too_large", message)


def _corners(xml: bytes) -> list[tuple[bytes, bytes]]:
    cells = _FILLED_CELL.findall(xml)
    return [max(cells, key=lambda cell: (len(cell[0]), cell[0])), cells[-1]] if cells else []


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """The size of the rectangle from A1 that holds these cells, given as letters and a row."""
    widths = (sum((c - 64) * 26**i for i, c in enumerate(letters[::-1])) for letters, _ in cells)
    return max(widths, default=0) * max((int(row) for _, row in cells), default=0)
