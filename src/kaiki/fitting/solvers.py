"""The solver that a sample calls for: least squares, maximum likelihood or Firth's."""

from collections.abc import Sequence

import numpy as np

from kaiki.design.sample import Sample
from kaiki.families import family_of, likelihood_of
from kaiki.fitting.constraints import Constraint
from kaiki.fitting.firth.estimate import fit_firth
from kaiki.fitting.firth.refits import FirthRefits
from kaiki.fitting.fit import Fit
from kaiki.fitting.least_squares import augmented_root, fit_least_squares, residual_squares
from kaiki.fitting.maximum_likelihood import fit_likelihood
from kaiki.fitting.refits import Refits
from kaiki.numerics.arrays import Indices

_WIDE = 200  # columns


def fit_columns(sample: Sample, columns: Indices) -> Fit:
    if family_of(sample.outcome).is_least_squares:
        return fit_least_squares(sample, columns)
    return (fit_firth if sample.options.firth else fit_likelihood)(likelihood_of(sample), columns)


def refits_of(sample: Sample, fit: Fit) -> Refits:
    return (FirthRefits if sample.options.firth else Refits)(likelihood_of(sample), fit)


def deviance_rises(
    sample: Sample, fit: Fit, column_sets: Sequence[Indices]
) -> list[tuple[float, int]]:
    """For each set of columns, the rise in deviance and the fall in rank without it."""
    results: dict[int, tuple[float, int]] = {}
    constraints: dict[int, Constraint] = {}
    layout = likelihood_of(sample).layout
    for number, columns in enumerate(column_sets):
        if sample.options.firth:  # the penalty is the full model's, so its aliases stay out
            columns = np.intersect1d(columns, fit.columns)
        is_most = len(columns) > _WIDE + len(fit.columns) / 2  # the rest are sooner fitted afresh
        if not len(columns):
            results[number] = 0.0, 0
        elif sample.options.firth or not (is_most or fit.entangled[columns].any()):
            constraints[number] = Constraint.at_zero(fit.minimum, layout.coefficients(columns))

    if family_of(sample.outcome).is_least_squares:
        results |= {at: (each.wald, len(each.distances)) for at, each in constraints.items()}
    elif constraints:
        rises, descent = refits_of(sample, fit).least(list(constraints.values()))
        for at, rise, converged in zip(constraints, rises.tolist(), descent.converged, strict=True):
            if converged:
                results[at] = rise, len(constraints[at].distances)

    return [
        results.get(number) or _drop_afresh(sample, fit, columns)
        for number, columns in enumerate(column_sets)
    ]


def _drop_afresh(sample: Sample, fit: Fit, columns: Indices) -> tuple[float, int]:
    """Without these columns an aliased one may count again, or a separation may end."""
    rest = np.setdiff1d(sample.design.columns, columns)
    if family_of(sample.outcome).is_least_squares:
        kept = sample.root.independent(rest)[0]
        deviance, rank = residual_squares(augmented_root(sample, fit), kept), len(kept)
    else:
        smaller = fit_likelihood(likelihood_of(sample), rest)
        deviance, rank = smaller.deviance, smaller.rank
    return max(deviance - fit.deviance, 0.0), fit.rank - rank
