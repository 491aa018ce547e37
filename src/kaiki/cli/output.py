"""Where a result goes: to standard output, and to the files that were asked for."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kaiki.document import Document
from kaiki.errors import KaikiError
from kaiki.files import require_writable
from kaiki.options.table import OutputOptions
from kaiki.render import words
from kaiki.render.saving import TABLE_ENDINGS, check_output
from kaiki.render.terminal import print_document
from kaiki.text import Language, Text

if TYPE_CHECKING:
    from kaiki.api.result import Result


class Output(OutputOptions, frozen=True):
    @property
    def paths(self) -> list[str]:
        return [*self.output, *(path for path in (self.save, self.rows) if path is not None)]

    def check(self, inputs: Iterable[str]) -> None:
        """Refuse a file that could not be written, before any work is done."""
        from kaiki.api.result import ENDINGS, check_model_path, files_among, local

        sources: list[Path] = []
        for each in inputs:
            with suppress(KaikiError):  # The command itself says better why an input is missing.
                sources += files_among(each)
        taken = set()
        for path in map(local, self.output):
            check_output(path, ENDINGS, sources)
        if self.rows is not None:
            check_output(local(self.rows), TABLE_ENDINGS, sources)
        if self.save is not None:
            check_model_path(local(self.save), sources)
        for path in map(local, self.paths):
            require_writable(path)
            if (real := os.path.realpath(path)) in taken:
                message = Text("{path} is named for two outputs. Give each its own.", path=path)
                raise KaikiError("conflicting_options", message)
            taken.add(real)

    def write_files(self, result: Any) -> None:
        if self.save is not None:
            result.save(self.save)
        if self.rows is not None:
            result.save_residuals(self.rows)
        for path in self.output:
            result.report(path, explain=self.explain)

    def prepare(self, result: "Result") -> Document | str:
        """What is to be printed. Making it is where most of the analysis runs."""
        if self.format == "json":
            text = result.to_json(explain=self.explain)
            is_unicode = (sys.stdout.encoding or "utf-8").lower().startswith("utf")
            return f"{text if is_unicode else json.dumps(json.loads(text), indent=1)}\n"
        document = result.document(full=self.full, explain=self.explain)
        if self.format == "markdown":
            from kaiki.render.markdown import to_markdown

            return to_markdown(document, result.lang)
        return document


def show(content: Document | str, lang: Language) -> None:
    try:
        if isinstance(content, Document):
            print_document(content, lang)
            return
        # A character that the console lacks becomes a reference, which Markdown reads as itself.
        encoding = sys.stdout.encoding or "utf-8"
        sys.stdout.write(content.encode(encoding, "xmlcharrefreplace").decode(encoding))
        sys.stdout.flush()
    except OSError as error:
        # Python would try the unwritten text again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        message = Text("Cannot write to standard output: {reason}.", reason=error.strerror)
        raise KaikiError("cannot_write", message) from None


def tell(message: Text, lang: Language) -> None:
    """Say something on standard error, in one line that can be searched for."""
    print(words.show(message, lang), file=sys.stderr)
