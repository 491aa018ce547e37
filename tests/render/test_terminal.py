import io
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from render.sample_documents import report
from rich.cells import cell_len

from kaiki.document import Document, Paragraph, Table, number
from kaiki.render.terminal import print_document, to_text
from kaiki.render.wrapping import wrap


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def ordinary_console(monkeypatch):
    for name in ("COLUMNS", "NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_a_report_fits_80_columns(lang):
    assert max(map(cell_len, to_text(report(lang), lang).splitlines())) <= 80


def test_decimal_points_line_up_beside_japanese_names():
    rows = [["気温(℃)", number(123.4)], ["age", number(-0.01234)], ["性別[男性]", number(2)]]
    lines = to_text(Document("", [Table(["名前", "値"], rows)]), "ja").splitlines()
    points = [cell_len(line.partition(".")[0]) for line in lines if "." in line]
    assert points == [points[0]] * 3


@pytest.mark.parametrize("width", [10, 40, 80])
def test_nothing_is_cut_short(width):
    name, figures = "a_very_long_name_" * 4, [number(1.111 * k) for k in range(1, 15)]
    table = Table(["term", *"abcdefghijklmn"], [[name, *figures]])
    assert {name, *map(str, figures)} <= set(to_text(Document("", [table]), "en", width).split())


def test_japanese_breaks_between_phrases():
    text = "有意水準5%で帰無仮説は棄却されます。決定係数は0.7485です（p < 0.0001）。"
    assert wrap(text, 20) == [
        "有意水準5%で", "帰無仮説は", "棄却されます。", "決定係数は0.7485です", "（p < 0.0001）。",
    ]  # fmt: skip


@settings(derandomize=True, database=None)
@given(st.text("あい漢字カナ、。（）ab1. "), st.integers(4, 30))
def test_wrapping_loses_nothing(text, width):
    assert "".join(wrap(text, width)).replace(" ", "") == text.replace(" ", "")


def test_a_pipe_is_plain_and_a_terminal_has_colour():
    pipe, terminal = io.StringIO(), Terminal()
    print_document(report("en"), "en", pipe)
    print_document(report("en"), "en", terminal)
    assert pipe.getvalue() == to_text(report("en"), "en", width=None)
    assert "\x1b[" in terminal.getvalue()


def test_a_terminal_reads_no_markup():
    terminal = Terminal()
    print_document(Document("", [Paragraph("[red]x[/red] :smile: \x1b[2J")]), "en", terminal)
    assert terminal.getvalue() == "[red]x[/red] :smile: \\x1b[2J\n"


@pytest.mark.parametrize(("encoding", "name"), [("ascii", r"\u6c17\u6e29"), ("cp932", "気温")])
def test_a_console_that_is_not_utf8(encoding, name):
    console = io.TextIOWrapper(io.BytesIO(), encoding)
    print_document(report("ja"), "ja", console)
    console.seek(0)
    text = console.read()
    assert name in text
    assert "xbar" in text


def test_printing_to_a_pipe_loads_nothing_heavy():
    code = """
import sys, kaiki.render.saving
from kaiki.document import Document
from kaiki.render.terminal import print_document
print_document(Document("Title", []), "en")
print(*sys.modules)
"""
    # Without `env`, the child would get a COLUMNS that readline sets behind Python's back.
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ)
    heavy = {"matplotlib", "jinja2", "docx", "xlsxwriter", "pandas", "rich.console"}
    assert not heavy & set(loaded.split())
