"""Choosing the reader for each file. One is imported only when it is needed."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import polars as pl

from kaiki import progress
from kaiki.data.formats.body import Body
from kaiki.data.formats.content import Content, no_rows, open_content
from kaiki.data.formats.paths import find_files, folder_values
from kaiki.data.options import ReadOptions
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Plural, Text

# The first bytes decide, since names often lie: many an .xls is tab-separated text.
_SIGNATURES = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"%PDF": "pdf",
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
_FOR_ANY_FILE = {"case", "keep_totals", "keep_na"}


def open_files(
    name: str, wanted: Collection[str], options: ReadOptions, raw: Collection[str]
) -> list[Body]:
    names, bodies = find_files(name), []
    for number, each in enumerate(names):
        if len(names) > 1:
            progress.report(Text("Opening the files"), number, len(names))
        content = open_content(each)
        if len(names) == 1 or content.head(1):  # Spark and its kind leave empty parts
            bodies.append(_open_body(content, wanted, options, raw))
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
        _add_folder_columns(bodies, [folder_values(name, str(body.name)) for body in bodies])
        message = Plural(
            "{n:,} file was read: {files}.",
            "{n:,} files were read as one table: {files}.",
            n=len(names),
            files=names if len(names) <= 4 else [*names[:2], "…", names[-1]],
        )
        first.findings = [Finding("files", message), *first.findings]
    return bodies


def _add_folder_columns(bodies: Sequence[Body], values: Sequence[Mapping[str, str | None]]) -> None:
    for key in dict.fromkeys(key for own in values for key in own):
        cells = pl.Series([own.get(key) for own in values], dtype=pl.String)
        for dtype in (pl.Int64, pl.Float64, pl.Date) if not bodies[0].has_notes else ():
            with suppress(pl.exceptions.PolarsError):
                cells = cells.str.to_date("%Y-%m-%d") if dtype is pl.Date else cells.cast(dtype)
                break
        for number, body in enumerate(bodies):
            if key in values[number] and key not in body.names.unique:
                body.constants = {**body.constants, key: cells.slice(number, 1).alias(key)}


def kind_of(content: Content) -> str:
    start = content.head(32)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    return next(signed, _SUFFIXES.get(content.suffix, "text"))


def _open_body(
    content: Content, wanted: Collection[str], options: ReadOptions, raw: Collection[str]
) -> Body:
    kind = kind_of(content)
    if kind == "pdf":
        raise content.not_a_table(Text("a PDF document"))
    if kind == "text":
        from kaiki.data.formats.delimited import DelimitedBody

        options.allow_only({*_FOR_ANY_FILE, "header_row", "encoding"}, content.name)
        return DelimitedBody(content, wanted, options)
    if kind == "workbook":
        from kaiki.data.formats.workbook import WorkbookBody

        options.allow_only({*_FOR_ANY_FILE, "header_row", "sheet"}, content.name)
        return WorkbookBody(content, wanted, options)
    if kind in ("parquet", "arrow", "arrow stream"):
        from kaiki.data.formats.columnar import open_columnar

        options.allow_only(_FOR_ANY_FILE, content.name)
        return open_columnar(content, kind, wanted)
    from kaiki.data.formats.statistical import open_statistical

    options.allow_only(_FOR_ANY_FILE | ({"encoding"} if kind != "por" else set()), content.name)
    return open_statistical(content, kind, wanted, options.encoding, raw)
