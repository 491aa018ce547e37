"""An option as a message names it, and how the command line and Python each spell that."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct
from msgspec.structs import replace

from kaiki.options.rows import Option, flag
from kaiki.options.table import ANY_KEYWORD, OUTPUT

# Any other option is the command line's alone, and a message names it only within a command.
NAMED = ANY_KEYWORD | {each.name: each for each in OUTPUT.options if each.flag and each.flag.method}


class Setting(Struct, frozen=True):
    """An option, with any values that a message suggests for it. `str` spells it."""

    name: str
    values: tuple[str, ...] = ()
    column: str | None = None  # that the values are for, as in --missing COLUMN=VALUE
    is_example: bool = False  # the values only show the form, and are not to be applied

    @property
    def typed(self) -> list[str]:
        """Each value as it is typed after the flag, or into the page's control."""
        lead = "" if self.column is None else f"{as_key(self.column)}="
        return [lead + value for value in self.values]

    def filled(self, values: Mapping[str, object]) -> "Setting":
        """A Setting from a template, with its placeholders filled in."""
        return replace(
            self,
            name=self.name.format_map(values),
            values=tuple(each.format_map(values) for each in self.values),
            column=self.column and self.column.format_map(values),
        )

    def __str__(self) -> str:
        return _spelling.get()(self)


def as_key(name: str) -> str:
    """The name in NAME=VALUE. The page puts a semicolon between several pairs."""
    return "`" + name.replace("`", "``") + "`" if re.search("[=＝`;；]", name) else name


def as_flag(setting: Setting) -> str:
    name = NAMED[setting.name].flags[0] if setting.name in NAMED else flag(setting.name)
    return " ".join(f"{name} {_for_a_shell(each)}" for each in setting.typed) or name


def _for_a_shell(word: str) -> str:
    """Double quotes work in the most shells, but do not keep bash from expanding a “!”."""
    if re.fullmatch(r"[\w.,=-]+", word):
        return word
    return shlex.quote(word) if "!" in word else '"' + re.sub(r'["$`\\]', r"\\\g<0>", word) + '"'


def as_keyword(setting: Setting) -> str:
    option = NAMED.get(setting.name, Option(setting.name, (str,)))
    value = "True" if option.kind is bool else _literal(setting, option)
    argument = f"{option.name}={value}"
    if option.flag and option.flag.method:
        return f".{option.flag.method}({argument if option.kind is bool else value})"
    return argument if value else f"`{option.name}`"


def _literal(setting: Setting, option: Option) -> str:
    """The values as Python source, or "" if there are none."""
    items = [each if option.kind in (int, float) else _quoted(each) for each in setting.values]
    value = f"[{', '.join(items)}]" if len(items) > 1 else "".join(items)
    return value if setting.column is None else f"{{{_quoted(setting.column)}: {value}}}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


_spelling = ContextVar[Callable[[Setting], str]]("spelling", default=as_keyword)


@contextmanager
def spelled_as_flags() -> Iterator[None]:
    """Within the block, messages spell options as the command line does, and not as Python."""
    token = _spelling.set(as_flag)
    try:
        yield
    finally:
        _spelling.reset(token)
