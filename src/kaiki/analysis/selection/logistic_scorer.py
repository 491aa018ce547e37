"""Logistic models, refitted together, each from a one-step estimate with its parent's Hessian."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from msgspec import Struct

from kaiki.analysis.selection.candidates import Candidates
from kaiki.analysis.selection.scoring import Request, Score, resample_of
from kaiki.design.block import Block
from kaiki.design.outcome import Kind
from kaiki.design.sample import Sample
from kaiki.fitting.descent import Descent, descend
from kaiki.fitting.likelihood import losses_and_gradients
from kaiki.fitting.refits import fit_columns
from kaiki.numerics.arrays import Floats, Indices, Mask
from kaiki.numerics.binomial import entropy, probability, variance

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


class LogisticScorer:
    def __init__(self, sample: Sample, candidates: Candidates, sizes: Sequence[int]) -> None:
        self._sample, self._candidates, self._sizes = sample, candidates, sizes
        self._resample = cache(partial(resample_of, sample))
        trials, events, self._saturated = sample.blocks.total(_totals)
        points = np.zeros((len(sizes), sample.design.width))
        points[:, 0] = sample.design.intercept * np.log((events + 0.5) / (trials - events + 0.5))
        self._origins = [Score(0, np.inf, 0, 0, state=_State(point)) for point in points]
        share = sample.totals[1] / sample.totals[0]
        self._least_variance = 1e-5 * share * (1 - share)

    def coefficients(self, resample: int, score: Score) -> Floats:
        return np.asarray(score.state.point)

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
        size = max(1, _BATCH_CELLS // (int(masks.sum(axis=1).max()) ** 2 + 16 * masks.shape[1]))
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
            sums = partial(_curvatures, owners, points, self._least_variance)
            gradients, hessians = self._sample.blocks.total(sums)
            for (_, parent), gradient, hessian in zip(stale, gradients, hessians, strict=True):
                parent.state = _State(parent.state.point, gradient, hessian, parent.deviance)

    def _score_batch(self, batch: list[tuple[int, Score, int]], masks: Mask) -> list[Score]:
        owners = np.array([number for number, _, _ in batch])
        states: list[_State] = [parent.state for _, parent, _ in batch]
        inverses = _Inverses(states, masks)
        if not inverses.sound.all():  # then some columns may be aliased
            for at in np.flatnonzero(~inverses.sound):
                root = self._resample(int(owners[at])).root
                kept = root.independent(np.flatnonzero(masks[at]))[0]
                masks[at], masks[at, kept] = False, True
            inverses = _Inverses(states, masks)
        parents = np.array([parent.deviance / 2 for _, parent, _ in batch])
        descent = self._descend(owners, inverses, parents + self._saturated[owners])

        deviances = np.maximum(2 * (descent.losses - self._saturated[owners]), 0)
        kind = self._sample.outcome.kind
        # Unless it is completely separated, some 0/1 row costs 2 log 2 or more.
        complete = (descent.losses < 0.5) & (kind is not Kind.SHARE)
        deviances[complete] = 0
        doubtful = ~(descent.converged & inverses.sound | complete) | self._sample.options.firth
        for at in np.flatnonzero(doubtful):
            fit = fit_columns(self._resample(int(owners[at])), np.flatnonzero(masks[at]))
            deviances[at], complete[at] = fit.deviance, fit.separation and fit.separation.complete
            if not fit.separation:
                descent.points[at] = fit.coefficients

        ranks, pearsons = masks.sum(axis=1), deviances
        if kind is Kind.SHARE:
            pearsons = self._sample.blocks.total(partial(_pearsons, owners, descent.points))
            complete |= ranks >= np.array(self._sizes)[owners]
        reached = [
            _State(point, gradient, old.hessian, old.hessian_deviance)
            for point, gradient, old in zip(descent.points, descent.gradients, states, strict=True)
        ]
        figures = (each.tolist() for each in (deviances, ranks, pearsons, complete))
        return list(map(Score, [terms for _, _, terms in batch], *figures, reached))

    def _descend(self, owners: Indices, inverses: "_Inverses", parents: Floats) -> Descent:
        def objective(points: Floats, active: Indices) -> tuple[Floats, Floats]:
            weights = partial(_weights, owners[active])
            return losses_and_gradients(self._sample.blocks, points, weights)

        starts = inverses.times(inverses.targets, np.arange(len(owners)))
        tolerance = _TOLERANCE / self._sample.wildness
        return descend(objective, starts, inverses.times, tolerance, _MAX_STEPS, parents)


class _Inverses:
    """For each model, the inverse of its parent's Hessian on the model's own columns."""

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


def _weights(owners: Indices, block: Block, part: slice) -> Floats | None:
    return block.weights if block.draws is None else block.draws[owners[part]]


def _all_weights(block: Block, owners: Indices | slice) -> Floats:
    return block.weigh(block.matrix.dense[:1]) if block.draws is None else block.draws[owners]


def _totals(block: Block) -> tuple[Floats, Floats, Floats]:
    weights = _all_weights(block, slice(None))
    saturated = 0 * block.outcome if block.sides.minority is None else entropy(block.outcome)
    return weights.sum(axis=1), weights @ block.outcome, weights @ saturated


def _curvatures(
    owners: Indices, points: Floats, least: float, block: Block
) -> tuple[Floats, Floats]:
    """Gradients and Hessians. A floor under each row's variance tells separation from aliasing."""
    logits, weights = block.matrix.times(points), _all_weights(block, owners)
    gradients = block.matrix.dot(weights * (probability(logits) - block.outcome))
    weights = weights * (variance(logits) + least)
    return gradients, np.array([block.matrix.gram(own).to_array() for own in weights])


def _pearsons(owners: Indices, points: Floats, block: Block) -> Floats:
    logits = block.matrix.times(points)
    squares = (probability(logits) - block.outcome) ** 2 / np.maximum(variance(logits), 1e-300)
    return np.asarray(np.vecdot(squares, _all_weights(block, owners)))
