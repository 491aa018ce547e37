"""A variable as a power of something simpler, however it is written."""

import numpy as np

from kaiki.formula.arithmetic import evaluate
from kaiki.formula.syntax import Call, Chain, Node, names_in

# These change at most the origin and the unit, so a curve needs the same powers with or without.
_LINEAR = ("", "I", "+", "-", "center", "scale")


def as_power(node: Node) -> tuple[Node, int]:
    """The base and the degree: (x, 2) for I(x^2), I(x*x) and I(center(x)^2/100) alike.

    What is no whole power of one thing, as log(x) and I(a/b^2) are not, is its own base.
    """
    match node:
        case Call(function, argument) if function in _LINEAR:
            return as_power(argument)
        case Chain((operand, exponent), ("^",)) if whole := _whole_number(exponent):
            base, degree = as_power(operand)
            return base, degree * whole
        case Chain(operands, operators) if operators[0] != "^":
            powers = [
                (*as_power(operand), -1 if operator == "/" else 1)
                for operator, operand in zip(("", *operators), operands, strict=True)
                if names_in(operand)
            ]
            degrees = [degree * sign for _, degree, sign in powers]
            degree = max(degrees, key=abs, default=0) if operators[0] in "+-" else sum(degrees)
            if degree and len({base for base, _, _ in powers}) == 1:
                return powers[0][0], degree
    return node, 1


def _whole_number(node: Node) -> int | None:
    if names_in(node):
        return None
    value = float(evaluate(node, np.asarray))
    return int(value) if value.is_integer() else None
