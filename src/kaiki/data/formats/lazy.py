"""Tables that are computed as they are read: polars' LazyFrame and Dask's DataFrame."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from kaiki import progress
from kaiki.data.formats.body import Body, Form, Part, Request
from kaiki.data.formats.grid import Grid
from kaiki.data.notation.cells import coded
from kaiki.data.roles import label, unusable_type
from kaiki.errors import KaikiError
from kaiki.text import Text

_CELL_BYTES = 16


class LazyBody(Body):
    name = Text("The table")
    form = Form.AS_IS

    def __init__(self, frame: Any) -> None:
        self._frame: pl.LazyFrame = frame
        try:
            self.names = frame.collect_schema().names()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise _cannot_compute(error) from error

    def parts(self, request: Request) -> Sequence[Part]:
        return [partial(self._batches, request)]

    def _batches(self, request: Request) -> Iterator[Grid]:
        # Even if no column is needed, the rows are counted.
        needed = [i for i, name in enumerate(self.names) if name in request.needed] or [0]
        rows, done = max(request.part_bytes // (_CELL_BYTES * len(needed)), 1), 0
        try:
            for batch in self._frame.select(pl.nth(needed)).collect_batches(chunk_size=rows):
                if done:
                    progress.report(Text("Reading the data ({rows:,} rows so far)", rows=done))
                done += batch.height
                yield Grid(0, batch.height, {cells.name: coded(cells).rechunk() for cells in batch})
        except (OSError, pl.exceptions.PolarsError) as error:
            raise _cannot_compute(error) from error


class DaskBody(Body):
    name = Text("The table")
    form = Form.AS_IS
    is_portable = True

    def __init__(self, frame: Any) -> None:
        self._frame, self.names = frame, [str(name) for name in frame.columns]

    def parts(self, request: Request) -> Sequence[Part]:
        from dask.delayed import delayed

        columns = self._frame.columns
        needed = [name for name in columns if str(name) in request.needed] or list(columns[:1])
        partitions = self._frame[needed].to_delayed()
        if request.is_remote:  # the cluster computes each, and so makes a part of it
            return [delayed(partial)(_grids, partition) for partition in partitions]
        return [partial(_computed, partition) for partition in partitions]


def _computed(partition: Any) -> list[Grid]:
    return _grids(partition.compute(scheduler="sync"))


def _grids(frame: Any) -> list[Grid]:
    columns = {str(name): _to_polars(str(name), cells) for name, cells in frame.items()}
    return [Grid(0, len(frame), columns)] if len(frame) else []


def _to_polars(name: str, cells: Any) -> pl.Series:
    if cells.dtype == "category":
        levels = list(map(label, cells.cat.categories.tolist()))
        text = pl.Series([*levels, None], dtype=pl.String).gather(cells.cat.codes.to_numpy())
        return text.cast(pl.Enum(list(dict.fromkeys(levels))))
    if cells.iloc[:1].isna().all() and cells.isna().all():  # pandas gives these any type
        return pl.repeat(None, len(cells), eager=True)
    if cells.dtype == "float64":  # without a copy
        return pl.Series(cells.to_numpy())
    try:
        return coded(pl.Series(cells, nan_to_null=True))
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        raise unusable_type(name, cells.dtype) from None


def _cannot_compute(error: Exception) -> KaikiError:
    reason = str(error).partition("\n")[0]
    return KaikiError("bad_data", Text("The table cannot be computed ({reason}).", reason=reason))
