"""Results that are no plain sums over blocks: ranks, extreme rows, and the sums of clusters."""

import tracemalloc

import numpy as np
import pytest
from reference.results import assert_same

import kaiki
from kaiki.analysis import covariance
from kaiki.analysis.points import row_points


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
