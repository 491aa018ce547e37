"""From what the user typed to the files that it means."""

import glob
import os
import re
from pathlib import Path

from kaiki.data.content import cannot_open, suffix_of
from kaiki.errors import KaikiError
from kaiki.formula.names import listed
from kaiki.text import Text

_TABLES = {".csv", ".tsv", ".parquet", ".pq", ".arrow", ".feather", ".ipc", ".xlsx", ".xlsm"}
_TABLES |= {".xls", ".ods", ".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"}
_PERHAPS_TABLES = {".txt", ".dat", ".part", ""}  # a README may end like these
_NOT_DATA = (".", "_", "~$")  # hidden files, Spark's _SUCCESS and Excel's locks


def input_paths(data: object) -> list[Path]:
    """The files that would be read, so that none is written over."""
    if not isinstance(data, str | os.PathLike) or data == "-":
        return []
    return [Path(name).expanduser() for name in find_files(os.fsdecode(data))]


def find_files(name: str) -> list[str]:
    """A file, the tables in a folder or the files that match a pattern, with 2 before 10."""
    try:
        path = Path(name).expanduser()
        if name and path.is_dir():
            found = _in_folder(name, path)
        elif name == "-" or path.is_file() or path.is_fifo():
            return [name]
        else:
            matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
            found = [each for each in matches if each.is_file() and not _is_junk(each.name)]
    except (OSError, ValueError, RuntimeError) as error:
        raise cannot_open(name, error) from None
    if not found:
        message = Text("There is no file named {path}. Check the name and folder.", path=name)
        raise KaikiError("no_file", message)
    return sorted(map(str, found), key=_natural)


def _is_junk(name: str) -> bool:
    return name.startswith("~$") or name in ("_SUCCESS", "_metadata", "_common_metadata")


def _in_folder(name: str, folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [each for each in folders if not each.startswith(_NOT_DATA)]
        files += [Path(parent, each) for each in names if not each.startswith(_NOT_DATA)]
    endings = {suffix_of(file.name) for file in files}
    kinds = sorted(endings & _TABLES or endings & _PERHAPS_TABLES)
    if not kinds:
        message = Text(
            "The folder {path} holds no tables. Name a file or another folder.", path=name
        )
        raise KaikiError("no_file", message)
    if len(kinds) > 1:  # they may well be copies of one another
        message = Text(
            "The folder {path} holds tables of several kinds: {kinds}. Name one file, or one kind"
            ' with a pattern in quotes, such as "{pattern}".',
            path=name,
            kinds=listed(kinds),
            pattern=str(Path(name, "*" + kinds[-1])),
        )
        raise KaikiError("ambiguous_files", message)
    return [file for file in files if suffix_of(file.name) == kinds[0]]


def _natural(name: str) -> tuple[list[str | int], str]:
    parts = re.split("([0-9]{1,18})", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
