"""From blocks of UTF-8 text to grids.

Polars misreads loose quoting and overlooks a long row, so the lines are measured first, and those
of an irregular block are rewritten as regular ones.
"""

import csv
import io
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from kaiki.data.formats.dialect import Dialect, OpenQuote, records
from kaiki.data.formats.footnotes import is_note
from kaiki.data.formats.grid import Fault, Grid, RowKind
from kaiki.data.formats.measuring import Lines, count, measure
from kaiki.data.formats.rows import Sorter
from kaiki.data.formats.scanning import parse, plain_form, scan
from kaiki.data.notation.words import PADDING, is_value
from kaiki.text import Text

MAX_LINE = 2**24
# Text to be parsed starts with the end of the line before. Polars would drop empty lines at the
# very start, and take some first bytes for a sign of compression.
_LEAD = b"\n"
_LONGEST_RETREAT = 2**16
_SPACE = ord(" ")
_TIDY = ","  # the separator of rewritten lines


class _Unparsable(Exception):
    def __init__(self, code: str, line: int, message: Text | None) -> None:
        self.fault = Fault(code, line, message)


class Parser:
    """It is sent to workers, so it keeps what the first rows show and not the rows themselves."""

    def __init__(self, layout: Dialect, sorter: Sorter) -> None:
        self._sorter, self.request = sorter, sorter.request
        self._separator, self._aligned, self._width = layout.separator, layout.aligned, layout.width
        self._has_numbers = all(any(map(is_value, row)) for row in layout.sample[:3])
        self._plain = {
            at: form
            for at, name in enumerate(sorter.names)
            if name in self.request.needed and name not in self.request.verbatim
            if (form := plain_form(layout.cells(at), self.request.marks))
        }

    def grids(self, blocks: Iterable[tuple[bytes, bool]]) -> Iterator[Grid]:
        """The blocks start at a line end, and are cut anywhere. A grid with a fault is last."""
        rest = b""
        try:
            for block, is_last in blocks:
                end = len(block) if is_last else _end_of_lines(block)
                if end or (is_last and rest):
                    text = rest + block[:end]  # no copy of a part that came in one block
                    if not text.startswith(_LEAD):  # lines end in a lone return
                        text = _LEAD + text[1:]
                    if is_last and not text.endswith(b"\n"):
                        text += b"\n"
                    grid, rest = self._parse(text, is_last)
                    rest = _LEAD + rest
                    if grid.height or grid.n_empty:
                        yield grid
                if len(rest := rest + block[end:]) > MAX_LINE:
                    raise _line_too_long()
        except _Unparsable as error:
            yield Grid(self.request.file, fault=error.fault)

    def _parse(self, text: bytes, is_last: bool) -> tuple[Grid, bytes]:
        """A grid of the rows that end in this text, and the start of one that does not."""
        if text.isspace() and not (self.request.every_row and (self._width == 1 or b"\t" in text)):
            n_lines = max(text.count(b"\n"), text.count(b"\r") + 1) - 1
            return Grid(self.request.file, n_empty=n_lines), b""
        end = len(text) if is_last or self._aligned else _end_of_quotes(text)
        if (lines := self._regular(text[:end])) is None:
            tidy, rest = self._tidy(text, is_last)
            lines = measure(tidy, _TIDY)
            assert lines is not None
        else:
            rest = text[end:]
        if not lines.n_fields.size:
            return Grid(self.request.file), rest
        width, shown = self._width, None
        if self.request.shows_cells:
            shown = list(parse(lines, width, dict.fromkeys(range(width), pl.String)).values())
        odd = {RowKind.SHORT: lines.n_fields < width, RowKind.LONG: lines.n_fields > width}
        kinds = {kind: np.flatnonzero(rows) for kind, rows in odd.items()}
        return self._sorter.grid(scan(lines, width, self._plain), kinds, lines.breaks, shown), rest

    def _regular(self, text: bytes) -> Lines | None:
        """The lines, unless they need rewriting or some row has to be looked at."""
        if not text.endswith(b"\n") or not _is_utf8(text):
            return None
        if not self._aligned:
            lines = measure(text, self._separator)
            return lines if lines and (lines.n_fields <= self._width).all() else None
        single = _single_spaced(text, is_wide=self._separator != " ")
        lines = measure(single, " ") if single else None
        return lines if lines and (lines.n_fields == self._width).all() else None

    def _tidy(self, data: bytes, is_last: bool) -> tuple[bytes, bytes]:
        """The whole rows as regular lines, and the start of one that goes on."""
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        try:
            lines, is_cut = list(io.StringIO(data[1:].decode())), False
        except UnicodeDecodeError as error:  # a fault above it comes first
            good = data[1 : data.rfind(b"\n", 0, error.start + 1) + 1]
            lines, is_cut = list(io.StringIO(good.decode())), True
        tidy, rest = io.StringIO(), ""
        try:
            csv.writer(tidy, delimiter=_TIDY, lineterminator="\n").writerows(self._rows(lines))
        except OpenQuote as quote:
            if not quote.ran_out or (is_last and not is_cut):
                message = Text(
                    "A cell that starts at {place} has no end. Close or remove its quotation mark."
                )
                raise _Unparsable("bad_quote", quote.line, message) from None
            rest = "".join(lines[quote.line :])
        if is_cut:
            raise _Unparsable("bad_encoding", len(lines), None)
        return _LEAD + tidy.getvalue().encode(), rest.encode()

    def _rows(self, lines: list[str]) -> Iterator[list[str]]:
        for line, fields in records(lines, self._separator, first=0):
            counts = {"fields": len(fields), "width": self._width}
            if len(fields) == self._width or (len(fields) < self._width and not self._aligned):
                yield fields
            elif not any(field.strip(PADDING) for field in fields):
                yield []
            elif self._is_sentence(fields):
                yield [self._separator.join(fields)]
            elif len(fields) < self._width:
                message = Text(
                    "Only {fields} of the {width} columns are filled in {place}, and spaces do not"
                    " show which are empty. Write NA in the empty cells.",
                    **counts,
                )
                raise _Unparsable("short_row", line, message)
            elif self.request.every_row:  # it gets a note in place of a prediction
                yield fields
            else:
                message = Text(
                    "There are {fields} fields in {place}, but the table has {width} columns."
                    " Remove the extra separator, or put quotation marks around the cell that"
                    " holds it.",
                    **counts,
                )
                raise _Unparsable("long_row", line, message)

    def _is_sentence(self, fields: list[str]) -> bool:
        """Whether these are the words of a note, split at its commas or spaces."""
        starts_as_note = is_note([fields[0], fields[-1]])
        return starts_as_note or (self._has_numbers and not any(map(is_value, fields)))


