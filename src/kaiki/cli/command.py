"""What a command is: its arguments, its options from the table, and its work."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from msgspec import Struct

from kaiki.options.rows import Flag, Group, Option
from kaiki.text import Text

Shell = Literal["bash", "zsh", "fish", "powershell"]


class Command(Struct, frozen=True):
    name: str
    help: Text
    usage: tuple[str, ...]  # each way to give the arguments
    examples: tuple[str, ...]
    arguments: tuple[Option, ...]
    groups: tuple[Group, ...]
    run: Callable[..., Any]
    optional: int = 0  # how many of the last arguments
    has_result: bool = True  # to print and to write

    @property
    def options(self) -> list[Option]:
        return [option for group in self.groups for option in group.options if option.flag]


def flagged(options: Sequence[Option]) -> list[tuple[Option, Flag]]:
    """The options that the command line has, each with its Flag."""
    return [(option, option.flag) for option in options if option.flag]
