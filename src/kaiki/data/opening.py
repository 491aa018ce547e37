"""Opening a path or a table. The code of a format is imported only when it is needed."""

import os
from collections.abc import Collection, Mapping

from kaiki.data.formats.frames import FrameBody, is_instance
from kaiki.data.options import ReadOptions
from kaiki.data.reader.source import Source
from kaiki.data.table import Notation
from kaiki.forks import require_polars_to_read
from kaiki.text import Text

_NO_OPTIONS = ReadOptions()


def open_source(
    data: object,
    wanted: Collection[str] = (),
    options: ReadOptions = _NO_OPTIONS,
    *,
    model: Mapping[str, Notation] | None = None,
) -> Source:
    """Open a file ("-" is standard input), a folder, a pattern, a table or a dict of columns.

    `wanted` holds column names as they were typed, which show the sheet. `model` has the notations
    of a model's inputs, if the rows are to be predicted for.
    """
    require_polars_to_read(data, as_it_is=options.where is None and model is None)
    if isinstance(data, str | os.PathLike):
        from kaiki.data.formats.files import open_files

        # A fit in format 1 took Stata's months, and the like, for plain numbers.
        raw = [name for name, notation in (model or {}).items() if notation.in_format_1]
        return Source(open_files(os.fsdecode(data), wanted, options, raw), options, model)
    options.allow_only((), Text("a table passed from Python"))
    is_dask = is_instance(data, "dask.dataframe", "DataFrame")
    if not (is_dask or is_instance(data, "polars", "LazyFrame")):
        return Source([FrameBody(data, wanted)], options, model)
    from kaiki.data.formats.lazy import DaskBody, LazyBody

    return Source([(DaskBody if is_dask else LazyBody)(data, wanted)], options, model)


def sheet_names(path: str | os.PathLike[str]) -> list[str]:
    """Those of a workbook, in order. Any other file has none."""
    from kaiki.data.formats.content import open_content
    from kaiki.data.formats.files import kind_of

    if kind_of(content := open_content(os.fsdecode(path))) != "workbook":
        return []
    from kaiki.data.formats.workbook import Workbook

    return Workbook(content).names
