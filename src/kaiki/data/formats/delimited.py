"""CSV, TSV and space-aligned text: what the first lines show, and how the rest is shared out."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise

from kaiki import progress
from kaiki.data.formats.body import Body, Form, Part, Request
from kaiki.data.formats.content import Content
from kaiki.data.formats.dialect import find_layout
from kaiki.data.formats.encoding import (
    UTF_8,
    detect_encoding,
    named_encoding,
    not_in_encoding,
    splits_at_lines,
    utf8_blocks,
)
from kaiki.data.formats.grid import Fault, Grid
from kaiki.data.formats.header import missing_header, refuse_too_wide
from kaiki.data.formats.parsing import MAX_LINE, Parser
from kaiki.data.formats.spots import Places
from kaiki.data.notation.numbers import Clues, comma_example
from kaiki.data.options import ReadOptions
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text

_HEAD_BYTES = 2**18
_BLOCK_BYTES = 2**24  # longer blocks are parsed no faster
_NOT_A_TABLE = re.compile(r"\s*(%PDF|<\?xml|<!doctype|<html|<table|\[?\s*\{\s*\")", re.IGNORECASE)
_line = Places(by_line=True, files={})


class DelimitedBody(Body):
    form = Form.CELLS
    by_line = True

    def __init__(self, content: Content, wanted: Collection[str], options: ReadOptions) -> None:
        self._content, self._options = content, options
        self.name, self.is_portable = content.name, content.is_portable
        self._encoding = named_encoding(options.encoding or UTF_8)
        self._is_settled = options.encoding is not None
        marked = self._head()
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
        self._layout, self.names, self.first_number = layout, layout.header.names, layout.first_line
        self.findings = [*self.findings, *layout.header.findings(_line, layout.lines)]
        self.clues = Clues.among(layout.sample, semicolons=layout.separator == ";")
        examples = (comma_example(layout.cells(i), options.decimal) for i in range(layout.width))
        pairs = zip(self.keys, examples, strict=True)
        self.comma_examples = {key: cell for key, cell in pairs if cell}
        above = islice(io.StringIO(marked, newline=""), layout.first_line - 1)
        self._header_bytes = len("".join(above).encode())
        self._has_lone_returns = text.count("\r") > text.count("\r\n")
        # A part starts at a line, on the guess that no quoted cell spans it.
        self._splits = not (
            content.is_gzipped
            or self._has_lone_returns
            or ('"' in text and any("\n" in cell for row in layout.sample for cell in row))
        )

    def _head(self) -> str:
        size = min(_HEAD_BYTES + 200 * (self._options.header_row or 0), MAX_LINE)
        head, is_all = next(utf8_blocks(self._content, self._encoding, size))
        if not is_all and head.count(b"\n") + head.count(b"\r") < 200:
            head, is_all = next(utf8_blocks(self._content, self._encoding, MAX_LINE))
        if not is_all:
            if not (end := max(head.rfind(b"\n"), head.rfind(b"\r", 0, -1)) + 1):
                refuse_too_wide(len(head))
            head = head[:end]
        try:
            return head.decode()
        except UnicodeDecodeError as error:
            self._change_encoding(_line(len((head[: error.start] + b".").splitlines())))
        return self._head()

    def _change_encoding(self, place: Text) -> None:
        if self._is_settled or (found := detect_encoding(self._content)) == UTF_8:
            raise not_in_encoding(self._content, self._encoding, place)
        self._encoding, self._is_settled = found, True
        message = Text(
            "The file was read in the encoding {encoding}. Use --encoding if its text looks wrong.",
            encoding=found,
        )
        self.findings = [*self.findings, Finding("encoding", message)]

    def parts(self, request: Request) -> Sequence[Part]:
        parser = Parser(self._layout, request, self._has_lone_returns)
        read = partial(_read, parser, self._content, self._encoding)
        if not (self._splits and splits_at_lines(self._encoding)):
            return [partial(read, None, self._header_bytes)]
        size, step = self._content.size, min(request.part_bytes, _BLOCK_BYTES)
        step = size // -(-size // step) + 1  # parts of even length
        first = step + 2 * self._header_bytes  # beyond the header in any of these encodings
        spans = pairwise([0, *range(first, size, step), size])
        return [partial(read, span, 1 if span[0] else self._header_bytes) for span in spans]

    def mend(self, fault: Fault, place: Text) -> None:
        if fault.code == "bad_encoding":
            self._change_encoding(place)
        elif fault.code == "bad_quote" and self._splits:
            self._splits = False
        else:
            raise KaikiError(fault.code, _describe(fault, place, self._layout.width))


def _read(
    parser: Parser, content: Content, encoding: str, span: tuple[int, int] | None, n_above: int
) -> Iterator[Grid]:
    """The first `n_above` bytes stand above the rows. The parser gets the line end among them."""
    size, skip = min(parser.request.part_bytes, _BLOCK_BYTES), n_above - 1

    def blocks() -> Iterator[tuple[bytes, bool]]:
        done = 0
        for block, is_last in utf8_blocks(content, encoding, size, span):
            if done and not span:  # the length of a stream is not known
                progress.report(Text("Reading the data ({size:,} MB so far)", size=done // 10**6))
            yield block[max(skip - done, 0) :], is_last
            done += len(block)

    return parser.grids(blocks())


def _describe(fault: Fault, place: Text, width: int) -> Text:
    counts = {"place": place, "fields": fault.n_fields, "width": width}
    if fault.code == "long_row":
        return Text(
            "There are {fields} fields in {place}, but the table has {width} columns. Remove the"
            " extra separator, or put quotation marks around the cell that holds it.",
            **counts,
        )
    if fault.code == "short_row":
        return Text(
            "Only {fields} of the {width} columns are filled in {place}, and spaces do not show"
            " which are empty. Write NA in the empty cells.",
            **counts,
        )
    if fault.code == "bad_quote":
        return Text(
            "A cell that starts at {place} has no end. Close or remove its quotation mark.",
            place=place,
        )
    return Text(
        "The row at {place} is longer than {limit} MiB. Check that the file is a table.",
        place=place,
        limit=MAX_LINE // 2**20,
    )
