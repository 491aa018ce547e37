"""Data that comes in many parts or many files. All data are synthetic."""

import csv
import gzip
import io
import pickle
import tracemalloc
import unicodedata
from contextlib import suppress

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kaiki import progress
from kaiki.blocks import LocalStore
from kaiki.data import Role, describe, input_paths, open_source
from kaiki.data.formats import content, measuring, parsing, scanning
from kaiki.data.reader import levels
from kaiki.errors import KaikiError
from kaiki.files import refuse_overwriting

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
PLAIN = "g,x\n" + "".join(f"{'ab'[i % 2]},{i}.5\n" for i in range(1200))  # longer than the head


def folder_of(read, **files):
    (folder := read.folder / "parts").mkdir()
    for name, cells in files.items():
        if isinstance(cells, str):
            (folder / f"{name}.csv").write_text(cells, "utf-8")
        else:
            pl.DataFrame(cells).write_parquet(folder / f"{name}.parquet")
    return folder


def test_files_are_read_in_natural_order_whatever_the_order_of_their_columns(read):
    folder = folder_of(
        read, p10="x;g\n4,5;new\n", p2="g,x\nSouth,3\n", p1="g,x\nsouth,1\nsouth,2\n", p3=""
    )
    for junk in ("_SUCCESS", "README.md", ".hidden.csv"):
        (folder / junk).write_text("a,b\n1,2\n")
    expected = {"g": ["south", "south", "south", "new"], "x": [1, 2, 3, 4.5]}
    assert read(folder) == read(folder / "p*.csv") == expected
    assert read.table(folder).place(3).render() == f"line 2 of {folder / 'p10.csv'}"
    assert "p1.csv" in read.findings(folder)["files"]
    assert [path.stem for path in input_paths(folder)] == ["p1", "p2", "p3", "p10", "parts"]


@pytest.mark.parametrize(
    ("data", "taken", "free"),
    [
        ("[a]", "[a]/b/new.CSV", "[a]/new.html"),
        ("[a]/b/*.csv*", "[a]/b/new.csv", "[a]/new.csv"),
        ("[a]/b/20??.*", "[a]/b/2025.html", "[a]/b/new.csv"),
        ("[a]/**/*.csv*", "[a]/new.csv", "new.csv"),
        ("[a]/?", "[a]/b/new.html", "[a]/new.html"),
    ],
)
def test_an_output_may_not_join_the_data(read, refused, monkeypatch, data, taken, free):
    monkeypatch.chdir(read.folder)
    (read.folder / "[a]" / "b").mkdir(parents=True)
    read.save(gzip.compress(b"x\n1\n"), "[a]/b/2024.csv.gz")
    refuse_overwriting(free, input_paths(data))
    with refused("overwrites_input", taken, data, "next time"):
        refuse_overwriting(taken, input_paths(data))


def test_a_path_that_exists_is_no_pattern(read):
    read.save("x\n1\n", "a.csv")
    assert read(read.save("x\n2\n", "[a].csv")) == {"x": [2]}
    (read.folder / "[b]").mkdir()
    read.save("x\n3\n", "[b]/c.csv")
    assert read(read.folder / "[b]" / "*.csv") == {"x": [3]}


def test_folders_named_after_a_value_give_a_column(read):
    frame = pl.DataFrame({"x": [1, 2, 3], "year": [2023, 2024, 2024], "g": ["a/b", None, "c"]})
    frame.write_parquet(own := read.folder / "own", partition_by=["year", "g"])
    pq.write_to_dataset(frame.to_arrow(), bare := read.folder / "bare", ["year", "g"])
    for data in (own, bare, bare / "year=*", bare / "**" / "*.parquet"):
        assert read(data) == frame.to_dict(as_series=False)
    assert read(bare, "x", where="year = 2024") == {"x": [2, 3]}
    assert read.typed(bare).equals(frame)


def test_files_that_differ_are_refused_by_name(read, refused):
    folder = folder_of(read, a="g,x\nu,1\n", b="g,y\nv,2\n")
    assert read(folder, "g") == {"g": ["u", "v"]}
    assert read.typed(folder).rows() == [("u", "1", None), ("v", None, "2")]
    with refused("different_columns", "b.csv", "x"):
        read(folder, "g", "x")
    assert describe(read.source(folder)).columns[1].problem.code == "different_columns"
    pl.DataFrame({"g": ["w"]}).write_parquet(folder / "c.parquet")
    for data in (folder, folder / "*"):
        with refused("ambiguous_files", ".csv", ".parquet"):
            read(data, "g")


