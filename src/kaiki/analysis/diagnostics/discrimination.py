"""How well the fitted probabilities tell events from non-events."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from kaiki.analysis.diagnostics.ranking import Ranking, Run
from kaiki.families.links import LOGIT
from kaiki.numerics.arrays import Floats
from kaiki.numerics.tails import critical_value

_ROC_STEPS = 400


class Discrimination(Struct, frozen=True):
    auc: float
    auc_low: float | None
    auc_high: float | None
    brier: float


@dataclass(frozen=True)
class Classification:
    """A trial is called an event where its probability is at least the cut-off."""

    cutoff: float
    true_positive: float
    false_positive: float
    true_negative: float
    false_negative: float
    sensitivity: float
    specificity: float
    accuracy: float
    positive_predictive_value: float | None
    negative_predictive_value: float | None


class Roc(Struct, frozen=True):
    """Exact points of the curve, from (0, 0) to (1, 1), no closer than a chart can show."""

    false_positive_rates: Floats
    true_positive_rates: Floats


def discrimination(ranking: Ranking, alpha: float) -> Discrimination:
    """DeLong's variance is that of each trial's share of the other class that it outranks."""
    events, non_events = ranking.events, ranking.non_events

    def moments(run: Run) -> Floats:
        events_to, non_events_to = run.cumulative()
        # Less one half, so that the squares of a weak model do not cancel.
        beaten = (non_events_to - run.non_events / 2) / non_events - 0.5
        beating = 0.5 - (events_to - run.events / 2) / events
        chances = LOGIT.mean(run.logits)
        errors = run.events @ (1 - chances) ** 2 + run.non_events @ chances**2
        squares = run.events @ beaten**2, run.non_events @ beating**2
        return np.array([run.events @ beaten, *squares, errors])

    sums = ranking.runs.total(moments)
    excess, brier = float(sums[0] / events), float(sums[3] / (events + non_events))
    auc = 0.5 + excess
    if min(events, non_events) < 2:
        return Discrimination(auc, None, None, brier)
    variance = (sums[1] / events - excess**2) / (events - 1)
    variance += (sums[2] / non_events - excess**2) / (non_events - 1)
    margin = critical_value(alpha, None) * math.sqrt(max(variance, 0))
    return Discrimination(auc, max(auc - margin, 0.0), min(auc + margin, 1.0), brier)


def classification(ranking: Ranking, cutoff: float) -> Classification:
    threshold = math.log(cutoff / (1 - cutoff)) - 1e-10  # a fitted 0.5 may be a rounding below it
    hits, alarms = ranking.runs.total(
        lambda run: run.records[1:, run.logits.searchsorted(threshold) :].sum(axis=1)
    )
    misses, passes = ranking.events - hits, ranking.non_events - alarms
    hits, alarms, passes, misses = map(tidy_count, (hits, alarms, passes, misses))
    return Classification(
        cutoff,
        hits,
        alarms,
        passes,
        misses,
        hits / (hits + misses),
        passes / (passes + alarms),
        (hits + passes) / (hits + misses + passes + alarms),
        hits / (hits + alarms) if hits + alarms else None,
        passes / (passes + misses) if passes + misses else None,
    )


def roc(ranking: Ranking) -> Roc:
    totals = np.array([[ranking.events], [ranking.non_events]])

    def corners(run: Run) -> Floats:
        """Both ends of each segment that crosses a step, wherever the runs happen to end."""
        start = [[run.events_below], [run.non_events_below]]
        below = np.hstack([start, run.cumulative()]) / totals
        crossing = np.flatnonzero(np.diff(np.floor(below.sum(axis=0) * _ROC_STEPS)))
        return np.asarray(below[:, np.union1d(crossing, crossing + 1)])

    below = np.hstack([np.zeros((2, 1)), *ranking.runs.map(corners), np.ones((2, 1))])
    is_new = np.diff(below.sum(axis=0), prepend=-1) > 1e-12
    true, false = np.clip(1 - below[:, is_new][:, ::-1], 0, 1)
    return Roc(false, true)


def tidy_count(count: float) -> float:
    """A share times its trials is a whole number, but for rounding."""
    return round(count) if math.isclose(count, round(count), abs_tol=1e-6) else float(count)
