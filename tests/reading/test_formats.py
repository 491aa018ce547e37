"""Workbooks and files that declare their types. All data are synthetic."""

import sys
import zipfile
from datetime import date
from pathlib import Path

import docx
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from kaiki.data import Role, sheet_names
from kaiki.data.formats import xlsx

FRAME = pl.DataFrame(
    {"g": ["a ", "b", "a", "合計"], "x": [1 / 3, 1.234e-12, None, 9], "d": [date(1970, 1, 3)] * 4}
)
EXPECTED = {"g": ["a", "b", "a"], "x": [1 / 3, 1.234e-12, None], "d": [2, 2, 2]}
WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
    "arrows": pl.DataFrame.write_ipc_stream,
    "xlsx": pl.DataFrame.write_excel,
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("ending", WRITERS)
def test_formats_agree_and_damage_is_refused(read, refused, ending):
    WRITERS[ending](FRAME, path := read.folder / f"written.{ending}")
    data = path.read_bytes()
    assert read(read.save(data, "[no] ending*")) == EXPECTED
    with refused("bad_file", "cut"):
        read(read.save(data[:150], "cut"))


def book(read, **sheets):
    with xlsxwriter.Workbook(path := read.folder / "book.xlsx") as saved:
        for name, rows in sheets.items():
            sheet = saved.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
            sheet.hide() if name == "hidden" else sheet.activate()
    return path


TABLE = [[], ["Title"], ["ID", "x", "y"], ["007", 1, True], ["008", "1,200", False]]


def test_the_sheet_with_the_names_is_read(read):
    path = book(read, hidden=TABLE, notes=[["About"], ["x is length"]], data=TABLE, empty=[])
    assert read(path, "x", "y") == {"x": [1, 1200], "y": ["True", "False"]}
    assert "data" in read.findings(path)["sheet"]
    assert read.typed(path)["ID"].to_list() == ["007", "008"]


def test_several_sheets_wait_for_the_option(read, refused):
    path = book(read, first=TABLE, second=TABLE[:-1])
    with refused("ambiguous_sheet", "first, second", "--sheet"):
        read(path, "x")
    assert read(path, "x", sheet="Second") == read(path, "x", sheet=2) == {"x": [1]}
    assert (sheet_names(path), sheet_names(read.save("x\n1\n"))) == (["first", "second"], [])
    with refused("unknown_sheet", "first, second"):
        read(path, sheet="third")


def test_a_late_word_in_a_workbook_is_refused_by_its_row(read, refused):
    with refused("bad_cell", "row 1206", "ask"):
        read(book(read, data=[*TABLE, *[["1", 2, True]] * 1200, ["1", "ask", True]]), "x")


def test_error_cells_are_read_as_a_csv_shows_them(read, refused):
    with xlsxwriter.Workbook(path := read.folder / "errors.xlsx") as saved:
        saved.add_worksheet("empty")
        sheet = saved.add_worksheet()
        for row, cells in enumerate([["x", "y"], [1, 2], [3, 4], [5, 6]], 1):
            sheet.write_row(row, 2, cells)
        sheet.write_formula("C4", "=1/0", None, "#DIV/0!")
        sheet.write_formula("D3", "=NA()", None, "#N/A")
    assert read(path, "y") == {"y": [None, 4, 6]}
    with refused("bad_cell", "#DIV/0!", "row 4"):
        read(path, "x")


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_times_and_errors_are_alike_in_every_kind_of_workbook(read, refused, ending):
    path = Path(__file__).parents[1] / "data" / f"cells.{ending}"  # as LibreOffice saves them
    assert read(path, "start", "na") == {
        "start": [9, 13.5, 9],
        "na": [1, None, 3],
    }
    for name, cell in {"mixed": "12:00:00", "div": "#DIV/0!", "value": "#VALUE!"}.items():
        with refused("bad_cell", cell, "row 5"):
            read(path, name)


def test_a_day_or_more_in_an_ods_is_not_missing(read):
    path = Path(__file__).parents[1] / "data" / "cells.ods"
    assert read(path, "hours") == {"hours": [18, 36, 54]}


