"""From bodies to chunks: reading the parts, and finding which of their rows are data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain
from operator import call
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from kaiki import progress
from kaiki.blocks import Blocks, Store
from kaiki.data.formats.body import Body, Form, Part, ReadAgain, Request
from kaiki.data.formats.grid import Fault, Grid, Line, Oddity
from kaiki.data.formats.rows import end_of_data, last_lines
from kaiki.data.formats.spots import FILE_SPAN, Places, Sightings
from kaiki.data.reader.chunks import Chunk, Chunks, Setting
from kaiki.findings import Finding
from kaiki.text import Text

Types = Mapping[str, Mapping[pl.DataType, int]]
"""The types that each column came in, each with the first spot that has it."""


class Loaded(NamedTuple):
    chunks: Chunks
    n_rows: int  # of data
    types: Types
    has_summaries: bool
    findings: list[Finding]


class _Outline(NamedTuple):
    file: int
    height: int
    n_lines: int
    types: Mapping[str, pl.DataType]
    tail: tuple[Line, ...]
    fault: Fault | None
    is_odd: bool
    has_summaries: bool


def load(bodies: Sequence[Body], request: Request, store: Store, every_row: bool) -> Loaded:
    """With `every_row`, a row of blank cells between rows of data is one too."""
    names = {file: body.name for file, body in enumerate(bodies)}
    places = Places(bodies[0].by_line, names if len(bodies) > 1 else {})
    grids = _read(bodies, request, store)
    starts = [file * FILE_SPAN + body.first_number for file, body in enumerate(bodies)]
    spans, heights = [], []
    tails: list[Sequence[Line]] = [()] * len(bodies)
    types: dict[str, dict[pl.DataType, int]] = defaultdict(dict)
    mended, is_odd, has_summaries = set(), False, False
    for outline in grids.map(_outline):
        file, start = outline.file, starts[outline.file]
        if outline.fault and file not in mended:
            bodies[file].mend(outline.fault, places(start + outline.fault.line))
            mended.add(file)
        starts[file] += outline.n_lines
        spans.append((file, start, starts[file]))
        heights.append(outline.height)
        tail = [Line(start + first, start + stop, cells) for first, stop, cells in outline.tail]
        tails[file] = last_lines([*tails[file], *tail])
        for name, dtype in outline.types.items():
            types[name].setdefault(dtype, start)
        is_odd, has_summaries = is_odd or outline.is_odd, has_summaries or outline.has_summaries
    if mended:
        raise ReadAgain
    ends = list(map(end_of_data, tails)) if bodies[0].form is Form.CELLS else starts
    settings = [
        Setting(places.only(file), start, stop, ends[file], every_row)
        for file, start, stop in spans
    ]
    findings = []
    if heights and (is_odd or ends != starts):
        heights, *seen = zip(*Chunks(grids, settings, places).map(_count_rows), strict=True)  # type: ignore[assignment]
        findings = _findings(*(sum(each, Sightings()).places(places) for each in seen))
    offsets = accumulate(heights, initial=0)
    settings = [each._replace(offset=next(offsets)) for each in settings]
    return Loaded(Chunks(grids, settings, places), sum(heights), types, has_summaries, findings)


def _read(bodies: Sequence[Body], request: Request, store: Store) -> Blocks[Grid]:
    parts: list[Part] = []
    for file, body in enumerate(bodies):
        own = body.parts(request._replace(file=file))
        constants = {name: cell for name, cell in body.constants.items() if name in request.needed}
        parts += [partial(_with_constants, part, constants) for part in own] if constants else own
    if store.is_remote and all(body.is_portable for body in bodies):
        return store.load(parts, call)

    def read(number: int) -> Iterable[Grid]:
        if len(parts) > 1:
            progress.report(Text("Reading the data"), number, len(parts))
        return parts[number]()

    if store.is_remote:
        return store.hold(chain.from_iterable(map(read, range(len(parts)))))
    return store.load(range(len(parts)), read)


def _with_constants(part: Part, constants: Mapping[str, pl.Series]) -> Iterator[Grid]:
    for grid in part():
        more = {name: cell.new_from_index(0, grid.height) for name, cell in constants.items()}
        yield replace(grid, columns={**grid.columns, **more})


def _outline(grid: Grid) -> _Outline:
    types = {
        name: pl.String() if isinstance(column.dtype, pl.Categorical) else column.dtype
        for name, column in grid.columns.items()
    }
    n_lines = grid.height + len(grid.breaks)
    flags = bool(grid.oddities), bool(grid.summaries)
    return _Outline(grid.file, grid.height, n_lines, types, grid.tail, grid.fault, *flags)


def _count_rows(chunk: Chunk) -> tuple[int, Sightings, Sightings, Sightings, Sightings]:
    """The rows of data, and the rows that `_findings` reports."""
    grid, is_data = chunk.grid, chunk.is_data
    blank, short, beyond = map(grid.odd, (Oddity.BLANK, Oddity.SHORT, Oddity.BEYOND))
    is_note = ~is_data
    is_note[blank] = False
    gaps = blank[~is_data[blank] & (chunk.spots(blank) < chunk.setting.end)]
    kinds = gaps, np.flatnonzero(is_note), short[is_data[short]], beyond[is_data[beyond]]
    return int(is_data.sum()), *(Sightings.at(chunk.spots(rows)) for rows in kinds)  # type: ignore[return-value]


def _findings(
    gaps: list[Text], notes: list[Text], short: list[Text], beyond: list[Text]
) -> list[Finding]:
    messages = {
        "empty_row": Text("Empty rows were left out: {places}.", places=gaps),
        "footnote": Text("Comments or footnotes were left out: {places}.", places=notes),
        "short_row": Text(
            "Some rows have fewer fields than the header, and their last cells were read as"
            " missing: {places}. Check that no separator is lacking.",
            places=short,
        ),
        # A stray separator may have pushed them there.
        "nameless_column": Text(
            "Cells to the right of the last column name were not used: {places}.", places=beyond
        ),
    }
    return [Finding(code, text) for code, text in messages.items() if text.values["places"]]
