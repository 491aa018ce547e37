"""Finding the rows that meet a condition."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from kaiki.data.formats.grid import Fault, Grid
from kaiki.data.notation.words import excerpt
from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.data.reader.columns import Columns
from kaiki.data.reader.reading import Reading
from kaiki.data.where.comparisons import FAILURES, Compiler, View
from kaiki.data.where.syntax import Condition, unusable
from kaiki.errors import KaikiError
from kaiki.text import Text


class _Filter(NamedTuple):
    text: str
    expression: pl.Expr
    views: Mapping[str, tuple[View, Reading]]  # by the names that the expression has for them


def apply_condition(condition: Condition, columns: Columns) -> tuple[Chunks, dict[str, Reading]]:
    """The chunks, which now know their rows that meet it, and the columns compared by size."""
    compiler = Compiler(condition, columns)
    expression = compiler.node(condition.root)
    grids = columns.chunks.consume(
        partial(_choose, _Filter(condition.text, expression, compiler.views))
    )
    for refusal in filter(None, grids.map(_refusal)):
        raise refusal
    compared = {
        own.name: own
        for view, own in compiler.views.values()
        if view is View.VALUE and own.name in condition.in_order
    }
    return columns.chunks._replace(grids=grids), compared


def _refusal(grid: Grid) -> KaikiError | None:
    """It travels with its grid, since a worker would log one that it raised as an error."""
    return (
        KaikiError(grid.fault.code, grid.fault.message)
        if grid.fault and grid.fault.message
        else None
    )


def _choose(own: _Filter, chunk: Chunk) -> list[Grid]:
    views = {key: view.of(reading, chunk) for key, (view, reading) in own.views.items()}
    frame = pl.DataFrame({**views, "": np.zeros(chunk.n_rows, bool)})
    try:
        meets = frame.with_columns(own.expression.alias(""))[""]
    except FAILURES as error:
        return [_refused(chunk, unusable(own.text, str(error).partition("\n")[0]))]
    # A cell that is no number is refused only where the rest of the condition leaves it to decide.
    undecided = [
        (rows[0], reading.name)
        for key, (view, reading) in own.views.items()
        if view is View.UNREAD and (rows := (views[key] & meets.is_null()).arg_true()).len()
    ]
    if undecided:
        return [_refused(chunk, _stray(chunk, *min(undecided)))]
    return [replace(chunk.grid, chosen=chunk.rows[meets.arg_true().to_numpy()])]


def _refused(chunk: Chunk, refusal: KaikiError) -> Grid:
    return Grid(chunk.grid.file, fault=Fault(refusal.code, 0, refusal.message))


def _stray(chunk: Chunk, row: int, name: str) -> KaikiError:
    cell = chunk.cells(name).take(np.array([row])).spellings()
    message = Text(
        "--where compares the column “{column}” by its values, but “{cell}” ({place}) is not"
        " written like the others. Correct the cell, or leave its row out by adding"
        " and {column} != '{cell}'.",
        column=name,
        cell=excerpt(cell.levels[cell.codes[0]].strip()),
        place=chunk.place(row),
    )
    return KaikiError("bad_cell", message)
