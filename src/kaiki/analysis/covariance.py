"""The covariance of the estimates: from the model, or robust to unequal variances or clusters."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from kaiki.analysis.residuals import residuals_of
from kaiki.data.table import Labels
from kaiki.design.block import Block
from kaiki.design.levels import recode
from kaiki.design.sample import Sample, weighted_root
from kaiki.errors import KaikiError
from kaiki.fitting.fit import Fit
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import triangle
from kaiki.options import StandardErrors
from kaiki.text import Text

CovarianceKind = Literal["classical", "hc0", "hc1", "hc3", "cluster"]


@dataclass(frozen=True)
class Covariance:
    kind: CovarianceKind
    root: Floats | None  # L with covariance L Lᵀ on the shifted columns; None if it is unknown
    df: int | None  # of the t distribution; None for the normal
    clusters: int | None = None


def heteroscedastic_root(sample: Sample, fit: Fit, kind: StandardErrors) -> Floats:
    residuals = residuals_of(sample, fit)

    def squared_scores(block: Block) -> Floats:
        rows = residuals(block)
        scores = block.own_weights * rows.response
        if kind == "hc3":
            room = 1 - rows.leverage
            if room.min() < 1e-10:
                raise _full_leverage(int(block.rows[room.argmin()]) + 1)
            scores /= room
        return block.repeat(scores**2)

    meat = sample.blocks.total(lambda block: block.matrix.gram(squared_scores(block)))
    root = _sandwich(fit, weighted_root(sample.blocks, meat, fit.columns, squared_scores))
    n = sample.rows.observations
    return root * np.sqrt(n / (n - fit.rank)) if kind == "hc1" else root


def clustered(sample: Sample, fit: Fit, name: str) -> Covariance:
    """The sandwich of the scores summed within each cluster."""
    residuals = residuals_of(sample, fit)
    spellings = sample.blocks.total(partial(_spellings, name), _union)

    def keys(block: Block) -> Floats | Indices:
        column = block.sources[name]
        return recode(column, spellings) if isinstance(column, Labels) else column.values

    every = sample.blocks.total(lambda block: np.unique(keys(block)), np.union1d)

    def sums(block: Block) -> tuple[Indices, Floats]:
        present, groups = np.unique(keys(block), return_inverse=True)
        scores = block.weigh(residuals(block).response)
        return every.searchsorted(present), block.matrix.group_sums(scores, groups, len(present))

    count, n = len(every), sample.rows.observations
    totals = np.zeros((count, sample.design.width))
    for clusters, part in sample.blocks.map(sums):
        totals[clusters] += part
    if count < 2:
        message = Text("--cluster needs at least two clusters, but “{name}” has one.", name=name)
        raise KaikiError("bad_option", message)
    factor = count / (count - 1)
    if sample.outcome.family == "linear":
        factor *= (n - 1) / (n - fit.rank)
    root = _sandwich(fit, totals[:, fit.columns]) * np.sqrt(factor)
    return Covariance("cluster", root, count - 1, count)


def _spellings(name: str, block: Block) -> tuple[str, ...]:
    column = block.sources[name]
    return column.levels if isinstance(column, Labels) else ()


def _union(left: tuple[str, ...], right: tuple[str, ...]) -> tuple[str, ...]:
    return left if left == right else tuple(dict.fromkeys(left + right))


def _sandwich(fit: Fit, meat_root: Floats) -> Floats:
    bread = fit.inverse_root
    return bread @ triangle(meat_root @ bread[fit.columns]).T


def _full_leverage(row: int) -> KaikiError:
    message = Text(
        "HC3 does not exist here: row {row} alone determines a coefficient, as the only row of a "
        "level does. Merge that level with another, or use --se hc1.",
        row=row,
    )
    return KaikiError("full_leverage", message)
