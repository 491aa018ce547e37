"""Headers of several rows, and names that are lacking or repeated. All data are synthetic."""

import pandas as pd
import pytest
import xlsxwriter

import kaiki
from kaiki.data import describe

ROWS = "41,60,70,58,72\n35,72,64,70,66\n58,66,80,67,75\n"
VISITS = ["age", "Before Weight", "Before Pulse", "After Weight", "After Pulse"]
HEADERS = {
    "merged": ("age,Before,,After,\n,Weight,Pulse,Weight,Pulse\n", VISITS),
    "merged under a title": ("Visits\n,Before,,After,\nage,Weight,Pulse,Weight,Pulse\n", VISITS),
    "repeated": ("age,Before,Before,After,After\n,Weight,Pulse,Weight,Pulse\n", VISITS),
    "with units": (",Before,,After,\nage,Weight,Pulse,Weight,Pulse\n,kg,/min,kg,/min\n", VISITS),
    "years above": (",2019,,2020,\nage,M,F,M,F\n", ["age", "2019 M", "2019 F", "2020 M", "2020 F"]),
    "years below": (
        "age,Weight,,Pulse,\n,2019,2020,2019,2020\n",
        ["age", "Weight 2019", "Weight 2020", "Pulse 2019", "Pulse 2020"],
    ),
    "years as names": (
        "Source,Survey\n\nUpdated,2024-01-31\n\nage,1990,2000,2010,2020\n",
        ["age", "1990", "2000", "2010", "2020"],
    ),
    "questions": (
        "age,Q1,Q2,Q3,Q4\nHow old?,Rate it from 1 to 99,And now?,Then?,Last?\n",
        ["age", "Q1", "Q2", "Q3", "Q4"],
    ),
    "months below": (
        "age,Weight,,Pulse,\n,4月,5月,4月,5月\n",
        ["age", "Weight 4月", "Weight 5月", "Pulse 4月", "Pulse 5月"],
    ),
    "a station above": (
        ",東京,東京,東京,東京\nage,a,a,b,b\n,,品質,,品質\n",
        ["age", "a", "a 品質", "b", "b 品質"],
    ),
    "one heading": (",,,血圧,\nage,a,b,上,下\n", ["age", "a", "b", "血圧 上", "血圧 下"]),
    "details above": ("調査名,健康調査\n調査日,2024/4/1\nage,a,b,c,d\n", ["age", *"abcd"]),
    "a wide title": ("部署,営業部,作成者,山田,社外秘\nage,a,b,c,d\n", ["age", *"abcd"]),
    "numbered names": (
        "成績表,,担任,山田\nage,1回目,2回目,3回目,4回目\n",
        ["age", "1回目", "2回目", "3回目", "4回目"],
    ),
    "a gap": ("age,a,,c,d\n", ["age", "a", "column 3", "c", "d"]),
}


@pytest.mark.parametrize("way", HEADERS)
def test_every_command_finds_the_same_header(read, way):
    header, names = HEADERS[way]
    assert [each.name for each in describe(read.source(header + ROWS)).columns] == names
    assert read(header + ROWS, names[-1], "age") == {names[-1]: [72, 66, 75], "age": [41, 35, 58]}


def test_merged_headings_in_a_workbook(read):
    with xlsxwriter.Workbook(path := read.folder / "visits.xlsx") as saved:
        sheet = saved.add_worksheet()
        for cells, text in {"A1:A2": "age", "B1:C1": "Before", "D1:E1": "After"}.items():
            sheet.merge_range(cells, text)
        sheet.write_row(1, 1, ["Weight", "Pulse"] * 2)
        for index, row in enumerate(ROWS.split(), 2):
            sheet.write_row(index, 0, list(map(int, row.split(","))))
    assert list(read(path)) == VISITS


def test_a_name_from_any_row_of_the_header_still_works(read, refused):
    text = "属性,体格,体格\n性別,身長,体重\n男性,163,60\n女性,169,63\n女性,155,62\n"
    assert list(read(text)) == ["性別", "体格 身長", "体格 体重"]
    assert read(text, "体重", "属性") == {"体重": [60, 63, 62], "属性": ["男性", "女性", "女性"]}
    assert read(HEADERS["questions"][0] + ROWS, "Last?") == {"Last?": [72, 66, 75]}
    with refused("repeated_name", "Pulse_1", "Pulse_2"):
        read(HEADERS["merged"][0] + ROWS, "Pulse")


def test_a_second_row_of_a_survey_tool_is_no_answer(read):
    header = "ID,Return?,Rate each part,\n,Response,Price,Taste\n"
    columns = read(header + "1,No,Poor,Good\n2,Yes,Good,Poor\n3,No,Good,Good\n")
    assert list(columns) == ["ID", "Return?", "Rate each part Price", "Rate each part Taste"]
    assert columns["Return?"] == ["No", "Yes", "No"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("ID,Area,Where?,\n,Response,Web,Shop\n", ["Where? Web", "Where? Shop"]),
        ("ID,Area,Where?,\n,,Web,Shop\n", ["Where? Web", "Where? Shop"]),
        ("ID,Area,Q1,Q2\n,Response,Response,Response\n", ["Q1", "Q2"]),
    ],
)
def test_a_choice_may_be_both_a_heading_and_an_answer(read, header, names):
    found = describe(read.source(header + "1,N,Web,\n2,S,,Shop\n3,N,Web,Shop\n"))
    assert (found.n_rows, [each.name for each in found.columns]) == (3, ["ID", "Area", *names])


def test_names_that_only_a_second_table_has_choose_it(read):
    text = "site,n,mean\na,1,2\nb,3,4\nc,5,6\n\nid,dose,effect\n1,10,3\n2,20,5\n"
    assert read(text, "dose", "effect") == {"dose": [10, 20], "effect": [3, 5]}


@pytest.mark.parametrize("is_file", [True, False])
def test_a_repeated_name_is_one_column_or_two(read, refused, is_file):
    def table(last):
        frame = pd.DataFrame([[1, 2, 2], [5, 4, last], [3, 9, 9]], columns=["y", "x", "x"])
        return frame.to_csv(index=False) if is_file else frame

    assert read(table(4)) == {"y": [1, 5, 3], "x": [2, 4, 9]}
    with refused("repeated_name", "x_1", "x_2"):
        read(table(7))
    assert read(table(7), "x_1", "x_2") == {"x_1": [2, 4, 9], "x_2": [2, 7, 9]}


def test_a_dot_leaves_out_a_stored_index(read):
    frame = pd.DataFrame(
        {"y": [1.0, 4, 2, 8], "x": [1, 2, 4, 7]}, pd.Index([9, 3, 5, 1], name="id")
    )
    frame.to_parquet(parquet := read.folder / "a.parquet")
    frame.to_feather(arrow := read.folder / "a.feather")
    frame.rename_axis(None).to_csv(text := read.folder / "a.csv")
    for data in (parquet, arrow, text, pd.read_csv(text)):
        assert list(kaiki.fit("y ~ .", data).coefficients()["name"]) == ["(Intercept)", "x"]
    assert read(parquet, "id") == {"id": [9, 3, 5, 1]}
