"""The algebra of terms: a parsed formula and the names of the columns give an ordered model."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import TypeGuard

from msgspec import Struct

from kaiki.errors import KaikiError
from kaiki.formula.grammar import quote
from kaiki.formula.names import find_column, fold, match
from kaiki.formula.syntax import (
    FUNCTIONS,
    Call,
    Chain,
    Dot,
    Name,
    Node,
    NumberLiteral,
    map_children,
    names_in,
    spell,
    walk,
)
from kaiki.text import Text

MAX_TERMS = 5_000
_MAX_WORK = 500_000  # terms made along the way, most of which may coincide or be removed again
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"


class Formula(Struct, frozen=True):
    """Every name is an exact column name. A term is the variables that it multiplies."""

    outcome: Node
    terms: tuple[tuple[Node, ...], ...]
    intercept: bool
    offset: Node | None = None  # added to the linear predictor, with no coefficient

    @property
    def variables(self) -> list[Node]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def inputs(self) -> list[Node]:
        """The variables, and the offset."""
        return self.variables if self.offset is None else [*self.variables, self.offset]

    def __str__(self) -> str:
        terms = [":".join(spell(variable, quote) for variable in term) for term in self.terms]
        if self.offset is not None:
            terms.append(spell(self.offset, quote))
        right = " + ".join(terms if self.intercept else ["0", *terms]) or "1"
        return f"{spell(self.outcome, quote)} ~ {right}"


def expand(
    sides: tuple[Node, Node], columns: Sequence[str], reserved: Collection[str] = ()
) -> Formula:
    """Expand a parsed formula. `.` leaves out the outcome's columns and the `reserved` ones."""
    known = dict.fromkeys(columns)
    whole = match(spell(sides[0]), known)  # a column named km/h wins over the division
    outcome = _variable(sides[0], known) if whole is None else Name(whole)
    hidden = {*names_in(outcome), *reserved}
    algebra = _Algebra(known, [name for name in known if name not in hidden])
    sets = sorted(algebra.terms(sides[1]), key=len)
    variables = list(algebra.variables)
    terms = tuple(tuple(variables[index] for index in sorted(term)) for term in sets)
    offset = _sum_of_offsets([each for each in variables if _is_offset(each)], outcome, terms)
    terms = tuple(term for term in terms if not _is_offset(term[0]))
    if any(outcome in term for term in terms):
        message = Text("The outcome “{name}” cannot also be a predictor.", name=spell(outcome))
        raise KaikiError("bad_formula", message)
    if not terms and not algebra.intercept:
        raise KaikiError("bad_formula", Text("The formula leaves nothing to estimate."))
    return Formula(outcome, terms, algebra.intercept, offset)


