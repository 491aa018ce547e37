"""Selection against brute force, on hard candidates, and its validation."""

from itertools import combinations, pairwise, product

import numpy as np
import polars as pl
import pytest
from reference import textbook
from reference.results import assert_same, data, everything, refusal

import kaiki
from kaiki.analysis.selection.search import Procedure

STEPWISE = ["forward", "backward", "stepwise", "backward-stepwise"]


def problem(seed):
    """Numbers and factors, correlated or aliased, with interactions that may lack their parts."""
    random = np.random.default_rng(seed)
    n = int(random.choice([45, 70, 150]))
    x = random.normal(size=(n, 4)) + random.choice([0, 2]) * random.normal(size=(n, 1))
    if random.random() < 0.2:
        x[:, 3] = x[:, 0] - x[:, 1]
    columns = dict(zip("abcd", x.T, strict=True))
    columns |= {"g": random.choice(list("pqr"), n), "h": random.choice(list("uv"), n)}
    names = [str(name) for name in random.permutation(list(columns))[: random.integers(3, 7)]]
    terms = [(name,) for name in names]
    pairs = list(combinations(names, 2))
    terms += [pairs[at] for at in random.permutation(len(pairs))[: random.integers(3)]]
    if random.random() < 0.2 and names[0] in "gh":
        del terms[1]
    effects = [span(columns, term) for term in terms if random.random() < 0.6]
    signal = sum(part @ random.normal(0, 0.3, part.shape[1]) for part in effects) + 0.6
    linear = seed % 2 == 0
    y = signal + random.normal(size=n) if linear else 1.0 * (signal > random.logistic(size=n))
    options = {"criterion": str(random.choice(["aic", "bic"]))}
    if random.random() < 0.25:
        options["keep"] = ":".join(terms[random.integers(len(terms))])
    return columns, y, terms, bool(random.random() < 0.8), linear, options


def span(columns, term):
    """A column for every cell of the term, with no reference level."""
    result = np.ones((len(columns["a"]), 1))
    for name in term:
        values = columns[name][:, None]
        own = values == np.unique(values) if name in "gh" else values
        result = (result[:, :, None] * own[:, None, :]).reshape(len(result), -1)
    return result


def criterion(x, y, linear, name):
    vectors, sizes, _ = np.linalg.svd(x, full_matrices=False)
    basis, n = vectors[:, sizes > 1e-9], len(y)
    penalty = 2 if name == "aic" else np.log(n)
    if linear:
        squares = np.sum((y - basis @ (basis.T @ y)) ** 2)
        return n * np.log(2 * np.pi * np.e * squares / n) + penalty * (basis.shape[1] + 1)
    deviance = textbook.logistic(basis, y, tolerance=1e-9)[2]
    return deviance + penalty * basis.shape[1] if deviance > 1e-3 else np.inf


def brute_force(columns, y, terms, intercept, linear, options):
    kept = {tuple(options["keep"].split(":"))} if "keep" in options else set()
    for size in range(len(terms) + 1):
        for subset in combinations(terms, size):
            parts = {part for part in terms for whole in subset if set(part) < set(whole)}
            if kept | parts <= set(subset):
                x = [np.ones((len(y), int(intercept))), *(span(columns, t) for t in subset)]
                yield criterion(np.hstack(x), y, linear, options["criterion"]), size


@pytest.mark.parametrize("seed", range(40))
def test_best_equals_brute_force(seed):
    columns, y, terms, intercept, _, options = case = problem(seed)
    formula = f"y ~ {int(intercept)} + " + " + ".join(map(":".join, terms))
    table, ranked = pl.DataFrame({**columns, "y": y}), sorted(brute_force(*case))
    if not intercept and ranked[0][1] == 0:
        assert refusal(kaiki.select, formula, table, **options).code == "empty_model"
        return
    model = kaiki.select(formula, table, method="best", **options)
    standings = [model.selection.standing, *(each.standing for each in model.selection.runners_up)]
    expected = [value for value, _ in ranked[:5]]
    assert [each.value for each in standings] == pytest.approx(expected, abs=1e-5)
    summary = model.analysis.summary
    assert getattr(summary, options["criterion"]) == pytest.approx(expected[0], abs=1e-5)


