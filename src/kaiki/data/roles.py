"""Giving a column that has a type of its own the role that it is wanted for."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kaiki.data.table import Column, Labels, Numbers, Place, Role, number_label
from kaiki.errors import KaikiError
from kaiki.text import Text

BOOLEAN = ("False", "True")
PRESENT = ("\0",)
_FEWEST_IDENTIFIERS = 16
_IDENTIFIER_SHARE = 0.75
_EPOCH = datetime(1970, 1, 1)
_LAST_DAY = 2_932_897  # the end of the year 9999
EXACT_INTEGERS = 2**53


def refuse_identifier(name: str, n_levels: int, n_rows: int) -> None:
    if n_levels >= _FEWEST_IDENTIFIERS and n_levels > _IDENTIFIER_SHARE * n_rows:
        message = Text(
            "The column “{column}” is text with {levels} different values in {rows} rows, like"
            " a name or an ID. Leave it out of the formula, or use factor({column}) to give"
            " each value its own coefficient.",
            column=name,
            levels=n_levels,
            rows=n_rows,
        )
        raise KaikiError("too_many_levels", message)


def unusable_type(name: str, dtype: object) -> KaikiError:
    message = Text(
        "The column “{column}” has the type {type}, which cannot be used in a model. Convert it"
        " to numbers, text or dates.",
        column=name,
        type=str(dtype),
    )
    return KaikiError("bad_type", message)


def as_role(name: str, column: Column, role: Role, place: Place) -> Column:
    if isinstance(column, Numbers):
        if role is Role.LABEL or (role is Role.GROUP and column.is_date):
            return as_labels(column)
    elif role is Role.NUMBER:
        return _numbers_of(name, column, place)
    elif role is Role.ANY and len(column.levels) >= _FEWEST_IDENTIFIERS:
        # Few levels cannot be most of the rows, so the rows are rarely counted by level.
        n_rows = np.count_nonzero(column.codes >= 0)
        if len(column.levels) > _IDENTIFIER_SHARE * n_rows:
            refuse_identifier(name, len(np.unique(column.codes[column.codes >= 0])), int(n_rows))
    return column


def presence(missing: NDArray[np.bool_]) -> Labels:
    return Labels(-missing.astype(np.int32), PRESENT)


def from_array(name: str, values: NDArray[Any], role: Role, place: Place) -> Column:
    """A NumPy array of any type. Float64 is not copied."""
    kind = values.dtype.kind
    if kind in "iu" and role in (Role.GROUP, Role.LABEL) and _too_long(values):
        return from_objects(name, values.tolist(), role, place)
    if kind == "f" and values.itemsize < 8 and role in (Role.GROUP, Role.LABEL):
        distinct, codes = np.unique(values, return_inverse=True)
        return Numbers(distinct.astype(str).astype(np.float64)[codes])  # 0.1, not 0.10000000149
    if kind in "fiu":
        return Numbers(values.astype(np.float64, copy=False))
    if kind == "b":
        return Labels(values.astype(np.int32), BOOLEAN)
    if kind == "M":
        return Numbers((values - np.datetime64(0, "D")) / np.timedelta64(1, "D"), is_date=True)
    if kind == "m":
        return Numbers(values / np.timedelta64(1, "D"))
    if kind in "OUT":
        return from_objects(name, values.tolist(), role, place)
    raise unusable_type(name, values.dtype)


def from_objects(name: str, values: Sequence[Any], role: Role, place: Place) -> Column:
    """Python objects, of which None and NaN are missing."""
    if np.datetime64 in (classes := set(map(type, values))):
        values = [v.astype("M8[us]").item() if type(v) is np.datetime64 else v for v in values]
    kinds = {_kind(name, cls) for cls in classes - {type(None)}}
    values = [None if value != value else value for value in values]
    if len(kinds) > 1:  # NaN, a float, also marks a missing value among other kinds
        kinds = {_kind(name, cls) for cls in set(map(type, values)) - {type(None)}}
    if kinds <= {Real}:
        numbers = np.array([np.nan if value is None else _float(value) for value in values])
        if not (role in (Role.GROUP, Role.LABEL) and _too_long(numbers)):
            return Numbers(numbers)
    if kinds == {date}:
        return Numbers(np.array([_days(value) for value in values], float), is_date=True)
    if kinds == {bool}:
        codes = [-1 if value is None else int(value) for value in values]
        return Labels(np.array(codes, np.int32), BOOLEAN)
    if len(kinds) > 1 and role is Role.ANY:
        raise _mixed(name, values, place)
    levels: dict[str, int] = {}
    codes = [-1 if v is None else levels.setdefault(label(v), len(levels)) for v in values]
    return Labels(np.array(codes, np.int32), tuple(levels))


def label(value: object) -> str:
    """The level that a Python object stands for."""
    return number_label(float(value)) if isinstance(value, float | np.floating) else str(value)


def _kind(name: str, cls: type) -> type:
    if issubclass(cls, bool | np.bool_):
        return bool
    if issubclass(cls, Real | Integral | Decimal):
        return Real
    if issubclass(cls, date | np.datetime64):
        return date
    if issubclass(cls, str):
        return str
    raise unusable_type(name, cls.__name__)


def _float(value: Any) -> float:
    return float(Decimal(value)) if isinstance(value, int) else float(value)  # 10**400 is inf


def _mixed(name: str, values: Sequence[Any], place: Place) -> KaikiError:
    kinds = {row: _kind(name, type(value)) for row, value in enumerate(values) if value is not None}
    rarest = min(dict.fromkeys(reversed(kinds.values())), key=list(kinds.values()).count)
    row = next(row for row, kind in kinds.items() if kind is rarest)
    message = Text(
        "In the column “{column}”, {cell} ({place}) is of another type than the other values."
        " Give them all one type, or use factor({column}) if they are categories.",
        column=name,
        cell=repr(values[row])[:60],
        place=place(row),
    )
    return KaikiError("bad_cell", message)


def _too_long(values: NDArray[Any]) -> bool:
    """Whether some of these IDs would become equal as floats."""
    return bool(((values >= EXACT_INTEGERS) | (values <= -EXACT_INTEGERS)).any())


def _days(value: date | None) -> float:
    if value is None:
        return np.nan
    if not isinstance(value, datetime):
        return (value - _EPOCH.date()).days
    utc = value.replace(tzinfo=None) - (value.utcoffset() or timedelta())
    return (utc - _EPOCH) / timedelta(days=1)


def date_label(days: float) -> str:
    if not abs(days) < _LAST_DAY:
        return number_label(days)
    return str(np.datetime64(round(days * 86400), "s")).replace("T", " ").removesuffix(" 00:00:00")


def as_labels(column: Column) -> Labels:
    """Each distinct number as a level. NaN is missing."""
    if isinstance(column, Labels):
        return column
    distinct, name_of = np.unique(column.values), date_label if column.is_date else number_label
    levels: dict[str, int] = {}  # times within a second have one name
    codes = [
        -1 if value != value else levels.setdefault(name_of(value), len(levels))
        for value in distinct.tolist()
    ]
    return Labels(np.array(codes, np.int32)[distinct.searchsorted(column.values)], tuple(levels))


def _numbers_of(name: str, column: Labels, place: Place) -> Column:
    if column.levels == BOOLEAN:
        return Numbers(np.where(column.codes < 0, np.nan, column.codes))
    # Imported here so that a pandas table does not load polars unless it has to.
    from kaiki.data.notation.rules import read_as_numbers
    from kaiki.data.series import to_polars

    return read_as_numbers(name, to_polars(column), place)
