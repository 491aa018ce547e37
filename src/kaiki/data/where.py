"""Choosing rows by a condition in polars' SQL."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from kaiki.data.labels import case_is_incidental
from kaiki.data.roles import BOOLEAN
from kaiki.data.series import to_polars
from kaiki.data.table import Column, Labels, Role, Rows
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import find_column
from kaiki.text import Text

MAX_CONDITION = 10_000  # characters
_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
# A subquery could read other files, even while it is parsed. Quotes are not skipped: none hides it.
_SUBQUERY = re.compile(
    r"\(\s*(--|/\*|(select|from)\b)|\bread_(csv|ipc|json|parquet)", re.IGNORECASE
)
_ROW = "\0"  # a name that no column has
_QUOTED = re.compile(r"""'([^']*)'|"[^"]*"|`[^`]*`""")


def condition_columns(condition: str, names: Collection[str]) -> dict[str, str]:
    """From each name in the condition to the column that it means."""
    if len(condition) > MAX_CONDITION:
        message = Text("--where is longer than {limit} characters.", limit=MAX_CONDITION)
        raise KaikiError("too_large", message)
    if _SUBQUERY.search(condition):
        message = Text("--where takes a condition on the columns, such as age >= 20, not a query.")
        raise KaikiError("bad_where", message)
    try:
        expression = pl.sql_expr(condition)
    except _FAILURES as error:
        raise _unusable(condition, error) from None
    return {typed: find_column(typed, names) for typed in expression.meta.root_names()}


def filter_rows(
    condition: str, names: Collection[str], n_rows: int, read: Callable[[str, Role], Column]
) -> tuple[Rows, Finding]:
    """The rows that meet the condition. As in SQL, a row with a missing value meets none."""
    rows = np.flatnonzero(_evaluate(condition, condition_columns(condition, names), n_rows, read))
    if not rows.size:
        raise KaikiError("no_rows", Text("No row meets the condition {where}.", where=condition))
    message = Text(
        "The condition {where} keeps {kept} of {rows} rows.",
        where=condition,
        kept=rows.size,
        rows=n_rows,
    )
    return rows, Finding("filter", message)


def _evaluate(
    condition: str, columns: dict[str, str], n_rows: int, read: Callable[[str, Role], Column]
) -> pl.Series:
    literals = set(_QUOTED.findall(condition)) - {""}
    refusals: list[KaikiError] = []

    def typed(name: str) -> Column:
        try:
            column = read(name, Role.ANY)
        except KaikiError as refusal:
            if refusal.code != "too_many_levels":
                refusals.append(refusal)
                if not literals:
                    raise
            return read(name, Role.LABEL)  # the condition may be there to leave out the bad cell
        if isinstance(column, Labels) and column.ordered and literals.isdisjoint(column.levels):
            with suppress(KaikiError):  # sex = 1 means the code behind a value label
                return read(name, Role.NUMBER)
        return column

    def run(get: Callable[[str], Column]) -> pl.Series:
        data = {key: _comparable(get(name), literals) for key, name in columns.items()}
        frame = pl.DataFrame({**data, _ROW: np.arange(n_rows)})
        with pl.SQLContext(data=frame) as context:
            found = context.execute(f"SELECT * FROM data WHERE {condition}").collect()
        return pl.repeat(False, n_rows, eager=True).scatter(found[_ROW], True)

    try:
        return run(typed)
    except _FAILURES as error:
        with suppress(*_FAILURES):  # id LIKE '00%' needs the text of a column of numbers
            if literals and not refusals:
                return run(lambda name: read(name, Role.LABEL))
        raise (refusals[0] if refusals else _unusable(condition, error)) from None


def _comparable(column: Column, literals: set[str]) -> pl.Series:
    if not isinstance(column, Labels):
        return to_polars(column)
    words = {level.lower() for level in column.levels}
    if words <= {word.lower() for word in BOOLEAN} and not words & set(map(str.lower, literals)):
        return to_polars(column).str.to_lowercase() == "true"
    # 'south' means the level that its spellings were merged into, whichever was commonest.
    absent = {word.lower(): word for word in literals - set(column.levels)}
    absent = {key: word for key, word in absent.items() if case_is_incidental([word])}
    levels = tuple(absent.get(level.lower(), level) for level in column.levels)
    return to_polars(replace(column, levels=levels))


def _unusable(condition: str, error: BaseException) -> KaikiError:
    message = Text(
        "The condition {where} cannot be used ({reason}). Write it in SQL, with text in single"
        " quotes and unusual column names in backticks: age >= 20 and `blood type` != 'AB'.",
        where=condition,
        reason=str(error).partition("\n")[0],
    )
    return KaikiError("bad_where", message)
