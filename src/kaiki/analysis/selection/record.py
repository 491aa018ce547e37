"""A selection from start to finish, and its record."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any, Literal

from kaiki import progress
from kaiki.analysis.selection.best import BestSubsets
from kaiki.analysis.selection.candidates import Candidates, changed_term, members
from kaiki.analysis.selection.rule import Rule
from kaiki.analysis.selection.scoring import Score, Scorer
from kaiki.analysis.selection.search import PLACES, Procedure
from kaiki.analysis.selection.stepwise import Path, Stop
from kaiki.caching import cached_property
from kaiki.design.coding import code_terms
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.options import Criterion, Method
from kaiki.text import Text


@dataclass(frozen=True)
class Standing:
    """A model's figures. `value` is its AIC or BIC, and None when selection goes by p."""

    deviance: float  # for least squares, the residual sum of squares
    coefficients: int
    value: float | None


@dataclass(frozen=True)
class Move:
    action: Literal["add", "drop"]
    term: str
    df: int  # 0 for an aliased term
    statistic: float | None  # F where the variance is estimated, else the likelihood-ratio χ²
    p_value: float | None
    after: Standing
    barred: bool  # the model would be completely separated, or have no residual degrees of freedom


@dataclass(frozen=True)
class Step:
    action: Literal["add", "drop"]
    term: str
    before: Standing
    candidates: Sequence[Move]  # the best first


@dataclass(frozen=True)
class Subset:
    terms: list[str]
    standing: Standing


@dataclass(frozen=True)
class Selection:
    method: Method
    criterion: Criterion
    enter: float | None
    remove: float | None
    terms: list[str]
    left_out: list[str]
    kept: list[str]  # those never open to choice
    standing: Standing
    stop: Stop
    models_tried: int
    separating: list[str]  # terms passed over because they would separate the outcome completely
    steps: list[Step] = field(default_factory=list)
    last_candidates: Sequence[Move] = field(default_factory=list)  # none of which was good enough
    runners_up: list[Subset] = field(default_factory=list)


def select_terms(sample: Sample, candidates: Candidates, rule: Rule) -> tuple[Sample, Selection]:
    """The sample with only the chosen terms, and how they were chosen."""
    (found,), scorer = Procedure(sample, candidates, rule).run(
        sample,
        [sample.rows.observations],
        lambda scored: progress.report(Text("Comparing models"), scored),
        PLACES,
    )
    chosen = (sample.design.terms[term].variables for term in members(found.chosen.terms))
    terms = code_terms(chosen, sample.design.intercept)
    if not terms and not sample.design.intercept:
        message = Text("No term was chosen, and without an intercept that leaves no model.")
        raise KaikiError("empty_model", message)
    separating = 0 if rule.has_dispersion else _separating(candidates, scorer, found)
    record = _record(candidates, rule, found, separating)
    return sample.with_terms(terms, sample.design.intercept), record


def _separating(candidates: Candidates, scorer: Scorer, found: Path | BestSubsets) -> int:
    """The terms left out for separating the outcome, on the way or beside the chosen ones.

    A search turns away at the first cause that it meets, and need not have tried the others.
    """
    chosen, terms = found.chosen, found.separating
    if terms and (others := candidates.addable(chosen.terms)):
        for score in scorer.score({0: [(chosen, chosen.terms | 1 << t) for t in others]})[0]:
            terms |= score.degenerate * score.terms
    return terms & ~chosen.terms


def _record(
    candidates: Candidates, rule: Rule, found: Path | BestSubsets, separating: int
) -> Selection:
    chosen, by_p = found.chosen, rule.criterion == "p"
    stop: Stop
    if isinstance(found, BestSubsets):
        tried, stop = found.tried, "optimum"
        others = [Subset(candidates.named(s.terms), _standing(rule, s)) for s in found.scores[1:]]
        details: dict[str, Any] = {"runners_up": others}
    else:
        tried, stop = 1 + sum(len(neighbours) for _, neighbours in found.rounds), found.stop
        moves = partial(_Moves, candidates, rule)
        steps = [
            Step(*_change(candidates, old, new), _standing(rule, old), moves(old, near))
            for (old, near), (new, _) in pairwise(found.rounds)
        ]
        details = {"steps": steps, "last_candidates": moves(*found.rounds[-1])}
    return Selection(
        rule.method,
        rule.criterion,
        rule.enter if by_p and rule.adds else None,
        rule.remove if by_p and rule.drops else None,
        candidates.named(chosen.terms),
        candidates.named(candidates.all & ~chosen.terms),
        candidates.named(candidates.kept),
        _standing(rule, chosen),
        stop,
        tried,
        candidates.named(separating),
        **details,
    )


def _standing(rule: Rule, score: Score) -> Standing:
    return Standing(
        score.deviance, score.rank, None if rule.criterion == "p" else rule.value(score)
    )


def _change(candidates: Candidates, old: Score, new: Score) -> tuple[Literal["add", "drop"], str]:
    name = candidates.names[changed_term(old.terms, new.terms)]
    return "add" if new.terms > old.terms else "drop", name


class _Moves(Sequence[Move]):
    """Each is written out when it is asked for: a long search weighs a million, and shows few."""

    def __init__(self, candidates: Candidates, rule: Rule, current: Score, near: list[Score]):
        self._candidates, self._rule, self._current, self._near = candidates, rule, current, near

    def __len__(self) -> int:
        return len(self._near)

    def __getitem__(self, at: Any) -> Any:
        found = self._ranked[at]
        return list(map(self._move, found)) if isinstance(at, slice) else self._move(found)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self.tolist() == list(other)

    def __repr__(self) -> str:
        return repr(self.tolist())

    def tolist(self) -> list[Move]:
        return list(self)

    @cached_property
    def _ranked(self) -> list[Score]:
        rule, current = self._rule, self._current

        def merit(score: Score) -> tuple[bool, bool, float]:
            if rule.criterion != "p":
                return score.degenerate, False, rule.value(score)
            adds = score.terms > current.terms
            return score.degenerate, adds, rule.log_p(current, score) * (1 if adds else -1)

        return sorted(self._near, key=merit)

    def _move(self, score: Score) -> Move:
        rule, current = self._rule, self._current
        action, term = _change(self._candidates, current, score)
        statistic, p_value = rule.test(current, score) or (None, None)
        df = abs(score.rank - current.rank)
        return Move(action, term, df, statistic, p_value, _standing(rule, score), score.degenerate)
