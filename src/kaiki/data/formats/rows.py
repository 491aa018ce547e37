"""Telling rows of data from empty rows and comments, in text and in sheets."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from kaiki.data.cells import Cells
from kaiki.data.formats.body import Request
from kaiki.data.formats.footnotes import MOST_FOOTNOTES, holds_data, last_lines
from kaiki.data.formats.grid import NO_ROWS, Grid, Line, RowKind, lines_before
from kaiki.data.formats.header import Header
from kaiki.data.formats.series import from_text
from kaiki.data.formats.summaries import summary_rows
from kaiki.data.notation.words import PADDING, is_value, numeric_columns
from kaiki.data.table import Rows

_COMMENT = r"^#(\s+\D|\s*$)"
_LONE_COMMENT = r"^#(\s|[^A-Z]|[A-Z][a-z])"  # alone in its row; not #N/A or #DIV/0!
_SAMPLE_ROWS = 20


class Sorter:
    """Makes a grid of all the columns of some rows. It keeps what is needed and what is odd."""

    def __init__(
        self,
        header: Header,
        names: Sequence[str],
        sample: Sequence[Sequence[str]],
        request: Request,
    ) -> None:
        self.request, self._names = request, names
        named = [at + 1 for at, own in enumerate(header.titles) if own[0]]
        self._n_named = max(named, default=len(names))
        self._numeric = numeric_columns(sample[:_SAMPLE_ROWS]) - {0}  # no label is sought in these
        n_hashed = sum(row[0].startswith("#") for row in sample)
        self._has_comments = 2 * n_hashed < len(sample)  # or else the cells start that way

    def grid(
        self,
        frame: pl.DataFrame,
        typed: Mapping[int, Cells],
        kinds: Mapping[RowKind, Rows],
        breaks: Rows = NO_ROWS,
    ) -> Grid:
        """`frame` is all text. `typed` has a sheet's own cells, by position."""
        request, text = self.request, frame.get_columns()
        named = {at: text[at].alias(name) for at, name in enumerate(self._names) if name}
        columns = {
            name: typed.get(at) or from_text(text[at], name in request.verbatim, request.marks)
            for at, name in enumerate(self._names)
            if name in request.needed
        }
        gaps = (np.isnan(cells.numbers) for cells in columns.values() if cells.numbers is not None)
        rows = np.flatnonzero(next(gaps, np.ones(frame.height, bool)))  # numbers rule out most
        kinds = {**kinds, RowKind.BLANK: blank_rows(text, rows)}
        kinds[RowKind.COMMENT] = self._comment_rows(text) if self._has_comments else NO_ROWS
        if beyond := text[self._n_named :]:
            every = np.arange(frame.height)
            kinds[RowKind.BEYOND] = np.delete(every, blank_rows(beyond, every))
        labelling = [
            column
            for at, column in named.items()
            if at not in self._numeric or column.name in columns
        ]
        is_filled = np.ones(frame.height, bool)
        is_filled[kinds[RowKind.BLANK]] = is_filled[kinds[RowKind.COMMENT]] = False
        return Grid(
            request.file,
            frame.height,
            columns,
            pl.DataFrame(list(named.values())) if request.shows_cells else None,
            summary_rows(labelling, columns) if request.finds_totals else {},
            {kind: rows for kind, rows in kinds.items() if rows.size},
            breaks,
            tail=_tail(frame, np.flatnonzero(is_filled)[-MOST_FOOTNOTES:], breaks),
        )

    def _comment_rows(self, columns: Sequence[pl.Series]) -> Rows:
        first, *others = columns
        if not (rows := _where(first.str.starts_with("#"))).size:
            return NO_ROWS
        hashed = first.gather(rows).str
        alone = blank_rows(others, rows[_where(hashed.contains(_LONE_COMMENT))])
        comments = np.setdiff1d(rows[_where(hashed.contains(_COMMENT))], alone)
        # "# rush order,50" is a row whose first cell starts that way.
        has_value = [any(is_value(c[int(row)] or "") for c in others) for row in comments]
        is_whole = others[-1].gather(comments).is_not_null().to_numpy() if others else False
        return np.union1d(alone, comments[~(np.array(has_value, bool) & is_whole)])


def blank_rows(columns: Iterable[pl.Series], among: Rows) -> Rows:
    for column in columns:
        if among.size:
            among = among[_where(column.gather(among).str.strip_chars(PADDING).fill_null("") == "")]
    return among


def _where(found: pl.Series) -> Rows:
    return found.arg_true().to_numpy().astype(np.intp)


def _tail(frame: pl.DataFrame, rows: Rows, breaks: Rows) -> tuple[Line, ...]:
    """From the last filled rows, of which it takes only a few if the very last is data."""

    def lines(rows: Rows) -> list[Line]:
        starts, stops = (lines_before(breaks, at).tolist() for at in (rows, rows + 1))
        cells = ([(cell or "").strip(PADDING) for cell in row] for row in frame[rows].rows())
        return list(map(Line, starts, stops, cells))

    last = lines(rows[-_SAMPLE_ROWS:])
    return last_lines(last if last and holds_data(last[-1].cells) else lines(rows))
