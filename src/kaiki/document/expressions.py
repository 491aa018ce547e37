"""The formulas of the working, built with Python's operators.

A formula is written once and shown twice: in symbols, and with the numbers put in.

    b, se = Symbol("b", 0.725287), Symbol("SE", 0.188016, sub="b")
    Math(Symbol("t"), b / se, 3.857587)      # t = b / SE_b = 0.725287 / 0.188016 = 3.85759

Nothing is calculated here. A bare number is shown as `working` shows it; pass a Number, such as
`working(value, 10)`, where a difference of near-equal figures needs more digits.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from kaiki.document.numbers import Number
from kaiki.text import Text

Operand: TypeAlias = "Expr | Number | float"
Operator = Literal["+", "-", "*", "/", "^", "≥"]


class Expr(Struct, frozen=True):
    """Part of a formula. Combine with `+ - * / **`, unary `-` and `abs()`."""

    __array_ufunc__ = None  # So that a NumPy scalar on the left leaves the operator to us.

    def __add__(self, other: Operand) -> Expr:
        return Operation("+", (self, other))

    def __radd__(self, other: Operand) -> Expr:
        return Operation("+", (other, self))

    def __sub__(self, other: Operand) -> Expr:
        return Operation("-", (self, other))

    def __rsub__(self, other: Operand) -> Expr:
        return Operation("-", (other, self))

    def __mul__(self, other: Operand) -> Expr:
        return Operation("*", (self, other))

    def __rmul__(self, other: Operand) -> Expr:
        return Operation("*", (other, self))

    def __truediv__(self, other: Operand) -> Expr:
        return Operation("/", (self, other))

    def __rtruediv__(self, other: Operand) -> Expr:
        return Operation("/", (other, self))

    def __pow__(self, other: Operand) -> Expr:
        return Operation("^", (self, other))

    def __rpow__(self, other: Operand) -> Expr:
        return Operation("^", (other, self))

    def __neg__(self) -> Expr:
        return Negative(self)

    def __abs__(self) -> Expr:
        return Apply("abs", (self,))


class Symbol(Expr, frozen=True):
    """Notation, such as `x̄`, `RSS` or a Text, with an optional subscript.

    `value` replaces it when the numbers are put in; without one it stays as it is.
    """

    name: Text | str
    value: Operand | None = None
    sub: Text | str | None = None


class Identifier(Symbol, frozen=True):
    """A Symbol named by the user. It is quoted where it could be misread as arithmetic."""


class Constant(Expr, frozen=True):
    """A number that takes operators: `Constant(3.0) / 4`."""

    value: Number | float


class Operation(Expr, frozen=True):
    operator: Operator
    operands: Sequence[Operand]


class Negative(Expr, frozen=True):
    operand: Operand


class Apply(Expr, frozen=True):
    """A function by name: `Apply("P", [at_least(abs(Symbol("T")), t)])` is `P(|T| ≥ t)`."""

    function: str
    arguments: Sequence[Operand]


class Sum(Expr, frozen=True):
    """`Σ term` in symbols; with the numbers put in, `terms` added up.

    Put GAP among the terms where some are left out: `Sum((x - mean) ** 2, [a, b, GAP, z])`.
    """

    term: Operand
    terms: Sequence[Operand]


GAP = Symbol("…")


def add(terms: Iterable[Operand]) -> Expr:
    """`a + b + c`, for any number of terms."""
    return Operation("+", tuple(terms) or (0,))


def at_least(left: Operand, right: Operand) -> Expr:
    return Operation("≥", (left, right))


def sqrt(operand: Operand) -> Expr:
    return Apply("sqrt", (operand,))


def exp(operand: Operand) -> Expr:
    return Apply("exp", (operand,))


def log(operand: Operand) -> Expr:
    """The natural logarithm. It is shown as `ln`, since a calculator's `log` key is to base 10."""
    return Apply("ln", (operand,))
