"""What searches ask for, what they are told, and how many of them are run together."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from typing import Any, Protocol, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.numerics.arrays import Floats

R = TypeVar("R")


class Score(Struct):
    terms: int
    deviance: float
    rank: int
    pearson: float  # the χ² that a dispersion is estimated from
    degenerate: bool = False  # completely separated, or with no residual degrees of freedom
    state: Any = None  # the scorer's own, from which to reach the neighbouring models


Request = tuple[Score | None, int]
"""A set of terms to score, after a model that differs from it by one term, if there is one."""

Search = Generator[list[Request], list[Score], R]


class Scorer(Protocol):
    """Scores models of one sample, or of each of its resamples."""

    def score(self, requests: dict[int, list[Request]]) -> dict[int, list[Score]]: ...

    def coefficients(self, resample: int, score: Score) -> Floats: ...

    def floors(self, resample: int, score: Score, terms: Sequence[int]) -> list[float]:
        """Dropping any of these terms together raises the deviance by at least their floors."""


def run_together(
    scorer: Scorer, searches: Sequence[Search[R]], on_round: Callable[[int], None]
) -> list[R]:
    """`on_round` is told how many models have been scored."""
    results: dict[int, R] = {}
    requests = {number: next(search) for number, search in enumerate(searches)}
    scored = 0
    while requests:
        answers, requests = scorer.score(requests), {}
        for number, scores in answers.items():
            scored += len(scores)
            try:
                requests[number] = searches[number].send(scores)
            except StopIteration as stop:
                results[number] = stop.value
        on_round(scored)
    return [results[number] for number in range(len(searches))]


def resample_of(sample: Sample, number: int) -> Sample:
    def weighed(block: Block) -> Block:
        if block.draws is None:
            return block
        return replace(block, weights=block.draws[number], draws=None)

    return sample.with_blocks(sample.blocks.view(weighed))
