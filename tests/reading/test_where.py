"""Choosing rows. All data are synthetic."""

import operator
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from kaiki.data import describe

FILTERED = """id,気温(℃),area,day,ok,w
007,"1,5",South,2024-01-01,TRUE,60
8,"2,5",south,2024-02-01,FALSE,64 kg
9,,South,2024-03-01,TRUE,62
10,4,North,2024-04-01,FALSE,63
"""


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("`気温(℃)` > 2", [1, 3]),
        ("AREA != 'south'", [3]),
        ("day >= '2024-03-01'", [2, 3]),
        ("extract(month from day) = 2", [1]),
        ("ok", [0, 2]),
        ("ok = 1", [0, 2]),
        ("ok = 'TRUE'", [0, 2]),
        ("id = '007'", [0]),
        ("id like '00%'", [0]),
        ("id in (8, 9) and id > 8.5", [2]),
        ("w != '64 kg'", [0, 2, 3]),
        ("w != '64 kg' and w > 61", [2, 3]),
        ("coalesce(w, '') != '64 kg' and not ok", [3]),
        ("7 < id < 10", [1, 2]),
        ("10 > id >= 8 or id = 7", [0, 1, 2]),
        ("id >= '9'", [2, 3]),
        ("ＩＤ ≧ ９ and id ≠ １０", [2]),
        ("（id ＜ 8） or area ＝ ’North’", [0, 3]),
        ("(id > 7) & (id < 10)", [1, 2]),
        ("id not between 8 and 9", [0, 3]),
        ("id not in (8, 9) and area not like 'N%'", [0]),
        ("(id + 1) / 2 > 4.5 and id % 2 = 0", [3]),
        ("id > -1 and not not ok = true", [0, 2]),
        ("`気温(℃)` is null", [2]),
        ("w is not null and id < 9", [0, 1]),
        ("day >= 2024/3/1", [2, 3]),
        ("day = '2024/2/1'", [1]),
        ("day in (2024-01-01, date '2024-04-01')", [0, 3]),
        ("day - date '2024-01-01' > 40", [2, 3]),
        ("case when ok then id else 0 end > 7", [2]),
        ("lower(area) = 'south' and length(id) = 1", [1, 2]),
    ],
)
def test_where(read, where, rows):
    assert read.table(FILTERED, "id", where=where).rows.tolist() == rows


@pytest.mark.parametrize(
    ("where", "code"),
    [
        ("id >", "bad_where"),
        ("id + 1", "bad_where"),
        ("row_number() over () > 1", "bad_where"),
        ("id in (select id from read_csv('data.csv'))", "bad_where"),
        ("aera = 'x'", "unknown_column"),
        ("id > 99", "no_rows"),
        ("w > 61", "bad_cell"),
        ("coalesce(w, 0) > 61", "bad_cell"),
        ("id > avg(id)", "bad_where"),
        ("count(*) > 1", "bad_where"),
        ("area >= 'South'", "bad_where"),
        ("day > '01/02/2024'", "bad_where"),
        ("day > 2024", "bad_where"),
        ("id > 'eight'", "bad_where"),
        ("id > day", "bad_where"),
        ("id > 8%", "bad_where"),
        ("7 < id > 8", "bad_where"),
        ("id > 7 -- or not", "bad_where"),
        ("(" * 60 + "id > 7" + ")" * 60, "bad_where"),
    ],
)
def test_where_is_refused(read, refused, where, code):
    with refused(code):
        read(FILTERED, "id", where=where)


def test_describing_columns_shows_a_refusal_instead_of_failing(read):
    found = {column.name: column for column in describe(read.source(FILTERED)).columns}
    heat, day, area = found["気温(℃)"], found["day"], found["area"]
    assert (heat.kind, heat.missing, heat.minimum, heat.maximum) == ("number", 1, 1.5, 4)
    assert (day.kind, day.minimum) == ("date", "2024-01-01")
    assert [(level.label, level.count) for level in area.levels] == [("South", 3), ("North", 1)]
    assert [finding.code for finding in area.findings] == ["merged_levels"]
    assert found["w"].problem.code == "bad_cell"


