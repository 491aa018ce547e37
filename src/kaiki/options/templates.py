"""Finds the options that a message's template names.

A template writes an option as the command line does, and may follow it with a value:

    --keep-totals    --decimal comma    --header-row {below}    --fill smoker=no    --{option}

A word is a value only if the table lets the option take it, so "--se takes" has none.
"""

import re
from collections.abc import Iterator, Mapping

from kaiki.options.rows import Option
from kaiki.options.settings import NAMED, Setting

_BY_FLAG = {flag: option for option in NAMED.values() for flag in option.flags}
_FLAG = re.compile(r"(?<![-A-Za-z0-9])(?:--(?P<name>\{option\})|--?[a-z]+(?:-[a-z]+)*)")
_PAIR = re.compile(r" (?P<column>\{\w+\}|\w+)=(?P<value>\{\w+\}|\w+(?:,\w+)*)")
_FILE = re.compile(r" (?P<value>\w+\.[a-z]+)")
_WORD = re.compile(r" (?P<value>\{\w+\}|[a-z0-9]+(?:[-.][a-z0-9]+)*)")


def split(template: str) -> Iterator[str | Setting]:
    """The template's Settings, whose placeholders are yet to be filled, and what lies between."""
    done = 0
    for found in _FLAG.finditer(template):
        if found["name"]:
            setting, end = Setting(found["name"]), found.end()
        elif found[0] in _BY_FLAG:
            setting, end = _setting(_BY_FLAG[found[0]], template, found.end())
        else:
            continue
        yield from (template[done : found.start()], setting)
        done = end
    yield template[done:]


def _setting(option: Option, template: str, start: int) -> tuple[Setting, int]:
    """The option with the value that stands at `start`, if one does, and where they end."""
    if option.kind is Mapping and (found := _PAIR.match(template, start)):
        is_example = not found["value"].startswith("{")
        return Setting(option.name, (found["value"],), found["column"], is_example), found.end()
    if option.takes_path and (found := _FILE.match(template, start)):
        return Setting(option.name, (found["value"],), is_example=True), found.end()
    if (found := _WORD.match(template, start)) and _takes(option, found["value"]):
        return Setting(option.name, (found["value"],)), found.end()
    return Setting(option.name), start


def _takes(option: Option, word: str) -> bool:
    if word.startswith("{"):
        return option.kind is not bool
    return word in option.choices or (option.kind in (int, float) and word[0].isdigit())
