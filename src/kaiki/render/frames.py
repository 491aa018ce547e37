"""Rows of data, such as predictions, as CSV, Excel and Parquet files."""

import codecs
import io
import math
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import polars.selectors as cs
from rich.cells import cell_len

from kaiki.document import count, number
from kaiki.errors import KaikiError
from kaiki.text import Text

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_LETTERS = 1_048_575, 16_384, 32_767
# Excel runs a CSV cell that starts so as a formula. A lone sign and a signed number are harmless.
_FORMULA = r"(?s)^\s*[=+\-@＝＋－＠]."
_SIGNED_NUMBER = r"^\s*[+\-＋－][\d.,]+([eE][+\-]?\d+)?%?\s*$"
# What Excel shows exactly as it was typed, once it is a number: not 00901, 1.50 or a long ID.
_PLAIN_NUMBER = r"^(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9])$"
_PLAIN_NUMBER_LETTERS = 11
_TEXT = cs.string(include_categorical=True) | cs.enum()
_NOT_FOR_CSV = cs.nested() | cs.binary() | cs.object() | cs.duration()


def write_csv(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """UTF-8 with the mark by which Excel knows it. Text like a formula gets a leading `'`."""
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        for index, frame in enumerate(frames):
            if index == 0:
                _defused(pl.DataFrame([frame.columns], orient="row")).write_csv(
                    file, include_header=False
                )
            _defused(frame).write_csv(file, include_header=False)


def write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> None:
    # polars cannot append to a file, so the pieces wait on disk and are streamed into one.
    with TemporaryDirectory(dir=path.parent, prefix=".kaiki-") as folder:
        pieces: list[Path] = []
        for frame in frames:
            pieces.append(Path(folder, f"{len(pieces)}.parquet"))
            plain = frame.with_columns(map(_written_out, frame.select(cs.object())))
            plain.write_parquet(pieces[-1], compression="lz4")
        pl.scan_parquet(pieces, glob=False, hive_partitioning=False).sink_parquet(path)


def write_xlsx(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Numbers are numbers, and so is a text column if Excel would show all of it as typed."""
    from xlsxwriter import Workbook

    from kaiki.render.excel import write_text

    frame = _within_excel_limits(frames)
    # Saved by us, so that a failure is an OSError and not one of xlsxwriter's own.
    content = io.BytesIO()
    with (
        # After a failure xlsxwriter leaves its working files, which hold the rows.
        TemporaryDirectory(prefix="kaiki-", ignore_cleanup_errors=True) as folder,
        Workbook(content, {"constant_memory": True, "tmpdir": folder}) as book,
    ):
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF2F6"})
        for column, name in enumerate(frame.columns):
            sheet.set_column(column, column, min(max(cell_len(name) + 2, 12), 60))
            write_text(sheet, 0, column, name, heading)
        for row, values in enumerate(frame.iter_rows(), 1):
            for column, value in enumerate(values):
                if isinstance(value, bool):
                    sheet.write_boolean(row, column, value)
                elif isinstance(value, int | float) and math.isfinite(value):
                    sheet.write_number(row, column, value)
                elif isinstance(value, float):
                    write_text(sheet, row, column, "" if math.isnan(value) else number(value).text)
                elif value is not None:
                    write_text(sheet, row, column, str(value))
    path.write_bytes(content.getbuffer())


def _defused(frame: pl.DataFrame) -> pl.DataFrame:
    frame = frame.with_columns(map(_written_out, frame.select(_NOT_FOR_CSV)))
    # A cast clears a column of numbers far sooner than a pattern does.
    as_numbers = _TEXT.cast(pl.String).cast(pl.Float64, strict=False)
    cleared = frame.select(as_numbers.is_finite().fill_null(False).all())
    suspects = [frame.get_column_index(each.name) for each in cleared if not each.item()]
    text = cs.by_index(suspects).cast(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER)
    return frame.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())


def _written_out(column: pl.Series) -> pl.Series:
    cells = [None if cell is None else str(cell) for cell in column.to_list()]
    return pl.Series(column.name, cells, pl.String)


def _within_excel_limits(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    pieces, rows = [], 0
    for frame in frames:
        rows += frame.height
        texts = (column.cast(pl.String) for column in frame.select(_TEXT))
        too_long = any((text.str.len_chars() > EXCEL_LETTERS).any() for text in texts)
        if rows > EXCEL_ROWS or frame.width > EXCEL_COLUMNS or too_long:
            message = Text(
                "An Excel sheet holds at most {rows} rows of data, {columns} columns and {letters} "
                "characters in a cell, and this table has more. Write it as .csv or .parquet.",
                rows=count(EXCEL_ROWS),
                columns=count(EXCEL_COLUMNS),
                letters=count(EXCEL_LETTERS),
            )
            raise KaikiError("too_large_for_excel", message)
        pieces.append(frame)
    whole = pl.concat(pieces)
    return whole.with_columns(map(_for_excel, whole))


def _for_excel(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        short = column.str.len_bytes() <= _PLAIN_NUMBER_LETTERS
        if (short & column.str.contains(_PLAIN_NUMBER)).all():
            return column.cast(pl.Float64)
    # Excel keeps only 15 digits, which would change a long ID.
    if column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 1e15).any():
        return column.cast(pl.String)
    return column.cast(pl.Float64) if column.dtype.is_decimal() else column
