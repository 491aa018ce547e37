"""Refusals of an option's value, and of options that conflict.

Callers name an option as a message's template would, such as "--ci profile". Those names are read
as templates, so they must never hold a user's text.
"""

from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import NoReturn

from msgspec import Struct

from kaiki.errors import KaikiError
from kaiki.text import Text


class Share(Struct, frozen=True):
    """The limits of a number between 0 and 1."""

    def check(self, option: str, value: object) -> None:
        if not (isinstance(value, Real) and 0 < float(value) < 1):
            message = Text(
                "--{option} must lie between 0 and 1, as 0.05 does, but is {value}.",
                option=option,
                value=value,
            )
            raise KaikiError("bad_option", message)


class Whole(Struct, frozen=True):
    """The limits of a whole number."""

    low: int
    high: int

    def check(self, option: str, value: object) -> None:
        if not (isinstance(value, Integral) and self.low <= int(value) <= self.high):
            message = Text(
                "--{option} must be a whole number from {low:,} to {high:,}, but is {value}.",
                option=option,
                low=self.low,
                high=self.high,
                value=value,
            )
            raise KaikiError("bad_option", message)


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        message = Text(
            "--{option} cannot be “{value}”. Choose from: {choices}.",
            option=option,
            value=value,
            choices=list(choices),
        )
        raise KaikiError("bad_option", message)


def refuse_together(option: str, others: Mapping[str, object]) -> None:
    """Refuse the first of `others` that was given."""
    for other in _given(others):
        one = Text(option)
        conflict(Text("{one} and {other} cannot be used together. Drop one.", one=one, other=other))


def refuse_without(needed: str, others: Mapping[str, object]) -> None:
    for other in _given(others):
        named = Text(needed)
        conflict(Text("{option} has no effect without {needed}.", option=other, needed=named))


def refuse_for(model: Text, others: Mapping[str, object]) -> None:
    for other in _given(others):
        conflict(Text("{option} does not apply to {model}.", option=other, model=model))


def conflict(message: Text) -> NoReturn:
    raise KaikiError("conflicting_options", message)


def _given(options: Mapping[str, object]) -> list[Text]:
    given = (name for name, value in options.items() if value is not None and value is not False)
    return list(map(Text, given))
