"""From a root of all the columns to those that are independent."""

import numpy as np
from msgspec import Struct
from scipy import linalg

from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import solve, triangle


class Root(Struct, frozen=True):
    """A triangular root of all the columns, of which column 0 is the constant."""

    upper: Floats
    spreads: Floats  # the root of each column's sum of squares
    roundings: Floats  # how far each may be from its true value, having been stored with an offset
    max_rank: int  # the number of rows

    def independent(self, columns: Indices) -> tuple[Indices, Floats]:
        """The `columns` that earlier ones do not explain, and their square triangular root."""
        upper = self.upper
        if not np.array_equal(columns, np.arange(upper.shape[1])):
            upper = triangle(upper[:, columns])
        spreads, roundings = self.spreads, self.roundings
        # Each round takes out the first column whose pivot is no more than rounding.
        checked = 0
        while True:
            size = min(*upper.shape, self.max_rank)
            pivots, at = np.abs(upper.diagonal()[:size]), columns[:size]
            small = np.flatnonzero(pivots <= 1e-3 * spreads[at] + roundings[at])
            for index in small[small >= checked]:
                parts = np.abs(solve(upper[:index, :index], upper[:index, index]))
                noise = max(roundings[at[index]], (parts * roundings[at[:index]]).max(initial=0))
                if pivots[index] <= 1e-10 * spreads[at[index]] + noise:
                    break
            else:
                return at, upper[:size, :size]
            columns, checked = np.delete(columns, index), int(index)
            if len(columns):
                _, shorter = linalg.qr_delete(np.eye(len(upper)), upper, checked, which="col")
                upper = np.asarray(shorter, np.float64)
            else:
                upper = upper[:, :0]

    def null_directions(self, independent: Indices, redundant: Indices) -> Floats:
        """For each redundant column, its combination with independent ones that is always 0."""
        rank = len(independent)
        upper = triangle(self.upper[:, np.concatenate([independent, redundant])])
        parts = solve(upper[:rank, :rank], upper[:rank, rank:]).T
        noise = (1e-7 * self.spreads + self.roundings)[redundant, None]
        parts[np.abs(parts) * self.spreads[independent] <= noise] = 0
        directions = np.zeros((len(redundant), self.upper.shape[1]))
        directions[:, independent] = -parts
        directions[np.arange(len(redundant)), redundant] = 1
        return directions
