"""Choosing rows by a condition in polars' SQL."""

import re
from collections.abc import Callable, Collection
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
_QUOTED = re.compile(r"""'([^']*)'|"[^"]*"|`[^`]*`""")


def condition_columns(condition: str, names: Collection[str]) -> dict[str, str]:
    """From each name in the condition to the column that it means."""
    if len(condition) > MAX_CONDITION:
        message = Text("--where is longer than {limit} characters.", limit=MAX_CONDITION)
        raise KaikiError("too_large", message)
    try:
        expression = pl.sql_expr(condition)
    except _FAILURES as error:
        raise _unusable(condition, error) from None
    # A subquery could read other files. It is the only thing that the text of the parsed
    # expression shows as a plan, whatever quoting or comments surround it.
    if '"SubPlan"' in expression.meta.serialize(format="json"):
        message = Text("--where takes a condition on the columns, such as age >= 20, not a query.")
        raise KaikiError("bad_where", message)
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
    literals = set(_QUOTED.findall(condition))
    refusals: list[KaikiError] = []

    def column(name: str, role: Role) -> pl.Series:
        try:
            typed = read(name, role)
        except KaikiError as refusal:  # the condition may be there to leave out the bad cell
            refusals.append(refusal)
            typed = read(name, Role.LABEL)
        return _comparable(typed, literals)

    failure = None
    # id = '007' needs a column's text, and sex = 1 the codes behind its value labels.
    for role in (Role.ANY, Role.LABEL, Role.NUMBER):
        data = {typed: column(name, role) for typed, name in columns.items()}
        frame = pl.DataFrame(data or {"": np.zeros(n_rows)})
        try:
            with pl.SQLContext(data=frame.with_row_index("\0")) as context:
                found = context.execute(f"SELECT * FROM data WHERE {condition}\n").collect()
        except _FAILURES as error:
            stray = [refusal for refusal in refusals if refusal.code != "too_many_levels"]
            failure = failure or (stray[0] if stray else _unusable(condition, error))
        else:
            return pl.repeat(False, n_rows, eager=True).scatter(found["\0"], True)
    assert failure is not None
    raise failure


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
