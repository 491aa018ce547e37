"""Firth's loss where it has several minima, and where only some rows stand in for its penalty."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from reference.results import assert_same, from_r, plain
from scipy.optimize import minimize_scalar
from scipy.special import expit
from scipy.stats import chi2

import kaiki
from kaiki.families import likelihood_of
from kaiki.fitting.firth.thinning import penalties_near


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", from_r("minima"))
def test_the_lowest_minimum_gives_the_estimates_tests_and_limits(case):
    analysis = kaiki.fit(case["formula"], case["table"], firth=True).analysis
    actual = {name: plain(getattr(analysis, name)) for name in case["expected"]}
    assert_same(actual, case["expected"], rel=1e-6, tiny=1e-6)


def penalised_deviance(x, y, start, held=(), value=0.0):
    """The least with some coefficients held, by Fisher scoring on all the rows."""
    point, free = start.copy(), np.delete(range(len(start)), held)
    point[list(held)] = value
    while True:
        logits = x @ point
        p = expit(logits)
        weighted = x * (p * (1 - p))[:, None]
        information = weighted.T @ x
        leverages = np.vecdot(weighted @ np.linalg.inv(information), x)
        score = (y - p + leverages * (0.5 - p)) @ x[:, free]
        step = np.linalg.solve(information[np.ix_(free, free)], score)
        if step @ score < 1e-9:
            deviance = 2 * np.logaddexp(0, logits * (1 - 2 * y)).sum() - step @ score
            return deviance - np.linalg.slogdet(information)[1]
        point[free] += step


@pytest.mark.parametrize("rows", [3_000, 150_000])
def test_a_thinned_penalty_keeps_six_digits(rows):
    random = np.random.default_rng(0)
    columns = {"skewed": np.exp(random.normal(size=rows)), "rare": np.arange(rows) % 400 == 0}
    x = np.column_stack([np.ones(rows), *columns.values()])
    y = 1.0 * (x @ [-1, 0.3, 0.5] > random.logistic(size=rows))
    found = kaiki.fit("y ~ .", pl.DataFrame({**columns, "y": y}).cast(float), firth=True).analysis
    accurate, rough = penalties_near(likelihood_of(found.fitted.sample), found.fitted.fit)
    assert rough.blocks.total(len) < rows / 2
    assert rows < 10_000 or accurate.blocks.total(len) < rows

    estimates = np.array([row.estimate for row in found.coefficients])
    least = penalised_deviance(x, y, estimates)
    for at, row in enumerate(found.coefficients):
        rises = [
            penalised_deviance(x, y, estimates, [at], value) - least
            for value in (0, row.conf_low, row.conf_high)
        ]
        assert rises == pytest.approx([row.statistic**2, *[chi2.isf(0.05, 1)] * 2], rel=1e-6)


@pytest.mark.parametrize("rows", [40, 5_000])
def test_a_wild_value_makes_a_minimum_of_its_own(rows):
    """With a slope of almost 0, the wild row alone multiplies the information."""
    random = np.random.default_rng(3)
    a, b = random.normal(size=(2, rows))
    y = 1.0 * (a * 4 / rows**0.5 + b > random.logistic(size=rows))
    a[0], y[0] = 1e7, 1
    found = kaiki.fit("y ~ a + b", {"y": y, "a": a, "b": b}, firth=True, ci="wald").analysis
    x, estimates = np.column_stack([np.ones(rows), a, b]), found.fitted.fit.estimates
    tame = penalised_deviance(x[1:], y[1:], np.zeros(3))
    profile = partial(penalised_deviance, x, y, np.zeros(3), [1])
    wild = minimize_scalar(lambda logit: profile(logit / 1e7), bounds=(-3, 5), method="bounded").fun
    assert wild < tame - 1
    assert penalised_deviance(x, y, estimates, [1], estimates[1]) == pytest.approx(wild)
