"""What every way of holding blocks offers.

A function given to `Blocks` sees one block and nothing else. It may run in another process, and
more than once, so it must be pure and hold only small values. Results are merged in block order,
which makes them the same to the last bit on any number of threads.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, Generic, NoReturn, Protocol, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray

from kaiki.text import Text

T = TypeVar("T")
R = TypeVar("R")

Records = NDArray[np.float64]
"""Of shape (fields, records)."""

PART_BYTES = 2**25
PASS = Text("Passing over the data")


class Store(Protocol):
    @property
    def part_bytes(self) -> int:
        """How much data one task may work on at once."""

    @property
    def is_remote(self) -> bool: ...

    def load(self, parts: Sequence[T], read: Callable[[T], Iterable[R]]) -> Blocks[R]:
        """The blocks of each part, such as a range of a file, read where they will be kept."""

    def hold(self, blocks: Iterable[T]) -> Blocks[T]:
        """Blocks that this process makes one after another."""

    def share(self, blocks: Sequence[T]) -> Blocks[T]:
        """Blocks that stay in this process's memory anyway, as slices of the user's table do."""


class Blocks(ABC, Generic[T]):
    store: Store

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def map(self, function: Callable[[T], R]) -> Iterator[R]:
        """Each block's result, in order."""

    def total(self, function: Callable[[T], R], merge: Callable[[R, R], R] | None = None) -> R:
        """The results merged: by default added, item by item if they are tuples."""
        return reduce(merge or add, self.map(function))

    @abstractmethod
    def derive(self, function: Callable[[T], Iterable[R]], consume: bool = False) -> Blocks[R]:
        """New blocks, any number from each of these, computed now and kept.

        `consume` frees each old block as soon as it has been used.
        """

    @abstractmethod
    def view(self, function: Callable[[T], R]) -> Blocks[R]:
        """These blocks with a change so cheap that it need not be kept, such as other weights."""

    @abstractmethod
    def zip(self, values: Sequence[R]) -> Blocks[tuple[T, R]]:
        """Each block with a value of its own, such as the number of rows before it."""

    @abstractmethod
    def regroup(
        self, split: Callable[[T], Sequence[Records]], count: int, finish: Callable[[Records], R]
    ) -> Blocks[R]:
        """Each block is split into `count` shares, and new block k is made of every share k."""

    def __reduce__(self) -> NoReturn:
        raise TypeError("The rows of a fit cannot be pickled. Use the model's save method.")


def add(left: Any, right: Any) -> Any:
    return tuple(map(add, left, right)) if isinstance(left, tuple) else left + right


def joined(shares: Sequence[Records]) -> Records:
    return shares[0] if len(shares) == 1 else np.concatenate(shares, axis=1)


def size_of(value: Any) -> int:
    """The bytes of the arrays in a block."""
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if value is None or isinstance(value, (int, float, str)):
        return 0
    if isinstance(value, Struct):
        return sum(map(size_of, astuple(value))) + size_of(getattr(value, "__dict__", None))
    if isinstance(value, dict):
        return sum(map(size_of, value.values()))
    if isinstance(value, Mapping):  # one that makes its values when they are asked for
        return size_of(vars(value))
    if isinstance(value, (list, tuple)):
        return 0 if not value or isinstance(value[0], str) else sum(map(size_of, value))
    if hasattr(value, "get_columns"):  # a polars frame
        return size_of(value.get_columns())
    if hasattr(value, "estimated_size"):  # a polars column; this leaves out each text's 16 bytes
        return int(value.estimated_size()) + 16 * len(value) * (str(value.dtype) == "String")
    return len(value) if isinstance(value, bytes) else 0
