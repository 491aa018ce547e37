"""The quick ways for wide categories and long searches, against plain refits."""

import numpy as np
import polars as pl
import pytest
from reference import textbook
from reference.results import assert_same
from scipy.special import expit

import kaiki


def with_levels(levels, family, rows):
    random = np.random.default_rng(1)
    a, b = random.normal(size=(2, rows))
    g, h = np.arange(rows) % levels + 1000, random.integers(7, size=rows)
    signal = (a + b * (g % 3) + g % 5 - 2) / 4
    y = signal + random.normal(size=rows)
    y = y if family == "linear" else 1.0 * (signal > random.logistic(size=rows))
    table = pl.DataFrame({"y": y, "a": a + g % 2, "g": g.astype(str), "h": h.astype(str)})
    return table, np.column_stack([table["a"], textbook.dummies(g), textbook.dummies(h)]), y


@pytest.mark.parametrize("family", ["linear", "logistic"])
@pytest.mark.parametrize("right", ["a + g", "0 + a + g", "a + g + h"])
def test_marginal_effects_of_many_levels(family, right):
    table, x, y = with_levels(12, family, 600)
    x = np.column_stack([np.ones(len(y)), x if "h" in right else x[:, :12]])
    if family == "linear":
        estimates, _, rss = textbook.least_squares(x, y)
        covariance, link = np.linalg.inv(x.T @ x) * rss / (len(y) - x.shape[1]), np.positive
    else:
        estimates, link = textbook.logistic(x, y)[0], expit
        p = expit(x @ estimates)
        covariance = np.linalg.inv(x.T * p * (1 - p) @ x)

    def effects(b):
        without = x @ b - x[:, 2:13] @ b[2:13]
        means = link(without + np.append(0, b[2:13])[:, None]).mean(axis=1)
        return means[1:] - means[0]

    steps = 1e-5 * np.eye(len(estimates))
    slopes = np.array([effects(estimates + s) - effects(estimates - s) for s in steps]).T / 2e-5
    errors = np.sqrt(np.vecdot(slopes @ covariance, slopes))
    found = kaiki.fit(f"y ~ {right}", table).analysis.marginal_effects[1:12]
    assert_same([row.estimate for row in found], effects(estimates))
    assert_same([row.std_error for row in found], errors)


@pytest.mark.parametrize("family", ["linear", "logistic"])
def test_the_test_and_inflation_of_a_term_that_is_most_of_the_model(family):
    table, x, y = with_levels(420, family, 12_600)
    x = np.column_stack([np.ones(len(y)), x])
    found = kaiki.fit("y ~ a + g + h", table).analysis
    fit = textbook.least_squares if family == "linear" else textbook.logistic
    without = fit(np.delete(x, range(2, 421), axis=1), y)[2]
    assert_same(found.term_tests[1], {"df": 419, "deviance_without": without})
    if family == "linear":
        correlations, own = np.corrcoef(x[:, 1:].T), np.isin(range(426), range(1, 420))
        logs = [np.linalg.slogdet(correlations[np.ix_(m, m)])[1] for m in (own, ~own, own | ~own)]
        assert found.diagnostics.vif[1].gvif == pytest.approx(np.exp(logs[0] + logs[1] - logs[2]))


@pytest.mark.parametrize("method", ["backward-stepwise", "stepwise"])
@pytest.mark.parametrize("likeness", [1, 1e-4, 1e-7, 0])
def test_every_move_of_a_long_linear_search_is_that_of_a_refit(method, likeness):
    """Some columns nearly or wholly repeat others, and the search takes in and gives up both."""
    random = np.random.default_rng(2)
    base = random.normal(size=(120, 34))
    names = [f"x{k}" for k in range(34)]
    x = base.copy()
    x[:, 1:12:2] = base[:, 0:12:2] + likeness * base[:, 1:12:2]
    y = base[:, ::3] @ random.normal(size=12) + random.normal(size=120)
    table = pl.DataFrame(x, names).with_columns(y=y)
    selection = kaiki.select("y ~ .", table, method=method).selection

    def rss(terms):
        # A pair spans what its two well-conditioned parts do.
        at = {names.index(term) for term in terms}
        pairs = {k for k in at if k < 12 and k % 2 and k - 1 in at}
        columns = [base[:, k] if k in pairs else x[:, k] for k in at if likeness or k not in pairs]
        return textbook.least_squares(np.column_stack([np.ones(120), *columns]), y)[2]

    terms = set(names) if method.startswith("backward") else set()
    assert len(selection.steps) > 10
    for step in selection.steps:
        expected = [rss(terms ^ {move.term}) for move in step.candidates]
        assert_same([move.after.deviance for move in step.candidates], expected, rel=1e-8)
        terms ^= {step.term}
