"""Where rows stand, as numbers that sort in the order of the data, over any number of files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec import Struct

from kaiki.data.table import Place, Rows
from kaiki.text import Text

FILE_SPAN = 2**40  # a position is the file's number times this, plus the line or row in the file
_MOST_SHOWN = 5


class Places(Struct, frozen=True):
    """From a position to words such as “line 9 of 2024.csv”."""

    by_line: bool
    files: Mapping[int, Text | str]  # empty where there is only one

    def __call__(self, position: int) -> Text:
        file, number = divmod(position, FILE_SPAN)
        if self.by_line:
            place = Text("line {number}", number=number)
        else:
            place = Text("row {number}", number=number)
        return (
            Text("{place} of {file}", place=place, file=self.files[file]) if self.files else place
        )

    def only(self, file: int) -> Places:
        return Places(self.by_line, {file: self.files[file]}) if self.files else self


class Occurrences(Struct, frozen=True):
    """How many rows there are of some kind, and the positions of the first few."""

    count: int = 0
    positions: tuple[int, ...] = ()

    @classmethod
    def at(cls, positions: Rows | Sequence[int]) -> Occurrences:
        return cls(len(positions), tuple(map(int, positions[:_MOST_SHOWN])))

    def __add__(self, other: Occurrences) -> Occurrences:
        positions = sorted(self.positions + other.positions)[:_MOST_SHOWN]
        return Occurrences(self.count + other.count, tuple(positions))

    def places(self, place: Place) -> list[Text]:
        shown = list(map(place, self.positions))
        if self.count > len(shown):
            shown.append(Text("{count:,} more", count=self.count - len(shown)))
        return shown
