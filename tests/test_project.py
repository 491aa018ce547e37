"""The catalogue and the docs keep up with the source."""

import gettext
import re
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import kaiki

ROOT = Path(__file__).parents[1]
PACKAGE = Path(kaiki.__file__).parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def placeholders(template):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(template) if name is not None}


def listed(value):
    return [value] if isinstance(value, str) else list(value)


@pytest.fixture(scope="module")
def japanese():
    with (PACKAGE / "locale/ja/LC_MESSAGES/kaiki.po").open("rb") as file:
        return {tuple(listed(m.id)): listed(m.string)[0] for m in read_po(file) if m.id}


def test_every_message_is_in_japanese_with_its_placeholders(japanese):
    found = extract_from_dir(PACKAGE, keywords={"Text": None, "Plural": (1, 2)})
    assert {tuple(listed(message)) for _, _, message, *_ in found} == japanese.keys()
    for english, translated in japanese.items():
        assert translated, english
        assert placeholders(translated) == placeholders(english[-1]), english


def test_the_compiled_catalogue_is_fresh(japanese):
    compiled = gettext.translation("kaiki", PACKAGE / "locale", ["ja"])
    for english, translated in japanese.items():
        found = compiled.ngettext(*english, 2) if english[1:] else compiled.gettext(*english)
        assert found == translated


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), flags=re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
