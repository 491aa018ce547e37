"""A Document as text for a terminal. Charts and calculators are left out."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from rich.cells import cell_len

from kaiki.document import Block, Cell, Document, Facts, Math, Notice, Paragraph, Section, Table
from kaiki.render.notation import plain_steps
from kaiki.render.terminal_table import Line, table_lines
from kaiki.render.words import notice_label, show
from kaiki.render.wrapping import wrap
from kaiki.text import Language

_PROSE_WIDTH = 100
_CONSOLE_SETTINGS = {"COLUMNS", "FORCE_COLOR", "TTY_COMPATIBLE"}  # rich heeds these in a pipe too
_NOTICE_STYLES = {"ok": "green", "note": "", "warning": "yellow"}
# For a console whose encoding lacks these; any other such character is spelled out as \u4f53.
_STAND_INS = {
    "─": "-",
    "═": "=",
    "—": "-",
    "–": "-",
    "−": "-",
    "×": "*",
    "…": "...",
    "±": "+/-",
    "≥": ">=",
    "≤": "<=",
    "≈": "~",
    "→": "->",
    "∞": "inf",
    "√": "sqrt",
    "Σ": "sum ",
    "²": "^2",
    "ᵀ": "^T",
    "⁻": "^-",
    "¹": "1",
    "₀": "_0",
    "π": "pi",
    "φ": "phi",
    "χ": "chi",
    "α": "alpha",
    "β": "beta",
    "η": "eta",
    "σ": "sigma",
    "\u0304": "bar",
    "\u0302": "hat",
    "ȳ": "ybar",
    "ŷ": "yhat",
}


def to_text(document: Document, lang: Language, width: int | None = 80) -> str:
    """Plain text within `width` columns. With None, nothing is wrapped."""
    return _plain(_Layout(lang, width, "utf-8").document(document))


def print_document(document: Document, lang: Language, file: TextIO | None = None) -> None:
    """Print to `file` or standard output.

    A terminal gets colour and lines wrapped to its width. A pipe gets plain text, with a line for
    each sentence or row so that it can be searched, unless COLUMNS gives a width.
    """
    file = file or sys.stdout
    if not file.isatty() and not _CONSOLE_SETTINGS & os.environ.keys():
        file.write(_plain(_Layout(lang, None, file.encoding or "utf-8").document(document)))
        file.flush()
        return

    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.style import Style

    console = Console(file=file, force_jupyter=False)
    width = console.width if console.is_terminal or "COLUMNS" in os.environ else None
    lines = _Layout(lang, width, console.encoding).document(document)
    segments = (
        segment
        for text, style in lines
        for segment in (Segment(text, Style.parse(style) if style else None), Segment.line())
    )
    console.print(Segments(segments), crop=False)


def _plain(lines: Iterable[Line]) -> str:
    return "".join(f"{text}\n" for text, _ in lines)


def _follows_closely(previous: Block, block: Block) -> bool:
    if isinstance(block, Math):
        return not block.meaning and isinstance(previous, Math | Paragraph)
    return isinstance(previous, Notice) and isinstance(block, Notice)


class _Layout:
    def __init__(self, lang: Language, width: int | None, encoding: str) -> None:
        self.lang = lang
        self.width = width or sys.maxsize
        self.prose_width = min(width, _PROSE_WIDTH) if width else sys.maxsize
        self.encoding = encoding
        self.stand_ins = {
            ord(sign): stand_in
            for sign, stand_in in _STAND_INS.items()
            if not sign.encode(encoding, "ignore")
        }

    def show(self, cell: Cell) -> str:
        if (text := show(cell, self.lang)).isascii():
            return text
        encoded = text.translate(self.stand_ins).encode(self.encoding, "backslashreplace")
        return encoded.decode(self.encoding)

    def document(self, document: Document) -> Iterator[Line]:
        if document.title:
            yield from self.heading(document.title, depth=0)
        yield from self.blocks(document.blocks, depth=1)

    def blocks(self, blocks: Sequence[Block], depth: int) -> Iterator[Line]:
        previous = None
        for block in blocks:
            if lines := list(self.block(block, depth)):
                if previous and not _follows_closely(previous, block):
                    yield "", ""
                yield from lines
                previous = block

    def block(self, block: Block, depth: int) -> Iterator[Line]:
        match block:
            case Section(title, blocks):
                if lines := list(self.blocks(blocks, depth + 1)):
                    yield from self.heading(title, depth)
                    yield from lines
            case Paragraph(text):
                yield from self.prose(text)
            case Notice(level, text):
                label = f"{self.show(notice_label(block))}: "
                yield from self.prose(text, _NOTICE_STYLES[level], label)
            case Facts(items):
                labels = [self.show(label) for label, _ in items]
                width = max(map(cell_len, labels), default=0) + 2
                for label, (_, value) in zip(labels, items, strict=True):
                    yield from self.prose(value, lead=label + " " * (width - cell_len(label)))
            case Table(caption=caption, footnotes=footnotes):
                yield from self.prose(caption, "bold")
                yield from table_lines(block, self.show, self.width)
                for footnote in footnotes:
                    yield from self.prose(footnote, "dim")
            case Math():
                yield from self.prose(block.meaning)
                yield from self.math(block)

    def heading(self, title: Cell, depth: int) -> Iterator[Line]:
        lines = list(self.prose(title, "bold cyan" if depth < 2 else "bold"))
        yield from lines
        if depth < 2 and lines:
            yield self.show("═─"[depth]) * max(cell_len(text) for text, _ in lines), "cyan"

    def prose(self, words: Cell, style: str = "", lead: str = "") -> Iterator[Line]:
        """Wrapped text that hangs from `lead`."""
        if words or lead:
            for line in wrap(self.show(words), max(self.prose_width - cell_len(lead), 20)):
                yield lead + line, style
                lead = " " * cell_len(lead)

    def math(self, line: Math) -> Iterator[Line]:
        symbol, *steps = map(self.show, plain_steps(line, self.lang))
        whole = " ".join([f"  {symbol}", *steps])
        if cell_len(whole) <= self.prose_width or not steps:
            yield whole, ""
            return
        lead = f"  {symbol} "
        for step in steps:
            yield from self.prose(step[2:], lead=lead + step[:2])
            lead = " " * cell_len(lead)
