"""The Python interface."""

import re
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from reference.results import refusal

import kaiki
from kaiki.api.keywords import pairs

FORMULA = "low ~ age + lwt + race + smoke"
ROW = {"age": 25, "lwt": 120, "race": "white", "smoke": 1}
FIGURES = ["prediction", "conf_low", "conf_high", "pred_low", "pred_high", "note"]


@pytest.fixture
def model():
    return kaiki.fit(FORMULA, "birthwt.csv")


@pytest.mark.parametrize(
    ("read", "kind"),
    [
        (Path, pl.DataFrame),
        (pl.read_csv, pl.DataFrame),
        (lambda path: pa.table(pl.read_csv(path)), pl.DataFrame),
        (pd.read_csv, pd.DataFrame),
    ],
)
def test_tables_are_of_the_kind_that_came_in_with_the_names_of_the_json(read, kind):
    options = {"crude": True, "margins": True, "validate": True, "resamples": 5}
    model = kaiki.fit("bwt ~ age + race", read("birthwt.csv"), **options)
    record = model.to_dict()
    expected = {name: record[name] for name in ("coefficients", "term_tests", "anova", "crude")}
    expected["marginal_effects"] = record["marginal_effects"]
    expected |= {"summary": [record["model"]], "validation": record["validation"]["measures"]}
    for name, rows in expected.items():
        table = getattr(model, name)()
        assert isinstance(table, kind)
        assert (list(table.columns), len(table)) == (list(rows[0]), len(rows))
    for table in (model.residuals(), model.findings(), model.predict(ROW)):
        assert isinstance(table, kind)


def test_results_describe_the_data_as_it_was():
    data = pd.read_csv("birthwt.csv").astype({"lwt": float})
    model, expected = kaiki.fit(FORMULA, data), kaiki.fit(FORMULA, data).to_dict()
    data.loc[:, "lwt"] = 0.0
    assert model.to_dict() == expected


def test_residuals_name_the_rows_used(folder):
    model = kaiki.fit("y ~ x", {"x": [1, 2, None, 4, 5], "y": [1.0, 3, 2, 4, 7]})
    rows = model.residuals()
    assert rows["row"].to_list() == [1, 2, 4, 5]
    assert (rows["fitted"] + rows["residual"]).to_list() == pytest.approx([1, 3, 4, 7])
    model.save_residuals("rows.parquet")
    assert pl.read_parquet("rows.parquet").equals(rows)


def test_predictions_stand_beside_a_pandas_table(model):
    new = pd.DataFrame([ROW, ROW | {"race": "green"}, ROW], index=["b", "a", "b"])
    new["prediction"] = "old"
    out = model.predict(new)
    assert list(out.columns) == [*ROW, "prediction_input", *FIGURES]
    assert list(out.index) == ["b", "a", "b"]
    assert out["prediction"].isna().tolist() == out["note"].notna().tolist() == [False, True, False]
    assert out["prediction"].iloc[0] == pytest.approx(model.predict(ROW)["prediction"][0])
    assert list(new.columns) == [*ROW, "prediction"]
    assert list(model.predict(new, where="race = 'green'").index) == ["a"]


def test_a_file_in_many_pieces_is_predicted_as_a_table_is(model, folder):
    new = pl.concat([pl.read_csv("birthwt.csv")] * 10).with_row_index("id")
    new.write_csv("new.csv")
    result = model.predictions("new.csv", memory="1MB")
    result.report("out.parquet")
    expected = model.predict(new)["prediction"].to_numpy()
    for table in (pl.read_parquet("out.parquet"), result.table()):
        np.testing.assert_allclose(table["prediction"].to_numpy(), expected, rtol=1e-12)
        assert table["id"].cast(int).to_list() == list(range(len(new)))
    assert "1,890" in str(result)


def test_alpha_widens_an_interval(model):
    usual, wide = model.predict(ROW), model.predict(at=ROW, alpha=0.01)
    assert wide["conf_low"][0] < usual["conf_low"][0] < usual["prediction"][0]
    assert wide["prediction"][0] == usual["prediction"][0]


def test_a_loaded_model_gives_what_the_fitted_one_does(model):
    model.save("m.json")
    loaded = kaiki.load("m.json")
    assert loaded.inputs == list(ROW)
    assert loaded.coefficients().equals(model.coefficients())
    assert loaded.summary().equals(model.summary())
    assert loaded.predict(ROW).equals(model.predict(ROW))
    assert repr(loaded) == repr(model)
    assert loaded.explain(ROW) == model.explain(ROW)
    assert "race" in loaded._repr_html_()
    assert refusal(loaded.explain).code == "no_data"


