"""In Chromium, a real model's page predicts what the model does."""

import numpy as np
import polars as pl
import pytest
from render.chromium import figures, notes
from report.models import data, model

import kaiki

OUTPUTS = {
    "estimate": ["prediction"],
    "confidence": ["conf_low", "conf_high"],
    "prediction": ["pred_low", "pred_high"],
}


def open_report(page, fit, tmp_path):
    fit.report(tmp_path / "report.html")
    page.set_content((tmp_path / "report.html").read_text(encoding="utf-8"))


def type_in(page, row):
    for label in page.locator("kaiki-calculator label").all():
        value = str(row[label.locator("span").inner_text()])
        if label.locator("select").count():
            label.locator("select").select_option(value)
        else:
            label.locator("input").fill(value)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x * g + log(dose) + I(-z^2 / 2) + factor(grade):scale(z) + day", {}),
        ("event ~ center(x):sex + sqrt(dose) + factor(I(grade + 1)) + g", {"cluster": "clinic"}),
        ("y ~ 0 + town + time", {"se": "hc1", "alpha": 0.1}),
        ("visits ~ x + g + offset(log(dose))", {"family": "poisson"}),
    ],
)
def test_the_calculator_equals_predict(page, tmp_path, formula, options):
    fit, rows = kaiki.fit(formula, data(), **options), data().tail(2)
    open_report(page, fit, tmp_path)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    for row, expected in zip(rows.to_dicts(), fit.predict(rows).to_dicts(), strict=True):
        type_in(page, row)
        for name in list(OUTPUTS)[: 3 if formula.startswith("y") else 2]:
            wanted = [expected[key] for key in OUTPUTS[name]]
            np.testing.assert_allclose(figures(page, name), wanted, rtol=1e-10)
        assert notes(page) == []


def test_the_calculator_warns_where_predict_does(page, tmp_path):
    open_report(page, model("aliased"), tmp_path)
    row = {"x": 1.0, "twice": 1.0, "z": 0.0}
    type_in(page, row)
    expected = model("aliased").predict(pl.DataFrame(row))["prediction"]
    np.testing.assert_allclose(figures(page, "estimate"), expected)
    assert notes(page) == ["aliased"]

    open_report(page, model("a level is a cluster"), tmp_path)
    type_in(page, {"x": 0, "g": "a"})
    assert notes(page) == ["one_cluster"]
    assert figures(page, "estimate") and not figures(page, "confidence")

    open_report(page, model("separated"), tmp_path)
    type_in(page, {"x": 0, "rare": "rare"})
    assert notes(page) == ["not_estimable"]
