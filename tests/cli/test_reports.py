"""What the terminal shows."""

import re

import numpy as np
import polars as pl
import pytest
from rich.cells import cell_len

import kaiki
from kaiki.render.terminal import to_text

DRINKS = ("fit", "drinks.csv", "購入 ~ 性別 + 気温(℃) + 購入時間", "--reference", "性別=男性")
TERMS = "age + lwt + race + smoke"
rng = np.random.default_rng(1)
x, z, noise = rng.normal(size=(3, 60))
HARD = pl.DataFrame(
    {
        "x": x,
        "z": z,
        "twice": 2 * x,
        "y": x + noise,
        "exact": 1 + 2 * x,
        "b": (x + noise > 0) * 1,
        "sure": (x + noise > 1) * 1,
        "share": 1 / (1 + np.exp(-x - noise)),
        "k": rng.integers(0, 6, 60),
        "n": rng.integers(6, 9, 60),
        "g": np.arange(60) % 12,
    }
)
# The formula, the options, and what must be said.
CASES = [
    ("b ~ sure + z", {}, "Quasi-complete separation"),
    ("b ~ sure + z", {"firth": True}, "penalised profile likelihood"),
    ("y ~ x + twice + z", {}, "twice has no estimate, because it can be calculated exactly from x"),
    ("exact ~ x", {}, "fits every row exactly"),
    ("y ~ 0 + x", {}, "Uncentred R²"),
    ("y ~ 1", {}, "only an intercept"),
    ("y ~ x * z", {"se": "hc3", "crude": True, "margins": True}, "Wald F test"),
    ("b ~ x", {"cluster": "g"}, "12 clusters of g"),
    ("b ~ x", {"counts": "n", "cutoff": 0.3}, "Classification at the cut-off 0.3"),
    ("k ~ x", {"trials": "n", "ci": "profile", "per": {"x": 2}}, "k out of n trials"),
    ("share ~ x", {"family": "logistic"}, "quasi-binomial"),
    ("y ~ x", {"weights": "n", "validate": True, "resamples": 20}, "Corrected by bootstrap"),
]


def said(result, full=False):
    return " ".join(result.text(full=full).split())


def test_a_linear_fit(cli):
    done = cli("fit", "height_weight.csv", "体重 ~ 身長")
    for part in (
        "Rows used 7 of 7",
        "体重 = -54.41 + 0.7253 × 身長",
        "身長 0.7253 0.1880 3.858 0.01191 [0.2420, 1.209]",
        "is 2.571 (df = 5)",
        "身長 Significant: the null hypothesis is rejected (p = 0.01191)",
        "0.7485 0.6982 5.546 47.49 47.33",
        "Regression 1 457.7 457.7 14.88 0.01191",
    ):
        assert part in done.text
    assert len(done.out.splitlines()) < 45


def test_the_verdict_follows_alpha(cli):
    text = cli("fit", "height_weight.csv", "体重 ~ 身長", "--alpha", "0.01").text
    assert "Not significant: the null hypothesis is not rejected" in text
    assert "not that there is no relation" in text
    assert "4.032" in text


def test_a_logistic_fit(cli):
    text = cli(*DRINKS).text
    for part in (
        "Event 購入 = あり",
        "Reference levels 性別 = 男性",
        "The odds for 女性 are 10.57 times those for 男性",
        "Whole model 101.8 3",
        "Hosmer-Lemeshow test: χ² = 4.684, df = 8",
    ):
        assert part in text
    assert "Sensitivity" not in text
    assert "Sensitivity" in cli(*DRINKS, "--full").text
    assert "| 性別[女性] | 2.358 |" in cli(*DRINKS, "--format", "markdown").text


@pytest.mark.parametrize(("formula", "options", "part"), CASES)
def test_hard_cases_are_named_and_fit_the_screen_in_japanese(formula, options, part):
    model = kaiki.fit(formula, HARD, **options)
    assert part in said(model)
    for full in (False, True):
        japanese = to_text(model.document(full=full), "ja", 80)
        assert max(map(cell_len, japanese.splitlines())) <= 80
        assert not re.search(r"\b(the|of|is|nan|None)\b", japanese)


@pytest.mark.parametrize("method", ["forward", "backward", "stepwise", "backward-stepwise", "best"])
def test_a_selection_says_how_and_warns(cli, method):
    text = cli("select", "birthwt.csv", f"low ~ {TERMS}", "--method", method).text
    assert re.search("Chosen lwt, race, smoke Left out age Why it stopped .* 225.01", text)
    assert "the p-values are too small" in text


def test_a_long_search_and_a_wide_factor_are_cut_short():
    random = np.random.default_rng(2)
    data = {f"v{at}": random.normal(size=900) for at in range(32)}
    model = kaiki.select("v0 ~ .", data, method="backward")
    assert said(model).count("dropped") == len(model.selection.steps)
    assert len(str(model).splitlines()) < 130 < len(model.text().splitlines())

    wide = kaiki.fit("v0 ~ factor(g) + v1", data | {"g": np.arange(900) % 300})
    assert re.search(r"factor\(g\)\[5\] [^f]* v1 .* Rows not shown: 294", said(wide))
    assert "factor(g)[299]" in said(wide, full=True)


def test_slight_departures_in_many_rows_raise_no_warning():
    random = np.random.default_rng(3)
    x = random.normal(size=300_000)
    logit = x + 0.04 * x**2
    data = {"x": x, "b": random.random(len(x)) < 1 / (1 + np.exp(-logit))}
    model = kaiki.fit("b ~ x", data)
    assert model.hosmer_lemeshow().p_value < 0.001
    assert "the gaps are small" in said(model)
    assert "Warning" not in said(model)


def test_an_odds_ratio_near_one_can_be_read():
    text = said(kaiki.fit("b ~ yen", HARD.with_columns(yen=pl.col("x") * 1e6)))
    assert re.search(r"multiplies the odds by 1\.00000\d\d\.", text)
    assert "`per`" in text


def test_names_stay_text_and_the_advice_is_a_formula():
    data = {"[red]": x, "{0}": z, "y": x**2 + noise / 10}
    text = said(kaiki.fit("y ~ `[red]` + `{0}`", data))
    assert "[red] " in text
    assert "{0} " in text
    advice = re.search(r"as in (I\(.*?\)),", text)[1]
    assert kaiki.fit(f"y ~ {advice}", data).summary()["r_squared"][0] > 0.9


def test_a_comparison_and_a_prediction_name_the_reference_levels(tmp_path):
    data, white = kaiki.examples.path("birthwt"), {"race": "white"}
    comparison = kaiki.compare("low ~ age", "low ~ age + race", data, reference=white)
    assert comparison.to_dict()["references"] == white
    kaiki.fit("low ~ age + race", data, reference=white).save(tmp_path / "model.json")
    prediction = kaiki.load(tmp_path / "model.json").predictions({"age": 20, "race": "black"})
    for result in (comparison, prediction):
        assert re.search(r"Reference levels +race = white", result.text(lang="en"))
    assert "reference (race = white)" in prediction.explain(lang="en")
    assert "Reference" not in kaiki.fit("low ~ age", data).predictions({"age": 20}).text(lang="en")
