"""The one reader, of files and of tables. It only goes forward:

bytes → cells → rows of data → the notation of each column → totals → `--where` → typed columns

Each step gathers a little evidence from every chunk and decides on the whole of it, so nothing
depends on how the rows were split.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from kaiki.blocks import Blocks, LocalStore, Store
from kaiki.data.formats.body import Body, Request
from kaiki.data.formats.content import no_rows
from kaiki.data.formats.grid import RowKind
from kaiki.data.notation.marks import Marks
from kaiki.data.options import ReadOptions
from kaiki.data.pieces import cut, extents, join
from kaiki.data.reader.chunks import Chunk
from kaiki.data.reader.columns import Columns
from kaiki.data.reader.loading import load
from kaiki.data.reader.reading import Reading
from kaiki.data.reader.rules import Rules
from kaiki.data.reader.selection import KeptRows, select_rows
from kaiki.data.reader.suspicions import suspicions
from kaiki.data.table import Notation, Pieces, Remarks, Role, Table
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import find_column, listed
from kaiki.text import Text

if TYPE_CHECKING:
    import polars as pl

_STREAMED_SHARE = 16  # of a part: a stream holds many at once, with all their cells as text
_WIDE = 100  # columns, from which a part must be larger to be worth the calls for each
# In a small file it takes the other columns to show a total. In a large one, the model's do.
_SMALL_BYTES, _MOST_OTHER_COLUMNS = 2**18, 30
_UNLIMITED = 2**62


class _Rows(NamedTuple):
    columns: Columns
    selection: KeptRows
    shown_types: Mapping[str, set[Any]]
    findings: list[Finding]  # those that concern no one column


class Source:
    """Files or a table whose header is known, and whose cells are typed on demand.

    `model` has the notations of a model's inputs, if the rows are to be predicted for. Then no row
    is left out as a total or refused for a cell.
    """

    def __init__(
        self, bodies: Sequence[Body], options: ReadOptions, model: Mapping[str, Notation] | None
    ) -> None:
        self._bodies, self._options = bodies, options
        self.names = list(dict.fromkeys(name for body in bodies for name in body.columns))
        auxiliary = {name for body in bodies for name in body.names.auxiliary}
        self.auxiliary = [name for name in self.names if name in auxiliary]  # `.` leaves these out
        self._rules = Rules(options, bodies, self.names, model)
        self._marks = Marks(
            any(body.marks.points for body in bodies),
            any(body.marks.commas for body in bodies),
            min((body.marks.separator for body in bodies), key=lambda each: each != ";"),
            options.decimal,
            "comma" if any(each.decimal == "comma" for each in (model or {}).values()) else None,
        )
        self._condition = None
        if options.where is not None:
            from kaiki.data.where.syntax import parse_condition

            self._condition = parse_condition(options.where, self.names)
            self._require(self._condition.columns)

    def read(self, roles: Mapping[str, Role]) -> Table:
        """Type the named columns, and no others."""
        rows = self._rows(self._find(roles), LocalStore())
        readings, findings = self._readings(roles, rows)
        tables = rows.selection.kept.map(partial(_table, readings))
        return _complete(
            join([table for table in tables if table.n_rows]), readings, rows, findings
        )

    def read_pieces(self, roles: Mapping[str, Role], store: Store) -> Pieces:
        """As `read`, for a fit to data of any size. Codes for missing values are looked for."""
        rows = self._rows(self._find(roles), store)
        readings, findings = self._readings(roles, rows)
        tables = self._tables(readings, rows, store)
        found = extents(tables)
        problems = suspicions(rows.columns, roles, readings, tables, found)
        for problem in (rows.selection.problems | problems).values():
            if not (self._bodies[0].is_exact and problem.code == "missing_code"):
                raise KaikiError(problem.code, problem.message)
            findings.append(problem)
        notations = {name: reading.notation for name, reading in readings.items()}
        return Pieces(tables, rows.selection.n_excluded, tuple(findings), notations, found)

    def examine(self, store: Store) -> tuple[Pieces, Mapping[str, Remarks]]:
        """Every column, read as well as it can be, with what is to be said about each."""
        roles = dict.fromkeys(self.names, Role.ANY)
        rows = self._rows(roles, store)
        readings, remarks = {}, {}
        for name in self.names:
            try:
                self._require([name])
                readings[name], findings = rows.columns.reading(name, Role.ANY, rows.selection.kept)
                remarks[name] = Remarks(tuple(findings))
            except KaikiError as refusal:  # it is shown, with the cells as they were typed
                readings[name] = rows.columns.as_typed(name)
                remarks[name] = Remarks((), Finding(refusal.code, refusal.message))
        tables = self._tables(readings, rows, store)
        problems = suspicions(rows.columns, roles, readings, tables, found := extents(tables))
        for name, problem in problems.items():
            remarks[name] = replace(remarks[name], problem=problem)
        return Pieces(tables, rows.selection.n_excluded, tuple(rows.findings), {}, found), remarks

    def stream(
        self, roles: Mapping[str, Role], store: Store | None = None
    ) -> Iterator[tuple[Table, pl.DataFrame]]:
        """Piece by piece, the typed columns and every column as the user wrote it.

        A refusal comes before the first piece, which holds the findings and `n_excluded`.
        """
        rows = self._rows(self._find(roles), store or LocalStore(), shows_cells=True)
        readings, findings = self._readings(roles, rows)
        types = {name: rows.shown_types.get(name, set()) for name in self.names}
        for table, shown in rows.selection.kept.map(partial(_with_shown, readings, types)):
            if table.n_rows:
                yield _complete(table, readings, rows, findings), shown
                rows, findings = rows._replace(selection=rows.selection._replace(n_excluded=0)), []

    def _find(self, roles: Mapping[str, Role]) -> dict[str, Role]:
        """The roles, under the names that the columns have."""
        names = set(self.names)
        found = {n if n in names else find_column(n, self.names): role for n, role in roles.items()}
        self._require(found)
        return found

    def _require(self, names: Collection[str]) -> None:
        for body in self._bodies if len(self._bodies) > 1 else ():
            own = set(body.columns)
            if lacking := [name for name in names if name not in own]:
                message = Text(
                    "{file} lacks columns that other files have: {columns}. Give the files the"
                    " same columns, or use only those that all of them have.",
                    file=body.name,
                    columns=listed(lacking),
                )
                raise KaikiError("different_columns", message)

    def _rows(self, roles: Mapping[str, Role], store: Store, shows_cells: bool = False) -> _Rows:
        first = self._bodies[0]
        request = self._request(roles, store, shows_cells)
        loaded = load(
            self._bodies, request, LocalStore(_UNLIMITED) if first.is_in_memory else store
        )
        if not loaded.n_rows:
            raise no_rows(first.name)
        surveyed = sorted(name for name in request.needed if roles.get(name) is not Role.LABEL)
        columns = Columns(self._bodies, self._rules, self._marks, loaded, surveyed)
        selection = select_rows(
            columns, loaded.n_rows, self._condition, roles, request.finds_totals
        )
        columns.expect(roles)
        findings = [finding for body in self._bodies for finding in body.findings] + loaded.findings
        # What several files or parts say, such as their encoding, is said once.
        once = {finding.message.render(): finding for finding in findings}
        return _Rows(columns, selection, loaded.shown_types, [*once.values(), *selection.findings])

    def _request(self, roles: Mapping[str, Role], store: Store, shows_cells: bool) -> Request:
        condition, predicts = self._condition, self._rules.predicts
        needed = {*roles, *(condition.columns if condition else ())}
        verbatim = {name for name, role in roles.items() if role in (Role.GROUP, Role.LABEL)}
        verbatim |= {name for name in needed if self._rules.notation(name).merged}
        verbatim |= condition.as_typed if condition else set()
        for body in self._bodies:
            for name in body.names.repeats.keys() & needed:
                verbatim |= {name, *body.names.repeats[name]}
        finds_totals = not (self._options.keep_totals or predicts or self._bodies[0].is_exact)
        if finds_totals and sum(body.size for body in self._bodies) <= _SMALL_BYTES:
            needed |= set(self.names[:_MOST_OTHER_COLUMNS])
        share = 1 if not shows_cells else _STREAMED_SHARE // (1 if len(self.names) < _WIDE else 4)
        return Request(
            frozenset(needed | verbatim),
            frozenset(verbatim),
            self._marks,
            max(store.part_bytes // share, 1),
            store.is_remote,
            finds_totals,
            predicts,
            shows_cells,
        )

    def _readings(
        self, roles: Mapping[str, Role], rows: _Rows
    ) -> tuple[dict[str, Reading], list[Finding]]:
        readings, findings, names = {}, list(rows.findings), set(self.names)
        for typed, role in roles.items():
            name = typed if typed in names else find_column(typed, self.names)
            readings[typed], own = rows.columns.reading(name, role, rows.selection.kept)
            findings += own
        return readings, findings

    def _tables(self, readings: Mapping[str, Reading], rows: _Rows, store: Store) -> Blocks[Table]:
        split = partial(_pieces, readings, rows.selection.n_kept)
        if self._bodies[0].is_in_memory:
            return store.share(rows.selection.kept.total(split))
        return rows.selection.kept.consume(split)


def _table(readings: Mapping[str, Reading], chunk: Chunk) -> Table:
    read = {name: reading.column(chunk) for name, reading in readings.items()}
    long = chunk.grid.rows_of(RowKind.LONG)
    return Table(
        {name: column for name, (column, _) in read.items()},
        chunk.n_rows,
        chunk.place,
        chunk.indices,
        unread={name: unread for name, (_, unread) in read.items() if unread is not None},
        overlong=np.isin(chunk.rows, long) if long.size else None,
    )


def _complete(
    table: Table, readings: Mapping[str, Reading], rows: _Rows, findings: Sequence[Finding]
) -> Table:
    notations = {name: reading.notation for name, reading in readings.items()}
    n_excluded = rows.selection.n_excluded
    return replace(table, n_excluded=n_excluded, findings=tuple(findings), notations=notations)


def _pieces(readings: Mapping[str, Reading], n_rows: int, chunk: Chunk) -> list[Table]:
    return cut(_table(readings, chunk), n_rows) if chunk.n_rows else []


def _with_shown(
    readings: Mapping[str, Reading], types: Mapping[str, set[Any]], chunk: Chunk
) -> tuple[Table, pl.DataFrame]:
    """Each column has one type in all the pieces, which is text if their own types differ."""
    import polars as pl

    shown = pl.DataFrame() if chunk.grid.shown is None else chunk.grid.shown
    shown = shown if chunk.n_rows == shown.height else shown[chunk.rows]
    columns = []
    for name, dtypes in types.items():
        cells = shown.get_column(name, default=None)
        cells = pl.repeat(None, chunk.n_rows, eager=True) if cells is None else cells
        dtype, *others = dtypes - {pl.Null()} or [pl.String()]
        columns.append(cells.cast(pl.String if others else dtype).alias(name))
    return _table(readings, chunk), pl.DataFrame(columns)
