"""Firth's penalty on the loss: minus the log of the root of the information's determinant."""

from functools import partial

import numpy as np

from kaiki.blocks import Blocks
from kaiki.design.block import Block, join_blocks
from kaiki.design.sample import Sample, information
from kaiki.families.likelihood import Likelihood
from kaiki.families.links import LOGIT
from kaiki.fitting.descent import Objective
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.information import Information
from kaiki.numerics.quadratic import Quadratic

# A row with more potential leverage than this may give the loss a second minimum. A level without
# events comes to about 0.5, and gives none.
HIGH_POTENTIAL = 0.75
_FEW_CELLS = 4_000
_CELLS_AT_ONCE = 2**18


class Penalty:
    """The penalty of the model with these `columns`. It is infinite without any information."""

    overhead = 100_000  # what the calls for one point cost, in multiplications

    def __init__(self, blocks: Blocks[Block], columns: Indices) -> None:
        self.blocks, self._columns = blocks, columns
        self._latest: tuple[Floats, Information] | None = None
        self.potential = np.inf  # the greatest of any row at the latest point; infinite if unknown

    def __call__(self, points: Floats) -> tuple[Floats, Floats]:
        """The values and the gradients."""
        values, gradients = np.empty(len(points)), np.zeros(points.shape)
        for at, point in enumerate(points):
            here = self.information(point)
            values[at] = penalty_of(here)
            if np.isfinite(values[at]):
                root = here.inverse_root(self._columns, len(point))
                gradients[at], self.potential = self.blocks.total(
                    partial(_pull, point, Quadratic(root)),
                    lambda a, b: (a[0] + b[0], max(a[1], b[1])),
                )
        return values, gradients

    def values(self, points: Floats) -> Floats:
        return np.array([penalty_of(self.information(point)) for point in points])

    def information(self, point: Floats) -> Information:
        def weights(block: Block) -> Floats:
            return block.weigh(LOGIT.slope(block.linear_predictor(point)))

        if self._latest is None or not np.array_equal(point, self._latest[0]):
            gram = self.blocks.total(lambda block: block.matrix.gram(weights(block)))
            self._latest = point.copy(), information(self.blocks, gram, self._columns, weights)
        return self._latest[1]


def penalised(likelihood: Likelihood, penalty: Penalty) -> Objective:
    def objective(points: Floats, _: Indices) -> tuple[Floats, Floats]:
        losses, slopes = likelihood.losses_and_gradients(points)
        values, gradients = penalty(points)
        return losses + values, np.where(np.isfinite(values)[:, None], slopes + gradients, 0)

    return objective


def penalty_of(information: Information) -> float:
    pivots = np.abs(information.upper.diagonal())
    if not (pivots.min(initial=1) > 1e-140 and information.inflation < 1e26):
        return np.inf
    return -float(np.log(pivots).sum())


def potential_leverages(variances: Floats, spreads: Floats) -> Floats:
    """By what share one trial of each row would raise the determinant, if its logit were 0."""
    return spreads * (1 / 4 - variances)


def _pull(point: Floats, spread: Quadratic, block: Block) -> tuple[Floats, float]:
    """The gradient and the greatest potential. Each row is pulled towards ½ by its leverage."""
    logits, spreads = block.linear_predictor(point), spread(block.matrix)
    variances = LOGIT.slope(logits)
    pull = block.matrix.dot(block.weigh(variances * spreads * np.tanh(logits / 2))) / 2
    return pull, float(potential_leverages(variances, spreads).max())


class _OfFewRows(Penalty):
    """Where calls cost more than arithmetic, one call factorises the rows for many points."""

    overhead = 1_000

    def __init__(self, blocks: Blocks[Block], columns: Indices) -> None:
        super().__init__(blocks, columns)
        rows = join_blocks(list(blocks.map(lambda block: block)))
        self._x, self._weights = rows.matrix.to_array(), rows.weigh(np.ones(len(rows)))
        self._estimated, self._with_offset = self._x[:, columns], rows.with_offset

    def __call__(self, points: Floats) -> tuple[Floats, Floats]:
        if len(points) > 1 and len(points) * self._x.size > _CELLS_AT_ONCE:
            values, gradients = zip(*map(self, np.array_split(points, 2)), strict=True)
            return np.concatenate(values), np.concatenate(gradients)
        logits = self._with_offset(points @ self._x.T)
        rows = np.sqrt(self._weights * LOGIT.slope(logits))[:, :, None] * self._estimated
        basis, upper = np.linalg.qr(rows)
        pivots = np.abs(upper.diagonal(axis1=1, axis2=2))
        sound = pivots > 1e-140 + 1e-13 * np.abs(upper).max(axis=1, initial=0)
        logs = np.log(pivots, out=np.full(pivots.shape, -np.inf), where=sound)
        return -logs.sum(axis=1), np.vecdot(basis, basis) * np.tanh(logits / 2) @ self._x / 2


def exact_penalty(sample: Sample, columns: Indices) -> Penalty:
    is_few = sample.rows.used * sample.design.width <= _FEW_CELLS
    # Rounding would make the factors of nearly dependent columns too rough a function to descend.
    if is_few and sample.independent(columns)[1].inflation < 1e12:
        return _OfFewRows(sample.blocks, columns)
    return Penalty(sample.blocks, columns)
