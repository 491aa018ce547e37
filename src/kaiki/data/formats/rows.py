"""Telling rows of data from empty rows and comments, in text and in sheets."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from kaiki.data.cells import Cells
from kaiki.data.formats.body import Request
from kaiki.data.formats.footnotes import MOST_FOOTNOTES, ROWS_ABOVE_NOTES, holds_data, last_lines
from kaiki.data.formats.grid import NO_ROWS, Grid, RowKind, TailRow, lines_before
from kaiki.data.formats.header import Header
from kaiki.data.formats.series import from_polars, to_text
from kaiki.data.formats.summaries import summary_rows
from kaiki.data.notation.words import PADDING, is_value, numeric_columns
from kaiki.data.table import Rows

_COMMENT = r"^#(\s+\D|\s*$)"
_LONE_COMMENT = r"^#(\s|[^A-Z]|[A-Z][a-z])"  # alone in its row; not #N/A or #DIV/0!
_SAMPLE_ROWS = 20

Column = pl.Series | Cells  # text, or what has been read from it


class Sorter:
    """Makes a grid of all the columns of some rows. It keeps what is needed and what is odd."""

    def __init__(
        self,
        header: Header,
        names: Sequence[str],
        sample: Sequence[Sequence[str]],
        request: Request,
    ) -> None:
        self.request, self.names = request, names
        named = [at + 1 for at, own in enumerate(header.titles) if own[0]]
        self._n_named = max(named, default=len(names))
        self._numeric = numeric_columns(sample[:_SAMPLE_ROWS]) - {0}  # no label is sought in these
        n_hashed = sum(row[0].startswith("#") for row in sample)
        self._has_comments = 2 * n_hashed < len(sample)  # or else the cells start that way

    def grid(
        self,
        columns: Sequence[Column],
        kinds: Mapping[RowKind, Rows],
        breaks: Rows = NO_ROWS,
        shown: Sequence[pl.Series] | None = None,
    ) -> Grid:
        """`shown` has the cells as they were written, unless they are to be made from `columns`."""
        request, first = self.request, columns[0]
        every = np.arange(first.length if isinstance(first, Cells) else len(first))
        named = {name: columns[at] for at, name in enumerate(self.names) if name}
        needed = {name: _as_cells(own) for name, own in named.items() if name in request.needed}
        kinds = {**kinds, RowKind.BLANK: _blank_rows([*needed.values(), *columns], every)}
        kinds[RowKind.COMMENT] = _comment_rows(columns) if self._has_comments else NO_ROWS
        if beyond := columns[self._n_named :]:
            kinds[RowKind.BEYOND] = np.delete(every, _blank_rows(beyond, every))
        labelling = {
            name: columns[at]
            for at, name in enumerate(self.names)
            if name and at not in self._numeric
        }
        filled = np.delete(every, np.append(kinds[RowKind.BLANK], kinds[RowKind.COMMENT]))
        frame = None
        if request.shows_cells:
            text = shown or [_text(column, every) for column in columns]
            frame = pl.DataFrame({name: text[at] for at, name in enumerate(self.names) if name})
        return Grid(
            request.file,
            len(every),
            needed,
            frame,
            summary_rows(labelling | needed) if request.finds_totals else {},
            {kind: rows for kind, rows in kinds.items() if rows.size},
            breaks,
            tail=_tail(columns, filled[-MOST_FOOTNOTES:], breaks),
        )


def _as_cells(column: Column) -> Cells:
    return column if isinstance(column, Cells) else replace(from_polars(column), type="any")


def _text(column: Column, rows: Rows) -> pl.Series:
    return to_text(column.take(rows)) if isinstance(column, Cells) else column.gather(rows)


def _words(column: Column, rows: Rows) -> list[str]:
    """For a few rows."""
    if isinstance(column, Cells):
        spellings = column.take(rows).spellings()
        cells = [(*spellings.levels, "")[code] for code in spellings.codes.tolist()]
    else:
        cells = column.gather(rows).to_list()
    return [(cell or "").strip(PADDING) for cell in cells]


def _where(found: pl.Series) -> Rows:
    return found.arg_true().to_numpy().astype(np.intp)


def _blank_rows(columns: Iterable[Column], among: Rows) -> Rows:
    for column in columns:
        if not among.size:
            break
        if isinstance(column, Cells):
            among = among[column.is_blank[among]]
        else:
            among = among[_where(column.gather(among).str.strip_chars(PADDING).fill_null("") == "")]
    return among


def _comment_rows(columns: Sequence[Column]) -> Rows:
    first, *others = columns
    if not isinstance(first, Cells):
        rows = _where(first.str.starts_with("#"))
    else:
        rows = np.flatnonzero(first.text.codes >= 0) if first.text else NO_ROWS
    if not rows.size:
        return NO_ROWS
    hashed = _text(first, rows).str
    alone = _blank_rows(others, rows[_where(hashed.contains(_LONE_COMMENT))])
    comments = np.setdiff1d(rows[_where(hashed.contains(_COMMENT))], alone)
    # "# rush order,50" is a whole row, whose first cell starts that way.
    cells = zip(*(_words(column, comments) for column in columns), strict=True)
    is_data = np.array([bool(row[-1]) and any(map(is_value, row)) for row in cells], bool)
    return np.union1d(alone, comments[~is_data])


def _tail(columns: Sequence[Column], rows: Rows, breaks: Rows) -> tuple[TailRow, ...]:
    """From the last filled rows, of which it takes only a few if the very last is data."""

    def lines(rows: Rows) -> list[TailRow]:
        starts, stops = (lines_before(breaks, at).tolist() for at in (rows, rows + 1))
        cells = zip(*(_words(column, rows) for column in columns), strict=True)
        return list(map(TailRow, starts, stops, map(list, cells)))

    last = lines(rows[-ROWS_ABOVE_NOTES:])
    return last_lines(last if last and holds_data(last[-1].cells) else lines(rows))
