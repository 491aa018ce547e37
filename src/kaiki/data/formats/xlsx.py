"""What the XML of an xlsx tells that calamine does not: sizes, filters, formats and formulas."""

import re
import zipfile
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from kaiki.data.formats.content import Content
from kaiki.errors import KaikiError
from kaiki.text import Text

MAX_UNPACKED = 2**30
MAX_SHEET_CELLS = 50_000_000
_SHEET = re.compile(r"worksheets/[^/]+\.xml$")
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_STYLED_CELL = re.compile(rb'c r="([A-Z]{1,3})\d+" s="(\d+)"(?: t="n")?>')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,9}):[A-Z]{1,3}(\d{1,9})"')
_HIDDEN_ROW = re.compile(rb' hidden="(?:1|true)"')
_FORMULA_END = re.compile(rb"(?:/f>|<f [^<>]*/>)(?:<v ?/>|<v></v>)?</c>")
_CELL_START = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"(?![^>]* t="str")')
_BUILT_IN_PERCENT = {"9", "10"}
_FIRST_CELLS = 2**18  # bytes of XML


class Extras(NamedTuple):
    """Of one sheet. Columns are counted from 0."""

    percent: Collection[int] = ()  # the columns whose first numbers are shown as percentages
    unsaved: Mapping[int, int] = {}  # in each column, the last row with a formula but no value
    merged: Sequence[tuple[int, int, int]] = ()  # the column, and the first and the last row
    n_hidden: int = 0  # rows that a filter hides


def read_extras(archive: zipfile.ZipFile, sheet: str) -> Extras:
    xml = _sheet_xml(archive, sheet)
    start, end = max(xml.find(b"sheetData>"), 0), xml.rfind(b"sheetData>")
    styles = _percent_styles(archive)
    cells = _STYLED_CELL.findall(xml, start, start + _FIRST_CELLS) if styles else []
    unsaved = {}
    for formula in _FORMULA_END.finditer(xml) if b"</f>" in xml else ():
        if cell := _CELL_START.match(xml, xml.rfind(b"<c ", 0, formula.start())):
            unsaved[_column(cell[1])] = int(cell[2])
    is_filtered = b"autoFilter" in xml[end:] or b"tablePart" in xml[end:]
    return Extras(
        {_column(letters) for letters, style in set(cells) if int(style) in styles},
        unsaved,
        [(_column(at), int(top) - 1, int(low) - 1) for at, top, low in _MERGED.findall(xml, end)],
        len(_HIDDEN_ROW.findall(xml, start, end)) if is_filtered else 0,
    )


def _percent_styles(archive: zipfile.ZipFile) -> set[int]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT | {
        each.get("numFmtId", "")
        for each in styles.iterfind(".//{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|\\.', "", each.get("formatCode", ""))  # in quotes it is a letter
    }
    cells = styles.iterfind("{*}cellXfs/{*}xf")
    return {at for at, style in enumerate(cells) if style.get("numFmtId") in formats}


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return archive.read("xl/" + target.removeprefix("/").removeprefix("xl/"))


def refuse_too_large(content: Content, archive: zipfile.ZipFile) -> None:
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
        raise content.too_large(MAX_UNPACKED)
    for part in archive.infolist():
        if not _SHEET.search(part.filename):
            continue
        # A sheet is held as a full rectangle, so one stray cell far away can exhaust the memory.
        with archive.open(part) as stream:
            start = stream.read(2**16)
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
    widths = (_column(letters) + 1 for letters, _ in cells)
    return max(widths, default=0) * max((int(row) for _, row in cells), default=0)


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1
