"""Numbers, dates and levels as they are typed. All data are synthetic."""

from contextlib import suppress
from datetime import date

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kaiki.data import Role, open_source
from kaiki.errors import KaikiError

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def day(*parts):
    return (date(*parts) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["5,382", "966", "1,234,567.5"], [5382, 966, 1234567.5]),
        (["5,382", "27,3"], [5.382, 27.3]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1.234.567", "2.000"], [1234567, 2000]),
        (["25.461", "28.972"], [25.461, 28.972]),
        (["1\xa0234,5", "12 000"], [1234.5, 12000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["１，２３４．５", "　７　"], [1234.5, 7]),
        (["−1", "▲2", "△ 3", "－4", "+5"], [-1, -2, -3, -4, 5]),
        (["12.5%", "7 ％", "0"], [0.125, 0.07, 0]),
        (["$1,200", "-$5", "$-6", "7"], [1200, -5, -6, 7]),
        (["$1,200.50", "($38.00)", "$ (5)"], [1200.5, -38, -5]),
        (["￥1,200", "¥30"], [1200, 30]),
        (["1,200円", "30円"], [1200, 30]),
        (["1,5E+03", "2"], [1500, 2]),
        (["1", "", "NA", "NaN", "#N/A", "?", "-", ".", "...", "…", "***"], [1] + [None] * 10),
        (["1,5", " - ", "n/a", "inf"], [1.5, None, None, np.inf]),
    ],
)
def test_numbers(read, cells, expected):
    assert read.column(cells) == expected


@pytest.mark.parametrize("stray", ["64 kg", "10²", "①", "<5", "1 2", "1,2,3", "--5", "None", "4+"])
def test_a_stray_cell_is_refused_with_its_line(read, refused, stray):
    with refused("bad_cell", "“x”", stray, "line 4", "factor(x)"):
        read.column(["1", "2", stray, "3"])


@pytest.mark.parametrize(
    "cells",
    [
        ["50%", "20%", "0.5"],
        ["$5", "$6", "€7"],
        ["(1.5)", "(2.5)", "(3)", "4"],
        ["1.5-", "2.5-", "3"],
        ["1.5", "2.5", "3,5"],
        ["0", "1", *["unknown"] * 9],
        [f"{60 + i} kg" for i in range(7)],
    ],
)
def test_cells_that_disagree_never_become_a_factor(read, refused, cells):
    with refused("bad_cell"):
        read.column(cells)


@pytest.mark.parametrize(
    ("cells", "separator", "as_point", "as_comma"),
    [(["1,234", "5"], ";", 1234, 1.234), (["1.234", "2,5"], ",", None, 1234)],
)
def test_an_ambiguous_mark_waits_for_the_option(
    read, refused, cells, separator, as_point, as_comma
):
    with refused("ambiguous_number", cells[0], "line 2", "--decimal"):
        read.column(cells, separator)
    assert read.column(cells, separator, decimal="comma")[0] == as_comma
    if as_point:
        assert read.column(cells, separator, decimal="point")[0] == as_point


def test_one_slip_does_not_turn_thousands_into_decimals(read, refused):
    with refused("ambiguous_number", "1,23"):
        read.column(["1,234"] * 80 + ["1,23"])


@pytest.mark.parametrize("other", ["1", "1,5", "1.000,5"])
def test_the_rest_of_the_file_casts_doubt_on_a_lone_point(read, refused, other):
    text = f"a;b\n{other};2.523\n2;980\n"
    with refused("ambiguous_number", "2.523", "--decimal"):
        read(text, "b")
    assert read(text, "b", decimal="comma") == {"b": [2523, 980]}
    assert read(text, "b", decimal="point") == {"b": [2.523, 980]}


def test_a_lone_point_is_otherwise_a_decimal_point(read):
    assert read("a,b\n1,2.523\n2,980\n", "b") == {"b": [2.523, 980]}
    assert read("a;b\n1.5;2.523\n2;980\n", "b") == {"b": [2.523, 980]}


