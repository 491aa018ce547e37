"""A fitted model again with some coefficients held fixed, many such refits at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kaiki.design.sample import Sample
from kaiki.fitting.descent import Descent, Objective, descend
from kaiki.fitting.firth import PenalisedLoss, fit_firth, log_root_determinant
from kaiki.fitting.fit import Fit
from kaiki.fitting.likelihood import losses_and_gradients
from kaiki.fitting.linear import fit_linear, miniature, residual_squares
from kaiki.fitting.logistic import fit_logistic, overlapping
from kaiki.fitting.newton import not_converged
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import solve

_MAX_STEPS = 500
_TOLERANCE = 1e-9


def fit_columns(sample: Sample, columns: Indices) -> Fit:
    if sample.outcome.family == "linear":
        return fit_linear(sample, columns)
    return (fit_firth if sample.options.firth else fit_logistic)(sample, columns)


@dataclass(frozen=True)
class Hold:
    """Combinations of the coefficients, to be held at given values.

    In the coordinates where the fit's information is the identity, a refit moves in the space
    orthogonal to `normals`, and the nearest point of that space is `distances` away along them.
    """

    normals: Floats  # (estimated columns, combinations), orthonormal
    distances: Floats

    @staticmethod
    def of(roots: Floats, moves: Floats) -> "Hold":
        """`roots` has each combination's row of the inverse root; `moves`, how far it must go."""
        if len(roots) == 1:
            size = np.sqrt(np.vecdot(roots[0], roots[0]))
            return Hold(roots.T / size, moves / size)
        normals, upper = np.linalg.qr(roots.T)
        return Hold(normals, solve(upper, moves, transposed=True))

    @staticmethod
    def at_zero(fit: Fit, columns: Indices, root: Floats | None = None) -> "Hold":
        root = fit.inverse_root if root is None else root
        return Hold.of(root[columns], -fit.coefficients[columns])

    @property
    def wald(self) -> float:
        """The rise in deviance if that is quadratic, as it is for a linear model."""
        return float(self.distances @ self.distances)


class Refits:
    """Logistic refits. All advance together, from the one-step estimate and the fit's Hessian."""

    def __init__(self, sample: Sample, fit: Fit) -> None:
        self.fit = fit
        self._loss = fit.deviance / 2 + sample.saturated_loss
        self._wildness = sample.wildness
        self._objective: Objective
        if sample.options.firth:
            self._objective = PenalisedLoss(sample, fit.columns)
            self._loss -= log_root_determinant(fit.upper)
        else:
            blocks = overlapping(sample, fit).blocks
            self._objective = lambda points, _: losses_and_gradients(blocks, points)

    def nearest(self, holds: Sequence[Hold]) -> Floats:
        moves = np.array([hold.normals @ hold.distances for hold in holds])
        return np.asarray(self.fit.coefficients + moves @ self.fit.inverse_root.T)

    def run(self, holds: Sequence[Hold], starts: Floats) -> tuple[Floats, Descent]:
        """Each refit's rise in deviance, and where it ended."""
        root, gradients = self.fit.inverse_root, np.zeros(starts.shape)

        def allowed(vectors: Floats, active: Indices) -> Floats:
            for row, number in zip(vectors, active.tolist(), strict=True):
                normals = holds[number].normals
                row -= normals @ (row @ normals)
            return vectors

        def place(moves: Floats, active: Indices) -> Floats:
            return np.asarray(starts[active] + allowed(moves.copy(), active) @ root.T)

        # The descent sees only allowed moves, or it would magnify rounding into breaking the hold.
        def objective(moves: Floats, active: Indices) -> tuple[Floats, Floats]:
            losses, gradients[active] = self._objective(place(moves, active), active)
            return losses, allowed(gradients[active] @ root, active)

        found = descend(
            objective,
            np.zeros((len(starts), root.shape[1])),
            lambda whitened, _: whitened.copy(),
            (_TOLERANCE + 1e-15 * abs(self._loss)) / self._wildness,
            _MAX_STEPS,
            self._loss,
        )
        points = place(found.points, np.arange(len(starts)))
        rises = np.maximum(2 * (found.losses - self._loss), 0)
        return rises, Descent(points, found.losses, gradients, found.converged)


def drop(sample: Sample, fit: Fit, column_sets: Sequence[Indices]) -> list[tuple[float, int]]:
    """For each set of columns, the rise in deviance and the fall in rank without it."""
    results: dict[int, tuple[float, int]] = {}
    holds: dict[int, Hold] = {}
    for number, columns in enumerate(column_sets):
        if not len(columns):
            results[number] = 0.0, 0
        elif not fit.entangled[columns].any():
            holds[number] = Hold.at_zero(fit, columns)
        elif sample.options.firth:  # the penalty is the full model's, so its aliases stay out
            estimated = np.intersect1d(columns, fit.columns)
            results[number] = 0.0, 0
            if len(estimated):
                holds[number] = Hold.at_zero(fit, estimated)

    if sample.outcome.family == "linear":
        results |= {number: (hold.wald, len(hold.distances)) for number, hold in holds.items()}
    elif holds:
        refits, batch = Refits(sample, fit), list(holds.values())
        rises, descent = refits.run(batch, refits.nearest(batch))
        if sample.options.firth and not (descent.converged & np.isfinite(rises)).all():
            raise not_converged()
        for number, rise, converged in zip(holds, rises.tolist(), descent.converged, strict=True):
            if converged:
                results[number] = rise, len(holds[number].distances)

    return [
        results.get(number) or _drop_afresh(sample, fit, columns)
        for number, columns in enumerate(column_sets)
    ]


def _drop_afresh(sample: Sample, fit: Fit, columns: Indices) -> tuple[float, int]:
    """Without these columns an aliased one may count again, or a separation may end."""
    rest = np.setdiff1d(sample.design.columns, columns)
    if sample.outcome.family == "linear":
        kept = sample.root.independent(rest)[0]
        deviance, rank = residual_squares(miniature(sample, fit), kept), len(kept)
    else:
        smaller = fit_logistic(sample, rest)
        deviance, rank = smaller.deviance, smaller.rank
    return max(deviance - fit.deviance, 0.0), fit.rank - rank
