"""Figures for each row line up with the pandas table that they came from."""

import numpy as np
import pandas as pd
import pytest

import kaiki

ROWS = 30
INDEXES = {
    "plain": pd.RangeIndex(ROWS),
    "reversed": pd.Index(np.arange(ROWS)[::-1], name="id"),
    "repeated": pd.Index(list("abc") * 10),
    "dates": pd.date_range("2024-04-01", periods=ROWS, tz="Asia/Tokyo"),
    "levels": pd.MultiIndex.from_product([list("abc"), range(10)], names=["shop", "day"]),
}


def with_gaps(index):
    x = np.arange(ROWS)
    return pd.DataFrame({"y": np.where(x % 4, np.sin(x), np.nan), "x": x, "w": x % 5}, index)


@pytest.mark.parametrize("kind", INDEXES)
@pytest.mark.parametrize("start", [kaiki.fit, kaiki.select])
def test_residuals_carry_the_labels_of_the_rows_used(kind, start):
    table = with_gaps(INDEXES[kind])
    rows = start("y ~ x", table, where="x > 6", weights="w").residuals()
    used = table.query("x > 6 and w > 0").dropna()
    pd.testing.assert_index_equal(rows.index, used.index)
    assert rows["observed"].tolist() == pytest.approx(used["y"].tolist())


def test_the_labels_are_those_at_the_time_of_the_fit():
    labels = np.arange(100, 100 + ROWS)
    table = with_gaps(pd.Index(labels, name="id", copy=False))
    expected = table.dropna().index
    model = kaiki.fit("y ~ x", table)
    labels[:] = 0
    table.index.name = "other"
    table.index = range(ROWS)
    model.residuals().index.name = "changed"
    pd.testing.assert_index_equal(model.residuals().index, expected)


def test_residuals_assigned_back_land_on_their_own_rows():
    table = with_gaps(INDEXES["reversed"])
    table["observed"] = kaiki.fit("y ~ x", table).residuals()["observed"]
    pd.testing.assert_series_equal(table["observed"], table["y"], check_names=False)


@pytest.mark.parametrize("kind", INDEXES)
@pytest.mark.parametrize("form", [pd.DataFrame, dict])
def test_predictions_carry_the_labels_of_the_new_rows(kind, form):
    table = with_gaps(INDEXES[kind])
    rows = kaiki.fit("y ~ x", table).predict(form(table), where="x > 6")
    pd.testing.assert_series_equal(rows["x"], table.query("x > 6")["x"])
