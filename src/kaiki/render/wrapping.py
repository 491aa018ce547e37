"""Breaking English and Japanese text into lines, by its width on a terminal."""

import re
from collections.abc import Iterator

from rich.cells import cell_len

_HIRAGANA = "ぁ-ゟ"
_JAPANESE = "ぁ-ヿ㐀-鿿"
_CLOSING = r"、。，．・：；！？）」』】ー〜々)\],.:;!?%"
# Japanese is broken between phrases, as a typesetter would: after punctuation, where the kana
# that end a phrase give way to the next word, and before an opening bracket.
_BETWEEN_PHRASES = (
    rf"(?<= )(?! )(?!(?<=p )[<=])(?<![<≥] )(?<!p = )"
    rf"|(?<=[、。，：；！？])(?![ {_CLOSING}])"
    rf"|(?<=[{_HIRAGANA}])(?![ {_HIRAGANA}{_CLOSING}])"
    rf"|(?<![（「『【])(?=[（「『【])"
)
_BETWEEN_LETTERS = rf"(?<=[{_JAPANESE}])(?![ {_CLOSING}])"  # slow to compile, and seldom needed


def wrap(text: str, width: int) -> list[str]:
    """Lines no wider than `width`, except that a longer word or number is kept whole."""
    if cell_len(text) <= width:
        return [text]
    lines = [""]
    for piece in _pieces(text, width):
        if lines[-1] and cell_len(lines[-1] + piece.rstrip(" ")) > width:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip(" ") for line in lines]


def narrowest(text: str) -> int:
    """The least width at which no phrase has to be broken."""
    return max(cell_len(phrase.rstrip(" ")) for phrase in re.split(_BETWEEN_PHRASES, text))


def _pieces(text: str, width: int) -> Iterator[str]:
    for phrase in re.split(_BETWEEN_PHRASES, text):
        if cell_len(phrase.rstrip(" ")) > width:
            yield from re.split(_BETWEEN_LETTERS, phrase)
        else:
            yield phrase
