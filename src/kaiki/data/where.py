"""Choosing rows by a condition in polars' SQL."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

import numpy as np
import polars as pl
from msgspec import Struct, field
from msgspec.structs import replace

from kaiki.data.notation.labels import case_is_incidental
from kaiki.data.roles import BOOLEAN
from kaiki.data.series import to_polars
from kaiki.data.table import Column, Labels, Numbers, Role, Rows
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


class _Operand(Struct, frozen=True):
    name: str
    role: Role
    is_boolean: bool = False
    respelt: Mapping[str, str] = field(default_factory=dict)  # levels, as the condition has them

    def cells(self, column: Column) -> pl.Series:
        if self.is_boolean:
            return to_polars(column).str.to_lowercase() == "true"
        if self.respelt and isinstance(column, Labels):
            column = replace(column, levels=tuple(self.respelt.get(v, v) for v in column.levels))
        return to_polars(column)


class Condition(Struct, frozen=True):
    text: str
    operands: Mapping[str, _Operand]  # by the names as they were typed

    @property
    def roles(self) -> dict[str, Role]:
        return {operand.name: operand.role for operand in self.operands.values()}

    def rows(self, columns: Mapping[str, Column], n_rows: int) -> Rows:
        """The rows that meet it. As in SQL, a row with a missing value meets none."""
        frame = self._frame(columns, n_rows)
        try:
            with pl.SQLContext(data=frame) as context:
                found = context.execute(f"SELECT * FROM data WHERE ({self.text}\n)").collect()
        except _FAILURES as error:
            raise _unusable(self.text, error) from None
        return np.sort(found[_ROW].to_numpy())

    def try_on(self, one_row: Mapping[str, Column]) -> None:
        """Refuse types that do not fit, and avg(x), which would depend on how rows are split."""
        self.rows(one_row, 1)
        try:
            schema = self._frame(one_row, 1).schema
            is_separable = pl.sql_expr(self.text).meta.is_row_separable(schema=schema)
        except _FAILURES as error:
            raise _unusable(self.text, error) from None
        if not is_separable:
            message = Text(
                "--where looks at one row at a time, so {where} cannot use a figure of several"
                " rows. Write the figure as a number.",
                where=self.text,
            )
            raise KaikiError("bad_where", message)

    def _frame(self, columns: Mapping[str, Column], n_rows: int) -> pl.DataFrame:
        data = {key: each.cells(columns[each.name]) for key, each in self.operands.items()}
        return pl.DataFrame({**data, _ROW: np.arange(n_rows)})

    def report(self, n_kept: int, n_rows: int) -> Finding:
        if not n_kept:
            message = Text("No row meets the condition {where}.", where=self.text)
            raise KaikiError("no_rows", message)
        message = Text(
            "The condition {where} keeps {kept:,} of {rows:,} rows.",
            where=self.text,
            kept=n_kept,
            rows=n_rows,
        )
        return Finding("filter", message)


def settle_condition(
    text: str, names: Collection[str], read: Callable[[str, Role], Column]
) -> Condition:
    """Decide how each column is compared. Of what `read` gives, only type and levels are used."""
    meant = condition_columns(text, names)
    literals = set(_QUOTED.findall(text)) - {""}
    columns: dict[str, Column | None] = {}  # None where the cells are compared as they were typed
    roles: dict[str, Role] = {}
    refusals = []
    for name in dict.fromkeys(meant.values()):
        try:
            roles[name], columns[name] = _typed(name, literals, read)
        except KaikiError as refusal:
            if refusal.code != "too_many_levels":
                if not literals:
                    raise
                refusals.append(refusal)  # the condition may be there to leave out the bad cell
            columns[name] = None

    def attempt(as_text: Collection[str]) -> Condition:
        tried = {name: None if name in as_text else column for name, column in columns.items()}
        operands = {
            name: _operand(name, roles[name], column, literals)
            if column
            else _Operand(name, Role.LABEL)
            for name, column in tried.items()
        }
        condition = Condition(text, {key: operands[name] for key, name in meant.items()})
        condition.try_on({name: _one_blank(column) for name, column in tried.items()})
        return condition

    # id LIKE '00%' needs the text of a column of numbers.
    numeric = [name for name, column in columns.items() if isinstance(column, Numbers)]
    for as_text in [[], *([*([name] for name in numeric), numeric] if literals else [])]:
        try:
            return attempt(as_text)
        except KaikiError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _typed(
    name: str, literals: set[str], read: Callable[[str, Role], Column]
) -> tuple[Role, Column]:
    column = read(name, Role.ANY)
    if isinstance(column, Labels) and column.ordered and literals.isdisjoint(column.levels):
        with suppress(KaikiError):  # sex = 1 means the code behind a value label
            return Role.NUMBER, read(name, Role.NUMBER)
    return Role.ANY, column


def _operand(name: str, role: Role, column: Column, literals: set[str]) -> _Operand:
    if not isinstance(column, Labels):
        return _Operand(name, role)
    words = {level.lower() for level in column.levels}
    if words <= {word.lower() for word in BOOLEAN} and not words & set(map(str.lower, literals)):
        return _Operand(name, role, is_boolean=True)
    # 'south' means the level that its spellings were merged into, whichever was commonest.
    absent = {word.lower(): word for word in literals - set(column.levels)}
    absent = {key: word for key, word in absent.items() if case_is_incidental([word])}
    respelt = {level: absent[level.lower()] for level in column.levels if level.lower() in absent}
    return _Operand(name, role, respelt=respelt)


def _one_blank(like: Column | None) -> Column:
    """A row on which to try the types in a condition."""
    if isinstance(like, Numbers):
        return Numbers(np.array([np.nan]), like.is_date)
    return Labels(np.array([-1], np.int32), ())


def _unusable(condition: str, error: BaseException) -> KaikiError:
    message = Text(
        "The condition {where} cannot be used ({reason}). Write it in SQL, with text in single"
        " quotes and unusual column names in backticks: age >= 20 and `blood type` != 'AB'.",
        where=condition,
        reason=str(error).partition("\n")[0],
    )
    return KaikiError("bad_where", message)
