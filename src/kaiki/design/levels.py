"""The levels of a category: their order, the reference, and which of a pair means yes."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from kaiki.data.table import BLANK, Labels, number_label
from kaiki.errors import KaikiError
from kaiki.formula.names import fold, listed, match, nearest
from kaiki.numerics.arrays import Indices
from kaiki.text import Text

_PAIRS = {
    ("1", "0"),
    ("true", "false"),
    ("yes", "no"),
    ("あり", "なし"),
    ("有", "無"),
    ("有り", "無し"),
    ("はい", "いいえ"),
    ("陽性", "陰性"),
}
_NEGATIONS = ("非", "未")
# float() alone would also take "nan" and "1_0".
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


def known_pair(levels: Collection[str]) -> tuple[str, str] | None:
    """The positive and the negative level, if there are just two and their words say which."""
    if len(levels) == 2:
        first, second = levels
        for positive, negative in ((first, second), (second, first)):
            yes, no = fold(positive), fold(negative)
            if (
                (yes, no) in _PAIRS
                or no == BLANK
                or any(no == prefix + yes for prefix in _NEGATIONS)
            ):
                return positive, negative
    return None


def arrange(levels: Sequence[str], ordered: bool) -> list[str]:
    """The levels with the default reference first."""
    if pair := known_pair(levels):
        return [pair[1], pair[0]]
    if ordered:
        return list(levels)
    by_text = sorted(levels, key=lambda level: (level.casefold(), level))
    return sorted(by_text, key=float) if all(map(_NUMBER.fullmatch, levels)) else by_text


def find_level(typed: object, levels: Collection[str], column: str) -> str:
    """The level that an option names, or a refusal that offers the nearest."""
    text = str(typed)
    level = match(text, levels)
    if level is None and text.lstrip("-").replace(".", "", 1).isdecimal():
        level = match(number_label(float(text)), levels)
    if level is not None:
        return level
    if (guess := nearest(text, levels)) is not None:
        message = Text(
            "“{column}” has no level “{level}” in the rows used. Did you mean “{guess}”?",
            column=column,
            level=text,
            guess=guess,
        )
    else:
        message = Text(
            "“{column}” has no level “{level}” in the rows used. Its levels are: {levels}.",
            column=column,
            level=text,
            levels=listed(levels),
        )
    raise KaikiError("unknown_level", message)


def present(column: Labels) -> list[str]:
    """The levels that have rows."""
    counts = np.bincount(column.codes, minlength=len(column.levels))
    return [column.levels[index] for index in np.flatnonzero(counts).tolist()]


def recode(column: Labels, levels: tuple[str, ...]) -> Indices:
    """Each row's index into `levels`, or -1."""
    if column.levels == levels:
        return column.codes.astype(np.intp)
    index = {level: number for number, level in enumerate(levels)}
    lookup = np.array([*(index.get(level, -1) for level in column.levels), -1], dtype=np.intp)
    return lookup.take(column.codes)
