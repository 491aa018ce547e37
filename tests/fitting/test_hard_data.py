"""Data on which a plain method is silently wrong, or has nothing to say."""

from itertools import permutations

import numpy as np
import polars as pl
import pytest
from reference import textbook
from reference.results import assert_same, data, everything, plain, refusal
from scipy.stats import chi2

import kaiki

CLINIC = data("clinic").drop_nulls()


def analysis(formula, table=CLINIC, **options):
    return kaiki.fit(formula, table, **options).analysis


@pytest.mark.parametrize("outcome", ["score", "cured"])
@pytest.mark.parametrize(
    "right", ["age * arm + dose", "0 + arm + age", "age * ward", "age * smoker"]
)
def test_a_timestamp_in_an_interaction_or_without_an_intercept(outcome, right):
    stamped = CLINIC.with_columns(pl.col("age") + 1.7e9)
    expected, actual = (analysis(f"{outcome} ~ {right}", table) for table in (CLINIC, stamped))
    assert_same(actual.summary, expected.summary, rel=1e-6)
    calibration = plain(expected.hosmer_lemeshow)
    for group in calibration["groups"] if calibration else ():
        del group["contribution"]  # where O and E nearly cancel, it magnifies the logits' rounding
    assert_same(actual.hosmer_lemeshow, calibration, rel=1e-6)
    last = {name: getattr(expected.coefficients[-1], name) for name in ("estimate", "std_error")}
    assert_same(actual.coefficients[-1], last, rel=1e-6)
    assert_same(actual.term_tests[-1], expected.term_tests[-1], rel=1e-6)
    if "*" in right:
        assert_same(actual.term_tests, expected.term_tests, rel=1e-5)


def test_the_square_of_a_timestamp_is_lost_in_rounding_unless_it_is_centred():
    stamped = CLINIC.with_columns(pl.col("age") + 1.7e12)
    assert analysis("score ~ age + I(age^2)", stamped).coefficients[2].status == "aliased"
    centred = analysis("score ~ age + I(center(age)^2)", stamped).coefficients[2]
    expected = analysis("score ~ age + I(age^2)").coefficients[2]
    assert centred.statistic == pytest.approx(expected.statistic, rel=1e-8)


@pytest.mark.parametrize("code", [9999, -9999, 99_999_999])
@pytest.mark.parametrize("column", ["dose", "smoker", "rare"])
def test_a_code_for_missing_left_among_the_numbers(code, column):
    """One row then holds nearly all of a column's curvature, until a refit moves it."""
    table = CLINIC[:60].with_columns(rare=pl.col("dose") * (pl.col("ward") == "w1"))
    table = table.with_columns(table[column].cast(float).scatter(3, code))
    names, y = ["age", "mass", column], table["cured"].to_numpy()
    x = np.column_stack([np.ones(60), table.select(names)])

    def deviance(columns, offset=0.0):
        return textbook.logistic(x[:, columns], y, offset=offset)[2]

    formula, least = "cured ~ " + " + ".join(names), deviance([0, 1, 2, 3])
    found = analysis(formula, table, ci="profile")
    for at, row in enumerate(found.coefficients):
        others = np.delete(range(4), at)
        assert row.statistic**2 == pytest.approx(deviance(others) - least, abs=1e-6)
        assert at == 0 or found.term_tests[at - 1].statistic == pytest.approx(row.statistic**2)
        for limit in (row.conf_low, row.conf_high):
            rise = deviance(others, limit * x[:, at]) - least
            assert rise == pytest.approx(chi2.isf(0.05, 1), abs=1e-4)
    best = kaiki.select(formula, table).selection
    for each in (best, *best.runners_up):
        columns = [0, *(1 + names.index(name) for name in each.terms)]
        assert each.standing.deviance == pytest.approx(deviance(columns), abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_wild_value_in_one_of_two_nearly_equal_columns(seed):
    """Whichever way the other rows pull the difference, the wild row may be a wall in its way."""
    random = np.random.default_rng(seed)
    a, noise = random.normal(size=(2, 500))
    b, y = a + 1e-6 * noise, 1.0 * (3 * a > random.logistic(size=500))
    a[0] = 1e7
    found = analysis("y ~ a + b", pl.DataFrame({"y": y, "a": a, "b": b}))
    free = textbook.logistic(np.column_stack([np.ones(500), noise, b])[1:], y[1:])
    held = textbook.logistic(np.column_stack([np.ones(500), b])[1:], y[1:])
    agrees = (free[0][1] < 0) == y[0]
    assert found.summary.deviance == pytest.approx((free if agrees else held)[2], abs=1e-6)


@pytest.mark.parametrize("outcome", ["score", "cured"])
def test_a_robust_error_that_is_only_rounding_makes_no_test(outcome):
    """Within each level the residuals sum to 0, so clusters that are the levels show nothing."""
    found = analysis(f"{outcome} ~ ward", cluster="ward")
    for row in (*found.coefficients, *found.marginal_effects):
        assert row.estimate is not None
        assert not row.std_error
        assert (row.p_value, row.conf_low) == (None, None)


def test_a_level_of_one_row_has_no_robust_error():
    table = CLINIC.with_columns(CLINIC["arm"].clone().scatter(0, "z"))
    found = analysis("score ~ 0 + arm", table, se="hc1")
    assert [row.p_value is None for row in found.coefficients] == [False, False, False, True]
    assert found.term_tests[0].p_value is None
    assert refusal(analysis, "score ~ arm", table, se="hc3").code == "full_leverage"


def test_standardized_coefficients_through_the_origin_with_a_distant_outcome():
    table = CLINIC.with_columns(pl.col("score") + 1e9)
    row = analysis("score ~ 0 + age", table).coefficients[0]
    expected = row.estimate * CLINIC["age"].std() / CLINIC["score"].std()
    assert row.standardized == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("formula", "rows"),
    [("I(0.1 * age - dose / 3) ~ age + dose + arm", 100), ("score ~ age + dose", 3)],
    ids=["a perfect fit", "no residual degrees of freedom"],
)
@pytest.mark.parametrize("options", [{}, {"se": "hc1"}, {"cluster": "site"}])
def test_with_no_error_left_there_are_estimates_and_no_tests(formula, rows, options):
    results = everything(kaiki.fit(formula, CLINIC[:rows], **options))
    assert all(row["estimate"] is not None for row in results["coefficients"])
    tested = [*results["coefficients"], *results["term_tests"], results["summary"]]
    assert {row["p_value"] for row in tested} == {None}
    assert results["summary"]["r_squared"] == pytest.approx(1)


