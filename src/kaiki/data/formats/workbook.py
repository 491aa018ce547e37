"""Excel and OpenDocument workbooks: opening one, and choosing its sheet."""

import io
import zipfile
import zlib
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from kaiki.data.formats import xlsx
from kaiki.data.formats.body import Body, Part, Request
from kaiki.data.formats.content import Content
from kaiki.data.formats.header import HEAD_ROWS, Header, find_header, head, missing_header
from kaiki.data.formats.rows import Sorter
from kaiki.data.formats.sheet import Sheet
from kaiki.data.notation.marks import marks_among
from kaiki.data.options import ReadOptions
from kaiki.data.places import Places
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import listed, match
from kaiki.text import Plural, Text

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, OSError, EOFError)
_DAMAGE_OF_PARTS = (KeyError, RuntimeError)  # one is lacking, or has a password
_row = Places(by_line=False, files={})


class Workbook:
    def __init__(self, content: Content) -> None:
        self.content, data = content, content.whole()
        self._archive, self._is_xls = None, not data.startswith(b"PK")
        with content.reading(*_DAMAGE, *_DAMAGE_OF_PARTS):
            if not self._is_xls:
                xlsx.refuse_too_large(content, archive := zipfile.ZipFile(io.BytesIO(data)))
                _refuse_other_kinds(content, archive)
                self._archive = archive if "xl/workbook.xml" in archive.namelist() else None
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.names = self._book.sheet_names
        sheets = [
            each for each in self._book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet
        ]
        self.visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        self.hidden = [each.name for each in sheets if each.name not in self.visible]

    def sheet(self, name: str) -> Sheet:
        with self.content.reading(*_DAMAGE, *_DAMAGE_OF_PARTS), ThreadPoolExecutor(1) as pool:
            # Asked for the merged cells of an xlsx, calamine would parse it twice.
            extras = self._archive and pool.submit(xlsx.read_extras, self._archive, name)
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=self._is_xls)
            ranges = sheet.merged_cell_ranges if self._is_xls else []
            merged = [(left, top, bottom) for (top, left), (bottom, _) in ranges]
            return Sheet(sheet, extras.result() if extras else xlsx.Extras(merged=merged))

    def named(self, sheet: str | int) -> str:
        by_position = {str(position): name for position, name in enumerate(self.names, 1)}
        if name := match(str(sheet), self.names) or by_position.get(str(sheet)):
            return name
        message = Text(
            "{file} has no sheet named “{sheet}”. Its sheets are: {sheets}.",
            file=self.content.name,
            sheet=sheet,
            sheets=listed(self.names),
        )
        raise KaikiError("unknown_sheet", message)


def _refuse_other_kinds(content: Content, archive: zipfile.ZipFile) -> None:
    names = archive.namelist()
    kind = archive.read("mimetype") if "mimetype" in names else b""
    if "word/document.xml" in names or b"opendocument.text" in kind:
        raise content.not_a_table(Text("a word processor's document"))
    if "ppt/presentation.xml" in names or b"opendocument.presentation" in kind:
        raise content.not_a_table(Text("a presentation"))
    if not any(name.startswith("xl/") or name == "content.xml" for name in names):
        raise content.not_a_table(Text("a zip archive ({files})", files=listed(names)))


class WorkbookBody(Body):
    has_notes = True

    def __init__(self, content: Content, wanted: Collection[str], options: ReadOptions) -> None:
        book, self.name, self.size = Workbook(content), content.name, content.size
        self._sheet, self._header = sheet, header = _choose_sheet(book, wanted, options)
        self.first_number = header.first_data_row + 1
        rows = sheet.head(header.first_data_row + HEAD_ROWS)[header.first_data_row :]
        self._sample = list(filter(any, head(rows, None)))
        self.names = header.names(wanted, self._sample)
        self.marks = marks_among(sheet.typed_as_text(header.first_data_row, HEAD_ROWS), "\t")
        self.findings = header.findings(_row, range(1, self.first_number))
        if len(book.names) > 1:
            message = Text("The sheet “{sheet}” was read.", sheet=sheet.name)
            self.findings = [Finding("sheet", message), *self.findings]
        extras = sheet.extras
        self.refusals = {
            name: _unsaved_formula(name, row)
            for at, name in enumerate(self.names.unique, sheet.left)
            if (row := extras.unsaved.get(at, 0)) >= self.first_number
        }
        filled = sheet.fill_merged(header.first_data_row)
        merged = [name for at, name in enumerate(self.names.unique) if name and at in filled]
        self.findings = [*self.findings, *_remarks(extras.n_hidden, merged)]

    def parts(self, request: Request) -> Sequence[Part]:
        sorter = Sorter(self._header, self.names.unique, self._sample, request)
        columns = self._sheet.columns(self._header.first_data_row)
        return [lambda: [sorter.grid(columns, {})]] if columns else []


def _choose_sheet(
    book: Workbook, wanted: Collection[str], options: ReadOptions
) -> tuple[Sheet, Header]:
    """The one visible sheet whose header holds most of the wanted names."""
    given, named = options.header_row, options.sheet
    best: list[str] = []
    best_score, chosen = (False, -1.0, False), None
    for names in (book.visible, book.hidden) if named is None else ([book.named(named)],):
        for name in names if chosen is None else ():
            sheet = book.sheet(name)
            rows = head(sheet.head(HEAD_ROWS + (given or 0)), given)
            if not (header := find_header(rows, wanted, None if given is None else given - 1)):
                continue
            is_table = sum(bool(own[0]) for own in header.titles) > 1
            score = (header.first_data_row < len(rows), header.matches(wanted), is_table)
            if score > best_score:
                best, best_score, chosen = [name], score, (sheet, header)
            elif score == best_score:
                best.append(name)
    if len(best) > 1:
        message = Text(
            "More than one sheet of {file} could be meant: {sheets}. Choose one with --sheet.",
            file=book.content.name,
            sheets=listed(best),
        )
        raise KaikiError("ambiguous_sheet", message)
    if chosen is None and given is None and named is not None:
        message = Text(
            "The sheet “{sheet}” of {file} is empty. Its sheets are: {sheets}.",
            sheet=book.named(named),
            file=book.content.name,
            sheets=listed(book.names),
        )
        raise KaikiError("no_rows", message)
    if chosen is None and given is None:
        raise KaikiError("no_rows", Text("Every sheet of {file} is empty.", file=book.content.name))
    if chosen is None:
        raise missing_header(book.content, given)
    return chosen


def _unsaved_formula(column: str, row: int) -> KaikiError:
    message = Text(
        "The column “{column}” has formulas whose values were not saved, as in {place}. Open the"
        " workbook in a spreadsheet program and save it again.",
        column=column,
        place=_row(row),
    )
    return KaikiError("bad_cell", message)


def _remarks(n_hidden: int, merged: Sequence[str]) -> list[Finding]:
    findings = []
    if n_hidden:
        message: Text = Plural(
            "{n:,} row hidden by the sheet's filter was read too. Use --where to leave rows out.",
            "{n:,} rows hidden by the sheet's filter were read too. Use --where to leave rows out.",
            n=n_hidden,
        )
        findings.append(Finding("hidden_rows", message))
    if merged:
        message = Text(
            "In these columns, a cell merged over several rows was read in each of them:"
            " {columns}.",
            columns=listed(merged),
        )
        findings.append(Finding("merged_cells", message))
    return findings
