"""The rows of one analysis, encoded: all that fitting and diagnostics ever see of the data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kaiki.blocks import Blocks
from kaiki.caching import cached_property
from kaiki.data.table import Notation, date_label, number_label
from kaiki.design.block import Block
from kaiki.design.coding import Design, Term
from kaiki.design.outcome import BoundOutcome, Outcome
from kaiki.design.shifts import shift_design
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.terms import Formula
from kaiki.numerics.arrays import EPSILON, Floats, Indices
from kaiki.numerics.factorise import careful_root, cholesky, triangle
from kaiki.numerics.information import ByLevels, Information, Triangular
from kaiki.numerics.matrix import Gram
from kaiki.numerics.root import Root
from kaiki.options import ModelOptions
from kaiki.text import Text

# A column's digits are recovered from the rows once the others explain all but this share of it.
# That keeps about eleven digits; a small table gets thirteen, since there the extra pass is free.
TOLERANCE = 1e-5
SMALL_TOLERANCE = 1e-2
SMALL_CELLS = 100_000


class Rows(Struct, frozen=True):
    read: int
    used: int
    observations: int  # the rows used, each as often as --counts says
    excluded: int  # by --where, or as totals
    missing: Mapping[str, int]  # by column; a row may count under several
    zero: Mapping[str, int]  # by the column of weights, counts or trials


class Range(Struct, frozen=True):
    low: float
    high: float
    is_date: bool = False
    is_percent: bool = False  # the numbers are hundredths, whose effects are told per point

    @property
    def labels(self) -> tuple[str, str]:
        label = date_label if self.is_date else number_label
        return label(self.low), label(self.high)


class Sample(Struct, frozen=True, dict=True):
    formula: Formula
    response: BoundOutcome
    outcome_shift: float
    design: Design
    options: ModelOptions  # with exact column names
    rows: Rows
    ranges: Mapping[str, Range]  # of the inputs that are numbers
    findings: tuple[Finding, ...]
    blocks: Blocks[Block]
    notations: Mapping[str, Notation]  # of the inputs

    @property
    def outcome(self) -> Outcome:
        return self.response.outcome

    @property
    def is_small(self) -> bool:
        """Whether a pass over the rows costs next to nothing."""
        return self.rows.used * self.design.width < SMALL_CELLS

    @property
    def tolerance(self) -> float:
        return SMALL_TOLERANCE if self.is_small else TOLERANCE

    @cached_property
    def moments(self) -> tuple[Gram, Floats, float]:
        """XᵀWX, XᵀWy and yᵀWy."""
        gram, cross, squares = self.blocks.total(Block.moments)
        if not np.isfinite(sizes := np.append(gram.diagonal, squares)).all():
            name = [*self.design.names, self.outcome.name][int(np.isfinite(sizes).argmin())]
            message = Text("“{name}” is too large to square. Divide it by a constant.", name=name)
            raise KaikiError("not_finite", message)
        return gram, cross, squares

    @cached_property
    def _information(self) -> Information:
        every = np.arange(self.design.width)
        return information(self.blocks, self.moments[0], every, tolerance=self.tolerance)

    @cached_property
    def spreads(self) -> Floats:
        return np.sqrt(self.moments[0].diagonal)

    @cached_property
    def roundings(self) -> Floats:
        """How far each column may be from its true value, having been stored with its offset."""
        offsets = np.abs(self.design.shifts * self.spreads[0])
        return np.asarray(4 * EPSILON * (self.spreads + offsets))

    @cached_property
    def root(self) -> Root:
        return Root(self._information.upper, self.spreads, self.roundings, self.rows.used)

    def independent(self, columns: Indices) -> tuple[Indices, Information]:
        """The `columns` that earlier ones do not explain, and their XᵀWX."""
        found: Information | None
        if len(columns) == self.design.width:
            found = self._information
        else:
            found = ByLevels.of(self.moments[0], columns, self.tolerance)
        are_precise = (self.roundings < 1e-8 * self.spreads)[columns].all()
        if found and are_precise and found.inflation * TOLERANCE <= 1:
            return columns, found
        kept, upper = self.root.independent(columns)
        return kept, Triangular(upper)

    def aliases(self, independent: Indices, redundant: Indices) -> Floats:
        """For each redundant column, its combination with independent ones that is always 0."""
        if not len(redundant):
            return np.empty((0, self.design.width))
        return self.root.null_directions(independent, redundant)

    @cached_property
    def totals(self) -> tuple[float, float]:
        """Σw and Σwy: with trials, the trials and the events."""
        return self.blocks.total(
            lambda block: (
                float(len(block) if block.weights is None else block.weights.sum()),
                float(block.weigh(block.outcome).sum()),
            )
        )

    @property
    def mean(self) -> float:
        """Of the outcome, less its shift."""
        weight, total = self.totals
        return total / weight if weight else 0.0

    @property
    def cases(self) -> Callable[[Block], Floats]:
        """How many cases or trials each row of a block is. Precision weights are neither."""
        scale = Block.repeat if self.options.weights else Block.weigh
        return lambda block: scale(block, block.matrix.dense[0])

    @cached_property
    def outlier_inflation(self) -> float:
        """How many times over outlying values inflate a column's variance; 1 without any.

        A refit may take such a row's weight to 0. A Hessian from before then overstates the
        curvature, and so understates what is left to gain, by up to this factor.
        """

        def powers(block: Block) -> tuple[Floats, Floats]:
            ones = block.matrix.dense[0]
            return block.matrix.dot(ones), block.matrix.squares(ones)

        sums, squares = self.blocks.total(powers)
        variances = squares / self.rows.used - (sums / self.rows.used) ** 2
        return float(np.clip((variances / self.design.scales**2).max(), 1, 1e14))

    def with_blocks(self, blocks: Blocks[Block]) -> Sample:
        return replace(self, blocks=blocks)

    def with_terms(self, terms: Iterable[Term], intercept: bool) -> Sample:
        """The same rows under other terms, made of the same inputs."""
        old, design = self.design, Design.of(terms, intercept, self.design.offset)
        inputs = design.inputs
        design, _ = shift_design(design, self.blocks.view(lambda block: block.table(old, inputs)))
        kept = design.inputs_to_keep
        moved = 0.0 if intercept else self.outcome_shift

        def rebuild(block: Block) -> list[Block]:
            table = block.table(old, inputs)
            matrix = design.matrix(design.values(table), len(block))
            sources = {name: table.columns[name] for name in kept}
            return [replace(block, matrix=matrix, outcome=block.outcome + moved, sources=sources)]

        nodes = tuple(tuple(each.node for each in term.variables) for term in design.terms)
        return replace(
            self,
            formula=replace(self.formula, terms=nodes, intercept=intercept),
            outcome_shift=self.outcome_shift - moved,
            design=design,
            ranges={name: self.ranges[name] for name in design.inputs if name in self.ranges},
            blocks=self.blocks.derive(rebuild),
        )


def information(
    blocks: Blocks[Block],
    gram: Gram,
    columns: Indices,
    weights: Callable[[Block], Floats | None] = lambda block: block.weights,
    tolerance: float = TOLERANCE,
) -> Information:
    """Some columns of `gram`, which is XᵀWX for those `weights`, factorised."""
    if by_levels := ByLevels.of(gram, columns, tolerance):
        return by_levels
    array = gram.to_array(columns)
    upper = cholesky(array)
    if upper is not None and (plain := Triangular(upper)).inflation * tolerance <= 1:
        return plain

    def measure(combinations: Floats) -> tuple[Floats, Floats]:
        vectors = np.zeros((len(combinations), gram.width))
        vectors[:, columns] = combinations

        def leftovers(block: Block) -> tuple[Floats, Floats]:
            values, own = block.matrix.times(vectors), weights(block)
            if own is None:
                return block.matrix.dot(values), triangle(values.T)
            return block.matrix.dot(values * own), triangle((values * np.sqrt(own)).T)

        cross, root = blocks.total(
            leftovers, lambda a, b: (a[0] + b[0], triangle(np.vstack([a[1], b[1]])))
        )
        return cross[:, columns], root

    return Triangular(careful_root(array, measure, tolerance))
