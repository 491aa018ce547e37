"""Figures for every row, and the rows that move the fit most."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from scipy.special import fdtri

from kaiki.analysis.diagnostics.assumptions import excess_variation
from kaiki.analysis.diagnostics.checks import RowCheck
from kaiki.analysis.diagnostics.residuals import Residuals
from kaiki.analysis.fitted import Fitted
from kaiki.design.block import Block
from kaiki.numerics.arrays import Floats, Indices

TOP = 5


@dataclass(frozen=True)
class Influence:
    row: int  # among the data's rows, from 1
    cooks_distance: float
    leverage: float
    concern: bool  # without it, the estimates would leave their own 50% confidence region


class RowFigures(Struct, frozen=True):
    """For the rows of one block. NaN where a figure does not exist."""

    row: Indices
    observed: Floats
    fitted: Floats
    residual: Floats
    standardized_residual: Floats
    deviance_residual: Floats
    leverage: Floats
    cooks_distance: Floats


def row_figures(fitted: Fitted) -> Iterator[RowFigures]:
    residuals, dispersion = fitted.residuals, fitted.dispersion

    def figures(block: Block) -> RowFigures:
        own = residuals(block)
        return RowFigures(
            block.rows + 1,
            own.observed,
            own.fitted,
            own.response,
            own.standardized(dispersion),
            own.deviance,
            own.leverage,
            own.cooks_distance(dispersion),
        )

    return fitted.sample.blocks.map(figures)


def influential(fitted: Fitted) -> RowCheck[list[Influence]] | None:
    dispersion = fitted.dispersion
    if dispersion is None or fitted.df_residual < 1 or not fitted.fit.rank:
        return None

    def top(own: Residuals) -> Floats:
        distances = own.cooks_distance(dispersion)
        rows = most_influential(distances)
        return np.array([own.block.rows[rows] + 1, distances[rows], own.leverage[rows]]).T

    def merge(*tops: Floats) -> Floats:
        rows = np.vstack(tops)
        return rows[most_influential(rows[:, 1])]

    def conclude(found: Floats) -> list[Influence]:
        large = fdtri(fitted.fit.rank, fitted.df_residual, 0.5) * excess_variation(fitted)
        return [Influence(int(row), far, h, bool(far > large)) for row, far, h in found.tolist()]

    return RowCheck(top, conclude, merge)


def most_influential(distances: Floats) -> Indices:
    """The largest first. Those that agree to single precision tie, and the earlier row wins."""
    coarse = np.fmax(np.minimum(distances, 1e38).astype(np.float32), -1)  # -1 for NaN
    least = np.partition(coarse, -TOP)[-TOP] if len(coarse) > TOP else 0
    rows = np.flatnonzero(coarse >= max(least, 0))
    return rows[np.argsort(-coarse[rows], kind="stable")[:TOP]]
