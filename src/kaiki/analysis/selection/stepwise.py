"""The four methods that move one term at a time."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from kaiki.analysis.selection.candidates import Candidates, changed_term
from kaiki.analysis.selection.rule import Rule
from kaiki.analysis.selection.scoring import Request, Score, Search

Stop = Literal["no_improvement", "no_candidates", "no_residual_df", "cycle", "optimum"]

_TIE = 1e-7


class Path(Struct, frozen=True):
    rounds: list[tuple[Score, list[Score]]]  # each model stood on, and its neighbours
    stop: Stop
    separating: int = 0  # the terms that had to go, or could not enter, for a degenerate model

    @property
    def chosen(self) -> Score:
        return self.rounds[-1][0]


def stepwise(candidates: Candidates, rule: Rule) -> Search[Path]:
    (current,) = yield [(None, candidates.all if rule.starts_full else candidates.kept)]
    rounds: list[tuple[Score, list[Score]]] = []
    separating = 0
    while True:
        moves = candidates.droppable(current.terms) if rule.drops else []
        moves += candidates.addable(current.terms) if rule.adds else []
        requests: list[Request] = [(current, current.terms ^ 1 << term) for term in moves]
        neighbours = (yield requests) if requests else []
        rounds.append((current, neighbours))

        smaller = [score for score in neighbours if score.terms < current.terms]
        for score in () if current.degenerate else neighbours:
            separating |= score.degenerate * (current.terms ^ score.terms)
        following: Score | None
        if redundant := [score for score in smaller if score.rank == current.rank]:
            following = redundant[-1]
        elif current.degenerate and smaller:
            following, is_cause = yield from _escape(candidates, current, smaller)
            separating |= is_cause * (current.terms ^ following.terms)
        else:
            following = _choose(rule, current, smaller, neighbours)
        if following is None:
            full = rule.has_dispersion and current.rank + 1 >= rule.likelihood.n
            stop: Stop = "no_residual_df" if full else "no_improvement"
            return Path(rounds, stop if neighbours else "no_candidates", separating)
        if any(following.terms == visited.terms for visited, _ in rounds):
            return Path(rounds, "cycle", separating)
        # The record of the path need not keep the scorer's arrays.
        for score in (*(before for before, _ in rounds[-2:-1]), *neighbours):
            if score is not following:
                score.state = None
        current = following


def _escape(
    candidates: Candidates, current: Score, smaller: Sequence[Score]
) -> Search[tuple[Score, bool]]:
    """No completely separated model may be chosen, so a term must go. Is that term the cause?

    Where no one term's going is enough, each is judged alone: one that separates by itself goes
    first, and otherwise the weakest.
    """
    if usable := [score for score in smaller if not score.degenerate]:
        return min(usable, key=_aic), True
    terms = [changed_term(current.terms, score.terms) for score in smaller]
    alone = yield [(None, candidates.kept | candidates.with_parts(term)) for term in terms]
    at = max(range(len(terms)), key=lambda at: (alone[at].degenerate, _aic(alone[at])))
    return smaller[at], alone[at].degenerate


def _aic(score: Score) -> float:
    return round(score.deviance + 2 * score.rank, 5)  # so that rounding breaks no tie


def _choose(
    rule: Rule, current: Score, smaller: Sequence[Score], neighbours: Sequence[Score]
) -> Score | None:
    larger = [
        score
        for score in neighbours
        if score.terms > current.terms and score.rank > current.rank and not score.degenerate
    ]
    if rule.criterion != "p":
        best = _least([current, *smaller, *larger], rule.value)
        return None if best is current else best
    worst = _least(smaller, lambda score: -rule.log_p(current, score))
    if worst and rule.log_p(current, worst) > math.log(rule.remove):
        return worst
    best = _least(larger, lambda score: rule.log_p(current, score))
    return best if best and rule.log_p(current, best) < math.log(rule.enter) else None


def _least(scores: Sequence[Score], key: Callable[[Score], float]) -> Score | None:
    """Of those that tie, the first."""
    keys = list(map(key, scores))
    bar = min(keys, default=0) + _TIE
    return next((score for score, own in zip(scores, keys, strict=True) if own <= bar), None)
