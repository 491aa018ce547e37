"""Each format, read back by another library."""

import io
from html.parser import HTMLParser

import docx
import openpyxl
import pytest
from markdown_it import MarkdownIt
from render.sample_documents import AWKWARD, everywhere, report

from kaiki.document import Document, Paragraph, Row, Section, Table
from kaiki.render.excel import to_xlsx
from kaiki.render.html import to_fragment
from kaiki.render.markdown import to_markdown
from kaiki.render.terminal import to_text
from kaiki.render.word import to_docx


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, [name for name, _ in attrs]))

    def handle_data(self, data):
        self.texts.append(data)


def terminal(document):
    return [], to_text(document, "en", None).splitlines()


def html(document):
    parsed = Parsed(to_fragment(document, "en", assets=False))
    return parsed.tags, parsed.texts


def markdown(document):
    reader = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parsed = Parsed(reader.render(to_markdown(document, "en")))
    return parsed.tags, parsed.texts


def word(document):
    body = docx.Document(io.BytesIO(to_docx(document, "en"))).element.body
    return [node.tag for node in body.xpath("//*[not(self::w:br or self::w:t)]")], body.xpath(
        "//w:t/text()"
    )


def excel(document):
    book = openpyxl.load_workbook(io.BytesIO(to_xlsx(document, "en")))
    cells = [cell for sheet in book for row in sheet for cell in row if cell.value]
    return [cell.data_type for cell in cells], [cell.value for cell in cells]


@pytest.mark.parametrize("read", [terminal, html, markdown, word, excel])
def test_names_stay_text(read):
    structure, texts = read(everywhere("harmless"))
    places = "\n".join(texts).count("harmless")
    assert places >= 13
    controls = {"a\x1b[2J\x00\x9b\u202e\uffffb": r"a\x1b[2J\x00\x9b\u202e\uffffb", "a\r\nb": "a b"}
    for name, shown in ({name: name for name in AWKWARD} | controls).items():
        found, texts = read(everywhere(name))
        assert found == structure, name
        assert "\n".join(texts).count(shown) == places, name


def test_markdown_escapes_dollars_that_github_reads_as_mathematics():
    assert r"\$x\$" in to_markdown(Document("t", [Paragraph("$x$")]), "en")


def test_excel_has_real_numbers_in_the_formats_shown():
    book = openpyxl.load_workbook(io.BytesIO(to_xlsx(report("en"), "en")))
    assert book.sheetnames == ["Logistic regression", "Results", "The working"]
    row = next(row for row in book["Results"] if row[0].value == "気温(℃)")
    assert [cell.value for cell in row[2:6]] == [1.23456, 1.1, 1.4, 1e-9]
    assert row[2].number_format == "0.000"
    assert row[5].number_format == '[<0.0001]"< 0.0001";General'


def test_sheet_names_follow_the_rules_of_excel():
    titles = ["a/b", "A:B", "x" * 40, "x" * 41, "History", ""]
    document = Document("t", [Section(title, [Paragraph("p")]) for title in titles])
    assert len(openpyxl.load_workbook(io.BytesIO(to_xlsx(document, "en"))).sheetnames) == 6


def test_word_has_a_ruled_table_figures_and_japanese_fonts():
    file = docx.Document(io.BytesIO(to_docx(report("ja", with_charts=True), "ja")))
    (table,) = file.tables
    assert [cell.text for cell in table.rows[0].cells][2:] == ["単変量"] * 3 + ["多変量"] * 3
    assert [bool(row._tr.xpath(".//w:tcBorders/*")) for row in table.rows] == (
        [True, True, False, False, False, False, True]
    )
    assert len(file.inline_shapes) == 5
    assert file.styles["Normal"].element.xpath(".//w:rFonts/@w:eastAsia") == ["Yu Mincho"]


def test_each_row_of_a_long_word_table_keeps_its_own_words_and_look():
    rows = [Row([f" <{at}>", ""], indent=at % 2 == 0, strong=at % 3 == 0) for at in range(200)]
    document = Document("", [Table(["a", "b"], rows)])
    (table,) = docx.Document(io.BytesIO(to_docx(document, "en"))).tables
    for row, drawn in zip(rows, table.rows[1:], strict=True):
        (first,) = drawn.cells[0].paragraphs
        look = bool(first.paragraph_format.left_indent), bool(first.runs[0].bold)
        assert ([cell.text for cell in drawn.cells], *look) == (row.cells, row.indent, row.strong)
