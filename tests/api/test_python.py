"""The Python interface."""

import re
from copy import deepcopy
from datetime import date
from importlib.metadata import version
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
        ({"counts": np.ones(189)}, "name of a column"),
        ({"family": np.ones(2)}, "Choose from"),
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


def test_a_term_with_more_levels_than_clusters_says_why_it_has_no_test():
    model = kaiki.fit("bwt ~ factor(ftv) + age", kaiki.examples.path("birthwt"), cluster="race")
    assert "no_robust_test" in model.findings()["code"].to_list()


@pytest.mark.parametrize("path", [None, 5, b"m.json", "a\0.json"])
def test_what_is_no_path_is_refused(model, path):
    for call in (kaiki.load, model.save, model.report, model.save_residuals):
        assert refusal(call, path).code == "bad_option"


def test_a_model_is_not_saved_over_another_kind_of_file(model, cli, folder):
    before = (folder / "drinks.csv").read_bytes()
    assert refusal(model.save, "drinks.csv").code == "unknown_format"
    cli("fit", "birthwt.csv", FORMULA, "--save", "drinks.csv").refused("unknown_format")
    assert (folder / "drinks.csv").read_bytes() == before


def test_a_model_can_be_copied(model):
    assert deepcopy(model).to_dict() == model.to_dict()


def test_values_for_a_prediction_given_in_other_ways(model):
    assert model.predict(at=pd.Series(ROW)).equals(model.predict(ROW))
    assert "predict({'age'" in str(refusal(model.predict, **ROW))
    assert refusal(model.predict, "birthwt.csv", at={"age": [20]}).code == "bad_option"
    for data in (None, "birthwt.csv"):
        assert "the one number 20.3." in model.predictions(data, at=ROW | {"age": "20,30"}).text()


def test_predictions_are_written_whatever_the_other_columns_hold(model):
    new = pd.DataFrame([ROW]).assign(band=pd.cut([1], [0, 2]), wait=pd.to_timedelta([1], "D"))
    for name, read in (("out.csv", pl.read_csv), ("out.parquet", pl.read_parquet)):
        model.predictions(new).report(name)
        assert read(name)["band"].to_list() == ["(0, 2]"]


def test_a_level_of_an_equation_that_no_row_has_is_pointed_out():
    equation = kaiki.equation("lwt + race[othr] + race[White]")
    (finding,) = equation.predictions("birthwt.csv").to_dict()["findings"]
    assert finding["code"] == "absent_level"
    assert "race[othr]" in finding["message"] and "White" not in finding["message"]
    assert not equation.predictions(ROW).to_dict()["findings"]


@pytest.mark.parametrize(
    ("formula", "options", "says"),
    [
        (FORMULA, {}, "The odds for smoke = 1 are 2.870 times those for smoke = 0."),
        (FORMULA, {"per": {"smoke": 0.5}}, "An increase of 0.5 multiplies"),
        ("bwt ~ smoke", {}, "The prediction for smoke = 1 is 283.8 lower than for smoke = 0."),
        ("bwt ~ 0 + race", {}, "not of whether its levels differ"),
        ("bwt ~ day", {}, "Dates are counted in days"),
    ],
)
def test_a_term_is_explained_in_its_own_units(formula, options, says):
    data = pl.read_csv("birthwt.csv").with_columns(day=pl.col("lwt").cast(pl.Date))
    assert says in " ".join(str(kaiki.fit(formula, data, **options)).split())


def test_influential_rows_that_coincide_share_a_label():
    model = kaiki.fit("y ~ x", {"x": [*range(20), 30, 30], "y": [*range(20), 5, 5.01]})
    assert "21, 22" in [text.get_text() for text in model.plot("influence").axes[0].texts]


def test_an_output_does_not_join_the_folder_that_is_the_data(tmp_path):
    (parts := tmp_path / "parts").mkdir()
    (parts / "1.csv").write_bytes(kaiki.examples.path("birthwt").read_bytes())
    model = kaiki.fit("low ~ age", parts)
    with pytest.raises(kaiki.KaikiError) as caught:
        model.predictions(parts).report(parts / "scored.csv")
    assert caught.value.code == "overwrites_input"
    model.report(parts / "report.html")
    assert kaiki.fit("low ~ age", parts).to_dict()["rows"]["used"] == 189


def test_the_version_is_that_of_the_package():
    assert kaiki.__version__ == version("kaiki")


def test_a_time_outside_the_fitted_range_is_noted_with_times():
    times = np.datetime64("2024-03-01T09:30") + np.arange(6) * np.timedelta64(1, "h")
    model = kaiki.fit("y ~ at", {"y": [1, 3, 2, 5, 4, 7], "at": times})
    note = model.predict({"at": times[:1] - np.timedelta64(1, "D")})["note"][0]
    assert "2024-03-01 09:30:00 to 2024-03-01 14:30:00" in note