def test_an_almost_perfect_fit_keeps_its_tests():
    table = CLINIC.with_columns(y=3 * pl.col("age") + 1e-9 * pl.col("score"))
    actual, expected = analysis("y ~ age + dose", table), analysis("score ~ age + dose")
    assert actual.term_tests[1].statistic == pytest.approx(expected.term_tests[1].statistic, 1e-4)


@pytest.mark.parametrize(
    ("formula", "table", "options"),
    [
        ("y ~ 0 + x", {"y": [0, 1, 1, 0], "x": [0, 0, 0, 0]}, {}),
        ("y ~ 0 + x", {"y": [0.7, 0.6], "x": [-1, 1]}, {"family": "linear"}),
        ("y ~ 1", {"y": [0, 1]}, {"ci": "profile"}),
        ("y ~ x + g", {"y": [0, 1], "x": [1, 2], "g": ["a", "b"]}, {"firth": True}),
        ("y ~ g + x", {"y": [1.5, 2, 4], "x": [1, 2, 4], "g": ["a"] * 3}, {}),
    ],
)
def test_the_smallest_models_give_every_result(formula, table, options):
    model = kaiki.fit(formula, pl.DataFrame(table), validate=True, resamples=5, **options)
    assert len(everything(model)["rows"]) == len(table["y"])
    assert plain(model.analysis.validation)["measures"]


@pytest.mark.parametrize(
    ("change", "options", "code"),
    [
        ({"age": np.inf}, {}, "not_finite"),
        ({"age": 1e200}, {}, "not_finite"),
        ({"copies": -1}, {"counts": "copies"}, "bad_weight"),
        ({"copies": 0.5}, {"counts": "copies"}, "bad_weight"),
        ({"precision": -1}, {"weights": "precision"}, "bad_weight"),
        ({"hits": 99}, {"trials": "tries"}, "bad_outcome"),
        ({}, {"family": "logistic"}, "bad_outcome"),
    ],
)
def test_one_impossible_cell_is_refused(change, options, code):
    table = CLINIC.with_columns(
        CLINIC[name].cast(float).scatter(7, v) for name, v in change.items()
    )
    assert refusal(analysis, "hits ~ age", table, **options).code == code


