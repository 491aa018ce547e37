"""Files in the format that their ending names.

Ask for the writer first and use it last, so that a wrong name is refused before any work:

    write = report_writer("out.html", inputs=["data.csv"])
    write(document, "ja")
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from traceback import clear_frames
from typing import TYPE_CHECKING

from kaiki.document import Document
from kaiki.errors import KaikiError
from kaiki.files import PathLike, atomic_write, refuse_overwriting
from kaiki.forks import require_polars
from kaiki.text import Language, Text

if TYPE_CHECKING:
    import polars as pl

# The module and function of each, imported only when used.
_REPORTS = {
    ".html": ("html", "to_html"),
    ".docx": ("word", "to_docx"),
    ".xlsx": ("excel", "to_xlsx"),
    ".md": ("markdown", "to_markdown"),
    ".txt": ("terminal", "to_text"),
}
_TABLES = {".csv": "write_csv", ".xlsx": "write_xlsx", ".parquet": "write_parquet"}
REPORT_ENDINGS = tuple(_REPORTS)
TABLE_ENDINGS = tuple(_TABLES)


def report_writer(
    path: PathLike, inputs: Iterable[PathLike] = ()
) -> Callable[[Document, Language], None]:
    """A function that writes a Document to `path`, which may be none of `inputs`."""
    module, function = _REPORTS[check_output(path, REPORT_ENDINGS, inputs)]

    def write(document: Document, lang: Language) -> None:
        content = getattr(import_module(f"kaiki.render.{module}"), function)(document, lang)
        with atomic_write(path) as temporary:
            temporary.write_bytes(content.encode() if isinstance(content, str) else content)

    return write


def table_writer(
    path: PathLike, inputs: Iterable[PathLike] = ()
) -> Callable[[Iterable["pl.DataFrame"]], None]:
    """A function that writes one or more frames with the same columns to `path`, as one table.

    CSV and Parquet hold only one frame in memory at a time.
    """
    function = _TABLES[check_output(path, TABLE_ENDINGS, inputs)]

    def write(frames: Iterable["pl.DataFrame"]) -> None:
        require_polars()
        with atomic_write(path) as temporary, _system_errors():
            getattr(import_module("kaiki.render.frames"), function)(frames, temporary)

    return write


@contextmanager
def _system_errors() -> Iterator[None]:
    """The system's own error, where a library has wrapped it in one of its own."""
    from polars.exceptions import PolarsError
    from xlsxwriter.exceptions import FileCreateError

    try:
        yield
    except FileCreateError as error:
        # Its half-made archive must close now: the collector would close the buffer under it first.
        clear_frames(error.args[0].__traceback__)
        raise error.args[0] from None
    except (OSError, PolarsError) as error:
        if not (found := re.search(r"([^:]+) \(os error \d+\)", str(error))):  # as Rust words it
            raise
        raise OSError(found[1].strip()) from error


def check_output(path: PathLike, endings: Collection[str], inputs: Iterable[PathLike] = ()) -> str:
    """The file's ending in lower case. Refuses any but `endings`, and a path that is an input."""
    refuse_overwriting(path, inputs)
    ending = Path(path).suffix.lower()
    if ending not in endings:
        message = Text(
            "Cannot tell which format to write {path} in. End its name with one of: {endings}.",
            path=os.fspath(path),
            endings=list(endings),
        )
        raise KaikiError("unknown_format", message)
    return ending
