"""Lines and tables that a reader with a calculator can follow."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from msgspec.structs import replace

from kaiki.document import (
    GAP,
    Apply,
    Block,
    Cell,
    Constant,
    Math,
    Number,
    Operand,
    Paragraph,
    Row,
    Sum,
    Symbol,
    Table,
    Words,
    count,
    working,
)
from kaiki.document.expressions import Negative, Operation
from kaiki.document.numbers import WORKING_DIGITS
from kaiki.numerics.arrays import Floats
from kaiki.text import Plural, Text

MOST_WORKED = 8  # coefficients, terms or steps
ALL_ROWS, FEW_ROWS = 20, 5

_AGREEMENT = 2e-5  # what rounding a few figures to six digits can come to
_MOST_DIGITS = 15
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "ln": math.log,
    "abs": abs,
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log2", "log10")},
}


def line(symbol: Operand, formula: Operand, result: float | None, meaning: Words = "") -> Math:
    """The formula's numbers get as many digits as it takes for them to give the fit's `result`.

    Where no digits would do, as for a result that is only rounding, it stays in symbols.
    """
    for digits in range(WORKING_DIGITS, _MOST_DIGITS + 1) if result is not None else ():
        shown = _with_digits(formula, digits)
        try:
            if math.isclose(_as_printed(shown), result or 0, rel_tol=_AGREEMENT):
                return Math(symbol, shown, result, meaning)
        except (ArithmeticError, ValueError):
            continue  # such as the logarithm of a probability that has been rounded to 0
    return Math(symbol, _with_digits(formula, None), result, meaning)


def _with_digits(node: Operand, digits: int | None) -> Operand:
    """With None, symbols lose their values."""

    def each(operands: Sequence[Operand]) -> list[Operand]:
        return [_with_digits(operand, digits) for operand in operands]

    match node:
        case Symbol(value=value) if value is not None:
            return replace(node, value=digits and _with_digits(value, digits))
        case Sum(term, terms):
            return Sum(term, each(terms) if digits else ())
        case Operation(sign, operands):
            return Operation(sign, each(operands))
        case Apply(function, arguments):
            return Apply(function, each(arguments))
        case Negative(operand):
            return Negative(_with_digits(operand, digits))
        case Constant(value):
            return _with_digits(value, digits)
        case float() | int():
            return working(node, digits or WORKING_DIGITS)
    return node


def _as_printed(node: object) -> float:
    match node:
        case Symbol(value=value):
            return _as_printed(value)
        case Sum(_, terms):
            return sum(map(_as_printed, terms))
        case Operation(sign, operands):
            return reduce(_ARITHMETIC[sign], map(_as_printed, operands))
        case Apply(function, [argument]):
            return float(_ARITHMETIC[function](_as_printed(argument)))
        case Negative(operand):
            return -_as_printed(operand)
        case Number(_, text):
            return float(text)
    raise ValueError(f"{node} has no value")


Column = tuple[Words, Floats, float | None]
"""A heading, the first rows' figures, and the total over all the rows if it has one."""


def rows_table(numbers: Floats, columns: Sequence[Column], n_rows: int) -> Table:
    """Every row of short data; of long data, a few and the totals."""
    shown = len(numbers) if len(numbers) == n_rows else FEW_ROWS
    rows: list[Row | list[Cell]] = [
        [count(numbers[at]), *(working(values[at]) for _, values, _ in columns)]
        for at in range(shown)
    ]
    footnotes = []
    if shown < n_rows:
        rows.append([GAP.name])
        footnotes.append(Text("The totals are over all {n:,} rows.", n=n_rows))
    totals: list[Cell] = ["" if total is None else working(total) for _, _, total in columns]
    rows.append(Row([Text("Total"), *totals], strong=True))
    return Table([Text("Data row"), *(heading for heading, _, _ in columns)], rows, "", footnotes)


def the_rest(n_items: int) -> list[Block]:
    """What is said after the first MOST_WORKED of so many."""
    if n_items <= MOST_WORKED:
        return []
    rest = Plural(
        "{n:,} more is worked in the same way.",
        "{n:,} more are worked in the same way.",
        n=n_items - MOST_WORKED,
    )
    return [Paragraph(rest)]
