"""A Document as GitHub-flavoured Markdown. Charts and calculators are left out."""

import re
from collections.abc import Iterable, Iterator, Sequence

from kaiki.document import Block, Cell, Document, Facts, Math, Notice, Paragraph, Section, Table
from kaiki.render.notation import plain_lines
from kaiki.render.words import full_rows, notice_label, numeric_columns, show, spanned
from kaiki.text import Language

# Only what could be read as markup is escaped, so that the source stays pleasant to read:
# `race[white]`, `birth_weight` and `p < 0.05` are left alone.
_MARKUP = re.compile(
    r"[\\`*|$#&]|<(?! )|(?<!\s)~|~(?!\s)|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(:\[]|(?<=\[)\^"
    r"|^[>+=]|^-(?!\d)"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def to_markdown(document: Document, lang: Language) -> str:
    whole = Section(document.title, document.blocks)
    return "\n\n".join(_paragraphs([whole], lang, depth=1)) + "\n"


def _paragraphs(blocks: Sequence[Block], lang: Language, depth: int) -> Iterator[str]:
    def text(cell: Cell) -> str:
        return _escape(show(cell, lang))

    for block in blocks:
        match block:
            case Section(title, children):
                if body := list(_paragraphs(children, lang, depth + 1)):
                    yield f"{'#' * min(depth, 6)} {text(title)}"
                    yield from body
            case Paragraph(words):
                yield text(words)
            case Notice(_, words):
                yield f"> **{text(notice_label(block))}:** {text(words)}"
            case Facts(items):
                yield "\n".join(f"- **{text(label)}:** {text(value)}" for label, value in items)
            case Table(caption=caption, footnotes=footnotes):
                if caption:
                    yield f"**{text(caption)}**"
                yield "\n".join(_table(block, lang))
                yield from map(text, footnotes)
            case Math(meaning=meaning):
                if meaning:
                    yield text(meaning)
                # The indent keeps a name from closing the fence.
                lines = [f"    {line}" for line in plain_lines(block, lang, width=90)]
                yield "\n".join(["```text", *lines, "```"])


def _table(table: Table, lang: Language) -> Iterator[str]:
    # Markdown has one row of headings, so each is led by the one that spans it.
    yield _row(
        _escape(": ".join(show(words, lang) for words in (span.label, name) if words))
        for span in spanned(table)
        for name in table.header[span.start : span.start + span.width]
    )
    yield _row("--:" if numeric else ":--" for numeric in numeric_columns(table))
    for row in full_rows(table):
        cells = [_escape(show(cell, lang)) for cell in row.cells]
        if row.strong and cells[0]:
            cells[0] = f"**{cells[0]}**"
        yield _row(["&emsp;" * row.indent + cells[0], *cells[1:]])


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escape(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text.strip()))
