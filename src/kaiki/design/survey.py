"""What the outcome's column holds, and the ways in which a family can bind it."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from msgspec import Struct

from kaiki.blocks import Blocks
from kaiki.data.table import Labels, Table, number_label
from kaiki.design.levels import find_level, known_pair, present
from kaiki.design.outcome import BoundOutcome, Kind, Outcome, refuse_constant
from kaiki.design.variables import bind_expression, finite_column
from kaiki.errors import KaikiError
from kaiki.formula.names import fold, listed
from kaiki.formula.syntax import Node, spell
from kaiki.formula.terms import Formula, is_factor
from kaiki.options import FamilyName, ModelOptions
from kaiki.text import Text


class Survey(Struct, frozen=True):
    name: str
    expression: Node
    levels: list[str]  # all of them for text; for numbers, enough to know if there are two
    is_text: bool
    is_whole: bool  # looked at only with --trials
    has_offset: bool

    @staticmethod
    def of(
        formula: Formula, tables: Blocks[Table], options: ModelOptions, missing: Mapping[str, int]
    ) -> "Survey":
        """`missing` has the rows that were left out for a gap, by column."""
        name, has_trials = spell(formula.outcome), options.trials is not None
        expression = bind_expression(formula.outcome, tables, options.counts)
        look = partial(_look, expression, name, has_trials)
        found, are_text, are_whole = zip(*tables.map(look), strict=True)
        levels = list({level: None for part in found for level in part})
        if len(levels) == 1 and not has_trials:
            refuse_constant(name, levels[0], missing)
        is_text = are_text[0] or is_factor(formula.outcome)
        return Survey(name, expression, levels, is_text, all(are_whole), formula.offset is not None)

    def as_numbers(self, family: FamilyName, kind: Kind, ceiling: float = 1.0) -> BoundOutcome:
        return BoundOutcome(Outcome(self.name, family, kind), self.expression, ceiling=ceiling)

    def as_classes(
        self, family: FamilyName, event: object, kind: Kind = Kind.BINARY, ceiling: float = 1.0
    ) -> BoundOutcome:
        """1 for the `event`, which may be None if the words say which it is, and else 0."""
        classes = self._classes()
        if event is not None:
            positive = find_level(event, classes, self.name)
        elif pair := known_pair(classes):
            positive = pair[0]
        else:
            first, second = sorted(classes)
            message = Text(
                "“{name}” has the two values “{first}” and “{second}”, and nothing says which is "
                "the event. Choose with --event, as in --event {second}. "
                "If they are amounts, use --family linear.",
                name=self.name,
                first=first,
                second=second,
            )
            raise KaikiError("ambiguous_event", message)
        (negative,) = classes.keys() - {positive}
        outcome = Outcome(self.name, family, kind, positive, negative)
        return BoundOutcome(outcome, self.expression, frozenset(classes[positive]), ceiling)

    def out_of_trials(self, family: FamilyName, trials: str) -> BoundOutcome:
        if self.is_text:
            message = Text(
                "With --trials the outcome must be a number of events or a share, but “{name}” "
                "is a category. If each row stands for several cases, use --counts.",
                name=self.name,
            )
            raise KaikiError("bad_outcome", message)
        kind = Kind.EVENTS if self.is_whole else Kind.SHARE_OF_TRIALS
        return BoundOutcome(Outcome(self.name, family, kind, trials=trials), self.expression)

    def _classes(self) -> dict[str, set[str]]:
        """The two classes, and the spellings of each."""
        levels = self.levels
        if len(levels) == 2:
            return {level: {level} for level in levels}
        by_fold = {fold(level): level for level in reversed(levels)}
        if known_pair(by_fold):  # yes, Yes and YES are one answer
            return {
                first: {level for level in levels if fold(level) == folded}
                for folded, first in by_fold.items()
            }
        if self.is_text:
            message = Text(
                "The outcome “{name}” is a category with more than two levels ({levels}). "
                "kaiki needs a number or two levels: merge levels, or keep two with --where.",
                name=self.name,
                levels=listed(levels),
            )
        else:
            message = Text(
                "--event needs an outcome with two values, but “{name}” has more.", name=self.name
            )
        raise KaikiError("bad_outcome", message)


def _look(
    expression: Node, name: str, has_trials: bool, table: Table
) -> tuple[list[str], bool, bool]:
    """One piece's levels, whether it is text, and whether it is whole numbers."""
    column = finite_column(expression, name, table)
    if isinstance(column, Labels):
        return present(column), True, False
    values = column.values
    seen = set(values[:16].tolist())
    if len(seen) < 3:
        low, high = float(values.min()), float(values.max())
        between = (values != low) & (values != high)
        seen = {low, high, float(values[between.argmax()])}
    whole = has_trials and bool((values == np.rint(values)).all())
    return list(map(number_label, sorted(seen)[:3])), False, whole
