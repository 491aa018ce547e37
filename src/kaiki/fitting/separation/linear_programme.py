"""The general search for a separating direction, where no one level or number gives one."""

from functools import partial

import numpy as np
from msgspec import Struct

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.newton import not_converged
from kaiki.fitting.separation.directions import TIE, class_masks, separates, signs_along
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import solve, triangle
from kaiki.numerics.largest import largest, merge_largest
from kaiki.numerics.root import Root

_NARROW_RANGE = 1e-3  # an input's range, as a share of its size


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
        wrong = axes.measure(sample.blocks.total(find, partial(merge_largest, limit))[1])
        wrong /= np.abs(wrong).sum(axis=1, keepdims=True)
        fresh = {row.tobytes(): row for row in wrong if row.tobytes() not in known}
        if not fresh:
            break
        known |= fresh.keys()
        held = np.vstack([held, *fresh.values()])
    # A row that is held and still wrong is wrong by less than the solver can see, but it is wrong.
    return direction if not len(wrong) and separates(sample, direction) else None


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


def _row_sizes(scales: Floats, block: Block) -> Floats:
    return np.maximum(block.matrix.absolute().times(1 / scales), 1e-300)


def _margin_sum(scales: Floats, block: Block) -> Floats:
    events, non_events = class_masks(block)
    return block.matrix.dot((1.0 * events - non_events) / _row_sizes(scales, block))


def _wrong_rows(
    scales: Floats, direction: Floats, limit: int, block: Block
) -> tuple[Floats, Floats]:
    """How wrong the worst rows are, and each as a constraint that asks for a positive margin."""
    signs = signs_along(block.matrix, direction[None])[0]
    events, non_events = class_masks(block)
    rows = np.flatnonzero((signs < 0) & events | (signs > 0) & non_events)
    sizes = _row_sizes(scales, block)[rows]
    errors = np.abs(block.matrix.times(direction)[rows]) / sizes
    # Equal rows are equally wrong, and one of them is enough.
    errors, first = largest(limit, errors)
    return errors, block.matrix.take(rows[first]).to_array() * -signs[rows[first], None]
