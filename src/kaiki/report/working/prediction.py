"""One row's prediction, from a fitted model or from an equation."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kaiki.analysis.prediction.equation import Equation
from kaiki.analysis.prediction.prediction import Estimates, Predictions
from kaiki.data.pieces import take
from kaiki.data.table import Table
from kaiki.design.coding import Design
from kaiki.design.columns import numbers
from kaiki.document import (
    Block,
    Call,
    Constant,
    Expr,
    Name,
    Paragraph,
    Section,
    Symbol,
    add,
    sqrt,
)
from kaiki.document.expressions import Operation
from kaiki.families import FAMILIES
from kaiki.formula import syntax
from kaiki.formula.arithmetic import evaluate
from kaiki.numerics.arrays import Floats
from kaiki.numerics.tails import critical_value
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.working.lines import line
from kaiki.text import Text

_MOST_ROWS = 3
_MOST_TERMS = 12
_MOST_NODES = 200


class Product(NamedTuple):
    """A coefficient and its column. The intercept has the name None."""

    symbol: Symbol
    estimate: float
    name: str | None
    value: float


def linear_predictor(products: Sequence[Product], design: Design, offset: float) -> Expr:
    """In a long sum, the columns that are 0 are left out, and the last are taken together."""
    if len(products) > _MOST_TERMS:
        products = [each for each in products if each.value]
    terms: list[Expr] = [
        b if name is None else b * Name(name, value) for b, _, name, value in products[:_MOST_TERMS]
    ]
    if rest := products[_MOST_TERMS:]:
        terms.append(Symbol(Text("other terms"), sum(each.estimate * each.value for each in rest)))
    if design.offset:
        terms.append(Name(design.offset.name, float(offset)))
    return add(terms)


def explain_prediction(predictor: Estimates | Equation, table: Table) -> list[Block]:
    """For the first few rows of the table."""
    sections: list[Block] = []
    if isinstance(predictor, Estimates) and (levels := predictor.design.references):
        coding = Text(
            "A category has a column for each level but its reference ({levels}). The column of "
            "the row's own level is 1, and the others are 0.",
            levels=words.some(words.pairs(levels)),
        )
        sections.append(Paragraph(coding))
    for at in range(min(table.n_rows, _MOST_ROWS)):
        title = Text("The prediction for row {row}", row=at + 1)
        blocks = _row(predictor, take(table, slice(at, at + 1)))
        sections.append(Section(title if table.n_rows > 1 else Text("The prediction"), blocks))
    if table.n_rows > _MOST_ROWS:
        sections.append(Paragraph(Text("The other rows are worked in the same way.")))
    return sections


def _row(predictor: Estimates | Equation, row: Table) -> list[Block]:
    found = predictor.predict(row)
    notes: list[Block] = [Paragraph(note) for note in found.notes.texts]
    centre, wording = float(found.linear_predictor[0]), wording_of(FAMILIES[predictor.family])
    if not np.isfinite(centre):
        return notes
    symbol = Symbol(wording.predictor_symbol, centre)
    before: list[Block] = []
    intervals: list[Block] = []
    if isinstance(predictor, Equation):
        formula = _arithmetic(predictor.expression, partial(predictor.value_of, table=row))
    else:
        before, formula, spread = _model(predictor, row)
        intervals = _intervals(predictor, found, symbol, spread)
    lines = wording.prediction_lines(formula, centre, float(found.prediction[0]))
    return [*before, *lines, *intervals, *notes]


def _model(model: Estimates, row: Table) -> tuple[list[Block], Expr, float]:
    """The lines for the transformed predictors, the equation, and the prediction's variance."""
    design, (inputs, matrix, _) = model.design, model.encode(row)
    column = partial(numbers, inputs)

    transforms: list[Block] = [
        line(
            Name(each.name),
            _arithmetic(each.expression, column),
            evaluate(each.expression, column).item(),
        )
        for each in design.computed_from
        if not (each.levels or each.is_plain)
    ]
    values = (matrix.to_array()[0] + design.shifts).tolist()
    estimates = design.unshift(model.coefficients).tolist()
    names = [None, *design.names[1:]]
    products = [
        Product(Symbol("b", estimate, name or "0"), estimate, name, value)
        for estimate, name, value in zip(estimates, names, values, strict=True)
        if estimate  # a column without an estimate has 0
    ]
    spread = np.nan if model.variances is None else float(model.variances(matrix)[0])
    choice = Text(
        "Under separation, a coefficient with no finite estimate gets a stand-in value here. The "
        "prediction does not depend on that choice."
    )
    stand_ins = [Paragraph(choice)] if len(model.undetermined) else []
    offset = evaluate(design.offset.expression, column).item() if design.offset else 0.0
    formula = linear_predictor(products, design, offset)
    return [*transforms[:_MOST_TERMS], *stand_ins], formula, spread


def _intervals(model: Estimates, found: Predictions, centre: Symbol, spread: float) -> list[Block]:
    if np.isnan(found.conf_low[0]):
        return []
    level = words.confidence(model.alpha)
    critical = Symbol("z*" if model.df is None else "t*", critical_value(model.alpha, model.df))
    error, wording = Symbol("SE", spread**0.5), wording_of(model.outcome)

    def limits(margin: Expr, low: float, high: float, meaning: Text) -> list[Block]:
        below, above = wording.mean(centre - margin), wording.mean(centre + margin)
        return [
            line(Symbol(Text("lower")), below, float(low), meaning),
            line(Symbol(Text("upper")), above, float(high)),
        ]

    mean = Text(
        "The {level} confidence interval uses the critical value {critical} and the standard error "
        "of {centre}, SE = √(xᵀVx), where x is this row and V the coefficients' covariance matrix.",
        level=level,
        critical=critical.name,
        centre=centre.name,
    )
    blocks = limits(critical * error, found.conf_low[0], found.conf_high[0], mean)
    if model.sigma:
        single = Text(
            "The {level} prediction interval is for one new observation, so it adds the residual "
            "variance s².",
            level=level,
        )
        margin = critical * sqrt(error**2 + Symbol("s²", model.sigma**2))
        blocks += limits(margin, found.pred_low[0], found.pred_high[0], single)
    return blocks


def _arithmetic(expression: syntax.Node, column: Callable[[str], Floats]) -> Expr:
    """The user's own expression, with each name given its value."""
    if sum(1 for _ in syntax.walk(expression)) > _MOST_NODES:
        return Symbol(Text("the equation"))

    def convert(node: syntax.Node) -> Expr:
        match node:
            case syntax.Name(text):
                return Name(text, column(text).item())
            case syntax.Number(value):
                return Constant(value)
            case syntax.Call("" | "+" | "I" | "offset", argument):
                return convert(argument)
            case syntax.Call("-", argument):
                return -convert(argument)
            case syntax.Call(function, argument):
                return Call("ln" if function == "log" else function, [convert(argument)])
            case syntax.Chain(operands, signs):
                result = convert(operands[0])
                for sign, operand in zip(signs, operands[1:], strict=True):
                    result = Operation(sign.replace(":", "*"), (result, convert(operand)))  # type: ignore[arg-type]
                return result
        raise ValueError(f"{node} has no value")

    return convert(expression)