def test_options_may_be_numpy_values():
    kaiki.fit(FORMULA, "birthwt.csv", alpha=np.float64(0.1), firth=np.int64(1)).save("m.json")
    assert kaiki.load("m.json").to_dict()["inference"]["firth"] is True


def test_one_row_of_pandas_and_a_date_can_be_predicted(model):
    assert model.predict(pd.Series(ROW)).equals(model.predict(ROW))
    days = [date(2020, 1, day) for day in (1, 2, 3, 4)]
    trend = kaiki.fit("y ~ day", {"day": days, "y": [1, 3, 5, 7]})
    assert trend.predict(at={"day": "2020-01-06"})["prediction"][0] == pytest.approx(11)


def test_a_model_never_overwrites_its_data(model, folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    for write in (model.save, model.report, model.save_residuals):
        assert refusal(write, folder / "birthwt.csv").code == "overwrites_input"


def test_a_comparison_takes_models_in_either_order_or_formulas(model):
    smaller = kaiki.fit("low ~ age + lwt + smoke", "birthwt.csv")
    by_formula = kaiki.compare("low ~ age + lwt + smoke", FORMULA, "birthwt.csv")
    race = model.term_tests().row(2, named=True)
    for result in (kaiki.compare(smaller, model), kaiki.compare(model, smaller), by_formula):
        assert (result.statistic, result.df) == (pytest.approx(race["statistic"]), 2)
    assert by_formula.models()["df_residual"].to_list() == [185, 183]
    assert "significantly better" in repr(by_formula)
    assert refusal(kaiki.compare, smaller, model, alpha=0.1).code == "conflicting_options"
    assert refusal(kaiki.compare, smaller, FORMULA).code == "bad_option"


def test_a_model_shows_itself(model):
    assert "race[white]" in repr(model)
    assert "Hosmer-Lemeshow" in str(model)
    assert "<table" in model._repr_html_()
    assert repr(model.explain()) == str(model.explain())
    assert "逸脱度" in model.explain(lang="ja")
    assert model.plot("roc").axes


def test_lang_holds_for_results_and_refusals():
    model = kaiki.fit(FORMULA, "birthwt.csv", lang="ja")
    assert "オッズ比" in repr(model)
    assert "カテゴリ" in model.predict(ROW | {"race": "green"})["note"][0]
    assert "列" in str(refusal(model.predict, {"age": 1}))
    assert "列" in str(refusal(kaiki.fit, "low ~ agee", "birthwt.csv", lang="ja"))
    assert "column" in str(refusal(kaiki.fit, "low ~ agee", "birthwt.csv"))


@pytest.mark.parametrize("data", ["birthwt.csv", Path("birthwt.csv"), {"low": [0, 1]}])
def test_data_and_formula_swapped(data):
    assert "wrong way round" in str(refusal(kaiki.fit, data, FORMULA))


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"alpah": 0.1}, "Did you mean alpha?"),
        ({"method": "best"}, "no option “method”"),
        ({"firth": "no"}, "True or False"),
        ({"where": 5}, "must be text"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"lang": "fr"}, "en, ja"),
        ({"per": "lwt=ten"}, "needs a number"),
        ({"reference": ["race=white", "race=black"]}, "once for each name"),
    ],
)
def test_a_bad_option_is_refused(options, says):
    error = refusal(kaiki.fit, FORMULA, "birthwt.csv", **options)
    assert (error.code, says in str(error)) == ("bad_option", True)


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        (" sex = male ", "sex", "male"),
        ("性別＝男性", "性別", "男性"),
        ("age=>=65", "age", ">=65"),
        ("sex (1=male)=1", "sex (1=male)", "1"),
        ("`a``b=c`=1", "a`b=c", "1"),
        ("a(=(b)", "a(", "(b)"),
    ],
)
def test_names_and_values(text, name, value):
    assert pairs("at", text) == {name: value}


def test_the_manual_runs():
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_repr_says_that_a_caret_is_no_power():
    model = kaiki.fit("bwt ~ age + age^2", kaiki.examples.path("birthwt"), lang="en")
    assert "I(age^2)" in repr(model)


def test_a_term_with_more_levels_than_clusters_says_why_it_has_no_test():
    model = kaiki.fit("bwt ~ factor(ftv) + age", kaiki.examples.path("birthwt"), cluster="race")
    assert "no_robust_test" in model.findings()["code"].to_list()
