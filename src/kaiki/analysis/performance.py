"""How well several sets of predictions do, each on its own weighting of the rows."""

from functools import partial
from typing import Literal

import numpy as np
from msgspec import Struct

from kaiki.analysis.discrimination import discrimination
from kaiki.analysis.ranking import Ranking, Trials
from kaiki.blocks import Blocks
from kaiki.design.outcome import Kind, Outcome
from kaiki.fitting.descent import descend
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.binomial import Sides, loss_and_slope, probability, variance

Measure = Literal["r_squared", "rmse", "auc", "brier", "calibration_slope"]


class Predicted(Struct, frozen=True):
    """One block's rows."""

    linear_predictors: Floats  # (sets, rows)
    outcome: Floats
    weights: Floats  # (sets, rows)


def performance(
    blocks: Blocks[Predicted], outcome: Outcome, centred: bool
) -> dict[Measure, Floats]:
    """Each measure for each set, and NaN where a set has none.

    "rmse" holds the mean square, since optimism is averaged before the root is taken.
    """
    logistic = outcome.family == "logistic"
    weight, total, squares, errors = blocks.total(partial(_sums, logistic))
    with np.errstate(divide="ignore", invalid="ignore"):
        if not logistic:
            spread = squares - centred * total**2 / weight
            explained = np.where(spread > 1e-12 * squares, 1 - errors / spread, np.nan)
            return {"r_squared": explained, "rmse": errors / weight}
        slopes = _calibration_slopes(blocks)
        if outcome.kind is Kind.SHARE:
            return {"rmse": errors / weight, "calibration_slope": slopes}
    ranks = [
        discrimination(Ranking.of(blocks, partial(_trials, number)), 0.05)
        if 0 < events < n
        else None
        for number, (events, n) in enumerate(zip(total, weight * (1 - 1e-15), strict=True))
    ]
    auc, brier = np.array([(r.auc, r.brier) if r else (np.nan, np.nan) for r in ranks]).T
    return {"auc": auc, "brier": brier, "calibration_slope": slopes}


def _sums(logistic: bool, block: Predicted) -> Floats:
    fitted = probability(block.linear_predictors) if logistic else block.linear_predictors
    parts = np.ones(1), block.outcome, block.outcome**2, (block.outcome - fitted) ** 2
    return np.array([(block.weights * part).sum(axis=1) for part in parts])


def _trials(number: int, block: Predicted) -> Trials:
    weights = block.weights[number]
    return block.linear_predictors[number], weights * block.outcome, weights * (1 - block.outcome)


def _calibration_slopes(blocks: Blocks[Predicted]) -> Floats:
    """The slope of a logistic regression of the outcome on the predicted logit."""

    def moments(block: Predicted) -> Floats:
        logits = block.linear_predictors
        weights = block.weights * (variance(logits) + 1e-9)
        return np.array([weights.sum(axis=1), *(np.vecdot(weights, logits**k) for k in (1, 2))])

    def sums(points: Floats, active: Indices, block: Predicted) -> tuple[Floats, Floats]:
        logits = block.linear_predictors[active]
        recalibrated = points[:, :1] + points[:, 1:] * logits
        losses, slopes = loss_and_slope(
            recalibrated, Sides.of(block.outcome), block.weights[active]
        )
        return losses, np.array([slopes.sum(axis=1), np.vecdot(slopes, logits)]).T

    zeroth, first, second = blocks.total(moments)
    determinants = zeroth * second - first**2
    varies = determinants > 1e-10 * zeroth * second  # a constant prediction has no slope
    adjugates = np.array([[second, -first], [-first, zeroth]])
    inverses = adjugates / np.where(varies, determinants, np.inf)
    descent = descend(
        lambda points, active: blocks.total(partial(sums, points, active)),
        np.tile([0.0, 1.0], (len(zeroth), 1)),
        lambda gradients, active: np.matvec(inverses.T[active], gradients),
        tolerance=1e-10,
        max_steps=200,
    )
    return np.where(varies & descent.converged, descent.points[:, 1], np.nan)
