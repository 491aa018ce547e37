"""Predictions, beside the rows that they are for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from kaiki import data
from kaiki.analysis.prediction.equation import Equation
from kaiki.analysis.prediction.prediction import Estimates, Predictions
from kaiki.document import Block, Cell, Facts, Table, Words, count, interval, number
from kaiki.families import FAMILIES
from kaiki.numerics.arrays import Floats
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.sections.model import reference_facts
from kaiki.text import Text

if TYPE_CHECKING:
    import polars as pl

IN_PART = Text("This is part of the table. -o FILE.csv or --full gives all of it.")
_MOST_COLUMNS = 8
_NARROW = 32  # letters
_Column = tuple[Words, list[Cell]]


class Piece(Struct, frozen=True):
    """Some of the new rows."""

    table: data.Table  # the columns that the model uses
    found: Predictions
    typed: Callable[[], pl.DataFrame]  # every column as the user wrote it


class Tally(Struct, frozen=True):
    """Of all the new rows."""

    rows: int = 0
    blank: int = 0  # without a prediction
    noted: int = 0  # with a prediction and a note

    def including(self, found: Predictions) -> Tally:
        blank, noted = int(found.notes.void.sum()), int((found.notes.index >= 0).sum())
        return Tally(
            self.rows + len(found.prediction), self.blank + blank, self.noted + noted - blank
        )


def prediction_blocks(
    predictor: Estimates | Equation, pieces: Sequence[Piece], tally: Tally, most: int | None
) -> list[Block]:
    """With `most`, at most that many rows; and of many columns, the first and those used."""
    typed = [piece.typed()[:most] for piece in pieces]
    names = every = typed[0].columns
    if most is not None:
        first = sorted(every, key=lambda n: n != every[0] and n not in pieces[0].table.columns)
        names = sorted(first[:_MOST_COLUMNS], key=every.index)
    inputs: list[_Column] = [
        (name, ["" if cell is None else str(cell) for part in typed for cell in part[name]])
        for name in names
    ]
    figures = _figures(predictor, pieces, most)
    notes = [
        piece.found.notes.texts[at] if at >= 0 else None
        for piece in pieces
        for at in piece.found.notes.index[:most]
    ]
    marks, footnotes = _marked(notes)
    if footnotes:
        figures.append((Text("Note"), marks))
    if len(notes) < tally.rows or len(names) < len(every):
        footnotes.append(IN_PART)
    # Wide inputs would push the predictions out of sight, so only the first stays before them.
    width = sum(max(len(str(cell)) for cell in (name, *cells)) + 2 for name, cells in inputs)
    split = len(inputs) if width <= _NARROW else 1
    header, columns = zip(*inputs[:split], *figures, *inputs[split:], strict=True)
    return [
        _facts(predictor, tally),
        Table(header, list(zip(*columns, strict=True)), "", footnotes),
    ]


def _figures(
    predictor: Estimates | Equation, pieces: Sequence[Piece], most: int | None
) -> list[_Column]:
    def joined(figure: str) -> Floats:
        return np.concatenate([getattr(piece.found, figure)[:most] for piece in pieces])

    columns: list[_Column] = [(Text("Prediction"), list(map(number, joined("prediction"))))]
    for kind, heading in _interval_headings(predictor).items():
        if not np.isnan(low := joined(f"{kind}_low")).all():
            columns.append((heading, list(map(interval, low, joined(f"{kind}_high")))))
    return columns


def _marked(notes: Sequence[Text | None]) -> tuple[list[Cell], list[Text]]:
    """A mark for each row and a footnote for each mark, since many rows share a note."""
    wording = {note: note.render() for note in dict.fromkeys(notes) if note}
    distinct = {said: note for note, said in wording.items()}
    mark = {said: f"({place})" for place, said in enumerate(distinct, 1)}
    footnotes = [Text("{mark} {note}", mark=mark[s], note=note) for s, note in distinct.items()]
    return [mark[wording[note]] if note else "" for note in notes], footnotes


def _interval_headings(predictor: Estimates | Equation) -> dict[str, Text]:
    if isinstance(predictor, Equation):
        return {}
    level = words.confidence(predictor.alpha)
    return {
        "conf": Text("{level} confidence interval", level=level),
        "pred": Text("{level} prediction interval", level=level),
    }


def _facts(predictor: Estimates | Equation, tally: Tally) -> Facts:
    items: list[tuple[Words, Cell]]
    if isinstance(predictor, Estimates):
        items = [
            (Text("What is predicted"), wording_of(predictor.outcome).predicted(predictor.outcome))
        ]
        items += reference_facts(predictor.design.references)
    else:
        meaning = wording_of(FAMILIES[predictor.family]).equation_meaning
        items = [(Text("Equation"), predictor.text), (Text("What is predicted"), meaning)]
    if tally.rows > 1:
        counts = [
            (Text("Rows"), tally.rows),
            (Text("Without a prediction"), tally.blank),
            (Text("Predicted, with a note"), tally.noted),
        ]
        items += [(label, count(rows)) for label, rows in counts if rows]
    return Facts(items)
