"""What must not change a result: the order of the rows, blocks, their place, counts, saving."""

import re
from functools import partial

import numpy as np
import polars as pl
import pytest
from reference.families import EXAMPLES
from reference.results import assert_same, data, everything, plain

import kaiki

SELECTIONS = [
    (formula, {"method": method, "criterion": criterion})
    for formula in (
        "score ~ age * arm + ward + dose + sex",
        "cured ~ age * sex + arm + ward + dose",
    )
    for method, criterion in [("best", "bic"), ("stepwise", "aic"), ("backward", "p")]
]
MODELS = [
    ("score ~ center(age) * arm + log(dose) + ward + mass + smoker", {}),
    ("score ~ 0 + ward + scale(dose) + factor(grade)", {"weights": "precision"}),
    ("score ~ age + dose + I(age - 2 * dose) + ward:dose", {"se": "hc3"}),
    ("log(score) ~ age + arm", {"cluster": "site"}),
    ("cured ~ age * sex + sqrt(dose) + ward + mass", {"ci": "profile"}),
    ("cured ~ arm + smoker", {"se": "hc1"}),
    ("cured ~ 0 + age + dose", {"cluster": "grade"}),
    ("relapse ~ age + ward + smoker", {}),
    ("relapse ~ age + ward", {"firth": True}),
    ("hits ~ age + arm * smoker", {"trials": "tries"}),
    ("I(hits^2) ~ age + ward", {"family": "negative-binomial", "ci": "profile"}),
    ("I(hits * relapse) ~ age + ward", {"family": "poisson", "se": "hc3"}),
    ("I(hits^2) ~ age + arm + sex", {"family": "negative-binomial", "method": "backward"}),
    ("hits ~ age + arm + sex + offset(log(tries))", {"family": "poisson", "method": "best"}),
    *SELECTIONS,
]
EVERY_FAMILY = [
    *((f"{outcome} ~ age + arm", options) for outcome, options in EXAMPLES),
    ("I(hits^2) ~ dose + ward + offset(log(tries))", {"family": "negative-binomial"}),
]
# A pass costs more on disk, and still more on a cluster, so those get fewer models.
WAYS = {
    "memory": [*MODELS, *EVERY_FAMILY],
    "disk": MODELS[1::2],
    "cluster": [MODELS[3], MODELS[-1]],
}
CASES = [
    pytest.param(way, *model, id=f"{way}: {model[0]} {model[1]}")
    for way, models in WAYS.items()
    for model in models
]
each_model = pytest.mark.parametrize(("run", "formula", "options"), CASES, indirect=["run"])


def in_memory(formula, table, options, **more):
    return (kaiki.select if "method" in options else kaiki.fit)(formula, table, **options, **more)


@pytest.fixture
def run(request):
    """Fits or selects, with the blocks held in one of the three ways."""
    if request.param == "cluster":
        return partial(in_memory, client=request.getfixturevalue("client"))
    return partial(in_memory, memory="1B" if request.param == "disk" else None)


def validated(run, formula, table, options):
    resampling = {} if "cluster" in options else {"validate": True, "resamples": 2, "folds": 2}
    model = run(formula, table, options, **resampling)
    return everything(model) | {"validation": resampling and plain(model.analysis.validation)}


def renumbered(results, origins):
    """The results under the numbers of the rows that these came from, each such row once."""
    diagnostics = results["diagnostics"]
    for row in (*results["rows"], *diagnostics["influential"]):
        row["row"] = int(origins[row["row"] - 1]) + 1
    rows = {row["row"]: row for row in results["rows"]}
    results["rows"] = [rows[number] for number in sorted(rows)]
    return results


def assert_alike(results, expected):
    """Candidates in a search are scored to about 1e-6 of deviance, and all else far better."""
    assert_same(results.pop("selection"), expected.pop("selection"), rel=1e-4, tiny=1e-5)
    assert_same(results, expected, tiny=1e-8)


@each_model
def test_row_order(run, formula, options):
    table = data("clinic")
    order = table[next(name for name in re.findall(r"\w+", formula) if name in table)].arg_sort()
    moved = renumbered(everything(run(formula, table[order], options)), order.to_numpy())
    expected = everything(run(formula, table, options))
    for diagnostics in (moved["diagnostics"], expected["diagnostics"]):
        del diagnostics["durbin_watson"]  # which is about the order
        diagnostics["concerns"] = [c for c in diagnostics["concerns"] if c != "autocorrelation"]
        diagnostics["influential"] = [row["cooks_distance"] for row in diagnostics["influential"]]
    assert_alike(moved, expected)


