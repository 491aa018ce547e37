"""A power goes with its lower powers, in crude fits and in selection."""

import numpy as np
import polars as pl
import pytest
from reference.results import assert_same

import kaiki

RANDOM = np.random.default_rng(0)
X, Z, NOISE = RANDOM.uniform(1, 9, (3, 60))
# A parabola about 0 and a cubic through it, so that the lower powers are of no use to either.
U = np.linspace(-2, 2, 60)
TABLE = pl.DataFrame({"y": U**2 + NOISE / 9, "x": X, "z": Z, "u": U, "g": list("pqr") * 20})
TABLE = TABLE.with_columns(cubic=U**3 + NOISE / 9, event=U**2 + NOISE / 2 > 4)


@pytest.mark.parametrize(
    ("term", "lower", "others"),
    [
        ("I(x^2)", "x", "z + I(x^3) + log(x) + I(1/x)"),
        ("I(x^3)", "x + I(x^2)", "z + I(z^2)"),
        ("I(x^3)", "x", "z"),
        ("I(x * x)", "x", "z"),
        ("I(x * x^2)", "x + I(x * x)", "z"),
        ("I(center(x)^2)", "x", "z"),
        ("I(center(x)^2)", "center(x)", "z"),
        ("I(x^2)", "scale(x)", "z"),
        ("scale(x^2)", "x", "z"),
        ("I(((x - 5)/10)^2)", "x", "z"),
        ("I(-x^(1 + 1)/100)", "I(x/10)", "z"),
        ("I(x * (x - 1))", "x", "z"),
        ("I(log(x)^2)", "log(x)", "x + z"),
        ("I((x + z)^2)", "I(x + z)", "g"),
        ("I(1/x^2)", "I(x^-1)", "x"),
        ("I(x^2):g", "x + I(x^2) + g + x:g", "z + z:g"),
        ("I(x^2)", "1", "z"),
        ("I(z/x^2)", "1", "x + z"),
        ("I(x^1.5)", "1", "x"),
        ("I(2^x)", "1", "x"),
        ("log(x^2)", "1", "x"),
    ],
)
def test_a_crude_power_is_fitted_with_its_lower_powers_alone(term, lower, others):
    crude = kaiki.fit(f"y ~ {lower} + {others} + {term}", TABLE).analysis.crude
    expected = kaiki.fit(f"y ~ {lower} + {term}", TABLE).analysis.coefficients[-1]
    assert_same(crude[-1], expected)


@pytest.mark.parametrize("outcome", ["y", "event"])
@pytest.mark.parametrize(
    ("method", "criterion"),
    [("best", "bic"), ("backward", "bic"), ("backward", "p"), ("backward-stepwise", "aic")],
)
def test_a_chosen_square_keeps_its_linear_part(outcome, method, criterion):
    model = kaiki.select(f"{outcome} ~ I(u^2) + u", TABLE, method=method, criterion=criterion)
    assert model.selection.terms == ["I(u^2)", "u"]


@pytest.mark.parametrize("method", ["forward", "stepwise"])
def test_a_power_enters_after_its_lower_powers(method):
    found = kaiki.select("cubic ~ u + I(u^2) + I(u^3)", TABLE, method=method).selection
    assert [move.term for move in found.steps[0].candidates] == ["u"]
    assert "I(u^3)" not in [move.term for move in found.last_candidates]


def test_keeping_a_power_keeps_its_lower_powers():
    found = kaiki.select("y ~ x + I(x^2) + I(x^3) + z", TABLE, keep="I(x^2)").selection
    assert found.kept == ["x", "I(x^2)"]


def test_validation_keeps_the_lower_powers_in_every_resample():
    model = kaiki.select("cubic ~ u + I(u^2) + I(u^3)", TABLE, validate=True, resamples=10)
    assert [term.share for term in model.analysis.validation.term_frequencies] == [1, 1, 1]
