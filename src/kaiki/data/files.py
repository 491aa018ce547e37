"""The one reader of files: from the cells under a header to typed columns of the rows of data."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kaiki.blocks import Store
from kaiki.data.body import Body, Grid
from kaiki.data.cells import Cells, is_text
from kaiki.data.content import Content
from kaiki.data.header import repeated_names, unique_names
from kaiki.data.notation import convert, decide, decide_declared_text, lone_points
from kaiki.data.numbers import NumberStyle
from kaiki.data.options import ReadOptions
from kaiki.data.pieces import cut, take_cells
from kaiki.data.roles import as_role, presence
from kaiki.data.rows import data_rows, nameless_columns
from kaiki.data.series import from_polars
from kaiki.data.table import Column, Pieces, Role, Rows, Table, place_among
from kaiki.data.totals import SUMMARY, Totals
from kaiki.data.value_labels import apply_value_labels
from kaiki.data.where import condition_columns, filter_rows
from kaiki.findings import Finding
from kaiki.formula.names import find_column


@dataclass(frozen=True)
class _Selection:
    """Indices into the grid, where None stands for all of its rows."""

    data: Rows | None  # without empty rows and notes
    candidates: Rows | None  # and without totals at the ends: these show how a column is written
    kept: Rows | None  # and without the rows that the filter leaves out
    findings: tuple[Finding, ...]


class FileSource:
    def __init__(self, content: Content, body: Body, options: ReadOptions, every_row: bool) -> None:
        self._content, self._body, self._options = content, body, options
        self._every_row = every_row
        self._index = {name: i for i, name in reversed(list(enumerate(body.names))) if name}
        self.names = [name for name in dict.fromkeys(body.names) if name]
        where = {} if options.where is None else condition_columns(options.where, self.names)
        self._filtered = {self._index[name] for name in where.values()}
        self._loaded: Grid | None = None

    def read(self, roles: Mapping[str, Role]) -> Table:
        indices = {name: self._index[find_column(name, self.names)] for name in roles}
        verbatim = [indices[name] for name in roles if roles[name] in (Role.GROUP, Role.LABEL)]
        grid = self._grid(indices.values(), verbatim)
        rows = self._selection
        columns = {}
        findings = [*rows.findings, *repeated_names(self._body.names, roles)]
        for name, index in indices.items():
            columns[name], found = self._column(index, roles[name], rows.candidates, rows.kept)
            findings += found
        n_data, n_kept = _count(rows.data, grid), _count(rows.kept, grid)
        among_data = None
        if rows.kept is not None and n_kept < n_data:
            among_data = rows.kept if rows.data is None else np.searchsorted(rows.data, rows.kept)
        place = place_among(rows.kept, grid.place)
        return Table(columns, n_kept, place, among_data, n_data - n_kept, tuple(findings))

    def read_pieces(self, roles: Mapping[str, Role], store: Store) -> Pieces:
        table = self.read(roles)
        return Pieces(store.share(cut(table)), table.n_excluded, table.findings)

    def stream(
        self, roles: Mapping[str, Role], store: Store | None = None
    ) -> Iterator[tuple[Table, pl.DataFrame]]:
        yield self.read(roles), self.as_typed()

    def as_typed(self) -> pl.DataFrame:
        everything = range(len(self._body.names))
        grid, rows = self._grid(everything, everything), self._selection.kept
        shown = {}
        for index, name in enumerate(unique_names(self._body.names)):
            column = grid.columns[index]
            if self._body.names[index] or column.null_count() < len(column):
                column = column.cast(pl.String) if is_text(column) else column
                shown[name] = column if rows is None else column.gather(rows)
        return pl.DataFrame(shown)

    def _grid(self, needed: Collection[int] = (), verbatim: Collection[int] = ()) -> Grid:
        needed, verbatim = {*needed, *self._filtered}, {*verbatim, *self._filtered}
        grid = self._loaded
        if (
            grid is None
            or not needed <= grid.columns.keys()
            or not (self._body.declares_types or all(is_text(grid.columns[i]) for i in verbatim))
        ):
            grid = self._loaded = self._body.load(needed, verbatim)
        return grid

    @cached_property
    def _selection(self) -> _Selection:
        grid = self._grid()
        data, findings = (
            (None, []) if self._body.declares_types else data_rows(grid, self._every_row)
        )
        if not _count(data, grid):
            raise self._content.no_rows()
        findings += nameless_columns(grid, self._body.names)
        keep_totals = self._options.keep_totals or self._every_row
        totals = None if keep_totals else Totals(grid, self._body.names)
        candidates = data
        if totals:
            candidates, found = totals.drop_ends(_indices(data, grid))
            findings += found
        kept = candidates
        if self._options.where is not None:
            chosen, finding = filter_rows(
                self._options.where,
                self.names,
                _count(candidates, grid),
                lambda name, role: self._column(self._index[name], role, candidates, candidates)[0],
            )
            kept = _indices(candidates, grid)[chosen]
            findings.append(finding)
        if totals:
            # A filter can leave one of several totals, such as that of one year, at an end.
            kept, found = totals.drop_ends(_indices(kept, grid))
            findings += found
            totals.refuse_subtotals(kept)
            kept = candidates if len(kept) == _count(candidates, grid) else kept
        return _Selection(data, candidates, kept, (*grid.findings, *findings))

    def _column(
        self, index: int, role: Role, candidates: Rows | None, kept: Rows | None
    ) -> tuple[Column, list[Finding]]:
        grid, name = self._grid([index]), self._body.names[index]
        series, place = grid.columns[index], place_among(kept, grid.place)
        findings: list[Finding] = []
        if role is Role.PRESENCE:
            return take_cells(presence(series.is_null().to_numpy()), kept), []
        if labels := self._body.value_labels.get(index):
            series, findings = apply_value_labels(name, series, labels, role)
        if not is_text(series) or isinstance(series.dtype, pl.Enum):
            column = take_cells(from_polars(name, series, role, grid.place), kept)
            return as_role(name, column, role, place), findings
        if self._every_row and role is Role.NUMBER:  # a total keeps its row, but has no number
            series = series.cast(pl.String)
            series = series.set(series.str.contains(SUMMARY).fill_null(False), None)
        all_cells = Cells(name, series, grid.place)
        cells = all_cells.take(candidates)
        if self._body.declares_types and role is not Role.NUMBER:
            notation = decide_declared_text(cells, role, self._options)
        else:
            notation = decide(cells, role, self._options, self._body.clues)
        if (
            self._body.clues.favour_comma
            and notation == NumberStyle()
            and not self._options.decimal
        ):
            findings += lone_points(cells)
        column, found = convert(cells if kept is candidates else all_cells.take(kept), notation)
        return column, findings + found


def _count(rows: Rows | None, grid: Grid) -> int:
    return grid.height if rows is None else len(rows)


def _indices(rows: Rows | None, grid: Grid) -> Rows:
    return np.arange(grid.height) if rows is None else rows
