"""Tables that are computed as they are read: polars' LazyFrame and Dask's DataFrame."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from kaiki import progress
from kaiki.data.formats.body import Body, Part, Request
from kaiki.data.formats.frames import as_frame
from kaiki.data.formats.grid import Grid
from kaiki.data.formats.names import name_columns
from kaiki.errors import KaikiError
from kaiki.text import Text

_CELL_BYTES = 16


class _ComputedBody(Body):
    name = Text("The table")
    is_exact = True

    def _needed(self, request: Request) -> dict[int, str]:
        """By position. Even if no column is needed, the rows are counted."""
        names = dict(enumerate(self.names.unique))
        if request.shows_cells:
            return names
        return {at: name for at, name in names.items() if name in request.needed} or {0: names[0]}


class LazyBody(_ComputedBody):
    def __init__(self, frame: Any, wanted: Collection[str]) -> None:
        self._frame: pl.LazyFrame = frame
        try:
            self.names = name_columns([[name] for name in frame.collect_schema()], wanted)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise _cannot_compute(error) from error

    def parts(self, request: Request) -> Sequence[Part]:
        return [partial(self._batches, request)]

    def _batches(self, request: Request) -> Iterator[Grid]:
        needed, done = self._needed(request), 0
        rows = max(request.part_bytes // (_CELL_BYTES * len(needed)), 1)
        try:
            for batch in self._frame.select(pl.nth(list(needed))).collect_batches(chunk_size=rows):
                if done:
                    progress.report(Text("Reading the data ({rows:,} rows so far)", rows=done))
                done += batch.height
                yield from _grids(list(needed.values()), request, batch)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise _cannot_compute(error) from error


class DaskBody(_ComputedBody):
    is_portable = True

    def __init__(self, frame: Any, wanted: Collection[str]) -> None:
        self._frame = frame
        self.names = name_columns([[str(name)] for name in frame.columns], wanted)

    def parts(self, request: Request) -> Sequence[Part]:
        from dask.delayed import delayed

        needed = self._needed(request)
        read = partial(_grids, list(needed.values()), request)
        partitions = self._frame[[self._frame.columns[at] for at in needed]].to_delayed()
        if request.is_remote:  # the cluster computes each, and so makes a part of it
            return [delayed(partial)(read, partition) for partition in partitions]
        return [partial(_computed, read, partition) for partition in partitions]


def _computed(read: Any, partition: Any) -> Any:
    return read(partition.compute(scheduler="sync"))


def _grids(names: Sequence[str], request: Request, table: Any) -> list[Grid]:
    return [as_frame(table).grid(names, request)] if len(table) else []


def _cannot_compute(error: Exception) -> KaikiError:
    reason = str(error).partition("\n")[0]
    return KaikiError("bad_data", Text("The table cannot be computed ({reason}).", reason=reason))
