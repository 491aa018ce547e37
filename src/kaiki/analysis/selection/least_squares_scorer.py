"""Least-squares models are scored from a root of [X y], with no further pass over the rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from kaiki.analysis.selection.candidates import Candidates, changed_term
from kaiki.analysis.selection.scoring import Request, Score, resample_of
from kaiki.analysis.selection.sweep import Sweep
from kaiki.design.sample import Sample
from kaiki.fitting.constraints import Constraint
from kaiki.fitting.least_squares import augmented_root, fit_least_squares, residual_squares
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import squares, triangle

_RssAndRank = tuple[float, int]


class LeastSquaresScorer:
    def __init__(self, sample: Sample, candidates: Candidates, sizes: Sequence[int]) -> None:
        self._each = [
            _OneSample(resample_of(sample, number), candidates, size)
            for number, size in enumerate(sizes)
        ]

    def score(self, requests: dict[int, list[Request]]) -> dict[int, list[Score]]:
        return {number: self._each[number].score(own) for number, own in requests.items()}

    def coefficients(self, resample: int, score: Score) -> Floats:
        return self._each[resample].sweep(score).coefficients

    def floors(self, resample: int, score: Score, terms: Sequence[int]) -> list[float]:
        """βᵀV⁻¹β is at least Σ βⱼ²/Vⱼⱼ over the largest eigenvalue of V's correlations."""
        own = self._each[resample]
        if own.is_aliased(score):
            return [0.0] * len(terms)
        sweep, spans = own.sweep(score), [own.spans[term] for term in terms]
        columns = [column for span in spans for column in span]
        roots = sweep.inverse_root[columns] / np.sqrt(sweep.variances[columns, None])
        largest = float(np.linalg.eigvalsh(roots @ roots.T)[-1]) * (1 + 1e-9)
        rises = _rises(sweep)
        return [sum(rises[span.start : span.stop]) / largest for span in spans]


class _OneSample:
    """Scores the models of one sample or resample."""

    def __init__(self, sample: Sample, candidates: Candidates, n: int) -> None:
        fit = fit_least_squares(sample, sample.design.columns)
        self.spans = [term.columns for term in sample.design.terms]
        self._candidates, self._n = candidates, n
        self._root, self._rows = sample.root, augmented_root(sample, fit)
        self._entangled = {at for at, span in enumerate(self.spans) if fit.entangled[span].any()}
        self._has_aliases = bool(len(fit.aliased))
        self._latest: Score | None = None  # its sweep is the one to move on
        # Perfect fits differ only by rounding, and a floor makes them tie.
        self._least = max(1e-22 * sample.moments[2], 1e-300)

    def score(self, requests: list[Request]) -> list[Score]:
        scores = []
        for _, group in groupby(requests, lambda request: id(request[0])):
            parents, models = zip(*group, strict=True)
            for terms, found in zip(models, self._near(parents[0], models), strict=True):
                rss, rank = found or self._afresh(terms)
                rss = max(rss, self._least)
                scores.append(Score(terms, rss, rank, rss, rank >= self._n))
        return scores

    def is_aliased(self, score: Score) -> bool:
        return self._has_aliases and score.rank < self._candidates.size(score.terms)

    def sweep(self, score: Score) -> Sweep:
        if score.state is None:
            score.state = self._moved_to(score) or Sweep(self._rows, self._independent(score.terms))
            self._latest = score
        sweep: Sweep = score.state
        return sweep

    def _moved_to(self, score: Score) -> Sweep | None:
        """The latest sweep, taken from its model, if that differs by one narrow term."""
        latest = self._latest
        if latest is None or latest.state is None or (latest.terms ^ score.terms).bit_count() != 1:
            return None
        columns = self.spans[changed_term(latest.terms, score.terms)]
        if 16 * len(columns) > len(self._rows) or self.is_aliased(latest) or self.is_aliased(score):
            return None
        sweep: Sweep = latest.state
        latest.state = None
        for column in columns:
            (sweep.add if score.terms > latest.terms else sweep.drop)(column)
        return None if sweep.is_worn else sweep

    def _independent(self, terms: int) -> Indices:
        columns = self._candidates.columns(terms)
        return self._root.independent(columns)[0] if self._has_aliases else columns

    def _afresh(self, terms: int) -> _RssAndRank:
        columns = self._independent(terms)
        return residual_squares(self._rows, columns), len(columns)

    def _near(self, parent: Score | None, models: Sequence[int]) -> Iterator[_RssAndRank | None]:
        """Each model from its parent's sweep, or None where that cannot tell."""
        if parent is None:
            yield from [None] * len(models)
            return
        sweep, is_aliased = self.sweep(parent), self.is_aliased(parent)
        rss = parent.deviance if parent.deviance > self._least else 0
        rises = _rises(sweep)
        falls = self._with_each_column(sweep) if max(models) > parent.terms else []
        for terms in models:
            term = changed_term(parent.terms, terms)
            columns = self.spans[term]
            if terms > parent.terms:
                found = falls[columns.start] if len(columns) == 1 else None
                yield found or self._added(sweep, columns)
            elif is_aliased and term in self._entangled:  # another column may stand in for it
                yield None
            elif len(columns) == 1:
                yield rss + rises[columns.start], parent.rank - 1
            else:
                constraint = Constraint.of(sweep.inverse_root[columns], sweep.coefficients[columns])
                yield rss + constraint.wald, parent.rank - len(columns)

    def _with_each_column(self, sweep: Sweep) -> list[_RssAndRank | None]:
        """None where the column may be aliased, or explains so much that a difference is unsafe."""
        sizes, products = squares(sweep.leftovers), sweep.leftovers[:, -1] @ sweep.leftovers
        rss = sizes[-1] - products[:-1] ** 2 / np.maximum(sizes[:-1], 1e-300)
        safe = (sizes[:-1] > self._alias_bounds(slice(None)) ** 2) & (rss > 1e-2 * sizes[-1])
        pairs = zip(rss.tolist(), safe.tolist(), strict=True)
        return [(value, sweep.rank + 1) if is_safe else None for value, is_safe in pairs]

    def _added(self, sweep: Sweep, columns: range) -> _RssAndRank | None:
        """None where it is in doubt whether a new column is aliased."""
        new = sweep.leftovers[:, columns]
        new = new[:, squares(new) > (1e-13 * self._root.spreads[columns]) ** 2 * self._has_aliases]
        pivots = np.abs(triangle(np.column_stack([new, sweep.leftovers[:, -1]])).diagonal())
        if len(pivots) <= new.shape[1] or (pivots[:-1] <= self._alias_bounds(columns).max()).any():
            return None
        return float(pivots[-1] ** 2), sweep.rank + new.shape[1]

    def _alias_bounds(self, columns: range | slice) -> Floats:
        """A column with no more than this left of it may be aliased."""
        return (1e-3 * self._root.spreads + self._root.roundings)[columns] * self._has_aliases


def _rises(sweep: Sweep) -> list[float]:
    """In the residual sum of squares, without each column alone."""
    return list((sweep.coefficients**2 / np.maximum(sweep.variances, 1e-300)).tolist())