@each_model
def test_block_size_and_place(run, formula, options, split):
    table = data("clinic").sort("ward")  # so that most blocks lack most levels
    expected = validated(in_memory, formula, table, options)
    split(23)
    assert len(run(formula, table, options).analysis.fitted.sample.blocks) > 3
    assert_same(validated(run, formula, table, options), expected, rel=1e-10, tiny=1e-10)


@pytest.mark.parametrize(("formula", "options"), EVERY_FAMILY, ids=str)
@pytest.mark.parametrize("run", ["disk", "cluster"], indirect=True)
def test_every_family_gives_the_same_on_disk_and_on_a_cluster(run, formula, options, split):
    split(80)
    expected = everything(in_memory(formula, data("clinic"), options))
    assert_same(everything(run(formula, data("clinic"), options)), expected, rel=1e-10)


@pytest.mark.parametrize(("formula", "options"), MODELS, ids=str)
def test_thread_count_changes_no_bit(formula, options, split, monkeypatch):
    def on_threads(count):
        monkeypatch.setenv("KAIKI_THREADS", str(count))
        return validated(in_memory, formula, data("clinic"), options)

    split(60)
    assert on_threads(1) == on_threads(3)


@each_model
def test_counts_equal_repeats(run, formula, options):
    table = data("clinic")
    origins = np.repeat(np.arange(len(table)), table["copies"])
    repeated = renumbered(everything(run(formula, table[origins], options)), origins)
    counted = everything(run(formula, table, options, counts="copies"))
    for results in (repeated, counted):  # the copies of one row fill several of the five places
        del results["diagnostics"]["influential"][1:]
    repeated["diagnostics"]["concerns"] = [
        code for code in repeated["diagnostics"]["concerns"] if code != "autocorrelation"
    ]
    assert_alike(counted, repeated)


@each_model
def test_a_saved_model_predicts_the_same(run, formula, options, tmp_path):
    model, table = run(formula, data("clinic"), options), data("clinic")
    new = pl.concat(
        [table, table.with_columns(pl.col("age") * 2), table[0].with_columns(ward=None)]
    )
    model.save(tmp_path / "model.json")
    loaded = kaiki.load(tmp_path / "model.json")
    assert_same(loaded.predict(new).to_dicts(), model.predict(new).to_dicts(), rel=1e-13)
    assert loaded.coefficients().equals(model.coefficients())
    assert loaded.summary().equals(model.summary())


@each_model
def test_changing_the_frame_after_the_fit_changes_nothing(run, formula, options):
    import pandas as pd

    table = data("clinic").drop_nulls()
    arrays = {name: table[name].to_numpy().copy() for name in table.columns}
    arrays = {name: a if a.dtype == object else a.astype(float) for name, a in arrays.items()}
    frame = pd.DataFrame(arrays, copy=False)
    assert np.shares_memory(frame["age"].to_numpy(), arrays["age"])
    expected, model = everything(run(formula, frame, options)), run(formula, frame, options)
    for values in arrays.values():
        values[:] = values[0]
    assert everything(model) == expected


@pytest.mark.parametrize("outcome", ["score", "cured"])
@pytest.mark.parametrize(("scale", "offset"), [(1, 1.7e9), (1e-9, 0), (-1e12, 0)])
def test_the_units_of_a_predictor_change_only_its_own_figures(outcome, scale, offset):
    formula, table = f"{outcome} ~ age + arm + dose", data("clinic")
    expected = everything(kaiki.fit(formula, table))
    moved = everything(kaiki.fit(formula, table.with_columns(pl.col("age") * scale + offset)))
    assert moved["coefficients"][1]["estimate"] * scale == pytest.approx(
        expected["coefficients"][1]["estimate"], rel=1e-9
    )
    for results in (moved, expected):
        del results["coefficients"][:2], results["crude"][0], results["marginal_effects"][0]
    assert_alike(moved, expected)


def test_trials_equal_one_row_for_each_trial():
    table = data("clinic")
    rows = table[np.repeat(np.arange(len(table)), table["tries"])]
    event = np.concatenate([np.arange(n) < k for k, n in table.select("hits", "tries").rows()])
    grouped = everything(kaiki.fit("hits ~ age + arm", table, trials="tries"))
    single = everything(kaiki.fit("hits ~ age + arm", rows.with_columns(hits=event.astype(int))))
    for name in ("coefficients", "marginal_effects", "hosmer_lemeshow", "classification"):
        assert_same(grouped[name], single[name])
    for name in ("statistic", "auc", "auc_low", "brier", "r2_mcfadden", "r2_nagelkerke"):
        assert_same(grouped["summary"][name], single["summary"][name])
