"""From a piece of the table to blocks, in one pass while the piece is in cache."""

import numpy as np
from msgspec import Struct

from kaiki.data.pieces import take_cells
from kaiki.data.table import Labels, Table
from kaiki.design.block import Block
from kaiki.design.coding import MAX_DENSE_WIDTH, Design
from kaiki.design.columns import check_finite, copy_column, numbers
from kaiki.design.outcome import BoundOutcome
from kaiki.numerics.arrays import Floats
from kaiki.options import ModelOptions

BLOCK_ROWS = 32_768
BLOCK_CELLS = 2**20  # a block should stay in cache between the two products of a pass


class Encoder(Struct, frozen=True):
    design: Design
    outcome: BoundOutcome
    outcome_shift: float
    options: ModelOptions

    def __call__(self, table: Table) -> list[Block]:
        design, options = self.design, self.options
        values = design.values(table)
        count = round(table.n_rows / block_rows(design)) or 1
        matrices = design.unshifted(values, table.n_rows, count)
        for variable, value in values.items():
            if variable.levels is None and not variable.is_plain:
                check_finite(np.asarray(value, np.float64), variable.name, table)

        response = self.outcome.values(table) - self.outcome_shift
        offset = None
        if design.offset is not None:
            offset = np.array(design.offset.values(table), np.float64)
            check_finite(offset, design.offset.name, table)
        counts = None if options.counts is None else numbers(table, options.counts).copy()
        weights: Floats | None = counts
        if (own := options.trials or options.weights) is not None:
            weights = numbers(table, own) * (1.0 if counts is None else counts)
        rows = np.arange(table.n_rows) if table.rows is None else table.rows
        sources = {name: copy_column(table.columns[name]) for name in design.inputs_to_keep}
        clusters = None
        if options.cluster is not None:
            column = table.columns[options.cluster]
            keys = column.codes if isinstance(column, Labels) else column.values
            clusters = np.add(keys, 0.0, dtype=np.float64)  # a copy, in which -0 is 0

        blocks, span = [], slice(0, 0)
        for matrix in matrices:
            span = slice(span.stop, span.stop + len(matrix))
            blocks.append(
                Block(
                    design.shift(matrix),
                    response[span],
                    None if weights is None else weights[span],
                    None if counts is None else counts[span],
                    rows[span],
                    {name: take_cells(column, span) for name, column in sources.items()},
                    self.outcome.ceiling,
                    None if offset is None else offset[span],
                    None if clusters is None else clusters[span],
                )
            )
        return blocks


def block_rows(design: Design) -> int:
    """Fewer rows for many dense columns, but enough to outweigh merging the cross-products."""
    dense = len(design.dense_at)
    wide = [term.width for term in design.terms if term.width > MAX_DENSE_WIDTH]
    crossed = (sum(wide) ** 2 - sum(width**2 for width in wide)) // 2
    enough = max(4 * design.width, crossed // (2 * dense))
    return max(min(BLOCK_ROWS, BLOCK_CELLS // dense), enough)