def is_factor(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "factor"


def _is_offset(node: Node) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.function == "offset"


def _sum_of_offsets(
    offsets: Sequence[Call], outcome: Node, terms: Sequence[tuple[Node, ...]]
) -> Node | None:
    """One offset() that holds them all. Each must stand as a term of its own."""
    alone = {term[0] for term in terms if len(term) == 1}
    inner = [part for term in terms for each in term for part in list(walk(each))[:-1]]
    crossed = [each for term in terms if len(term) > 1 for each in term]
    removed = [each for each in offsets if each not in alone]
    for part in filter(_is_offset, (*walk(outcome), *inner, *crossed, *removed)):
        message = Text(
            "“{part}” must be added to the right side as a term of its own, as in "
            "y ~ x + offset(log(t)). To subtract it, put the minus inside the brackets.",
            part=spell(part),
        )
        raise KaikiError("bad_formula", message)
    if len(offsets) < 2:
        return offsets[0] if offsets else None
    parts = tuple(each.argument for each in offsets)
    return Call("offset", Chain(parts, ("+",) * (len(parts) - 1)))


Terms = dict[frozenset[int], None]  # an ordered set of terms, each a set of variables' numbers


class _Algebra:
    def __init__(self, columns: Collection[str], dot: Sequence[str]) -> None:
        self.columns = columns
        self.dot = dot
        self.variables: dict[Node, int] = {}
        self.intercept = True
        self._work = 0

    def terms(self, node: Node, adding: bool = True) -> Terms:
        match node:
            case NumberLiteral(value) if value in (0, 1):
                self.intercept = adding == (value == 1)
                return {}
            case Dot():
                return self._limited(self._term(Name(name)) for name in self.dot)
            case Call("" | "+", argument):
                return self.terms(argument, adding)
            case Call("-", argument):
                self.terms(argument, not adding)
                return {}
            case Chain((base, exponent), ("^",)):
                terms = self._factor(base)
                if _is_single(base, terms) and spell(exponent) != "1":
                    raise _power_or_interaction(node, base)
                return self._power(terms, exponent)
            case Chain(operands, operators) if operators[0] in "+-":
                return self._sum(operands, operators, adding)
            case Chain(operands, operators):
                return self._product(operands, operators)
        return {self._term(_variable(node, self.columns)): None}

    def _term(self, variable: Node) -> frozenset[int]:
        return frozenset([self.variables.setdefault(variable, len(self.variables))])

    def _sum(self, operands: Sequence[Node], operators: Sequence[str], adding: bool) -> Terms:
        terms: Terms = {}
        for operator, operand in zip(("+", *operators), operands, strict=True):
            if operator == "+":
                terms |= self.terms(operand, adding)
            else:
                for term in self.terms(operand, not adding):
                    terms.pop(term, None)
            self._check_size(terms)
        return terms

    def _product(self, operands: Sequence[Node], operators: Sequence[str]) -> Terms:
        terms = self._factor(operands[0])
        factors = {frozenset(terms)}
        for operator, operand in zip(operators, operands[1:], strict=True):
            if operator == "/":
                message = Text(
                    "“/” divides only inside I(), as in I(a/b). "
                    "Put a name that holds a slash between backticks, as in `km/h`."
                )
                raise KaikiError("bad_formula", message)
            other = self._factor(operand)
            if frozenset(other) in factors and _is_single(operand, other):
                raise _power_or_interaction(Chain((operand, operand), (operator,)), operand)
            factors.add(frozenset(other))
            crossed = self._cross(terms, other)
            terms = self._limited([*terms, *other, *crossed]) if operator == "*" else crossed
        return terms

    def _factor(self, node: Node) -> Terms:
        """The terms of one operand of a product, which would vanish silently if it had none."""
        if terms := self.terms(node):
            return terms
        message = Text(
            "“{part}” cannot be part of an interaction. For arithmetic, use I(), as in I(2*x).",
            part=spell(node),
        )
        raise KaikiError("bad_formula", message)

    def _cross(self, left: Terms, right: Terms) -> Terms:
        return self._limited(a | b for a in left for b in right)

    def _power(self, base: Terms, exponent: Node) -> Terms:
        if not (
            isinstance(exponent, NumberLiteral) and exponent.value >= 1 and exponent.value % 1 == 0
        ):
            message = Text("Outside I(), “^” takes a whole number, as in (a + b + c)^2.")
            raise KaikiError("bad_formula", message)
        terms = base
        for _ in range(int(exponent.value) - 1):
            terms, before = self._cross(base, terms), terms
            if len(terms) == len(before):
                break
        return terms

    def _limited(self, terms: Iterable[frozenset[int]]) -> Terms:
        result: Terms = {}
        for term in terms:
            result[term] = None
            self._check_size(result)
        return result

    def _check_size(self, terms: Terms) -> None:
        self._work += 1
        if len(terms) > MAX_TERMS or self._work > _MAX_WORK:
            message = Text(
                "The formula has more than {limit:,} terms. Use fewer columns or a lower power.",
                limit=MAX_TERMS,
            )
            raise KaikiError("too_large", message)


def _is_single(node: Node, terms: Terms) -> bool:
    """Whether it is written as one term. `.` is meant as many, however few columns there are."""
    return len(terms) == 1 and Dot() not in walk(node)


def _power_or_interaction(power: Node, base: Node) -> KaikiError:
    message = Text(
        "“{power}” could mean a power, or the interaction of {base} with itself, which is just "
        "{base}. For the power, write I({power}); otherwise write {base} alone.",
        power=spell(power, quote),
        base=spell(base, quote),
    )
    return KaikiError("bad_formula", message)


def _variable(node: Node, columns: Collection[str]) -> Node:
    """One variable with exact column names. Here a bare number is a name, such as 2019."""
    if isinstance(node, Name | NumberLiteral):
        return Name(_column(node.text, columns))
    node = resolve(node, columns)
    parts = list(walk(node))
    if not names_in(node) or any(is_factor(part) or part == Dot() for part in parts[:-1]):
        message = Text(
            "“{part}” is not a variable: it needs a column, and cannot hold “.” or factor().",
            part=spell(node),
        )
        raise KaikiError("bad_formula", message)
    return node


def resolve(node: Node, columns: Collection[str]) -> Node:
    """Put exact column names into an expression. A column named like a call wins over the call."""
    if isinstance(node, Name):
        return Name(_column(node.text, columns))
    if isinstance(node, Call) and node.function.isalnum() and (name := match(spell(node), columns)):
        return Name(name)
    return map_children(node, lambda child: resolve(child, columns))


def _column(typed: str, columns: Collection[str]) -> str:
    if typed not in columns:
        _refuse_superscript(typed, columns)
    call = None if match(typed, columns) else re.fullmatch(r"([\w.]+)\(([^,]*).*\)", typed)
    if call and match(call[2], columns):
        message = Text(
            "There is no function “{name}”. The functions are: {functions}.",
            name=call[1],
            functions=FUNCTIONS,
        )
        raise KaikiError("bad_formula", message)
    return find_column(typed, columns)


def _refuse_superscript(typed: str, columns: Collection[str]) -> None:
    """Beside a column x, x² is meant as a power, though it loosely matches a column x2."""
    base = typed.rstrip(_SUPERSCRIPTS)
    if base == typed or not (name := match(base, columns)):
        return
    exponent = typed.removeprefix(base)
    if not (match(typed, columns) or "").endswith(exponent):
        message = Text(
            "There is no column named “{name}”. For a power, write I({power}).",
            name=typed,
            power=f"{quote(name)}^{fold(exponent)}",
        )
        raise KaikiError("bad_formula", message)
