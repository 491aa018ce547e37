"""Choosing the rows to be read: the rows of data, less totals and what a filter leaves out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from kaiki.blocks import Store
from kaiki.data.formats.body import Body, Request
from kaiki.data.formats.content import no_rows
from kaiki.data.formats.grid import Grid
from kaiki.data.notation.numbers import Clues
from kaiki.data.options import ReadOptions
from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.data.reader.columns import Columns, Context
from kaiki.data.reader.loading import load
from kaiki.data.reader.reading import Reading
from kaiki.data.table import Role
from kaiki.findings import Finding

if TYPE_CHECKING:
    from kaiki.data.where import Condition


class Selection(NamedTuple):
    context: Context
    candidates: Chunks  # without totals at the ends
    kept: Chunks  # and without the rows that the filter leaves out
    n_kept: int
    n_excluded: int
    findings: list[Finding]

    def columns(self, roles: Mapping[str, Role]) -> Columns:
        return Columns(self.context, roles, self.candidates, self.kept)


def select_rows(
    bodies: Sequence[Body], request: Request, store: Store, options: ReadOptions, every_row: bool
) -> Selection:
    loaded = load(bodies, request, store, every_row)
    if not loaded.n_rows:
        raise no_rows(bodies[0].name)
    clues = Clues(*map(any, zip(*(body.clues for body in bodies), strict=True)))
    context = Context(bodies, request, loaded.types, clues, options, every_row)
    candidates = kept = loaded.chunks
    findings, totals = list(loaded.findings), None
    if loaded.has_summaries:
        from kaiki.data.reader.totals import Totals

        totals = Totals(candidates, context.sample, request)
        candidates = kept = totals.drop_ends(candidates)
    if options.where is not None:
        n_candidates = loaded.n_rows - (len(totals.dropped) if totals else 0)
        condition, readings = _settle(options.where, context, candidates)
        grids = candidates.consume(partial(_choose, condition, readings))
        candidates = candidates._replace(grids=grids)
        kept = candidates.filtered()
        findings.append(condition.report(kept.total(_count), n_candidates))
    if totals:
        # A filter can leave one of several totals, such as that of one year, at an end.
        kept = totals.drop_ends(kept)
        totals.refuse_subtotals()
        findings += totals.findings()
    n_kept = loaded.n_rows if kept is loaded.chunks else kept.total(_count)
    return Selection(context, candidates, kept, n_kept, loaded.n_rows - n_kept, findings)


def _settle(where: str, context: Context, chunks: Chunks) -> tuple[Condition, dict[str, Reading]]:
    from kaiki.data.where import settle_condition

    @cache
    def reading(name: str, role: Role) -> Reading:
        columns = Columns(context, {name: role}, chunks, chunks)
        return columns.reading(name, with_levels=role is not Role.LABEL)[0]

    names = {name for body in context.bodies for name in body.named}
    condition = settle_condition(where, names, lambda name, role: reading(name, role).no_cells())
    return condition, {name: reading(name, role) for name, role in condition.roles.items()}


def _choose(condition: Condition, readings: Mapping[str, Reading], chunk: Chunk) -> list[Grid]:
    columns = {name: reading.column(chunk) for name, reading in readings.items()}
    return [replace(chunk.grid, chosen=chunk.rows[condition.rows(columns, len(chunk.rows))])]


def _count(chunk: Chunk) -> int:
    return len(chunk.rows)
