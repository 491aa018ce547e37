"""Lines of working as text. The rules for brackets are here, and MathML reuses them.

With the numbers put in, plain text uses `+ - × / ^`, `√(x)`, `|x|`, `exp(x)`, `ln(x)` and `…`,
with the usual precedence. A negative number is bracketed unless it starts a sum.
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import groupby

from rich.cells import cell_len

from kaiki.document import Apply, Constant, Expr, Identifier, Math, Number, Operand, Sum, Symbol
from kaiki.document.expressions import Negative, Operation
from kaiki.document.numbers import working
from kaiki.render.words import show
from kaiki.text import Language

# A letter, then letters, digits and dots, then perhaps a unit or a level in brackets.
_PLAIN_NAME = re.compile(r"[^\W\d][\w.]*(\((?:[^()`]|\([^()`]*\))*\)|\[[^\[\]`]*\])?")


class Binding(IntEnum):
    """How tightly a piece of a formula holds together."""

    RELATION = 0
    SUM = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


Piece = tuple[str, Binding]


class PlainNotation:
    """Writes a formula in symbols, or with its `numbers` put in."""

    def __init__(self, lang: Language, numbers: bool) -> None:
        self.lang = lang
        self.numbers = numbers

    @classmethod
    def steps(cls, line: Math, lang: Language) -> list[str]:
        """The parts of a line that stand between its equals signs."""
        symbols, numbers = cls(lang, numbers=False), cls(lang, numbers=True)
        parts = [
            (symbols, line.symbol),
            (symbols, line.formula),
            (numbers, line.formula),
            (numbers, line.result),
        ]
        written = (notation.write(part)[0] for notation, part in parts if part is not None)
        return [step for step, _ in groupby(written)]

    def write(self, node: Operand) -> Piece:
        match node:
            case Symbol(value=value) if self.numbers and value is not None:
                return self.write(value)
            case Symbol():
                return self.symbol(node), Binding.ATOM
            case Constant(value):
                return self.write(value)
            case Negative(operand):
                return self.sign("-") + self.inner(operand, Binding.PRODUCT), Binding.SUM
            case Sum(_, terms) if self.numbers and terms:
                return self.write(Operation("+", terms))
            case Sum(term):
                return self.sign("Σ") + self.inner(term, Binding.POWER), Binding.SUM
            case Apply(function, arguments):
                return self.call(function, [self.write(a)[0] for a in arguments]), Binding.ATOM
            case Operation():
                return self.operation(node)
        assert not isinstance(node, Expr)
        text = (node if isinstance(node, Number) else working(node)).text.replace(",", "")
        if text.startswith("-"):
            return self.sign("-") + self.number(text[1:]), Binding.SUM
        return self.number(text), Binding.PRODUCT if "e" in text else Binding.ATOM

    def operation(self, node: Operation) -> Piece:
        first, *rest = node.operands
        if not rest:
            return self.write(first)
        if node.operator == "/":
            return self.fraction(first, rest[0])
        if node.operator == "^":
            return self.power(first, rest[0]), Binding.POWER
        binding = {"*": Binding.PRODUCT, "≥": Binding.RELATION}.get(node.operator, Binding.SUM)
        others = (self.inner(operand, Binding(binding + 1)) for operand in rest)
        return self.infix(node.operator).join([self.inner(first, binding), *others]), binding

    def inner(self, node: Operand, least: Binding) -> str:
        """The node, bracketed unless it holds together at least so tightly."""
        text, binding = self.write(node)
        return text if binding >= least else self.brackets(text)

    def fraction(self, top: Operand, bottom: Operand) -> Piece:
        text = f"{self.inner(top, Binding.PRODUCT)} / {self.inner(bottom, Binding.POWER)}"
        return text, Binding.PRODUCT

    def power(self, base: Operand, exponent: Operand) -> str:
        return f"{self.inner(base, Binding.ATOM)}^{self.inner(exponent, Binding.ATOM)}"

    def symbol(self, symbol: Symbol) -> str:
        name = show(symbol.name, self.lang)
        if isinstance(symbol, Identifier) and not _PLAIN_NAME.fullmatch(name):
            name = f"`{name}`"
        if symbol.sub is None:
            return name
        sub = show(symbol.sub, self.lang)
        return f"{name}_{sub}" if sub.isalnum() else f"{name}_({sub})"

    def number(self, text: str) -> str:
        return text

    def sign(self, sign: str) -> str:
        return sign

    def infix(self, operator: str) -> str:
        return f" {operator.replace('*', '×')} "

    def brackets(self, text: str) -> str:
        return f"({text})"

    def call(self, function: str, arguments: Sequence[str]) -> str:
        inside = ", ".join(arguments)
        if function == "abs":
            return f"|{inside}|"
        return f"{'√' if function == 'sqrt' else function}({inside})"


def plain_lines(line: Math, lang: Language, width: int) -> list[str]:
    """The whole line if it fits, else a line for each step after the first."""
    steps = plain_steps(line, lang)
    if cell_len(" ".join(steps)) <= width:
        return [" ".join(steps)]
    return [" ".join(steps[:2]), *steps[2:]]


def plain_steps(line: Math, lang: Language) -> list[str]:
    """`["t", "= b / SE", "= 0.7 / 0.2", "= 3.5"]`. A bound such as `< 1e-300` has its own sign."""
    first, *rest = PlainNotation.steps(line, lang)
    return [first, *(step if step.startswith("< ") else f"= {step}" for step in rest)]
