"""Blocks written to a private temporary folder, which goes when the last of them does."""

import errno
import os
import pickle
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any
from weakref import finalize

import numpy as np

from kaiki.errors import KaikiError
from kaiki.text import Text


class Folder:
    def __init__(self) -> None:
        try:
            directory = TemporaryDirectory(prefix="kaiki-", ignore_cleanup_errors=True)
        except OSError as error:
            raise cannot_spill(error) from error
        finalize(self, directory.cleanup)  # runs at exit too
        self._path, self._numbers = Path(directory.name), count()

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
