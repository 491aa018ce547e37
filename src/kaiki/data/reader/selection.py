"""Choosing the rows to be read: the rows of data, less totals and what a filter leaves out."""

from __future__ import annotations

from collections.abc import Collection
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from kaiki.data.reader.chunks import Chunks
from kaiki.data.reader.columns import Columns
from kaiki.data.reader.suspicions import codes_in_filter
from kaiki.findings import Finding

if TYPE_CHECKING:
    from kaiki.data.where.syntax import Condition


class KeptRows(NamedTuple):
    kept: Chunks
    n_kept: int
    n_excluded: int
    findings: list[Finding]
    problems: dict[str, Finding]  # of the columns that the filter compares


def select_rows(
    columns: Columns,
    n_rows: int,
    condition: Condition | None,
    modelled: Collection[str],
    finds_totals: bool,
) -> KeptRows:
    kept, findings, problems, totals = columns.chunks, [], {}, None
    if finds_totals:
        from kaiki.data.reader.totals import Totals

        totals = Totals(columns, modelled)
        columns.use(kept := totals.drop_ends(kept))
    n_kept = n_rows - (len(totals.dropped) if totals else 0)
    if condition is not None:
        from kaiki.data.where.filter import apply_condition

        columns.chunks, compared = apply_condition(condition, columns)  # still the same rows
        problems = codes_in_filter(columns, compared, kept := columns.chunks.filtered())
        findings.append(condition.report(kept.total(attrgetter("n_rows")), n_kept))
        # A filter can leave one of several totals, such as that of one year, at an end.
        kept = totals.drop_ends(kept) if totals else kept
        n_kept = kept.total(attrgetter("n_rows"))
    if totals:
        totals.refuse_subtotals()
        findings += totals.findings()
    return KeptRows(kept, n_kept, n_rows - n_kept, findings, problems)
