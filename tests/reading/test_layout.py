"""One synthetic table, saved in many ways."""

import gzip
import io
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kaiki.data import Role, describe, open_source
from kaiki.data.formats import content
from kaiki.errors import KaikiError

HEADER = "性別,身長,体重\n"
ROWS = "男性,163,60.5\n女性,169,63.25\n女性,155,62\n男性,178,83.1\n"
CLEAN = HEADER + ROWS
EXPECTED = {
    "性別": ["男性", "女性", "女性", "男性"],
    "身長": [163, 169, 155, 178],
    "体重": [60.5, 63.25, 62, 83.1],
}
NUMBERED = [f"{i},{row}\n" for i, row in enumerate(ROWS.split(), 1)]
SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "cp932", "euc_jp", "utf-16")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode("cp932")),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "one space": CLEAN.replace(",", " "),
    "aligned": "  " + CLEAN.replace(",", "    "),
    "space before a quote": CLEAN.replace("60.5", ' "60.5"'),
    "title": "健康診断, 2024\n\n" + CLEAN,
    "title naming a column": "体重,,\n,,\n" + CLEAN,
    "title with an open quote": '"健康診断\n' + CLEAN,
    "export details": "Saved,2024-01-31\nRows,4\nBy,clinic\n\n" + CLEAN,
    "comments": "# a, b, c\n" + HEADER + ROWS.replace("\n", "\n# checked, twice\n", 1),
    "title with a date": "健康診断,,2024-01-31\n" + CLEAN,
    "units below": HEADER + ",cm,kg\n" + ROWS,
    "units in every column": HEADER + "-,(cm),(kg)\n" + ROWS,
    "units in brackets": HEADER + "(M/F),[inch],[stone]\n" + ROWS,
    "headings without a label": HEADER + ",measured,stated\n" + ROWS,
    "header twice": HEADER + CLEAN,
    "no units": HEADER + ",-,-\n" + ROWS,
    "ruled line": HEADER + "---,---,---\n" + ROWS,
    "empty rows": HEADER + "\n" + ROWS.replace("\n", "\n , ,\n", 1) + ",,\n\n,,,,\n",
    "footnotes": CLEAN + "\n注: 速報値, 改定あり, 暫定, 概数\n出典:,学校\n",
    "footnote without a gap": CLEAN + "Source: the school\n",
    "row names": "," + HEADER + "".join(NUMBERED),
    "row names without a field": (HEADER + "".join(NUMBERED)).replace(",", " "),
    "separator after each row": HEADER + ROWS.replace("\n", ",\n"),
    "repeated name": "性別,身長,体重,体重\n" + re.sub(r"(,[\d.]+)\n", r"\1\1\n", ROWS),
    "total last": CLEAN + "合　計,665,268.85\n",
    "total first": HEADER + "Total,665,268.85\n" + ROWS,
    "total and mean": CLEAN + "合計,665,268.85\n平均,166.25,67.2\n",
    "total with a code": HEADER + "00_全国,665,268.85\n" + ROWS,
    "total with a gloss and a mark": HEADER + "総数 Total 1),665,268.85\n" + ROWS,
    "words under a total": CLEAN + "Total*,665,268.85\nProvisional figures,,\n",
    "footnote with a year": CLEAN + "Source: the school, 2020\n",
    "legend": CLEAN + "\n…,不詳,\n",
    "numbered footnotes": CLEAN + "1) 推計値,,\n資料 学校,,\n",
    "comment without a space": HEADER + ROWS.replace("\n", "\n#checked\n", 1),
    "units with a scale": HEADER + ",(1000人),2020=100\n" + ROWS,
    "numbered columns": HEADER + "(1),(2),(3)\n" + ROWS,
    "sorted rows from R": (HEADER + "".join(NUMBERED).replace("1,男", "9,男")).replace(",", "\t"),
    "printed": "   性別  身長  体重\n" + "".join(NUMBERED).replace("3,6", "3 6").replace(",", "  "),
    "total among numbers": CLEAN + ",合計,268.85\n",
}


@pytest.mark.parametrize("wanted", [["体重", "身長"], ["体 重量"], []], ids=str)
@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_the_same(read, way, wanted):
    assert read(SAVED[way], wanted=wanted) == EXPECTED


