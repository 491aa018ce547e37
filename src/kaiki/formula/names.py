"""Matching a name as it was typed to the names that exist."""

import difflib
import unicodedata
from collections.abc import Callable, Collection

from kaiki.errors import KaikiError
from kaiki.text import Text

MAX_LISTED = 12


def fold(name: str) -> str:
    """A name without the differences people do not see: width, letter case and spacing."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def match(typed: str, names: Collection[str]) -> str | None:
    """The exact name, or failing that the only one that matches loosely."""
    return typed if typed in names else matcher(names)(typed)


def matcher(names: Collection[str]) -> Callable[[str], str | None]:
    """`match`, prepared for many typed names."""
    exact = set(names)
    loose: dict[str, str | None] = {}
    for name in exact:
        folded = fold(name)
        loose[folded] = None if folded in loose else name
    return lambda typed: typed if typed in exact else loose.get(fold(typed))


def nearest(typed: str, names: Collection[str]) -> str | None:
    """The name that a mistyped one most probably meant."""
    by_fold = {fold(name): name for name in names}
    folded = fold(typed)
    close = difflib.get_close_matches(folded, by_fold, n=1, cutoff=0.5)
    close += [name for name in by_fold if folded and folded in name]
    return by_fold[close[0]] if close else None


def listed(names: Collection[str]) -> list[str]:
    """The first few names, for a message."""
    return [*list(names)[:MAX_LISTED], *["…"] * (len(names) > MAX_LISTED)]


def find_column(typed: str, columns: Collection[str]) -> str:
    """The column that `typed` names, or a refusal that offers the nearest."""
    if (column := match(typed, columns)) is not None:
        return column
    if (guess := nearest(typed, columns)) is not None:
        message = Text(
            "There is no column named “{name}”. Did you mean `{guess}`?", name=typed, guess=guess
        )
    else:
        message = Text(
            "There is no column named “{name}”. The columns are: {columns}.",
            name=typed,
            columns=listed(columns),
        )
    raise KaikiError("unknown_column", message)
