"""What each format offers to the one reader."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from kaiki.data.formats.grid import Grid
from kaiki.data.formats.names import Names
from kaiki.data.notation.marks import Marks
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text

if TYPE_CHECKING:
    import polars as pl

ValueLabels = Mapping[str, str]
"""From each code, written as a level, to its label."""

Part = Callable[[], Iterable[Grid]]
"""Small enough to send to a worker, which then reads its share of the rows."""


class Request(NamedTuple):
    """All that a format is told. It never hears back from the reader."""

    needed: frozenset[str]
    verbatim: frozenset[str]  # of these, the columns in which 007 must stay apart from 7
    marks: Marks
    part_bytes: int
    is_remote: bool = False
    finds_totals: bool = False
    every_row: bool = False  # the rows are to be predicted for, so none may be lost
    shows_cells: bool = False  # every column is also wanted as it was written
    file: int = 0


class Body(ABC):
    """The rows under a header."""

    name: Text | str
    names: Names
    size = 0  # of its file, in bytes
    is_exact = False  # a table from Python, in which no label is trimmed and no row left out
    has_notes = False  # text or a sheet, in which anything may stand under the data
    is_in_memory = False  # the caller holds it, so there is no use in spilling it
    is_portable = False  # another machine can read its parts
    by_line = False
    first_number = 1  # of the first line or row of data
    marks = Marks()
    findings: Sequence[Finding] = ()
    refusals: Mapping[str, KaikiError] = {}  # for columns that are known to be unusable
    value_labels: Mapping[str, ValueLabels] = {}
    constants: Mapping[str, pl.Series] = {}  # further columns, of one value that the path gives

    @property
    def columns(self) -> list[str]:
        return [name for name in (*self.names.unique, *self.constants) if name]

    @abstractmethod
    def parts(self, request: Request) -> Sequence[Part]: ...
