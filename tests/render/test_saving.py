import csv
import math

import openpyxl
import polars as pl
import pytest
from render.sample_documents import AWKWARD, report

from kaiki.errors import KaikiError
from kaiki.files import atomic_write, refuse_overwriting
from kaiki.render.saving import REPORT_ENDINGS, TABLE_ENDINGS, report_writer, table_writer


def refusal(function, *arguments):
    with pytest.raises(KaikiError) as caught:
        function(*arguments)
    return caught.value.code


def write(path, text="new"):
    with atomic_write(path) as temporary:
        temporary.write_text(text)


def test_permissions_are_ordinary_or_kept(tmp_path):
    ordinary, new = tmp_path / "ordinary", tmp_path / "new"
    ordinary.touch()
    write(new)
    assert new.stat().st_mode == ordinary.stat().st_mode
    new.chmod(0o600)
    write(new)
    assert new.stat().st_mode & 0o777 == 0o600


def test_a_place_that_cannot_be_written_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "absent" / "x", tmp_path / ("x" * 300)):
        assert refusal(write, path) == "cannot_write"
    assert not list(tmp_path.iterdir())


def test_an_input_is_not_overwritten_through_a_link(tmp_path):
    data = tmp_path / "data.csv"
    data.touch()
    (tmp_path / "soft.csv").symlink_to(data)
    (tmp_path / "hard.csv").hardlink_to(data)
    for name in ("data.csv", "soft.csv", "hard.csv"):
        assert refusal(table_writer, tmp_path / name, ["absent", data]) == "overwrites_input"
    refuse_overwriting(tmp_path / "other.csv", [data])


def test_an_unknown_ending_is_refused_at_once():
    assert refusal(report_writer, "out.pdf") == refusal(table_writer, "out") == "unknown_format"


@pytest.mark.parametrize("ending", REPORT_ENDINGS)
def test_each_report_format_is_written(tmp_path, ending):
    path = tmp_path / f"結果{ending.upper()}"
    report_writer(path)(report("ja"), "ja")
    content = path.read_bytes()
    assert content.startswith(b"PK") or "ロジスティック回帰分析" in content.decode()


@pytest.mark.parametrize("ending", TABLE_ENDINGS)
def test_a_failure_half_way_leaves_the_old_file(tmp_path, ending):
    def frames():
        yield pl.DataFrame({"x": [1]})
        raise KeyboardInterrupt

    path = tmp_path / f"out{ending}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        table_writer(path)(frames())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_csv_keeps_text_and_defuses_formulas(tmp_path):
    kept = ["00901", "-3.5", "+1e-3", "-", "男性", "a,b", 'q"', "a\nb", "<script>", "{0}"]
    formulas = ["=1+1", "+A1", "-1+1", "@SUM(1)", "\t=1", "＝1+1"]
    frame = pl.DataFrame({"=name": [*kept, *formulas, None], "y": -0.5})
    frame = frame.with_columns(level=pl.col("=name").cast(pl.Categorical))
    path = tmp_path / "out.csv"
    table_writer(path)(frame.iter_slices(5))
    assert path.read_bytes().count(b"\xef\xbb\xbf") == 1
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "y", "level"]
    expected = [*kept, *(f"'{text}" for text in formulas), ""]
    assert rows == [[text, "-0.5", text] for text in expected]


def test_parquet_keeps_the_rows_in_order(tmp_path):
    frame = pl.DataFrame({"id": [f"{n:05}" for n in range(120)], "y": range(120)})
    folder = tmp_path / "a=[1]"
    folder.mkdir()
    table_writer(folder / "out.parquet")(frame.iter_slices(10))
    assert pl.read_parquet((folder / "out.parquet").read_bytes()).equals(frame)


def test_xlsx_has_numbers_where_nothing_is_lost(tmp_path):
    frame = pl.DataFrame(
        {
            "id": ["00901", "12", "3"],
            "": ["-3.5", None, "170"],
            "long": [2**60 + 1, 1, None],
            "=y": [0.25, math.inf, math.nan],
        }
    )
    table_writer(tmp_path / "out.xlsx")([frame[:1], frame[1:]])
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values) == [
        ("id", None, "long", "=y"),
        ("00901", -3.5, str(2**60 + 1), 0.25),
        ("12", None, "1", "∞"),
        ("3", 170, None, None),
    ]


def test_xlsx_keeps_text_as_text(tmp_path):
    table_writer(tmp_path / "out.xlsx")([pl.DataFrame({"=1+1": AWKWARD})])
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(c.value, c.data_type) for c in cells] == [(text, "s") for text in ["=1+1", *AWKWARD]]


@pytest.mark.parametrize("column", [pl.int_range(1_048_576, eager=True), ["x" * 32_768]])
def test_xlsx_refuses_what_excel_cannot_hold(tmp_path, column):
    writer = table_writer(tmp_path / "out.xlsx")
    assert refusal(writer, [pl.DataFrame({"x": column})]) == "too_large_for_excel"
    assert not list(tmp_path.iterdir())


def test_a_list_column_goes_into_a_csv_as_text(tmp_path):
    from kaiki.render.frames import write_csv

    write_csv([pl.DataFrame({"tags": [[1, 2], None], "x": [1, 2]})], tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["tags"].to_list() == ["[1, 2]", None]


def test_a_csv_defuses_formulas_whatever_a_column_is_named(tmp_path):
    names = ["*", "^a.*$", "a", "n"]
    cells = [["=1+1", "2"], ["-inf", "-1"], ["x", "@a"], ["-1", "+2e3"]]
    table_writer(tmp_path / "t.csv")([pl.DataFrame(dict(zip(names, cells, strict=True)))])
    lines = (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["*,^a.*$,a,n", "'=1+1,'-inf,x,-1", "2,-1,'@a,+2e3"]
