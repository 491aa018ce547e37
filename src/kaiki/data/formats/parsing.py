"""From blocks of UTF-8 text to grids.

Polars parses regular lines. Any others are first rewritten as regular ones, line for line.
"""

import csv
import io
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from kaiki.data.formats.body import Request
from kaiki.data.formats.dialect import Layout, OpenQuote, records
from kaiki.data.formats.grid import NO_ROWS, Fault, Grid, Oddity, lines_before
from kaiki.data.formats.rows import Sorter, blank_rows, is_note
from kaiki.data.notation.cells import PADDING, is_text, is_value, matching
from kaiki.data.notation.numbers import may_hide_thousands
from kaiki.data.table import Rows

MAX_LINE = 2**24
# Text to be parsed starts with the end of the line before. Polars would drop empty lines at the
# very start, and take some first bytes for a sign of compression.
_LEAD = b"\n"
_LONGEST_RETREAT = 2**16
_SPACE = ord(" ")
_TIDY = ";"  # the separator of rewritten lines, which leaves the comma free for decimals


class _Unparsable(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Parser:
    """It is sent to workers, so it keeps what the first rows show and not the rows themselves."""

    def __init__(self, layout: Layout, request: Request, has_lone_returns: bool) -> None:
        self.request, self._has_lone_returns = request, has_lone_returns
        self._separator, self._aligned, self._width = layout.separator, layout.aligned, layout.width
        self._sorter = Sorter(layout.header.names, layout.sample, request)
        self._has_numbers = all(any(map(is_value, row)) for row in layout.sample[:3])
        # Told of decimal commas, polars still takes points, so those are looked for afterwards.
        self._has_commas = bool(request.with_commas) and layout.separator != ","
        self._numeric: dict[int, pl.DataType] = {}
        self._with_na, self._coded = [], []
        for index, key in enumerate(self._sorter.keys):
            cells = layout.cells(index)
            if dtype := self._numeric_type(key, cells):
                self._numeric[index] = dtype
                self._with_na += [index] * ("NA" in cells)
            elif 4 * len(set(cells)) < 3 * len(cells) or (
                key in request.needed and not any(map(is_value, cells[:20]))
            ):
                self._coded.append(index)

    def _numeric_type(self, key: str, sample: list[str]) -> pl.DataType | None:
        """The type in which polars may parse a column, if its first cells are plain numbers."""
        if self.request.as_typed or key in self.request.verbatim:
            return None
        if key in self.request.with_commas:
            return pl.Float64() if self._has_commas else None
        cells = pl.Series([cell for cell in sample if cell not in ("", "NA")], dtype=pl.String)
        if cells.is_empty() or cells.cast(pl.Float64, strict=False).has_nulls():
            return None
        if not (self.request.point_in_doubt or self._has_commas):
            return pl.Float64()
        if not any("." in cell for cell in sample):
            return pl.Int64()  # so that a later 1.234 is looked at
        return None if self._has_commas or may_hide_thousands(cells) else pl.Float64()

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
                        text += b"\n"  # or polars would read the cut-off cell "25 as 2
                    grid, rest = self._parse(text, is_last)
                    rest = _LEAD + rest
                    if grid.height:
                        yield grid
                if len(rest := rest + block[end:]) > MAX_LINE:
                    raise _Unparsable(Fault("too_large", 0))
        except _Unparsable as error:
            yield Grid(self.request.file, fault=error.fault)

    def _parse(self, text: bytes, is_last: bool) -> tuple[Grid, bytes]:
        """A grid of the rows that end in this text, and the start of one that does not."""
        if self._aligned and not self._has_lone_returns and (grid := self._spaced(text)):
            return grid, b""
        tried = None if self._aligned or self._has_lone_returns else text
        if tried and (grid := self._regular(text, self._separator, as_numbers=True)):
            return grid, b""
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not self._aligned:
            closed = text if is_last else text[: _end_of_quotes(text)]
            for as_numbers in (False,) if closed == tried else (True, False):
                if grid := self._regular(closed, self._separator, as_numbers):
                    return grid, text[len(closed) :]
        tidy, rest = self._tidy(text, is_last)
        grid = self._regular(tidy, _TIDY, True, True) or self._regular(tidy, _TIDY, False, True)
        assert grid is not None
        return grid, rest

    def _spaced(self, text: bytes) -> Grid | None:
        """Aligned rows, if each is whole and nothing but plain spaces parts its cells."""
        if b"\t" in text or b"\\" in text or (not text.isascii() and "\u3000".encode() in text):
            return None
        if not (single := _single_spaced(text, is_wide=self._separator != " ")):
            return None
        grid = self._regular(single, " ", as_numbers=True)
        return None if not grid or grid.breaks.size or grid.odd(Oddity.SHORT).size else grid

    def _regular(
        self, text: bytes, separator: str, as_numbers: bool, is_tidy: bool = False
    ) -> Grid | None:
        """Every column is parsed, since polars overlooks a long row when asked for only some."""
        if text == _LEAD:
            return Grid(self.request.file)
        numeric, with_na = (self._numeric, self._with_na) if as_numbers else ({}, [])
        # A cast batch by batch is quicker than having the parser make the codes.
        coded = [pl.nth(i).cast(pl.Categorical(pl.Categories.random())) for i in self._coded]
        try:
            cells = pl.scan_csv(
                text,
                has_header=False,
                separator=separator,
                skip_lines=1,
                schema={str(i): numeric.get(i, pl.String()) for i in range(self._width)},
                null_values=dict.fromkeys(map(str, with_na), "NA") or None,
                missing_columns="insert",
                truncate_ragged_lines=False,
                raise_if_empty=False,
                decimal_comma=self._has_commas,
            )
            frame = cells.with_columns(coded).collect(engine="streaming")
        except pl.exceptions.PolarsError:
            return None
        breaks = [NO_ROWS]
        for column in filter(is_text, frame) if b'"' in text or b"\r" in text else ():
            if (rows := matching(column, r'[\r\n]|^ +"')).size:
                odd = column.gather(rows).cast(pl.String)
                if not is_tidy and odd.str.contains(r'\r|^ +"').any():
                    return None
                breaks.append(np.repeat(rows, odd.str.count_matches("\n").to_numpy()))
        if with_na and _hides_na(frame, text):
            return None
        if numeric and self._has_commas and _among_numbers(".", frame, text):
            return None
        all_breaks = np.sort(np.concatenate(breaks))
        return self._sorter.grid(frame, all_breaks, _short_rows(frame, all_breaks, text, separator))

    def _tidy(self, data: bytes, is_last: bool) -> tuple[bytes, bytes]:
        """The whole rows as regular lines, and the start of one that goes on."""
        try:
            lines, undecodable = list(io.StringIO(data[1:].decode())), False
        except UnicodeDecodeError as error:  # a fault above it comes first
            good = data[1 : data.rfind(b"\n", 0, error.start + 1) + 1]
            lines, undecodable = list(io.StringIO(good.decode())), True
        tidy, rest = io.StringIO(), ""
        try:
            csv.writer(tidy, delimiter=_TIDY, lineterminator="\n").writerows(
                self._checked_rows(lines)
            )
        except OpenQuote as quote:
            if not quote.ran_out or (is_last and not undecodable):
                raise _Unparsable(Fault("bad_quote", quote.line)) from None
            rest = "".join(lines[quote.line :])
        if undecodable:
            raise _Unparsable(Fault("bad_encoding", len(lines)))
        return _LEAD + tidy.getvalue().encode(), rest.encode()

    def _checked_rows(self, lines: list[str]) -> Iterator[list[str]]:
        for line, fields in records(lines, self._separator, first=0):
            n_fields = len(fields)
            if n_fields == self._width or (n_fields < self._width and not self._aligned):
                yield fields
            elif not any(field.strip(PADDING) for field in fields):
                yield ["".join(fields)] if any(fields) else []
            elif self._is_sentence(fields):
                yield [self._separator.join(fields)]
            else:
                is_long = n_fields > self._width
                raise _Unparsable(Fault("long_row" if is_long else "short_row", line, n_fields))

    def _is_sentence(self, fields: list[str]) -> bool:
        """Whether these are the words of a note, split at its commas or spaces."""
        starts_as_note = is_note([fields[0], fields[-1]])
        return starts_as_note or (self._has_numbers and not any(map(is_value, fields)))


def _single_spaced(text: bytes, is_wide: bool) -> bytes | None:
    """With one space between cells and none around a line, unless a cell's own might be lost.

    In a wide table two spaces part the cells, and one belongs to its cell.
    """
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


def _count(mark: str, text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(mark)))


