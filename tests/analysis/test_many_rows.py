"""Results that are no plain sums over blocks: ranks, extreme rows, and the sums of clusters."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from reference.results import assert_same

import kaiki
from kaiki.analysis.diagnostics.points import row_points
from kaiki.analysis.inference import covariance


@pytest.mark.parametrize("decimals", [1, 9], ids=["tied", "distinct"])
def test_the_roc_curve_has_the_same_points_however_the_ranks_are_held(decimals):
    random = np.random.default_rng(0)
    x = np.sort(random.normal(size=30_000)).round(decimals)
    table = {"x": x, "y": x > random.logistic(size=len(x))}
    whole, spilled = (kaiki.fit("y ~ x", table, memory=size).analysis for size in (None, "1MB"))
    assert decimals == 1 or len(spilled.ranking.runs) > len(whole.ranking.runs)
    assert_same(spilled.roc, whole.roc, rel=1e-12)


@pytest.mark.parametrize("rows", [700, 5_000])
def test_of_tied_rows_the_charts_have_those_that_are_listed_as_influential(rows, split):
    split(rows)
    x, y = np.random.default_rng(0).integers(3, size=(2, 30_000))
    found = kaiki.fit("y ~ x", {"x": x, "y": y > 0}).analysis
    assert {each.row for each in found.diagnostics.influential} <= set(row_points(found.fitted).row)


def test_many_clusters_and_a_wide_category_need_little_memory(monkeypatch):
    random = np.random.default_rng(0)
    n, levels = 20_000, 100
    y, g, cluster = random.normal(size=n), random.integers(levels, size=n), np.arange(n) // 2
    monkeypatch.setattr(covariance, "_CELLS_AT_ONCE", 2**15)
    monkeypatch.setenv("KAIKI_THREADS", "1")
    table = {"y": y, "g": g, "id": cluster}
    kaiki.fit("y ~ 1", table, cluster="id", memory="1B")  # so that no import is measured
    tracemalloc.start()
    try:
        model = kaiki.fit("y ~ 0 + factor(g)", table, cluster="id", memory="1B")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    sizes, sums = np.bincount(g), np.zeros((n // 2, levels))
    np.add.at(sums, (cluster, g), y - (np.bincount(g, y) / sizes)[g])
    factor = len(sums) / (len(sums) - 1) * (n - 1) / (n - levels)
    expected = np.sqrt(factor * np.square(sums).sum(axis=0)) / sizes
    assert model.coefficients()["std_error"].to_numpy() == pytest.approx(expected, rel=1e-10)
    assert peak < sums.nbytes / 2


@pytest.mark.parametrize("family", ["linear", "logistic"])
def test_a_lone_gap_drops_its_row(family):
    """The row also has the only third outcome, the only level c, and the highest z."""
    random = np.random.default_rng(8)
    x, z = random.standard_normal((2, 60_000))
    y = (x + random.logistic(size=len(x)) > 0).astype(float)
    table = pl.DataFrame({"y": y, "x": x, "z": z, "g": np.resize(["a", "b", "b"], len(x))})
    odd = pl.DataFrame({"y": 7.0, "x": np.nan, "z": 99.0, "g": "c"})
    spoilt = pl.concat([table[:59_998], odd, table[59_998:]])

    found, clean = (kaiki.fit("y ~ x + z + g", each, family=family) for each in (spoilt, table))
    assert found.to_dict()["rows"]["missing"] == {"x": 1}
    assert found.analysis.estimates.ranges == clean.analysis.estimates.ranges
    assert_frame_equal(found.coefficients(), clean.coefficients(), rel_tol=1e-8)


def test_a_gap_in_a_row_that_goes_anyway_is_counted():
    table = dict(zip("yxz", np.random.default_rng(9).standard_normal((3, 10_000)), strict=True))
    table["y"][1] = table["x"][1] = np.nan
    assert kaiki.fit("y ~ x + z", table).to_dict()["rows"]["missing"] == {"y": 1, "x": 1}


def test_an_infinity_that_no_glimpse_sees_is_refused_with_its_row():
    y, x = np.random.default_rng(9).standard_normal((2, 60_000))
    x[59_998] = -np.inf
    with pytest.raises(kaiki.KaikiError, match="row 59999") as refusal:
        kaiki.fit("y ~ x", {"y": y, "x": x}, lang="en")
    assert refusal.value.code == "not_finite"
