"""Excel and OpenDocument workbooks."""

import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from xml.etree.ElementTree import ParseError

import fastexcel
import polars as pl

from kaiki.data.formats import archives
from kaiki.data.formats.body import Body, Form, Part, Request
from kaiki.data.formats.content import Content
from kaiki.data.formats.header import HEAD_ROWS, Header, find_header, head, missing_header
from kaiki.data.formats.rows import Sorter
from kaiki.data.formats.sheet import Sheet, Workbook
from kaiki.data.formats.spots import Places
from kaiki.data.notation.numbers import Clues
from kaiki.data.options import ReadOptions
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import listed, match
from kaiki.text import Text

_DAMAGE = (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError)


def open_workbook(content: Content, n_rows: int = 1) -> Workbook:
    with _reading(content):
        return Workbook(archives.prepared(content), n_rows)


@contextmanager
def _reading(content: Content) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, EOFError, KeyError, RuntimeError) as error:
        raise content.unreadable(error) from None


class WorkbookBody(Body):
    form = Form.CELLS

    def __init__(self, content: Content, wanted: Collection[str], options: ReadOptions) -> None:
        self._content, self.name = content, content.name
        self._book = open_workbook(content, HEAD_ROWS + (options.header_row or 0))
        with _reading(content):
            first_rows, header = self._choose_sheet(wanted, options)
            self._sheet = Sheet(self._book, first_rows, header.first_data_row)
        self.names, self.first_number = header.names, header.first_data_row + 1
        below = _rows(first_rows.to_polars().slice(header.first_data_row))
        self._sample = list(filter(any, head(below, None)))
        self.clues = Clues.among(self._sample)
        self.findings = header.findings(Places(False, {}), range(1, self.first_number))
        if len(self._book.sheet_names) > 1:
            message = Text("The sheet “{sheet}” was read.", sheet=first_rows.name)
            self.findings = [Finding("sheet", message), *self.findings]

    def parts(self, request: Request) -> Sequence[Part]:
        keys = dict(zip(self._sheet.head, self.keys, strict=True))
        needed = [at for at, key in keys.items() if key in request.needed]
        all_as_text = request.as_typed or request.point_in_doubt
        as_text = [at for at in needed if all_as_text or keys[at] in request.verbatim]
        with _reading(self._content):
            cells, filled = self._sheet.read(needed, as_text)
        if named := [
            name for at, name in zip(keys, self.names, strict=True) if name and at in filled
        ]:
            message = Text(
                "In these columns, a cell merged over several rows was read in each of them:"
                " {columns}.",
                columns=listed(named),
            )
            self.findings = [*self.findings, Finding("merged_cells", message)]
        # A column whose cells all stand below the first rows has no name, and comes last.
        columns = [*(cells.pop(at) for at in keys), *cells.values()]
        frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
        sorter = Sorter([*self.names, *[""] * len(cells)], self._sample, request)
        return [lambda: [sorter.grid(frame)]]

    def _choose_sheet(
        self, wanted: Collection[str], options: ReadOptions
    ) -> tuple[fastexcel.ExcelSheet, Header]:
        """The one visible sheet whose header holds most of the wanted names."""
        given = options.header_row
        best: list[str] = []
        best_score, chosen = (False, False, -1.0, False), None
        for name in self._named(options.sheet):
            try:
                sheet = self._book.head(name)
            except fastexcel.FastExcelError:
                if len(self._named(options.sheet)) == 1:
                    raise
                continue  # a chart has a tab but no cells
            rows = head(_rows(sheet.to_polars()), given)
            if not (header := find_header(rows, wanted, None if given is None else given - 1)):
                continue
            has_rows = header.first_data_row < len(rows)
            is_table = sum(map(bool, header.names)) > 1
            score = (sheet.visible == "visible", has_rows, header.matches, is_table)
            if score > best_score:
                best, best_score, chosen = [name], score, (sheet, header)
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


def _rows(text: pl.DataFrame) -> Iterator[Sequence[str]]:
    return text.fill_null("").iter_rows()
