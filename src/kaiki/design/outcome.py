"""The outcome: which family it calls for, what its event is, and its value in each row."""

from collections.abc import Mapping
from enum import Enum
from functools import partial
from typing import NoReturn

import numpy as np
from msgspec import Struct

from kaiki.blocks import Blocks
from kaiki.data.table import Labels, Table, number_label
from kaiki.design.columns import numbers
from kaiki.design.levels import find_level, known_pair, present
from kaiki.design.variables import bind_expression, finite_column
from kaiki.errors import KaikiError
from kaiki.formula.names import fold, listed
from kaiki.formula.syntax import Node, spell
from kaiki.formula.terms import is_factor
from kaiki.numerics.arrays import Floats
from kaiki.options import Family, ModelOptions, refuse_for
from kaiki.text import Sentences, Text


class Kind(Enum):
    NUMBER = "number"
    BINARY = "binary"
    EVENTS = "events"  # out of trials
    SHARE_OF_TRIALS = "share_of_trials"
    SHARE = "share"  # of an unknown number of trials: quasi-binomial


class Outcome(Struct, frozen=True):
    name: str
    family: Family
    kind: Kind
    event: str | None = None
    non_event: str | None = None
    trials: str | None = None

    @property
    def has_dispersion(self) -> bool:
        """Whether the variance is estimated, so that tests are t and F rather than z and χ²."""
        return self.family == "linear" or self.kind is Kind.SHARE


class BoundOutcome(Struct, frozen=True):
    outcome: Outcome
    expression: Node
    spellings: frozenset[str] = frozenset()  # of the event

    def values(self, table: Table) -> Floats:
        """A number for a linear model; for a logistic one, the share of events."""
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
        if (outside := (values < 0) | (values > 1)).any():
            row = int(outside.argmax())
            _refuse_value(self.outcome, float(column.values[row]), table.place(row))
        return values


class _Survey(Struct, frozen=True):
    levels: dict[str, None]  # all of them for text; for numbers, enough to know if there are two
    is_text: bool
    is_whole: bool


def bind_outcome(
    node: Node, tables: Blocks[Table], options: ModelOptions, missing: Mapping[str, int]
) -> BoundOutcome:
    """`missing` has the rows that were left out for a gap, by column."""
    name = spell(node)
    expression = bind_expression(node, tables, options.counts)
    surveys = list(tables.map(partial(_survey, expression, name, options.trials is not None)))
    levels = list({level: None for survey in surveys for level in survey.levels})
    is_text = surveys[0].is_text or is_factor(node)

    if options.trials is not None:
        if is_text:
            message = Text(
                "With --trials the outcome must be a number of events or a share, but “{name}” "
                "is a category. If each row stands for several cases, use --counts.",
                name=name,
            )
            raise KaikiError("bad_outcome", message)
        whole = all(survey.is_whole for survey in surveys)
        kind = Kind.EVENTS if whole else Kind.SHARE_OF_TRIALS
        outcome = Outcome(name, options.family or "logistic", kind, trials=options.trials)
        return BoundOutcome(outcome, expression)
    if len(levels) == 1:
        refuse_constant(name, levels[0], missing)

    named = options.event is not None
    if is_text or (len(levels) == 2 and (named or not _stays_numeric(levels, options.family))):
        return _bind_binary(name, expression, levels, options)
    if named:
        message = Text(
            "--event needs an outcome with two values, but “{name}” has more.", name=name
        )
        raise KaikiError("bad_outcome", message)
    if options.family == "logistic":
        return BoundOutcome(Outcome(name, "logistic", Kind.SHARE), expression)
    return BoundOutcome(Outcome(name, "linear", Kind.NUMBER), expression)


def _survey(expression: Node, name: str, has_trials: bool, table: Table) -> _Survey:
    column = finite_column(expression, name, table)
    if isinstance(column, Labels):
        return _Survey(dict.fromkeys(present(column)), is_text=True, is_whole=False)
    values = column.values
    seen = set(values[:16].tolist())
    if len(seen) < 3:
        low, high = float(values.min()), float(values.max())
        between = (values != low) & (values != high)
        seen = {low, high, float(values[between.argmax()])}
    whole = has_trials and bool((values == np.rint(values)).all())
    return _Survey(dict.fromkeys(map(number_label, sorted(seen)[:3])), False, whole)


def _stays_numeric(levels: list[str], family: Family | None) -> bool:
    """Whether two numbers are meant as amounts or shares, and not as two classes."""
    values = [float(level) for level in levels]
    shares = all(0 <= value <= 1 for value in values) and not known_pair(levels)
    return family == "linear" or (family == "logistic" and shares)


def _bind_binary(
    name: str, expression: Node, levels: list[str], options: ModelOptions
) -> BoundOutcome:
    classes = {level: {level} for level in levels}
    by_fold = {fold(level): level for level in reversed(levels)}
    if len(levels) > 2 and known_pair(by_fold):  # yes, Yes and YES are one answer
        classes = {
            first: {level for level in levels if fold(level) == folded}
            for folded, first in by_fold.items()
        }
    if len(classes) > 2:
        message = Text(
            "The outcome “{name}” is a category with more than two levels ({levels}). "
            "kaiki needs a number or two levels: merge levels, or keep two with --where.",
            name=name,
            levels=listed(levels),
        )
        raise KaikiError("bad_outcome", message)
    if options.event is not None:
        event = find_level(options.event, classes, name)
    elif pair := known_pair(classes):
        event = pair[0]
    else:
        first, second = sorted(classes)
        message = Text(
            "“{name}” has the two values “{first}” and “{second}”, and nothing says which is the "
            "event. Choose with --event, as in --event {second}. "
            "If they are amounts, use --family linear.",
            name=name,
            first=first,
            second=second,
        )
        raise KaikiError("ambiguous_event", message)
    (other,) = classes.keys() - {event}
    outcome = Outcome(name, options.family or "logistic", Kind.BINARY, event, other)
    return BoundOutcome(outcome, expression, frozenset(classes[event]))


def check_family(outcome: Outcome, options: ModelOptions) -> None:
    if outcome.family == "linear":
        refuse_for(Text("a linear model"), {"--trials": options.trials, "--firth": options.firth})
    elif options.weights is not None:
        message = Text(
            "--weights gives precision weights, which a logistic model does not have. Use --counts "
            "for repeated rows, or --trials for events out of trials."
        )
        raise KaikiError("conflicting_options", message)
    elif outcome.kind is Kind.SHARE:
        refuse_for(Text("shares without trials"), {"--firth": options.firth})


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
    if outcome.kind is Kind.EVENTS:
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
