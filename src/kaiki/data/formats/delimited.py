"""CSV, TSV and space-aligned text: what the first lines show, and how the rest is shared out."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import IO

from msgspec.structs import replace

from kaiki import progress
from kaiki.data.formats.body import Body, Part, Request
from kaiki.data.formats.content import Content
from kaiki.data.formats.dialect import find_layout
from kaiki.data.formats.encoding import Encoding, not_in_encoding
from kaiki.data.formats.grid import Grid
from kaiki.data.formats.header import missing_header
from kaiki.data.formats.names import refuse_too_wide
from kaiki.data.formats.parsing import MAX_LINE, Parser
from kaiki.data.formats.rows import Sorter
from kaiki.data.notation.marks import marks_among
from kaiki.data.options import ReadOptions
from kaiki.data.places import Places
from kaiki.errors import KaikiError
from kaiki.text import Text

_HEAD_BYTES = 2**18
_BLOCK_BYTES = 2**24  # longer blocks are parsed no faster
_CELL_BYTES, _LINE_BYTES = 16, 128  # that parsing takes, however empty the cells are
_GROWTH = 8  # how many times its size a block may take while it is parsed
_STRIDE = 251  # between the bytes that show how many lines a block has
_LONGEST_QUOTE = 2**20
_ODD_QUOTES = re.compile(rb'(?<!")"(?:"")*+(?!")')
_NOT_A_TABLE = re.compile(r"\s*(<\?xml|<!doctype|<html|<table|\[?\s*\{\s*\")", re.IGNORECASE)
_line = Places(by_line=True, files={})


class DelimitedBody(Body):
    has_notes = by_line = True

    def __init__(self, content: Content, wanted: Collection[str], options: ReadOptions) -> None:
        self._content, self._encoding = content, Encoding(content, options.encoding)
        self.name, self.size, self.is_portable = content.name, content.size, content.is_portable
        marked = self._head(options.header_row)
        text = marked.removeprefix("\ufeff")
        if text.count("\0") > len(text) / 4 or _NOT_A_TABLE.match(text):
            message = Text(
                "{file} is not a table in a format that kaiki reads. Save it as CSV or xlsx, or"
                " name its encoding with --encoding.",
                file=content.name,
            )
            raise KaikiError("bad_file", message)
        if (layout := find_layout(text, wanted, options.header_row)) is None:
            raise missing_header(content, options.header_row)
        self._layout, self.first_number = layout, layout.first_line
        self.names = layout.header.names(wanted, layout.sample)
        self.findings = [*self._encoding.findings(), *layout.header.findings(_line, layout.lines)]
        self.marks = marks_among(layout.sample, layout.separator if layout.width > 1 else "\n")
        above = islice(io.StringIO(marked, newline=""), layout.first_line - 1)
        self._header_bytes = len("".join(above).encode())

    def _head(self, header_row: int | None) -> str:
        size = min(_HEAD_BYTES + 200 * (header_row or 0), MAX_LINE)
        head, is_all = next(self._encoding.utf8_blocks(size))
        if not is_all and head.count(b"\n") + head.count(b"\r") < 200:
            head, is_all = next(self._encoding.utf8_blocks(MAX_LINE))
        if not is_all:
            if not (end := max(head.rfind(b"\n"), head.rfind(b"\r", 0, -1)) + 1):
                refuse_too_wide(len(head))
            head = head[:end]
        try:
            return head.decode()
        except UnicodeDecodeError as error:
            line = _line(len((head[: error.start] + b".").splitlines()))
            raise not_in_encoding(self._content, self._encoding.name, line) from None

    def parts(self, request: Request) -> Sequence[Part]:
        sorter = Sorter(self._layout.header, self.names.unique, self._layout.sample, request)
        read = partial(_read, Parser(self._layout, sorter), self._encoding, self._layout.width)
        if self._content.is_gzipped or not self._encoding.splits_at_lines:
            return [partial(read, None, self._header_bytes)]
        step = min(request.part_bytes, _BLOCK_BYTES)
        step = self.size // -(-self.size // step) + 1  # parts of even length
        first = step + 2 * self._header_bytes  # beyond the header in any of these encodings
        with self._content.open() as file:
            ends = self._layout.separator[0].encode() + b"\r\n"
            starts = [_row_start(file, at, step, ends) for at in range(first, self.size, step)]
        spans = pairwise([0, *sorted({at for at in starts if 0 < at < self.size}), self.size])
        return [partial(read, span, 1 if span[0] else self._header_bytes) for span in spans]


def _row_start(file: IO[bytes], offset: int, reach: int, cell_ends: bytes) -> int:
    """The start of a line, soon after `offset`, that is surely not inside a quoted cell, or 0.

    It is outside if the next quotation mark opens a cell: one that closed it would end it.
    """
    file.seek(offset - 1)
    window, start = file.read(_LONGEST_QUOTE), 0
    while 0 < (start := window.find(b"\n", start) + 1) <= min(reach, _LONGEST_QUOTE // 2):
        quotes = b'"' in window and _ODD_QUOTES.search(window, start)
        if not quotes or window[quotes.end() : quotes.end() + 1] not in cell_ends:
            return offset - 1 + start
        start = quotes.end()
    return 0


def _read(
    parser: Parser, encoding: Encoding, width: int, span: tuple[int, int] | None, n_above: int
) -> Iterator[Grid]:
    """The first `n_above` bytes stand above the rows. The parser gets the line end among them."""
    size, skip = min(parser.request.part_bytes, _BLOCK_BYTES), n_above - 1
    most_lines = _GROWTH * max(size, _HEAD_BYTES) // (_LINE_BYTES + _CELL_BYTES * width)

    def blocks() -> Iterator[tuple[bytes, bool]]:
        done = 0
        for block, is_last in encoding.utf8_blocks(size, span):
            if done > size and not span:  # the length of a stream is not known
                progress.report(Text("Reading the data ({size:,} MB so far)", size=done // 10**6))
            yield from _halves(block[max(skip - done, 0) :], is_last, max(most_lines, 2))
            done += len(block)

    for grid in parser.grids(blocks()):
        if grid.fault and grid.fault.code == "bad_encoding":
            message = not_in_encoding(encoding.content, encoding.name, "").message
            grid = replace(grid, fault=grid.fault._replace(message=message))
        yield replace(grid, findings=encoding.findings())


def _halves(block: bytes, is_last: bool, most_lines: int) -> Iterator[tuple[bytes, bool]]:
    """A block of short or empty lines is cut down, since each line costs memory."""
    sample = block[::_STRIDE]
    if _STRIDE * (max(sample.count(b"\n"), sample.count(b"\r")) - 1) <= most_lines:
        yield block, is_last
    else:
        yield from _halves(block[: len(block) // 2], False, most_lines)
        yield from _halves(block[len(block) // 2 :], is_last, most_lines)
