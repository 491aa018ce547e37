"""From bodies to chunks: reading the parts, and finding which of their rows are data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain
from operator import call
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from kaiki import progress
from kaiki.blocks import Blocks, Store
from kaiki.data.cells import Cells, Type
from kaiki.data.formats.body import Body, Part, Request
from kaiki.data.formats.grid import Fault, Grid, RowKind, TailRow
from kaiki.data.places import FILE_SPAN, Occurrences, Places
from kaiki.data.reader.chunks import Chunk, Chunks, Placement
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text


class LoadedRows(NamedTuple):
    chunks: Chunks
    n_rows: int  # of data
    types: Mapping[str, Mapping[tuple[Type, str], int]]  # and the first position that has each
    shown_types: Mapping[str, set[Any]]  # polars' own
    findings: list[Finding]


class _Outline(NamedTuple):
    """All of a grid but its cells."""

    file: int
    height: int
    n_lines: int
    types: Mapping[str, tuple[Type, str]]
    shown_types: Mapping[str, Any]
    tail: tuple[TailRow, ...]
    findings: tuple[Finding, ...]
    fault: Fault | None
    is_odd: bool


def load(bodies: Sequence[Body], request: Request, store: Store) -> LoadedRows:
    names = {file: body.name for file, body in enumerate(bodies)}
    places = Places(bodies[0].by_line, names if len(bodies) > 1 else {})
    grids = _read(bodies, request, store)
    outlines = list(grids.map(_outline))
    starts = [file * FILE_SPAN + body.first_number for file, body in enumerate(bodies)]
    spans = []
    tails: dict[int, list[TailRow]] = defaultdict(list)
    types: dict[str, dict[tuple[Type, str], int]] = defaultdict(dict)
    shown_types = defaultdict(set)
    for outline in outlines:
        file, start = outline.file, starts[outline.file]
        if (fault := outline.fault) and fault.message:
            values = fault.message.values | {"place": places(start + fault.line)}
            raise KaikiError(fault.code, Text(fault.message.template, **values))
        starts[file] += outline.n_lines
        spans.append((file, start, starts[file]))
        tails[file] += [
            TailRow(start + first, start + stop, row) for first, stop, row in outline.tail
        ]
        for name, type_ in outline.types.items():
            types[name].setdefault(type_, start)
        for name, dtype in outline.shown_types.items():
            shown_types[name].add(dtype)
    ends = starts
    if bodies[0].has_notes:
        from kaiki.data.formats.footnotes import end_of_data, last_lines

        ends = [end_of_data(last_lines(tails[file])) for file in range(len(bodies))]
    placements = [
        Placement(places.only(file), start, stop, ends[file], request.every_row)
        for file, start, stop in spans
    ]
    heights = [outline.height for outline in outlines]
    findings = [finding for outline in outlines for finding in outline.findings]
    if outlines and (ends != starts or any(outline.is_odd for outline in outlines)):
        heights, *seen = zip(*Chunks(grids, placements, places).map(_count_rows), strict=True)  # type: ignore[assignment]
        findings += _findings(*(sum(each, Occurrences()).places(places) for each in seen))
    offsets = accumulate(heights, initial=0)
    placements = [each._replace(offset=next(offsets)) for each in placements]
    return LoadedRows(Chunks(grids, placements, places), sum(heights), types, shown_types, findings)


def _read(bodies: Sequence[Body], request: Request, store: Store) -> Blocks[Grid]:
    parts: list[Part] = []
    for file, body in enumerate(bodies):
        own = body.parts(request._replace(file=file))
        if body.constants:
            type_: Type | None = "any" if body.has_notes else None
            own = [partial(_with_constants, part, body.constants, type_, request) for part in own]
        parts += own
    if store.is_remote and all(body.is_portable for body in bodies):
        return store.load(parts, call)

    def read(number: int) -> Iterable[Grid]:
        if len(parts) > 1:
            progress.report(Text("Reading the data"), number, len(parts))
        return parts[number]()

    if store.is_remote:
        return store.hold(chain.from_iterable(map(read, range(len(parts)))))
    return store.load(range(len(parts)), read)


def _with_constants(
    part: Part, constants: Mapping[str, Any], type_: Type | None, request: Request
) -> Iterator[Grid]:
    from kaiki.data.formats.series import from_polars

    own = {name: from_polars(cell) for name, cell in constants.items() if name in request.needed}
    for grid in part():
        first = np.zeros(grid.height, np.intp)
        more = {name: replace(c.take(first), type=type_ or c.type) for name, c in own.items()}
        shown = grid.shown
        if shown is not None:
            shown = shown.hstack(
                [cell.new_from_index(0, grid.height) for cell in constants.values()]
            )
        yield replace(grid, columns={**grid.columns, **more}, shown=shown)


def _outline(grid: Grid) -> _Outline:
    return _Outline(
        grid.file,
        grid.height,
        grid.height + len(grid.breaks) + grid.n_empty,
        {name: (c.type, c.dtype) for name, c in grid.columns.items() if _shows_its_type(c)},
        {} if grid.shown is None else dict(grid.shown.schema),
        grid.tail,
        grid.findings,
        grid.fault,
        bool(grid.kinds or grid.n_empty),
    )


def _shows_its_type(cells: Cells) -> bool:
    """pandas and Parquet give any type to a column without values."""
    if cells.numbers is not None and cells.length:
        has_numbers = not (np.isnan(cells.numbers[0]) and np.isnan(cells.numbers).all())
        return has_numbers or cells.text is not None
    return cells.text is not None and bool(cells.text.levels)


def _count_rows(chunk: Chunk) -> tuple[int, Occurrences, Occurrences, Occurrences, Occurrences]:
    """The rows of data, and the rows that `_findings` reports."""
    grid, is_data, placement = chunk.grid, chunk.is_data, chunk.placement
    blank, short, beyond = map(grid.rows_of, (RowKind.BLANK, RowKind.SHORT, RowKind.BEYOND))
    is_note = ~is_data
    is_note[blank] = False
    gaps = Occurrences.at(
        chunk.positions(blank[~is_data[blank] & (chunk.positions(blank) < placement.end)])
    )
    gaps += Occurrences.at(
        range(placement.start, min(placement.start + grid.n_empty, placement.end))
    )
    others = np.flatnonzero(is_note), short[is_data[short]], beyond[is_data[beyond]]
    notes, short_rows, pushed = (Occurrences.at(chunk.positions(rows)) for rows in others)
    return int(is_data.sum()), gaps, notes, short_rows, pushed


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
