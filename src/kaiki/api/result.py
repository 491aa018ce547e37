"""What every result can do: show itself, give its figures, and be written to a file."""

from __future__ import annotations

import os
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec

from kaiki.api.keywords import language
from kaiki.api.lazy_files import lazy_files
from kaiki.data import input_paths
from kaiki.document import Block, Document
from kaiki.errors import KaikiError
from kaiki.files import PathLike, atomic_write, refuse_overwriting
from kaiki.render.saving import (
    REPORT_ENDINGS,
    TABLE_ENDINGS,
    check_output,
    report_writer,
    table_writer,
)
from kaiki.report.records import to_json
from kaiki.text import Language, Text

if TYPE_CHECKING:
    import polars as pl

ENDINGS = tuple(dict.fromkeys([*REPORT_ENDINGS, ".json", *TABLE_ENDINGS]))
_WIDTH = 100


@contextmanager
def speaking(lang: Language | None) -> Iterator[Language]:
    """The language asked for, in which a refusal within the block is then worded."""
    chosen = language(lang)
    try:
        yield chosen
    except KaikiError as error:
        error.lang = chosen
        raise


def files_among(data: object) -> tuple[Path, ...]:
    """The data's files and folder, as they will still be found after a change of folder."""
    if isinstance(data, str) and data == "-":
        return (Path("/dev/stdin"),)  # which may be a redirected file
    return tuple(path.absolute() for path in (*input_paths(data), *lazy_files(data)))


def local(path: PathLike) -> Path:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or "\0" in name:
        message = Text("Give the path of a file, not {value}.", value=reprlib.repr(path))
        raise KaikiError("bad_option", message)
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path's own raises on an unknown ~user


def check_model_path(path: Path, inputs: Iterable[Path]) -> None:
    """A name such as data.csv is a slip, and the model's JSON would replace that file."""
    refuse_overwriting(path, inputs)
    if path.suffix.lower() in {*ENDINGS, ".tsv", ".xls", ".sav", ".dta"} - {".json"}:
        message = Text(
            "A model is saved as JSON, so {path} is the wrong name for it. End the name with "
            ".json, or use -o for a report or a table.",
            path=path,
        )
        raise KaikiError("unknown_format", message)


class Shown(str):
    """Text that shows as itself at a prompt, and as HTML in a notebook."""

    document: Document
    lang: Language

    @classmethod
    def of(cls, document: Document, lang: Language) -> Shown:
        from kaiki.render.terminal import to_text

        shown = cls(to_text(document, lang, _WIDTH).removesuffix("\n"))
        shown.document, shown.lang = document, lang
        return shown

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from kaiki.render.html import to_fragment

        return to_fragment(self.document, self.lang)


class Result(ABC):
    _table_endings: tuple[str, ...] = (".csv", ".parquet")

    def __init__(self, lang: Language, inputs: tuple[Path, ...]) -> None:
        self.lang = lang
        self._inputs = inputs  # never to be overwritten

    @abstractmethod
    def _document(self, full: bool) -> Document: ...

    @abstractmethod
    def _record(self, lang: Language) -> dict[str, Any]: ...

    @abstractmethod
    def _frames(self, lang: Language) -> Iterable[pl.DataFrame]:
        """The main table, in pieces."""

    def _working(self) -> list[Block]:
        return []

    def document(self, *, full: bool = False, explain: bool = False) -> Document:
        """What the terminal shows, for the renderers in `kaiki.render`."""
        with speaking(self.lang):
            document = self._document(full)
            working = self._working() if explain else []
        return Document(document.title, [*document.blocks, *working])

    def publication(self, ending: str = ".html", *, explain: bool = False) -> Document:
        """What a file with this ending holds, for the renderers in `kaiki.render`."""
        return self.document(full=True, explain=explain)

    def explain(self, *, lang: Language | None = None) -> Shown:
        """The working: each formula, the numbers put into it, and what the result means."""
        with speaking(lang or self.lang) as chosen:
            return Shown.of(Document(Text("The working"), self._working()), chosen)

    def to_json(self, *, explain: bool = False, lang: Language | None = None) -> str:
        with speaking(lang or self.lang) as chosen:
            working = {"working": str(self.explain(lang=chosen))} if explain else {}
            return to_json(self._record(chosen) | working, chosen)

    def to_dict(self, *, lang: Language | None = None) -> dict[str, Any]:
        """What `--format json` prints."""
        return msgspec.json.decode(self.to_json(lang=lang), type=dict[str, Any])

    def text(self, *, full: bool = True, lang: Language | None = None) -> Shown:
        """What the command line prints, by default with `--full`."""
        with speaking(lang or self.lang) as chosen:
            return Shown.of(self._document(full), chosen)

    def report(
        self, path: PathLike, *, explain: bool = False, lang: Language | None = None
    ) -> None:
        """Write a file in the format that its ending names.

        .html, .docx, .xlsx, .md and .txt give a report, .json the figures, and .csv and .parquet
        the main table. `explain` adds the working, which a model's HTML report always has.
        """
        with speaking(lang or self.lang) as chosen:
            path = local(path)
            ending = check_output(path, ENDINGS, self._inputs)
            if ending in self._table_endings:
                table_writer(path)(self._frames(chosen))
            elif ending == ".json":
                content = self.to_json(explain=explain, lang=chosen)
                with atomic_write(path) as temporary:
                    temporary.write_bytes(content.encode())
            elif ending == ".txt":
                report_writer(path)(self.document(full=True, explain=explain), chosen)
            else:
                report_writer(path)(self.publication(ending, explain=explain), chosen)

    def __deepcopy__(self, memo: object) -> Self:
        """A result never changes, so a copy can share its rows."""
        return copy(self)

    def __str__(self) -> str:
        return str(self.text(full=False))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from kaiki.render.html import to_fragment

        return to_fragment(self._display(), self.lang)

    def _display(self) -> Document:
        return self.publication()
