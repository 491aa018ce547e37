"""Work that runs on a thread for just as long as the request that asked for it stays open.

So the page cancels work by dropping the request, and closing a tab cancels that tab's work.
"""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor

from kaiki import progress
from kaiki.errors import KaikiError
from kaiki.options.settings import spelled_as_flags
from kaiki.text import Text

Event = dict[str, object]
"""Holds a `progress`, or as the last of a job a `result` or a `refusal`."""

THREADS = 6  # as many requests as a browser keeps open
_SECONDS_BETWEEN_NEWS = 0.2


class _Cancelled(BaseException):
    """Not an Exception, so that no handler on the way mistakes it for a failed fit."""


class Jobs(ThreadPoolExecutor):
    def __init__(self, stopping: threading.Event) -> None:
        super().__init__(THREADS, "kaiki-web")
        self._stopping = stopping

    async def events(self, work: Callable[[], object]) -> AsyncIterator[Event]:
        job = _Job(work)
        outcome = asyncio.wrap_future(self.submit(job.run))
        try:
            while not self._stopping.is_set():
                await asyncio.wait([outcome], timeout=_SECONDS_BETWEEN_NEWS)
                if outcome.done():
                    yield outcome.result()
                    return
                yield {"progress": job.news}
        finally:
            job.cancelled = True


class _Job:
    def __init__(self, work: Callable[[], object]) -> None:
        self._work = work
        self.news: progress.Progress | None = None
        self.cancelled = False

    def run(self) -> Event:
        try:
            # Reports name options as the command beside them does.
            with progress.listening(self._listen), spelled_as_flags():
                progress.heartbeat()
                return {"result": self._work()}
        except _Cancelled:
            return {}
        except KaikiError as error:
            return refusal(error)
        except BaseException:  # A panic in a Rust library is no Exception.
            logging.getLogger("kaiki").exception("A request failed")
            message = Text("kaiki could not do this. The window that runs it has the details.")
            return refusal(KaikiError("internal", message))

    def _listen(self, news: progress.Progress | None) -> None:
        if self.cancelled:
            raise _Cancelled
        self.news = news or self.news


def refusal(error: KaikiError) -> Event:
    column = error.message.values.get("column")
    return {"refusal": {"code": error.code, "message": error.message, "column": column}}