def _among_numbers(mark: str, frame: pl.DataFrame, text: bytes) -> bool:
    """Whether the text has more of a mark than the columns that were kept as text."""
    if mark.encode() not in text:
        return False
    columns = (column.cast(pl.String) for column in filter(is_text, frame))
    return _count(mark, text) > sum(c.str.count_matches(mark, literal=True).sum() for c in columns)


def _end_of_lines(block: bytes) -> int:
    return (block.rfind(b"\n") + 1) or (block.rfind(b"\r", 0, -1) + 1)


def _end_of_quotes(text: bytes) -> int:
    """The last line end that follows an even number of quotation marks, if one is near."""
    end, is_open = len(text), text.count(b'"') % 2
    while is_open and len(text) - end < _LONGEST_RETREAT:
        start = text.rfind(b"\n", 0, end - 1) + 1
        end, is_open = start, (is_open + text.count(b'"', start, end)) % 2
    return len(text) if is_open else end


def _lines(text: bytes) -> pl.LazyFrame:
    return pl.scan_lines(text, name="line").slice(1)


def _hides_na(frame: pl.DataFrame, text: bytes) -> bool:
    """Whether a row that holds only NA may have come out as an empty row."""
    if not blank_rows(frame).size:
        return False
    only_na = pl.col("line").str.contains(r"^\W*NA(NA|\W)*$")
    return bool(_lines(text).select(only_na.any()).collect().item())


def _short_rows(frame: pl.DataFrame, breaks: Rows, text: bytes, separator: str) -> Rows:
    """Polars fills a short row with blanks, so its line has to be looked at."""
    last = frame.to_series(frame.width - 1)
    if frame.width == 1 or not last.has_nulls():
        return NO_ROWS
    if _count(separator, text) == frame.height * (frame.width - 1) and not (
        b'"' in text and any(matching(c, f"[{separator}]").size for c in filter(is_text, frame))
    ):
        return NO_ROWS
    rows = last.is_null().arg_true().to_numpy().astype(np.intp)
    ending = pl.col("line").str.strip_chars_end(" \r").str.strip_suffix('""')
    full = ending.str.strip_suffix("NA").str.strip_chars_end(" ").str.ends_with(separator)
    ends = _lines(text).select(full | ending.str.ends_with('"NA"')).collect().to_series()
    last_lines = np.minimum(lines_before(breaks, rows + 1) - 1, len(ends) - 1)
    return rows[np.flatnonzero(~ends.gather(last_lines))]
