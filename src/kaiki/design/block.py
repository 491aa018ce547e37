"""One block of rows, ready for arithmetic. It shares no memory with the user's table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kaiki.data.pieces import take_cells
from kaiki.data.table import Column, Numbers, Table
from kaiki.design.coding import Design
from kaiki.numerics.arrays import Floats, Indices, Mask
from kaiki.numerics.matrix import Gram, Matrix, join, stack
from kaiki.text import Text


class Block(Struct, frozen=True, dict=True):
    """Its family keeps the outcome in its own form in the block's `__dict__`."""

    matrix: Matrix
    outcome: Floats  # less its shift; with trials, the share of events
    weights: Floats | None  # counts times trials or precision weights; None is all 1
    counts: Floats | None  # how many equal rows each row stands for
    rows: Indices  # each row's index among the data's rows
    sources: Mapping[str, Column]  # the inputs that the matrix does not hold as such
    ceiling: float = 1.0  # the most that the outcome can be, where the least is 0
    offset: Floats | None = None
    clusters: Floats | None = None  # a number for each row's cluster
    draws: Floats | None = None  # (resamples, rows): the weights of each resample, if any

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def bounds(self) -> Floats:
        """-1 where the outcome is the least that it can be, 1 where it is the most, and else 0.

        Only such a row can be fitted by an infinite linear predictor, which then has that sign.
        """
        return np.subtract(self.outcome >= self.ceiling, self.outcome <= 0, dtype=np.float64)

    @property
    def has_events(self) -> Mask:
        """The rows with a count above 0, or with events in most trials: a stratum for sampling."""
        return self.outcome > 0.5

    @property
    def net_outcome(self) -> Floats:
        """The outcome less the offset, which is what least squares explains."""
        return self.outcome if self.offset is None else self.outcome - self.offset

    def linear_predictor(self, coefficients: Floats) -> Floats:
        """(..., columns) to (..., rows)."""
        return self.with_offset(self.matrix.times(coefficients))

    def with_offset(self, values: Floats) -> Floats:
        """Adds it in place."""
        return values if self.offset is None else np.add(values, self.offset, out=values)

    def moments(self) -> tuple[Gram, Floats, float]:
        """XᵀWX, XᵀWy and yᵀWy."""
        with np.errstate(over="ignore", invalid="ignore"):
            outcome, gram = self.net_outcome, self.matrix.gram(self.weights)
            weighted = self.weigh(outcome)
            return gram, self.matrix.dot(weighted), float(np.dot(weighted, outcome))

    def weigh(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def repeat(self, values: Floats) -> Floats:
        return values if self.counts is None else values * self.counts

    @property
    def own_weights(self) -> Floats:
        """The trials or the precision weight of one of the equal rows."""
        weights = self.weigh(self.matrix.dense[0])
        return weights if self.counts is None else weights / self.counts

    def weights_in(self, resamples: Indices | None) -> Floats | None:
        """(resamples, rows) if the block has draws, and else its one row of weights."""
        return self.weights if self.draws is None or resamples is None else self.draws[resamples]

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
            self.ceiling,
            None if self.offset is None else self.offset[rows],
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
    """The matrix, outcome, weights and offset of several blocks as one."""
    return Block(
        stack([block.matrix for block in blocks]),
        np.concatenate([block.outcome for block in blocks]),
        join([block.weights for block in blocks]),
        None,
        np.concatenate([block.rows for block in blocks]),
        {},
        blocks[0].ceiling,
        join([block.offset for block in blocks]),
    )
