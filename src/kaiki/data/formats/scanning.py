"""From regular lines to columns. Polars reads the numbers, where that cannot lose their meaning.

The first rows show which columns those are. Any cell in them that polars cannot read stays text,
to be read by the notation of its column as all the other cells are.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from kaiki.data.cells import Cells
from kaiki.data.formats.measuring import Lines
from kaiki.data.formats.series import from_polars
from kaiki.data.notation.forms import forms_of
from kaiki.data.notation.marks import Marks
from kaiki.data.table import Labels

_FEWEST_CELLS, _PROBE = 20, 64
_FEWEST_SURE_COMMAS = 5
_SWAPPED = bytes.maketrans(b",.", b".,")
# Moments are worth it too, since they may all differ.
_MOMENT = r"\d{4}([-/])\d\d?\1\d\d?([ T])\d\d?:\d\d(:\d\d)?"
_WHOLE, _NUMBER, _POINT, _COMMA = "whole", "number", ".", ","


def plain_form(cells: Sequence[str], marks: Marks) -> str | None:
    """How polars may read a column that starts with these cells: as numbers, or by a format."""
    if len(cells) < _FEWEST_CELLS:
        return None
    probe = cells[:: len(cells) // _PROBE + 1]
    if moment := re.fullmatch(_MOMENT, probe[0]):
        return f"%Y{moment[1]}%m{moment[1]}%d{moment[2]}%H:%M" + ":%S" * bool(moment[3])
    forms = [form for form in forms_of(probe) if form.kind != "missing"]
    if any(form.kind != "number" or form.unit for form in forms):
        return None
    shown = [form.marks for form in forms]
    if not any(form.holds or form.is_code for form in forms):
        return _WHOLE if marks.doubts_points else _NUMBER
    if all(form.is_plain for form in forms) and ("." in shown or not marks.doubts_points):
        return _POINT if "." in shown else _NUMBER
    return _COMMA if shown.count(",") >= _FEWEST_SURE_COMMAS and "." not in shown else None


def scan(lines: Lines, width: int, plain: Mapping[int, str]) -> list[pl.Series | Cells]:
    """The `plain` columns, by position, as cells, and the others as text."""
    numbers = {_WHOLE: pl.Int32, _NUMBER: pl.Float64, _POINT: pl.Float64, _COMMA: pl.Float64}
    types = {at: numbers.get(plain.get(at, ""), pl.String) for at in range(width)}
    commas = {at: types.pop(at) for at, form in plain.items() if form == _COMMA}
    columns = parse(lines, width, types)
    if commas:  # told of decimal commas, polars would still take points
        separator = lines.separator.translate(_SWAPPED.decode("latin-1"))
        swapped = lines._replace(text=lines.text.translate(_SWAPPED), separator=separator)
        columns |= parse(swapped, width, commas)
    words = {at: columns[at] for at, form in plain.items() if form not in numbers}
    n_null = sum(column.null_count() for column in columns.values())
    if n_null and n_null > lines.n_empty:
        unread = [at for at in plain.keys() - words.keys() if columns[at].has_nulls()]
        words |= parse(lines, width, dict.fromkeys(unread, pl.String))
    return [
        _cells(columns[at], words.get(at), plain[at]) if at in plain else columns[at]
        for at in range(width)
    ]


def parse(lines: Lines, width: int, types: Mapping[int, type[pl.DataType]]) -> dict[int, pl.Series]:
    """Some of the columns. A cell that is not of its type is null."""
    if not types:
        return {}
    frame = pl.scan_csv(
        lines.text,
        has_header=False,
        separator=lines.separator,
        skip_lines=1,
        schema={str(at): types.get(at, pl.String) for at in range(width)},
        ignore_errors=True,
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
    )
    return dict(zip(types, frame.select(map(str, types)).collect(engine="streaming"), strict=True))


def _cells(numbers: pl.Series, words: pl.Series | None, form: str) -> Cells:
    if is_date := form.startswith("%"):
        moments = numbers.str.to_datetime(form, time_unit="ms", strict=False, cache=False)
        is_sure = moments.dt.year() >= 1000  # polars takes 24/1/5 for the year 24
        numbers = moments.set(~is_sure.fill_null(False), None).cast(pl.Float64) / 86_400_000
    # NumPy's own memory, in which the design is built as the cells are let go.
    values = np.concatenate([part.to_numpy() for part in numbers.get_chunks()], dtype=np.float64)
    has_point = form == _NUMBER and bool((np.floor(values) < values).any())
    mark = form if form in (_POINT, _COMMA) else "." * has_point
    text = None
    if words is not None and words.null_count() < numbers.null_count():
        rows = numbers.is_null().arg_true()
        others, codes = (
            from_polars(words.gather(rows)).spellings(),
            np.full(len(values), -1, np.int32),
        )
        codes[rows.to_numpy()] = others.codes
        text = Labels(codes, others.levels)
    return Cells("any", len(values), values, text, "date" * is_date, mark)
