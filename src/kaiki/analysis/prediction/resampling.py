"""Seeded bootstrap draws and folds, as how often each row is taken.

They depend on a row's place among all the rows used, and never on where its block begins, so a
seed gives the same resamples however the data is read and held.
"""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from kaiki.blocks import Blocks
from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.families import family_of
from kaiki.numerics.arrays import Floats
from kaiki.numerics.scramble import scrambled

_STRETCH = 2048  # rows whose draws come from one generator

Whole = NDArray[np.int64]


class _Window(Struct, frozen=True):
    """The stretches that a block overlaps."""

    first: int
    lead: int  # rows of the first stretch that come before the block
    lengths: Whole
    shared: dict[int, Floats]  # the counts of the stretches that the block holds only part of


class Bootstrap:
    """Draws resamples in two stages: among stretches of rows, and then within each stretch."""

    def __init__(self, sample: Sample, seed: int) -> None:
        self._blocks, self._seed, self._n = sample.blocks, seed, sample.rows.observations
        ends = np.cumsum([0, *sample.blocks.map(len)]).tolist()
        self._sizes = lengths = np.diff([*range(0, ends[-1], _STRETCH), ends[-1]])
        parts: dict[int, list[Floats]] = defaultdict(list)
        if sample.options.counts is not None:
            self._sizes = np.zeros(len(lengths))
            for stretches in sample.blocks.zip(ends[:-1]).map(_counts_by_stretch):
                for number, total, part in stretches:
                    self._sizes[number] += total
                    parts[number] += part
        shared = {number: np.concatenate(own) for number, own in parts.items() if own}
        self._windows = []
        for start, end in pairwise(ends):
            (first, lead), last = divmod(start, _STRETCH), (end - 1) // _STRETCH
            edges = {number: shared[number] for number in (first, last) if number in shared}
            self._windows.append(_Window(first, lead, lengths[first : last + 1], edges))

    def drawn(self, numbers: range) -> Blocks[Block]:
        seed = self._seed, numbers.start
        random = np.random.default_rng(seed)
        quotas = random.multinomial(self._n, self._sizes / self._n, len(numbers)).T
        own = [(w, quotas[w.first : w.first + len(w.lengths)]) for w in self._windows]
        return self._blocks.zip(own).view(lambda at: _draw(seed, at[0], *at[1]))


def _counts_by_stretch(at: tuple[Block, int]) -> list[tuple[int, float, list[Floats]]]:
    block, start = at
    cuts = range(_STRETCH - start % _STRETCH, len(block), _STRETCH)
    return [
        (number, float(part.sum()), [part.copy()] if len(part) < _STRETCH else [])
        for number, part in enumerate(np.split(_counts(block), cuts), start // _STRETCH)
    ]


def _draw(seed: tuple[int, int], block: Block, window: _Window, quotas: Whole) -> Block:
    taken = []
    for at, (length, quota) in enumerate(zip(window.lengths.tolist(), quotas, strict=True)):
        random = np.random.default_rng([*seed, window.first + at + 1])
        if block.counts is None:  # the same distribution, drawn several times faster
            picks = random.integers(length, size=quota.sum())
            picks += np.repeat(np.arange(len(quota)) * length, quota)
            taken.append(np.bincount(picks, minlength=len(quota) * length).reshape(-1, length))
        else:
            own = block.counts[at * _STRETCH - window.lead :][:length]
            counts = window.shared.get(window.first + at, own)
            taken.append(random.multinomial(quota, counts / counts.sum()))
    return _with_draws(block, np.hstack(taken)[:, window.lead : window.lead + len(block)])


def _with_draws(block: Block, taken: Whole | Floats) -> Block:
    return replace(block, draws=taken * block.own_weights)


def _counts(block: Block) -> Floats:
    return block.repeat(block.matrix.dense[0])


class Dealt(Struct, frozen=True):
    """A block whose observations are dealt to the folds like cards, from a random fold each round.

    The rows with events are dealt after all those without, so that each fold gets its share.
    """

    block: Block
    before: Floats  # the observations dealt before this block's first of each class
    stratified: bool
    folds: int
    seed: int

    def held_out(self, numbers: range) -> Floats:
        """(folds, rows)."""
        classes = _classes(self.stratified, self.block)
        ends = ((np.cumsum(classes, axis=1) + self.before[:, None]) * (classes > 0)).sum(axis=0)
        return self._up_to(ends, numbers) - self._up_to(ends - _counts(self.block), numbers)

    def _up_to(self, dealt: Floats, numbers: range) -> Floats:
        rounds, rest = np.divmod(dealt, self.folds)
        first = scrambled(rounds.astype(np.uint64), self.seed) % self.folds
        return np.asarray(rounds + ((np.array(numbers)[:, None] - first) % self.folds < rest))


def deal(sample: Sample, folds: int, seed: int) -> Blocks[Dealt]:
    stratified = not family_of(sample.outcome).is_least_squares
    sizes = np.array(list(sample.blocks.map(lambda b: _classes(stratified, b).sum(axis=1))))
    before = np.cumsum(sizes, axis=0) - sizes + [0, sizes[:, 0].sum()]
    return sample.blocks.zip(list(before)).view(lambda at: Dealt(*at, stratified, folds, seed))


def held_in(dealt: Blocks[Dealt], numbers: range) -> Blocks[Block]:
    """The rows that each of these folds is fitted to."""
    return dealt.view(
        lambda own: _with_draws(own.block, _counts(own.block) - own.held_out(numbers))
    )


def _classes(stratified: bool, block: Block) -> Floats:
    events = stratified & block.has_events
    return np.array([~events, events]) * _counts(block)
