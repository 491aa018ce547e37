"""How well several sets of predictions do, each on its own weighting of the rows."""

from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from kaiki.analysis.diagnostics.discrimination import discrimination
from kaiki.analysis.diagnostics.ranking import Ranking, Trials
from kaiki.analysis.fitted import Fitted
from kaiki.blocks import Blocks
from kaiki.families import Family
from kaiki.families.records import Measure
from kaiki.fitting.descent import descend
from kaiki.numerics.arrays import Floats, Indices


class Predicted(Struct, frozen=True, dict=True):
    """One block's rows."""

    terms: Floats  # (sets, rows): the linear predictors, less the offset
    outcome: Floats
    weights: Floats  # (sets, rows)
    offset: Floats | None

    def with_offset(self, values: Floats) -> Floats:
        return values if self.offset is None else values + self.offset


def performance(fitted: Fitted, blocks: Blocks[Predicted]) -> dict[Measure, Floats]:
    """Each of the family's measures for each set, and NaN where a set has none.

    "rmse" holds the mean square, since optimism is averaged before the root is taken. The fit's
    extras serve for every set, so that all are measured on one scale.
    """
    family, extras, wanted = fitted.family, fitted.fit.extras, fitted.family.measures
    weight, errors = blocks.total(partial(_errors, family))
    found: dict[Measure, Floats] = {}
    with np.errstate(divide="ignore", invalid="ignore"):
        found["rmse"] = errors / weight
        if "r_squared" in wanted:
            total, squares = blocks.total(_powers)
            spread = squares - (fitted.constant is not None) * total**2 / weight
            found["r_squared"] = np.where(spread > 1e-12 * squares, 1 - errors / spread, np.nan)
        if "mean_deviance" in wanted:
            found["mean_deviance"] = blocks.total(partial(_deviance, family, extras)) / weight
        if "calibration_slope" in wanted:
            found["calibration_slope"] = _calibration_slopes(family, extras, blocks)
    if "auc" in wanted:
        found["auc"], found["brier"] = _ranks(blocks, weight)
    return {name: found[name] for name in wanted}


def _errors(family: Family[Any], block: Predicted) -> Floats:
    errors = family.residual(family.observed(block), block.with_offset(block.terms))
    return np.array([block.weights.sum(axis=1), np.vecdot(block.weights * errors, errors)])


def _powers(block: Predicted) -> Floats:
    net = block.outcome - block.with_offset(np.zeros(1))
    return np.array([block.weights @ net, block.weights @ net**2])


def _deviance(family: Family[Any], extras: Floats, block: Predicted) -> Floats:
    each = family.deviances(family.observed(block), block.with_offset(block.terms), extras)
    return np.asarray(np.vecdot(each, block.weights))


def _ranks(blocks: Blocks[Predicted], weights: Floats) -> Floats:
    """The AUC and the Brier score of each set that has both classes."""
    events = blocks.total(lambda block: block.weights @ block.outcome)
    figures = np.full((2, len(weights)), np.nan)
    for number in np.flatnonzero((events > 0) & (events < weights * (1 - 1e-15))).tolist():
        found = discrimination(Ranking.of(blocks, partial(_trials, number)), 0.05)
        figures[:, number] = found.auc, found.brier
    return figures


def _trials(number: int, block: Predicted) -> Trials:
    logits, weights = block.with_offset(block.terms[number]), block.weights[number]
    return logits, weights * block.outcome, weights * (1 - block.outcome)


def _calibration_slopes(family: Family[Any], extras: Floats, blocks: Blocks[Predicted]) -> Floats:
    """The slope of the family's own regression of the outcome on the linear predictor."""

    def moments(block: Predicted) -> Floats:
        terms = block.terms
        weights = block.weights * (family.weight(block.with_offset(terms), extras) + 1e-9)
        return np.array([weights.sum(axis=1), *(np.vecdot(weights, terms**k) for k in (1, 2))])

    def sums(points: Floats, active: Indices, block: Predicted) -> tuple[Floats, Floats]:
        terms = block.terms[active]
        recalibrated = block.with_offset(points[:, :1] + points[:, 1:] * terms)
        losses, slopes, _ = family.loss_and_slopes(
            family.observed(block), recalibrated, extras, block.weights[active]
        )
        return losses, np.array([slopes.sum(axis=1), np.vecdot(slopes, terms)]).T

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
