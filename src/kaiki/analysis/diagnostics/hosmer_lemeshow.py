"""The Hosmer-Lemeshow test, whose groups are also the calibration table."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kaiki.analysis.diagnostics.discrimination import tidy_count
from kaiki.analysis.diagnostics.ranking import Ranking, Run
from kaiki.families.links import LOGIT
from kaiki.numerics.arrays import Floats
from kaiki.numerics.tails import chi_square_p

DEFAULT_GROUPS = 10
MIN_GROUPS = 3


@dataclass(frozen=True)
class Group:
    n: int
    observed: float
    expected: float
    low: float  # the lowest and the highest fitted probability
    high: float
    contribution: float  # to the statistic


@dataclass(frozen=True)
class HosmerLemeshow:
    statistic: float
    df: int
    p_value: float
    misplaced: float  # Σ|observed − expected| over the size of the smaller class
    groups: list[Group]


def hosmer_lemeshow(ranking: Ranking, n_groups: int) -> HosmerLemeshow | None:
    """None where ties leave too few groups."""
    tops = _group_tops(ranking, n_groups)
    if len(tops) < MIN_GROUPS:
        return None
    (n, observed, expected, unexpected), lowest = ranking.runs.total(
        partial(_group_sums, tops), lambda a, b: (a[0] + b[0], np.minimum(a[1], b[1]))
    )
    variances = expected * unexpected / n  # 0 in a group of separated rows, which fits exactly
    parts = np.divide(
        (observed - expected) ** 2, variances, out=np.zeros(len(n)), where=variances > 0
    )
    statistic, df = float(parts.sum()), len(tops) - 2
    groups = np.array([n, observed, expected, LOGIT.mean(lowest), LOGIT.mean(tops), parts]).T
    return HosmerLemeshow(
        statistic,
        df,
        chi_square_p(statistic, df),
        float(np.abs(observed - expected).sum() / min(ranking.events, ranking.non_events)),
        [Group(round(size), tidy_count(seen), *rest) for size, seen, *rest in groups.tolist()],
    )


def _group_sums(tops: Floats, run: Run) -> tuple[Floats, Floats]:
    """Each group's trials, events, expected events and non-events, and its lowest logit."""
    trials = run.events + run.non_events
    expected = trials * LOGIT.mean(run.logits), trials * LOGIT.mean(-run.logits)
    ends = run.logits.searchsorted(tops, side="right")
    starts = np.append(0, ends[:-1])
    here = starts < ends
    sums, lowest = np.zeros((4, len(tops))), np.full(len(tops), np.inf)
    sums[:, here] = [
        np.add.reduceat(each, starts[here]) for each in (trials, run.events, *expected)
    ]
    lowest[here] = run.logits[starts[here]]
    return sums, lowest


def _group_tops(ranking: Ranking, n_groups: int) -> Floats:
    """The highest logit of each group.

    A type-7 quantile lies at or above the trial at the floor of its position and below the next
    distinct value, so that trial ends the same group. Positions are exact integers.
    """
    last = round(ranking.events + ranking.non_events) - 1
    floors = [last * k // n_groups for k in range(n_groups + 1)]
    ceilings = [-(-last * k // n_groups) for k in range(n_groups + 1)]
    at_floor, at_ceiling = ranking.runs.total(
        partial(_order_statistics, np.array([floors, ceilings], float)), lambda a, b: np.fmin(a, b)
    )
    # A quantile equal to the minimum is no break of its own: the lowest group is closed.
    return np.unique(at_floor[at_ceiling > at_floor[0]])


def _order_statistics(positions: Floats, run: Run) -> Floats:
    """The logits of the trials at these positions, and NaN for those in other runs."""
    before = round(run.events_below + run.non_events_below)
    ends = before + np.rint(np.cumsum(run.events + run.non_events))
    found = np.append(run.logits, np.nan)[ends.searchsorted(positions, side="right")]
    return np.where(positions >= before, found, np.nan)
