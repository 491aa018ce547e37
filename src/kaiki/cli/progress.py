"""A line on the terminal that shows how long work is coming along, and then goes away."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kaiki.progress import Progress, listening
from kaiki.text import Language, Text

if TYPE_CHECKING:
    from rich.status import Status

_PATIENCE = 1.0  # seconds before anything is shown


@contextmanager
def showing_progress(lang: Language) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from kaiki.blocks.base import PASS

    # The task, and the pass over the data that it is making.
    latest: list[Progress] = [Progress(Text("Calculating"))]
    finished = threading.Event()

    def listen(news: Progress | None) -> None:
        nonlocal latest
        if news:
            latest = [latest[0], news] if news.task is PASS else [news]

    def watch() -> None:
        if not finished.wait(_PATIENCE):
            with _status() as status:
                while not finished.wait(0.1):
                    status.update(" | ".join(_line(each, lang) for each in latest))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        with listening(listen):
            yield
    finally:
        finished.set()
        watcher.join()


def _status() -> "Status":
    from rich.console import Console

    return Console(stderr=True).status("", spinner="line")


def _line(progress: Progress, lang: Language) -> str:
    from rich.markup import escape

    counts = " / ".join(f"{n:,}" for n in (progress.done, progress.total) if n is not None)
    return escape(f"{progress.task.render(lang)} {counts}".rstrip())
