"""The only files that the server reads or gives out: uploads, examples and its own downloads."""

import re
import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from kaiki import examples
from kaiki.errors import KaikiError
from kaiki.text import Text

MAX_UPLOAD = 500 * 10**6
_MAX_STORED = 4 * MAX_UPLOAD
_MAX_NAME = 200


class File(Struct, frozen=True):
    id: str
    path: Path
    name: str  # as the user knows it: shown, and never opened

    @property
    def is_example(self) -> bool:
        return self.id in examples.NAMES


class FileStore:
    """Files in a private folder. When it is full, those unused for longest go."""

    def __init__(self, folder: Path, capacity: int = _MAX_STORED) -> None:
        self._folder, self._capacity = folder, capacity
        self._files: OrderedDict[str, tuple[File, int]] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def adding(self, name: str) -> Iterator[File]:
        """A file to write, which is kept if the block ends without error."""
        name = re.split(r"[/\\]", name)[-1][-_MAX_NAME:] or "data"
        # Only the ending is kept, since a few formats are known by nothing else.
        ending = re.search(r"(\.[A-Za-z0-9]{1,9})?(\.gz)?\Z", name)
        id = secrets.token_hex(16)
        file = File(id, self._folder / (id + (ending[0] if ending else "")), name)
        try:
            yield file
            self._keep(file)
        except BaseException:
            file.path.unlink(missing_ok=True)
            raise

    def get(self, id: str) -> File:
        if id in examples.NAMES:
            return File(id, examples.path(id), f"examples/{id}.csv")
        with self._lock:
            if id in self._files:
                self._files.move_to_end(id)
                return self._files[id][0]
        raise KaikiError("no_file", Text("kaiki no longer holds this file. Choose it again."))

    def remove(self, id: str) -> None:
        with self._lock:
            self._remove(id)

    def with_names(self, text: str) -> str:
        """A message with the user's name for each file in place of its path here."""

        def name(found: re.Match[str]) -> str:
            stored = self._files.get(found[1])
            return stored[0].name if stored else found[0]

        folder = re.escape(str(self._folder))
        return re.sub(rf"(?:{folder}[/\\])?([0-9a-f]{{32}})(\.[A-Za-z0-9]+)*", name, text)

    def _keep(self, file: File) -> None:
        with self._lock:
            self._files[file.id] = file, file.path.stat().st_size
            for id in list(self._files)[:-1]:
                if sum(size for _, size in self._files.values()) <= self._capacity:
                    break
                self._remove(id)

    def _remove(self, id: str) -> None:
        if stored := self._files.pop(id, None):
            with suppress(OSError):  # Windows keeps an open file; it then goes with the folder.
                stored[0].path.unlink()
