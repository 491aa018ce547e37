"""Whole sentences that are put into a language only when they are shown."""

import gettext
import locale
import os
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "ja"]


class Text:
    """An English template and the values for its `{placeholders}`.

    A value may be another Text, or a list or tuple, which is joined as the language joins lists.
    Values are never read as templates, so a column named `{0}` stays text.
    """

    __slots__ = ("template", "values")

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        self.values = values

    def render(self, lang: Language = "en") -> str:
        values = {name: _fill(value, lang) for name, value in self.values.items()}
        return self._translate(_catalogue(lang)).format_map(values)

    def _translate(self, catalogue: gettext.NullTranslations) -> str:
        return catalogue.gettext(self.template)

    def __repr__(self) -> str:
        return f"Text({self.render()!r})"


class Plural(Text):
    """A Text whose English wording depends on the count `n`."""

    __slots__ = ("many", "n")

    def __init__(self, one: str, many: str, /, *, n: int, **values: object) -> None:
        super().__init__(one, n=n, **values)
        self.many = many
        self.n = n

    def _translate(self, catalogue: gettext.NullTranslations) -> str:
        return catalogue.ngettext(self.template, self.many, self.n)


class Sentences(Text):
    """Several Texts, one after another."""

    __slots__ = ("parts",)

    def __init__(self, *parts: Text) -> None:
        super().__init__("")
        self.parts = parts

    def render(self, lang: Language = "en") -> str:
        return ("" if lang == "ja" else " ").join(part.render(lang) for part in self.parts)


def render(text: Text | str, lang: Language) -> str:
    """Translate a Text. A plain string is the user's own and stays as it is."""
    return text.render(lang) if isinstance(text, Text) else text


def default_language() -> Language:
    """Japanese under a Japanese locale, else English."""
    settings = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, settings), None) or locale.getlocale()[0] or ""
    return "ja" if name.lower().startswith("ja") else "en"


def _fill(value: object, lang: Language) -> object:
    if isinstance(value, list | tuple):
        return ("、" if lang == "ja" else ", ").join(str(_fill(item, lang)) for item in value)
    return value.render(lang) if isinstance(value, Text) else value


@cache
def _catalogue(lang: Language) -> gettext.NullTranslations:
    return gettext.translation("kaiki", Path(__file__).parent / "locale", [lang], fallback=True)
