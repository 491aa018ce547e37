"""A pool of threads that share out blocks, with BLAS held to one thread each."""

from __future__ import annotations

import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ContextDecorator, suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_WAVE = 8


def in_threads(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """The results in the order of the items, however the threads ran."""
    _keep_freed_memory()
    threads = thread_count() if len(items) > 1 else 1
    if threads == 1:
        yield from map(function, items)
        return
    # Only a few results wait to be merged: each may be as large as the cross-products.
    wave = _WAVE * threads
    for start in range(0, len(items), wave):
        yield from _together(function, items[start : start + wave], threads)


def _together(function: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """The caller works too, and each thread takes the next item: no hand-over for each block."""
    waiting = deque(range(len(items)))
    results: dict[int, R] = {}
    errors: dict[int, Exception] = {}

    def work() -> None:
        with suppress(IndexError):
            while not errors:
                number = waiting.popleft()
                try:
                    results[number] = function(items[number])
                except Exception as error:
                    errors[number] = error

    # A cancelled helper stays in the pool's queue for a while, and must not keep the blocks alive.
    job = weakref.proxy(work)
    helpers = [_pool(threads).submit(job) for _ in range(min(threads, len(items)) - 1)]
    try:
        work()
    finally:
        waiting.clear()
        wait([helper for helper in helpers if not helper.cancel()])
    if errors:
        raise errors[min(errors)]  # the first in the data, however the threads ran
    return [results[number] for number in range(len(items))]


@cache
def _keep_freed_memory() -> None:
    """glibc hands freed memory back to the system until it has once freed a larger block.

    The temporary arrays of every pass would fault their pages in again, and a validation would
    take a quarter longer. This array's pages are never touched, and it is freed at once.
    """
    np.empty(30 * 2**20, np.uint8)


def thread_count() -> int:
    """KAIKI_THREADS, or else the cores that this process may use."""
    if (setting := os.environ.get("KAIKI_THREADS", "")).isdecimal():
        return max(1, int(setting))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads - 1, thread_name_prefix="kaiki")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits no threads


class _OneBlasThread(ContextDecorator):
    """Holds BLAS to one thread while any analysis runs: its own threads would fight the pool's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._before: list[int] = []

    def __enter__(self) -> None:
        _keep_freed_memory()  # a Dask worker comes only this way
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._before = [library.get_num_threads() for library in _blas_libraries()]
                for library in _blas_libraries():
                    library.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                for library, threads in zip(_blas_libraries(), self._before, strict=True):
                    library.set_num_threads(threads)


@cache
def _blas_libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


one_blas_thread = _OneBlasThread()
