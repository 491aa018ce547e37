"""Directions in which the logistic likelihood rises for ever, and the rows they predict perfectly.

A direction d separates if xᵀd ≥ 0 in every row with an event, xᵀd ≤ 0 in every row with a
non-event, and xᵀd ≠ 0 somewhere. Values that agree to nine digits count as equal, not counting
the leading digits that all of a column's values share.
"""

from functools import partial

import numpy as np
from msgspec import Struct

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.newton import not_converged
from kaiki.numerics.arrays import Floats, Indices, Mask
from kaiki.numerics.factorise import solve, triangle
from kaiki.numerics.matrix import Matrix
from kaiki.numerics.root import Root

TIE = 1e-9
_ROUNDING = 1e-14
_PLAIN_SIZE = 100
_NARROW_RANGE = 1e-3  # of the values themselves
_GLIMPSE_ROWS = 64


def signs_along(matrix: Matrix, directions: Floats, tie: float = TIE) -> Floats:
    """The sign of xᵀd for each direction and row, and 0 where the terms of that sum cancel.

    A separating direction is scaled to make margins of about 1. Terms far beyond that come from an
    offset, as a timestamp has, and must cancel to within their rounding.
    """
    margins = matrix.times(directions)
    sizes = matrix.absolute().times(np.abs(directions))
    if tie == TIE:
        sizes = np.minimum(sizes, _PLAIN_SIZE + sizes * (_ROUNDING / TIE))
    return np.where(np.abs(margins) > tie * sizes, np.sign(margins), 0)


def separated_rows(block: Block, directions: Floats) -> Mask:
    separated = np.zeros(len(block), bool)
    for start in range(0, len(directions), 32):
        signs = signs_along(block.matrix, directions[start : start + 32])
        separated |= (signs == -block.sides.against).any(axis=0)
    return separated if block.sides.minority is None else separated & (block.sides.minority == 0)


def overlap(sample: Sample, directions: Floats) -> Sample:
    """The sample with no weight on the rows that the directions predict perfectly."""
    if not len(directions):
        return sample
    weighed = sample.blocks.view(
        lambda block: block.reweighted(np.where(separated_rows(block, directions), 0.0, 1.0))
    )
    return sample.with_blocks(weighed)


def _classes(block: Block) -> Mask:
    """Which rows have an event, and which a non-event. A row of several trials may have both."""
    classes = np.array([block.outcome > 0, block.outcome < 1])
    return classes if block.weights is None else classes & (block.weights > 0)


def simple_directions(sample: Sample, columns: Indices) -> list[Floats]:
    """Those of one level or one number: the usual causes, found by counting and comparing."""
    return _pure_levels(sample, columns) + _thresholds(sample, columns)


def _pure_levels(sample: Sample, columns: Indices) -> list[Floats]:
    terms = [term for term in sample.design.terms if term.is_categorical]
    if not terms:
        return []
    counts = sample.blocks.total(lambda block: block.matrix.dot(_classes(block).astype(float)))
    fitted = set(columns.tolist())
    directions = []
    for term in terms:
        own = [column for column in term.columns if column in fitted]
        cells = [({column: 1}, counts[:, column]) for column in own]
        if 0 in fitted:  # the rows that are in none of the term's columns
            rest = counts[:, 0] - counts[:, own].sum(axis=1)
            cells.append(({0: 1} | dict.fromkeys(own, -1), rest))
        for entries, (events, non_events) in cells:
            if (events == 0) != (non_events == 0):
                directions.append(np.zeros(sample.design.width))
                directions[-1][list(entries)] = list(entries.values())
                directions[-1] *= 1 if events else -1
    return directions


