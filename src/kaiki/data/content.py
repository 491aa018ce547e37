"""From a path to its bytes, and from bytes to text."""

import codecs
import gzip
import io
import re
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

from kaiki.errors import KaikiError
from kaiki.text import Text

MAX_GUNZIPPED = 2 * 2**30
_SAMPLE = 2**16
_ENCODINGS = ["utf_8", "utf_16", "cp932", "euc_jp", "cp1252"]


@dataclass(frozen=True)
class Content:
    """A file on disk, or the bytes of a stream or of a compressed file."""

    name: Text | str
    data: Path | bytes
    suffix: str = ""

    def head(self, size: int) -> bytes:
        if isinstance(self.data, bytes):
            return self.data[:size]
        with self.data.open("rb") as file:
            return file.read(size)

    def whole(self) -> bytes:
        return self.data if isinstance(self.data, bytes) else self.data.read_bytes()

    def unreadable(self, reason: object) -> KaikiError:
        message = Text(
            "{file} cannot be read ({reason}). If it is damaged or has a password, save it again"
            " as CSV or xlsx.",
            file=self.name,
            reason=str(reason).partition("\n")[0][:200],
        )
        return KaikiError("bad_file", message)

    def no_rows(self) -> KaikiError:
        message = Text("{file} has no rows of data. Check that it was saved whole.", file=self.name)
        return KaikiError("no_rows", message)

    def too_large(self, limit: int) -> KaikiError:
        message = Text(
            "{file} unpacks to more than {limit} GiB. Save the data as plain CSV or Parquet.",
            file=self.name,
            limit=limit // 2**30,
        )
        return KaikiError("too_large", message)


def open_content(name: str) -> Content:
    if name == "-":
        content = Content(Text("standard input"), sys.stdin.buffer.read())
    else:
        content = _open_file(name)
    return _gunzip(content) if content.head(2) == b"\x1f\x8b" else content


def _open_file(name: str) -> Content:
    try:
        path = Path(name).expanduser().absolute()
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if path.is_fifo():
            return Content(name, path.read_bytes(), suffix)
        if path.is_file():
            path.open("rb").close()
            return Content(name, path, suffix)
        if path.is_dir():
            message = Text("{path} is a folder. Name a file in it.", path=name)
        else:
            message = Text("There is no file named {path}. Check the name and folder.", path=name)
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        message = Text("{path} cannot be opened ({reason}).", path=name[:200], reason=reason)
    raise KaikiError("no_file", message)


def _gunzip(content: Content) -> Content:
    try:
        with gzip.open(io.BytesIO(content.whole())) as stream:
            if stream.seek(MAX_GUNZIPPED + 1) > MAX_GUNZIPPED:  # measures, and keeps nothing
                raise content.too_large(MAX_GUNZIPPED)
            stream.seek(0)
            return Content(content.name, stream.read(), content.suffix)
    except (OSError, EOFError, zlib.error) as error:
        raise content.unreadable(error) from None


def whole_lines(data: bytes) -> bytes:
    """The bytes up to the last line end, so that no character is cut in two."""
    end = max(data.rfind(b"\n"), data.rfind(b"\r"))
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data[: end - end % 2]
    return data[: end + 1]


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def decode(content: Content, encoding: str | None) -> tuple[str, str]:
    """The whole text, and the name of its encoding."""
    data = content.whole()
    encoding = encoding or ("utf-8" if is_utf8(data) else _detect(data))
    try:
        name = codecs.lookup(encoding).name
        name = "cp932" if name == "shift_jis" else name  # what Windows means by it, with ① and 髙
        return data.decode(name).removeprefix("\ufeff"), name
    except (LookupError, UnicodeError) as error:
        if not isinstance(error, UnicodeDecodeError):
            message = Text(
                "There is no encoding named “{encoding}”. Try utf-8, cp932 or cp1252.",
                encoding=encoding,
            )
            raise KaikiError("bad_option", message) from None
        message = Text(
            "{file} is not text in the encoding {encoding} (line {number}). Name its encoding"
            " with --encoding, or save it again as UTF-8.",
            file=content.name,
            encoding=encoding,
            number=data.count(b"\n", 0, error.start) + 1,
        )
        raise KaikiError("bad_encoding", message) from None


def _detect(data: bytes) -> str:
    from charset_normalizer import from_bytes

    if len(data) > _SAMPLE:  # the lines before the first that is not ASCII say nothing
        found = re.search(rb"[\x80-\xff]", data)
        start = data.rfind(b"\n", 0, found.start() if found else 0) + 1
        data = whole_lines(data[start : start + _SAMPLE])
    best = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    ).best()
    return best.encoding if best else "utf-8"
