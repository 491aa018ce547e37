"""Poisson and negative binomial regression: against R, and on the data that is hard for them."""

import numpy as np
import polars as pl
import pytest
from reference.results import assert_same, data, each_row, everything, from_r, plain, refusal
from scipy import optimize, stats

import kaiki

NB = "negative-binomial"
each_family = pytest.mark.parametrize("family", ["poisson", NB])


def codes(model):
    return model.findings()["code"].to_list()


def messages(model):
    return dict(model.findings(lang="en").rows())


def counts(rows, mean, theta=None, seed=0):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows))
    spread = 1 if theta is None else random.gamma(theta, 1 / theta, rows)
    return pl.DataFrame({"y": random.poisson(mean * np.exp(x / 2) * spread), "x": x, "z": z})


@pytest.mark.parametrize("case", from_r("counts"))
def test_fits_against_r(case):
    table = data(case["data"])
    model = kaiki.fit(case["formula"], table, **case["options"])
    actual = {name: plain(getattr(model.analysis, name)) for name in case["expected"]}
    assert_same(actual, case["expected"], tiny=1e-9)
    rows = {row["row"]: row for row in each_row(model.analysis)}
    assert_same([rows[row["row"]] for row in case["rows"]], case["rows"])
    new = table[[row["row"] - 1 for row in case["rows"]]]
    assert_same(model.predict(new).to_dicts(), case["predictions"])


@pytest.mark.parametrize("case", from_r("count_selection"))
def test_selection_against_r(case):
    selection = kaiki.select(case["formula"], data(case["data"]), **case["options"]).selection
    assert case["expected"]["steps"]
    assert_same(selection, case["expected"])


def best_negative_binomial(table, names):
    """−2 log-likelihood at SciPy's optimum, or the Poisson's where that is lower."""
    y, x = table["y"].to_numpy(), np.column_stack([np.ones(len(table)), *table[names]])

    def misfit(point):
        mean, theta = np.exp(x @ point[1:]), np.exp(min(point[0], 14))
        return -2 * stats.nbinom.logpmf(y, theta, theta / (theta + mean)).sum()

    poisson = kaiki.fit(f"y ~ {' + '.join(names)}", table, family="poisson")
    start = np.append(0, poisson.coefficients()["estimate"])
    found = optimize.minimize(misfit, start, method="Nelder-Mead", tol=1e-10).fun
    return min(found, -2 * poisson.analysis.summary.log_likelihood)


@pytest.mark.parametrize(("mean", "theta"), [(0.2, 1), (3, None), (3, 0.05), (300, None), (1e5, 3)])
@pytest.mark.parametrize("seed", [0, 1])
def test_each_refit_finds_its_own_theta(mean, theta, seed):
    """Poisson counts often put θ at infinity, which a model that lacks x must then leave."""
    table = counts(150, mean, theta, seed)
    analysis = kaiki.fit("y ~ x + z", table, family=NB).analysis
    found = [
        analysis.term_tests[0].deviance_with,
        *(t.deviance_without for t in analysis.term_tests),
    ]
    expected = [best_negative_binomial(table, names) for names in (["x", "z"], ["z"], ["x"])]
    assert found == pytest.approx(expected, abs=1e-5)
    first = kaiki.select("y ~ x + z", table, family=NB, method="backward").selection
    moves = first.steps[0].candidates if first.steps else first.last_candidates
    scored = {move.term: move.after.deviance for move in moves}
    assert [scored["x"], scored["z"]] == pytest.approx(expected[1:], rel=1e-5)


def test_counts_with_no_extra_variation_give_the_poisson_model():
    formula, table = "hits ~ age + arm + offset(log(tries))", data("clinic")
    model, poisson = (kaiki.fit(formula, table, family=family) for family in (NB, "poisson"))
    assert model.analysis.summary.theta is None
    assert 'family="poisson"' in messages(model)["no_overdispersion"]
    assert_same(model.analysis.coefficients, poisson.analysis.coefficients, rel=1e-9)
    assert model.analysis.summary.aic == pytest.approx(poisson.analysis.summary.aic + 2, rel=1e-12)


@each_family
@pytest.mark.parametrize("rows", [100, 40_000])
def test_a_level_without_events_leaves_the_others_as_they_are_without_it(family, rows):
    table = counts(rows, 3, 2).with_columns(g=np.resize(["a", "b", "c"], rows))
    table = table.with_columns(y=pl.col("y") * (pl.col("g") != "c"))
    model = kaiki.fit("y ~ x + g", table, family=family, ci="profile")
    rest = kaiki.fit("y ~ x + g", table.filter(pl.col("g") != "c"), family=family, ci="profile")
    *finite, infinite = model.analysis.coefficients
    assert_same(finite, rest.analysis.coefficients)
    assert (infinite.status, infinite.estimate, infinite.limit) == ("separated", None, "-inf")
    assert "firth" not in messages(model)["separation"]
    (predicted,) = model.predict({"x": 0, "g": "c"}).to_dicts()
    assert predicted["prediction"] == 0 and "firth" not in predicted["note"]
    assert model.analysis.summary.deviance == pytest.approx(rest.analysis.summary.deviance)


