"""Whether polars still works in this process, which may be a fork of one that has used it.

A fork copies polars' pools of threads but not the threads, so work handed to them waits for ever.
polars cannot start them again, and does not say whether it has started them: the only way to know
is to hand it some work and see.
"""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from threading import Thread
from typing import Any

from kaiki.errors import KaikiError
from kaiki.text import Text

_PATIENCE = 2  # seconds, for a trial that takes milliseconds
_FORKED_WITHOUT_EXEC = 0x40  # among Linux's flags of a process
_IMPORTED_BY = os.getpid()


def require_polars_to_read(data: object, as_it_is: bool) -> None:
    """Only plain numbers, neither filtered nor copied to predictions, are sure not to need it."""
    if _may_be_inherited(os.getpid()) and not (as_it_is and _is_plain_numbers(data)):
        require_polars()


def require_polars() -> None:
    """Refuse now where work for polars' threads would never end."""
    if _may_be_inherited(os.getpid()) and _trial(os.getpid()).is_alive():
        raise forked_after("polars")


def forked_after(library: str) -> KaikiError:
    message = Text(
        "This process was forked from one that had already used {library}, which cannot work "
        "after that. Start it with the “spawn” method instead, as in "
        'multiprocessing.get_context("spawn").',
        library=library,
    )
    return KaikiError("forked_process", message)


def _is_plain_numbers(data: Any) -> bool:
    """Whether it is a pandas table or a dict, with only Python's or numpy's numbers in it."""
    pandas = sys.modules.get("pandas")
    is_pandas = pandas is not None and isinstance(data, pandas.DataFrame)
    return (is_pandas or isinstance(data, Mapping)) and all(_is_numbers(c) for _, c in data.items())


def _is_numbers(cells: Any) -> bool:
    import numpy as np

    if isinstance(cells, list | tuple):
        return all(map(_is_numbers, cells))
    if isinstance(dtype := getattr(cells, "dtype", None), np.dtype):
        return dtype.kind in "biuf"
    return cells is None or isinstance(cells, int | float)


@cache
def _may_be_inherited(process: int) -> bool:
    """Whether this process is a fork, in which polars was loaded before kaiki first needed it."""
    return "polars" in sys.modules and (process != _IMPORTED_BY or _is_fork())


def _is_fork() -> bool:
    """Linux can tell, even of a fork made before this module was imported."""
    with suppress(OSError):
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
        return bool(int(flags) & _FORKED_WITHOUT_EXEC)
    return False


@cache
def _trial(process: int) -> Thread:
    """A thread that has had time to finish its work. If it was only slow, it ends later."""
    trial = Thread(target=_read_and_write, name="kaiki-trial", daemon=True)
    trial.start()
    trial.join(_PATIENCE)
    return trial


def _read_and_write() -> None:
    """Between them, these use each of polars' pools."""
    import polars as pl

    pl.read_csv(b"x\n1\n").write_csv(BytesIO())