@pytest.fixture
def long_book(read):
    def save(*last_rows):
        with xlsxwriter.Workbook(path := read.folder / "long.xlsx") as saved:
            sheet = saved.add_worksheet()
            rows = [["g", "x", "n"], *(["ab"[i % 2], i / 7, i % 5 or None] for i in range(4000))]
            for index, row in enumerate([["Title"], *rows]):
                sheet.write_row(index, 1, row)
            for index, row in enumerate(last_rows, 4002):
                sheet.write_row(index, 0, row)
        return path

    return save


def test_a_long_sheet_keeps_every_digit(read, long_book):
    path = long_book([None, "c", 1.234e-12, 1])
    table = read.source(path).read(dict.fromkeys("gxn", Role.ANY))
    assert read.cells(table.columns["x"]) == [
        *(float(f"{i / 7:.16g}") for i in range(4000)),
        1.234e-12,
    ]
    assert read.cells(table.columns["n"])[:2] == [None, 1]


@pytest.mark.parametrize(("cell", "shown"), [("None", "None"), (True, "True"), ("1 kg", "1 kg")])
def test_a_late_cell_of_a_long_sheet_is_not_lost(read, refused, long_book, cell, shown):
    path = long_book([None, "a", 1, cell])
    with refused("bad_cell", shown, "row 4003"):
        read(path, "n")


def test_what_comes_late_in_a_long_sheet(read, long_book):
    path = long_book([None, 1 / 3, 1, "007"], [None, "Total", 9, 9], [], ["Source: none"])
    columns = read(path, "g", "n", role=Role.GROUP)
    assert (columns["g"][-1], columns["n"][-2:]) == (repr(1 / 3), ["4", "007"])
    assert {"total_row", "footnote"} < read.findings(path, "x").keys()


def test_merged_cells(read):
    with xlsxwriter.Workbook(path := read.folder / "merged.xlsx") as saved:
        sheet = saved.add_worksheet()
        merged = {"B1:B2": "地域", "C1:D1": "人口", "B3:B4": "東", "B5:B7": "西"}
        for cells, text in merged.items():
            sheet.merge_range(cells, text)
        for row, cells in enumerate([["男", "女"], [1, 2], [3, 4], [5, 6], [], [7, 8]], 1):
            sheet.write_row(row, 2, cells)
    expected = {"地域": ["東", "東", "西", "西"], "男": [1, 3, 5, 7], "女": [2, 4, 6, 8]}
    assert read(path, *expected) == expected
    assert "地域" in read.findings(path, "地域")["merged_cells"]


def test_workbook_limits(read, refused, monkeypatch):
    with xlsxwriter.Workbook(path := read.folder / "far.xlsx") as saved:
        sheet = saved.add_worksheet()
        sheet.write_column(0, 0, ["x", 1, 2])
        sheet.write(1_000_000, 16_000, 1)
    with refused("too_large", "stray"):
        read(path)
    monkeypatch.setattr(xlsx, "MAX_UNPACKED", 1000)
    with refused("too_large"):
        read(book(read, data=TABLE))


def test_a_zip_of_something_else_is_refused(read, refused):
    with zipfile.ZipFile(path := read.folder / "other.zip", "w") as archive:
        archive.writestr("notes.txt", "hello")
    with refused("bad_file", "zip archive", "notes.txt"):
        read(path)


def test_value_labels_and_declared_missing_values(read):
    pyreadstat.write_sav(
        pl.DataFrame({"dose": [2.0, 1, 9, 2], "score": [1.0, 3, 5, 3]}),
        path := read.folder / "survey.sav",
        variable_value_labels={"dose": {1: "low", 2: "high", 9: "refused"}, "score": {1: "worst"}},
        missing_ranges={"dose": [9]},
    )
    assert read(path) == {"dose": ["high", "low", None, "high"], "score": [1, 3, 5, 3]}
    dose = read.table(path).columns["dose"]
    assert (dose.levels, dose.ordered) == (("low", "high"), True)
    assert read(path, "dose", role=Role.NUMBER) == {"dose": [2, 1, None, 2]}
    for where in ("dose = 'low'", "dose = 1"):
        assert read(path, "score", where=where) == {"score": [3]}


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_saved_categories_keep_their_order(read, write):
    frame = pd.DataFrame({"g": pd.Categorical(["high", "low"], ["low", "high"])})
    write(frame, path := read.folder / "saved")
    column = read.table(path).columns["g"]
    assert (column.levels, column.ordered) == (("low", "high"), True)
    assert read.cells(column) == ["high", "low"]


