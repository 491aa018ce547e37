"""How each column of a source is read."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kaiki.data.roles import date_label
from kaiki.data.table import Labels, Numbers, Role, Source
from kaiki.errors import KaikiError
from kaiki.findings import Finding


@dataclass(frozen=True)
class Level:
    label: str
    count: int


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: Literal["number", "date", "text"]
    missing: int
    minimum: float | str | None = None  # a date is written as 2024-01-31
    maximum: float | str | None = None
    levels: tuple[Level, ...] = ()  # in their own order, else the commonest first
    findings: tuple[Finding, ...] = ()  # the conversions made
    problem: Finding | None = None  # why a formula that names the column would be refused


def describe_columns(source: Source) -> tuple[ColumnSummary, ...]:
    """A summary of each column. `source.read({})` has the row count and the findings they share."""
    shared = source.read({}).findings
    return tuple(_describe(source, name, shared) for name in source.names)


def _describe(source: Source, name: str, shared: tuple[Finding, ...]) -> ColumnSummary:
    problem = None
    try:
        table = source.read({name: Role.ANY})
    except KaikiError as refusal:
        problem = Finding(refusal.code, refusal.message)
        try:
            table = source.read({name: Role.LABEL})
        except KaikiError:  # a type that cannot be shown as text either
            return ColumnSummary(name, "text", 0, problem=problem)
    column = table.columns[name]
    findings = tuple(finding for finding in table.findings if finding not in shared)
    if isinstance(column, Numbers):
        return _describe_numbers(name, column, findings)
    missing = int(np.count_nonzero(column.codes < 0))
    return ColumnSummary(name, "text", missing, None, None, _levels(column), findings, problem)


def _describe_numbers(name: str, column: Numbers, findings: tuple[Finding, ...]) -> ColumnSummary:
    values = column.values[~np.isnan(column.values)]
    missing = len(column.values) - len(values)
    if not values.size:
        return ColumnSummary(name, "number", missing, findings=findings)
    low, high = float(values.min()), float(values.max())
    if column.is_date:
        return ColumnSummary(name, "date", missing, date_label(low), date_label(high), (), findings)
    return ColumnSummary(name, "number", missing, low, high, (), findings)


def _levels(column: Labels) -> tuple[Level, ...]:
    counts = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:].tolist()
    levels = [Level(*pair) for pair in zip(column.levels, counts, strict=True) if pair[1]]
    return tuple(levels if column.ordered else sorted(levels, key=lambda v: (-v.count, v.label)))
