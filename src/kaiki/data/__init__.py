"""Files and frames, read into typed columns."""

from kaiki.data.opening import open_source
from kaiki.data.options import ReadOptions
from kaiki.data.table import Column, Labels, Numbers, Role, Source, Table, number_label

__all__ = [
    "Column",
    "Labels",
    "Numbers",
    "ReadOptions",
    "Role",
    "Source",
    "Table",
    "number_label",
    "open_source",
]
