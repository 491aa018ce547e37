"""A fitted model again with some coefficients held fixed, many such refits at a time."""

from collections.abc import Sequence

import numpy as np

from kaiki.design.sample import Sample
from kaiki.fitting.descent import Descent, Objective, noise
from kaiki.fitting.firth import fit_firth
from kaiki.fitting.fit import Fit
from kaiki.fitting.holds import Hold, descend_within
from kaiki.fitting.likelihood import curvature, losses_and_gradients
from kaiki.fitting.linear import fit_linear, miniature, residual_squares
from kaiki.fitting.logistic import fit_logistic, overlapping
from kaiki.fitting.newton import not_converged
from kaiki.fitting.penalty import penalised, penalty_of
from kaiki.fitting.restarts import Restarts
from kaiki.fitting.thinning import penalties_near
from kaiki.numerics.arrays import Floats, Indices

_MAX_STEPS = 100
_MAX_HESSIANS = 60
_STEPS_PER_HESSIAN = 8
_TOLERANCE = 1e-9
_WIDE = 200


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
        self._tolerance = (_TOLERANCE + 1e-15 * abs(self._loss)) / sample.wildness

    @staticmethod
    def of(sample: Sample, fit: Fit) -> "Refits":
        return (FirthRefits if sample.options.firth else Refits)(sample, fit)

    def nearest(self, holds: Sequence[Hold]) -> Floats:
        """The point of each hold that is nearest to the estimates."""
        moves = np.array([hold.normals @ hold.distances for hold in holds])
        return np.asarray(self.fit.coefficients + moves @ self.fit.inverse_root.T)

    def least(self, holds: Sequence[Hold]) -> tuple[Floats, Descent]:
        """The least rise in deviance within each hold, and where it is."""
        descent = self.run(holds, self.nearest(holds))
        return self.rises(descent), descent

    def rises(self, descent: Descent) -> Floats:
        return np.maximum(2 * (descent.losses - self._loss), 0)

    def run(self, holds: Sequence[Hold], starts: Floats) -> Descent:
        """To the minimum that is nearest to each start."""
        root, normals = self.fit.inverse_root, [hold.normals for hold in holds]
        descent = descend_within(
            self._objective, starts, root, normals, self._tolerance, _MAX_STEPS, self._loss
        )
        for at in np.flatnonzero(~descent.converged).tolist():
            if own := self._stalled(holds[at], descent.points[at]):
                descent[[at]] = own
        return descent

    def _stalled(self, hold: Hold, point: Floats) -> Descent | None:
        """For a refit so far away that the fit's Hessian misleads it. It starts again near 0."""
        fit = self.fit
        aim = -fit.upper @ fit.coefficients[fit.columns]
        move = aim + hold.normals @ (hold.distances - aim @ hold.normals)
        return self._with_own_hessians(hold, fit.coefficients + fit.inverse_root @ move)

    def _with_own_hessians(self, hold: Hold, point: Floats) -> Descent | None:
        held = hold.normals.T @ self.fit.upper
        columns, objective = self.fit.columns, self._objective
        tolerance = max(self._tolerance, 1e-13)  # its own Hessian needs less of a margin
        for _ in range(_MAX_HESSIANS):
            here = curvature(self._blocks, point, columns, damped=True).information
            if here.is_singular or not np.abs(here.upper.diagonal()).min() > 1e-140:
                break
            root = here.inverse_root(columns, len(point))
            normals = np.linalg.qr((held @ root[columns]).T)[0]
            descent = descend_within(
                objective, point[None], root, [normals], tolerance, _STEPS_PER_HESSIAN, self._loss
            )
            if descent.converged[0]:
                return descent
            if np.array_equal(point, descent.points[0]):
                break
            point = descent.points[0]
        return None


class FirthRefits(Refits):
    """Under the full model's penalty.

    With many rows they descend under a rough penalty. Its error moves a minimum's place, but its
    value only to second order, so one accurate value at the end makes up for it.
    """

    def __init__(self, sample: Sample, fit: Fit) -> None:
        super().__init__(sample, fit)
        self._loss += penalty_of(fit.information)
        self._accurate, self._rough = penalties_near(sample, fit)
        self._objective = penalised(sample, self._rough)
        self.restarts = Restarts(sample, fit, self._rough)

    def least(self, holds: Sequence[Hold]) -> tuple[Floats, Descent]:
        descent = self.run(holds, self.nearest(holds))
        active = np.arange(len(holds))
        while len(active):
            normals = [holds[at].normals for at in active.tolist()]
            which, starts = self.restarts.lower(
                normals, descent.points[active], descent.losses[active]
            )
            if len(active := active[which]):
                found = self.run([holds[at] for at in active.tolist()], starts)
                lower = found.converged & (
                    found.losses < descent.losses[active] - noise(self._loss)
                )
                active = active[lower]
                descent[active] = found[lower]
        if not descent.converged.all():
            raise not_converged()
        return np.maximum(self.rises(descent) + self.corrections(descent.points), 0), descent

    def corrections(self, points: Floats) -> Floats:
        """What the rough penalty leaves out of the rise in deviance."""
        if self._rough is self._accurate:
            return np.zeros(len(points))
        return 2 * (self._accurate.values(points) - self._rough.values(points))

    def _stalled(self, hold: Hold, point: Floats) -> Descent | None:
        """To start again might be to leave the lowest minimum."""
        return self._with_own_hessians(hold, point) or super()._stalled(hold, point)


def deviance_rises(
    sample: Sample, fit: Fit, column_sets: Sequence[Indices]
) -> list[tuple[float, int]]:
    """For each set of columns, the rise in deviance and the fall in rank without it."""
    results: dict[int, tuple[float, int]] = {}
    holds: dict[int, Hold] = {}
    for number, columns in enumerate(column_sets):
        if sample.options.firth:  # the penalty is the full model's, so its aliases stay out
            columns = np.intersect1d(columns, fit.columns)
        is_most = len(columns) > _WIDE + len(fit.columns) / 2  # the rest are sooner fitted afresh
        if not len(columns):
            results[number] = 0.0, 0
        elif sample.options.firth or not (is_most or fit.entangled[columns].any()):
            holds[number] = Hold.at_zero(fit, columns)

    if sample.outcome.family == "linear":
        results |= {number: (hold.wald, len(hold.distances)) for number, hold in holds.items()}
    elif holds:
        rises, descent = Refits.of(sample, fit).least(list(holds.values()))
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
