"""Predictions from a published equation, such as `5.0 + 2.9*x1 - 0.2*x2`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from kaiki.analysis.prediction.prediction import Notes, Predictions
from kaiki.data.table import Labels, Notation, Role, Table
from kaiki.design.columns import numbers
from kaiki.errors import KaikiError
from kaiki.formula.arithmetic import evaluate
from kaiki.formula.grammar import parse_expression
from kaiki.formula.names import find_column, match
from kaiki.formula.syntax import Call, Dot, Node, names_in, walk
from kaiki.numerics.arrays import Floats
from kaiki.options import FamilyName
from kaiki.text import Text

_INDICATOR = re.compile(r"(?:factor\((?P<inner>.+)\)|(?P<column>.+?))\[(?P<level>.+)\]")
_NO_SIGN = re.compile(r"\d*\.?\d+\s*(?P<name>\D.*)")


class Equation(Struct, frozen=True):
    """A Predictor. A name such as `sex[female]` is 1 where the column has that level, else 0."""

    text: str
    expression: Node
    family: FamilyName

    @staticmethod
    def parse(text: str, family: FamilyName) -> "Equation":
        right = re.sub(r"^[^`=＝]*[=＝]", "", text)  # y = …, or logit(p) = …
        typed = re.sub(r"(`[^`]*`)|[·⋅×]", lambda found: found[1] or "*", right)
        expression = parse_expression(typed.replace("–", "-"))
        unknowable = ("factor", "center", "scale")
        if any(
            n == Dot() or (isinstance(n, Call) and n.function in unknowable)
            for n in walk(expression)
        ):
            message = Text(
                "An equation cannot hold “.”, factor(), center() or scale(), which depend on the "
                "fitted data. Write the arithmetic out, and a level as sex[female]."
            )
            raise KaikiError("bad_formula", message)
        return Equation(text, expression, family)

    @property
    def inputs(self) -> Sequence[str]:
        indicators = ((name, _INDICATOR.fullmatch(name)) for name in names_in(self.expression))
        names = (found["inner"] or found["column"] if found else name for name, found in indicators)
        return list(dict.fromkeys(names))

    @property
    def notations(self) -> Mapping[str, Notation]:
        return {}

    def roles(self, columns: Sequence[str]) -> dict[str, Role]:
        sources = (_source(name, columns) for name in names_in(self.expression))
        return {name: Role.NUMBER if level is None else Role.LABEL for name, level in sources}

    def value_of(self, name: str, table: Table) -> Floats:
        source, level = _source(name, list(table.columns))
        column = table.columns[source]
        if level is None or not isinstance(column, Labels):
            return numbers(table, source)
        found = match(level, column.levels)
        return np.array([*(float(each == found) for each in column.levels), 0])[column.codes]

    def predict(self, table: Table) -> Predictions:
        notes = Notes(table.n_rows)
        notes.add_unusable(table)
        values = evaluate(self.expression, lambda name: self.value_of(name, table))
        centre = values + np.zeros(table.n_rows)
        notes.add_undefined(centre, self.text, notes.void)
        return Predictions.of(self.family, centre, notes)


def _source(name: str, columns: Sequence[str]) -> tuple[str, str | None]:
    """The column that a name stands for, and the level if it is an indicator."""
    if match(name, columns) is None:
        if found := _INDICATOR.fullmatch(name):
            return find_column(found["inner"] or found["column"], columns), found["level"]
        if (found := _NO_SIGN.fullmatch(name)) and match(found["name"], columns):
            message = Text("Write * between the number and the name in “{part}”.", part=name)
            raise KaikiError("bad_formula", message)
    return find_column(name, columns), None
