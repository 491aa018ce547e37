"""Regression analysis that explains itself, in English and Japanese."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kaiki.errors import KaikiError

if TYPE_CHECKING:
    from kaiki import examples
    from kaiki.api import Model, columns, compare, equation, fit, load, select

__all__ = [
    "KaikiError",
    "Model",
    "columns",
    "compare",
    "equation",
    "examples",
    "fit",
    "load",
    "select",
]


def __getattr__(name: str) -> Any:
    """The numerical libraries load on first use, so that `kaiki --help` need not wait for them."""
    if name == "__version__":
        return import_module("importlib.metadata").version("kaiki")
    if name not in __all__:
        raise AttributeError(f"module 'kaiki' has no attribute {name!r}")
    if name == "examples":
        return import_module("kaiki.examples")
    globals()[name] = getattr(import_module("kaiki.api"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