def test_parquet_files_may_differ_in_width_of_number_but_not_in_kind(read, refused):
    folder = folder_of(
        read,
        a={"x": [1, 2], "id": [1, 2], "g": ["u", "v"], "w": [1, 2]},
        b={"x": [0.5], "id": [2**60], "g": [None], "w": ["3"]},
    )
    assert read(folder, "x", "g") == {"x": [1, 2, 0.5], "g": ["u", "v", None]}
    assert read(folder, "id", role=Role.GROUP) == {"id": ["1", "2", str(2**60)]}
    with refused("bad_type", "“w”", "a.parquet", "b.parquet"):
        read(folder, "w")


def test_each_file_may_have_its_own_total_and_footnote(read):
    text = "area,x\nA,1\nB,2\n合計,3\n\n注: 速報値\n"
    table = read.table(folder_of(read, a=text, b=text))
    assert (table.rows.tolist(), table.n_excluded) == ([0, 1, 3, 4], 2)
    assert [finding.code for finding in table.findings] == ["files", "footnote", "total_row"]


@pytest.mark.parametrize(
    ("late", "expected"),
    [('b,"1,000"', 1000), ("b,?", None), ("b,NA", None), ('"b\n\nb",7', 7), ('b, "7"', 7)],
)
def test_a_late_surprise_in_a_plain_column(read, late, expected):
    cells = read(f"{PLAIN}{late}\na,1\n")["x"]
    assert (cells[0], *cells[-2:]) == (0.5, expected, 1)


def test_a_late_point_in_a_file_with_semicolons_is_still_doubted(read, refused):
    text = "a;x\n" + "1.000,5;7\n" * 1200 + "2;1.234\n"
    with refused("ambiguous_number", "line 1202"):
        read(text, "x")


def test_a_file_cut_off_inside_a_quoted_number_is_refused(read, refused):
    with refused("bad_quote", "line 1202"):
        read(PLAIN + 'a,"25')


def test_a_row_of_na_is_a_row(read):
    assert read("a,b\n1,NA\nNA,NA\n,\nNA,2\n") == {"a": [1, None, None], "b": [None, None, 2]}


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "utf-16"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_long_cells_of_many_lines_in_any_encoding(read, encoding, pack):
    rows = [f"行{i}\n" * (i // 1100 * (i % 9)) + "末" for i in range(1300)]
    text = "表題\r\n\r\n注記,x\r\n" + "".join(f'"{row}",{i}\r\n' for i, row in enumerate(rows))
    table = read.table(pack(text.encode(encoding)), "注記", "x", role=Role.GROUP)
    assert read.cells(table.columns["注記"]) == rows
    assert table.place(1299).render() == f"line {text.count(chr(10)) - rows[-1].count(chr(10))}"


def test_a_late_byte_that_fits_no_encoding(read, refused):
    with refused("bad_encoding", "line 40002"):
        read(("g,x\n" + "男性,1.25\n" * 40_000).encode() + b"\xff,1\n")


def test_text_is_parsed_once_and_bulk_goes_to_disk(read, monkeypatch):
    parsed, scan = [], pl.scan_csv
    monkeypatch.setattr(
        pl, "scan_csv", lambda text, **k: parsed.append(len(text)) or scan(text, **k)
    )
    text = "id,x\n" + "".join(f"name {i // 2},{i}\n" for i in range(20_000))
    store, heard = LocalStore(memory=1), []
    store.part_bytes = 2**16
    with progress.listening(heard.append):
        pieces = read.source(text).read_pieces({"id": Role.ANY, "x": Role.ANY}, store)
    assert sum(parsed) < len(text) + len(parsed)
    assert "Reading the data" in {news.task.render() for news in heard if news}
    skeletons = pieces.tables.map(lambda t: pickle.dumps(t, 5, buffer_callback=[].append))
    assert max(map(len, skeletons)) < 2000


def test_a_long_stream_is_spooled(read, monkeypatch):
    monkeypatch.setattr(content, "MAX_HELD", 100)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(PLAIN.encode()))))
    assert open_source("-").read({"x": Role.ANY}).n_rows == 1200


