"""Choosing the reader for a path or a table. Each is imported only when it is needed."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from kaiki.data.content import Content, open_content
from kaiki.data.frames import FrameSource
from kaiki.data.options import ReadOptions
from kaiki.data.table import Source

if TYPE_CHECKING:
    from kaiki.data.body import Body

# The first bytes decide, since names often lie: many an .xls is tab-separated text.
_SIGNATURES = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "arrow",
    b"\xff\xff\xff\xff": "arrow stream",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    b"HEADER RECORD*******LIB": "xport",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
}
_SUFFIXES = {".dta": "dta", ".por": "por", ".parquet": "parquet"}
_FOR_ANY_FILE = {"where", "case", "keep_totals", "keep_na"}
_FOR_CELLS = {*_FOR_ANY_FILE, "header_row", "decimal", "date_order"}
_NO_OPTIONS = ReadOptions()


def open_source(
    data: object,
    wanted: Collection[str] = (),
    options: ReadOptions = _NO_OPTIONS,
    *,
    every_row: bool = False,
) -> Source:
    """Open a path ("-" is standard input), a table or a dict of columns.

    `wanted` holds column names as they were typed, which show the sheet, separator and header.
    `every_row`, for prediction, keeps total rows and rows whose cells are all blank.
    """
    if not isinstance(data, str | os.PathLike):
        return FrameSource(data, options)
    from kaiki.data.files import FileSource

    content = open_content(os.fsdecode(data))
    return FileSource(content, _open_body(content, wanted, options), options, every_row)


def _open_body(content: Content, wanted: Collection[str], options: ReadOptions) -> Body:
    start = content.head(32)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    kind = next(signed, _SUFFIXES.get(content.suffix, "text"))
    if kind == "text":
        from kaiki.data.delimited import DelimitedBody

        options.allow_only({*_FOR_CELLS, "encoding"}, content.name)
        return DelimitedBody(content, wanted, options)
    if kind == "workbook":
        from kaiki.data.workbook import WorkbookBody

        options.allow_only({*_FOR_CELLS, "sheet"}, content.name)
        return WorkbookBody(content, wanted, options)
    from kaiki.data.typed_files import open_columnar, open_statistical

    if kind in ("parquet", "arrow", "arrow stream"):
        options.allow_only(_FOR_ANY_FILE, content.name)
        return open_columnar(content, kind)
    options.allow_only(_FOR_ANY_FILE | ({"encoding"} if kind != "por" else set()), content.name)
    return open_statistical(content, kind, options)