@each_family
def test_zeros_that_only_a_combination_of_numbers_sets_apart(family):
    table = counts(60, 3, 2).with_columns(w=pl.col("z") - (pl.col("y") == 0) * pl.col("x").abs())
    found = kaiki.fit("y ~ x + z + w", table, family=family).analysis
    assert [row.limit for row in found.coefficients] == [None, None, "-inf", "+inf"]
    assert found.fitted.fit.separation.rows == (table["y"] == 0).sum()


@pytest.mark.parametrize("mean", [1e-3, 1e7, 1e12])
def test_the_poisson_estimates_solve_their_equations_at_any_size(mean):
    table = counts(50_000, mean)
    model = kaiki.fit("y ~ x + z", table, family="poisson", se="classical")
    x, y = np.column_stack([np.ones(len(table)), table["x"], table["z"]]), table["y"].to_numpy()
    fitted = np.exp(x @ model.coefficients()["estimate"].to_numpy())
    covariance = np.linalg.inv(x.T * fitted @ x)
    assert np.abs(covariance @ x.T @ (y - fitted)).max() < 1e-10
    assert_same(model.coefficients()["std_error"].to_list(), np.sqrt(covariance.diagonal()), tiny=0)
    if mean > 1:  # the deviance of such counts is Pearson's χ², with no digit lost to their size
        pearson = ((y - fitted) ** 2 / fitted).sum()
        assert model.analysis.summary.deviance == pytest.approx(pearson, rel=1e-5)


def test_overdispersion_is_named_with_its_remedies_and_they_end_it():
    formula, table = "Days ~ Eth + Sex", data("quine")
    said = messages(kaiki.fit(formula, table, family="poisson"))["overdispersion"]
    assert 'family="negative-binomial"' in said and 'se="hc1"' in said
    assert "overdispersion" not in codes(kaiki.fit(formula, table, family="poisson", se="hc1"))
    assert "overdispersion" not in codes(kaiki.fit(formula, table, family=NB))
    assert "overdispersion" not in codes(kaiki.fit("y ~ x", counts(500, 3), family="poisson"))


@pytest.mark.parametrize(("theta", "better"), [(None, "poisson"), (1, NB)])
def test_a_count_fitted_as_linear_is_told_the_better_family(theta, better):
    said = messages(kaiki.fit("y ~ x", counts(500, 1.5, theta)))
    assert f'family="{better}"' in said["count_outcome"]
    assert not any("logarithm of the outcome" in each for each in said.values())


@pytest.mark.parametrize("outcome", ["score", "age", "grade", "smoker", "I(12 - tries)"])
def test_other_numbers_are_not_taken_for_counts(outcome):
    assert "count_outcome" not in codes(
        kaiki.fit(f"{outcome} ~ arm", data("clinic"), family="linear")
    )


def test_words_give_the_same_risk_ratios_as_0_and_1():
    table = data("clinic").with_columns(
        word=pl.col("cured").replace_strict([0, 1], ["ill", "well"])
    )
    words = kaiki.fit("word ~ age + arm", table, family="poisson", event="well")
    assert everything(words) == everything(kaiki.fit("cured ~ age + arm", table, family="poisson"))
    assert words.analysis.inference.se == "hc0" and "risk_ratio" in words.coefficients().columns


@each_family
def test_validation_finds_the_overfitting_of_noise(family):
    noise = np.random.default_rng(0).normal(size=(80, 12))
    table = counts(80, 3, 3).hstack(pl.DataFrame(noise))
    found = {
        row.name: row
        for row in kaiki.fit("y ~ .", table, family=family).analysis.validation.measures
    }
    summary = kaiki.fit("y ~ .", table, family=family).analysis.summary
    assert found["mean_deviance"].apparent == pytest.approx(summary.deviance / 80)
    assert found["calibration_slope"].apparent == pytest.approx(1)
    for how in ("bootstrap", "cross_validated"):
        assert 0.3 < getattr(found["calibration_slope"], how) < 0.9
        assert getattr(found["mean_deviance"], how) > 1.2 * found["mean_deviance"].apparent


def test_an_equation_for_counts_is_exponentiated():
    predicted = kaiki.equation("1 + 0.5*x + log(t)", family="poisson").predict({"x": 2, "t": 3})
    assert predicted["prediction"].item() == pytest.approx(3 * np.exp(2))


