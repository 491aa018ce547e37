"""The trials in the order of their fitted logits: what sums over blocks cannot give.

A sample sort: each block is sorted, a thin sample of them sets the bounds of some ranges, and the
shares of each range are merged into one run. No step holds more than a block or a run.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from msgspec import Struct

from kaiki.blocks import Blocks
from kaiki.design.block import Block
from kaiki.fitting.fit import Fit
from kaiki.fitting.maximum_likelihood import with_limits
from kaiki.numerics.arrays import Floats

# Logits this close differ only by rounding, as those of two groups with equal shares do.
_TIE = 1e-13
_STRIDE = 256
_BYTES_PER_ROW = 48  # of a run and its temporaries
_CACHED_ROWS = 2**17
_SHARED_RUNS = 16  # enough to keep the threads busy

T = TypeVar("T")
Trials = tuple[Floats, Floats, Floats]
"""For each row of a block: its logit, its events and its non-events."""


class Run(Struct, frozen=True):
    """Some distinct logits in rising order, and the events and non-events at each."""

    records: Floats
    events_below: float = 0.0  # in all the earlier runs
    non_events_below: float = 0.0

    @property
    def logits(self) -> Floats:
        return np.asarray(self.records[0])

    @property
    def events(self) -> Floats:
        return np.asarray(self.records[1])

    @property
    def non_events(self) -> Floats:
        return np.asarray(self.records[2])

    def cumulative(self) -> tuple[Floats, Floats]:
        """The events, and the non-events, at or below each logit."""
        return (
            self.events_below + np.cumsum(self.events),
            self.non_events_below + np.cumsum(self.non_events),
        )


class Ranking(Struct, frozen=True):
    runs: Blocks[Run]  # in rising order
    events: float
    non_events: float

    @staticmethod
    def of(blocks: Blocks[T], trials: Callable[[T], Trials]) -> "Ranking":
        runs = blocks.derive(lambda block: [_sorted_run(np.array(trials(block)))])
        if len(runs) > 1:
            bounds = _bounds(runs)
            runs = runs.regroup(partial(_split, bounds), len(bounds) + 1, _sorted_run)
        ends = np.cumsum(list(runs.map(lambda run: run.records[1:].sum(axis=1))), axis=0).tolist()
        if len(runs) > 1:
            runs = runs.zip([(0.0, 0.0), *ends[:-1]]).view(lambda at: Run(at[0].records, *at[1]))
        return Ranking(runs, *ends[-1])


def fitted_trials(fit: Fit, block: Block) -> Trials:
    logits = with_limits(fit, block, block.with_offset(block.matrix.times_alike(fit.coefficients)))
    return logits, block.weigh(block.outcome), block.weigh(1 - block.outcome)


def _sorted_run(records: Floats) -> Run:
    records = records.take(np.argsort(records[0]), axis=1)
    rises = records[0, 1:] > records[0, :-1] + _TIE
    if rises.all():
        return Run(records)
    starts = np.flatnonzero(np.append(True, rises))
    return Run(np.vstack([records[0, starts], np.add.reduceat(records[1:], starts, axis=1)]))


def _bounds(runs: Blocks[Run]) -> Floats:
    """Logits that part the rows into about equal ranges, none of them empty."""
    # Like blocks would all give the same few quantiles if they were sampled at the same places.
    starts = [number * 159 % _STRIDE for number in range(len(runs))]
    thinned = runs.zip(starts).map(lambda at: at[0].logits[at[1] :: _STRIDE].copy())
    sample = np.sort(np.concatenate(list(thinned)))
    rows = len(sample) * _STRIDE
    count = max(
        rows * _BYTES_PER_ROW // runs.store.part_bytes, min(rows // _CACHED_ROWS, _SHARED_RUNS), 1
    )
    values = sample[(len(sample) - 1) * np.arange(1, count + 1) // count]
    # A bound stands a little above a value, so that it never falls between two that tie.
    bounds = values[:-1] + 1e-7
    return np.asarray(bounds[bounds < values[1:]])


def _split(bounds: Floats, run: Run) -> list[Floats]:
    return np.split(run.records, run.logits.searchsorted(bounds, side="right"), axis=1)
