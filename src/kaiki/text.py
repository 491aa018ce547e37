"""Whole sentences that are put into a language only when they are shown."""

import gettext
import locale
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from string import Formatter
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from kaiki.options.settings import Setting

Language = Literal["en", "ja"]


class Text:
    """An English template and the values for its `{placeholders}`.

    A value may be another Text, or a list or tuple, which is joined as the language joins lists.
    Values are never read as templates, so a column named `{0}` stays text.

    An option that the template names, as in "Use --decimal comma", becomes a `Setting`, which each
    interface spells in its own way. A value may be a Setting too.
    """

    __slots__ = ("template", "values")

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        self.values = values

    def render(self, lang: Language = "en") -> str:
        return "".join(map(str, self.pieces(lang)))

    def pieces(self, lang: Language) -> Iterator[object]:
        """The sentence in order: its words, its values and its Settings."""
        for part in _parse(self._translate(_catalogue(lang))):
            if isinstance(part, str):
                yield part
            elif isinstance(part, tuple):
                name, spec = part
                yield from _pieces(self.values[name], spec, lang)
            else:
                yield part.filled(self.values)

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
    """Whole sentences in a row, spaced as the language spaces them."""

    __slots__ = ("parts",)

    def __init__(self, *parts: Text) -> None:
        super().__init__("")
        self.parts = parts

    def pieces(self, lang: Language) -> Iterator[object]:
        return _joined(self.parts, "" if lang == "ja" else " ", lang)


def default_language() -> Language:
    """Japanese under a Japanese locale, else English."""
    settings = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, settings), None) or locale.getlocale()[0] or ""
    return "ja" if name.lower().startswith("ja") else "en"


@cache
def _parse(template: str) -> "list[str | tuple[str, str] | Setting]":
    """A template's words, its placeholders as (name, format), and its options."""
    from kaiki.options.templates import split  # not at the top: the table of options holds Texts

    parts: list[str | tuple[str, str] | Setting] = []
    for stretch in split(template):
        if not isinstance(stretch, str):
            parts.append(stretch)
            continue
        for words, name, spec, _ in Formatter().parse(stretch):
            parts += [words] if name is None else [words, (name, spec or "")]
    return parts


def _pieces(value: object, spec: str, lang: Language) -> Iterator[object]:
    if isinstance(value, Text):
        yield from value.pieces(lang)
    elif isinstance(value, list | tuple):
        yield from _joined(value, "、" if lang == "ja" else ", ", lang)
    else:
        yield format(value, spec) if spec else value


def _joined(values: Iterable[object], separator: str, lang: Language) -> Iterator[object]:
    for index, value in enumerate(values):
        if index:
            yield separator
        yield from _pieces(value, "", lang)


@cache
def _catalogue(lang: Language) -> gettext.NullTranslations:
    return gettext.translation("kaiki", Path(__file__).parent / "locale", [lang], fallback=True)
