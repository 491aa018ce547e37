"""What each file format hands to the one reader."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import polars as pl

from kaiki.data.numbers import Clues
from kaiki.data.table import Place, Rows
from kaiki.findings import Finding

ValueLabels = Mapping[float | str, str]


@dataclass(frozen=True)
class Grid:
    """The cells under the header, by the position of their column."""

    columns: Mapping[int, pl.Series]
    height: int
    place: Place
    findings: tuple[Finding, ...] = ()
    short_rows: Rows = field(default_factory=lambda: np.empty(0, np.intp))  # lines that end early


class Body(Protocol):
    @property
    def names(self) -> Sequence[str]:
        """The name of each column, repeats included; "" where it has none."""

    @property
    def declares_types(self) -> bool:
        """Whether a text column is known to be text, and every row to be data."""

    @property
    def clues(self) -> Clues: ...

    @property
    def value_labels(self) -> Mapping[int, ValueLabels]: ...

    def load(self, needed: Collection[int], verbatim: Collection[int]) -> Grid:
        """At least the needed columns, and any that may label a row as a total.

        A column of plain numbers may come as Float64, unless it is wanted verbatim.
        """
