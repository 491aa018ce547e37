"""The XML inside an xlsx or ods, for what fastexcel does not tell or do."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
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
_ERROR = re.compile(
    rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>]* t="e"[^<>]*>(?:<f[^<]*(?:</f>)?)?<v>(#[!-;=-~]{1,20})<'
)
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,9}):[A-Z]{1,3}(\d{1,9})"')
_ODS_TIME = re.compile(rb'office:time-value="([^"]*)"')


class SheetScan(NamedTuple):
    """Of a sheet of an xlsx. Columns and rows are counted from 0."""

    n_values: int | None = None  # unknown if any is TRUE or FALSE, which would pass for a number
    errors: Sequence[tuple[int, int, str]] = ()  # the column, the row and what it shows
    merged: Sequence[tuple[int, int, int]] = ()  # the column, the first row and that after the last


def is_zip(data: bytes) -> bool:
    return data.startswith(b"PK")


def prepared(content: Content) -> bytes:
    """A workbook that is not too large. Times in an ods become text, or they would be blank."""
    if not is_zip(data := content.whole()):
        return data
    _refuse_too_large(content, archive := _open(data))
    if "content.xml" not in archive.namelist():
        return data
    xml, n_times = _ODS_TIME.subn(_time_as_text, archive.read("content.xml"))
    return _repacked(archive, {"content.xml": xml}) if n_times else data


def first_rows(data: bytes, n_rows: int) -> bytes | None:
    """An xlsx with its sheets cut short, if any is long. fastexcel parses a sheet only whole."""
    if not is_zip(data):
        return None
    archive = _open(data)
    heads = {}
    for name in filter(_SHEET.search, archive.namelist()):
        with archive.open(name) as stream:
            xml = b""
            while xml.count(b"</row>") < n_rows and (more := stream.read(len(xml) + 2**18)):
                xml += more
            if stream.read(1):
                heads[name] = xml.rpartition(b"</row>")[0] + b"</row></sheetData></worksheet>"
    return _repacked(archive, heads) if heads else None


def scan_sheet(data: bytes, name: str) -> SheetScan:
    if not is_zip(data) or "xl/workbook.xml" not in (archive := _open(data)).namelist():
        return SheetScan()
    xml = _sheet_xml(archive, name)
    errors = _ERROR.findall(xml) if b' t="e"' in xml else []
    merged = _MERGED_DOWN.findall(xml, xml.rfind(b"sheetData>"))
    return SheetScan(
        None if b' t="b"' in xml or b" t='" in xml else xml.count(b"</v>") + xml.count(b"</is>"),
        [(_column(letters), int(row) - 1, error.decode()) for letters, row, error in errors],
        [(_column(letters), int(top) - 1, int(end)) for letters, top, end in merged],
    )


def _time_as_text(time: re.Match[bytes]) -> bytes:
    """PT36H00M00S is 36:00:00."""
    return b'office:string-value="%b"' % time[1].translate(bytes.maketrans(b"HM", b"::"), b"PTS")


def _open(data: bytes) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(data))


def _repacked(archive: zipfile.ZipFile, changed: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        for name in dict.fromkeys(archive.namelist()):
            if name.endswith((".xml", ".rels", "mimetype")):
                new.writestr(name, changed.get(name) or archive.read(name))
    return packed.getvalue()


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return archive.read("xl/" + target.removeprefix("/").removeprefix("xl/"))


def _refuse_too_large(content: Content, archive: zipfile.ZipFile) -> None:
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
