"""Running a selection, on a sample or on each of its resamples."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from msgspec import Struct

from kaiki.analysis.selection.best import BestSubsets, Bounds, best_subsets
from kaiki.analysis.selection.candidates import Candidates
from kaiki.analysis.selection.least_squares_scorer import LeastSquaresScorer
from kaiki.analysis.selection.likelihood_scorer import LikelihoodScorer
from kaiki.analysis.selection.rule import Rule
from kaiki.analysis.selection.scoring import Scorer, Search, resample_of, run_together
from kaiki.analysis.selection.stepwise import Path, stepwise
from kaiki.design.sample import Sample
from kaiki.families import family_of

PLACES = 5


class Procedure(Struct, frozen=True):
    """How a model is reached from the sample of all the candidates. Without a rule, all stay."""

    sample: Sample
    candidates: Candidates
    rule: Rule | None = None

    def run(
        self, sample: Sample, sizes: Sequence[int], on_round: Callable[[int], None], places: int = 1
    ) -> tuple[list[Path | BestSubsets], Scorer]:
        """On `sample`, or on its resamples if it has draws. `sizes` are their numbers of rows."""
        kind = LeastSquaresScorer if self._is_least_squares else LikelihoodScorer
        scorer: Scorer = kind(sample, self.candidates, sizes)
        searches = [
            self._search(scorer, sample, number, size, places) for number, size in enumerate(sizes)
        ]
        return run_together(scorer, searches, on_round), scorer

    def _search(
        self, scorer: Scorer, sample: Sample, number: int, size: int, places: int
    ) -> Search[Path | BestSubsets]:
        if self.rule is None:
            (full,) = yield [(None, self.candidates.all)]
            return Path([(full, [])], "no_candidates")
        rule = self.rule.for_rows(size)
        if rule.method != "best":
            return (yield from stepwise(self.candidates, rule))
        bounds = Bounds(partial(scorer.floors, number), self._ranks(resample_of(sample, number)))
        return (yield from best_subsets(self.candidates, rule, bounds, places, self._limit))

    def _ranks(self, sample: Sample) -> Callable[[int], int]:
        design, candidates = sample.design, self.candidates
        if len(sample.root.independent(design.columns)[0]) < len(design.columns):
            return cache(lambda terms: len(sample.root.independent(candidates.columns(terms))[0]))
        return candidates.size

    @property
    def _is_least_squares(self) -> bool:
        return family_of(self.sample.outcome).is_least_squares

    @property
    def _limit(self) -> int:
        """The number of models that takes about a minute, but enough for any ordinary search."""
        if self._is_least_squares:
            return 2_000_000
        return max(50_000, 2_000_000_000 // (self.sample.rows.used + 2_000))
