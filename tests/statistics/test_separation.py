"""Separation, against an exact linear programme on whole numbers."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from reference import textbook
from reference.results import assert_same, data, each_row, everything, refusal

import kaiki


@dataclass
class Problem:
    formula: str
    table: pl.DataFrame
    options: dict
    x: np.ndarray
    terms: dict  # each term's columns
    shares: np.ndarray
    trials: np.ndarray

    def fit(self, **options):
        return kaiki.fit(self.formula, self.table, **self.options, **options)

    def limit(self, without=()):
        x = np.delete(self.x, list(without), axis=1)
        return textbook.logistic_limit(x, self.shares, self.trials)


def problem(seed, extreme=None):
    """Few rows of small whole numbers, with effects strong enough to separate about half."""
    random = np.random.default_rng(seed)
    while True:
        n, intercept = int(random.integers(6, 26)), random.random() < 0.85
        columns = {f"x{k}": random.integers(-2, 3, n) for k in range(random.integers(1, 4))}
        if random.random() < 0.3:
            columns["x0"] += 1000 * intercept
        parts = {name: values[:, None] for name, values in columns.items()}
        if intercept and random.random() < 0.6:
            columns["g"] = random.choice(list("abcdefg")[: random.choice([2, 3, 3, 7])], n)
            if len(set(columns["g"])) < 2:
                continue
            parts["g"] = textbook.dummies(columns["g"])
            if random.random() < 0.25:
                parts["x0:g"] = parts["x0"] * parts["g"]
        x = np.hstack([np.ones((n, int(intercept))), *parts.values()])
        logits = (x - np.round(x.mean(axis=0))) @ random.integers(-2, 3, x.shape[1])
        logits = logits * random.choice([0, 0.5, 1, 50]) if "x0:g" not in parts else logits % 3 - 1
        trials = random.integers(1, 4, n) if random.random() < 0.25 else np.ones(n, int)
        events = random.binomial(trials, 0.5 + np.tanh(logits / 2) / 2)
        if 0 < events.sum() < trials.sum():
            break
    if extreme:
        row = random.integers(n)
        columns["x0"][row] = x[row, int(intercept)] = random.choice([-1, 1]) * extreme
        if "x0:g" in parts:
            x[row, -parts["g"].shape[1] :] = columns["x0"][row] * parts["g"][row]
    ends = np.cumsum([intercept, *(part.shape[1] for part in parts.values())])
    return Problem(
        f"y ~ {int(intercept)} + {' + '.join(parts)}",
        pl.DataFrame({**columns, "y": events, "n": trials}),
        {"trials": "n"} if trials.max() > 1 else {},
        x,
        {name: range(ends[at], ends[at + 1]) for at, name in enumerate(parts)},
        events / trials,
        trials,
    )


def check_limits(case):
    separated, finite, deviance = case.limit()
    if separated.all():
        assert refusal(case.fit).code == "separation"
        return
    model = case.fit()
    results = everything(model)
    rows = np.array([row["leverage"] == 0 and row["residual"] == 0 for row in results["rows"]])
    assert (rows >= separated).all()
    found = model.analysis.fitted.fit.separation
    assert (found.rows if found else 0) == separated.sum()
    assert_same(results["summary"]["deviance"], deviance, tiny=1e-8)

    independent = textbook.row_reduce(case.x.tolist())[1]
    if len(independent) < case.x.shape[1]:
        finite = case.limit(set(range(case.x.shape[1])) - set(independent))[1]
        finite = {independent[at]: figures for at, figures in finite.items()}
    constraints = textbook.margins(case.x[:, independent], case.shares)[0]
    for column, row in enumerate(results["coefficients"]):
        if column in finite:
            estimate, error = finite[column]
            expected = {"status": "estimated", "estimate": estimate, "std_error": error}
            assert_same(row, expected, rel=1e-6, tiny=1e-8 * error)
        else:
            status = "separated" if column in independent else "aliased"
            assert_same(row, {"status": status, "estimate": None, "p_value": None})
        if row["status"] == "separated":
            axis = np.eye(len(independent), dtype=int)[independent.index(column)].astype(object)
            rises, falls = (
                textbook.improving_direction(constraints, sign * axis) is not None
                for sign in (1, -1)
            )
            assert row["limit"] == (None if rises == falls else "+inf" if rises else "-inf")

    for test in results["term_tests"]:
        above = list(case.terms.get("x0:g", [])) if test["name"] in ("x0", "g") else []
        rise = case.limit([*above, *case.terms[test["name"]]])[2] - case.limit(above)[2]
        assert_same(test["statistic"] or 0, rise, rel=1e-6, tiny=1e-7)

    predictions = model.predict(case.table)["prediction"].to_list()
    assert_same(predictions, [row["fitted"] for row in results["rows"]], tiny=1e-9)


def check_firth(case):
    """At the estimates, Firth's modified score is zero."""
    results = everything(case.fit(firth=True))
    rows = [row for row in results["coefficients"] if row["status"] != "aliased"]
    assert all(row["conf_low"] < row["estimate"] < row["conf_high"] for row in rows)
    x = case.x[:, textbook.row_reduce(case.x.tolist())[1]]
    p = 0.5 + np.tanh(x @ [row["estimate"] for row in rows] / 2) / 2
    q, r = np.linalg.qr(x * np.sqrt(case.trials * p * (1 - p))[:, None])
    score = x.T @ (case.trials * (case.shares - p) + (q**2).sum(axis=1) * (0.5 - p))
    assert np.abs(np.linalg.solve(r.T, score)).max() < 1e-5


@pytest.mark.parametrize("seed", range(90))
def test_the_verdict_and_the_limits(seed):
    check_limits(problem(seed))


@pytest.mark.parametrize("seed", range(30))
def test_with_one_extreme_row(seed):
    check_limits(problem(seed, extreme=10 ** (2 + seed % 3)))


@pytest.mark.parametrize("seed", range(25))
def test_firth_converges(seed):
    check_firth(problem(seed))
