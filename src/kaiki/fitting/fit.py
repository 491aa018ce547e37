"""What a fit leaves behind. Nothing here is as long as the data."""

import numpy as np
from msgspec import Struct

from kaiki.caching import cached_property
from kaiki.numerics.arrays import Floats, Indices, Mask
from kaiki.numerics.information import Information
from kaiki.numerics.quadratic import Quadratic


class Minimum(Struct, frozen=True, dict=True):
    """Where a solver ended, in all the parameters of the layout. Refits start from it."""

    point: Floats
    free: Indices  # the parameters that could move
    hessian: Information  # in those
    loss: float

    @cached_property
    def inverse_root(self) -> Floats:
        """L, of shape (all parameters, free ones), where L Lᵀ is the inverse Hessian."""
        return self.hessian.inverse_root(self.free, len(self.point))


class Separation(Struct, frozen=True):
    """Each array has one combination of the shifted columns in each row."""

    directions: Floats  # along each, the likelihood rises for ever
    undetermined: Floats  # these are 0 in all the rows that overlap
    rows: int  # how many rows are predicted perfectly
    complete: bool  # whether that is all of them


class Fit(Struct, frozen=True, dict=True):
    minimum: Minimum
    columns: Indices  # those estimated: neither aliased nor left undetermined by separation
    estimates: Floats  # of the user's own columns
    information: Information  # on `columns`, which gives their standard errors
    deviance: float  # for least squares, the residual sum of squares
    aliased: Indices
    aliases: Floats  # for each aliased column, the combination that is 0 in all rows
    separation: Separation | None = None
    perfect: bool = False  # the residuals are no more than rounding

    @property
    def coefficients(self) -> Floats:
        """Of all the shifted columns, with 0 for those not estimated."""
        return self.minimum.point[: len(self.estimates)]

    @property
    def extras(self) -> Floats:
        return self.minimum.point[len(self.estimates) :]

    @property
    def rank(self) -> int:
        return len(self.columns) + (len(self.separation.undetermined) if self.separation else 0)

    @property
    def upper(self) -> Floats:
        return self.information.upper

    @cached_property
    def inverse_root(self) -> Floats:
        """L, of shape (all columns, estimated columns), where L Lᵀ is the inverse information."""
        return self.information.inverse_root(self.columns, len(self.estimates))

    def variances(self, shifts: Floats) -> Floats:
        """The diagonal of the inverse information on the user's own columns."""
        variances, intercept = np.zeros(len(shifts)), -shifts
        variances[self.columns], intercept[0] = self.information.variances, 1
        variances[0] = self.information.variance(intercept[self.columns])
        return variances

    @cached_property
    def spread(self) -> Quadratic:
        """Each row's xᵀ (inverse information) x."""
        return Quadratic(self.inverse_root)

    @cached_property
    def entangled(self) -> Mask:
        """The columns that take part in an alias or a separation."""
        tangles = [self.aliases]
        if self.separation:
            tangles += [self.separation.directions, self.separation.undetermined]
        return np.asarray(np.vstack(tangles).any(axis=0))


def others(columns: Indices, kept: Indices) -> Indices:
    """The `columns` that are not among those `kept`."""
    return columns[:0] if len(kept) == len(columns) else np.setdiff1d(columns, kept)
