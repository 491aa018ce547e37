"""From a formula and a source of columns to a Sample."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from kaiki.blocks import Blocks, Store
from kaiki.data import Pieces, Role, Source, Table, number_label
from kaiki.data.pieces import extents
from kaiki.design.coding import Design, code_terms
from kaiki.design.columns import check_finite, numbers
from kaiki.design.encoding import Encoder
from kaiki.design.outcome import BoundOutcome, Kind, refuse_constant
from kaiki.design.rows import Tally, choose_rows
from kaiki.design.sample import Range, Rows, Sample
from kaiki.design.shifts import shift_design
from kaiki.design.survey import OutcomeSurvey
from kaiki.design.variables import Variable, bind_expression, bind_variables
from kaiki.errors import KaikiError
from kaiki.formula.names import find_column
from kaiki.formula.syntax import Call, Name, Node, names_in
from kaiki.formula.terms import Formula, expand, is_factor
from kaiki.options import ModelOptions
from kaiki.text import Text

_TINY = 1e-150

Bind = Callable[[OutcomeSurvey, ModelOptions], BoundOutcome]


def prepare(
    sides: tuple[Node, Node],
    source: Source,
    options: ModelOptions,
    store: Store,
    role: Role,
    bind: Bind,
) -> Sample:
    """The families say in which `role` the outcome is read, and `bind` it."""
    named: dict[str, Any] = {
        option: find_column(typed, source.names) for option, typed in options.columns.items()
    }
    options = replace(options, **named) if named else options
    formula = expand(sides, source.names, [*named.values(), *source.auxiliary])
    pieces = source.read_pieces(_roles(formula, options, role), store)
    return _sample(formula, pieces, options, bind)


def _sample(formula: Formula, pieces: Pieces, options: ModelOptions, bind: Bind) -> Sample:
    named = options.columns
    multipliers = [column for option, column in named.items() if option != "cluster"]
    complete = {name for name, extent in pieces.extents.items() if not extent.has_gaps}
    tables, tally = choose_rows(pieces.tables, multipliers, complete)
    if not tally.used:
        raise KaikiError("no_rows", _no_rows(tally))
    found = pieces.extents if tally.used == tally.read else extents(tables)
    for name in found:
        if math.isinf(found[name].low) or math.isinf(found[name].high):
            list(tables.map(partial(_check_finite, name)))
    observations = _check_multipliers(tables, named) or tally.used

    outcome = bind(OutcomeSurvey.of(formula, tables, options, tally.missing), options)
    node = formula.offset
    offset = Variable(node, bind_expression(node, tables, options.counts)) if node else None
    variables = bind_variables(
        formula.variables, tables, tally.numeric, options.counts, options.reference
    )
    terms = [tuple(variables[node] for node in term) for term in formula.terms]
    design, outcome_shift = shift_design(
        Design.of(code_terms(terms, formula.intercept), formula.intercept, offset),
        tables,
        outcome.expression if outcome.outcome.kind is Kind.NUMBER else None,
    )
    blocks = tables.derive(Encoder(design, outcome, outcome_shift, options), consume=True)
    ranges = {
        name: Range(found[name].low, found[name].high, is_date, pieces.notations[name].unit == "%")
        for name, is_date in tally.numeric.items()
    }
    _refuse_tiny((formula.outcome, *formula.variables), ranges)

    rows = Rows(
        tally.read + pieces.n_excluded,
        tally.used,
        observations,
        pieces.n_excluded,
        dict(tally.missing),
        dict(tally.zero),
    )
    sample = Sample(
        formula,
        outcome,
        outcome_shift,
        design,
        options,
        rows,
        {name: ranges[name] for name in design.inputs if name in ranges},
        pieces.findings,
        blocks,
        {name: pieces.notations[name] for name in design.inputs},
    )
    if options.trials is not None and sample.totals[1] in (0, sample.totals[0]):
        refuse_constant(sample.outcome.name, "100%" if sample.totals[1] else "0", tally.missing)
    return sample


def _roles(formula: Formula, options: ModelOptions, outcome_role: Role) -> dict[str, Role]:
    """Where a column has several uses, the one that asks most of it settles how it is read."""
    roles: dict[str, Role] = {}
    named = options.columns
    uses = [(name, Role.GROUP if use == "cluster" else Role.NUMBER) for use, name in named.items()]
    for node in (formula.outcome, *formula.inputs):
        if isinstance(node, Name):
            uses.append((node.text, outcome_role if node is formula.outcome else Role.ANY))
        elif is_factor(node) and isinstance(node, Call) and isinstance(node.argument, Name):
            uses.append((node.argument.text, Role.GROUP))
        else:
            uses += [(name, Role.NUMBER) for name in names_in(node)]
    demand = (Role.GROUP, Role.ANY, Role.SCORE, Role.NUMBER).index
    for name, role in uses:
        roles[name] = max(role, roles[name], key=demand) if name in roles else role
    return roles


def _check_finite(name: str, table: Table) -> None:
    check_finite(numbers(table, name), name, table)


def _no_rows(tally: Tally) -> Text:
    if not (causes := (tally.missing + tally.zero).most_common(3)):
        return Text("The data has no rows.")
    return Text(
        "No row can be used: each is missing a value, or has a weight of 0. "
        "Look first at {columns}.",
        columns=[name for name, _ in causes],
    )


def _refuse_tiny(nodes: Iterable[Node], ranges: Mapping[str, Range]) -> None:
    """Its squares would round to 0, and the column would pass for a constant."""
    for name in (node.text for node in nodes if isinstance(node, Name)):
        if name in ranges and 0 < max(-ranges[name].low, ranges[name].high) < _TINY:
            message = Text("“{name}” is too small to square. Multiply it by a constant.", name=name)
            raise KaikiError("not_finite", message)


def _check_multipliers(tables: Blocks[Table], named: Mapping[str, str]) -> int:
    """Refuse impossible counts, trials and weights, and give the sum of the counts, if any."""

    def check(table: Table) -> float:
        for option in named.keys() - {"cluster"}:
            values = numbers(table, named[option])
            wrong = values < 0
            if option != "weights":
                wrong |= (values != np.rint(values)) | (values > 2**53)
            if wrong.any():
                row = int(wrong.argmax())
                raise KaikiError("bad_weight", _bad_multiplier(option, named[option], table, row))
        return float(numbers(table, named["counts"]).sum()) if "counts" in named else 0

    return int(tables.total(check)) if named else 0


def _bad_multiplier(option: str, name: str, table: Table, row: int) -> Text:
    facts = {
        "name": name,
        "value": number_label(float(numbers(table, name)[row])),
        "place": table.place(row),
    }
    if option == "weights":
        return Text("“{name}” is {value} at {place}, but a weight cannot be negative.", **facts)
    return Text(
        "“{name}” is {value} at {place}, but --{option} needs whole numbers from 0 up.",
        option=option,
        **facts,
    )
