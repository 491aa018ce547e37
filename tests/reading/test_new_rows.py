"""Fitting on one file and predicting for another. All data are synthetic, and lie on a plane."""

from datetime import date, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

import kaiki

SHARES = [0.05, 0.4, 0.125, 0.3, 0.07, 0.35]


def reloaded(read, formula, data, **options):
    data = read.save(data, "fitted.csv") if isinstance(data, str) else data
    kaiki.fit(formula, data, **options).save(path := read.folder / "model.json")
    return kaiki.load(path)


def predicted(read, model, data, column="prediction", **options):
    data = read.save(data, "new.csv") if isinstance(data, str) else data
    return list(model.predict(data, **options)[column])


def workbook(read, rows, shown_as):
    with xlsxwriter.Workbook(path := read.folder / "book.xlsx") as saved:
        sheet, style = saved.add_worksheet(), saved.add_format({"num_format": shown_as})
        sheet.write_row(0, 0, ["y", "x"])
        for index, (y, x) in enumerate(rows, 1):
            sheet.write(index, 0, y)
            sheet.write(index, 1, x, style)
    return path


def test_a_percentage_is_the_same_in_every_format(read):
    rows = [(3 + 10 * x, x) for x in SHARES]
    text = read.save("y,x\n" + "".join(f"{y},{100 * x:g}%\n" for y, x in rows), "percent.csv")
    files = text, workbook(read, rows, "0.0%")
    for fitted in files:
        model = reloaded(read, "y ~ x", fitted)
        for new in files:
            assert predicted(read, model, new) == pytest.approx([y for y, _ in rows])
        assert predicted(read, model, {"x": [0.2, 20]}) == [pytest.approx(5), None]


def test_a_percentage_beside_a_fit_on_plain_numbers_gets_no_prediction(read):
    model = reloaded(read, "y ~ x", {"y": [3 + x for x in SHARES], "x": [100 * x for x in SHARES]})
    assert predicted(read, model, "x\n20%\n") == [None]


@pytest.mark.parametrize("in_workbook", [False, True])
def test_an_effect_is_told_per_percentage_point(read, in_workbook):
    rows = [(3 + 10 * x + noise, x) for x in SHARES for noise in (-0.1, 0.1)]
    text = read.save("y,x\n" + "".join(f"{y},{100 * x:g}%\n" for y, x in rows))
    shown = str(kaiki.fit("y ~ x", workbook(read, rows, "0%") if in_workbook else text, lang="en"))
    assert "percentage point more raises the prediction by 0.1000" in " ".join(shown.split())


def test_odds_are_per_percentage_point(read):
    rows = list(zip([0, 1, 0, 0, 1, 1], SHARES, strict=True))
    percent, plain = (
        kaiki.fit("y ~ x", read.save("y,x\n" + "".join(f"{y},{100 * x:g}{u}\n" for y, x in rows)))
        .coefficients()
        .row(1, named=True)
        for u in ("%", "")
    )
    assert percent["odds_ratio"] == pytest.approx(plain["odds_ratio"])
    assert percent["estimate"] == pytest.approx(100 * plain["estimate"])


def test_a_model_of_format_1_reads_cells_as_its_fit_did(read):
    """It was fitted on y = 3 + 2 × 25 + days / 1000, for 25% and with 41 as 2041."""
    model = kaiki.load(Path(__file__).parents[1] / "data" / "notation_v1.json")
    days = (date(2050, 1, 20) - date(1970, 1, 1)).days
    for cell in ("20%", "20"):
        found = predicted(read, model, f"rate,born\n{cell},20/01/50\n")
        assert found == pytest.approx([43 + days / 1000])
    frame, path = pd.DataFrame({"rate": [20.0], "born": [3653.0 + days]}), read.folder / "new.dta"
    pyreadstat.write_dta(frame, path, variable_format={"rate": "%tm", "born": "%td"})
    assert predicted(read, model, path) == pytest.approx([43 + days / 1000])


