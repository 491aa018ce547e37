"""Type II tests: each term against the model without it, both without its interactions."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.significance import judge, wald
from kaiki.design.coding import Term
from kaiki.families.records import TestKind
from kaiki.fitting.solvers import deviance_rises
from kaiki.numerics.arrays import Indices


class TermTest(Struct, frozen=True):
    name: str
    statistic: float | None
    df: int
    p_value: float | None
    test: TestKind
    # As `Fit.deviance` has them. None for a Wald or a penalised test.
    deviance_with: float | None
    deviance_without: float | None


def term_tests(fitted: Fitted) -> list[TermTest]:
    terms = fitted.sample.design.terms
    interactions = [term for term in terms if len(term.variables) > 1]
    above = [tuple(other for other in interactions if other.contains(term)) for term in terms]
    pairs = [
        (_columns(own), _columns((term, *own))) for term, own in zip(terms, above, strict=True)
    ]
    sets = list(dict.fromkeys(columns for pair in pairs for columns in pair))
    results = dict(
        zip(sets, rises_without(fitted, [np.array(s, np.intp) for s in sets]), strict=True)
    )

    tests = []
    for term, (kept, dropped) in zip(terms, pairs, strict=True):
        (before, lost_before), (after, lost_after) = results[kept], results[dropped]
        rise = with_it = without_it = None
        if before is not None and after is not None:
            rise = after - before
            if fitted.has_deviance_tests:
                with_it, without_it = fitted.fit.deviance + before, fitted.fit.deviance + after
        statistic, df, p_value, kind = astuple(judge(fitted, rise, lost_after - lost_before))
        tests.append(TermTest(term.name, statistic, df, p_value, kind, with_it, without_it))
    return tests


def _columns(terms: Sequence[Term]) -> tuple[int, ...]:
    return tuple(sorted(column for term in terms for column in term.columns))


def rises_without(fitted: Fitted, sets: Sequence[Indices]) -> Sequence[tuple[float | None, int]]:
    """For each set of columns, the rise that `judge` takes and the degrees of freedom."""
    fit, covariance = fitted.fit, fitted.covariance
    if not fitted.is_robust:
        return deviance_rises(fitted.sample, fit, sets)
    results: list[tuple[float | None, int]] = []
    for columns in sets:
        columns = np.setdiff1d(columns, fit.aliased)
        infinite = fit.separation is not None and fit.separation.undetermined[:, columns].any()
        too_few = covariance.clusters is not None and len(columns) >= covariance.clusters
        blind = fitted.rests_on_one_cluster[columns].any()
        if covariance.root is None or infinite or too_few or blind:
            results.append((None, len(columns)))
        else:
            roots, noise = covariance.root[columns], fitted.noise_root[columns]
            results.append((wald(fit.coefficients[columns], roots, noise), len(columns)))
    return results
