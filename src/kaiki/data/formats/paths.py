"""From what the user typed to the files that it means."""

import os
import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote

from kaiki.data.formats.content import cannot_open
from kaiki.errors import KaikiError
from kaiki.files import split_pattern, suffix_of
from kaiki.formula.names import listed
from kaiki.text import Text

_TABLES = {".csv", ".tsv", ".parquet", ".pq", ".arrow", ".feather", ".ipc", ".xlsx", ".xlsm"}
_TABLES |= {".xls", ".ods", ".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"}
_PERHAPS_TABLES = {".txt", ".dat", ".part", ""}  # a README may end like these
# Hidden files, Excel's locks, and what Spark and its kind keep beside the data.
_NOT_DATA = re.compile(r"\.|~\$|_(SUCCESS|temporary|(common_|spark_)?metadata|started_|committed_)")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def input_paths(data: object) -> list[Path]:
    """The files that would be read, and their folder or pattern, to keep outputs away from."""
    if not isinstance(data, str | os.PathLike) or data == "-":
        return []
    name = os.fsdecode(data)
    return [Path(each).expanduser() for each in dict.fromkeys([*find_files(name), name])]


def find_files(name: str) -> list[str]:
    """A file, the tables in a folder or the files that match a pattern, with 2 before 10."""
    try:
        path = Path(name).expanduser()
        if name == "-" or path.is_file() or path.is_fifo():
            return [name]
        found = _tables_in(path) if name and path.is_dir() else _matches(path)
    except (OSError, ValueError, RuntimeError) as error:
        raise cannot_open(name, error) from None
    if not found:
        message = Text("There is no file named {path}. Check the name and folder.", path=name)
        raise KaikiError("no_file", message)
    return sorted(set(map(str, found)), key=_natural)


def folder_values(name: str, file: str) -> dict[str, str | None]:
    """What the folders between `name` and one of its files say, as in year=2024/part-0.parquet."""
    if file == name:
        return {}
    root, _ = split_pattern(Path(name).expanduser())
    between = Path(file).parent.parts[len(root.parts) :]
    pairs = (folder.partition("=") for folder in between)
    return {
        unquote(key): None if value == _NO_VALUE else unquote(value)
        for key, sign, value in pairs
        if key and sign
    }


def _matches(path: Path) -> list[Path]:
    root, pattern = split_pattern(path)
    # macOS stores が as か and a mark, and such names travel with the files.
    patterns = {unicodedata.normalize(form, "/".join(pattern)) for form in ("NFC", "NFD")}
    found = []
    for match in (match for each in patterns - {""} for match in root.glob(each)):
        if not any(map(_NOT_DATA.match, match.relative_to(root).parts)):
            found += _files_in(match) if match.is_dir() else [match]
    return found


def _files_in(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [each for each in folders if not _NOT_DATA.match(each)]
        files += [Path(parent, each) for each in names if not _NOT_DATA.match(each)]
    return files


def _tables_in(folder: Path) -> list[Path]:
    files = _files_in(folder)
    endings = {suffix_of(file.name) for file in files}
    if not (kinds := sorted(endings & _TABLES or endings & _PERHAPS_TABLES)):
        message = Text(
            "The folder {path} holds no tables. Name a file or another folder.", path=str(folder)
        )
        raise KaikiError("no_file", message)
    if len(kinds) > 1:  # they may well be copies of one another
        message = Text(
            "The folder {path} holds tables of several kinds: {kinds}. Name one file, or one kind"
            ' with a pattern in quotes, such as "{pattern}".',
            path=str(folder),
            kinds=listed(kinds),
            pattern=str(folder / ("*" + kinds[-1])),
        )
        raise KaikiError("ambiguous_files", message)
    return [file for file in files if suffix_of(file.name) == kinds[0]]


def _natural(name: str) -> tuple[list[str | int], str]:
    parts = re.split("([0-9]{1,18})", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
