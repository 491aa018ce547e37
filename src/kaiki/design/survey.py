"""What the outcome's column holds, and the ways in which a family can bind it."""

from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from kaiki.blocks import Blocks
from kaiki.data.table import Table
from kaiki.design.outcome import BoundOutcome, Kind, Outcome, _bind_binary, _survey, refuse_constant
from kaiki.design.variables import bind_expression
from kaiki.errors import KaikiError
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
    def of(formula: Formula, tables: Blocks[Table], options: ModelOptions) -> "Survey":
        name, has_trials = spell(formula.outcome), options.trials is not None
        expression = bind_expression(formula.outcome, tables, options.counts)
        parts = list(tables.map(partial(_survey, expression, name, has_trials)))
        levels = list({level: None for part in parts for level in part.levels})
        if len(levels) == 1 and not has_trials:
            refuse_constant(name, levels[0])
        is_text = parts[0].is_text or is_factor(formula.outcome)
        is_whole = all(part.is_whole for part in parts)
        return Survey(name, expression, levels, is_text, is_whole, formula.offset is not None)

    def as_numbers(self, family: FamilyName, kind: Kind, ceiling: float = 1.0) -> BoundOutcome:
        return BoundOutcome(Outcome(self.name, family, kind), self.expression, ceiling=ceiling)

    def as_classes(
        self,
        family: FamilyName,
        options: ModelOptions,
        kind: Kind = Kind.BINARY,
        ceiling: float = 1.0,
    ) -> BoundOutcome:
        """1 for the event, and 0 for the other value."""
        if not self.is_text and len(self.levels) > 2:
            message = Text(
                "--event needs an outcome with two values, but “{name}” has more.", name=self.name
            )
            raise KaikiError("bad_outcome", message)
        bound = _bind_binary(self.name, self.expression, self.levels, options)
        return replace(
            bound, outcome=replace(bound.outcome, family=family, kind=kind), ceiling=ceiling
        )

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