def test_options_that_do_not_apply_are_refused(read, refused):
    FRAME.write_parquet(path := read.folder / "data.parquet")
    with refused("bad_option", "--header-row", "data.parquet"):
        read(path, header_row=1)


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_a_saved_category_of_numbers_is_a_category(read, write):
    write(pd.DataFrame({"g": pd.Categorical([10, 2, None, 2])}), path := read.folder / "saved")
    assert read(path) == {"g": ["10", "2", None, "2"]}


@pytest.mark.parametrize(
    ("write", "shown_as", "value", "expected"),
    [
        (pyreadstat.write_dta, "%tdDD/NN/CCYY", 3655, 2),
        (pyreadstat.write_dta, "%tcHH:MM", 3653.5 * 86_400_000, 0.5),
        (pyreadstat.write_dta, "%tm", 121, 31),
        (pyreadstat.write_dta, "%tq", 41, 90),
        (pyreadstat.write_dta, "%tw", 521, 7),
        (pyreadstat.write_sav, "MOYR8", (141_428 + 31) * 86_400, 31),
        (pyreadstat.write_sav, "DATETIME20", (141_428 + 0.5) * 86_400, 0.5),
        (pyreadstat.write_xport, "MONYY7.", 3655, 2),
        (pyreadstat.write_xport, "E8601DT19.", 3653.5 * 86_400, 0.5),
    ],
)
def test_every_format_of_dates_gives_dates(read, write, shown_as, value, expected):
    path = read.folder / "dated"
    write(pl.DataFrame({"d": [float(value), None]}), path, variable_format={"d": shown_as})
    column = read.table(path).columns["d"]
    assert (column.is_date, read.cells(column)) == (True, [expected, None])


def test_a_duration_in_spss_is_hours(read):
    frame, path = pl.DataFrame({"t": [34_200.0, 129_600]}), read.folder / "times.sav"
    pyreadstat.write_sav(frame, path, variable_format={"t": "TIME8"})
    assert read(path) == {"t": [9.5, 36]}


@pytest.mark.parametrize("given", [None, "shift_jis", "ms932"])
def test_shift_jis_in_an_old_stata_file(read, given):
    words = ["東京", "福岡", "北海道"]
    as_latin = [word.encode("cp932").decode("latin-1") for word in words]
    pd.DataFrame({"g": as_latin}).to_stata(path := read.folder / "old.dta", write_index=False)
    assert read(path, encoding=given) == {"g": words}


def test_the_weight_of_an_spss_file_is_named(read):
    frame = pl.DataFrame({"note": ["a text of three parts", "b"], "x": [1, 2], "w": [3, 4]})
    pyreadstat.write_sav(frame, path := read.folder / "weighted.sav")
    assert "file_weight" not in read.findings(path, "x")
    data = path.read_bytes()
    path.write_bytes(data[:76] + (5).to_bytes(4, sys.byteorder) + data[80:])
    assert "--counts w" in read.findings(path, "x")["file_weight"]
    assert "file_weight" not in read.findings(path, "x", "w")


def test_hidden_rows_and_formulas_without_values_are_mentioned(read, refused):
    sheet = (saved := openpyxl.Workbook()).active
    for row in (["x", "y"], [1, 2], [3, "=A3*2"], [7, 6]):
        sheet.append(row)
    sheet.auto_filter.ref, sheet.row_dimensions[4].hidden = "A1:B4", True
    saved.save(path := read.folder / "formulas.xlsx")
    assert read.findings(path, "x")["hidden_rows"].startswith("1 row")
    with refused("bad_cell", "“y”", "formulas", "row 3"):
        read(path, "y")


def test_what_is_no_table_is_named(read, refused):
    docx.Document().save(path := read.folder / "paper.docx")
    for data, kind in ((path, "word processor"), (b"%PDF-1.7\n%\xe2\xe3", "PDF")):
        with refused("bad_file", kind):
            read(data)
    with refused("no_rows", "“empty”", "data"):
        read(book(read, data=TABLE, empty=[]), sheet="empty")
    with refused("bad_encoding", "utf-16"):
        read("x,y\n1,2\n", encoding="utf-16")