@pytest.mark.parametrize(
    "cell",
    [
        *("2023-01-25", "2023/1/25", "2023.1.25", "25/01/2023", "1/25/2023", "25.01.2023"),
        *("2023年1月25日(水)", "令和5年1月25日", "R5.1.25", "２０２３／１／２５"),
        *("25 Jan 2023", "January 25, 2023", "25-Jan-23", "25JAN2023", "1/25/23"),
        *("2023-01-25T00:00:00Z", "2023-01-25 09:00:00+09:00", "1/25/2023 12:00 AM"),
    ],
)
def test_dates(read, cell):
    assert read.column([cell, "-"]) == [day(2023, 1, 25), None]


def test_times_are_fractions_of_a_day(read):
    assert read.column(["1970-01-02 18:00", "1970-01-02 6:00 PM"]) == [1.75, 1.75]
    assert (
        read.column(["1970年1月2日(金) 18時0分", "1970年1月2日18:00", "2 Jan 1970, 18:00"])
        == [1.75] * 3
    )


def test_the_order_of_day_and_month_is_never_guessed(read, refused):
    with refused("ambiguous_date", "01/02/2024", "line 3", "--date-order"):
        read.column(["01/01/2024", "01/02/2024"])
    assert read.column(["01/02/2024"], date_order="dmy") == [day(2024, 2, 1)]
    assert read.column(["01/02/2024", "01/13/2024"])[0] == day(2024, 1, 2)
    for wrong in ("2023-02-30", "2023-02-27 25:00", "12:00"):
        with refused("bad_cell", wrong):
            read.column(["2023-02-27", "2023-02-28", wrong])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["south", "South ", "SOUTH", "South"], ["South"] * 4),
        (["yes", "Yes", "yes", "NO", "no ", "no"], ["yes"] * 3 + ["no"] * 3),
        (["café", "cafe\u0301", "ｃａｆé"], ["café"] * 3),
        (["None", "NA", "#N/A", "", "-", "null"], ["None", None, None, None, "-", "null"]),
        (["+", "-"], ["+", "-"]),
        (["A", "B", "C", "300"], ["A", "B", "C", "300"]),
        (["20代", "30代"], ["20代", "30代"]),
        (["(1)", "(2)"], ["(1)", "(2)"]),
        (["1-5", "6-10"], ["1-5", "6-10"]),
    ],
)
def test_levels(read, cells, expected):
    assert read.column(cells) == expected


@pytest.mark.parametrize("cells", [["Aa", "AA", "aa"], ["AABB", "aabb"], ["m", "M"]])
def test_codes_that_differ_in_case_wait_for_the_option(read, refused, cells):
    with refused("letter_case", cells[0], "--case"):
        read.column(cells)
    assert read.column(cells, case="keep") == cells
    assert len(set(read.column(cells, case="merge"))) == 1


def test_na_is_reported_and_can_be_kept(read):
    assert "--keep-na" in read.findings("x,y\nEU,1\nNA,2\n")["missing_mark"]
    assert read.column(["EU", "NA"], keep_na=True) == ["EU", "NA"]


def test_roles(read, refused):
    names = [f"person {i}" for i in range(40)]
    with refused("too_many_levels", "factor(x)"):
        read.column(names)
    assert read.column(names, role=Role.GROUP) == names
    assert read.column(["4", "4.0", "-", "10"], role=Role.GROUP) == [4, 4, None, 10]
    for cells in (["007", "7"], ["1.1", "1.10"], ["1", "4+"], ["9007199254740993", "1"]):
        assert read.column(cells, role=Role.GROUP) == cells
    assert read.column(["south", "South", "01"], role=Role.LABEL) == ["south", "South", "01"]
    with refused("bad_cell", "south"):
        read.column(["south", "north"], role=Role.NUMBER)


def parse(texts):
    return open_source({"x": texts}).read({"x": Role.NUMBER}).columns["x"]


