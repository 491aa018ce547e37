"""Files and frames, read into typed columns."""

from kaiki.data.description import ColumnSummary, Description, Level, describe
from kaiki.data.formats.paths import input_paths
from kaiki.data.opening import open_source, sheet_names
from kaiki.data.options import ReadOptions
from kaiki.data.reader.source import Source
from kaiki.data.table import Column, Labels, Notation, Numbers, Pieces, Role, Table, number_label

__all__ = [
    "Column",
    "ColumnSummary",
    "Description",
    "Labels",
    "Level",
    "Notation",
    "Numbers",
    "Pieces",
    "ReadOptions",
    "Role",
    "Source",
    "Table",
    "describe",
    "input_paths",
    "number_label",
    "open_source",
    "sheet_names",
]
