"""Text to syntax tree. The grammar needs no data, so a formula can help to find a file's header."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from kaiki.errors import KaikiError
from kaiki.formula.syntax import FUNCTIONS, Call, Chain, Dot, Name, Node, NumberLiteral, children
from kaiki.text import Text

MAX_LENGTH = 200_000
MAX_DEPTH = 50

_LETTER = r"[^\s~～〜+＋\-－−*＊\/／:：^＾(（)）\[`]"
_UNIT = r"(?:[(（](?:[^(（)）]|[(（][^(（)）]*[)）])*[)）]|\[[^\]]*\])"
_NAME = rf"{_LETTER}(?:\s*(?:{_LETTER}|{_UNIT}))*"
_NUMBER = rf"(?:\d++(?:[.．]\d*+)?|[.．]\d++)(?:[eE][+\-−]?\d++)?(?!\s*(?:{_LETTER}|{_UNIT}))"
_FULL_WIDTH = ["".join(chr(ord(letter) + 0xFEE0) for letter in name) for name in FUNCTIONS]
_FUNCTION = rf"(?:{'|'.join([*FUNCTIONS, *_FULL_WIDTH])})(?=\s*[(（])"

_GRAMMAR = rf"""
formula: sum _TILDE sum
?sum: product (ADD product)* -> chain
?product: cross (MULTIPLY cross)* -> chain
?cross: signed (COLON signed)* -> chain
?signed: power | ADD signed -> call
?power: atom | atom POWER signed -> chain
?atom: NUMBER -> number
     | NAME -> name
     | QUOTED -> quoted
     | FUNCTION _OPEN sum _CLOSE -> call
     | _OPEN sum _CLOSE -> bracket

FUNCTION.3: /{_FUNCTION}/
NUMBER.2: /{_NUMBER}/
NAME: /{_NAME}/
QUOTED: /`(?:[^`]|``)+`/
ADD: /[+＋\-－−]/
MULTIPLY: /[*＊\/／]/
COLON: /[:：]/
POWER: /[\^＾]|\*\*/
_TILDE: /[~～〜]/
_OPEN: /[(（]/
_CLOSE: /[)）]/
%ignore /\s+/
"""


def _ascii(token: str) -> str:
    return unicodedata.normalize("NFKC", token).replace("−", "-").replace("**", "^")


class _Builder(Transformer[Token, Any]):
    def formula(self, parts: list[Node]) -> tuple[Node, Node]:
        return parts[0], parts[1]

    def chain(self, parts: list[Any]) -> Node:
        if len(parts) == 1:
            only: Node = parts[0]
            return only
        return Chain(tuple(parts[::2]), tuple(map(_ascii, parts[1::2])))

    def call(self, parts: list[Any]) -> Node:
        return Call(_ascii(parts[0]), parts[1])

    def bracket(self, parts: list[Node]) -> Node:
        return Call("", parts[0])

    def number(self, parts: list[Token]) -> Node:
        text = _ascii(parts[0])
        return NumberLiteral(float(text), text)

    def name(self, parts: list[Token]) -> Node:
        return Dot() if parts[0] in (".", "．") else Name(str(parts[0]))

    def quoted(self, parts: list[Token]) -> Node:
        return Name(parts[0][1:-1].replace("``", "`"))


@cache
def _parser() -> Lark:
    return Lark(
        _GRAMMAR, parser="lalr", lexer="basic", start=["formula", "sum"], transformer=_Builder()
    )


@lru_cache(16)  # A loop fits one formula to many tables.
def parse_formula(text: str) -> tuple[Node, Node]:
    """The two sides of `outcome ~ predictors`."""
    if not re.search("[~～〜]", text):
        raise KaikiError(
            "bad_formula",
            Text(
                "A formula has the outcome, then ~, then the predictors, as in “y ~ a + b”. "
                "This has no ~: “{formula}”.",
                formula=text[:80],
            ),
        )
    left, right = _parse(text, "formula")
    return _shallow(left), _shallow(right)


def parse_expression(text: str) -> Node:
    return _shallow(_parse(text, "sum"))


def quote(name: str) -> str:
    """A column's name as it must be typed in a formula."""
    special = name in (".", "．") or re.match(f"{_FUNCTION}|{_NUMBER}", name)
    if re.fullmatch(_NAME, name) and not special:
        return name
    return "`" + name.replace("`", "``") + "`"


def _parse(text: str, start: str) -> Any:
    if len(text) > MAX_LENGTH:
        message = Text("The formula is longer than {limit:,} characters.", limit=MAX_LENGTH)
        raise KaikiError("too_large", message)
    try:
        return _parser().parse(text, start=start)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            message = Text(
                "“{formula}” ends too soon. Look for a missing name or an unclosed bracket.",
                formula=text[-80:],
            )
        else:
            position = error.pos_in_stream or 0
            message = Text(
                "The formula cannot be read from character {position}, at “{rest}”. "
                "Put a name that holds signs between backticks, as in `a-b`.",
                position=position + 1,
                rest=text[position : position + 30],
            )
        raise KaikiError("bad_formula", message) from None


def _shallow(node: Node) -> Node:
    """Refuse nesting deep enough to exhaust the stack of whatever walks the tree."""
    layer = [node]
    for _ in range(MAX_DEPTH):
        if not (layer := [child for parent in layer for child in children(parent)]):
            return node
    message = Text("The formula is nested more than {limit} deep.", limit=MAX_DEPTH)
    raise KaikiError("too_large", message)