@pytest.mark.parametrize(
    ("formula", "options", "code", "said"),
    [
        ("dose ~ age", {}, "bad_outcome", "offset(log(EXPOSURE))"),
        ("I(hits - 1) ~ age", {}, "bad_outcome", "-1"),
        ("arm ~ age", {}, "bad_outcome", "more than two levels"),
        ("I(0 * hits) ~ age", {}, "constant_outcome", "0"),
        ("hits ~ age + offset(log(smoker))", {}, "not_finite", "offset(log(smoker))"),
        ("I(cured + 1) ~ age", {}, "ambiguous_event", "event"),
        ("hits ~ age + offset(arm)", {}, "bad_cell", "arm"),
        ("hits ~ age * offset(dose)", {}, "bad_formula", "term of its own"),
        ("hits ~ age - offset(dose)", {}, "bad_formula", "term of its own"),
        ("hits ~ log(offset(dose))", {}, "bad_formula", "term of its own"),
        ("hits ~ age", {"trials": "tries"}, "conflicting_options", "trials"),
        ("hits ~ age", {"weights": "precision"}, "conflicting_options", "offset()"),
        ("hits ~ age", {"firth": True}, "conflicting_options", "firth"),
        ("hits ~ age", {"cutoff": 0.3}, "conflicting_options", "cutoff"),
        ("cured ~ age", {"ci": "profile"}, "conflicting_options", "risk ratios"),
    ],
)
def test_refusals(formula, options, code, said):
    error = refusal(kaiki.fit, formula, data("clinic"), family="poisson", lang="en", **options)
    assert (error.code, said in str(error)) == (code, True), str(error)


@each_family
def test_a_comparison_is_the_test_of_the_extra_term_and_needs_the_same_offset(family):
    table, formula = data("clinic"), "I(hits^2) ~ age + offset(log(tries))"
    smaller, larger = (kaiki.fit(formula + more, table, family=family) for more in ("", " + arm"))
    expected = larger.analysis.term_tests[1].statistic
    assert kaiki.compare(smaller, larger).statistic == pytest.approx(expected, rel=1e-8)
    without = kaiki.fit("I(hits^2) ~ age", table, family=family)
    assert refusal(kaiki.compare, without, larger).code == "not_nested"


@pytest.mark.parametrize("case", from_r("two_peaks"))
def test_a_peak_at_the_poisson_limit_does_not_hide_a_higher_one(case):
    """In the fit, in the refits without x, z and both, and in a selection."""
    formula, table = case["formula"], pl.DataFrame(case["data"])
    analysis = kaiki.fit(formula, table, family=NB).analysis
    own = analysis.fitted.fit.deviance
    without = [test.deviance_without for test in analysis.term_tests]
    assert_same([own, *without, own + analysis.summary.statistic], case["expected"])
    chosen = kaiki.select(formula, table, family=NB).analysis.summary.aic
    assert_same(chosen, min(np.add(case["expected"], [8, 6, 6, 4]).tolist()))


@pytest.mark.parametrize("se", ["classical", "hc1"])
def test_overdispersion_is_not_taken_for_curves_or_wild_rows(se):
    table = counts(400, 1000, theta=3)
    found = set(codes(kaiki.fit("y ~ x + z", table, family="poisson", se=se)))
    assert found <= {"overdispersion"}
    curved = table.with_columns(pl.col("x").exp())
    assert "nonlinear" in codes(kaiki.fit("y ~ x + z", curved, family="poisson", se=se))
    wild = table.with_columns(table["y"].clone().scatter(int(table["z"].arg_max()), 10**6))
    assert "influential_row" in codes(kaiki.fit("y ~ x + z", wild, family="poisson", se=se))


@each_family
def test_an_exposure_without_its_logarithm_is_noticed(family):
    table = data("insurance").with_columns(
        logged=pl.col("Holders").log(), hundreds=pl.col("Holders") / 100
    )
    error = refusal(kaiki.fit, "Claims ~ Age + offset(Holders)", table, family=family, lang="en")
    assert "offset(log(Holders))" in str(error)
    said = messages(kaiki.fit("Claims ~ Age + offset(hundreds)", table, family=family))
    assert "offset(log(hundreds))" in said["offset_without_log"]
    for offset in "logged", "log(Holders)":
        model = kaiki.fit(f"Claims ~ Age + offset({offset})", table, family=family)
        assert "offset_without_log" not in codes(model)


def test_the_printed_equation_predicts_as_the_model_does():
    table = data("clinic")
    model = kaiki.fit("hits ~ age + offset(log(tries))", table, family="poisson")
    printed = str(model).split("ln(μ) = ")[1].splitlines()[0]
    again = kaiki.equation(printed, family="poisson").predict(table)["prediction"]
    np.testing.assert_allclose(again, model.predict(table)["prediction"], rtol=5e-3)