def test_a_new_row_in_an_empty_cell_has_no_prediction():
    model = kaiki.fit("mpg ~ factor(cyl) * factor(gear)", data("mtcars"))
    rows = model.predict(pl.DataFrame({"cyl": [8, 8, 5], "gear": [4, 5, 5]})).to_dicts()
    assert [row["prediction"] for row in rows] == [None, pytest.approx(15.4), None]
    assert [bool(row["note"]) for row in rows] == [True, False, True]


def test_a_new_row_is_predicted_under_separation_only_if_every_direction_agrees():
    """Ward w3 has no events, and in the other wards every smoker has one."""
    outcome = (pl.col("ward") != "w3") & ((pl.col("cured") == 1) | (pl.col("smoker") == 1))
    table = CLINIC.filter((pl.col("ward") != "w3") | (pl.col("smoker") == 0)).with_columns(
        y=outcome
    )
    new = pl.DataFrame({"ward": ["w3", "w1", "w3"], "smoker": [0, 1, 1]})
    assert kaiki.fit("y ~ ward + smoker", table).predict(new)["prediction"].to_list() == [
        0,
        1,
        None,
    ]


@pytest.mark.parametrize(
    ("smaller", "larger"),
    [("score ~ age", "score ~ dose + arm"), ("score ~ age", "score ~ I(2 * age)")],
)
def test_only_nested_models_are_compared(smaller, larger):
    assert refusal(kaiki.compare, smaller, larger, CLINIC).code == "not_nested"


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("score ~ age", {"firth": True}),
        ("score ~ age", {"groups": 5}),
        ("cured ~ age", {"weights": "precision"}),
        ("cured ~ age", {"ci": "profile", "se": "hc1"}),
        ("cured ~ age", {"cluster": "site", "se": "hc3"}),
        ("cured ~ age", {"firth": True, "cluster": "site"}),
        ("cover ~ age", {"family": "logistic", "cutoff": 0.3}),
    ],
)
def test_options_that_would_be_ignored_are_refused(formula, options):
    assert refusal(analysis, formula, **options).code == "conflicting_options"


def test_a_larger_model_may_have_lost_levels_with_its_incomplete_rows():
    table = CLINIC.with_columns(extra=pl.when(pl.col("ward").is_in(["w1", "w2"])).then("dose"))
    expected = analysis("score ~ ward + extra", table).term_tests[1]
    for formulas in permutations(["score ~ ward", "score ~ ward + extra"]):
        found = kaiki.compare(*formulas, table).to_dict()["comparison"]
        assert (found["statistic"], found["df"]) == (pytest.approx(expected.statistic), 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e150, 1e-120])
@pytest.mark.parametrize("options", [{"se": "hc3"}, {"cluster": "site"}])
def test_robust_errors_in_extreme_units(scale, options):
    tables = CLINIC, CLINIC.with_columns(pl.col("age", "score") * scale)
    expected, actual = (analysis("score ~ age + arm", table, **options) for table in tables)
    assert actual.coefficients[1].std_error == pytest.approx(expected.coefficients[1].std_error)
    assert_same(actual.term_tests, expected.term_tests)


@pytest.mark.parametrize("column", ["age", "score"])
def test_a_column_too_small_to_square_is_refused_but_its_logarithm_is_not(column):
    table = CLINIC.with_columns(pl.col(column) * 1e-170)
    assert refusal(analysis, "score ~ age", table).code == "not_finite"
    assert analysis("log(score) ~ log(age)", table).coefficients[1].status == "estimated"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(1, 60, 2))
def test_separation_by_a_timestamp_within_a_level_is_found(seed):
    random = np.random.default_rng(seed)
    t, g = random.integers(0, 30, 40), random.choice(list("abc"), 40)
    table = {"y": np.where(g == "c", t > 15, random.integers(0, 2, 40)), "t": t + 1.7e9, "g": g}
    expected = analysis("y ~ center(t) * g", table)
    assert expected.coefficients[-1].status == "separated"
    found = analysis("y ~ t * g", table)
    assert found.coefficients[-1].status == "separated"
    assert found.summary.deviance == pytest.approx(expected.summary.deviance, rel=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("outcome", ["score", "cured"])
def test_a_column_that_is_mostly_all_but_zero(outcome):
    tiny, plain_zero = (
        CLINIC.with_columns(p=pl.when(pl.col("ward") == "w1").then("dose").otherwise(small))
        for small in (pl.col("dose") * 1e-250, 0)
    )
    actual, expected = (
        everything(kaiki.fit(f"{outcome} ~ age + p", t)) for t in (tiny, plain_zero)
    )
    assert_same(actual, expected)
