"""Choosing the rows to be read: the rows of data, less totals and what a filter leaves out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from operator import or_

from kaiki.blocks import Store
from kaiki.data.body import Body, Request
from kaiki.data.chunks import Chunk, Chunks
from kaiki.data.columns import Columns, Context
from kaiki.data.content import no_rows
from kaiki.data.grid import Grid
from kaiki.data.loading import load
from kaiki.data.options import ReadOptions
from kaiki.data.reading import Reading
from kaiki.data.table import Role
from kaiki.data.totals import Totals
from kaiki.data.where import Condition, settle_condition
from kaiki.findings import Finding


@dataclass(frozen=True)
class Selection:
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
    clues = reduce(or_, (body.clues for body in bodies))
    context = Context(bodies, request, loaded.types, clues, options, every_row)
    candidates, findings, n_kept = loaded.chunks, loaded.findings, loaded.n_rows
    totals = Totals(candidates, context.sample) if loaded.has_summaries else None
    if totals:
        candidates, dropped = totals.drop_ends(candidates)
        findings, n_kept = findings + dropped, n_kept - len(dropped)
    kept = candidates
    if options.where is not None:
        condition, readings = _settle(options.where, context, candidates)
        grids = candidates.consume(partial(_choose, condition, readings))
        candidates = replace(candidates, grids=grids)
        kept = candidates.filtered()
        n_chosen = kept.total(_count)
        findings, n_kept = [*findings, condition.report(n_chosen, n_kept)], n_chosen
    if totals:
        # A filter can leave one of several totals, such as that of one year, at an end.
        kept, dropped = totals.drop_ends(kept)
        findings, n_kept = findings + dropped, n_kept - len(dropped)
        totals.refuse_subtotals()
    return Selection(context, candidates, kept, n_kept, loaded.n_rows - n_kept, findings)


def _settle(where: str, context: Context, chunks: Chunks) -> tuple[Condition, dict[str, Reading]]:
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
