"""Giving every column a name of its own."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from kaiki.errors import KaikiError
from kaiki.formula.names import fold
from kaiki.text import Text

MAX_COLUMNS = 20_000
_PANDAS_INDEX = "Unnamed: 0"  # what pandas calls its own index when it reads it back

Titles = Sequence[Sequence[str]]
"""For each column its name, which may be "", and then the other names that it answers to."""


class Names(NamedTuple):
    unique: Sequence[str]  # "" for a column that has neither a name nor cells
    auxiliary: Collection[str] = ()  # those that `.` leaves out: row names, and repeats
    repeats: Mapping[str, Sequence[str]] = {}  # the later columns that have the same name


def name_columns(
    titles: Titles,
    wanted: Collection[str] = (),
    empty: Collection[int] = (),
    index: Collection[str] = (),
) -> Names:
    """A column takes the name by which it is `wanted`. `index` names a stored pandas index."""
    names = _as_wanted(titles, folded := set(map(fold, wanted)))
    auxiliary = {*index, _PANDAS_INDEX}
    for at, name in enumerate(names):
        if not name and at not in empty:
            names[at] = f"column {at + 1}"
            auxiliary.add(names[at])
    taken, numbers, repeats = set(names), Counter[str](), defaultdict(list)
    for at, name in enumerate(names):
        if name and numbers[name]:
            while names[at] in taken:
                numbers[name] += 1
                names[at] = f"{name}_{numbers[name]}"
            taken.add(names[at])
            auxiliary.add(names[at])
            repeats[name].append(names[at])
        numbers[name] = numbers[name] or 1
    for name in list(repeats):
        if fold(first := f"{name}_1") in folded and not {first} & taken | {fold(name)} & folded:
            names[names.index(name)] = first
            del repeats[name]
    return Names(names, auxiliary, dict(repeats))


def _as_wanted(titles: Titles, wanted: set[str]) -> list[str]:
    names = [own[0] for own in titles]
    if any(len(own) > 1 for own in titles) and (lacking := wanted - set(map(fold, names))):
        for at, (name, *others) in enumerate(titles):
            if fold(name) not in wanted:
                names[at] = next((other for other in others if fold(other) in lacking), name)
    return names


def repeated_name(name: str, others: Sequence[str]) -> KaikiError:
    message = Text(
        "More than one column is named “{name}”, and they differ. Write {name}_1 for the first or"
        " {second} for the second, or rename them.",
        name=name,
        second=others[0],
    )
    return KaikiError("repeated_name", message)


def refuse_too_wide(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        message = Text(
            "The table has more than {limit} columns. Save only the columns you need.",
            limit=MAX_COLUMNS,
        )
        raise KaikiError("too_large", message)
