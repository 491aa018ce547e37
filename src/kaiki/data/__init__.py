"""Files and frames, read into typed columns."""

from kaiki.data.describe import ColumnSummary, Level, describe_columns
from kaiki.data.opening import open_source
from kaiki.data.options import ReadOptions
from kaiki.data.table import Column, Labels, Numbers, Pieces, Role, Source, Table, number_label

__all__ = [
    "Column",
    "ColumnSummary",
    "Labels",
    "Level",
    "Numbers",
    "Pieces",
    "ReadOptions",
    "Role",
    "Source",
    "Table",
    "describe_columns",
    "number_label",
    "open_source",
]
