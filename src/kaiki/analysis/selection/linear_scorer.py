"""Linear models are scored from a miniature of the data, with no further pass over the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kaiki.analysis.selection.candidates import Candidates
from kaiki.analysis.selection.scoring import Request, Score, resample_of
from kaiki.design.sample import Sample
from kaiki.fitting.holds import Hold
from kaiki.fitting.linear import fit_linear, miniature, residual_squares
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import invert, solve, triangle


@dataclass(frozen=True)
class _Solved:
    """A model without aliases, on all the design's columns."""

    coefficients: Floats
    inverse_root: Floats
    rises: list[float]  # in the residual sum of squares, without each column alone


class LinearScorer:
    def __init__(self, sample: Sample, candidates: Candidates, sizes: Sequence[int]) -> None:
        self._each = [
            _Miniature(resample_of(sample, number), candidates, size)
            for number, size in enumerate(sizes)
        ]

    def score(self, requests: dict[int, list[Request]]) -> dict[int, list[Score]]:
        return {number: self._each[number].score(own) for number, own in requests.items()}

    def coefficients(self, resample: int, score: Score) -> Floats:
        own = self._each[resample]
        return own.solve(own.independent(score.terms)).coefficients

    def floors(self, resample: int, score: Score, terms: Sequence[int]) -> list[float]:
        """βᵀV⁻¹β is at least Σ βⱼ²/Vⱼⱼ over the largest eigenvalue of V's correlations."""
        own = self._each[resample]
        if (solved := own.solved(score)) is None:
            return [0.0] * len(terms)
        spans = [own.candidates.design.terms[term].columns for term in terms]
        roots = solved.inverse_root[[column for span in spans for column in span]]
        roots /= np.sqrt(np.vecdot(roots, roots)[:, None])
        largest = float(np.linalg.eigvalsh(roots @ roots.T)[-1]) * (1 + 1e-9)
        return [sum(solved.rises[span.start : span.stop]) / largest for span in spans]


class _Miniature:
    def __init__(self, sample: Sample, candidates: Candidates, n: int) -> None:
        fit = fit_linear(sample, sample.design.columns)
        self.candidates = candidates
        self._root, self._rows, self._n = sample.root, miniature(sample, fit), n
        self._has_aliases = bool(len(fit.aliased))
        # Perfect fits differ only by rounding, and a floor makes them tie.
        self._least = max(1e-22 * sample.moments[2], 1e-300)

    def score(self, requests: list[Request]) -> list[Score]:
        leftovers: dict[int, Floats] = {}
        scores = []
        for parent, terms in requests:
            found = None
            if parent is not None and terms < parent.terms:
                found = self._dropped(parent, self._changed(parent, terms))
            elif parent is not None:
                if parent.terms not in leftovers:
                    leftovers[parent.terms] = self._leftovers(parent)
                found = self._added(parent, self._changed(parent, terms), leftovers[parent.terms])
            if found is None:
                columns = self.independent(terms)
                found = residual_squares(self._rows, columns), len(columns)
            squares, rank = max(found[0], self._least), found[1]
            scores.append(Score(terms, squares, rank, squares, rank >= self._n))
        return scores

    def independent(self, terms: int) -> Indices:
        columns = np.flatnonzero(self.candidates.masks([terms])[0])
        return self._root.independent(columns)[0] if self._has_aliases else columns

    def solve(self, columns: Indices) -> _Solved:
        size, width = len(columns), self.candidates.design.width
        upper = triangle(self._rows[:, [*columns.tolist(), -1]])
        coefficients, root = np.zeros(width), np.zeros((width, size))
        coefficients[columns] = solve(upper[:size, :size], upper[:size, -1])
        root[columns] = invert(upper[:size, :size])
        rises = coefficients**2 / np.maximum(np.vecdot(root, root), 1e-300)
        return _Solved(coefficients, root, rises.tolist())

    def solved(self, score: Score) -> _Solved | None:
        """None for a model with aliases."""
        if score.state is None:
            columns = np.flatnonzero(self.candidates.masks([score.terms])[0])
            if len(columns) == score.rank:
                score.state = self.solve(columns)
        state: _Solved | None = score.state
        return state

    def _changed(self, parent: Score, terms: int) -> range:
        return self.candidates.design.terms[(parent.terms ^ terms).bit_length() - 1].columns

    def _dropped(self, parent: Score, columns: range) -> tuple[float, int] | None:
        if (solved := self.solved(parent)) is None:
            return None
        rise = solved.rises[columns.start]
        if len(columns) > 1:
            rise = Hold.of(solved.inverse_root[columns], solved.coefficients[columns]).wald
        squares = parent.deviance if parent.deviance > self._least else 0
        return squares + rise, parent.rank - len(columns)

    def _leftovers(self, parent: Score) -> Floats:
        """What the parent does not explain of every column, and last of the outcome."""
        basis = np.linalg.qr(self._rows[:, self.independent(parent.terms)])[0]
        return np.asarray(self._rows.T - self._rows.T @ basis @ basis.T)

    def _added(self, parent: Score, columns: range, leftovers: Floats) -> tuple[float, int] | None:
        """None where a new column may be aliased."""
        upper = triangle(leftovers[[*columns, -1]].T)
        pivots = np.abs(upper.diagonal())
        doubt = 1e-3 * self._root.spreads[columns] + self._root.roundings[columns]
        if len(pivots) <= len(columns) or (self._has_aliases and (pivots[:-1] <= doubt).any()):
            return None
        return float(pivots[-1] ** 2), parent.rank + len(columns)