DAYS = [date(2024, 3, 20) + timedelta(3 * i) for i in range(12)]
SIGNS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne, ">": operator.gt}
DATED = {
    "slashes": lambda read: "x,day\n" + "".join(f"1,{d:%Y}/{d.month}/{d.day}\n" for d in DAYS),
    "day first": lambda read: "x,day\n" + "".join(f"1,{d:%d/%m/%y}\n" for d in DAYS[1:] + DAYS[:1]),
    "era": lambda read: "x,day\n" + "".join(f"1,令和6年{d.month}月{d.day}日\n" for d in DAYS),
    "zone": lambda read: "x,day\n" + "".join(f"1,{d}T00:00:00+09:00\n" for d in DAYS),
    "dates": lambda read: {"x": 1, "day": DAYS},
    "pandas in a zone": lambda read: pd.DataFrame(
        {"x": 1, "day": pd.to_datetime(DAYS).tz_localize("Asia/Tokyo")}
    ),
    "polars in a zone": lambda read: pl.DataFrame({"x": 1, "day": DAYS}).with_columns(
        pl.col("day").cast(pl.Datetime).dt.replace_time_zone("America/Lima")
    ),
    "text in pandas": lambda read: pd.DataFrame({"x": 1, "day": list(map(str, DAYS))}),
}


@pytest.mark.parametrize("way", DATED)
def test_dates_are_compared_as_dates_in_their_own_zone(read, way):
    for sign, holds in SIGNS.items():
        table = read.table(
            DATED[way](read), "x", where=f"day {sign} '2024-04-01'", date_order="dmy"
        )
        assert table.n_rows == sum(holds(day, date(2024, 4, 1)) for day in DAYS)


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame])
def test_numbers_are_compared_at_their_own_precision(read, make):
    table = make({"dose": np.float32([0.1, 0.2, 0.3]), "id": np.arange(3) + 10**17})
    for where, rows in {
        "dose <= 0.2": [0, 1],
        "dose in (0.1, '0.3')": [0, 2],
        "id != 100000000000000001": [0, 2],
        "id > 100000000000000001": [2],
    }.items():
        assert read.table(table, "dose", where=where).rows.tolist() == rows


def test_only_a_declared_order_is_an_order(read, refused):
    grades = pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True)
    (frame := pd.DataFrame({"grade": grades})).to_parquet(path := read.folder / "grades.parquet")
    for data in (
        frame,
        path,
        pl.DataFrame({"grade": list(grades)}).cast(pl.Enum(grades.categories)),
    ):
        assert read(data, where="grade >= 'mid'") == {"grade": ["high", "mid"]}
        with refused("bad_where", "low, mid, high"):
            read(data, where="grade >= 'medium'")
    with refused("bad_where", "no order"):
        read(frame.astype(str).astype("category"), where="grade >= 'mid'")


def test_a_literal_has_the_unit_of_its_column(read, refused):
    text = "rate,start,year\n15%,9:30,1990年度\n25%,13:00,2000年度\n35%,8:05,2010年度\n"
    for where in (
        "rate < 20%",
        "rate < 0.2",
        "'9:00' < start <= 9:30",
        "year < 2000",
        "year = 1990",
    ):
        assert read.table(text, "rate", where=where).rows.tolist() == [0]
    with refused("bad_where", "0.125 or 12.5%"):
        read(text, where="rate > 12.5")


def test_the_filter_sees_the_table_after_the_other_options(read):
    text = "g,x\na,1\nb,-999\nc,3\n,4\n"
    options = {"missing": {"x": ["-999"]}, "fill": {"g": "d"}, "merge": {"g": [["a", "c"]]}}
    assert read(text, where="x < 4", **options) == {"g": ["a", "a"], "x": [1, 3]}
    assert read(text, "x", where="g in ('a', 'd')", **options) == {"x": [1, 3, 4]}
