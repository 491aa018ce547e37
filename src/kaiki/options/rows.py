"""What a row of the table of options can say, and how the rows are read."""

from collections.abc import Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from msgspec import Struct

from kaiki.options.checks import Share, Whole, check_choice
from kaiki.text import Text


class Flag(Struct, frozen=True):
    """An option on the command line."""

    help: Text
    value: str = ""  # how help names what it takes
    short: str | None = None
    is_path: bool = False
    method: str | None = None  # of a Python result, which does the same


class Control(Struct, frozen=True):
    """An option on the page. The server refuses any option that has no Control."""

    label: Text
    hint: Text | None = None
    # A label for each value, or what the user's file offers. A COLUMN gets a menu of columns.
    menu: Mapping[str, Text] | Literal["sheets", "levels"] | None = None
    place: Literal["sheet", "inference"] | None = None  # if not with the rest of its group
    when: Literal["fitting", "no_sheets", "by_p"] | None = None  # see static/options.js


class Option(Struct, frozen=True):
    """One row of the table."""

    name: str  # as a keyword argument
    types: tuple[Any, ...]  # that Python takes; the command line gives the first
    flag: Flag | None = None
    control: Control | None = None
    limits: Share | Whole | None = None

    @property
    def kind(self) -> Any:
        """bool, int, float, str or Literal; Sequence or Mapping for an option that repeats."""
        return get_origin(self.types[0]) or self.types[0]

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.types[0]) if self.kind is Literal else ()

    @property
    def repeats(self) -> bool:
        return self.kind in (Sequence, Mapping)

    @property
    def takes_path(self) -> bool:
        return self.flag is not None and self.flag.is_path

    @property
    def flags(self) -> list[str]:
        short = [self.flag.short] if self.flag and self.flag.short else []
        return [*short, flag(self.name)]


class Options(Struct, frozen=True):
    """Values of options that are used together. Each field declares a row of the table."""

    def __post_init__(self) -> None:
        for option in rows(type(self)):
            value = getattr(self, option.name)
            if option.choices:
                check_choice(option.name, value, option.choices)
            if option.limits is not None and value is not None:
                option.limits.check(option.name, value)


class Group(Struct, frozen=True):
    """Options under one heading."""

    title: Text
    options: tuple[Option, ...]

    def only(self, *names: str) -> "Group":
        return Group(self.title, tuple(each for each in self.options if each.name in names))

    def without(self, *names: str) -> "Group":
        return Group(self.title, tuple(each for each in self.options if each.name not in names))


@cache
def rows(declared: type[Any]) -> tuple[Option, ...]:
    hints = get_type_hints(declared, include_extras=True)
    return tuple(_row(name, *get_args(hints[name])) for name in declared.__struct_fields__)


def _row(name: str, hint: Any, *notes: Any) -> Option:
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    types = tuple(each for each in members if each is not type(None))
    by_kind = {type(note): note for note in notes}
    limits = by_kind.get(Share, by_kind.get(Whole))
    return Option(name, types, by_kind.get(Flag), by_kind.get(Control), limits)


def flag(name: str) -> str:
    """A keyword argument as the command line spells it."""
    return "--" + name.replace("_", "-")
