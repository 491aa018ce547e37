"""The exact best subset, by branch and bound.

A node is a model, some of whose terms are fixed, and stands for all its submodels that keep them.
Its children each drop one more term and fix the terms that their elder siblings dropped, so every
submodel is reached once. No submodel fits better than the node, nor is smaller than the fixed
terms: where even that cannot beat the models in hand, the branch is cut.
"""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from kaiki.analysis.selection.candidates import Candidates, members
from kaiki.analysis.selection.rule import Rule
from kaiki.analysis.selection.scoring import Request, Score, Search
from kaiki.errors import KaikiError
from kaiki.text import Text

_NODES_AT_ONCE = 6
_SLACK = 1e-6


class BestSubsets(Struct, frozen=True):
    scores: list[Score]  # the best first
    tried: int
    separating: int  # the terms of a degenerate model that would otherwise have won

    @property
    def chosen(self) -> Score:
        return self.scores[0]


class Bounds(Struct, frozen=True):
    """What is known of submodels without fitting them."""

    floors: Callable[[Score, Sequence[int]], list[float]]
    rank: Callable[[int], int]


class _Node(Struct, frozen=True):
    bound: float
    score: Score
    fixed: int


def best_subsets(
    candidates: Candidates, rule: Rule, bounds: Bounds, places: int, limit: int
) -> Search[BestSubsets]:
    (full,) = yield [(None, candidates.all)]
    leaders: list[tuple[tuple[float, int, int], Score]] = []
    degenerate: list[Score] = []

    def bar() -> float:
        return leaders[-1][0][0] + _SLACK if len(leaders) == places else math.inf

    def consider(score: Score) -> None:
        if (value := rule.value(score)) >= bar():
            return
        if score.degenerate:
            degenerate[:] = [min([score, *degenerate], key=rule.value)]
        else:  # ties go to fewer terms, then to the earlier ones
            key = round(value, 6), score.terms.bit_count(), score.terms
            bisect.insort(leaders, (key, score), key=lambda leader: leader[0])
            del leaders[places:]

    consider(full)
    stack, tried = [_Node(-math.inf, full, candidates.kept)], 1
    while stack:
        wave: list[tuple[_Node, list[int]]] = []
        # One node at a time until the first dive has set a bar to cut branches with.
        at_once = _NODES_AT_ONCE if tried > len(candidates.names) ** 2 / 2 else 1
        while stack and len(wave) < at_once:
            node = stack.pop()
            terms = [t for t in candidates.droppable(node.score.terms) if not node.fixed >> t & 1]
            if node.bound < bar() and terms:
                wave.append((node, terms))
        requests: list[Request] = [
            (node.score, node.score.terms ^ 1 << term) for node, terms in wave for term in terms
        ]
        if (tried := tried + len(requests)) > limit:
            raise _too_large(limit)
        scores = (yield requests) if requests else []
        for score in scores:
            consider(score)
        answers = iter(scores)
        for node, terms in wave:
            children = [(term, next(answers)) for term in terms]
            stack += _branches(candidates, rule, bounds, node, children, bar())

    scores = [score for _, score in leaders] or degenerate
    beaten = [score for score in degenerate if rule.value(score) < rule.value(scores[0])]
    return BestSubsets(scores, tried, beaten[0].terms if beaten else 0)


def _branches(
    candidates: Candidates,
    rule: Rule,
    bounds: Bounds,
    node: _Node,
    children: list[tuple[int, Score]],
    bar: float,
) -> Iterator[_Node]:
    """The most missed term first: it heads the largest branch, and the one likeliest to be cut."""
    likelihood, value = rule.likelihood, rule.value(node.score)
    changes = _least_changes(candidates, rule, bounds, node, bar - value)
    best_case = value + sum(min(change, 0) for change in changes.values())
    fixed = node.fixed
    for term, score in sorted(children, key=lambda child: -rule.value(child[1])):
        bound = max(
            likelihood.criterion(rule.criterion, score.deviance, bounds.rank(fixed)),
            best_case + max(changes[term], 0),
        )
        if bound < bar:
            yield _Node(bound, score, fixed)
        for newly in members(candidates.with_parts(term) & ~fixed):
            best_case -= min(changes[newly], 0)
            fixed |= 1 << newly


def _least_changes(
    candidates: Candidates, rule: Rule, bounds: Bounds, node: _Node, lead: float
) -> dict[int, float]:
    """Dropping several free terms changes the criterion by at least the sum of these."""
    free = list(members(node.score.terms & ~node.fixed))
    savings = [rule.likelihood.penalty(rule.criterion) * candidates.widths[term] for term in free]
    rate = 0.0
    most = (sum(savings) + max(lead, 0)) / rule.likelihood.n
    if rule.likelihood.family.is_least_squares and most < 50:
        # n log(RSS) lies above its chord, up to the rise that no saving could make good.
        rate = rule.likelihood.n * most / math.expm1(most) / node.score.deviance
    floors = bounds.floors(node.score, free)
    return {
        t: rate * floor - saving for t, floor, saving in zip(free, floors, savings, strict=True)
    }


def _too_large(limit: int) -> KaikiError:
    message = Text(
        "The exact search was stopped after {limit:,} models, so the best subset is not known. "
        "Use --method backward-stepwise, --criterion bic, or fewer candidates.",
        limit=limit,
    )
    return KaikiError("search_too_large", message)
