"""What fastexcel does not tell of an xlsx: its size, its error cells and its merged cells."""

import re
import zipfile
from xml.etree import ElementTree

from kaiki.data.formats.content import Content
from kaiki.errors import KaikiError
from kaiki.text import Text

MAX_UNPACKED = 2**30
MAX_SHEET_CELLS = 50_000_000
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_ERROR = re.compile(
    rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>]* t="e"[^<>]*>(?:<f[^<]*(?:</f>)?)?<v>(#[!-;=-~]{1,20})<'
)
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,9}):[A-Z]{1,3}(\d{1,9})"')


def sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    """Empty for a workbook in another format."""
    if "xl/workbook.xml" not in archive.namelist():
        return b""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return archive.read("xl/" + target.removeprefix("/").removeprefix("xl/"))


def error_cells(xml: bytes) -> list[tuple[int, int, str]]:
    """The column and row of each, counted from 0, and what it shows."""
    found = _ERROR.findall(xml) if b' t="e"' in xml else []
    return [(_column(letters), int(row) - 1, error.decode()) for letters, row, error in found]


def merged_rows(xml: bytes) -> list[tuple[int, range]]:
    """The first column and the rows of each merged cell, counted from 0."""
    found = _MERGED_DOWN.findall(xml)
    return [(_column(letters), range(int(top) - 1, int(end))) for letters, top, end in found]


def refuse_too_large(content: Content, archive: zipfile.ZipFile) -> None:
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
    widths = (_column(letters) + 1 for letters, _ in cells)
    return max(widths, default=0) * max((int(row) for _, row in cells), default=0)


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1
