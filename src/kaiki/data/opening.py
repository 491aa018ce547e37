"""Opening a path or a table. A pandas table is read without loading polars."""

import os
from collections.abc import Collection

from kaiki.data.frames import FrameSource, is_instance
from kaiki.data.options import ReadOptions
from kaiki.data.table import Source
from kaiki.forks import require_polars_to_read
from kaiki.text import Text

_NO_OPTIONS = ReadOptions()


def open_source(
    data: object,
    wanted: Collection[str] = (),
    options: ReadOptions = _NO_OPTIONS,
    *,
    every_row: bool = False,
) -> Source:
    """Open a file ("-" is standard input), a folder, a pattern, a table or a dict of columns.

    `wanted` holds column names as they were typed, which show the sheet, separator and header.
    `every_row`, for prediction, keeps total rows and rows whose cells are all blank.
    """
    require_polars_to_read(data, as_it_is=options.where is None and not every_row)
    if isinstance(data, str | os.PathLike):
        from kaiki.data.formats.files import open_files
        from kaiki.data.reader.source import SplitSource

        return SplitSource(open_files(os.fsdecode(data), wanted, options), options, every_row)
    options.allow_only({"where"}, Text("a table passed from Python"))
    is_dask = is_instance(data, "dask.dataframe", "DataFrame")
    if not (is_dask or is_instance(data, "polars", "LazyFrame")):
        return FrameSource(data, options)
    from kaiki.data.formats.lazy import DaskBody, LazyBody
    from kaiki.data.reader.source import SplitSource

    return SplitSource([DaskBody(data) if is_dask else LazyBody(data)], options)


def sheet_names(path: str | os.PathLike[str]) -> list[str]:
    """Those of a workbook, in order. Any other file has none."""
    from kaiki.data.formats.content import open_content
    from kaiki.data.formats.files import kind_of

    if kind_of(content := open_content(os.fsdecode(path))) != "workbook":
        return []
    from kaiki.data.formats.workbook import open_workbook

    return open_workbook(content).sheet_names
