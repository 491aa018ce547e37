"""Blocks on Dask workers. If a worker is lost, Dask makes its blocks again from their source."""

from __future__ import annotations

import os
from asyncio import run_coroutine_threadsafe
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager
from functools import partial, reduce
from itertools import chain, islice
from operator import getitem
from typing import Any, Generic, TypeVar
from uuid import uuid4

from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError
from msgspec import Struct
from msgspec.structs import replace

from kaiki import progress
from kaiki.blocks.base import PART_BYTES, PASS, Blocks, Records, add, joined, size_of
from kaiki.blocks.threads import one_blas_thread
from kaiki.errors import KaikiError
from kaiki.forks import forked_after
from kaiki.text import Text

T = TypeVar("T")
R = TypeVar("R")

Change = Callable[[Iterable[Any]], Iterable[Any]]
_PATIENCE = 20  # seconds to wait for a scheduler, or for a worker while there is none
_GLANCE = 0.25  # seconds between signs of life
_FIRST_USED_BY = os.getpid()
_clients: dict[str, Client] = {}


def _refuse_in_a_fork() -> None:
    """A fork copies a client but not its thread, so every call to it would wait for ever."""
    if os.getpid() != _FIRST_USED_BY:
        raise forked_after("Dask")


def connect(address: str) -> Client:
    _refuse_in_a_fork()
    if address not in _clients or _clients[address].status != "running":
        try:
            _clients[address] = Client(address, timeout=_PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            message = Text(
                "No Dask scheduler answers at {address}. Start one with “dask scheduler”, and give "
                "the address that it prints.",
                address=address,
            )
            raise KaikiError("no_cluster", message) from error
    return _clients[address]


class ClusterStore:
    is_remote = True
    part_bytes = 4 * PART_BYTES  # each task costs the scheduler about a millisecond

    def __init__(self, client: Client) -> None:
        _refuse_in_a_fork()
        self.client = client
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError as error:
            message = Text("The Dask cluster has no workers. Start some with “dask worker”.")
            raise KaikiError("no_cluster", message) from error
        self.threads = sum(client.nthreads().values())

    @contextmanager
    def connection(self) -> Iterator[Client]:
        """The client, for a call during which workers or the scheduler may turn out to be gone."""
        _refuse_in_a_fork()
        if self.client.status != "running":
            raise _lost()
        try:
            yield self.client
        except (OSError, CancelledError, ClosedClientError) as error:
            raise _lost() from error

    def load(self, parts: Sequence[T], read: Callable[[T], Iterable[R]]) -> Blocks[R]:
        with self.connection() as client:
            ready = client.compute(list(parts))  # those that are Dask's own become futures
        return self.kept("read", [(read, part) for part in ready])

    def hold(self, blocks: Iterable[T]) -> Blocks[T]:
        return _ClusterBlocks(self, list(map(self._send, _batches(blocks, PART_BYTES))))

    def share(self, blocks: Sequence[T]) -> Blocks[T]:
        size = min(size_of(list(blocks)) // self.threads, self.part_bytes)
        return _ClusterBlocks(self, list(map(self._send, _batches(blocks, size))))

    def _send(self, blocks: list[T]) -> _Partition:
        with self.connection() as client:
            return _Partition(client.scatter(_Bundle(blocks), hash=False), *_measure(blocks))

    def submit(self, name: str, calls: Sequence[tuple[Any, ...]]) -> list[Future[Any]]:
        """Each call is a function and its arguments. One message carries them all."""
        prefix = f"kaiki-{name}-{uuid4().hex}"
        keys = [(prefix, number) for number in range(len(calls))]
        with self.connection() as client:
            return list(client.map(_call, list(calls), key=keys, pure=False)) if calls else []

    def results(self, futures: Sequence[Future[R]]) -> list[R]:
        """Dask's own `gather` would wait for ever, and in silence, if no worker were left."""
        with self.connection() as client:
            loop: Any = client.loop  # Tornado's, around one of asyncio's
            gathering = run_coroutine_threadsafe(_gather(client, futures), loop.asyncio_loop)
        try:
            while True:
                done = sum(future.status == "finished" for future in futures)
                progress.report(PASS, done, len(futures))
                if wait([gathering], _GLANCE).done:
                    return gathering.result()
                with self.connection() as client:
                    if not client.nthreads():
                        client.wait_for_workers(1, timeout=_PATIENCE)
        except (CancelledError, KilledWorker) as error:
            raise _lost() from error
        finally:
            gathering.cancel()

    def kept(self, name: str, calls: Sequence[tuple[Any, ...]]) -> Blocks[Any]:
        """Each call gives some blocks."""
        bundles = self.submit(name, [(_bundle, *call) for call in calls])
        sizes = self.results(self.submit("count", [(_measure, bundle) for bundle in bundles]))
        partitions = [_Partition(each, *size) for each, size in zip(bundles, sizes, strict=True)]
        return _ClusterBlocks(self, [each for each in partitions if each.count])


async def _gather(client: Client, futures: Sequence[Future[R]]) -> list[R]:
    for future in futures:  # in order, for the first fault in the data
        await future.exception(asynchronous=True)
        if future.status != "finished":
            await client.gather(future, asynchronous=True)  # raises its error, or its cancellation
    return list(await client.gather(list(futures), asynchronous=True))


def _lost() -> KaikiError:
    message = Text(
        "The Dask cluster lost data that it cannot make again. Look at the workers' logs "
        "and memory limits, and run the analysis again."
    )
    return KaikiError("cluster_lost", message)


class _Bundle(Generic[T]):
    """The blocks that one task makes. Dask places and spills data by its `__sizeof__`."""

    def __init__(self, blocks: Iterable[T]) -> None:
        self._blocks = list(blocks)

    def __iter__(self) -> Iterator[T]:
        return iter(self._blocks)

    def __sizeof__(self) -> int:
        return size_of(self._blocks)


class _Partition(Struct, frozen=True):
    bundle: Future[Any]
    count: int
    size: int
    changes: tuple[Change, ...] = ()  # made anew whenever the blocks are used

    def then(self, change: Change) -> _Partition:
        return replace(self, changes=(*self.changes, change))

    def call(self, function: Callable[[Iterable[Any]], Any]) -> tuple[Any, ...]:
        return partial(_through, (*self.changes, function)), self.bundle


class _ClusterBlocks(Blocks[T]):
    store: ClusterStore

    def __init__(self, store: ClusterStore, partitions: list[_Partition]) -> None:
        self.store, self._partitions = store, partitions

    def __len__(self) -> int:
        return sum(partition.count for partition in self._partitions)

    def map(self, function: Callable[[T], R]) -> Iterator[R]:
        """A few partitions at a time, since a result may be as long as its block."""
        waiting, wave = iter(self._partitions), self.store.threads
        while partitions := list(islice(waiting, wave)):
            results = self._results(partitions, partial(_listed, function))
            yield from chain.from_iterable(results)
            wave = max(len(partitions) * PART_BYTES // (size_of(results) + 1), self.store.threads)

    def total(self, function: Callable[[T], R], merge: Callable[[R, R], R] | None = None) -> R:
        merge = merge or add
        return reduce(merge, self._results(self._partitions, partial(_merged, function, merge)))

    def derive(self, function: Callable[[T], Iterable[R]], consume: bool = False) -> Blocks[R]:
        calls = [partition.call(partial(_chained, function)) for partition in self._partitions]
        if consume:
            self._partitions = []
        return self.store.kept("derive", calls)

    def view(self, function: Callable[[T], R]) -> Blocks[R]:
        change = partial(map, function)
        return _ClusterBlocks(self.store, [each.then(change) for each in self._partitions])

    def zip(self, values: Sequence[R]) -> Blocks[tuple[T, R]]:
        rest = iter(values)
        return _ClusterBlocks(
            self.store,
            [each.then(partial(_zip, list(islice(rest, each.count)))) for each in self._partitions],
        )

    def regroup(
        self, split: Callable[[T], Sequence[Records]], count: int, finish: Callable[[Records], R]
    ) -> Blocks[R]:
        submit, dealt = self.store.submit, partial(_dealt, split)
        hands = submit("split", [partition.call(dealt) for partition in self._partitions])
        shares = submit("share", [(getitem, hand, k) for hand in hands for k in range(count)])
        del hands
        calls = [(partial(_finished, finish), *shares[k::count]) for k in range(count)]
        return self.store.kept("regroup", calls)

    def _results(self, partitions: list[_Partition], function: Callable[[Any], R]) -> list[R]:
        groups = self._neighbours(partitions)
        calls = [(_each, *chain(*(partitions[at].call(function) for at in own))) for own in groups]
        found = self.store.results(self.store.submit("pass", calls))
        results = dict(zip(chain(*groups), chain(*found), strict=True))
        for at in range(len(partitions)):  # the first fault in the data, whichever was met first
            if isinstance(results[at], KaikiError):
                raise results[at]
        return [results[at] for at in range(len(partitions))]

    def _neighbours(self, partitions: list[_Partition]) -> list[list[int]]:
        """A worker's small partitions share a task, which can cost more than their arithmetic."""
        with self.store.connection() as client:
            holders = client.who_has([partition.bundle for partition in partitions])
        by_worker = defaultdict(list)
        for at, partition in enumerate(partitions):
            by_worker[min(holders.get(partition.bundle.key, ()), default=at)].append(at)
        fair = sum(partition.size for partition in partitions) // self.store.threads
        size = min(fair, 2 * self.store.part_bytes)
        return [
            group
            for own in by_worker.values()
            for group in _batches(own, size, lambda at: partitions[at].size)
        ]


def _batches(
    blocks: Iterable[T], size: int, weigh: Callable[[T], int] = size_of
) -> Iterator[list[T]]:
    batch, held = [], 0
    for block in blocks:
        batch.append(block)
        if (held := held + weigh(block)) >= size:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


# What follows runs on the workers.


def _call(call: tuple[Any, ...]) -> Any:
    function, *arguments = call
    with one_blas_thread:
        return function(*arguments)


def _bundle(function: Callable[..., Iterable[T]], *arguments: Any) -> _Bundle[T]:
    return _Bundle(function(*arguments))


def _measure(bundle: Iterable[T]) -> tuple[int, int]:
    blocks = list(bundle)
    return len(blocks), size_of(blocks)


def _each(*calls: Any) -> list[Any]:
    """Functions and their bundles by turns. A refusal is a result, to be raised in its place."""
    results = []
    for function, bundle in zip(calls[::2], calls[1::2], strict=True):
        try:
            results.append(function(bundle))
        except KaikiError as refusal:
            results.append(refusal)
    return results


def _through(functions: Sequence[Callable[[Any], Any]], blocks: Iterable[Any]) -> Any:
    return reduce(lambda value, function: function(value), functions, blocks)


def _listed(function: Callable[[T], R], blocks: Iterable[T]) -> list[R]:
    return list(map(function, blocks))


def _merged(function: Callable[[T], R], merge: Callable[[R, R], R], blocks: Iterable[T]) -> R:
    return reduce(merge, map(function, blocks))


def _chained(function: Callable[[T], Iterable[R]], blocks: Iterable[T]) -> Iterator[R]:
    return chain.from_iterable(map(function, blocks))


def _zip(values: list[R], blocks: Iterable[T]) -> Iterator[tuple[T, R]]:
    return zip(blocks, values, strict=True)


def _dealt(split: Callable[[T], Sequence[Records]], blocks: Iterable[T]) -> list[Records]:
    return [joined(shares) for shares in zip(*map(split, blocks), strict=True)]


def _finished(finish: Callable[[Records], R], *shares: Records) -> list[R]:
    return [finish(joined(shares))]
