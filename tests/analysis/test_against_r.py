"""Every reported figure, against the values that the scripts in tests/reference got from R."""

import numpy as np
import pytest
from reference.results import assert_same, data, each_row, from_r, plain, without_brackets

import kaiki
from kaiki.analysis.start import read_samples
from kaiki.blocks import StoreOptions
from kaiki.data import ReadOptions
from kaiki.options import ModelOptions


def run(function, case, **more):
    return function(case["formula"], data(case["data"]), **case["options"], **more)


@pytest.mark.parametrize("case", from_r("fits"))
def test_fits(case):
    model = run(kaiki.fit, case)
    for name, expected in case["expected"].items():
        actual = plain(getattr(model.analysis, name))
        if name == "marginal_effects":  # R lists the inputs in another order
            actual, expected = (sorted(e, key=lambda row: row["name"]) for e in (actual, expected))
        assert_same({name: actual}, {name: expected}, tiny=1e-9)

    rows = {row["row"]: row for row in each_row(model.analysis)}
    assert_same([rows[row["row"]] for row in case["rows"]], case["rows"])
    new = data(case["data"])[[row["row"] - 1 for row in case["rows"]]]
    predictions = [
        dict.fromkeys(["pred_low", "pred_high"]) | row for row in model.predict(new).to_dicts()
    ]
    assert_same(predictions, case["predictions"])


@pytest.mark.parametrize("case", from_r("firth") + from_r("hard"))
def test_firth_aliases_and_separation(case):
    analysis = run(kaiki.fit, case).analysis
    actual = {name: plain(getattr(analysis, name)) for name in case["expected"]}
    assert_same(actual, case["expected"], rel=1e-6, tiny=1e-8)


@pytest.mark.parametrize("case", from_r("comparisons"))
def test_comparisons(case):
    smaller = run(kaiki.fit, case | {"formula": case["smaller"]})
    assert_same(kaiki.compare(smaller, run(kaiki.fit, case)).comparison, case["expected"])


def unordered(term):
    """R's update() reorders the variables of an interaction."""
    return sorted(term.split(":"))


@pytest.mark.parametrize("case", from_r("selection"))
def test_selection_paths(case):
    selection, expected = run(kaiki.select, case).selection, case["expected"]
    assert [(step.action, unordered(step.term)) for step in selection.steps] == [
        (step["action"], unordered(step["term"])) for step in expected["steps"]
    ]
    assert sorted(map(unordered, selection.terms)) == sorted(map(unordered, expected["terms"]))
    assert selection.standing.deviance == pytest.approx(expected["deviance"], rel=1e-8)


@pytest.mark.parametrize("case", from_r("subsets"))
def test_the_five_best_subsets(case):
    best = run(kaiki.select, case, method="best").selection
    found = [
        {"terms": each.terms, "value": each.standing.value} for each in (best, *best.runners_up)
    ]
    assert_same(found, case["expected"])


# Four standard errors of the difference between 2,000 resamples here and 5,000 in R.
MONTE_CARLO = {
    "r_squared": 0.006,
    "rmse": 0.04,
    "auc": 0.004,
    "brier": 0.002,
    "calibration_slope": 0.018,
}


@pytest.mark.parametrize("case", from_r("validation"))
def test_the_bootstrap_agrees_with_rms(case):
    validation = run(kaiki.fit, case, validate=True, resamples=2000, folds=0).analysis.validation
    assert [measure.name for measure in validation.measures] == list(case["expected"])
    for measure in validation.measures:
        expected = case["expected"][measure.name]
        assert measure.apparent == pytest.approx(expected["apparent"], rel=1e-6)
        assert measure.bootstrap == pytest.approx(
            expected["bootstrap"], abs=MONTE_CARLO[measure.name]
        )


@pytest.mark.parametrize("case", from_r("coding"))
def test_coding_is_that_of_model_matrix(case):
    table = data("clinic").select("score", "age", "dose", "arm", "sex", "grade", "ward")
    (sample,) = read_samples(
        [(case["formula"], ModelOptions())], table, ReadOptions(), StoreOptions()
    )
    design = sample.design
    assert [term.name for term in design.terms] == case["terms"]
    assert [without_brackets(design.names[at]) for at in design.columns] == case["columns"]
    matrix = np.vstack(list(sample.blocks.map(lambda block: block.matrix.to_array())))
    sums = np.sqrt(np.arange(1, len(matrix) + 1)) @ (matrix + design.shifts)
    assert_same(sums[design.columns], case["sums"], rel=1e-10)
