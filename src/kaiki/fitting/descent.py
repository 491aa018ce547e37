"""Many minimisations advanced together by limited-memory BFGS, from gradients alone."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from kaiki.numerics.arrays import Floats, Indices, Mask
from kaiki.numerics.information import Information

Objective = Callable[[Floats, Indices], tuple[Floats, Floats]]
"""The losses and gradients at some points, which belong to the problems with these numbers."""

Precondition = Callable[[Floats, Indices], Floats]
"""Gradients times a rough inverse Hessian. A problem stays in the space that this maps into."""

_MEMORY = 8
_LARGEST_RISE = 1e4


class Descent(Struct, frozen=True):
    points: Floats
    losses: Floats
    gradients: Floats  # from just before the last, negligible, step
    converged: Mask

    def __getitem__(self, problems: Indices | Mask) -> "Descent":
        return Descent(*(own[problems] for own in astuple(self)))

    def __setitem__(self, problems: Indices | list[int], other: "Descent") -> None:
        for own, new in zip(astuple(self), astuple(other), strict=True):
            own[problems] = new


def descend(
    objective: Objective,
    starts: Floats,
    precondition: Precondition,
    tolerance: float,
    max_steps: int,
    baseline: Floats | float = np.inf,
) -> Descent:
    """A problem has converged once its next step promises to save under `tolerance` of deviance.

    That step is then taken, which gains a digit or two. For a problem whose loss is well above its
    `baseline`, the tolerance is relative to that rise.
    """
    active = np.arange(len(starts))
    points = starts
    losses, gradients = objective(points, active)
    result = Descent(points.copy(), losses.copy(), gradients.copy(), np.zeros(len(starts), bool))
    lengths, baselines = np.ones(len(starts)), np.broadcast_to(baseline, len(starts))
    history: list[tuple[Floats, Floats, Floats]] = []

    for steps_left in range(max_steps, -1, -1):
        steps = -_inverse_hessian_times(gradients, history, precondition, active)
        savings = -np.vecdot(steps, gradients)
        rises = np.clip(2 * (losses - baselines[active]), 1, _LARGEST_RISE)
        done = np.abs(savings) < tolerance * rises
        if done.any():
            finished = active[done]
            result.points[finished] = points[done] + steps[done]
            result.losses[finished] = losses[done] - savings[done] / 2
            result.gradients[finished], result.converged[finished] = gradients[done], True
            going = ~done
            active, points, losses, gradients, steps, savings, lengths = (
                each[going] for each in (active, points, losses, gradients, steps, savings, lengths)
            )
            history = [(a[going], b[going], c[going]) for a, b, c in history]
        if not len(active) or not steps_left:
            break

        steps *= lengths[:, None]
        new_losses, new_gradients = objective(points + steps, active)
        better = new_losses <= losses - 1e-4 * lengths * savings + noise(losses)
        if not better.all():
            slopes = -lengths * savings, np.vecdot(steps, new_gradients)
            lengths = lengths * shortening(new_losses - losses, *slopes, 1 / 4)
        changes = np.where(better[:, None], new_gradients - gradients, 0)
        bends = np.vecdot(steps, changes)
        inverse_bends = np.divide(1, bends, out=np.zeros(len(active)), where=bends > 1e-300)
        history = [*history[1 - _MEMORY :], (steps, changes, inverse_bends[:, None])]
        points = np.where(better[:, None], points + steps, points)
        gradients = np.where(better[:, None], new_gradients, gradients)
        losses = np.where(better, new_losses, losses)
        lengths = np.where(better, 1, lengths)

    result.points[active], result.losses[active] = points, losses
    result.gradients[active] = gradients
    return result


def shortening(
    rise: Floats | float, start_slope: Floats | float, end_slope: Floats | float, most: float
) -> Floats:
    """The share of a failed step to try next: where the tangents at its ends meet, up to `most`.

    They meet at the wall where a wild row changes sides, which halving takes dozens of passes to
    find.
    """
    with np.errstate(all="ignore"):
        meeting = np.divide(end_slope - rise, end_slope - start_slope)
    return np.where((meeting > 0) & (meeting < most), meeting, most)


def noise(loss: Floats | float) -> Floats:
    """A rise in the loss this small may be rounding, and is no reason to reject a step."""
    return np.asarray(1e-7 + 1e-12 * np.abs(loss))


def _inverse_hessian_times(
    gradients: Floats,
    history: list[tuple[Floats, Floats, Floats]],
    precondition: Precondition,
    active: Indices,
) -> Floats:
    shares = []
    for steps, changes, inverse_bends in reversed(history):
        shares.append(inverse_bends * np.vecdot(steps, gradients)[:, None])
        gradients = gradients - shares[-1] * changes
    result = precondition(gradients, active)
    for steps, changes, inverse_bends in history:
        result += (shares.pop() - inverse_bends * np.vecdot(changes, result)[:, None]) * steps
    return result


def through(columns: Indices, information: Information, weight: float = 1) -> Precondition:
    """For every problem the same Hessian: `weight` times the information on these columns."""

    def precondition(gradients: Floats, _: Indices) -> Floats:
        result = np.zeros(gradients.shape)
        result[:, columns] = information.solve(gradients[:, columns]) / weight
        return result

    return precondition
