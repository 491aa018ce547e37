"""Models refitted together, each from a one-step estimate with its parent's Hessian."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from msgspec import Struct

from kaiki.analysis.selection.candidates import Candidates
from kaiki.analysis.selection.scoring import Request, Score, resample_of
from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.families import Family, family_of
from kaiki.families.family import weighted_sum
from kaiki.fitting.descent import Descent, descend
from kaiki.fitting.solvers import fit_columns
from kaiki.numerics.arrays import Floats, Indices, Mask

_TOLERANCE = 1e-6
_MAX_STEPS = 60
_MAX_INFLATION = 1e9  # beyond this, an inverse of the cross-products cannot be trusted
_STALE = 2e-3  # a Hessian serves until the deviance has changed by this share
_BATCH_CELLS = 2**22


class _State(Struct):
    point: Floats
    gradient: Floats | None = None
    hessian: Floats | None = None  # at this point or one near it
    hessian_deviance: float = np.inf


class LikelihoodScorer:
    def __init__(self, sample: Sample, candidates: Candidates, sizes: Sequence[int]) -> None:
        self._sample, self._candidates, self._sizes = sample, candidates, sizes
        self._resample = cache(partial(resample_of, sample))
        self._family = family_of(sample.outcome)
        self._likelihood = likelihood = self._family.likelihood(sample)
        start = likelihood.start(likelihood.layout.parameters(sample.design.columns))
        self._origins = [Score(0, np.inf, 0, 0, state=_State(start)) for _ in sizes]

    def coefficients(self, resample: int, score: Score) -> Floats:
        return np.asarray(score.state.point[: self._likelihood.layout.n_coefficients])

    def floors(self, resample: int, score: Score, terms: Sequence[int]) -> list[float]:
        return [0.0] * len(terms)

    def score(self, requests: dict[int, list[Request]]) -> dict[int, list[Score]]:
        # A completely separated model's coefficients are too large to start from.
        flat = [
            (number, parent if parent and not parent.degenerate else self._origins[number], terms)
            for number, own in requests.items()
            for parent, terms in own
        ]
        self._refresh(list({id(parent): (number, parent) for number, parent, _ in flat}.values()))
        masks = self._candidates.masks([terms for _, _, terms in flat])
        widest = int(self._parameters(masks).sum(axis=1).max())
        size = max(1, _BATCH_CELLS // (widest**2 + 16 * self._likelihood.layout.size))
        scores = (
            score
            for start in range(0, len(flat), size)
            for score in self._score_batch(flat[start : start + size], masks[start : start + size])
        )
        return {number: [next(scores) for _ in own] for number, own in requests.items()}

    def _refresh(self, parents: list[tuple[int, Score]]) -> None:
        stale = [
            (number, parent)
            for number, parent in parents
            if parent.state.hessian is None
            or abs(parent.deviance - parent.state.hessian_deviance) > _STALE * parent.deviance
        ]
        if stale:
            owners = np.array([number for number, _ in stale])
            points = np.array([parent.state.point for _, parent in stale])
            gradients, hessians = self._likelihood.rough_hessians(points, owners)
            for (_, parent), gradient, hessian in zip(stale, gradients, hessians, strict=True):
                parent.state = _State(parent.state.point, gradient, hessian, parent.deviance)

    def _score_batch(self, batch: list[tuple[int, Score, int]], masks: Mask) -> list[Score]:
        owners = np.array([number for number, _, _ in batch])
        states: list[_State] = [parent.state for _, parent, _ in batch]
        inverses = _Inverses(states, self._parameters(masks))
        if not inverses.sound.all():  # then some columns may be aliased
            for at in np.flatnonzero(~inverses.sound):
                root = self._resample(int(owners[at])).root
                kept = root.independent(np.flatnonzero(masks[at]))[0]
                masks[at], masks[at, kept] = False, True
            inverses = _Inverses(states, self._parameters(masks))
        baselines = self._likelihood.baselines[owners]
        parents = np.array([parent.deviance / 2 for _, parent, _ in batch])
        descent = self._descend(owners, inverses, parents + baselines)

        deviances = np.maximum(2 * (descent.losses - baselines), 0)
        complete = descent.losses < self._family.separated_loss
        deviances[complete] = 0
        unsettled = ~(descent.converged & inverses.sound | complete) | self._sample.options.firth
        for at in np.flatnonzero(unsettled):
            fit = fit_columns(self._resample(int(owners[at])), np.flatnonzero(masks[at]))
            deviances[at], complete[at] = fit.deviance, fit.separation and fit.separation.complete
            if not fit.separation:
                descent.points[at] = fit.minimum.point

        ranks, pearsons = masks.sum(axis=1) * self._likelihood.layout.predictors, deviances
        if self._family.has_dispersion:
            sums = partial(_pearsons, self._family, owners, descent.points)
            pearsons = self._sample.blocks.total(sums)
            complete |= ranks >= np.array(self._sizes)[owners]
        reached = [
            _State(point, gradient, old.hessian, old.hessian_deviance)
            for point, gradient, old in zip(descent.points, descent.gradients, states, strict=True)
        ]
        figures = (each.tolist() for each in (deviances, ranks, pearsons, complete))
        return list(map(Score, [terms for _, _, terms in batch], *figures, reached))

    def _parameters(self, masks: Mask) -> Mask:
        """From the columns that each model has to the parameters that it estimates."""
        layout = self._likelihood.layout
        return np.hstack([*[masks] * layout.predictors, np.ones((len(masks), layout.extras), bool)])

    def _descend(self, owners: Indices, inverses: "_Inverses", parents: Floats) -> Descent:
        def objective(points: Floats, active: Indices) -> tuple[Floats, Floats]:
            return self._likelihood.losses_and_gradients(points, owners[active])

        starts = self._likelihood.restart(inverses.times(inverses.targets, np.arange(len(owners))))
        tolerance = _TOLERANCE / self._sample.outlier_inflation
        descent = descend(objective, starts, inverses.times, tolerance, _MAX_STEPS, parents)
        doubtful = self._likelihood.second_starts(descent.points, descent.losses)[0]
        descent.converged[doubtful] = False  # so that they are fitted afresh
        return descent


class _Inverses:
    """For each model, the inverse of its parent's Hessian on the model's own parameters."""

    def __init__(self, states: list[_State], masks: Mask) -> None:
        parents = {id(state): state for state in states}
        position = {key: at for at, key in enumerate(parents)}
        owner = np.array([position[id(state)] for state in states])
        hessians = np.array([state.hessian for state in parents.values()])
        points = np.array([state.point for state in parents.values()])
        gradients = np.array([state.gradient for state in parents.values()])
        # The parent's quadratic approximation is least where the Hessian times the point is this.
        self.targets = (np.matvec(hessians, points) - gradients)[owner]

        size = int(masks.sum(axis=1).max())
        self._columns = columns = np.argsort(~masks, axis=1, kind="stable")[:, :size]
        used = np.take_along_axis(masks, columns, axis=1)
        pairs = used[:, :, None] & used[:, None, :]
        own = hessians[owner[:, None, None], columns[:, :, None], columns[:, None, :]] * pairs
        diagonal = np.einsum("kii->ki", own)
        empty = diagonal <= 0
        diagonal[:] = np.where(empty, 1, diagonal * (1 + 1e-13))  # never exactly singular
        self._inverses = np.linalg.inv(own)
        inflation = np.einsum("kii->ki", self._inverses) * diagonal
        self.sound = ((inflation > 0) & (inflation < _MAX_INFLATION) & ~(empty & used)).all(axis=1)
        self._inverses *= pairs & self.sound[:, None, None]

    def times(self, vectors: Floats, active: Indices) -> Floats:
        at = np.arange(len(active))[:, None], self._columns[active]
        result = np.zeros(vectors.shape)
        result[at] = np.matvec(self._inverses[active], vectors[at])
        return result


def _pearsons(family: Family[Any], owners: Indices, points: Floats, block: Block) -> Floats:
    """Pearson's χ² at each point."""
    coefficients, extras = np.split(points, [block.matrix.width], axis=1)
    eta = block.linear_predictor(coefficients)
    variances = np.maximum(family.variance(eta, extras), 1e-300)
    squares = family.residual(family.observed(block), eta) ** 2 / variances
    return weighted_sum(squares, block.weights_in(owners))
