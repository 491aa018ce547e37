"""Blocks written to a private temporary folder, which goes when the last of them does.

A forked child inherits its parent's blocks, and may read them. Only the process that made a folder
writes to it or removes anything from it.
"""

from __future__ import annotations

import errno
import os
import pickle
import shutil
from contextlib import suppress
from itertools import count
from multiprocessing.util import Finalize
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import Any

import numpy as np

from kaiki.errors import KaikiError
from kaiki.text import Text


class Folder:
    """A child's goes inside the one that it `inherited`, so that none is left if it is killed."""

    def __init__(self, inherited: Folder | None = None) -> None:
        try:
            name = mkdtemp(prefix="kaiki-", dir=inherited._path if inherited else None)
        except OSError as error:
            raise cannot_spill(error) from error
        self._path: Path = Path(name)
        self._numbers, self._owner = count(), os.getpid()
        # Unlike weakref's, this runs only in its own process, and also as one of multiprocessing
        # ends. A negative priority has it wait at exit for the children, which may still read.
        Finalize(self, shutil.rmtree, (name,), {"ignore_errors": True}, exitpriority=-1)

    @property
    def is_own(self) -> bool:
        return self._owner == os.getpid()

    def new_path(self) -> Path:
        return self._path / str(next(self._numbers))


class Spilled:
    """Only the bytes of the arrays go to disk, so nothing read back from there is unpickled."""

    def __init__(self, folder: Folder, block: object) -> None:
        self._folder, self._path = folder, folder.new_path()
        buffers: list[pickle.PickleBuffer] = []
        self._skeleton = pickle.dumps(block, protocol=5, buffer_callback=buffers.append)
        try:
            with self._path.open("wb") as file:
                self._sizes = [file.write(buffer.raw()) for buffer in buffers]
        except OSError as error:
            raise cannot_spill(error) from error

    def get(self) -> Any:
        # Each array gets memory of its own, or keeping a small one would keep the whole block.
        arrays = [np.empty(size, np.uint8) for size in self._sizes]
        try:
            with self._path.open("rb") as file:
                if [file.readinto(array.data) for array in arrays] != self._sizes:
                    raise OSError(errno.EIO, os.strerror(errno.EIO))
        except OSError as error:
            raise cannot_spill(error) from error
        return pickle.loads(self._skeleton, buffers=arrays)

    def release(self) -> None:
        if self._folder.is_own:
            with suppress(OSError):
                self._path.unlink()

    __del__ = release


def cannot_spill(error: OSError) -> KaikiError:
    message = Text(
        "The data does not fit in memory, and the rest cannot be kept in {folder}: {reason}. "
        "Free some space there, set TMPDIR to a folder on a larger disk, or raise --memory.",
        folder=gettempdir(),
        reason=error.strerror,
    )
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return KaikiError("disk_full" if is_full else "cannot_spill", message)
