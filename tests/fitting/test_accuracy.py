"""Correct digits on NIST's linear problems, and on many rows, where the solver takes short cuts."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from reference import textbook
from reference.results import data
from scipy.special import expit

import kaiki
from kaiki.families import likelihood_of
from kaiki.fitting.warm_start import warm_start

WAMPLER_X = np.arange(21)
# Orthogonal to every quintic on 0..20, so the certified coefficients stay 1 however large it is.
WAMPLER_NOISE = 2048 * (-1) ** WAMPLER_X
WAMPLER_NOISE[::4] = 759, 2523, 1838, 1838, 2523, 759


def polynomial(degree):
    return "y ~ x" + "".join(f" + I(x^{power})" for power in range(2, degree + 1))


def estimates_and_errors(formula, table, **options):
    rows = kaiki.fit(formula, table, **options).analysis.coefficients
    return np.array([[row.estimate, row.std_error] for row in rows], float).T


def assert_digits(actual, expected, digits):
    np.testing.assert_allclose(actual, expected, rtol=10.0**-digits)


@pytest.mark.parametrize("size", [1, 100, 10_000])
def test_wampler_3_to_5(size):
    x = WAMPLER_X[:, None] ** np.arange(6)
    table = pl.DataFrame({"x": WAMPLER_X, "y": x.sum(axis=1) + size * WAMPLER_NOISE})
    certified = [
        2152.32624678170,
        2363.55173469681,
        779.343524331583,
        101.475507550350,
        5.64566512170752,
        0.112324854679312,
    ]
    estimates, errors = estimates_and_errors(polynomial(5), table)
    assert_digits(estimates, np.ones(6), 12.5)
    assert_digits(errors, np.multiply(certified, size), 12.5)


@pytest.mark.parametrize("ratio", [Fraction(1), Fraction(1, 10)])
def test_wampler_1_and_2(ratio):
    certified = [ratio**power for power in range(6)]
    y = [float(sum(c * int(x) ** k for k, c in enumerate(certified))) for x in WAMPLER_X]
    estimates, errors = estimates_and_errors(polynomial(5), pl.DataFrame({"x": WAMPLER_X, "y": y}))
    assert_digits(estimates, np.array(certified, float), 12.5)
    assert np.isnan(errors).all()  # a perfect fit


@pytest.mark.parametrize(
    ("x", "y", "certified"),
    [
        (range(60, 71), range(130, 141), [2.07438016528926, 0.165289256198347e-01]),
        ([4, 5, 6], [3, 4, 4], [0.727272727272727, 0.420827318078432e-01]),
    ],
)
def test_no_intercept_1_and_2(x, y, certified):
    table = pl.DataFrame({"x": x, "y": y})
    assert_digits(estimates_and_errors("y ~ 0 + x", table, family="linear")[:, 0], certified, 12.5)


def test_longley():
    """R keeps it in other units than NIST's."""
    units = {"GNP.deflator": 1, "GNP": 1000, "Unemployed": 10, "Armed.Forces": 10}
    units |= {"Population": 1000, "Year": 1, "Employed": 1000}
    table = data("longley").select((pl.col(name) * unit).round(1) for name, unit in units.items())
    certified = [
        [-3482258.63459582, 890420.383607373],
        [15.0618722713733, 84.9149257747669],
        [-0.035819179292591, 0.0334910077722432],
        [-2.02022980381683, 0.488399681651699],
        [-1.03322686717359, 0.214274163161675],
        [-0.0511041056535807, 0.22607320006937],
        [1829.15146461355, 455.478499142212],
    ]
    assert_digits(estimates_and_errors("Employed ~ .", table).T, certified, 12.5)


@pytest.mark.parametrize(
    ("low", "high", "degree", "noise", "digits"),
    [(0, 1000, 1, 1e-3, 12.5), (150_000, 3_000_000, 2, 1e-4, 12.5), (-8.8, -3.1, 10, 4e-3, 7)],
    ids=["like Norris", "like Pontius", "like Filip"],
)
def test_synthetic_polynomials_against_exact_arithmetic(low, high, degree, noise, digits):
    """The reference takes exact powers, so the digits lost in rounding those count as well."""
    random = np.random.default_rng(1)
    x = random.uniform(low, high, 82)
    u = (x - low) / (high - low)
    y = (u if degree < 3 else np.tanh(9 * u - 4)) + random.normal(0, noise, 82) + 0.01 + u**2 / 100
    powers = [[Fraction(value) ** power for power in range(degree + 1)] for value in x]
    actual = estimates_and_errors(polynomial(degree), pl.DataFrame({"x": x, "y": y}))
    assert_digits(actual, textbook.exact_least_squares(powers, y), digits)


def many_rows(kind, n=24_000):
    random = np.random.default_rng(len(kind))
    x = random.normal(size=(n, 4))
    levels = random.integers(7, size=n)
    if kind == "correlated":
        x[:, 1] = x[:, 0] + 1e-4 * x[:, 1]
    if kind == "heavy tails":
        x[:, 2] = random.standard_cauchy(n)
    if kind == "rare level":
        levels[random.choice(n, 12)] = 7
    signal = x @ [0.8, -0.3, 0.5, 0] + (levels % 3) / 2 - 7 * (kind == "rare events")
    events = 1.0 * (random.random(n) < expit(signal * (12 if kind == "steep" else 1)))
    order = np.lexsort((levels, events)) if kind == "sorted" else np.arange(n)
    return x[order], levels[order], events[order], (signal + random.normal(size=n))[order]


@pytest.mark.parametrize(
    "kind", ["sorted", "correlated", "heavy tails", "rare level", "rare events", "steep", "units"]
)
def test_many_rows(kind):
    x, levels, events, amounts = many_rows(kind)
    scales = np.array([1e8, 1e-7, 3600, 1] if kind == "units" else [1, 1, 1, 1])
    table = pl.DataFrame(dict(zip("abcd", (x * scales).T, strict=True)))
    table = table.with_columns(c=pl.col("c") + 1.7e9 * (kind == "units"), g=levels)
    columns = np.column_stack([np.ones(len(x)), x, textbook.dummies(levels)])
    formula = "y ~ a + b + c + d + factor(g)"

    for y, solve in ((amounts, textbook.least_squares), (events, textbook.logistic)):
        analysis = kaiki.fit(formula, table.with_columns(y=y)).analysis
        estimates, errors, deviance = solve(columns, y)
        actual = np.array([[row.estimate, row.std_error] for row in analysis.coefficients])
        actual[1:5] *= scales[:, None]
        np.testing.assert_allclose(actual[1:, 0] / errors[1:], (estimates / errors)[1:], atol=1e-7)
        np.testing.assert_allclose(actual[1:, 1], errors[1:], rtol=1e-8)
        rises = [solve(np.delete(columns, at, axis=1), y)[2] - deviance for at in (2, np.s_[5:])]
        tests = [analysis.term_tests[at] for at in (1, 4)]
        found = [test.deviance_without - test.deviance_with for test in tests]
        np.testing.assert_allclose(found, rises, rtol=1e-7, atol=1e-7)
    if kind == "sorted":
        sample = analysis.fitted.sample
        assert warm_start(likelihood_of(sample), sample.design.columns) is not None
