"""The bytes of a file or a stream."""

from __future__ import annotations

import io
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

from kaiki.errors import KaikiError
from kaiki.files import suffix_of
from kaiki.text import Text

MAX_GUNZIPPED = 2 * 2**30  # of a format that cannot be read bit by bit
MAX_HELD = 2**24  # a longer stream goes to a temporary file


class Content(NamedTuple):
    name: Text | str
    data: Path | bytes
    suffix: str = ""
    is_gzipped: bool = False
    spool: object = None  # the temporary folder of a long stream, which goes when this does
    stamp: tuple[int, int] | None = None  # the size and time of the file when it was first opened

    @property
    def is_portable(self) -> bool:
        return isinstance(self.data, Path) and self.spool is None

    @property
    def size(self) -> int:
        """As it is stored."""
        with self._replace(is_gzipped=False).open() as file:
            return file.seek(0, io.SEEK_END)

    @contextmanager
    def reading(self, *failures: type[BaseException]) -> Iterator[None]:
        """Refuse a damaged file, and one that is not as it was: a cluster may read a part again."""
        try:
            self._refuse_change()
            yield
            self._refuse_change()
        except failures as error:
            raise self.unreadable(error) from None

    def _refuse_change(self) -> None:
        if isinstance(self.data, Path) and self.stamp not in (None, _stamp(self.data)):
            message = Text(
                "{file} has changed since it was opened. Run the analysis again.", file=self.name
            )
            raise KaikiError("file_changed", message)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        data = self.data
        with (
            self.reading(OSError, EOFError, zlib.error),
            io.BytesIO(data) if isinstance(data, bytes) else data.open("rb") as file,
        ):
            if not self.is_gzipped:
                yield file
                return
            import gzip

            with gzip.open(file) as unzipped:
                yield cast(IO[bytes], unzipped)

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def whole(self) -> bytes:
        with self.open() as file:
            # Seeking measures it, and keeps nothing.
            if self.is_gzipped and file.seek(MAX_GUNZIPPED + 1) > MAX_GUNZIPPED:
                raise self.too_large(MAX_GUNZIPPED)
            file.seek(0)
            return file.read()

    def unpacked(self) -> Path | bytes:
        return self.whole() if self.is_gzipped else self.data

    def unreadable(self, reason: object) -> KaikiError:
        message = Text(
            "{file} cannot be read ({reason}). If it is damaged or has a password, save it again"
            " as CSV or xlsx.",
            file=self.name,
            reason=str(reason).partition("\n")[0][:200],
        )
        return KaikiError("bad_file", message)

    def not_a_table(self, kind: Text) -> KaikiError:
        message = Text(
            "{file} is {kind}, not a table. Save or extract the table in it as CSV or xlsx.",
            file=self.name,
            kind=kind,
        )
        return KaikiError("bad_file", message)

    def too_large(self, limit: int) -> KaikiError:
        message = Text(
            "{file} unpacks to more than {limit} GiB. Save the data as plain CSV or Parquet.",
            file=self.name,
            limit=limit // 2**30,
        )
        return KaikiError("too_large", message)


def no_rows(name: Text | str) -> KaikiError:
    message = Text("{file} has no rows of data. Check that it was saved whole.", file=name)
    return KaikiError("no_rows", message)


def cannot_open(name: str, error: Exception) -> KaikiError:
    reason = getattr(error, "strerror", None) or str(error)
    message = Text("{path} cannot be opened ({reason}).", path=name[:200], reason=reason)
    return KaikiError("no_file", message)


def open_content(name: str) -> Content:
    if name == "-":
        content = _of_stream(Text("standard input"), sys.stdin.buffer)
    else:
        try:
            path = Path(name).expanduser().absolute()
            with path.open("rb") as file:
                stamp = _stamp(path) if path.is_file() else None
                content = Content(name, path, stamp=stamp) if stamp else _of_stream(name, file)
        except OSError as error:
            raise cannot_open(name, error) from None
    return content._replace(suffix=suffix_of(name), is_gzipped=content.head(2) == b"\x1f\x8b")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _of_stream(name: Text | str, stream: IO[bytes]) -> Content:
    """A stream is kept, since it can be read only once."""
    if len(start := stream.read(MAX_HELD)) < MAX_HELD:
        return Content(name, start)
    from kaiki.blocks.spill import Folder, cannot_spill

    folder = Folder()
    try:
        with (path := folder.new_path()).open("wb") as file:
            file.write(start)
            shutil.copyfileobj(stream, file)
    except OSError as error:
        raise cannot_spill(error) from error
    return Content(name, path, spool=folder)
