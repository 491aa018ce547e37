"""A fitted model again with some coefficients held fixed, many such refits at a time."""

from collections.abc import Sequence

import numpy as np

from kaiki.design.sample import Sample
from kaiki.fitting.descent import Descent, Objective
from kaiki.fitting.firth import PenalisedLoss, fit_firth, log_root_determinant
from kaiki.fitting.fit import Fit
from kaiki.fitting.holds import Hold, descend_within
from kaiki.fitting.likelihood import curvature, losses_and_gradients
from kaiki.fitting.linear import fit_linear, miniature, residual_squares
from kaiki.fitting.logistic import fit_logistic, overlapping
from kaiki.fitting.newton import not_converged
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import invert

_MAX_STEPS = 100
_MAX_HESSIANS = 60
_STEPS_PER_HESSIAN = 8
_TOLERANCE = 1e-9


def fit_columns(sample: Sample, columns: Indices) -> Fit:
    if sample.outcome.family == "linear":
        return fit_linear(sample, columns)
    return (fit_firth if sample.options.firth else fit_logistic)(sample, columns)


class Refits:
    """Logistic refits. All advance together, from the one-step estimate and the fit's Hessian."""

    def __init__(self, sample: Sample, fit: Fit) -> None:
        self.fit = fit
        self._blocks = blocks = overlapping(sample, fit).blocks
        self._loss = fit.deviance / 2 + sample.saturated_loss
        self._objective: Objective = lambda points, _: losses_and_gradients(blocks, points)
        if sample.options.firth:
            self._objective = PenalisedLoss(sample, fit.columns)
            self._loss -= log_root_determinant(fit.upper)
        self._tolerance = (_TOLERANCE + 1e-15 * abs(self._loss)) / sample.wildness

    def nearest(self, holds: Sequence[Hold], scale: float = 1.0) -> Floats:
        """The point of each hold that is nearest to `scale` times the estimates."""
        fit = self.fit
        aim = (scale - 1) * fit.upper @ fit.coefficients[fit.columns]
        moves = [aim + hold.normals @ (hold.distances - aim @ hold.normals) for hold in holds]
        return np.asarray(fit.coefficients + np.array(moves) @ fit.inverse_root.T)

    def run(self, holds: Sequence[Hold], starts: Floats) -> tuple[Floats, Descent]:
        """Each refit's rise in deviance, and where it ended."""
        root, normals = self.fit.inverse_root, [hold.normals for hold in holds]
        descent = descend_within(
            self._objective, starts, root, normals, self._tolerance, _MAX_STEPS, self._loss
        )
        for at in np.flatnonzero(~descent.converged).tolist():
            if own := self._with_own_hessians(holds[at]):
                descent.points[at], descent.losses[at] = own.points[0], own.losses[0]
                descent.gradients[at], descent.converged[at] = own.gradients[0], True
        return np.maximum(2 * (descent.losses - self._loss), 0), descent

    def _with_own_hessians(self, hold: Hold) -> Descent | None:
        """For a refit so far away that the fit's Hessian misleads it. It starts again near 0."""
        columns, point = self.fit.columns, self.nearest([hold], scale=0)
        held, root = hold.normals.T @ self.fit.upper, np.zeros(self.fit.inverse_root.shape)
        tolerance = max(self._tolerance, 1e-13)  # its own Hessian needs less of a margin
        for _ in range(_MAX_HESSIANS):
            upper = curvature(self._blocks, point[0], columns, damped=True).upper
            if len(upper) < len(columns) or not np.abs(upper.diagonal()).min() > 1e-140:
                break
            root[columns] = invert(upper)
            normals = np.linalg.qr((held @ root[columns]).T)[0]
            descent = descend_within(
                self._objective, point, root, [normals], tolerance, _STEPS_PER_HESSIAN, self._loss
            )
            if descent.converged[0]:
                return descent
            point = descent.points
        return None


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
        if sample.options.firth and not descent.converged.all():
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
