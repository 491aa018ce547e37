"""A Document as a Word file, with tables ruled as journals rule them. Calculators are left out."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from docx.shared import Emu, Mm, Pt, RGBColor

from kaiki.document import (
    Block,
    Calculator,
    Chart,
    Document,
    Facts,
    Math,
    Notice,
    Paragraph,
    Section,
    Table,
)
from kaiki.render.notation import plain_lines
from kaiki.render.word_table import add_table, element
from kaiki.render.words import notice_label, show
from kaiki.text import Language, Text

_SERIF = ("Times New Roman", "Yu Mincho")
_SANS = ("Arial", "Yu Gothic")
_PAGE_WIDTH, _PAGE_HEIGHT, _MARGIN = 210, 297, 22
_DPI = 300
# Name: typefaces, size, bold, space before and after, and whether it stays with what follows.
_STYLES = {
    "Normal": (_SERIF, 10.5, False, 0, 6, False),
    "Title": (_SANS, 18, True, 0, 12, True),
    "Heading 1": (_SANS, 13, True, 16, 6, True),
    "Heading 2": (_SANS, 11, True, 12, 4, True),
    "Heading 3": (_SANS, 10.5, True, 10, 4, True),
    "Caption": (_SERIF, 10, True, 10, 4, True),
    "Fact": (_SERIF, 10.5, False, 0, 2, False),
    "Working": (_SERIF, 10.5, False, 0, 8, False),
    "Table Text": (_SERIF, 9, False, 2, 2, False),
    "Table Note": (_SERIF, 8.5, False, 3, 0, False),
}


def to_docx(document: Document, lang: Language) -> bytes:
    writer = _Writer(lang)
    writer.file.add_paragraph(show(document.title, lang), "Title")
    writer.blocks(document.blocks, depth=1)
    content = io.BytesIO()
    writer.file.save(content)
    return content.getvalue()


class _Writer:
    def __init__(self, lang: Language) -> None:
        self.lang = lang
        self.tables = self.figures = 0
        self.file = docx.Document()
        properties = self.file.core_properties
        properties.author = properties.comments = ""
        properties.created = properties.modified = datetime.now(UTC)
        page = self.file.sections[0]
        page.page_width, page.page_height = Mm(_PAGE_WIDTH), Mm(_PAGE_HEIGHT)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(_MARGIN)
        self.set_styles()

    def set_styles(self) -> None:
        styles = self.file.styles
        for name, ((latin, japanese), size, bold, before, after, keep) in _STYLES.items():
            if name in styles:
                styles[name].delete()  # The template's own are blue, and tied to its theme's fonts.
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=True)
            style.font.name, style.font.size, style.font.bold = latin, Pt(size), bold
            style.element.rPr.rFonts.set(qn("w:eastAsia"), japanese)
            language = "ja-JP" if self.lang == "ja" else "en-GB"
            style.element.rPr.append(element("lang", val=language, eastAsia="ja-JP"))
            layout = style.paragraph_format
            layout.space_before, layout.space_after = Pt(before), Pt(after)
            layout.keep_with_next, layout.line_spacing = keep, Pt(size * 1.4)
            if name.startswith("Heading"):
                style.element.pPr.append(element("outlineLvl", val=int(name[-1]) - 1))
        styles["Normal"].element.set(qn("w:default"), "1")
        styles["Working"].paragraph_format.left_indent = Mm(8)
        fact = styles["Fact"].paragraph_format
        fact.left_indent, fact.first_line_indent = Mm(45), Mm(-45)

    def blocks(self, blocks: Sequence[Block], depth: int) -> None:
        previous = None
        for block in blocks:
            if isinstance(previous, Table | Facts | Chart) and not isinstance(block, Section):
                self.file.add_paragraph().paragraph_format.line_spacing = Pt(2)
            self.block(block, depth)
            previous = block

    def block(self, block: Block, depth: int) -> None:
        add, lang = self.file.add_paragraph, self.lang
        match block:
            case Section(title, blocks) if not all(isinstance(b, Calculator) for b in blocks):
                add(show(title, lang), f"Heading {min(depth, 3)}")
                self.blocks(blocks, depth + 1)
            case Paragraph(text):
                add(show(text, lang))
            case Notice(level, text):
                paragraph = add()
                label = paragraph.add_run(f"{show(notice_label(block), lang)}: ")
                label.bold = True
                if level == "warning":
                    label.font.color.rgb = RGBColor(0x9A, 0x4A, 0x00)
                paragraph.add_run(show(text, lang))
            case Facts(items):
                for name, value in items:
                    add(f"{show(name, lang)}\t{show(value, lang)}", "Fact")
            case Math(meaning=meaning):
                if meaning:
                    add(show(meaning, lang)).paragraph_format.keep_with_next = True
                add("\n".join(plain_lines(block, lang, width=90)), "Working")
            case Table():
                self.table(block)
            case Chart():
                self.chart(block)

    def table(self, table: Table) -> None:
        if table.caption:
            self.tables += 1
            caption = Text("Table {number}. {caption}", number=self.tables, caption=table.caption)
            self.file.add_paragraph(show(caption, self.lang), "Caption")
        add_table(self.file, table, self.lang, Mm(_PAGE_WIDTH - 2 * _MARGIN).pt)
        for footnote in table.footnotes:
            self.file.add_paragraph(show(footnote, self.lang), "Table Note")

    def chart(self, chart: Chart) -> None:
        from kaiki.render.charts import to_png

        paragraph = self.file.add_paragraph()
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        paragraph.paragraph_format.line_spacing = 1.0
        paragraph.paragraph_format.keep_with_next = True
        picture = paragraph.add_run().add_picture(io.BytesIO(to_png(chart, self.lang, _DPI)))
        scale = min(0.88, Mm(_PAGE_HEIGHT - 4 * _MARGIN) / picture.height)
        picture.width, picture.height = (
            Emu(round(side * scale)) for side in (picture.width, picture.height)
        )
        self.figures += 1
        caption = Text("Figure {number}. {caption}", number=self.figures, caption=chart.title)
        title = self.file.add_paragraph(show(caption, self.lang), "Caption").paragraph_format
        title.space_before, title.keep_with_next = Pt(0), bool(chart.caption)
        if chart.caption:
            self.file.add_paragraph(show(chart.caption, self.lang), "Table Note")
