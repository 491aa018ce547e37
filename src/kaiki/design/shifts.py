"""A round number near the middle of each column, found from a subsample of the rows."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from kaiki.blocks import Blocks
from kaiki.data.pieces import take
from kaiki.data.table import Table
from kaiki.design.coding import Design, Term
from kaiki.design.columns import numbers
from kaiki.formula.arithmetic import evaluate
from kaiki.formula.syntax import Node
from kaiki.numerics.arrays import Floats

_SUBSAMPLE_ROWS = 256
_LEAST_SPREAD = 1e-30  # of the range


def shift_design(
    design: Design, tables: Blocks[Table], outcome: Node | None = None
) -> tuple[Design, float]:
    """The design with its shifts and scales, and the shift of the `outcome`, if one is given."""
    terms = [term for term in design.terms if not term.is_categorical]
    products = [_numbers_of(term) for term in terms] + ([[outcome]] if outcome else [])
    if not products:
        return design, 0.0
    values = np.hstack(list(tables.map(partial(_subsample, products, len(tables)))))
    centres, spreads = _middles(values)
    shifts, scales = design.shifts.copy(), design.scales.copy()
    for term, centre, spread in zip(terms, centres, spreads, strict=False):
        if not term.is_numeric:  # such a column goes between 0 and the numbers
            spread += abs(centre)
        elif design.intercept:
            shifts[term.start] = centre
        scales[term.start : term.start + term.width] = spread or abs(centre) or 1
    outcome_shift = centres[-1] if outcome and design.intercept else 0.0
    return replace(design, shifts=shifts, scales=scales), outcome_shift


def _numbers_of(term: Term) -> list[Node]:
    return [variable.expression for variable in term.variables if variable.levels is None]


def _subsample(products: Sequence[list[Node]], n_tables: int, table: Table) -> Floats:
    # An odd stride keeps clear of the even periods in designed or interleaved data.
    stride = (table.n_rows // max(_SUBSAMPLE_ROWS // n_tables, 4)) | 1
    column = partial(numbers, take(table, slice(None, None, stride)))
    with np.errstate(all="ignore"):
        return np.array([_product(factors, column) for factors in products])


def _product(factors: list[Node], column: Callable[[str], Floats]) -> Floats:
    values = evaluate(factors[0], column)
    return values * _product(factors[1:], column) if len(factors) > 1 else values


def _middles(values: Floats) -> tuple[list[float], list[float]]:
    """Quartiles, because one wild value must not drag the shift away from all the others."""
    values[~np.isfinite(values)] = 0  # refused later, with the row
    values.sort(axis=1)
    last = values.shape[1] - 1
    lower, middle, upper = values[:, [last * k // 4 for k in (1, 2, 3)]].T
    spread = upper - lower
    for at in np.flatnonzero(spread == 0):  # mostly one value: how far off are the others?
        others = np.sort(np.abs(values[at, values[at] != middle[at]] - middle[at]))
        spread[at] = others[(len(others) - 1) // 2] if len(others) else 0
    # A multiple of a power of two comes off without rounding, and is 0 unless a shift is needed.
    step = np.ldexp(2.0, np.frexp(spread)[1])
    centres = np.where(spread > 0, np.rint(middle / step) * step, middle)
    # A column such as p-values spans hundreds of powers of ten, and its ratios must not overflow.
    least = _LEAST_SPREAD * (values[:, -1] - values[:, 0])
    return centres.tolist(), np.maximum(spread, least).tolist()
