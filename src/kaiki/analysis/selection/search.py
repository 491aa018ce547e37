"""Running a selection, on a sample or on each of its resamples."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from msgspec import Struct

from kaiki.analysis.selection.best import Bounds, Podium, best_subsets
from kaiki.analysis.selection.candidates import Candidates
from kaiki.analysis.selection.linear_scorer import LinearScorer
from kaiki.analysis.selection.logistic_scorer import LogisticScorer
from kaiki.analysis.selection.rule import Rule
from kaiki.analysis.selection.scoring import Scorer, Search, resample_of, run_together
from kaiki.analysis.selection.stepwise import Path, stepwise
from kaiki.design.sample import Sample

PLACES = 5


class Procedure(Struct, frozen=True):
    """How a model is reached from the sample of all the candidates. Without a rule, all stay."""

    sample: Sample
    candidates: Candidates
    rule: Rule | None = None

    def run(
        self, sample: Sample, sizes: Sequence[int], on_round: Callable[[int], None], places: int = 1
    ) -> tuple[list[Path | Podium], Scorer]:
        """On `sample`, or on its resamples if it has draws. `sizes` are their numbers of rows."""
        kind = LinearScorer if sample.outcome.family == "linear" else LogisticScorer
        scorer: Scorer = kind(sample, self.candidates, sizes)
        searches = [
            self._search(scorer, sample, number, size, places) for number, size in enumerate(sizes)
        ]
        return run_together(scorer, searches, on_round), scorer

    def _search(
        self, scorer: Scorer, sample: Sample, number: int, size: int, places: int
    ) -> Search[Path | Podium]:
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
    def _limit(self) -> int:
        """The number of models that takes about a minute, but enough for any ordinary search."""
        if self.sample.outcome.family == "linear":
            return 2_000_000
        return max(50_000, 2_000_000_000 // (self.sample.rows.used + 2_000))