@pytest.mark.parametrize("method", [*STEPWISE, "best"])
@pytest.mark.parametrize(
    "formula",
    [
        "score ~ age * arm + sex + dose + ward",
        "score ~ 0 + sex + arm + dose",
        "score ~ age:sex + age:arm + dose",
        "relapse ~ age + ward + sex + smoker + grade",
    ],
)
def test_the_chosen_model_is_its_own_formula_fitted_afresh(formula, method):
    chosen = kaiki.select(formula, data("clinic"), method=method)
    results = everything(chosen)
    afresh = kaiki.fit(str(chosen.analysis.fitted.sample.formula), data("clinic"))
    assert_same(results | {"selection": None}, everything(afresh), tiny=1e-8)
    assert chosen.selection.standing.value == pytest.approx(results["summary"]["aic"], abs=1e-5)


def noise(rows, candidates, seed=0):
    random = np.random.default_rng(seed)
    table = pl.DataFrame({f"x{k}": random.normal(size=rows) for k in range(candidates)})
    return table.with_columns(y=random.normal(size=rows))


def as_classes(table):
    return table.with_columns(pl.col("y") > 0)


@pytest.mark.parametrize("recode", [lambda table: table, as_classes])
def test_more_candidates_than_rows(recode):
    table = recode(noise(40, 60).with_columns(y=pl.col("y") + 2 * pl.col("x7")))
    for method in ("forward", "stepwise"):
        for name in ("aic", "bic", "p"):
            model = kaiki.select("y ~ .", table, method=method, criterion=name)
            assert model.selection.steps[0].term == "x7"
            assert all(row.std_error for row in model.analysis.coefficients)
    for method in ("backward", "backward-stepwise", "best"):
        assert refusal(kaiki.select, "y ~ .", table, method=method).code == "too_many_candidates"


@pytest.mark.parametrize("method", [*STEPWISE, "best"])
def test_an_aliased_or_a_separating_candidate_changes_nothing(method):
    table = data("birthwt").with_columns(kilos=pl.col("lwt") * 0.4536, same=1)
    formula = "low ~ age + lwt + race + smoke + ht + ui + ftv"
    expected = kaiki.select(formula, table, method=method).selection.terms
    assert (
        kaiki.select(f"{formula} + kilos + same", table, method=method).selection.terms == expected
    )
    for extra in (["bwt"], ["bwt", "log(bwt)"]):
        found = kaiki.select(" + ".join([formula, *extra]), table, method=method).selection
        assert found.terms == expected
        assert found.separating == extra


@pytest.mark.parametrize(
    ("method", "criterion"), [*product(STEPWISE, ["aic", "bic", "p"]), ("best", "bic")]
)
def test_a_term_passed_over_for_separating_is_a_finding(method, criterion):
    def said(formula):
        model = kaiki.select(formula, data("birthwt"), method=method, criterion=criterion)
        found = model.to_dict(lang="en")["findings"]
        return [each["message"] for each in found if each["code"] == "separation"]

    (message,) = said("low ~ age + bwt + smoke")
    assert [word in message for word in ("bwt", "firth", "smoke")] == [True, True, False]
    assert not said("low ~ age + lwt + smoke")


def test_every_step_keeps_the_rows_of_all_the_candidates():
    model = kaiki.select("score ~ age + dose + mass", data("clinic"), criterion="bic")
    assert "mass" not in model.selection.terms
    assert model.analysis.fitted.sample.rows.used == 157


