"""What each format offers to the one reader."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

import polars as pl

from kaiki.caching import cached_property
from kaiki.data.formats.grid import Fault, Grid
from kaiki.data.formats.header import unique_names
from kaiki.data.notation.numbers import Clues
from kaiki.findings import Finding
from kaiki.text import Text

ValueLabels = Mapping[float | str, str]
Part = Callable[[], Iterable[Grid]]
"""Small enough to send to a worker, which then reads its share of the rows."""


class Form(Enum):
    CELLS = auto()  # text or a sheet: anything may stand anywhere
    TYPED = auto()  # a text column is known to be text, and every row to be data or a total
    AS_IS = auto()  # passed from Python: nothing is trimmed, merged or left out


class Request(NamedTuple):
    needed: frozenset[str]
    verbatim: frozenset[str]  # of these; any other may come as numbers if that is all it holds
    modelled: frozenset[str]  # of these, those that were asked for and not only looked at
    finds_totals: bool
    part_bytes: int
    is_remote: bool
    with_commas: frozenset[str] = frozenset()  # the numbers in these have decimal commas
    point_in_doubt: bool = False  # 1.234 may be a thousand and more
    as_typed: bool = False  # every column is to be shown as it was written
    file: int = 0

    def with_text_of(self, names: frozenset[str]) -> "Request":
        return self._replace(
            needed=self.needed | names,
            verbatim=self.verbatim | names,
            with_commas=self.with_commas - names,
        )


class ReadAgain(Exception):
    """A rule needs the text of these columns, and they were not kept as text."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = frozenset(names)


class Body(ABC):
    """The rows under a header."""

    name: Text | str
    names: Sequence[str]  # repeats included; "" where a column has none
    form: Form
    is_portable = False  # whether another machine can read the parts
    by_line = False
    first_number = 1  # of the first line or row of data
    clues = Clues()
    comma_examples: Mapping[str, str] = {}  # a cell of each column that starts with decimal commas
    findings: Sequence[Finding] = ()
    value_labels: Mapping[str, ValueLabels] = {}
    constants: Mapping[str, pl.Series] = {}  # further columns, of one value that the path gives

    @property
    def named(self) -> list[str]:
        return [name for name in (*self.names, *self.constants) if name]

    @cached_property
    def keys(self) -> list[str]:
        """The name under which each column is found in a grid."""
        return unique_names(self.names)

    @abstractmethod
    def parts(self, request: Request) -> Sequence[Part]: ...

    def own_order(self, name: str) -> Sequence[str]:
        """The order of a text column's levels, if the file declares one and the grids lack it."""
        return ()

    def mend(self, fault: Fault, place: Text) -> None:
        """Change how the rows are read so that the fault goes away, or else refuse the file."""
        raise AssertionError(fault)