def test_limits(read, refused, monkeypatch):
    monkeypatch.setattr(levels, "MAX_SPELLINGS", 550)
    text = "id,x\n" + "".join(f"n{i},1\n" for i in range(600))
    with refused("too_many_levels", "550"):
        read(text, role=Role.GROUP)
    assert read(text, "x", where="id = 'n7'") == {"x": [1]}
    assert describe(read.source(text)).columns[0].problem.code == "too_many_levels"
    monkeypatch.setattr(parsing, "MAX_LINE", 1000)
    with refused("too_large", "line 1202"):
        read.source(PLAIN + "a" * 5000 + ",1\n").read_pieces({}, read.tiny_store())


def test_lazy_tables_are_taken_as_they_are(read):
    frame = pd.DataFrame(
        {
            "x": np.arange(6.0),
            "g": [None, None, "a ", "A", "Total", "last"],
            "c": pd.Categorical(list("hhllhl"), ["l", "h"]),
        }
    )
    expected = read(frame)
    assert read(pl.from_pandas(frame).lazy()) == read(dd.from_pandas(frame, 3)) == expected
    table = read.table(dd.from_pandas(frame, 3), "c", where="x > 2")
    assert (table.columns["c"].levels, table.rows.tolist()) == (("l", "h"), [3, 4, 5])
    assert read.typed(dd.from_pandas(frame, 3))["g"].to_list() == expected["g"]


FORMS = ["{}", "{}.5", "{},5", "{},000", "{}.000", "{}%", "0.{}", "${}", "{}/2/2024", "2/{}/2024"]


@seeded
@given(
    st.lists(st.sampled_from([*FORMS, "?", "{} kg", "w{}"]), min_size=1, max_size=2),
    st.lists(st.tuples(st.sampled_from(FORMS), st.integers(0, 59)), max_size=2),
    st.sampled_from(",;"),
)
def test_numbers_that_polars_parses_read_as_text_would(read, usual, strays, separator):
    cells = [usual[i % len(usual)].format(i % 28 + 1) for i in range(130)]
    for form, row in strays:
        cells[row] = form.format(row % 28 + 1)
    text = f"id{separator}x\n" + "".join(f'1{separator}"{cell}"\n' for cell in cells)

    def result():
        with suppress(KaikiError):
            return read.cells(read.source(text, header_row=1).read({"x": Role.ANY}).columns["x"])

    parsed = result()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scanning, "_FEWEST_CELLS", 1000)
        assert result() == parsed


LINES = ["a,1", "b,2.5", "A,NA", ",", "", "a", "a,1,2", "Total,3", "小計,1", "# note", "Source: x"]
LINES += ['"a\nb",1', '5" x,1', '"a,1', 'a,"1,5"', "Average,2", "NA,NA", "a,1\r", "a,?", "a, 4 "]


@seeded
@given(st.lists(st.sampled_from(LINES), min_size=3, max_size=14), st.booleans())
def test_any_lines_read_the_same_in_parts(read, lines, every_row):
    with suppress(KaikiError):
        read("g,x\na,1\nb,2\n" + "\n".join(lines), "g", "x", every_row=every_row)


COMMAS = [f"{i},{i % 7 + 1}" for i in range(1200)]


@pytest.mark.parametrize("separator", ";\t, ")
@pytest.mark.parametrize(
    ("late", "expected"),
    [("1,234", 1.234), ("7", 7), ("1.234,5", 1234.5), ("NA", None), (".", None), ("▲2,5", -2.5)],
)
def test_decimal_commas_with_a_late_surprise(read, separator, late, expected):
    cells = read.column([*COMMAS, late], separator)
    assert cells == [*(float(cell.replace(",", ".")) for cell in COMMAS), expected]


@pytest.mark.parametrize(("late", "code"), [("1.5", "bad_cell"), ("1.234", "ambiguous_number")])
def test_a_late_point_among_decimal_commas_is_refused(read, refused, late, code):
    with refused(code, late, "line 1202"):
        read("day;x\n" + "".join(f"25.01.2024;{cell}\n" for cell in [*COMMAS, late]), "x")


