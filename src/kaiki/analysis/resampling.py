"""Seeded bootstrap draws and folds, made block by block as how often each row is taken."""

from dataclasses import dataclass

import numpy as np

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.numerics.arrays import Floats


def _counts(block: Block) -> Floats:
    return block.repeat(block.matrix.dense[0])


def _sizes(sample: Sample) -> dict[int, int]:
    """Each block's number of observations, under its first row, which names it."""
    return dict(sample.blocks.map(lambda block: (int(block.rows[0]), int(_counts(block).sum()))))


@dataclass(frozen=True)
class Bootstrap:
    seed: int
    quotas: dict[int, Floats]  # for each block, how many observations each resample takes from it

    @staticmethod
    def of(sample: Sample, resamples: int, seed: int) -> "Bootstrap":
        sizes, n = _sizes(sample), sample.rows.observations
        shares = np.array(list(sizes.values())) / n
        quotas = np.random.default_rng(seed).multinomial(n, shares, resamples)
        return Bootstrap(seed, dict(zip(sizes, quotas.T, strict=True)))

    def taken(self, block: Block, numbers: range) -> Floats:
        """(resamples, rows)."""
        first = int(block.rows[0])
        random = np.random.default_rng([self.seed, first, numbers.start])
        quotas = self.quotas[first][numbers].astype(np.int64)
        if block.counts is not None:
            return random.multinomial(quotas, block.counts / block.counts.sum()).astype(float)
        # The same distribution, drawn several times faster.
        picks = (random.integers(len(block), size=quota) for quota in quotas)
        return np.array([np.bincount(each, minlength=len(block)) for each in picks], float)


@dataclass(frozen=True)
class Folds:
    seed: int
    count: int
    offsets: dict[int, int]  # for each block, the observations before it

    @staticmethod
    def of(sample: Sample, count: int, seed: int) -> "Folds":
        sizes = _sizes(sample)
        before = np.cumsum([0, *sizes.values()]).tolist()
        return Folds(seed, count, dict(zip(sizes, before, strict=False)))

    def held_out(self, block: Block, numbers: range, stratified: bool) -> Floats:
        """Observations are shuffled and dealt like cards; stratified, one class after the other."""
        first = int(block.rows[0])
        order = np.random.default_rng([self.seed, first]).permutation(len(block))
        if stratified:
            order = order[np.argsort(block.sides.against[order], kind="stable")]
        counts, ends = _counts(block), np.empty(len(block))
        ends[order] = np.cumsum(counts[order]) + self.offsets[first]
        folds = np.array(numbers)[:, None]
        return np.asarray((ends + folds) // self.count - (ends - counts + folds) // self.count)
