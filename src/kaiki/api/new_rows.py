"""The data to predict for, typed as the model needs it, with the values of `at` put in."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import asdict, replace

from kaiki.analysis.prediction.prediction import Predictor
from kaiki.api.keywords import Keywords, is_several
from kaiki.api.tables import is_path
from kaiki.blocks import StoreOptions, open_store
from kaiki.data import ReadOptions, Table, open_source
from kaiki.data.pieces import take_cells
from kaiki.data.table import Numbers
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import find_column, listed, match
from kaiki.options import refuse_without
from kaiki.options.rows import flag
from kaiki.text import Text

if TYPE_CHECKING:
    import polars as pl


class NewRows:
    def __init__(
        self, predictor: Predictor, data: Any, at: Mapping[str, Any], given: Keywords
    ) -> None:
        needed = predictor.inputs
        reading, self._storage = given.options(ReadOptions), given.options(StoreOptions)
        self._typed, self._findings = at, list[Finding]()
        if data is None:
            options = asdict(replace(reading, decimal=None, date_order=None)) | asdict(
                self._storage
            )
            refuse_without("DATA", {flag(name): value for name, value in options.items()})
            self._findings += _check_values(needed, at)
            data, at = dict(at) or {"": None}, {}
        if any(map(is_several, at.values())):
            raise KaikiError("bad_option", Text("--at takes a single value for each name."))
        at = {find_column(name, needed): value for name, value in at.items()}
        wanted = [name for name in needed if name not in at]
        self.data, self._source = (
            data,
            open_source(data, wanted, reading, model=predictor.notations),
        )
        self.at = {match(name, self._source.names) or name: value for name, value in at.items()}
        self._roles = predictor.roles(list(dict.fromkeys([*self._source.names, *self.at])))
        self._constants: Table | None = None
        if self.at:
            roles = {name: self._roles.pop(name) for name in self.at}
            marks = ReadOptions(decimal=reading.decimal, date_order=reading.date_order)
            source = open_source(self.at, (), marks, model=predictor.notations)
            self._constants = _refuse_unread(source.read(roles), self.at)

    def __iter__(self) -> Iterator[tuple[Table, Callable[[], pl.DataFrame]]]:
        """Piece by piece, the columns that the model uses and a way to all of them as typed."""
        if is_path(self.data):
            for table, typed in self._source.stream(self._roles, open_store(self._storage)):
                yield self._complete(table), partial(self._with_values, typed)
        else:  # A pandas table keeps its own columns, and need never be converted.
            table = _refuse_unread(self._source.read(self._roles), self._typed)
            yield self._complete(table), self._converted

    def _converted(self) -> pl.DataFrame:
        import polars as pl

        frames = [typed for _, typed in self._source.stream({})]
        return self._with_values(frames[0] if len(frames) == 1 else pl.concat(frames))

    def _with_values(self, typed: pl.DataFrame) -> pl.DataFrame:
        import polars as pl

        values = [pl.lit(value).alias(name) for name, value in self.at.items()]
        return typed.with_columns(values) if values else typed

    def _complete(self, table: Table) -> Table:
        if self._constants is not None:
            first = np.zeros(table.n_rows, np.intp)
            fixed = {
                name: take_cells(each, first) for name, each in self._constants.columns.items()
            }
            notations = {**table.notations, **self._constants.notations}
            table = replace(table, columns={**table.columns, **fixed}, notations=notations)
        found = (*self._findings, *_commas(self._typed, table))
        return replace(table, findings=(*table.findings, *found)) if found else table


def _refuse_unread(table: Table, at: Mapping[str, Any]) -> Table:
    """A value that was typed for the prediction is corrected, where a file's gets a note."""
    for name in table.unread:
        if typed := match(name, at):
            message = Text(
                "The value “{value}” for “{column}” is not a number or date like those of the fit.",
                column=name,
                value=at[typed],
            )
            raise KaikiError("bad_cell", message)
    return table


def _commas(at: Mapping[str, Any], table: Table) -> Iterator[Finding]:
    """In `--at age=20,30`, two values may have been meant."""
    for name, value in at.items():
        if isinstance(value, str) and {*",，"} & {*value} and table.n_rows:
            column = table.columns.get(match(name, table.columns) or name)
            if isinstance(column, Numbers):
                message = Text(
                    "“{typed}” is read as the one number {number:.15g}. For several values, give a "
                    "file of new data.",
                    typed=value,
                    number=column.values[0],
                )
                yield Finding("number_format", message)


def _check_values(needed: Collection[str], at: Collection[str]) -> tuple[Finding, ...]:
    found = {name: match(name, at) for name in needed}
    if lacking := [name for name, typed in found.items() if typed is None]:
        message = Text(
            "A prediction needs a value for {names}. Give a file of new data, or each value as "
            "--at {name}=VALUE.",
            names=listed(lacking),
            name=lacking[0],
        )
        raise KaikiError("unknown_column", message)
    if unused := [name for name in at if name not in found.values()]:
        message = Text("The model does not use {names}.", names=listed(unused))
        return (Finding("unused_value", message),)
    return ()
