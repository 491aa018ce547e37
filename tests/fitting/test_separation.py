"""Separation, against an exact linear programme on whole numbers."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from reference import textbook
from reference.results import assert_same, data, everything, refusal

import kaiki
from kaiki.fitting.separation import limits
from kaiki.fitting.separation.linear_programme import any_direction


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


def many_rows(cause, n=24_000):
    """The table, and the rows that the cause separates. Decimals tie only to within rounding."""
    random = np.random.default_rng(7)
    a, b, c = random.normal(size=(3, n)).round(1)
    g = random.choice(list("pqrstuv"), n)
    y = a - b + random.logistic(size=n) > 1
    if cause in ("a rare level", "a rare reference level"):
        separated = np.arange(n) % 5000 == 17
        g[separated], y[separated] = "z" if cause == "a rare level" else "a", False
    elif cause == "a threshold":
        c = np.maximum(c, 1.5)
        y |= (separated := c > 1.5)
    else:
        separated = random.random(n) < (0.5 if cause == "a combination" else 3e-4)
        gap = np.where(y, 1, -1) * random.integers(1, 9, n) / 10
        c = (a + 0.3 * b + gap * separated).round(2)
    return pl.DataFrame({"y": y, "a": a, "b": b, "c": c, "g": g}), separated


CAUSES = ["a rare level", "a rare reference level", "a threshold", "a combination", "a few rows"]


@pytest.mark.parametrize("cause", CAUSES)
def test_many_rows_have_the_limits_of_those_that_overlap(cause):
    table, separated = many_rows(cause)
    found = kaiki.fit("y ~ a + b + c + g", table).analysis
    rest = kaiki.fit("y ~ a + b + c + g", table.filter(~separated)).analysis
    assert found.fitted.fit.separation.rows == separated.sum()
    assert found.summary.deviance == pytest.approx(rest.summary.deviance, rel=1e-10)
    expected = {row.name: row for row in rest.coefficients}
    finite = [row for row in found.coefficients if row.status == "estimated"]
    assert 3 <= len(finite) < len(found.coefficients)
    assert_same(finite, [expected[row.name] for row in finite])


@pytest.mark.parametrize("cause", CAUSES)
def test_one_row_on_the_other_side_ends_the_separation(cause):
    table, separated = many_rows(cause)
    flipped = table.with_columns(y=pl.col("y") ^ pl.Series(separated & (separated.cumsum() == 2)))
    assert kaiki.fit("y ~ a + b + c + g", flipped).analysis.fitted.fit.separation is None


def test_a_threshold_that_is_within_the_ties_ends_the_search():
    """Once level p is set aside, x separates the rest, but only in its tenth digit."""
    x = [0, 5, 9, 2, 7, 10**10, 10**10 + 1, 10**10 + 2]
    table = pl.DataFrame({"x": x, "g": list("pppppqqq"), "y": [0, 0, 0, 0, 0, 0, 1, 1]})
    with suppress(kaiki.KaikiError):
        assert kaiki.fit("y ~ x + g", table).analysis.fitted.fit.separation


def test_rows_separated_by_a_timestamp_in_an_interaction_are_predicted_so():
    table = pl.DataFrame(
        {
            "t": np.array([1, 9, 20, 31, 5, 15, 25, 35]) + 1.7e9,
            "g": list("ppppqqqq"),
            "y": [0, 1, 0, 1, 0, 0, 1, 1],
        }
    )
    assert kaiki.fit("y ~ t * g", table).predict(table)["prediction"][4:].to_list() == [0, 0, 1, 1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("right", ["0 + t + x + g", "t * g + x"])
@pytest.mark.parametrize("seed", range(30))
def test_the_verdict_on_timestamps_that_are_seconds_apart(right, seed):
    random = np.random.default_rng(seed)
    (t, x), g = random.integers(-9, 10, (2, 24)), np.array(list("abc") * 8)
    slopes = random.integers(-2, 3, 3)[np.arange(24) % 3] if "*" in right else 1
    y = 1 * ((slopes * t + x // 4) * random.choice([0.5, 100]) > random.logistic(size=24))
    levels = textbook.dummies(g)
    columns = [np.ones(24), t, x, levels, *([levels * t[:, None]] if "*" in right else [])]
    separated = textbook.separated_rows(np.column_stack(columns), y)
    arguments = f"y ~ {right}", {"y": y, "t": t + 1.7e9, "x": x, "g": g}
    if separated.all():
        assert refusal(kaiki.fit, *arguments).code == "separation"
    else:
        found = kaiki.fit(*arguments).analysis.fitted.fit.separation
        assert (found.rows if found else 0) == separated.sum()


@pytest.mark.parametrize("counts", [(10**9, 10**12 + 10**10, 100), (10**5, 10**12, 1000)])
def test_huge_counts_do_not_hide_a_separated_row(counts):
    found = kaiki.fit("y ~ g", {"y": [0, 1, 1], "g": list("bba"), "n": counts}, counts="n").analysis
    assert found.fitted.fit.separation.rows == 1


def test_complete_separation_names_its_variables():
    error = refusal(kaiki.fit, "older ~ age + mass", data("clinic"))
    assert error.code == "separation"
    assert all(word in str(error) for word in ("age", "mass", "firth=True"))


def test_complete_separation_names_no_bystander():
    error = refusal(kaiki.fit, "older ~ dose + age + arm + mass + smoker", data("clinic"))
    assert [word in str(error) for word in ("age", "mass", "dose", "arm")] == [1, 1, 0, 0]


@pytest.mark.parametrize("seed", range(90))
def test_the_verdict_and_the_limits(seed):
    check_limits(problem(seed))


@pytest.mark.parametrize("seed", range(30))
def test_with_one_extreme_row(seed):
    check_limits(problem(seed, extreme=10 ** (2 + seed % 3)))


@pytest.mark.parametrize("seed", range(25))
def test_firth_converges(seed):
    check_firth(problem(seed))


def test_many_separated_slopes_need_few_linear_programmes(monkeypatch):
    """Each level but the reference is split at its own point, to the left or the right of 0."""
    level, step = np.divmod(np.arange(4 * 61), 4)
    sides, centres = np.resize([1, -1], 61), np.resize([-5, 0, 5], 61)
    y = np.where(level == 0, step % 2 == 0, (step - 1.5) * sides[level] > 0)
    table = {"y": y, "x": centres[level] + step - 1.5, "g": level}
    found, programmes = kaiki.fit("y ~ x * factor(g)", table).analysis, []

    def counted(*arguments):
        programmes.append(arguments)
        return any_direction(*arguments)

    monkeypatch.setattr(limits, "any_direction", counted)
    names = {1: "+inf", -1: "-inf", 0: None}
    signs = [*(-np.sign(centres) * sides)[1:], *sides[1:]]
    assert [row.limit for row in found.coefficients[2:]] == [names[sign] for sign in signs]
    assert 0 < len(programmes) < 10
