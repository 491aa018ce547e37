"""What rests on a single cluster has no clustered test, and all else keeps its own."""

import numpy as np
import polars as pl
import pytest

import kaiki

RANDOM = np.random.default_rng(0)
SITE = np.arange(720) % 24
X, NOISE = RANDOM.normal(size=(2, 720))
TABLE = pl.DataFrame(
    {
        "y": X + NOISE,
        "event": X + 2 * NOISE > 0,
        "x": X + 50,
        "time": 1.7e9 + 1e4 * X,
        "site": SITE,
        "g": np.where(SITE == 0, "c", np.where(SITE % 2, "a", "b")),
        "pair": np.where(SITE < 2, "c", np.where(SITE % 2, "a", "b")),
        "h": RANDOM.choice(["u", "v"], 720),
        "mark": 1 * (SITE == 0),
        "all_but": 1 * (SITE != 0),
        "some": 1 * (SITE == 0) * (np.arange(720) < 360),
        "half": 1 * (SITE < 12),
        "cell": np.where((SITE == 0) | (SITE >= 12) & (SITE % 2 == 0), "q", "p"),
    }
)
FIGURES = ("std_error", "statistic", "p_value", "conf_low", "conf_high")


def untested(rows):
    for row in rows:
        assert row.estimate is not None
        assert len({getattr(row, figure) is None for figure in FIGURES}) == 1
    return " ".join(row.name for row in rows if row.std_error is None)


def codes(model):
    return model.findings()["code"].to_list()


@pytest.mark.parametrize("outcome", ["y", "event", "I(1e-9 * y)"])
@pytest.mark.parametrize("right", ["x + g", "time * g + h", "x + all_but"])
def test_a_prediction_in_a_level_that_is_one_cluster_has_no_interval(outcome, right, tmp_path):
    model = kaiki.fit(f"{outcome} ~ {right}", TABLE, cluster="site", lang="en")
    model.save(tmp_path / "model.json")
    for each in (model, kaiki.load(tmp_path / "model.json", lang="en")):
        found = each.predict(TABLE)
        assert found["prediction"].null_count() == 0
        assert found["conf_low"].is_null().to_list() == (SITE == 0).tolist()
        assert found["note"].drop_nulls().str.contains("single cluster").sum() == 30


@pytest.mark.parametrize("outcome", ["y", "event"])
@pytest.mark.parametrize(
    ("right", "reference", "coefficients", "terms", "effects"),
    [
        ("x + g", {}, "g[c]", "g", "g[c]"),
        ("x + g", {"g": "c"}, "(Intercept) g[a] g[b]", "g", "g[a] g[b]"),
        ("0 + g + x", {}, "g[c]", "g", "g[c]"),
        ("x * g", {}, "g[c] x:g[c]", "x g x:g", "x g[c]"),
        ("time * g + h", {}, "g[c] time:g[c]", "time g time:g", "time g[c]"),
        ("x + mark", {}, "mark", "mark", "mark"),
        ("x + all_but", {}, "(Intercept) all_but", "all_but", "all_but"),
        ("x + some", {}, "some", "some", "some"),
        ("x + half * cell", {}, "half:cell[q]", "half cell half:cell", "half cell[q]"),
        ("x * pair + h + half", {}, "", "", ""),
    ],
)
def test_what_rests_on_one_cluster(outcome, right, reference, coefficients, terms, effects):
    model = kaiki.fit(f"{outcome} ~ {right}", TABLE, cluster="site", reference=reference)
    found = model.analysis
    assert untested(found.coefficients) == coefficients
    assert " ".join(test.name for test in found.term_tests if test.p_value is None) == terms
    assert untested(found.marginal_effects) == effects
    assert (found.summary.p_value is None) == ("no_robust_test" in codes(model)) == bool(terms)


@pytest.mark.parametrize("outcome", ["y", "event"])
def test_a_slope_within_the_clusters_keeps_its_test(outcome, split):
    split(100)
    found = kaiki.fit(f"{outcome} ~ x + factor(site)", TABLE, cluster="site").analysis
    for rows in (found.coefficients, found.marginal_effects, found.crude, found.term_tests):
        assert [row.name for row in rows if row.p_value is not None] == ["x"]


def test_a_crude_row_rests_on_one_cluster_as_the_adjusted_one_does():
    assert untested(kaiki.fit("y ~ x + g", TABLE, cluster="site").analysis.crude) == "g[c]"


@pytest.mark.parametrize("seed", range(20))
def test_the_untested_are_those_that_some_cluster_is_needed_to_estimate(seed):
    """With fewer clusters than coefficients, and levels that are spread over few of them."""
    random = np.random.default_rng(seed)
    site = random.integers(7, size=80)
    g, h = (
        (site + random.integers(2, size=80) * (random.random(7) < 0.4)[site]) // k for k in (2, 3)
    )
    table = {"y": NOISE[:80], "x": X[:80], "g": g, "h": h, "site": site}
    found = kaiki.fit("y ~ x * factor(g) + factor(h)", table, cluster="site").analysis
    sample, estimated = found.fitted.sample, found.fitted.fit.columns
    (matrix,) = sample.blocks.map(lambda block: block.matrix.to_array())
    matrix = (matrix + sample.design.shifts)[:, estimated]
    needs_one = np.zeros(len(estimated), bool)
    for rest in (matrix[site != each] for each in range(7)):
        needs_one |= (np.linalg.pinv(rest, 1e-10) @ rest).diagonal() < 1 - 1e-9
    assert [found.coefficients[at].std_error is None for at in estimated] == needs_one.tolist()


@pytest.mark.parametrize(("count", "is_few"), [(19, True), (20, False)])
def test_few_clusters_are_pointed_out(count, is_few):
    model = kaiki.fit("y ~ x", TABLE.filter(pl.col("site") < count), cluster="site")
    assert ("few_clusters" in codes(model)) == is_few
