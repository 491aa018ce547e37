"""Choosing the reader for a path or a table. Each is imported only when it is needed."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from kaiki import progress
from kaiki.data.content import Content, no_rows, open_content
from kaiki.data.frames import FrameSource, is_instance
from kaiki.data.options import ReadOptions
from kaiki.data.paths import find_files
from kaiki.data.table import Source
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Plural, Text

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
    """Open a file ("-" is standard input), a folder, a pattern, a table or a dict of columns.

    `wanted` holds column names as they were typed, which show the sheet, separator and header.
    `every_row`, for prediction, keeps total rows and rows whose cells are all blank.
    """
    if not isinstance(data, str | os.PathLike):
        options.allow_only({"where"}, Text("a table passed from Python"))
        if not (is_instance(data, "polars", "LazyFrame") or _is_dask(data)):
            return FrameSource(data, options)
    from kaiki.data.source import SplitSource

    if isinstance(data, str | os.PathLike):
        return SplitSource(_open_files(os.fsdecode(data), wanted, options), options, every_row)
    from kaiki.data.lazy import DaskBody, LazyBody

    return SplitSource([DaskBody(data) if _is_dask(data) else LazyBody(data)], options)


def sheet_names(path: str | os.PathLike[str]) -> list[str]:
    """Those of a workbook, in order. Any other file has none."""
    if _kind(content := open_content(os.fsdecode(path))) != "workbook":
        return []
    from kaiki.data.workbook import open_workbook

    return open_workbook(content).sheet_names


def _is_dask(data: object) -> bool:
    return is_instance(data, "dask.dataframe", "DataFrame")


def _open_files(name: str, wanted: Collection[str], options: ReadOptions) -> list[Body]:
    names, bodies = find_files(name), []
    for number, each in enumerate(names):
        if len(names) > 1:
            progress.report(Text("Opening the files"), number, len(names))
        content = open_content(each)
        if len(names) == 1 or content.head(1):  # Spark and its kind leave empty parts
            bodies.append(_open_body(content, wanted, options))
    if not bodies:
        raise no_rows(name)
    first = bodies[0]
    for other in bodies:
        if type(other) is not type(first):
            message = Text(
                "{file} and {other} are in different formats. Name files of one kind.",
                file=first.name,
                other=other.name,
            )
            raise KaikiError("ambiguous_files", message)
    if names != [name]:
        message = Plural(
            "{n:,} file was read: {files}.",
            "{n:,} files were read as one table: {files}.",
            n=len(names),
            files=names if len(names) <= 4 else [*names[:2], "…", names[-1]],
        )
        first.findings = [Finding("files", message), *first.findings]
    return bodies


def _kind(content: Content) -> str:
    start = content.head(32)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    return next(signed, _SUFFIXES.get(content.suffix, "text"))


def _open_body(content: Content, wanted: Collection[str], options: ReadOptions) -> Body:
    kind = _kind(content)
    if kind == "text":
        from kaiki.data.delimited import DelimitedBody

        options.allow_only({*_FOR_CELLS, "encoding"}, content.name)
        return DelimitedBody(content, wanted, options)
    if kind == "workbook":
        from kaiki.data.workbook import WorkbookBody

        options.allow_only({*_FOR_CELLS, "sheet"}, content.name)
        return WorkbookBody(content, wanted, options)
    from kaiki.data.typed_files import ColumnarBody, open_statistical

    if kind in ("parquet", "arrow", "arrow stream"):
        options.allow_only(_FOR_ANY_FILE, content.name)
        return ColumnarBody(content, kind)
    options.allow_only(_FOR_ANY_FILE | ({"encoding"} if kind != "por" else set()), content.name)
    return open_statistical(content, kind, options)
