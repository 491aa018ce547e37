"""One block of rows, ready for arithmetic. It shares no memory with the user's table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kaiki.caching import cached_property
from kaiki.data.pieces import take_cells
from kaiki.data.table import Column, Numbers, Table
from kaiki.design.coding import Design
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.binomial import Sides
from kaiki.numerics.matrix import Gram, Matrix, join, stack
from kaiki.text import Text

NARROW = 64  # columns


class Block(Struct, frozen=True, dict=True):
    matrix: Matrix
    outcome: Floats  # linear: less its shift; logistic: the share of events
    weights: Floats | None  # counts times trials or precision weights; None is all 1
    counts: Floats | None  # how many equal rows each row stands for
    rows: Indices  # each row's index among the data's rows
    sources: Mapping[str, Column]  # the inputs that the matrix does not hold as such
    clusters: Floats | None = None  # a number for each row's cluster
    draws: Floats | None = None  # (resamples, rows): the weights of each resample, if any
    extremes: Floats | None = None  # (2, columns of numbers): of the piece that it was made from

    def __len__(self) -> int:
        return len(self.outcome)

    @cached_property
    def sides(self) -> Sides:
        return Sides.of(self.outcome)

    def moments(self) -> tuple[Gram, Floats, float]:
        """XᵀWX, XᵀWy and yᵀWy. They are kept if that takes next to no room."""
        return self._kept_moments if self.matrix.width <= NARROW else self._moments()

    def _moments(self) -> tuple[Gram, Floats, float]:
        with np.errstate(over="ignore", invalid="ignore"):
            weighted, gram = self.weigh(self.outcome), self.matrix.gram(self.weights)
            return gram, self.matrix.dot(weighted), float(np.dot(weighted, self.outcome))

    _kept_moments = cached_property(_moments)

    def weigh(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def repeat(self, values: Floats) -> Floats:
        return values if self.counts is None else values * self.counts

    @property
    def own_weights(self) -> Floats:
        """The trials or the precision weight of one of the equal rows."""
        weights = self.weigh(self.matrix.dense[0])
        return weights if self.counts is None else weights / self.counts

    def reweighted(self, factors: Floats) -> Block:
        return replace(self, weights=self.weigh(factors))

    def take(self, rows: Indices) -> Block:
        return Block(
            self.matrix.take(rows),
            self.outcome[rows],
            None if self.weights is None else self.weights[rows],
            None if self.counts is None else self.counts[rows],
            self.rows[rows],
            {name: take_cells(column, rows) for name, column in self.sources.items()},
            None if self.clusters is None else self.clusters[rows],
        )

    def table(self, design: Design, names: Iterable[str]) -> Table:
        """Some inputs again, to be encoded with other values or under another design."""
        plain, rows = design.plain_inputs, self.rows

        def column(name: str) -> Column:
            if name in self.sources:
                return self.sources[name]
            return Numbers(self.matrix.column(plain[name]) + design.shifts[plain[name]])

        columns = {name: column(name) for name in names}
        return Table(columns, len(self), lambda at: Text("row {row}", row=rows[at] + 1), rows)


def join_blocks(blocks: list[Block]) -> Block:
    """The matrix, outcome and weights of several blocks as one."""
    return Block(
        stack([block.matrix for block in blocks]),
        np.concatenate([block.outcome for block in blocks]),
        join([block.weights for block in blocks]),
        None,
        np.concatenate([block.rows for block in blocks]),
        {},
    )
