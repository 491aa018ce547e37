"""CSV, TSV and space-aligned text."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl

from kaiki.data.body import Grid, ValueLabels
from kaiki.data.cells import PADDING, is_text, is_value, matching
from kaiki.data.content import Content, decode, is_utf8, whole_lines
from kaiki.data.dialect import Layout, find_layout, line_place, records, split_lines
from kaiki.data.header import missing_header, refuse_too_wide
from kaiki.data.numbers import Clues, may_hide_thousands
from kaiki.data.options import ReadOptions
from kaiki.data.rows import NOTE
from kaiki.data.table import Rows
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text

_HEAD_BYTES = 2**18
_LONGEST_HEAD = 2**24
_NOT_A_TABLE = re.compile(r"\s*(%PDF|<\?xml|<!doctype|<html|<table|\[?\s*\{\s*\")", re.IGNORECASE)


class DelimitedBody:
    """Polars parses a regular file. Any other is first rewritten as one, line for line."""

    declares_types = False
    value_labels: Mapping[int, ValueLabels] = {}

    def __init__(self, content: Content, wanted: Collection[str], options: ReadOptions) -> None:
        self._content, self._options = content, options
        self._data: Path | bytes = content.data
        self._findings: list[Finding] = []
        text = self._head()
        if text.count("\0") > len(text) / 4 or _NOT_A_TABLE.match(text):
            message = Text(
                "{file} is not a table in a format that kaiki reads. Save it as CSV or xlsx, or"
                " name its encoding with --encoding.",
                file=content.name,
            )
            raise KaikiError("bad_file", message)
        if (layout := find_layout(text, wanted, options.header_row)) is None:
            raise missing_header(content, options.header_row)
        self._layout = layout
        self._findings += layout.header.findings([line_place(line) for line in layout.lines])
        self.names = layout.header.names
        self.clues = Clues.among(layout.sample, semicolons=layout.separator == ";")
        self._separator, self._skipped = layout.separator, layout.first_line - 1
        self._is_tidy = False
        if layout.aligned or re.search(rf'\r(?!\n)|(^|\n|{re.escape(layout.separator)}) +"', text):
            self._tidy()

    def _head(self) -> str:
        size = _HEAD_BYTES + 200 * (self._options.header_row or 0)
        head = self._content.head(min(size, _LONGEST_HEAD))
        if len(head) == size and head.count(b"\n") < 100:
            head = self._content.head(size := _LONGEST_HEAD)
        if len(head) >= min(size, _LONGEST_HEAD):
            if not whole_lines(head):
                refuse_too_wide(len(head))
            head = whole_lines(head)
        if self._options.encoding is None and is_utf8(head):
            return head.decode("utf-8-sig")
        text = self._decode()
        self._data = text.encode(errors="replace")
        return text if len(text) <= size else text[: max(map(text[:size].rfind, "\r\n")) + 1]

    def _decode(self) -> str:
        text, encoding = decode(self._content, self._options.encoding)
        if encoding != "utf-8" and self._options.encoding is None:
            message = Text(
                "The file was read in the encoding {encoding}. Use --encoding if its text looks"
                " wrong.",
                encoding=encoding,
            )
            self._findings.append(Finding("encoding", message))
        return text

    def load(self, needed: Collection[int], verbatim: Collection[int]) -> Grid:
        frame = self._parse(verbatim)
        if frame is None:
            frame = self._parse(range(self._layout.width))
        if frame is None and not self._is_tidy:
            self._tidy()
            return self.load(needed, verbatim)
        if frame is None:
            raise self._content.unreadable("CSV")
        columns = dict(enumerate(frame.get_columns()))
        lines = _Lines(self._layout.first_line, columns.values())
        short_rows = self._short_rows(columns[frame.width - 1], lines)
        return Grid(columns, frame.height, lines.place, tuple(self._findings), short_rows)

    def _parse(self, verbatim: Collection[int]) -> pl.DataFrame | None:
        """Every column, since polars overlooks a long row when it is asked for only some."""
        schema: dict[str, pl.DataType] = {}
        null_values: dict[str, str] = {}
        repetitive = []
        for index in range(self._layout.width):
            sample = [row[index] for row in self._layout.sample if index < len(row)]
            if index not in verbatim and self._is_plain(sample):
                schema[str(index)] = pl.Float64()
                null_values |= {str(index): "NA"} if "NA" in sample else {}
            else:
                schema[str(index)] = pl.String()
                repetitive += [index] * (4 * len(set(sample)) < 3 * len(sample))
        # A cast batch by batch is quicker than having the parser make the codes.
        coded = [pl.nth(index).cast(pl.Categorical(pl.Categories.random())) for index in repetitive]
        try:
            cells = pl.scan_csv(
                self._data,
                has_header=False,
                separator=self._separator,
                skip_lines=self._skipped,
                schema=schema,
                null_values=null_values or None,
                missing_columns="insert",
                truncate_ragged_lines=False,
                raise_if_empty=False,
                glob=False,
            )
            return cells.with_columns(coded).collect(engine="streaming")
        except pl.exceptions.PolarsError:
            return None

    def _is_plain(self, sample: list[str]) -> bool:
        cells = pl.Series([cell for cell in sample if cell not in ("", "NA")], dtype=pl.String)
        if cells.is_empty() or cells.cast(pl.Float64, strict=False).has_nulls():
            return False
        doubtful = self.clues.favour_comma and may_hide_thousands(cells)
        return not doubtful and self._options.decimal != "comma"

    def _short_rows(self, last: pl.Series, lines: "_Lines") -> Rows:
        """Polars fills a short row with blanks, so its line has to be looked at."""
        rows = last.is_null().arg_true().to_numpy().astype(np.intp)
        if not rows.size:
            return rows
        ending = pl.col("line").str.strip_chars_end(" \r").str.strip_suffix('""')
        full = ending.str.strip_suffix("NA").str.strip_chars_end(" ").str.ends_with(self._separator)
        quoted = ending.str.ends_with('"NA"')
        ends = pl.scan_lines(self._data, name="line", glob=False).select(full | quoted).collect()
        last_lines = lines.number(rows + 1) - 1 - self._layout.first_line + self._skipped
        is_full = ends.to_series().gather(np.minimum(last_lines, ends.height - 1))
        return rows[np.flatnonzero(~is_full)]

    def _tidy(self) -> None:
        as_read = self._data is self._content.data
        text = self._decode() if as_read else self._data.decode()  # type: ignore[union-attr]
        tidy = io.BytesIO()
        with io.TextIOWrapper(tidy, "utf-8", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerows(_checked_rows(text, self._layout))
            stream.flush()
            self._data = tidy.getvalue()
        self._separator, self._skipped, self._is_tidy = ",", 0, True


class _Lines:
    """The line of each row, which is further down after cells that hold line breaks."""

    def __init__(self, first: int, columns: Collection[pl.Series]) -> None:
        self._first = first
        breaks = [np.empty(0, np.intp)]
        for column in filter(is_text, columns):
            if (rows := matching(column, "\n")).size:
                counts = column.gather(rows).cast(pl.String).str.count_matches("\n")
                breaks.append(np.repeat(rows, counts.to_numpy()))
        self._breaks = np.sort(np.concatenate(breaks))

    def number(self, rows: Rows) -> Rows:
        return self._first + rows + np.searchsorted(self._breaks, rows)

    def place(self, row: int) -> Text:
        return line_place(int(self.number(np.array([row]))[0]))


def _checked_rows(text: str, layout: Layout) -> Iterator[list[str]]:
    lines = split_lines(text)
    for _ in range(layout.first_line - 1):
        next(lines, None)
    has_numbers = all(any(map(is_value, row)) for row in layout.sample[:3])
    for number, fields in records(lines, layout.separator, layout.first_line):
        n_fields = len(fields)
        if n_fields == layout.width or (n_fields < layout.width and not layout.aligned):
            yield fields
        elif not any(field.strip(PADDING) for field in fields):
            yield []
        elif NOTE.match(fields[0]) and not is_value(fields[-1]):
            yield [layout.separator.join(fields)]  # a sentence, split at its commas or spaces
        elif has_numbers and not any(map(is_value, fields)):
            yield [layout.separator.join(fields)]
        else:
            raise _uneven_row(number, n_fields, layout)


def _uneven_row(number: int, n_fields: int, layout: Layout) -> KaikiError:
    values = {"number": number, "fields": n_fields, "width": layout.width}
    if n_fields > layout.width:
        message = Text(
            "There are {fields} fields in line {number}, but the table has {width} columns. Remove"
            " the extra separator, or put quotation marks around the cell that holds it.",
            **values,
        )
        return KaikiError("long_row", message)
    message = Text(
        "Only {fields} of the {width} columns are filled in line {number}, and spaces do not show"
        " which are empty. Write NA in the empty cells.",
        **values,
    )
    return KaikiError("short_row", message)