def test_hours_are_the_same_in_every_format(read):
    hours = [1.5, 9.25, 36, 23.5, 24, 50]
    model = reloaded(read, "y ~ x", workbook(read, [(2 * h, h / 24) for h in hours], "[h]:mm"))
    for new in ("x\n9:30\n", {"x": [timedelta(hours=9.5)]}, {"x": [time(9, 30)]}, {"x": 9.5}):
        assert predicted(read, model, new) == pytest.approx([19])
    model = reloaded(read, "y ~ x", {"y": hours, "x": [timedelta(hours=h) for h in hours]})
    assert predicted(read, model, "x\n30:00\n") == pytest.approx([30])


def test_the_decimal_mark_is_remembered(read, refused):
    model = reloaded(read, "y ~ x", "y;x\n2,5;1.250\n6;3.000\n9;4.500\n", decimal="comma")
    assert predicted(read, model, "x\n4.000\n") == pytest.approx([8])
    assert predicted(read, model, "x,other\n4.000,1.5\n") == pytest.approx([0.008])
    with refused("ambiguous_number"):
        predicted(read, model, "x,other\n4.000,1\n")
    with refused("ambiguous_number"):
        model.predict(at={"x": "4.000"})
    assert predicted(read, model, None, at={"x": "4.000"}, decimal="comma") == pytest.approx([8])


def test_the_order_and_century_of_dates_are_remembered(read):
    days = [date(1941, 1, 13), date(1955, 6, 2), date(1980, 3, 30)]
    text = "y,x\n" + "".join(f"{day.toordinal()},{day:%d/%m/%y}\n" for day in days)
    model = reloaded(read, "y ~ x", text)
    assert predicted(read, model, "x\n01/02/50\n") == pytest.approx([date(1950, 2, 1).toordinal()])


def test_the_options_for_cells_are_remembered(read):
    rows = [(g, t, x) for g in ("NA", "EU", "UK", "") for t in ("○", "") for x in (1, 2, -999)]
    effect = {"NA": 0, "EU": 10, "UK": 10, "": 20}
    text = "y,g,t,x\n" + "".join(f"{effect[g] + 3 * len(t) + x},{g},{t},{x}\n" for g, t, x in rows)
    options = {"keep_na": True, "missing": -999, "fill": "g=other", "merge": "g=EU,UK"}
    model = reloaded(read, "y ~ g + t + x", text, **options)
    new = pd.DataFrame({"g": ["NA", "UK", None, "EU"], "t": [None, "○", None, "○"], "x": 1})
    new.loc[3, "x"] = -999
    for data in (new, new.to_csv(index=False)):
        found = np.array(predicted(read, model, data), float)
        assert found == pytest.approx([1, 14, 21, np.nan], nan_ok=True)


def test_a_unit_is_dropped_only_if_the_fit_had_it(read):
    model = reloaded(read, "y ~ I(x)", "y,x\n0,1990年度\n5,1995年度\n20,2010年度\n")
    assert predicted(read, model, "x\n2000年度\n2000万\n") == [pytest.approx(10), None]
    assert predicted(read, model, None, at={"x": 2000}) == pytest.approx([10])


def test_every_row_gets_a_row_and_every_problem_a_note(read, refused):
    table = {"y": [1, 3, 4, 8, 9], "a": [1, 2, 3, 4, 6], "b": [1, 0, 2, 1, 5], "g": [*"uvuvu"]}
    model = kaiki.fit("y ~ a + b + g", table, lang="en")
    text = "memo,g,a,b\nfine,u,2,1\n# rush,u,2,1\nbad,w,不明,\nlong,u,2,1,0\nfar,u,70,90\n"
    given = [value is not None for value in predicted(read, model, text)]
    assert given == [True, True, False, False, True]
    *_, bad, long, far = predicted(read, model, text, "note")
    assert [bad.count(f"“{name}”") for name in "abg"] == [1, 1, 1]
    assert "more fields" in long
    assert far.count("outside the fitted range") == 2
    with refused("bad_cell", "不明"):
        model.predict(at={"a": "不明", "b": 1, "g": "u"})
