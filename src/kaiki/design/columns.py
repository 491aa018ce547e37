"""One column of a table: its numbers, its gaps, and the refusal of what cannot be used."""

import numpy as np

from kaiki.data.table import Column, Labels, Numbers, Table
from kaiki.errors import KaikiError
from kaiki.numerics.arrays import Floats, Mask
from kaiki.text import Text


def is_missing(column: Column) -> Mask:
    return column.codes < 0 if isinstance(column, Labels) else np.isnan(column.values)


def numbers(table: Table, name: str) -> Floats:
    column = table.columns[name]
    if isinstance(column, Labels):
        message = Text("“{name}” holds text, but is used as a number.", name=name)
        raise KaikiError("not_numeric", message)
    return column.values


def check_finite(values: Floats, name: str, table: Table) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        message = Text(
            "“{name}” is infinite or undefined at {place}, as the logarithm of 0 or a division "
            "by 0 is. Mend or filter out such rows, or use another transform.",
            name=name,
            place=table.place(int(finite.argmin())),
        )
        raise KaikiError("not_finite", message)


def copy_column(column: Column) -> Column:
    if isinstance(column, Labels):
        return Labels(column.codes.copy(), column.levels, column.ordered)
    return Numbers(column.values.copy(), column.is_date)
