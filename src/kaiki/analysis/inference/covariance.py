"""The covariance of the estimates: from the model, or robust to unequal variances or clusters."""

import math
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Literal

import numpy as np
from msgspec import Struct

from kaiki.analysis.diagnostics.residuals import FULL_LEVERAGE, residuals_of
from kaiki.design.block import Block
from kaiki.design.sample import Sample, information
from kaiki.errors import KaikiError
from kaiki.families import family_of
from kaiki.fitting.fit import Fit
from kaiki.numerics.arrays import Floats, Mask
from kaiki.numerics.factorise import invert, squares, triangle
from kaiki.numerics.scramble import scrambled
from kaiki.options import StandardErrors
from kaiki.text import Text

CovarianceKind = Literal["classical", "hc0", "hc1", "hc3", "cluster"]

NOISE = 1e-6  # a robust error under this share of the classical one is rounding

_CELLS_AT_ONCE = 2**20
_NO_SPREAD = 1e-9  # a variance of numbers from 1 to 2 that is only rounding


class Covariance(Struct, frozen=True):
    kind: CovarianceKind
    root: Floats | None  # L with covariance L Lᵀ on the shifted columns; None if it is unknown
    df: int | None  # of the t distribution; None for the normal
    clusters: int | None = None
    confined: Floats | None = None  # the directions that move only one cluster, as columns

    def is_blind_to(self, combinations: Floats, fit: Fit) -> Mask:
        """Which combinations of the coefficients (any, columns) rest on a single cluster.

        The fit absorbs that cluster's own departure, as it does for a level that is one cluster,
        so no residual shows it. The sandwich leaves it out, and is far too small.
        """
        if self.confined is None:
            return np.zeros(len(combinations), bool)
        variances = squares((combinations @ fit.inverse_root).T)
        return is_confined((combinations @ self.confined).T, variances)


def is_confined(moves: Floats, variances: Floats | float) -> Mask:
    """Which combinations the confined directions move (directions, any) by more than rounding."""
    return np.asarray(squares(moves) > NOISE**2 * variances)


def heteroscedastic_root(sample: Sample, fit: Fit, kind: StandardErrors) -> Floats:
    residuals, n = residuals_of(sample, fit), sample.rows.observations
    # The meat holds the square of a column times that of a residual, which could overflow.
    unit = math.sqrt(fit.deviance / n) or 1.0

    def squared_scores(block: Block) -> Floats:
        rows = residuals(block)
        scores = block.own_weights * rows.score / unit
        if kind == "hc3":
            room = 1 - rows.leverage
            if room.min() < FULL_LEVERAGE:
                raise _full_leverage(int(block.rows[room.argmin()]) + 1)
            scores /= room
        return block.repeat(scores**2)

    meat = sample.blocks.total(lambda block: block.matrix.gram(squared_scores(block)))
    root = _sandwich(fit, information(sample.blocks, meat, fit.columns, squared_scores).upper)
    return root * (unit * math.sqrt(n / (n - fit.rank)) if kind == "hc1" else unit)


def clustered(sample: Sample, fit: Fit, name: str, scale: float) -> Covariance:
    """The sandwich of the scores summed within each cluster. `scale` is a typical residual."""
    residuals, columns, n = residuals_of(sample, fit), fit.columns, sample.rows.observations
    blocks, width = sample.blocks, sample.design.width
    sums = list(blocks.map(lambda block: len(np.unique(_clusters(block)))))
    # A cluster's sum has every level written out, so it can be far larger than its rows.
    if max(sums) > (most := max(_CELLS_AT_ONCE // width, width)):
        blocks = blocks.derive(partial(_with_few_clusters, most))
    # Clusters may be nearly as many as rows, so their sums are dealt into hands of bounded size,
    # but large enough to outweigh the merging of their roots.
    hands = sum(sums) // max(blocks.store.part_bytes // (32 * width), 4 * width) + 1

    def deal(block: Block) -> list[Floats]:
        keys, groups = np.unique(_clusters(block), return_inverse=True)
        scores = block.matrix.group_sums(block.weigh(residuals(block).score), groups, len(keys))
        records = np.vstack([keys, scores.T[columns]])
        hand = scrambled(keys.view(np.uint64)) % hands
        order = np.argsort(hand, kind="stable")
        return np.split(records[:, order], hand[order].searchsorted(np.arange(1, hands)), axis=1)

    count, meat_root = blocks.regroup(deal, hands, _cluster_root).total(
        lambda hand: hand, lambda a, b: (a[0] + b[0], triangle(np.vstack([a[1], b[1]])))
    )
    if count < 2:
        message = Text("--cluster needs at least two clusters, but “{name}” has one.", name=name)
        raise KaikiError("bad_option", message)
    factor = count / (count - 1)
    if family_of(sample.outcome).is_least_squares:
        factor *= (n - 1) / (n - fit.rank)
    root = _sandwich(fit, meat_root) * np.sqrt(factor)
    # A direction confined to one cluster has no score in any, and so leaves the meat singular.
    classical = scale * np.abs(fit.upper.diagonal())
    is_regular = count > len(columns) and (np.abs(meat_root.diagonal()) > 1e-4 * classical).all()
    confined = None if is_regular else _confined(sample, fit)
    return Covariance("cluster", root, count - 1, count, confined)


def _confined(sample: Sample, fit: Fit) -> Floats | None:
    """The directions that move the rows of only one cluster, each one standard error long.

    Give every cluster a random mark, and average the marks over the rows, weighted by how far a
    direction moves each. Those sought are among the directions in which that mean is stationary,
    and are the ones over whose rows the marks do not vary. A second draw rules out a coincidence.
    """
    residuals, columns = residuals_of(sample, fit), fit.columns

    def root(weigh: Callable[[Floats], Floats]) -> Floats:
        """Of the information, with each row weighted by a function of its cluster's two marks."""

        def weights(block: Block) -> Floats:
            keys = _clusters(block).view(np.uint64)
            marks = 1 + np.array([scrambled(keys, seed) for seed in (1, 2)]) / 2**32
            return block.weigh(residuals(block).weight * weigh(marks))

        gram = sample.blocks.total(lambda block: block.matrix.gram(weights(block)))
        return information(sample.blocks, gram, columns, weights).upper

    units = invert(root(lambda marks: np.ones(marks.shape[1])))
    first = root(itemgetter(0)) @ units
    means, axes = np.linalg.eigh(first.T @ first)
    axes = units @ axes
    spreads = squares(root(squares) @ axes) - means**2 - squares(root(itemgetter(1)) @ axes) ** 2
    found = axes[:, spreads < _NO_SPREAD]
    directions = np.zeros((sample.design.width, found.shape[1]))
    directions[columns] = found
    return directions if found.size else None


def _clusters(block: Block) -> Floats:
    assert block.clusters is not None
    return block.clusters


def _with_few_clusters(most: int, block: Block) -> list[Block]:
    parts = np.unique(_clusters(block), return_inverse=True)[1] // most
    return [block.take(np.flatnonzero(parts == part)) for part in range(parts.max() + 1)]


def _cluster_root(records: Floats) -> tuple[int, Floats]:
    """The number of clusters among some (cluster, scores…), and a root of their summed scores."""
    keys, groups = np.unique(records[0], return_inverse=True)
    totals = np.empty((len(keys), len(records) - 1))
    for at, scores in enumerate(records[1:]):
        totals[:, at] = np.bincount(groups, scores, len(keys))
    return len(keys), triangle(totals)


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
