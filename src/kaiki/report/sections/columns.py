"""How each column of a file was read."""

from collections.abc import Sequence

from kaiki.data import ColumnSummary
from kaiki.document import Cell, Table, count, working
from kaiki.findings import Finding
from kaiki.report import words
from kaiki.text import Plural, Text

_KINDS = {"number": Text("number"), "date": Text("date"), "text": Text("text")}
_LEVELS_SHOWN = 5


def columns_table(columns: Sequence[ColumnSummary], full: bool) -> Table:
    return Table(
        [Text("Column"), Text("Type"), Text("Missing"), Text("Range or levels")],
        [
            [each.name, _KINDS[each.kind], count(each.missing), range_or_levels(each, full)]
            for each in columns
        ],
    )


def column_findings(columns: Sequence[ColumnSummary]) -> list[Finding]:
    """The conversions made, then why a formula could not use a column."""
    conversions = [finding for each in columns for finding in each.findings]
    return [*conversions, *(each.problem for each in columns if each.problem)]


def range_or_levels(column: ColumnSummary, full: bool = False) -> Cell:
    if column.levels:
        levels = [f"{level.label} ({level.count:,})" for level in column.levels]
        return Plural(
            "{n:,} level: {levels}",
            "{n:,} levels: {levels}",
            n=len(levels),
            levels=levels if full else words.some(levels, _LEVELS_SHOWN),
        )
    if column.minimum is None:
        return ""
    low, high = (
        end if isinstance(end, str) else working(end) for end in (column.minimum, column.maximum)
    )
    return Text("{low} to {high}", low=low, high=high)
