"""From bytes in any encoding to UTF-8, bit by bit."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from kaiki.data.formats.content import Content
from kaiki.errors import KaikiError
from kaiki.text import Text

UTF_8 = "utf-8"
_SAMPLE = 2**16
_SHORTEST_SAMPLE = 500  # the detector weighs no language in a shorter text
_ENCODINGS = ["utf_16", "cp932", "euc_jp", "cp1252"]
# In these a line feed is one byte that is part of no other character, and no state spans lines.
_LINE_BY_LINE = re.compile("utf-8|ascii|cp932|euc_jp|cp125.|iso8859-.*|gb.*|big5|euc_kr|cp949")
# What cannot be decoded is passed on as invalid UTF-8, to be refused when its line is known.
_MARK_ERRORS = "kaiki.mark"
codecs.register_error(_MARK_ERRORS, lambda error: ("\udcff", error.end))


def named_encoding(name: str) -> str:
    try:
        b"\n\n\n\n".decode(name, "replace")  # not every codec is for text
    except (LookupError, ValueError):
        message = Text(
            "There is no encoding named “{encoding}”. Try utf-8, cp932 or cp1252.", encoding=name
        )
        raise KaikiError("bad_option", message) from None
    name = codecs.lookup(name).name
    # What Windows means by Shift JIS has ① and 髙.
    return {"shift_jis": "cp932", "utf-8-sig": UTF_8}.get(name, name)


def detect_encoding(content: Content) -> str:
    from charset_normalizer import from_bytes

    with suppress(UnicodeDecodeError):
        (sample := _sample(content)).decode()
        return UTF_8  # with a fault further down
    found = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    return named_encoding(best.encoding) if (best := found.best()) else UTF_8


def _sample(content: Content) -> bytes:
    """The first words that are not ASCII. Among a table's digits they would count for nothing."""
    with content.open() as file:
        while (block := file.read(_SAMPLE)) and block.isascii():
            pass
        if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return block[:2]
        words = re.findall(rb"[@-\xff]+", block + file.read(_SAMPLE))
        if file.read(1):
            words.pop()  # it may end inside a character
    text = b" ".join(dict.fromkeys(word for word in words if not word.isascii())) + b" "
    return text * (_SHORTEST_SAMPLE // len(text) + 1)


def splits_at_lines(encoding: str) -> bool:
    return _LINE_BY_LINE.fullmatch(encoding) is not None


def utf8_blocks(
    content: Content, encoding: str, size: int, span: tuple[int, int] | None = None
) -> Iterator[tuple[bytes, bool]]:
    """The whole, or the lines that start in a span of bytes, from the line end before them.

    True marks the last block.
    """
    decoder = codecs.getincrementaldecoder(encoding)(_MARK_ERRORS)
    with content.open() as file:
        left = 2**62
        if span:
            start, stop = (_next_line(file, offset) for offset in span)
            left = stop - file.seek(start - 1 if 0 < start < stop else start)
            if left < 2 * size:
                size = left + 1
        is_last = False
        while not is_last:
            block = file.read(min(size, left))
            left -= len(block)
            is_last = len(block) < size or not left
            if encoding != UTF_8:
                block = decoder.decode(block, is_last).encode(errors="surrogateescape")
            yield block, is_last


def _next_line(file: IO[bytes], offset: int) -> int:
    if not offset:
        return 0
    file.seek(offset - 1)
    while (skipped := file.readline(_SAMPLE)) and not skipped.endswith(b"\n"):
        pass
    return file.tell()


def not_in_encoding(content: Content, encoding: str, place: Text) -> KaikiError:
    message = Text(
        "{file} is not text in the encoding {encoding} ({place}). Name its encoding with"
        " --encoding, or save it again as UTF-8.",
        file=content.name,
        encoding=encoding,
        place=place,
    )
    return KaikiError("bad_encoding", message)
