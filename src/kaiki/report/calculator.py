"""A model as the calculator of an HTML report."""

import math
from collections.abc import Mapping

from kaiki.analysis.prediction.prediction import Estimates
from kaiki.design.sample import Range
from kaiki.design.variables import Variable
from kaiki.document import Calculator, ChoiceInput, DesignColumn, Expression, NumberInput
from kaiki.document.calculator import Level
from kaiki.families import family_of
from kaiki.formula.syntax import Call, Chain, Name, Node, Number
from kaiki.numerics.tails import critical_value
from kaiki.report.families import wording_of
from kaiki.text import Text

_MOST_COLUMNS = 250  # the covariance grows with their square
_MOST_INPUTS = 60


def calculator(model: Estimates) -> Calculator | None:
    """None for a model with nothing to type, or too much."""
    design, ranges = model.design, model.ranges
    if not 0 < len(design.inputs) <= _MOST_INPUTS or design.width > _MOST_COLUMNS:
        return None
    categories = [each for each in design.variables if each.levels]
    choices = {
        each.inputs[0]: ChoiceInput(each.inputs[0], _levels(each, ranges))
        for each in categories
        if isinstance(each.expression, Name)
    }

    def factor(variable: Variable, level: str | None) -> Expression:
        value = _expression(variable.expression)
        return value if level is None else ("is", value, _level(level, variable, ranges))

    products: list[list[Expression]] = [[]]
    products += [list(map(factor, t.variables, cell)) for t in design.terms for cell in t.cells]
    return Calculator(
        Text("The {predicted}", predicted=wording_of(model.outcome).predicted(model.outcome)),
        [choices.get(name) or _number_input(name, ranges[name]) for name in design.inputs],
        list(map(DesignColumn, products, model.coefficients.tolist(), design.shifts.tolist())),
        family_of(model.outcome).link.name,
        None if model.root is None else model.root.tolist(),
        None if model.root is None else critical_value(model.alpha, model.df),
        1 - model.alpha,
        model.sigma and model.sigma**2,
        null_directions=[*model.empty_cells.tolist(), *model.undetermined.tolist()],
        offset=_expression(design.offset.expression) if design.offset else 0.0,
        confined=model.confined.tolist(),
        relations=model.aliases.tolist(),
        known_levels=[
            (_expression(each.expression), _levels(each, ranges))
            for each in categories
            if not isinstance(each.expression, Name)
        ],
    )


def _levels(variable: Variable, ranges: Mapping[str, Range]) -> list[Level]:
    return [_level(level, variable, ranges) for level in variable.levels or ()]


def _level(level: str, variable: Variable, ranges: Mapping[str, Range]) -> Level:
    """A level made from a number is that number again, since other terms may calculate with it."""
    if not isinstance(variable.expression, Name):
        return float(level)
    own = ranges.get(variable.expression.text)
    return float(level) if own and not own.is_date else level


def _number_input(name: str, limits: Range) -> NumberInput:
    """It starts at a round number in the middle of the range."""
    low, high = limits.low, limits.high
    start = low
    if high > low:
        decimals = 1 - math.floor(math.log10(high - low))
        is_whole = low.is_integer() and high.is_integer()
        start = round((low + high) / 2, min(decimals, 0) if is_whole else decimals)
    return NumberInput(name, start, low, high, limits.is_date)


def _expression(node: Node) -> Expression:
    match node:
        case Name(text):
            return ("input", text)
        case Number(value):
            return value
        case Call("" | "+" | "I" | "offset", argument):
            return _expression(argument)
        case Call(function, argument):
            return ("neg" if function == "-" else function, _expression(argument))
        case Chain(operands, signs):
            result = _expression(operands[0])
            for sign, operand in zip(signs, operands[1:], strict=True):
                result = (sign.replace(":", "*"), result, _expression(operand))
            return result
    raise ValueError(f"{node} has no value")