PARTS = [*"0019５,., '-+−▲%$円e/:年月\0٣²", "000", "12", "13", "2024", "NA", "kg", "a", "A"]
SAMPLES = ["1.5", "1,5", "1,234", "1.234", "7", "0", "5%", "$5", "?", "1/2/2024", "13/2/2024", "x"]


@seeded
@given(
    st.lists(
        st.sampled_from(SAMPLES) | st.lists(st.sampled_from(PARTS), max_size=6).map("".join),
        min_size=1,
    ),
    st.sampled_from(Role),
    st.sampled_from(",;"),
)
def test_any_cells_give_a_column_or_a_refusal(read, texts, role, separator):
    with suppress(KaikiError):
        assert len(read.column(texts, separator, role=role, header_row=1)) <= len(texts)


@seeded
@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([("", "."), (",", "."), (".", ","), ("", ","), (" ", ","), ("'", ".")]),
    st.sampled_from("-−▲"),
    st.sampled_from(["{}", "${}", "{}円", "{} %"]),
)
def test_written_numbers_are_read_back(hundredths, marks, minus, unit):
    table = str.maketrans({",": marks[0], ".": marks[1]})
    texts = [
        minus * (n < 0) + unit.format(f"{abs(n) / 100:,.2f}".translate(table)) for n in hundredths
    ]
    assert parse(texts).values.tolist() == [
        n / (10_000 if "%" in unit else 100) for n in hundredths
    ]


def test_times_are_hours_and_titres_are_not(read):
    cells = ["9:30", "36:00", "0:45:00", "6:15 PM", "９時３０分", "-1:30", "0"]
    assert read.column(cells) == [9.5, 36, 0.75, 18.25, 9.5, -1.5, 0]
    assert read.column(titres := ["1:20", "1:40", "1:80", "1:160"]) == titres


def test_a_unit_in_every_cell_is_dropped_where_numbers_are_asked_for(read, refused):
    assert read.column(["1990年度", "2000年度"], role=Role.NUMBER) == [1990, 2000]
    with refused("bad_cell", "3万"):
        read.column(["1990年度", "2000年度", "3万"], role=Role.NUMBER)


@pytest.mark.parametrize(
    ("ahead", "expected"),
    [
        ([-5, 0, 4], [-5, 0, 4]),
        ([-50, -25, 15], [-50, -25, -85]),
        ([3, 20, -40], [-97, -80, -40]),
        ([3, 8, -57, -38], [-97, -92, -57, -38]),
    ],
)
def test_two_digit_years_never_land_decades_ahead(read, ahead, expected):
    now = date.today().year
    cells = [f"25 Jan {(now + years) % 100:02}" for years in ahead]
    assert read.column(cells) == [day(now + years, 1, 25) for years in expected]


@pytest.mark.parametrize("ahead", [(-3, 4, 15), (-3, -2, 0, 13, 18, 23), (-1, 0, *range(13, 72))])
def test_two_digit_years_that_run_through_the_present_are_refused(read, refused, ahead):
    with refused("ambiguous_date", "four digits"):
        read.column([f"25 Jan {(date.today().year + years) % 100:02}" for years in ahead])


@pytest.mark.parametrize("separator", ";\t|")
def test_a_file_has_one_decimal_mark_whatever_its_separator(read, refused, separator):
    text = "y x\n31,30 1,746\n39,70 1,845\n".replace(" ", separator)
    assert read(text, "x") == {"x": [1.746, 1.845]}
    with refused("ambiguous_number", "1.746"):
        read(text.replace("1,746", "1.746").replace("1,845", "1.845"), "x")
    with refused("ambiguous_number", "1,746"):
        read("y x z\n31,30 1,746 0.5\n39,70 1,845 2.5\n".replace(" ", separator), "x")


def test_answers_of_several_choices_show_no_decimal_mark(read, refused):
    text = "x q\n1,200 1,2\n950 2\n2,500 1,3\n".replace(" ", "\t")
    assert read(text, "x") == {"x": [1200, 950, 2500]}
    with refused("ambiguous_number"):
        read(text.replace("1,3", "7,25"), "x")
