"""Columns of numbers that were read, and yet may not mean what they say."""

from collections.abc import Mapping
from functools import partial
from operator import or_

import numpy as np
from msgspec.structs import replace

from kaiki.blocks import Blocks
from kaiki.data.notation.labels import one_value_and_blanks
from kaiki.data.pieces import extents
from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.data.reader.codes import Codes, find_codes
from kaiki.data.reader.columns import Columns
from kaiki.data.reader.reading import Reading
from kaiki.data.table import Extent, Role, Table
from kaiki.findings import Finding


def suspicions(
    columns: Columns,
    roles: Mapping[str, Role],
    readings: Mapping[str, Reading],
    tables: Blocks[Table],
    found: Mapping[str, Extent],
) -> dict[str, Finding]:
    """Codes for missing values, and a 1 that is a tick."""
    measured = {name: readings[name] for name in found if roles[name] is not Role.GROUP}
    codes = {} if columns.rules.options.keep_codes else find_codes(tables, found, measured)
    problems = {name: own.finding for name, own in codes.items()}
    for name, reading in measured.items() if columns.rules.options.where is None else ():
        is_ticked = found[name] == (1, 1, True) and roles[name] is Role.ANY
        if is_ticked and reading.notation.kind == "number" and not columns.marks_its_gaps(reading):
            refusal = one_value_and_blanks(name, "1")
            problems[name] = Finding(refusal.code, refusal.message)
    return problems


def codes_in_filter(
    columns: Columns, compared: Mapping[str, Reading], kept: Chunks
) -> dict[str, Finding]:
    """Those that the filter has let through, as `age >= 65` does 999."""
    if not compared or columns.rules.options.keep_codes or columns.rules.predicts:
        return {}
    readings = {
        name: replace(reading, no_answers=columns.scale(name, Role.NUMBER).no_answers)
        for name, reading in compared.items()
    }
    tables = columns.chunks.view(partial(_table, readings))
    return {
        name: codes.finding
        for name, codes in find_codes(tables, extents(tables), readings).items()
        if kept.total(partial(_holds, readings[name], codes), or_)
    }


def _table(readings: Mapping[str, Reading], chunk: Chunk) -> Table:
    typed = {name: reading.column(chunk)[0] for name, reading in readings.items()}
    return Table(typed, chunk.n_rows, chunk.place)


def _holds(reading: Reading, codes: Codes, chunk: Chunk) -> bool:
    return bool(np.isclose(reading.numbers(chunk)[0][:, None], codes.values, 1e-12).any())