def _line_too_long() -> _Unparsable:
    message = Text(
        "The row at {place} is longer than {limit} MiB. Check that the file is a table.",
        limit=MAX_LINE // 2**20,
    )
    return _Unparsable("too_large", 0, message)


def _is_utf8(text: bytes) -> bool:
    return text.isascii() or "\ufffd" not in text.decode(errors="replace")


def _single_spaced(text: bytes, is_wide: bool) -> bytes | None:
    """With one space between cells and none around a line, unless a cell's own might be lost.

    In a wide table two spaces part the cells, and one belongs to its cell.
    """
    if b"\t" in text or b"\\" in text or (not text.isascii() and "\u3000".encode() in text):
        return None
    codes = np.frombuffer(text, np.uint8)
    is_ink = codes > _SPACE
    if not is_wide and (is_ink[:-1] | is_ink[1:]).all():
        return text
    is_kept = codes != _SPACE
    if is_wide and not (is_kept[1:-1] >= is_ink[:-2] & is_ink[2:]).all():
        return None
    is_kept[1:] |= is_ink[:-1]
    codes = pl.Series(codes).filter(pl.Series(is_kept)).to_numpy()  # quicker than NumPy's way
    ends = np.flatnonzero(codes < _SPACE)[1:]
    if (trailing := ends[codes[ends - 1] == _SPACE] - 1).size:
        codes = np.delete(codes, trailing)
    return None if b'"' in text and len(codes) < len(text) else codes.tobytes()


def _end_of_lines(block: bytes) -> int:
    return (block.rfind(b"\n") + 1) or (block.rfind(b"\r", 0, -1) + 1)


def _end_of_quotes(text: bytes) -> int:
    """The last line end that follows an even number of quotation marks, if one is near."""
    end, is_open = len(text), b'"' in text and count(text, ord('"')) % 2
    while is_open and len(text) - end < _LONGEST_RETREAT:
        start = text.rfind(b"\n", 0, end - 1) + 1
        end, is_open = start, (is_open + text.count(b'"', start, end)) % 2
    return len(text) if is_open else end
