"""Models with so many columns that the solver sets out without a Hessian."""

import numpy as np
import polars as pl
import pytest

import kaiki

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
