"""A formula's variables, bound to the levels and the centres of the rows used."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from msgspec import Struct

from kaiki.blocks import Blocks
from kaiki.caching import cached_property
from kaiki.data.table import Column, Numbers, Table, as_labels
from kaiki.design.columns import check_finite, numbers
from kaiki.design.levels import arrange, find_level, present, recode
from kaiki.errors import KaikiError
from kaiki.formula.arithmetic import evaluate
from kaiki.formula.names import match
from kaiki.formula.syntax import Call, Chain, Name, Node, constant, map_children, names_in, spell
from kaiki.formula.terms import MAX_TERMS, is_factor
from kaiki.numerics.arrays import Floats, Indices
from kaiki.text import Text


class Variable(Struct, frozen=True, dict=True):
    node: Node  # as it stands in the formula
    expression: Node  # without factor(), and with center() and scale() as plain arithmetic
    levels: tuple[str, ...] | None = None  # a category's, with the reference first

    def __hash__(self) -> int:
        return hash(self.name)  # far cheaper than hashing the tree and every level

    @cached_property
    def name(self) -> str:
        return spell(self.node)

    @cached_property
    def inputs(self) -> list[str]:
        """The columns that it is computed from."""
        return names_in(self.expression)

    @property
    def is_plain(self) -> bool:
        """Whether it is a column of numbers just as it stands."""
        return self.levels is None and isinstance(self.expression, Name)

    def values(self, table: Table) -> Floats | Indices:
        """Its numbers, or for a category each row's level, with -1 for any other."""
        if self.levels is None:
            return evaluate(self.expression, partial(numbers, table))
        return recode(as_labels(column_of(self.expression, table)), self.levels)


def column_of(expression: Node, table: Table) -> Column:
    if isinstance(expression, Name):
        return table.columns[expression.text]
    return Numbers(evaluate(expression, partial(numbers, table)))


def finite_column(expression: Node, name: str, table: Table) -> Column:
    column = column_of(expression, table)
    if isinstance(column, Numbers) and not isinstance(expression, Name):
        check_finite(column.values, name, table)
    return column


def bind_expression(node: Node, tables: Blocks[Table], counts: str | None) -> Node:
    """Fix each center() and scale() at the mean and standard deviation of the rows used."""
    bound = map_children(node, lambda child: bind_expression(child, tables, counts))
    if not isinstance(bound, Call) or bound.function not in ("center", "scale", "factor"):
        return bound
    if bound.function == "factor":
        return bound.argument

    def sums(expression: Node, power: int, table: Table) -> tuple[float, float]:
        values = evaluate(expression, partial(numbers, table))
        check_finite(values, spell(node), table)
        weights = np.ones(table.n_rows) if counts is None else numbers(table, counts)
        return float(weights.sum()), float((weights * values**power).sum())

    n, total = tables.total(partial(sums, bound.argument, 1))
    centred = Call("", Chain((Call("", bound.argument), constant(total / n)), ("-",)))
    if bound.function == "center":
        return centred
    deviation = (tables.total(partial(sums, centred, 2))[1] / max(n - 1, 1)) ** 0.5
    # A constant column stays a column of zeros, and so is reported as aliased.
    return Call("", Chain((centred, constant(deviation or 1.0)), ("/",)))


def find_levels(expression: Node, name: str, tables: Blocks[Table]) -> list[str]:
    """The levels that have rows, with the default reference first."""

    def survey(table: Table) -> tuple[list[str], tuple[str, ...] | None]:
        column = finite_column(expression, name, table)
        if isinstance(column, Numbers):
            _check_level_count(name, len(np.unique(column.values)))
        labels = as_labels(column)
        return present(labels), labels.levels if labels.ordered else None

    found: dict[str, None] = {}
    own_order = None
    for levels, order in tables.map(survey):
        found |= dict.fromkeys(levels)
        own_order = own_order or order
        _check_level_count(name, len(found))
    in_order = dict.fromkeys(level for level in own_order or () if level in found) | found
    return arrange(list(in_order), ordered=own_order is not None)


def _check_level_count(name: str, count: int) -> None:
    if count > MAX_TERMS:
        message = Text(
            "“{name}” has more than {limit:,} levels. Merge some, or leave it out.",
            name=name,
            limit=MAX_TERMS,
        )
        raise KaikiError("too_large", message)


def bind_variables(
    nodes: list[Node],
    tables: Blocks[Table],
    numeric: Mapping[str, object],
    counts: str | None,
    references: Mapping[str, object],
) -> dict[Node, Variable]:
    """`numeric` has the names of the columns that were read as numbers."""
    variables = {}
    for node in nodes:
        expression = bind_expression(node, tables, counts)
        levels = None
        if is_factor(node) or (isinstance(node, Name) and node.text not in numeric):
            levels = tuple(find_levels(expression, spell(node), tables))
        variables[node] = Variable(node, expression, levels)

    categories = [variable for variable in variables.values() if variable.levels]
    names = {name for each in categories for name in (each.name, spell(each.expression))}
    for typed, level in references.items():
        if (name := match(str(typed), names)) is None:
            raise KaikiError("bad_option", _not_a_category(str(typed), categories))
        for each in categories:
            if each.levels and name in (each.name, spell(each.expression)):
                first = find_level(level, each.levels, name)
                levels = (first, *(other for other in each.levels if other != first))
                variables[each.node] = Variable(each.node, each.expression, levels)
    return variables


def _not_a_category(typed: str, categories: list[Variable]) -> Text:
    if not categories:
        return Text(
            "--reference names “{name}”, but the formula has no category. "
            "To treat numbers as levels, write factor({name}).",
            name=typed,
        )
    return Text(
        "--reference names “{name}”, which is not one of the formula's categories: {names}. "
        "To treat numbers as levels, write factor({name}).",
        name=typed,
        names=[variable.name for variable in categories],
    )