def test_decimal_commas_leave_other_columns_and_files_alone(read, refused):
    text = "g;x;n;w\n" + "".join(f"a.b,c;{cell};1;0.5\n" for cell in COMMAS)
    columns = read(text + "Total;9,5;1200;600\n\nSource: none\n")
    assert [cells[-1] for cells in columns.values()] == ["a.b,c", 1199.3, 1, 0.5]
    assert "“0,1” were read as numbers (0.1)" in read.findings(text, "x")["number_format"]
    assert read(text, "n", where="x like '%99,3'") == {"n": [1, 1]}
    assert read(text + "a;1;1;1,200\n", "w")["w"][-1] == 1200
    with refused("ambiguous_number", "1,200"):
        read(text + "a;1;1,200;1\n", "n")
    with refused("bad_cell", "b.csv"):
        read(folder_of(read, a=text, b="g,x\na,1.5\n"), "x")


@pytest.mark.parametrize("layout", ["{} {}\n", "  {:>6}  {:>8}\r\n", "{:<8}{:<9}\n", '"{}" {}\n'])
def test_long_aligned_text(read, refused, layout):
    rows = [("g", "x"), *(("ab"[i % 2], f"{i}.5") for i in range(1200))]
    text = "".join(layout.format(*row) for row in rows)
    assert read(text) == read(PLAIN)
    assert read(text + '"c  d"  7\n\nb\u30008\n')["g"][-2:] == ["c  d", "b"]
    for line, code in (("7 \n", "short_row"), (" 7\n", "short_row"), ("a  7  8\n", "long_row")):
        with refused(code, "line 1202"):
            read(text + line + layout.format("a", "1"))


def test_the_last_line_need_not_end(read):
    for n_rows in range(20, 32):
        text = "x,g\n" + "1,男性\n" * n_rows + "2,東京都千代田区丸の内ｱｲｽ"
        assert read(text.encode("cp932"))["g"][-2:] == ["男性", "東京都千代田区丸の内ｱｲｽ"]


def test_a_pattern_finds_decomposed_names(read):
    read.save("x\n1\n", unicodedata.normalize("NFD", "データ1.csv"))
    assert read(read.folder / "データ*.csv") == {"x": [1]}


def test_a_file_that_changes_after_it_was_opened_is_refused(read, refused):
    source = read.source(PLAIN)
    read.save(PLAIN.replace("a,", "c,") + "a,1\n")
    with refused("file_changed"):
        source.read({"x": Role.ANY})


def test_empty_lines_take_no_memory(read):
    source = read.source(gzip.compress(b"g,x\na,1\n" + b"\n" * 10**7 + b"b,2\n"))
    tracemalloc.start()
    pieces = source.read_pieces({"x": Role.ANY}, LocalStore(memory=50 * 2**20))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert read.joined(pieces).place(1).render() == f"line {10**7 + 3}"
    assert peak < 25 * 2**20


@seeded
@given(
    st.lists(st.lists(st.text('a,"\n1', max_size=40), min_size=2, max_size=4), min_size=1),
    st.sampled_from(["\n", "\r\n"]),
)
def test_fields_are_counted_as_they_were_written(rows, line_end):
    csv.writer(text := io.StringIO(), lineterminator=line_end).writerows(rows)
    lines = measuring.measure(b"\n" + text.getvalue().encode(), ",")
    assert lines.n_fields.tolist() == list(map(len, rows))
    assert lines.breaks.tolist() == [
        at for at, row in enumerate(rows) for c in "".join(row) if c == "\n"
    ]
    assert lines.n_empty == sum(row.count("") for row in rows)


@pytest.mark.parametrize("stray", ["12abc", "1_000", "0x10", "1 2", "1.2.3", "7e", "--1", "1.5%"])
@pytest.mark.parametrize("form", ["{}.5", "{}", "{},5"])
def test_polars_passes_no_stray_cell_as_a_number_or_a_gap(read, refused, form, stray):
    cells = [form.format(i) for i in range(150)]
    cells[40], cells[100] = "", stray
    with refused("bad_cell", stray, "line 102"):
        read("id;x\n" + "".join(f"1;{cell}\n" for cell in cells), "x")


def test_many_moments_are_read_as_few_are(read, refused):
    cells = [f"2024/1/{i % 28 + 1} {i % 24}:{i % 60:02}" for i in range(60)]
    expected = [19_723 + i % 28 + (i % 24 * 60 + i % 60) / 1440 for i in range(60)]
    assert read.column([*cells, "2024年1月2日", "-"]) == pytest.approx(
        [*expected, 19_724, None], abs=1e-9
    )
    with refused("bad_cell", "2024/2/30"):
        read.column([*cells, "2024/2/30 9:00"])