@pytest.mark.parametrize(
    ("way", "code", "place"),
    [
        ("title", "header_row", "line 3"),
        ("units below", "sub_header", "line 2"),
        ("footnotes", "footnote", "line 7"),
        ("total last", "total_row", "line 6"),
        ("cp932", "encoding", "cp932"),
    ],
)
def test_what_was_done_is_reported(read, way, code, place):
    assert place in read.findings(SAVED[way])[code]


def test_a_clean_file_has_nothing_to_report(read):
    assert read.findings(CLEAN) == {}


def test_standard_input(read, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("cp932"))))
    assert open_source("-").names == list(EXPECTED)


def test_names_that_are_numbers_and_tables_without_numbers(read):
    assert read("Prices\nitem,2018,2019\na,1,2\nb,3,4\n")["2019"] == [2, 4]
    assert read("Survey\n\nsex,answer\nm,yes\nf,no\n") == {
        "sex": ["m", "f"],
        "answer": ["yes", "no"],
    }
    assert read("body mass\n1\n\n3\n", every_row=True) == {"body mass": [1, None, 3]}


def test_the_header_row_can_be_given(read, refused):
    assert read("a,b\n\nc,d\n1,2\n", header_row=3) == {"c": [1], "d": [2]}
    with refused("bad_option", "--header-row"):
        read(CLEAN, header_row=9)


@pytest.mark.parametrize("n_before", [1, 30_000])
@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("a,170,61,5", "long_row"),
        ("a,170,61,", "long_row"),
        ('"a,1,2', "bad_quote"),
        ("a,1,2 kg", "bad_cell"),
    ],
)
def test_a_bad_line_is_found_wherever_it_stands(read, refused, n_before, line, code):
    text = 'g,x,y\n"two\nlines",1,2\n' + "a,1.25,2.5\n" * n_before + line + "\n" + "a,1,2\n" * 3
    with refused(code, f"line {n_before + 4}"):
        read(text, "y")


def test_what_comes_late_in_a_long_file_is_still_read(read):
    text = "g,x\n" + "abcde,1.25\n" * 30_000 + '東京都の男性,"1,000"\n5" pipe,-\n'
    columns = read(text.encode("cp932"))
    assert columns["g"][-2:] == ["東京都の男性", '5" pipe']
    assert columns["x"][-3:] == [1.25, 1000, None]


def test_a_slip_in_the_first_row_is_no_sub_header(read, refused):
    with refused("bad_cell", "line 2"):
        read("name,weight\nA,64 kg\nB,60\nC,61\n", "name", "weight")
    with refused("bad_cell", "line 2"):
        read("g,h,x\na,u,#DIV/0!\na,v,1\nb,u,2\nb,v,3\n")


@pytest.mark.parametrize("word", ["absent", "#DIV/0!", "欠席"])
def test_a_word_for_a_lacking_number_is_no_heading_or_footnote(read, refused, word):
    with refused("bad_cell", word, "line 2"):
        read(f"{HEADER}不詳,{word},{word}\n{ROWS}", "身長", "体重")
    with refused("bad_cell", word, "line 6"):
        read(f"{CLEAN},{word},\n", "身長", "体重")


@pytest.mark.parametrize("words", ["Ito,lost,illegible", "Ito,,lost", "Who?,How tall?,How heavy?"])
def test_a_first_row_of_words_that_could_count_waits_for_the_option(read, refused, words):
    text = f"{HEADER}{words}\n{ROWS}"
    with refused("ambiguous_row", "line 2", "--header-row 2", "--header-row 1"):
        read(text, "性別", wanted=["性別"])
    assert read(text, *EXPECTED, header_row=2) == EXPECTED
    assert read(text, "性別", header_row=1)["性別"] == [words.split(",")[0], *EXPECTED["性別"]]
    with refused("bad_cell", "line 2"):
        read(text, "体重", header_row=1)


def test_words_above_all_the_numbers_that_are_asked_for_are_headings(read):
    assert read(f"{HEADER}Who?,How tall?,How heavy?\n{ROWS}", *EXPECTED) == EXPECTED


@pytest.mark.parametrize("header_row", [None, 2])
def test_units_that_are_not_known_leave_every_column_its_name(read, header_row):
    text = "y,tv,radio\nitems sold,USD,USD\n1,2,3\n4,5,7\n"
    assert [*read.source(text, "y", header_row=header_row).names] == ["y", "tv", "radio"]


