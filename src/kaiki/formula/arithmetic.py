"""The value of an expression such as `log(x + 1)`, and its derivative."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kaiki.formula.syntax import Call, Chain, Name, Node, NumberLiteral

Values = NDArray[np.float64]

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    ":": np.multiply,
    "/": np.divide,
    "^": np.power,
}
# Each function, and its derivative.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "-": (np.negative, lambda x: -1.0),
    "log": (np.log, np.reciprocal),
    "log2": (np.log2, lambda x: 1 / (x * np.log(2))),
    "log10": (np.log10, lambda x: 1 / (x * np.log(10))),
    "sqrt": (np.sqrt, lambda x: 0.5 / np.sqrt(x)),
    "exp": (np.exp, np.exp),
    "abs": (np.abs, np.sign),
}
_IDENTITY = (lambda x: x, lambda x: 1.0)


def evaluate(node: Node, column: Callable[[str], Values]) -> Values:
    """Outside a function's domain the value is NaN or infinite, for the caller to report."""
    if isinstance(node, Name):
        return column(node.text)
    with np.errstate(all="ignore"):
        return np.asarray(_value_and_slope(node, column, None)[0])


def derivative(node: Node, column: Callable[[str], Values], by: str) -> Values:
    with np.errstate(all="ignore"):
        slope = _value_and_slope(node, column, by)[1]
    return np.asarray(0.0 if slope is None else slope)


def _value_and_slope(
    node: Node, column: Callable[[str], Values], by: str | None
) -> tuple[Any, Any]:
    """The slope is None where the node does not depend on the column `by`."""
    match node:
        case Name(text):
            return column(text), 1.0 if text == by else None
        case NumberLiteral(number):
            return np.float64(number), None
        case Call(name, argument):
            function, rate = _FUNCTIONS.get(name, _IDENTITY)
            value, slope = _value_and_slope(argument, column, by)
            return function(value), None if slope is None else rate(value) * slope
        case Chain(operands, operators):
            value, slope = _value_and_slope(operands[0], column, by)
            for operator, operand in zip(operators, operands[1:], strict=True):
                other, other_slope = _value_and_slope(operand, column, by)
                parts = [
                    partial(value, other) * inner
                    for partial, inner in zip(
                        _PARTIALS[operator], (slope, other_slope), strict=True
                    )
                    if inner is not None
                ]
                value, slope = _OPERATORS[operator](value, other), sum(parts) if parts else None
            return value, slope
    raise ValueError(f"{node} has no value")


# Each operator's derivatives in its left and right operand.
_PARTIALS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "+": (lambda a, b: 1.0, lambda a, b: 1.0),
    "-": (lambda a, b: 1.0, lambda a, b: -1.0),
    "*": (lambda a, b: b, lambda a, b: a),
    ":": (lambda a, b: b, lambda a, b: a),
    "/": (lambda a, b: 1 / b, lambda a, b: -a / b**2),
    "^": (lambda a, b: b * a ** (b - 1), lambda a, b: a**b * np.log(a)),
}
