"""From a formula and a source of columns to a Sample."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from kaiki.blocks import Blocks, Store
from kaiki.data.pieces import even_spans, take_cells
from kaiki.data.table import Labels, Role, Source, Table, number_label
from kaiki.design.block import Block, inputs_to_keep
from kaiki.design.coding import MAX_DENSE_WIDTH, Design, code_terms
from kaiki.design.columns import check_finite, copy_column, numbers
from kaiki.design.outcome import BoundOutcome, Kind, bind_outcome, check_family, refuse_constant
from kaiki.design.rows import Tally, choose_rows
from kaiki.design.sample import Range, Rows, Sample
from kaiki.design.shifts import shift_design
from kaiki.design.variables import bind_variables
from kaiki.errors import KaikiError
from kaiki.formula.names import find_column
from kaiki.formula.syntax import Call, Name, Node, names_in
from kaiki.formula.terms import Formula, expand, is_factor
from kaiki.numerics.arrays import Floats
from kaiki.options import ModelOptions
from kaiki.text import Text

BLOCK_ROWS = 32_768
BLOCK_CELLS = 2**20  # a block should stay in cache between the two products of a pass
_TINY = 1e-150


def prepare(
    sides: tuple[Node, Node], source: Source, options: ModelOptions, store: Store
) -> Sample:
    named: dict[str, Any] = {
        option: find_column(typed, source.names) for option, typed in options.columns.items()
    }
    options = replace(options, **named) if named else options
    formula = expand(sides, source.names, named.values())
    pieces = source.read_pieces(_roles(formula, named), store)

    multipliers = [column for option, column in named.items() if option != "cluster"]
    tables, tally = choose_rows(pieces.tables, multipliers)
    if not tally.used:
        raise KaikiError("no_rows", _no_rows(tally))
    observations = _check_multipliers(tables, named) or tally.used

    outcome = bind_outcome(formula.outcome, tables, options)
    check_family(outcome.outcome, options)
    variables = bind_variables(
        formula.variables, tables, tally.ranges, options.counts, options.reference
    )
    terms = [tuple(variables[node] for node in term) for term in formula.terms]
    design, outcome_shift = shift_design(
        Design.of(code_terms(terms, formula.intercept), formula.intercept),
        tables,
        outcome.expression if outcome.outcome.kind is Kind.NUMBER else None,
    )
    _refuse_tiny((formula.outcome, *formula.variables), tally)

    rows = Rows(
        tally.read + pieces.n_excluded,
        tally.used,
        observations,
        pieces.n_excluded,
        dict(tally.missing),
        dict(tally.zero),
    )
    ranges = {
        name: Range(*tally.ranges[name], name in tally.dates)
        for name in design.inputs
        if name in tally.ranges
    }
    kept = inputs_to_keep(design)
    blocks = tables.derive(
        partial(_encode, design, outcome, outcome_shift, options, kept), consume=True
    )
    sample = Sample(
        formula,
        outcome.outcome,
        outcome_shift,
        design,
        options,
        rows,
        ranges,
        formula.findings + pieces.findings,
        blocks,
    )
    if options.trials is not None and sample.totals[1] in (0, sample.totals[0]):
        refuse_constant(sample.outcome.name, "100%" if sample.totals[1] else "0")
    return sample


def _roles(formula: Formula, named: Mapping[str, str]) -> dict[str, Role]:
    """Where a column has several uses, the one that asks most of it settles how it is read."""
    roles: dict[str, Role] = {}
    uses = [(name, Role.GROUP if use == "cluster" else Role.NUMBER) for use, name in named.items()]
    for node in (formula.outcome, *formula.variables):
        if isinstance(node, Name):
            uses.append((node.text, Role.ANY))
        elif is_factor(node) and isinstance(node, Call) and isinstance(node.argument, Name):
            uses.append((node.argument.text, Role.GROUP))
        else:
            uses += [(name, Role.NUMBER) for name in names_in(node)]
    demand = (Role.GROUP, Role.ANY, Role.NUMBER).index
    for name, role in uses:
        roles[name] = max(role, roles[name], key=demand) if name in roles else role
    return dict.fromkeys(formula.removed, Role.PRESENCE) | roles


def _no_rows(tally: Tally) -> Text:
    if not (causes := (tally.missing + tally.zero).most_common(3)):
        return Text("The data has no rows.")
    return Text(
        "No row can be used: each is missing a value, or has a weight of 0. "
        "Look first at {columns}.",
        columns=[name for name, _ in causes],
    )


def _refuse_tiny(nodes: Iterable[Node], tally: Tally) -> None:
    """Its squares would round to 0, and the column would pass for a constant."""
    for name in (node.text for node in nodes if isinstance(node, Name)):
        if 0 < max(map(abs, tally.ranges.get(name, (0, 0)))) < _TINY:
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


def _encode(
    design: Design,
    outcome: BoundOutcome,
    outcome_shift: float,
    options: ModelOptions,
    kept: list[str],
    table: Table,
) -> list[Block]:
    values = design.values(table)
    for variable, value in values.items():
        if variable.levels is None and not variable.is_plain:
            check_finite(np.asarray(value, np.float64), variable.name, table)
    response = outcome.values(table) - outcome_shift
    counts = None if options.counts is None else numbers(table, options.counts).copy()
    weights: Floats | None = counts
    if (own := options.trials or options.weights) is not None:
        weights = numbers(table, own) * (1.0 if counts is None else counts)
    rows = np.arange(table.n_rows) if table.rows is None else table.rows
    sources = {name: copy_column(table.columns[name]) for name in kept}
    clusters = None
    if options.cluster is not None:
        column = table.columns[options.cluster]
        keys = column.codes if isinstance(column, Labels) else column.values
        clusters = np.add(keys, 0.0, dtype=np.float64)  # a copy, in which -0 is 0

    spans = even_spans(table.n_rows, _block_rows(design))
    return [
        Block(
            matrix,
            response[span],
            None if weights is None else weights[span],
            None if counts is None else counts[span],
            rows[span],
            {name: take_cells(column, span) for name, column in sources.items()},
            None if clusters is None else clusters[span],
        )
        for span, matrix in zip(spans, design.matrices(values, spans), strict=True)
    ]


def _block_rows(design: Design) -> int:
    """Fewer rows for many dense columns, but enough to outweigh merging the cross-products."""
    dense = len(design.dense_at)
    wide = [term.width for term in design.terms if term.width > MAX_DENSE_WIDTH]
    crossed = (sum(wide) ** 2 - sum(width**2 for width in wide)) // 2
    enough = max(4 * design.width, crossed // (2 * dense))
    return max(min(BLOCK_ROWS, BLOCK_CELLS // dense), enough)