def test_names_may_stand_several_rows_above_the_given_header(read):
    text = f"{HEADER}Who?,How tall?,How heavy?\nsex,height,weight\n{ROWS}"
    assert read(text, *EXPECTED, header_row=3) == EXPECTED


@pytest.mark.parametrize("header", ["# g,x,y", ",x,y\n,mean,mean\ng,,"])
def test_headers_of_numpy_and_pandas(read, header):
    assert read(header + "\na,1,2\nb,3,4\n", "g", "x", "y")["g"] == ["a", "b"]


def test_r_escapes_a_quotation_mark(read):
    assert read('"g" "x"\n"2" "a \\"b\\" c" 1\n"1.1" "d" 2\n')["g"] == ['a "b" c', "d"]


def test_a_last_row_that_starts_like_a_note_is_kept(read):
    for label in ("Source: web", "Note", "※東京", "#5"):
        assert read(f"g,x,y\na,1,2\nb,3,4\n{label},5,6\n")["x"] == [1, 3, 5]


def test_a_column_without_cells_is_missing(read):
    text = "x,empty\n" + "1,\n" * 9
    assert read(text)["empty"] == read(text, role=Role.GROUP)["empty"] == [None] * 9
    assert describe(read.source(text)).columns[1].missing == 9


def test_cells_beyond_the_names_are_reported(read):
    assert "line 3" in read.findings("a,b,\n1,2,\n3,4,5\n")["nameless_column"]


def test_short_rows(read, refused):
    message = read.findings("a,b,c\n1,2,\n1,2,NA\n4,5\n7,8,9\n")["short_row"]
    assert "line 4" in message
    assert "line 2" not in message
    with refused("short_row", "line 3"):
        read("a b c\n1 2 3\n4 6\n7 8 9\n1 2 3\n")


def test_prediction_gets_every_row_as_typed(read):
    text = 'ID,x\n00901,"5,000"\n,\n\n00902,1.50\n合計,合計\n'
    assert read(text, "x", role=Role.NUMBER, every_row=True) == {"x": [5000, None, 1.5, None]}
    assert read.typed(text, every_row=True).rows() == [
        ("00901", "5,000"),
        (None, None),
        ("00902", "1.50"),
        ("合計", "合計"),
    ]


def test_unusable_input(read, refused, monkeypatch):
    monkeypatch.setattr(content, "MAX_GUNZIPPED", 1000)
    for code, data, options in [
        ("no_file", read.folder / "absent.csv", {}),
        ("no_file", read.folder, {}),
        ("no_file", read.folder / "*.csv", {}),
        ("no_rows", "", {}),
        ("no_rows", HEADER, {}),
        ("no_rows", HEADER.strip(), {}),
        ("bad_file", gzip.compress(CLEAN.encode())[:-9], {}),
        ("bad_file", '[{"a": 1}]', {}),
        ("bad_encoding", CLEAN.encode("cp932"), {"encoding": "utf-8"}),
        ("bad_option", CLEAN, {"encoding": "klingon"}),
        ("bad_option", CLEAN, {"sheet": "Sheet1"}),
        ("bad_option", CLEAN, {"case": "upper"}),
        ("too_large", gzip.compress(b"PK\x03\x04" + bytes(2000)), {}),
        ("too_large", "a," * 30_000 + "\n", {}),
    ]:
        with refused(code):
            read(data, **options)


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.sampled_from([*'xy12,,;\t "\n\n\r#.', "合計", "NA", "x,y\n", "1,2\n"]), max_size=25)
)
def test_any_text_gives_a_table_or_a_refusal(read, pieces):
    try:
        table = read.table("".join(pieces), wanted=["x"])
    except KaikiError as refusal:
        assert refusal.message.render()
    else:
        assert all(len(read.cells(column)) == table.n_rows for column in table.columns.values())


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *(("cp1252", word) for word in ("Müller", "São Paulo", "août", "coût", "não", "âge")),
        *(("cp932", word) for word in ("東京", "満足度", "北海道", "齋藤", "駅")),
        *(("euc_jp", word) for word in ("店舗", "喫煙")),
        ("utf-16", "𠮷野"),
    ],
)
@pytest.mark.parametrize("n_rows", [1, 200])
def test_one_word_shows_the_encoding(read, encoding, word, n_rows):
    text = f"g,x\n{word},1\n" + "a,2.5\n" * n_rows
    assert read(text.encode(encoding))["g"][0] == word
