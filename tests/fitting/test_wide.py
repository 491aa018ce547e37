"""Models with so many columns, or levels, that the solver takes another way."""

import numpy as np
import polars as pl
import pytest
from reference import textbook

import kaiki
from kaiki.numerics.information import ByLevels

ROWS, COLUMNS = 2500, 140


def problem(correlation=0.0):
    random = np.random.default_rng(3)
    x = np.sqrt(1 - correlation) * random.standard_normal((ROWS, COLUMNS))
    x += np.sqrt(correlation) * random.standard_normal((ROWS, 1)) + 5
    y = (x[:, 0] - x[:, 1] + random.logistic(size=ROWS) > 0).astype(float)
    return x, y, pl.from_numpy(x).with_columns(y=y)


def by_plain_newton(x, y):
    x = np.column_stack([np.ones(len(y)), x])
    point = np.zeros(x.shape[1])
    for _ in range(12):
        p = 1 / (1 + np.exp(-x @ point))
        covariance = np.linalg.inv(x.T * (p * (1 - p)) @ x)
        point += covariance @ (x.T @ (y - p))
    return point, np.sqrt(covariance.diagonal())


@pytest.mark.parametrize("correlation", [0, 0.999])
@pytest.mark.parametrize("aliased", [False, True])
def test_the_fit_is_that_of_plain_newton(correlation, aliased):
    x, y, table = problem(correlation)
    if aliased:
        table = table.with_columns(again=pl.col("column_3") - 2 * pl.col("column_7"))
    found = kaiki.fit("y ~ .", table).coefficients()
    estimates, errors = by_plain_newton(x, y)
    assert found["status"].to_list() == ["estimated"] * len(errors) + ["aliased"] * aliased
    assert found["estimate"].drop_nulls().to_numpy() == pytest.approx(estimates, rel=1e-7)
    assert found["std_error"].drop_nulls().to_numpy() == pytest.approx(errors, rel=1e-8)


def test_separation_by_a_combination_is_still_found():
    _, y, table = problem()
    lifted = (np.arange(ROWS) < 40) * y
    table = table.with_columns(hidden=pl.col("column_5") + lifted)
    found = kaiki.fit("y ~ .", table).coefficients()
    assert found.filter(status="separated")["name"].to_list() == ["column_5", "hidden"]


def test_firth_leaves_an_aliased_column_out():
    table = problem()[2]
    expected = kaiki.fit("y ~ .", table, firth=True, ci="wald").coefficients()["estimate"]
    table = table.with_columns(again=pl.col("column_3") * 2)
    found = kaiki.fit("y ~ .", table, firth=True, ci="wald").coefficients()
    assert found["status"][-1] == "aliased"
    assert found["estimate"][:-1].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-7)


def test_leverage_with_several_wide_categories_is_that_of_the_dummy_columns():
    random = np.random.default_rng(4)
    a, b = random.integers(30, size=(2, 900))
    x, y = random.standard_normal((2, 900))
    model = kaiki.fit("y ~ factor(a) * x + factor(b)", {"y": y, "x": x, "a": a, "b": b})
    dummies = np.hstack([np.eye(30)[a], np.eye(30)[a] * x[:, None], np.eye(30)[b][:, 1:]])
    expected = np.square(np.linalg.qr(dummies).Q).sum(axis=1)
    assert model.residuals()["leverage"].to_numpy() == pytest.approx(expected, rel=1e-10)


def many_levels(family):
    """A category of 150 levels among other terms, and the same columns written out."""
    random = np.random.default_rng(5)
    g, h = np.arange(6000) % 150, random.integers(7, size=6000)
    x = random.standard_normal(6000) + g / 50 + 1000
    y = x - 1001.5 + random.normal(0, 0.3, 150)[g] + random.logistic(size=6000)
    y = y if family == "linear" else (y > 0).astype(float)
    columns = np.column_stack([x - 1000, np.eye(150)[g][:, 1:], np.eye(7)[h][:, 1:]])
    return columns, y, {"y": y, "x": x, "g": g, "h": h}


@pytest.mark.parametrize("family", ["linear", "logistic"])
@pytest.mark.parametrize("intercept", ["1", "0"])
def test_a_wide_category_is_solved_as_its_dummy_columns_are(family, intercept):
    columns, y, table = many_levels(family)
    table["x"] = table["x"] - 1000 * (intercept == "0")
    model = kaiki.fit(f"y ~ {intercept} + x + factor(g) + factor(h)", table)
    fit = model.analysis.fitted.fit
    assert isinstance(fit.information, ByLevels)

    columns = np.column_stack([np.ones(len(y)), columns])
    solve = textbook.least_squares if family == "linear" else textbook.logistic
    if intercept == "0":
        columns = np.column_stack([columns[:, 1], np.eye(150)[table["g"]], columns[:, 151:]])
    else:
        columns[:, 1] += 1000
    estimates, errors, _ = solve(columns, y)
    found = model.coefficients()
    assert found["estimate"].to_numpy() / errors == pytest.approx(estimates / errors, abs=1e-7)
    assert found["std_error"].to_numpy() == pytest.approx(errors, rel=1e-8)
    # Everything else is made from the full triangle.
    design = model.analysis.fitted.sample.design
    from_root = np.linalg.norm(design.unshift(model.analysis.fitted.covariance.root.T), axis=0)
    assert from_root[design.columns] == pytest.approx(errors, rel=1e-8)


@pytest.mark.parametrize("family", ["linear", "logistic"])
def test_a_column_that_is_constant_within_levels_is_aliased(family):
    table = many_levels(family)[2]
    found = kaiki.fit("y ~ x + factor(g) + z", table | {"z": np.sqrt(table["g"])}).coefficients()
    assert found.filter(status="aliased")["name"].to_list() == ["z"]


def test_the_fitted_range_leaves_out_the_rows_that_were_dropped():
    x, z = np.arange(10.0), np.array([np.nan, 1, 0, 3, 2, np.nan, 1, 5, 2, np.nan])
    model = kaiki.fit("y ~ x + z", {"y": np.sin(x), "x": np.r_[x[:-1], np.inf], "z": z})
    ranges = model.analysis.fitted.sample.ranges
    assert [(each.low, each.high) for each in ranges.values()] == [(1, 8), (0, 5)]