def _thresholds(sample: Sample, columns: Indices) -> list[Floats]:
    """Numbers that are never lower in one class than anywhere in the other."""
    design = sample.design
    if not len(columns) or columns[0] != 0:
        return []
    numeric = {term.start for term in design.terms if term.is_numeric}
    numeric &= set(columns.tolist())
    suspects = np.flatnonzero([column in numeric for column in design.dense_at.tolist()])
    # A few rows clear nearly every column.
    for limit in (_GLIMPSE_ROWS, None):
        if not len(suspects):
            return []
        lowest, highest = sample.blocks.total(
            partial(_extremes, suspects, limit),
            lambda a, b: (np.minimum(a[0], b[0]), np.maximum(a[1], b[1])),
        )
        apart = (lowest >= highest[::-1]).any(axis=0)
        suspects, lowest, highest = suspects[apart], lowest[:, apart], highest[:, apart]
    directions = []
    for row, low, high in zip(suspects, lowest.T, highest.T, strict=True):
        if np.isfinite(low).all() and low.min() < high.max():
            upper = 0 if low[0] >= high[1] else 1
            directions.append(np.zeros(design.width))
            directions[-1][[0, design.dense_at[row]]] = -(low[upper] + high[1 - upper]) / 2, 1
            directions[-1] *= (-1 if upper else 1) / design.scales[design.dense_at[row]]
    return [direction for direction in directions if _separates(sample, direction)]


def _extremes(dense_rows: Indices, limit: int | None, block: Block) -> tuple[Floats, Floats]:
    """Each class's lowest and highest value of each column: (2, columns) twice."""
    parts = [
        block.matrix.dense[np.ix_(dense_rows, np.flatnonzero(rows)[:limit])]
        for rows in _classes(block)
    ]
    return (
        np.array([part.min(axis=1, initial=np.inf) for part in parts]),
        np.array([part.max(axis=1, initial=-np.inf) for part in parts]),
    )


