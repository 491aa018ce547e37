"""Minimising a loss while some combinations of the coefficients stay where they are put."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from kaiki.fitting.descent import Descent, Objective, descend
from kaiki.fitting.fit import Minimum
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import solve


class Constraint(Struct, frozen=True):
    """Combinations of the coefficients, to be held at given values.

    In the coordinates where the minimum's Hessian is the identity, a refit moves in the space
    orthogonal to `normals`, and the nearest point of that space is `distances` away along them.
    """

    normals: Floats  # (free parameters, combinations), orthonormal
    distances: Floats

    @staticmethod
    def of(roots: Floats, moves: Floats) -> "Constraint":
        """`roots` has each combination's row of the inverse root; `moves`, how far it must go."""
        if len(roots) == 1:
            size = np.sqrt(np.vecdot(roots[0], roots[0]))
            return Constraint(roots.T / size, moves / size)
        normals, upper = np.linalg.qr(roots.T)
        return Constraint(normals, solve(upper, moves, transposed=True))

    @staticmethod
    def at_zero(minimum: Minimum, parameters: Indices) -> "Constraint":
        return Constraint.of(minimum.inverse_root[parameters], -minimum.point[parameters])

    @property
    def wald(self) -> float:
        """The rise in deviance if that is quadratic, as it is for least squares."""
        return float(self.distances @ self.distances)


def descend_within(
    objective: Objective,
    starts: Floats,
    root: Floats,
    normals: Sequence[Floats],
    tolerance: float,
    max_steps: int,
    baseline: float,
) -> Descent:
    """Each problem moves by `root` times a vector orthogonal to its own `normals`.

    The descent sees only such moves, or it would magnify rounding until the constraint broke.
    """
    gradients = np.zeros(starts.shape)
    counts = np.array([own.shape[1] for own in normals])
    lone = np.array([own[:, 0] if own.shape[1] == 1 else np.zeros(len(own)) for own in normals])

    def allowed(vectors: Floats, active: Indices) -> Floats:
        vectors = vectors - lone[active] * np.vecdot(vectors, lone[active])[:, None]
        for at in np.flatnonzero(counts[active] > 1):
            vectors[at] -= normals[active[at]] @ (vectors[at] @ normals[active[at]])
        return np.asarray(vectors)

    def place(moves: Floats, active: Indices) -> Floats:
        return np.asarray(starts[active] + allowed(moves, active) @ root.T)

    def within(moves: Floats, active: Indices) -> tuple[Floats, Floats]:
        losses, gradients[active] = objective(place(moves, active), active)
        return losses, allowed(gradients[active] @ root, active)

    unmoved = np.zeros((len(starts), root.shape[1]))
    found = descend(
        within, unmoved, lambda slopes, _: slopes.copy(), tolerance, max_steps, baseline
    )
    points = place(found.points, np.arange(len(starts)))
    return Descent(points, found.losses, gradients, found.converged & np.isfinite(found.losses))
