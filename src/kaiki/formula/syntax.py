"""The syntax tree, which serves for terms (`a*b`) and for arithmetic (`I(a*b)`) alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from msgspec import Struct

FUNCTIONS = (
    *("I", "factor", "offset", "center", "scale"),
    *("log", "log2", "log10", "sqrt", "exp", "abs"),
)


class Name(Struct, frozen=True):
    text: str


class NumberLiteral(Struct, frozen=True):
    value: float
    text: str


class Dot(Struct, frozen=True):
    """`.`, which stands for every other column."""


class Call(Struct, frozen=True):
    """A function of one argument. Plain brackets are the function "", and a sign is "-" or "+"."""

    function: str
    argument: Node


class Chain(Struct, frozen=True):
    """Operands of one precedence, kept flat so that a sum of thousands needs no recursion."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


Node = Name | NumberLiteral | Dot | Call | Chain


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Chain):
        return node.operands
    return (node.argument,) if isinstance(node, Call) else ()


def walk(node: Node) -> Iterator[Node]:
    """Every node, each after its children."""
    for child in children(node):
        yield from walk(child)
    yield node


def names_in(node: Node) -> list[str]:
    if isinstance(node, Name):
        return [node.text]
    return list(dict.fromkeys(part.text for part in walk(node) if isinstance(part, Name)))


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    if isinstance(node, Chain):
        return Chain(tuple(map(change, node.operands)), node.operators)
    return Call(node.function, change(node.argument)) if isinstance(node, Call) else node


def constant(value: float) -> Node:
    """A number that reads back exactly."""
    number = NumberLiteral(abs(value), repr(abs(value)))
    return Call("", Call("-", number)) if value < 0 else number


def spell(node: Node, quote: Callable[[str], str] = str) -> str:
    """Write a tree out, spaced as R spaces it."""
    match node:
        case Name(text):
            return quote(text)
        case NumberLiteral(_, text):
            return text
        case Dot():
            return "."
        case Call("-" | "+" as sign, argument):
            return sign + spell(argument, quote)
        case Call(function, argument):
            return f"{function}({spell(argument, quote)})"
        case Chain(operands, operators):
            joints = ["", *(f" {sign} " if sign in "+-*" else sign for sign in operators)]
            return "".join(a + spell(b, quote) for a, b in zip(joints, operands, strict=True))
