"""Blocks on this machine: in memory as far as the budget goes, and on disk beyond it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from kaiki import progress
from kaiki.blocks.base import PART_BYTES, PASS, Blocks, Records, joined, size_of
from kaiki.blocks.threads import in_threads, thread_count
from kaiki.caching import cached_property

if TYPE_CHECKING:
    from kaiki.blocks.spill import Folder

T = TypeVar("T")
R = TypeVar("R")

_ALWAYS_FREE = 2**28  # no need to ask the system for this much
_SHARE_OF_FREE = 0.7
_LEAST_PART_BYTES = 2**18


class _Slot(Protocol):
    def get(self) -> Any: ...
    def release(self) -> None: ...


class LocalStore:
    """Blocks take half of `memory`. The rest is for reading, and for the arithmetic of a pass."""

    is_remote = False

    def __init__(self, memory: int | None = None) -> None:
        self._memory = memory
        self._lock = threading.RLock()  # a block may be collected while it is held
        self._folder: Folder | None = None
        self.used = 0
        self.part_bytes = PART_BYTES
        if memory is not None:
            fair = memory // (16 * thread_count())
            self.part_bytes = max(min(fair, PART_BYTES), _LEAST_PART_BYTES)

    def load(self, parts: Sequence[T], read: Callable[[T], Iterable[R]]) -> Blocks[R]:
        return self.share(parts).derive(read)

    def hold(self, blocks: Iterable[T]) -> Blocks[T]:
        return _LocalBlocks(self, [self.keep(block) for block in blocks])

    def share(self, blocks: Sequence[T]) -> Blocks[T]:
        return _LocalBlocks(self, [_InMemory(block) for block in blocks])

    @property
    def has_spilled(self) -> bool:
        return self._folder is not None

    def has_room(self, size: int) -> bool:
        wanted = self.used + size
        return (self._memory is None and wanted <= _ALWAYS_FREE) or wanted <= self._budget

    @cached_property
    def _budget(self) -> float:
        return (self._memory or _SHARE_OF_FREE * (_free_memory() + self.used)) / 2

    def keep(self, block: object) -> _Slot:
        size = size_of(block)
        with self._lock:
            if self.has_room(size):
                self.used += size
                return _InMemory(block, partial(self._free, size))
            from kaiki.blocks.spill import Folder, Spilled

            if not (self._folder and self._folder.is_own):
                self._folder = Folder(self._folder)
        return Spilled(self._folder, block)

    def _free(self, size: int) -> None:
        with self._lock:
            self.used -= size


def in_memory(blocks: Iterable[T]) -> Blocks[T]:
    """A few blocks, such as a subsample's."""
    return LocalStore().share(list(blocks))


def _free_memory() -> int:
    import psutil

    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # psutil sees the whole machine, also from a container
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return free


class _InMemory:
    __slots__ = ("_block", "_free")

    def __init__(self, block: object, free: Callable[[], None] | None = None) -> None:
        self._block, self._free = block, free

    def get(self) -> Any:
        return self._block

    def release(self) -> None:
        if self._free:
            self._free()
        self._block = self._free = None

    __del__ = release


class _Viewed:
    def __init__(self, slot: _Slot, function: Callable[[Any], Any]) -> None:
        self._slot, self._function = slot, function

    def get(self) -> Any:
        return self._function(self._slot.get())

    def release(self) -> None:
        self._slot.release()


class _LocalBlocks(Blocks[T]):
    store: LocalStore

    def __init__(self, store: LocalStore, slots: list[_Slot]) -> None:
        self.store, self._slots = store, slots

    def __len__(self) -> int:
        return len(self._slots)

    def map(self, function: Callable[[T], R]) -> Iterator[R]:
        return self._each(lambda slot: function(slot.get()))

    def derive(self, function: Callable[[T], Iterable[R]], consume: bool = False) -> Blocks[R]:
        def derived(slot: _Slot) -> list[_Slot]:
            block = slot.get()
            if consume:
                slot.release()
            return [self.store.keep(each) for each in function(block)]

        return _LocalBlocks(self.store, list(chain.from_iterable(self._each(derived))))

    def view(self, function: Callable[[T], R]) -> Blocks[R]:
        """Computed once where memory is plentiful, and otherwise again in every pass."""
        if not self.store.has_spilled and self.store.has_room(self.store.used):
            return self.store.share(list(self.map(function)))
        return _LocalBlocks(self.store, [_Viewed(slot, function) for slot in self._slots])

    def zip(self, values: Sequence[R]) -> Blocks[tuple[T, R]]:
        pairs = zip(self._slots, values, strict=True)
        return _LocalBlocks(self.store, [_Viewed(slot, partial(_pair, v)) for slot, v in pairs])

    def regroup(
        self, split: Callable[[T], Sequence[Records]], count: int, finish: Callable[[Records], R]
    ) -> Blocks[R]:
        groups: list[list[_Slot]] = [[] for _ in range(count)]
        waiting: list[Sequence[Records]] = []
        size = 0
        for number, shares in enumerate(self.map(split), 1):
            waiting.append(shares)
            size += size_of(shares)
            # The shares of many blocks are kept together, or each would become a tiny file.
            if size > 2 * self.store.part_bytes * thread_count() or number == len(self):
                for group, own in zip(groups, zip(*waiting, strict=True), strict=True):
                    group.append(self.store.keep(joined(own)))
                waiting, size = [], 0
        return self.store.share(groups).derive(
            lambda group: [finish(joined([slot.get() for slot in group]))], consume=True
        )

    def _each(self, function: Callable[[_Slot], R]) -> Iterator[R]:
        for done, result in enumerate(in_threads(function, self._slots), 1):
            if self.store.has_spilled:
                progress.report(PASS, done, len(self))
            elif done % 32 == 1:
                progress.heartbeat()
            yield result


def _pair(value: R, block: T) -> tuple[T, R]:
    return block, value
