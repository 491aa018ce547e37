"""The outcome as a family has bound it: its kind, its event, and its value in each row."""

from collections.abc import Mapping
from enum import Enum
from typing import NoReturn

import numpy as np
from msgspec import Struct

from kaiki.data.table import Labels, Table, number_label
from kaiki.design.columns import numbers
from kaiki.design.variables import finite_column
from kaiki.errors import KaikiError
from kaiki.formula.names import listed
from kaiki.formula.syntax import Node
from kaiki.numerics.arrays import Floats
from kaiki.options import FamilyName
from kaiki.text import Sentences, Text


class Kind(Enum):
    NUMBER = "number"
    COUNT = "count"
    BINARY = "binary"
    EVENTS = "events"  # out of trials
    SHARE_OF_TRIALS = "share_of_trials"
    SHARE = "share"  # of an unknown number of trials: quasi-binomial


class Outcome(Struct, frozen=True):
    name: str
    family: FamilyName
    kind: Kind
    event: str | None = None
    non_event: str | None = None
    trials: str | None = None


class BoundOutcome(Struct, frozen=True):
    outcome: Outcome
    expression: Node
    spellings: frozenset[str] = frozenset()  # of the event
    ceiling: float = 1.0  # the most that the family lets a share or a count be

    def values(self, table: Table) -> Floats:
        """The numbers or the counts as they are, or else the share of events."""
        name, kind = self.outcome.name, self.outcome.kind
        column = finite_column(self.expression, name, table)
        if isinstance(column, Labels):
            is_event = [each in self.spellings for each in column.levels]
            return np.asarray(np.take(is_event, column.codes), np.float64)
        if self.outcome.event is not None:
            return np.asarray(column.values == float(self.outcome.event), np.float64)
        if kind is Kind.NUMBER:
            return column.values
        values = column.values
        if self.outcome.trials is not None and kind is Kind.EVENTS:
            values = values / numbers(table, self.outcome.trials)
        outside = (values < 0) | (values > min(self.ceiling, 2**53))
        if kind is Kind.COUNT:
            outside |= values != np.rint(values)
        if outside.any():
            row = int(outside.argmax())
            _refuse_value(self.outcome, float(column.values[row]), table.place(row))
        return values


def refuse_constant(name: str, value: str, missing: Mapping[str, int]) -> NoReturn:
    message = Text(
        "The outcome “{name}” is {value} in every row used, so there is nothing to explain.",
        name=name,
        value=value,
    )
    if gaps := sorted(missing.keys() - {name}, key=lambda column: (-missing[column], column)):
        cause = Text(
            "Its other values may be in the rows that were left out for a missing value in"
            " {columns}. Leave that out of the formula, or fill its cells.",
            columns=listed([f"“{column}” ({missing[column]:,})" for column in gaps]),
        )
        message = Sentences(message, cause)
    raise KaikiError("constant_outcome", message)


def _refuse_value(outcome: Outcome, value: float, place: Text) -> NoReturn:
    if outcome.kind is Kind.COUNT:
        message = Text(
            "“{name}” is {value} at {place}, but a count is a whole number from 0 up. For a rate, "
            "take the count as the outcome and add offset(log(EXPOSURE)) to the formula.",
            name=outcome.name,
            value=number_label(value),
            place=place,
        )
    elif outcome.kind is Kind.EVENTS:
        message = Text(
            "“{name}” is {value} at {place}, but a number of events lies between 0 and the "
            "trials in “{trials}”.",
            name=outcome.name,
            value=number_label(value),
            place=place,
            trials=outcome.trials,
        )
    else:
        message = Text(
            "“{name}” is {value} at {place}, but a share lies between 0 and 1. Divide a "
            "percentage by 100, as in I({name}/100); for whole numbers of events, give --trials.",
            name=outcome.name,
            value=number_label(value),
            place=place,
        )
    raise KaikiError("bad_outcome", message)