def test_each_step_lowers_the_criterion():
    steps = kaiki.select("y ~ .", noise(60, 25), method="backward-stepwise").selection.steps
    assert all(a.before.value > b.before.value for a, b in pairwise(steps))


def test_a_search_too_large_is_refused(monkeypatch):
    assert refusal(kaiki.select, "y ~ .", noise(100, 61), method="best").code == "search_too_large"
    monkeypatch.setattr(Procedure, "_limit", 20)
    assert refusal(kaiki.select, "y ~ .", noise(100, 12), method="best").code == "search_too_large"


@pytest.mark.parametrize(
    ("candidates", "options", "method"),
    [(20, {}, "best"), (21, {}, "backward-stepwise"), (3, {"criterion": "p"}, "backward-stepwise")],
)
def test_the_default_method(candidates, options, method):
    assert kaiki.select("y ~ .", noise(100, candidates), **options).selection.method == method


@pytest.mark.parametrize(
    "options",
    [
        {"method": "best", "criterion": "p"},
        {"criterion": "p", "enter": 0.2, "remove": 0.1},
        {"criterion": "aic", "enter": 0.05},
        {"criterion": "p", "se": "hc3"},
    ],
)
def test_senseless_selections_are_refused(options):
    assert refusal(kaiki.select, "y ~ .", noise(30, 3), **options).code == "conflicting_options"


def validated(table, **options):
    model = kaiki.select("y ~ .", table, method="backward", validate=True, **options)
    return {measure.name: measure for measure in model.analysis.validation.measures}


def test_pure_noise_validates_to_chance():
    """The mean of several tables, since any one of them can be lucky."""
    tables = [noise(200, 30, seed) for seed in range(4)]
    fits = [validated(table, resamples=20)["r_squared"] for table in tables]
    assert np.mean([fit.apparent for fit in fits]) > 0.08
    assert np.mean([fit.bootstrap for fit in fits]) < 0
    assert np.mean([fit.cross_validated for fit in fits]) < 0

    fits = [validated(as_classes(table), resamples=20)["auc"] for table in tables]
    assert np.mean([fit.apparent for fit in fits]) > 0.65
    assert np.mean([fit.bootstrap for fit in fits]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([fit.cross_validated for fit in fits]) == pytest.approx(0.5, abs=0.06)


def test_validation_repeats_with_its_seed():
    first, again, other = (validated(noise(50, 5), resamples=20, seed=seed) for seed in (3, 3, 4))
    assert first == again != other


@pytest.mark.parametrize("formula", ["mpg ~ wt + hp + qsec + drat", "vs ~ wt + drat + carb"])
def test_leave_one_out_repeats_the_selection_without_each_row(formula):
    table, options = data("mtcars"), {"method": "backward"}
    outcome = table[formula.split()[0]].to_numpy()
    models = [
        kaiki.select(formula, table[:at].vstack(table[at + 1 :]), **options) for at in range(32)
    ]
    held_out = np.array([m.predict(table[at])["prediction"][0] for at, m in enumerate(models)])
    model = kaiki.select(formula, table, validate=True, folds=32, resamples=0, **options)
    validation, errors = model.analysis.validation, np.mean((outcome - held_out) ** 2)
    assert validation.measures[1].cross_validated == pytest.approx(
        errors**0.5 if formula.startswith("mpg") else errors, rel=1e-4
    )
    for term in validation.term_frequencies:
        assert term.share == np.mean([term.name in each.selection.terms for each in models])


@pytest.mark.parametrize("outcome", ["bwt", "low"])
def test_a_level_missing_from_a_resample_is_counted(outcome):
    """One row has ptl = 3, so about 1/e of the resamples and one of the folds lack it."""
    model = kaiki.fit(f"{outcome} ~ age + factor(ptl)", data("birthwt"), validate=True)
    validation = model.analysis.validation
    assert 50 < validation.missing_level < 100
    assert all(None not in (m.bootstrap, m.cross_validated) for m in validation.measures)
