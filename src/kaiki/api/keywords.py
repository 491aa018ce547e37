"""Keyword arguments, which have the command line's names, sorted into groups of options."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from kaiki.errors import KaikiError
from kaiki.formula.names import nearest
from kaiki.text import Text

T = TypeVar("T")


class Keywords:
    def __init__(self, given: Mapping[str, Any], *groups: type[Any]) -> None:
        self._given = {name: value for name, value in given.items() if value is not None}
        known = [name for group in groups for name in group.__dataclass_fields__]
        for name in given.keys() - {*known}:
            message = Text(
                "There is no option “{name}” here. The nearest are: {options}.",
                name=name,
                options=nearest(name, known) or known,
            )
            raise KaikiError("bad_option", message)
        if isinstance(keep := self._given.get("keep"), str):
            self._given["keep"] = [keep]
        for name in self._given.keys() & {"reference", "per"}:
            self._given[name] = pairs(name, self._given[name])

    def options(self, group: type[T]) -> T:
        fields = group.__dataclass_fields__  # type: ignore[attr-defined]
        return group(**{name: value for name, value in self._given.items() if name in fields})


def pairs(option: str, given: Mapping[str, Any] | Iterable[str] | str) -> dict[str, Any]:
    """A mapping as it is, or from texts such as "sex=male"."""
    if isinstance(given, Mapping):
        return dict(given)
    result: dict[str, Any] = {}
    for text in [given] if isinstance(given, str) or not isinstance(given, Iterable) else given:
        name, sign, value = (
            part.strip()
            for part in str(text).replace("＝", "=", "=" not in str(text)).partition("=")
        )
        if not (name and sign) or result.setdefault(name, value) != value:
            message = Text(
                "--{option} takes NAME=VALUE, once for each name, and not “{text}”.",
                option=option,
                text=text,
            )
            raise KaikiError("bad_option", message)
    return result
