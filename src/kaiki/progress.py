"""How long work tells whoever is listening how far it has come. A listener may raise to stop it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct

from kaiki.text import Text


class Progress(Struct, frozen=True):
    task: Text
    done: int | None = None
    total: int | None = None


Listener = Callable[[Progress | None], None]
"""Called with news, and with None merely as a sign of life."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(task: Text, done: int | None = None, total: int | None = None) -> None:
    if listener := _listener.get():
        listener(Progress(task, done, total))


def heartbeat() -> None:
    if listener := _listener.get():
        listener(None)
