"""A sheet's cells as a CSV of it would show them, but with every digit.

fastexcel gives a column either as numbers, without its words, or as text, with its numbers rounded.
The first rows show which to ask for, and the sheet is parsed again only if something was lost.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.util import find_spec

import fastexcel
import numpy as np
import polars as pl

from kaiki.data.formats import archives
from kaiki.data.formats.rows import blank_rows
from kaiki.data.notation.cells import is_text
from kaiki.data.table import Rows

Cells = dict[int, pl.Series]
"""Columns by their position in the sheet, in which A is 0."""

_MOST_COLUMNS = 2**14
_NUMBER = r"^-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?$"  # as fastexcel writes one
_MOMENT = r"^1899-12-3[01] (.+)$|^(.{10}) 00:00:00$"  # a time without a day, or the reverse
_BOOLEAN = ["true", "false"]
_ERRORS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?"}  # the others are named as they show


class Workbook:
    """It is opened with its sheets cut short, if they are longer than `n_rows`."""

    def __init__(self, data: bytes, n_rows: int) -> None:
        self.data, self._n_rows = data, n_rows
        heads = archives.first_rows(data, n_rows)
        self._reader, self.is_cut = fastexcel.read_excel(heads or data), heads is not None
        self.sheet_names = self._reader.sheet_names

    def head(self, name: str) -> fastexcel.ExcelSheet:
        return self._reader.load_sheet(
            name, header_row=None, skip_rows=0, n_rows=self._n_rows, dtypes="string"
        )

    def whole(self, name: str, numeric: Collection[int] = ()) -> fastexcel.ExcelSheet:
        reader = fastexcel.read_excel(self.data) if self.is_cut else self._reader
        dtypes: fastexcel.DTypeMap = dict.fromkeys(range(_MOST_COLUMNS), "string")
        dtypes |= dict.fromkeys(numeric, "float")
        return reader.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtypes)


class Sheet:
    """The rows from `start` on, which is counted from 0."""

    def __init__(self, book: Workbook, head: fastexcel.ExcelSheet, start: int) -> None:
        self._book, self._name, self._start = book, head.name, start
        self.head = _columns(head, start)
        self._n_above = sum(_count(cells.head(start)) for cells in head.to_polars())

    def read(self, exact: Collection[int], as_text: Collection[int]) -> tuple[Cells, list[int]]:
        """Every column, and those in which merged cells were filled in.

        Only the `exact` columns are sure to keep their digits. Any but `as_text` may be numbers.
        """
        numeric = {at for at, cells in self.head.items() if _are_numbers(cells)} - set(as_text)
        inexact = set(exact) - numeric
        scan = cache(partial(archives.scan_sheet, self._book.data, self._name))
        the_other_way = cache(partial(self._load, self.head.keys() - numeric))
        with ThreadPoolExecutor(2) as pool:  # for what the first rows show will be needed
            if self._book.is_cut and _may_hide_cells(self.head):
                pool.submit(scan)
            if self._book.is_cut and _may_be_rounded(self.head, inexact):
                pool.submit(the_other_way)
            cells = self._load(numeric)
        n_values = self._n_above + sum(map(_count, cells.values()))
        xml = scan() if _may_hide_cells(cells) else archives.SheetScan(n_values)
        is_lossy = _may_be_rounded(cells, inexact) or (numeric and xml.n_values != n_values)
        others = the_other_way() if is_lossy else {}
        text = {at: each for at, each in (*others.items(), *cells.items()) if is_text(each)}
        self._show_errors(text, xml)
        for at in cells.keys() & others.keys() & self.head.keys():
            numbers = cells[at] if at in numeric else others[at]
            if at not in numeric or _has_words(text[at], numbers):
                cells[at] = _with_digits(text[at], numbers) if at in exact else text[at]
        for at in exact:
            if is_text(cells[at]):
                cells[at] = cells[at].str.replace(_MOMENT, "${1}${2}")
        return cells, self._fill_merged(cells, xml)

    def _load(self, numeric: Collection[int]) -> Cells:
        return _columns(self._book.whole(self._name, numeric), self._start)

    def _show_errors(self, text: Cells, xml: archives.SheetScan) -> None:
        """fastexcel leaves them blank, except in an ods."""
        errors = defaultdict(list)
        has_gaps = any(cells.has_nulls() for cells in text.values())
        is_xls = not archives.is_zip(self._book.data)
        for at, row, error in self._xls_errors() if is_xls and has_gaps else xml.errors:
            if at in text and 0 <= row - self._start < len(text[at]):
                errors[at, error].append(row - self._start)
        for (at, error), rows in errors.items():
            text[at].scatter(rows, error)

    def _xls_errors(self) -> Iterator[tuple[int, int, str]]:
        """Only through pyarrow does fastexcel tell what it left blank."""
        if not find_spec("pyarrow"):
            return
        sheet = self._book.whole(self._name)
        _, failures = sheet.to_arrow_with_errors()
        for failure in failures.errors if failures else ():
            if kind := re.search(r"Error\((\w+)\)", failure.detail):
                row, index = failure.offset_position
                at = sheet.selected_columns[index].absolute_index
                yield at, row, _ERRORS.get(kind[1], f"#{kind[1].upper()}!")

    def _fill_merged(self, cells: Cells, xml: archives.SheetScan) -> list[int]:
        """A cell merged over several rows belongs to each that has cells of its own."""
        sources: dict[int, Rows] = defaultdict(lambda: np.arange(len(cells[min(cells)])))
        for at, first, stop in xml.merged:
            if at in cells and first >= self._start:
                sources[at][first - self._start : stop - self._start] = first - self._start
        filled, blank = [], blank_rows(cells.values() if sources else ())
        for at, source in sorted(sources.items()):
            source[blank] = blank
            if (column := cells[at][source]).null_count() < cells[at].null_count():
                cells[at] = column
                filled.append(at)
        return filled


def _columns(sheet: fastexcel.ExcelSheet, start: int) -> Cells:
    positions = (column.absolute_index for column in sheet.selected_columns)
    return dict(zip(positions, sheet.to_polars().slice(start), strict=True))


def _count(cells: pl.Series) -> int:
    return int((cells != "").sum()) if is_text(cells) else cells.count()


def _are_numbers(text: pl.Series) -> bool:
    return text.count() > 0 and text.str.contains(_NUMBER).all()


def _may_hide_cells(cells: Cells) -> bool:
    """A blank may stand for a word, an error or a merged cell, and 0 or 1 for FALSE or TRUE."""
    return any(
        each.has_nulls() or each.cast(pl.Float64, strict=False).is_in([0.0, 1.0]).any()
        for each in cells.values()
    )


def _may_be_rounded(cells: Cells, among: Collection[int]) -> bool:
    """Also where a cell may be TRUE or FALSE, which only its number tells from a word."""
    return any(cells[at].str.contains(f"{_NUMBER}|^(true|false)$").any() for at in among)


def _has_words(text: pl.Series, numbers: pl.Series) -> bool:
    return text.count() != numbers.count() or text.is_in(_BOOLEAN).any()


def _with_digits(text: pl.Series, numbers: pl.Series) -> pl.Series:
    cell, number = pl.col("text"), pl.col("number")
    shown = (
        pl.when(cell.cast(pl.Float64, strict=False) != number)
        .then(number.cast(pl.String))
        .when(number.is_not_null() & cell.is_in(_BOOLEAN))
        .then(cell.str.to_titlecase())
        .otherwise(cell)
    )
    return pl.DataFrame({"text": text, "number": numbers}).select(shown).to_series()
