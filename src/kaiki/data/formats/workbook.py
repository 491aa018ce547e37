"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from kaiki.data.formats.body import Body, Form, Part, Request
from kaiki.data.formats.content import Content
from kaiki.data.formats.header import HEAD_ROWS, Header, find_header, head, missing_header
from kaiki.data.formats.rows import Sorter, blank_rows
from kaiki.data.formats.sheet_xml import error_cells, merged_rows, refuse_too_large, sheet_xml
from kaiki.data.formats.spots import Places
from kaiki.data.notation.numbers import Clues
from kaiki.data.options import ReadOptions
from kaiki.data.table import Rows
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import listed, match
from kaiki.text import Text

_FAILURES: tuple[type[Exception], ...] = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
)
_FAILURES += (ParseError, KeyError)


def open_workbook(content: Content) -> fastexcel.ExcelReader:
    data = content.whole()
    with _reading(content):
        if data.startswith(b"PK"):
            refuse_too_large(content, zipfile.ZipFile(io.BytesIO(data)))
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
        with _reading(content), ThreadPoolExecutor(1) as pool:
            # A sheet is parsed for its text and again for its digits: at once, if it is known.
            only, *others = self._named(options.sheet) or [""]
            early = None if others else pool.submit(_numbers, content.whole(), only)
            name, text, header = self._choose_sheet(wanted, options)
            sheet = early.result() if early else _load(self._book, name, "float")
            self._text, self._numbers = text.get_columns(), sheet.to_polars().get_columns()
        self.names, self.first_number = header.names, header.first_data_row + 1
        below = text.slice(header.first_data_row, HEAD_ROWS).fill_null("").iter_rows()
        self._sample = list(filter(any, head(below, None)))
        self.clues = Clues.among(self._sample)
        self.findings = header.findings(Places(False, {}), range(1, self.first_number))
        if len(self._book.sheet_names) > 1:
            message = Text("The sheet “{sheet}” was read.", sheet=name)
            self.findings = [Finding("sheet", message), *self.findings]
        has_gaps = any(cells[header.first_data_row :].has_nulls() for cells in self._text)
        if has_gaps and content.head(2) == b"PK":
            with _reading(content):
                xml = sheet_xml(zipfile.ZipFile(io.BytesIO(content.whole())), name)
            positions = {each.absolute_index: each.index for each in sheet.selected_columns}
            self._show_errors(xml, positions)
            self._fill_merged(xml, positions)

    def parts(self, request: Request) -> Sequence[Part]:
        return [lambda: [Sorter(self.names, self._sample, request).grid(self._cells(request))]]

    def _cells(self, request: Request) -> pl.DataFrame:
        columns = zip(self.keys, self._text, self._numbers, strict=True)
        cells = {
            str(index): _exact(text, numbers) if key in request.needed else text
            for index, (key, text, numbers) in enumerate(columns)
        }
        return pl.DataFrame(cells).slice(self.first_number - 1)

    def _show_errors(self, xml: bytes, positions: Mapping[int, int]) -> None:
        """As a CSV of the sheet would show them. fastexcel leaves them blank."""
        errors = defaultdict(list)
        for column, row, error in error_cells(xml):
            if column in positions and 0 <= row < len(self._text[0]):
                errors[positions[column], error].append(row)
        for (index, error), rows in errors.items():
            self._text[index].scatter(rows, error)

    def _fill_merged(self, xml: bytes, positions: Mapping[int, int]) -> None:
        """A cell merged over several rows belongs to each that has cells of its own."""
        height, blank = len(self._text[0]), blank_rows(self._text)
        sources: dict[int, Rows] = defaultdict(lambda: np.arange(height))
        for column, rows in merged_rows(xml):
            if column in positions and rows.start >= self.first_number - 1:
                sources[positions[column]][rows.start : rows.stop] = rows.start
        filled = []
        for index, source in sorted(sources.items()):
            source[blank] = blank
            if (text := self._text[index][source]).null_count() < self._text[index].null_count():
                self._text[index], self._numbers[index] = text, self._numbers[index][source]
                filled.append(self.names[index])
        if named := list(filter(None, filled)):
            message = Text(
                "In these columns, a cell merged over several rows was read in each of them:"
                " {columns}.",
                columns=listed(named),
            )
            self.findings = [*self.findings, Finding("merged_cells", message)]

    def _choose_sheet(
        self, wanted: Collection[str], options: ReadOptions
    ) -> tuple[str, pl.DataFrame, Header]:
        """The one visible sheet whose header holds most of the wanted names."""
        given = options.header_row
        best: list[str] = []
        best_score, chosen = (False, False, -1.0, False), None
        for name in self._named(options.sheet):
            try:
                sheet = _load(self._book, name, "string")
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


def _load(book: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _numbers(data: bytes, name: str) -> fastexcel.ExcelSheet:
    """With a reader of its own, since one serves one thread."""
    return _load(fastexcel.read_excel(data), name, "float")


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
