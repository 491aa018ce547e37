"""Each family's words and working, in a file and a class with the same names as its mathematics."""

from importlib import import_module
from typing import Any

from kaiki.design.outcome import Outcome
from kaiki.families import Family, family_of
from kaiki.report.families.wording import Wording


def wording_of(subject: Family[Any] | Outcome) -> Wording:
    kind = type(family_of(subject) if isinstance(subject, Outcome) else subject)
    module = import_module(kind.__module__.replace("kaiki.", "kaiki.report.", 1))
    wording: Wording = getattr(module, f"{kind.__name__}Wording")()
    return wording
