"""Codes for missing values, blanks that mean no, and merged levels. All data are synthetic."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import kaiki
from kaiki.data import Role, describe

AGES = [34, 51, 28, 45, 62, 39, 57, 23, 48, 66]


def saved(read, ending, **columns):
    frame, path = pl.DataFrame(columns, strict=False), read.folder / f"data.{ending}"
    writers = {"csv": frame.write_csv, "xlsx": frame.write_excel, "parquet": frame.write_parquet}
    pyreadstat.write_sav(frame, path) if ending == "sav" else writers[ending](path)
    return path


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "sav"])
@pytest.mark.parametrize("code", [-999, 9999, -200, 999.9, -9, -999.25])
def test_a_code_waits_for_an_option(read, refused, ending, code):
    path = saved(read, ending, x=[float(code), *AGES, code])
    with refused("missing_code", "“x”", f"--missing x={code}", "--keep-codes"):
        read(path)
    assert describe(read.source(path)).columns[0].problem.code == "missing_code"
    for column in ("x", ""):
        assert read(path, missing={column: [str(code)]}) == {"x": [None, *AGES, None]}
    assert read(path, keep_codes=True) == {"x": [code, *AGES, code]}
    assert read(path, where=f"x != {code}") == {"x": AGES}


def test_several_codes_are_named_together(read, refused):
    with refused("missing_code", "998, 999"):
        read.column([*AGES, 999, 998])
    with refused("missing_code", "-9, -8, -7"):
        read.column([*AGES, -7, -8, -9])


@pytest.mark.parametrize(
    ("form", "cell", "code"), [("{}%", "999%", "999"), ("19{}/1/5", "9999/12/31", "9999-12-31")]
)
def test_a_code_is_found_in_any_notation(read, refused, form, cell, code):
    cells = [*map(form.format, AGES), cell, cell]
    with refused("missing_code", f"x={code}"):
        read.column(cells)
    assert read.column(cells, missing={"x": [code]}) == [*read.column(cells[:-2]), None, None]


def test_a_code_may_not_pass_the_filter(read, refused):
    path = saved(read, "csv", y=range(12), age=[*AGES, 999, 999])
    with refused("missing_code", "“age”"):
        read(path, "y", where="age >= 60")
    assert read(path, "y", where="age < 30") == {"y": [2, 7]}
    assert read(path, "y", where="age >= 60", missing={"age": ["999"]}) == {"y": [4, 9]}


@pytest.mark.parametrize(
    "values",
    [
        [*AGES, 0, 0, 0],
        [*AGES, 99, 99],
        [*AGES, 999],
        [0, 1, 10, 0, 1, 10, 1000, 1000],
        [49, 99, 199, 149, 999, 999],
        [9.99, 19.99, 4.99, 14.99, 99.99, 99.99],
        [12, 30, 25, 18, 100, 100],
        [-10, -10, 5, 12, 30, 25],
        [-1, -1, 0, 1, 2, 3],
        [98, 128, 198, 298, 998, 998],
        [-80, 4, 25, 37] * 2,
        [-200, -200, 0, 900, 4000, 12_000, 30_000],
        [-100, -100, -5, 3, 8, 12, -9.5],
    ],
    ids=str,
)
def test_zeros_doses_prices_and_top_scores_are_no_codes(read, values):
    assert read.column(values) == values


def test_a_code_in_a_table_from_python_is_a_finding():
    frame = pd.DataFrame({"x": [-999, *AGES, -999], "y": np.arange(12.0) ** 2})
    assert "missing_code" in [
        each["code"] for each in kaiki.fit("y ~ x", frame).to_dict()["findings"]
    ]
    for missing in (-999, "x=-999", {"x": [-999.0]}):
        assert kaiki.fit("y ~ x", frame, missing=missing).to_dict()["rows"]["used"] == 10


def test_a_declared_value_is_missing_however_it_is_written(read):
    assert read.column(["-999.0", "5", "－９９９", "n.d."], missing={"x": ["-999", "N.D."]}) == [
        *(None, 5, None, None)
    ]
    assert read.column(["5%", "999", "7%"], missing={"": ["999"]}) == [0.05, None, 0.07]
    assert read.column(["a", "不明", "b"], missing={"": ["不明"]}) == ["a", None, "b"]


def labelled(read):
    path = read.folder / "survey.sav"
    pyreadstat.write_sav(
        pl.DataFrame(
            {
                "age": [*AGES[:5], 99],
                "school": [0.0, 9, 12, 12, 16, 9],
                "liking": [1.0, 2, 4, 4, 2, 1],
                "city": [1, 2, 3, None, 2, 1],
            }
        ),
        path,
        variable_value_labels={
            "age": {99: "無回答"},
            "school": {0: "none", 9: "9", 12: "12", 16: "16"},
            "liking": {1: "poor", 2: "fair", 4: "good"},
            "city": {1: "1東京", 2: "2大阪", 3: "3福岡"},
        },
    )
    return path


def test_a_code_labelled_as_no_answer(read, refused):
    with refused("missing_code", "99 = 無回答"):
        read(labelled(read), "age")
    for value in ("99", "無回答"):
        assert read(labelled(read), "age", missing={"age": [value]}) == {"age": [*AGES[:5], None]}


def test_labelled_numbers_are_numbers_where_they_are_meant_so(read):
    path = labelled(read)
    assert read(path, "school") == {"school": [0, 9, 12, 12, 16, 9]}
    assert read(path, "liking")["liking"][:3] == ["poor", "fair", "good"]
    assert read(path, "liking", role=Role.SCORE)["liking"][:3] == [1, 2, 4]
    options = {"fill": {"city": "2大阪"}, "merge": {"city": [["1", "3"]]}}
    assert read(path, "city", **options)["city"][:4] == ["1東京", "2大阪", "1東京", "2大阪"]
    for where in ("liking >= 'fair'", "liking > 1"):
        assert read.table(path, "school", where=where).rows.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "sav"])
def test_ticks_and_lone_words(read, refused, ending):
    path = saved(
        read,
        ending,
        x=AGES[:4],
        tick=["○", None, "〇", "○"],
        word=["済", None] * 2,
        one=[1, None] * 2,
    )
    column = read.table(path, "tick").columns["tick"]
    assert (column.levels, column.codes.tolist()) == (("(blank)", "○"), [1, 0, 1, 1])
    for where, rows in {"tick = '○'": [0, 2, 3], "tick != '○'": [1], "tick is null": [1]}.items():
        assert read.table(path, "x", where=where).rows.tolist() == rows
    for name in ("word", "one"):
        with refused("ambiguous_blank", f"--fill {name}="):
            read(path, name)
    assert read(path, "word", "one", fill={"word": "未", "one": "0"}) == {
        "word": ["済", "未"] * 2,
        "one": [1, 0] * 2,
    }


def test_a_tick_is_the_event(read):
    path = saved(read, "csv", x=AGES, bought=["✓", None, None, "✓", None] * 2)
    result = kaiki.fit("bought ~ x", path).to_dict()
    assert (result["outcome"]["event"], result["rows"]["used"]) == ("✓", 10)


def test_levels_are_merged_under_the_first_name(read, refused):
    cells = ["north", "East", "east", "east", "west", "south"]
    merge = {"x": [["north", "east"], ["south", "west"]]}
    assert read.column(cells, merge=merge) == ["north"] * 4 + ["south"] * 2
    assert read.column([4, 6, 8], merge={"x": [["4", "6"]]}) == ["4", "4", "8"]
    with refused("unknown_level", "nort", "west"):
        read.column(cells, merge={"x": [["nort", "east"]]})
    with refused("bad_option", "--merge"):
        read.column([4, 6, 8], merge={"x": [["4", "6"]]}, role=Role.NUMBER)


@pytest.mark.parametrize(
    "options",
    [{"merge": "g=a"}, {"merge": ["g=a,b", "g=b,c"]}, {"merge": "a,b"}, {"fill": "g="}],
    ids=str,
)
def test_options_that_say_too_little_are_refused(refused, options):
    with refused("bad_option"):
        kaiki.fit("y ~ g", {"y": AGES[:6], "g": [*"abcabc"]}, **options)


def test_a_constant_outcome_names_the_predictor_that_took_the_other_rows(refused):
    with refused("constant_outcome", "“onset” (3)"):
        kaiki.fit("y ~ onset", {"y": [0, 0, 0, 1, 1, 1], "onset": [3, 5, 4, None, None, None]})


def test_a_blank_is_filled_with_a_number_whatever_the_mark(read):
    assert read.column(["1,25", "", "3,5"], ";", fill={"x": "0.5"}) == [1.25, 0.5, 3.5]
