"""From bytes in any encoding to UTF-8, bit by bit."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

from kaiki.data.formats.content import Content
from kaiki.errors import KaikiError
from kaiki.findings import Finding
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


class Encoding:
    """That of a text. Unless it is given, it is detected when a byte is met that is not ASCII."""

    def __init__(self, content: Content, given: str | None) -> None:
        self.content, self.name = content, named_encoding(given or UTF_8)
        self._is_given = self._is_known = given is not None

    @property
    def splits_at_lines(self) -> bool:
        return _LINE_BY_LINE.fullmatch(self.name) is not None

    def meet(self, block: bytes) -> None:
        if not (self._is_known or block.isascii()):
            self.name, self._is_known = _detect(self.content), True

    def findings(self) -> tuple[Finding, ...]:
        if self._is_given or self.name == UTF_8:
            return ()
        message = Text(
            "The file was read in the encoding {encoding}. Use --encoding if its text looks wrong.",
            encoding=self.name,
        )
        return (Finding("encoding", message),)

    def utf8_blocks(
        self, size: int, span: tuple[int, int] | None = None
    ) -> Iterator[tuple[bytes, bool]]:
        """The whole, or a span of lines from the line end before them. True marks the last."""
        decoder, is_last, left = None, False, 2**62
        with self.content.open() as file:
            if span:
                left = span[1] - file.seek(max(span[0] - 1, 0))
                size = left + 1 if left < 2 * size else size
            while not is_last:
                self.meet(block := file.read(min(size, left)))
                left -= len(block)
                is_last = len(block) < size or not left
                if self.name != UTF_8:
                    decoder = decoder or codecs.getincrementaldecoder(self.name)(_MARK_ERRORS)
                    try:
                        block = decoder.decode(block, is_last).encode(errors="surrogateescape")
                    except UnicodeError:  # UTF-16 without its byte-order mark
                        block = b"\xff\n"
                yield block, is_last


def _detect(content: Content) -> str:
    with suppress(UnicodeDecodeError):
        (sample := _sample(content)).decode()
        return UTF_8
    from charset_normalizer import from_bytes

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


def not_in_encoding(content: Content, encoding: str, place: Text | str) -> KaikiError:
    message = Text(
        "{file} is not text in the encoding {encoding} ({place}). Name its encoding with"
        " --encoding, or save it again as UTF-8.",
        file=content.name,
        encoding=encoding,
        place=place,
    )
    return KaikiError("bad_encoding", message)