def any_direction(sample: Sample, columns: Indices, along: Floats | None = None) -> Floats | None:
    """A separating direction, by linear programming, or None if there is none.

    The programme maximises the sum of all margins, or the move `along` a given vector. It holds
    only the rows that an earlier answer got wrong, so its size does not grow with the data's.
    """
    from scipy.optimize import linprog  # slow to import, and seldom needed

    axes = _Axes.of(sample, columns)
    if along is None:
        goal = axes.measure(sample.blocks.total(partial(_margin_sum, axes.sizes)))
    else:
        goal = axes.measure(along)
    goal /= max(np.abs(goal).max(), 1e-300)
    held, limit = np.empty((0, len(columns))), max(2 * len(columns), 100)
    known: set[bytes] = set()
    while True:
        answer = linprog(
            -goal,
            A_ub=-held,
            b_ub=np.zeros(len(held)),
            bounds=(-1, 1),
            method="highs-ds",
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        if answer.x is None:
            raise not_converged()
        if along is not None and goal @ answer.x < TIE:
            return None
        direction = axes.direction(np.where(np.abs(answer.x) > 1e-12, answer.x, 0))
        find = partial(_wrong_rows, axes.sizes, direction, limit)
        wrong = axes.measure(sample.blocks.total(find, partial(largest, limit))[1])
        wrong /= np.abs(wrong).sum(axis=1, keepdims=True)
        fresh = {row.tobytes(): row for row in wrong if row.tobytes() not in known}
        if not fresh:
            break
        known |= fresh.keys()
        held = np.vstack([held, *fresh.values()])
    # A row that is held and still wrong is wrong by less than the solver can see, but it is wrong.
    return direction if not len(wrong) and _separates(sample, direction) else None


class _Axes(Struct, frozen=True):
    """Combinations of some columns that are of like size, and not nearly equal.

    A timestamp within a level is nearly a multiple of that level's own column, and a solver sees
    the difference only once that multiple has been taken off.
    """

    columns: Indices
    sizes: Floats  # of all the columns as they are
    scales: Floats  # of the combinations
    distant: Indices  # the columns that have something taken off
    offsets: Floats  # for each of those, the multiples of all the columns

    @staticmethod
    def of(sample: Sample, columns: Indices) -> "_Axes":
        design, narrow = sample.design, _narrow_columns(sample, columns)
        sizes, scales = design.scales.copy(), design.scales.copy()
        offsets = np.zeros((len(narrow), design.width))
        levels = [at for term in design.terms if term.is_categorical for at in term.columns]
        others = np.setdiff1d(columns, list(narrow))
        others = others[np.argsort(~np.isin(others, levels), kind="stable")]
        for (column, share), own in zip(narrow.items(), offsets, strict=True):
            root = sample.root
            own[:] = _offset(root, others, column)
            scales[column] = sizes[column] = root.spreads[column] / root.spreads[0] or 1
            if (
                np.linalg.norm(root.upper[:, column] - root.upper @ own)
                < share * root.spreads[column]
            ):
                scales[column] *= share
            else:
                own[:], others = 0, np.append(others, column)
        return _Axes(columns, sizes, scales, np.array(list(narrow), np.intp), offsets)

    def measure(self, rows: Floats) -> Floats:
        """Rows (..., all columns) on these axes."""
        result = rows.copy()
        result[..., self.distant] -= rows @ self.offsets.T
        return (result / self.scales)[..., self.columns]

    def direction(self, moves: Floats) -> Floats:
        result = np.zeros(len(self.scales))
        result[self.columns] = moves / self.scales[self.columns]
        return result - result[self.distant] @ self.offsets


def _narrow_columns(sample: Sample, columns: Indices) -> dict[int, float]:
    """Those made of an input that is far from 0 and was not shifted, and its relative range."""
    design = sample.design
    shares = {
        name: (own.high - own.low) / abs(own.high)
        for name, own in sample.ranges.items()
        if 0 < own.high - own.low < _NARROW_RANGE * abs(own.high)
    }
    return {
        column: sum(shares[name] for name in term.inputs & shares.keys())
        for term in design.terms
        if term.inputs & shares.keys() and not term.is_categorical
        if len(term.variables) > 1 or not design.intercept
        for column in term.columns
        if column in columns
    }


def _offset(root: Root, others: Indices, column: int) -> Floats:
    """The bulk of a column as multiples of others, so rounded that they come off exactly."""
    others, multiples = root.independent(others)[0], np.zeros(len(root.spreads))
    upper = triangle(root.upper[:, [*others, column]])[: len(others)]
    multiples[others] = solve(upper[:, :-1], upper[:, -1])
    multiples[np.abs(multiples) * root.spreads < _NARROW_RANGE * root.spreads[column]] = 0
    fractions, exponents = np.frexp(multiples)
    return np.asarray(np.ldexp(np.rint(fractions * 2**44), exponents - 44))


def _separates(sample: Sample, direction: Floats) -> bool:
    """Whether it predicts some row perfectly, and by more than counts as a tie."""

    def rows(block: Block) -> int:
        return int((separated_rows(block, direction[None]) & _classes(block).any(axis=0)).sum())

    return sample.blocks.total(rows) > 0


def _row_sizes(scales: Floats, block: Block) -> Floats:
    return np.maximum(block.matrix.absolute().times(1 / scales), 1e-300)


def _margin_sum(scales: Floats, block: Block) -> Floats:
    events, non_events = _classes(block)
    return block.matrix.dot((1.0 * events - non_events) / _row_sizes(scales, block))


def _wrong_rows(
    scales: Floats, direction: Floats, limit: int, block: Block
) -> tuple[Floats, Floats]:
    """How wrong the worst rows are, and each as a constraint that asks for a positive margin."""
    signs = signs_along(block.matrix, direction[None])[0]
    events, non_events = _classes(block)
    rows = np.flatnonzero((signs < 0) & events | (signs > 0) & non_events)
    sizes = _row_sizes(scales, block)[rows]
    errors = np.abs(block.matrix.times(direction)[rows]) / sizes
    # Equal rows are equally wrong, and one of them is enough.
    errors, first = np.unique(errors, return_index=True)
    errors, first = errors[-limit:], first[-limit:]
    return errors, block.matrix.take(rows[first]).to_array() * -signs[rows[first], None]


def largest(limit: int, *parts: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """Merges some (keys, rows), and keeps one row for each of the largest keys."""
    keys, first = np.unique(np.concatenate([part[0] for part in parts]), return_index=True)
    return keys[-limit:], np.vstack([part[1] for part in parts])[first[-limit:]]
