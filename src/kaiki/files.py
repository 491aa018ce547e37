"""Writing files safely: whole or not at all, and never over an input."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from kaiki.errors import KaikiError
from kaiki.text import Text

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Give a temporary path to write to, which replaces `path` if the block ends without error.

    A symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    with _staged(path) as (temporary, target):
        yield temporary
        temporary.replace(target)


def require_writable(path: PathLike) -> None:
    """Refuse now, before any work, what `atomic_write` would refuse."""
    with _staged(path):
        pass


@contextmanager
def _staged(path: PathLike) -> Iterator[tuple[Path, Path]]:
    target = _target(path)
    temporary = target.parent / f".kaiki-{os.urandom(8).hex()}.tmp"
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            _require_writable_file(target, path)
            shutil.copymode(target, temporary)
        yield temporary, target
    except OSError as error:
        raise _cannot_write(error, path) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _target(path: PathLike) -> Path:
    """The file that writing to `path` would change."""
    try:
        return Path(os.path.realpath(path))
    except OSError as error:  # its drive, or the current folder, is gone
        raise _cannot_write(error, path) from error


def refuse_overwriting(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse an output that is an input, under whatever name or link, or would become one.

    An input is a file, or the folder or pattern by which files among the inputs were found.
    """
    sources, target = list(map(Path, inputs)), _target(output)
    endings = {suffix_of(source.name) for source in sources if source.is_file()}
    for source in sources:
        with suppress(OSError):  # A file that does not exist cannot be overwritten.
            if Path(output).samefile(source):
                message = Text(
                    "Writing {output} would overwrite the input {input}. Choose another name.",
                    output=os.fspath(output),
                    input=os.fspath(source),
                )
                raise KaikiError("overwrites_input", message)
        folder, pattern = split_pattern(source)
        if not (folder.is_dir() and target.is_relative_to(folder.resolve())):
            continue
        if not pattern and suffix_of(target.name) in endings:
            message = Text(
                "{output} would be read as data the next time, since it is in the folder {folder}. "
                "Write it elsewhere.",
                output=os.fspath(output),
                folder=os.fspath(source),
            )
            raise KaikiError("overwrites_input", message)
        is_pattern = re.search(r"[*?[]", "".join(pattern)) and not source.exists()
        if is_pattern and _matches(target.relative_to(folder.resolve()).parts, pattern):
            message = Text(
                "{output} would be read as data the next time, since it matches {pattern}. "
                "Choose another name or folder.",
                output=os.fspath(output),
                pattern=os.fspath(source),
            )
            raise KaikiError("overwrites_input", message)


def suffix_of(name: str) -> str:
    """The ending in lower case, and before any .gz."""
    return Path(name.lower().removesuffix(".gz")).suffix


def split_pattern(path: Path) -> tuple[Path, tuple[str, ...]]:
    """The last folder that exists, which is no pattern whatever its name, and the rest.

    On a drive that is missing no folder exists, and the drive stands in.
    """
    folder = next((each for each in (path, *path.parents) if each.is_dir()), Path(path.anchor))
    return folder, path.parts[len(folder.parts) :]


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether a file or one of its folders would be found, though it does not exist yet."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatch(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def _require_writable_file(target: Path, path: PathLike) -> None:
    # Renaming would go through where writing would not: over a device or a read-only file.
    if not (target.is_file() and os.access(target, os.W_OK)):
        message = Text(
            "Cannot write {path}: it is a folder, a device or a read-only file. "
            "Choose another name.",
            path=os.fspath(path),
        )
        raise KaikiError("cannot_write", message)


def _cannot_write(error: OSError, path: PathLike) -> KaikiError:
    return KaikiError("cannot_write", _explain(error, os.fspath(path)))


def _explain(error: OSError, path: str) -> Text:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return Text(
            "Cannot write {path}: its folder does not exist. Create it, or choose another.",
            path=path,
        )
    if isinstance(error, PermissionError):
        return Text(
            "Cannot write {path}: permission was denied. "
            "Close the file if it is open in another program, or choose another folder.",
            path=path,
        )
    return Text(
        "Cannot write {path}: {reason}. Check the name and the free space on the disk.",
        path=path,
        reason=error.strerror or str(error),
    )
