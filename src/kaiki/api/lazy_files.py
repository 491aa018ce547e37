"""The files behind a table that is computed as it is read: a polars LazyFrame or Dask's DataFrame.

Neither library offers a list of them, so they are picked out of the plan of the computation.
"""

import gc
import glob
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

_SCAN = re.compile(r"SCAN \[(.*)\]$", re.MULTILINE)
_ABRIDGED = re.compile(r", \.\.\. \d+ other sources$")
# In MessagePack: the key of a path, and then the length of a short, medium or long text.
_PACKED_PATH = re.compile(rb"\xa5inner(?:([\xa0-\xbf])|\xd9(.)|\xda(..))", re.DOTALL)
_FILE_ADDRESS = re.compile(r"^file://(/(?=\w:))?")
_HOLDERS = (dict, list, tuple, partial)


def lazy_files(data: object) -> list[Path]:
    """No files for any other kind of data."""
    polars = sys.modules.get("polars")
    if polars is not None and isinstance(data, polars.LazyFrame):
        names = _scanned(data)
    elif hasattr(data, "__dask_graph__"):
        names = _texts_in(dict(data.__dask_graph__()))
    else:
        return []
    paths = {_FILE_ADDRESS.sub("", name) for name in names}
    # Path's own methods can raise on a text that is no file's name.
    return sorted(map(Path, filter(os.path.isfile, map(os.path.expanduser, paths))))


def _scanned(frame: Any) -> Iterator[str]:
    """A plan's text names one or two files of each scan, and only counts any more."""
    scans = _SCAN.findall(frame.explain(optimized=False))
    for scan in scans:
        yield scan
        for comma in re.finditer(", ", scan):  # any of which may be part of a name
            yield from (scan[: comma.start()], scan[comma.end() :])
    if any(scan.startswith("open-file") for scan in scans):
        import psutil

        yield from (file.path for file in psutil.Process().open_files())
    if abridged := [_ABRIDGED.sub("", scan) for scan in scans if _ABRIDGED.search(scan)]:
        listed = [file for source in _sources(frame) for file in _files_in(source)]
        yield from listed
        # Where a scan's list is not to be had, any file like its first may be on it.
        for first in {*map(Path, abridged)} - {*map(Path, listed)}:
            yield from map(str, first.parent.glob(f"*{first.suffix}"))


def _sources(frame: Any) -> Iterator[str]:
    """The files, folders and patterns in the whole plan, up to any step that cannot be saved."""
    plan = BytesIO()
    with suppress(Exception):  # whatever pickling a function of the user's may raise
        frame.serialize(plan)
    packed = plan.getvalue()
    for found in _PACKED_PATH.finditer(packed):
        length = found[1][0] - 0xA0 if found[1] else int.from_bytes(found[2] or found[3])
        yield packed[found.end() : found.end() + length].decode(errors="replace")


def _files_in(source: str) -> Iterator[str]:
    source = _FILE_ADDRESS.sub("", source)
    for match in {source, *glob.glob(source, recursive=True, include_hidden=True)}:  # noqa: PTH207
        yield match
        for folder, _, names in os.walk(match):
            yield from (str(Path(folder, name)) for name in names)


def _texts_in(graph: dict[Any, Any]) -> Iterator[str]:
    """Every text and path among the tasks' arguments, whichever function is to open them."""
    waiting: list[Any] = [graph]
    seen: dict[int, Any] = {}
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        library = type(value).__module__.partition(".")[0]
        if isinstance(value, str | Path):
            yield str(value)
        elif library in ("fsspec", "pyarrow"):  # an open file, or a fragment of a data set
            waiting.append(getattr(value, "path", None))
        elif library == "dask" or isinstance(value, _HOLDERS):
            waiting += gc.get_referents(value)
