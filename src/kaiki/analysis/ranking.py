"""The trials in the order of their fitted logits: what sums over blocks cannot give."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from kaiki.blocks import Blocks
from kaiki.design.block import Block
from kaiki.fitting.fit import Fit
from kaiki.fitting.logistic import with_limits
from kaiki.numerics.arrays import Floats
from kaiki.numerics.binomial import probability

# Logits this close differ only by rounding, as those of two groups with equal shares do.
_TIE = 1e-13

T = TypeVar("T")
Trials = tuple[Floats, Floats, Floats]
"""For each row of a block: its logit, its events and its non-events."""


@dataclass(frozen=True)
class Run:
    """Some distinct logits in rising order, and the events and non-events at each."""

    logits: Floats
    events: Floats
    non_events: Floats

    @cached_property
    def probabilities(self) -> Floats:
        return probability(self.logits)


class Ranking:
    """Iterates, as often as wanted, over runs that follow each other in rising order."""

    def __init__(self, blocks: Blocks[T], trials: Callable[[T], Trials]) -> None:
        parts = blocks.map(trials)
        self._run = sorted_run(*map(np.concatenate, zip(*parts, strict=True)))
        self.events = float(self._run.events.sum())
        self.non_events = float(self._run.non_events.sum())

    def __iter__(self) -> Iterator[Run]:
        yield self._run


def fitted_trials(fit: Fit, block: Block) -> Trials:
    logits = with_limits(fit, block, block.matrix.times_alike(fit.coefficients))
    return logits, block.weigh(block.outcome), block.weigh(1 - block.outcome)


def sorted_run(logits: Floats, events: Floats, non_events: Floats) -> Run:
    order = np.argsort(logits)
    logits, events, non_events = logits[order], events[order], non_events[order]
    rises = logits[1:] > logits[:-1] + _TIE
    if rises.all():
        return Run(logits, events, non_events)
    starts = np.flatnonzero(np.append(True, rises))
    return Run(logits[starts], np.add.reduceat(events, starts), np.add.reduceat(non_events, starts))
