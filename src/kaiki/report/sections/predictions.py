"""Predictions, beside the rows that they are for."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from kaiki.analysis.equation import Equation
from kaiki.analysis.prediction import Estimates, Predictions
from kaiki.document import Block, Cell, Facts, Table, Words, count, interval, number
from kaiki.report import words
from kaiki.report.sections.model import predicted
from kaiki.text import Text

if TYPE_CHECKING:
    import polars as pl

_MOST_COLUMNS = 8


def prediction_blocks(
    predictor: Estimates | Equation,
    inputs: pl.DataFrame,
    found: Predictions,
    used: Collection[str],
    most: int | None,
) -> list[Block]:
    """With `most`, at most that many rows; and of many columns, the first and those `used`."""
    names = inputs.columns
    if most is not None and len(names) > _MOST_COLUMNS:
        names = [name for name in names if name in used or name == names[0]][:_MOST_COLUMNS]
    header: list[Words] = [*names, Text("Prediction")]
    columns: list[list[Cell]] = [
        *(["" if cell is None else str(cell) for cell in inputs[name][:most]] for name in names),
        list(map(number, found.prediction[:most])),
    ]
    if isinstance(predictor, Estimates):
        level = words.confidence(predictor.alpha)
        intervals = [
            (Text("{level} confidence interval", level=level), found.conf_low, found.conf_high),
            (Text("{level} prediction interval", level=level), found.pred_low, found.pred_high),
        ]
        for heading, low, high in intervals:
            if not np.isnan(low[:most]).all():
                header.append(heading)
                columns.append(list(map(interval, low[:most], high[:most])))
    if ((noted := found.notes.index[:most]) >= 0).any():
        header.append(Text("Note"))
        columns.append([found.notes.texts[at] if at >= 0 else "" for at in noted])
    footnotes = []
    if len(noted) < len(found.prediction) or len(names) < inputs.width:
        footnotes.append(Text("This is part of the table. -o FILE.csv or --full gives all of it."))
    rows = list(zip(*columns, strict=True))
    return [_facts(predictor, found), Table(header, rows, "", footnotes)]


def _facts(predictor: Estimates | Equation, found: Predictions) -> Facts:
    items: list[tuple[Words, Cell]]
    if isinstance(predictor, Estimates):
        items = [(Text("Prediction"), predicted(predictor.outcome))]
    elif predictor.family == "logistic":
        meaning = Text("the probability whose log odds the equation gives")
        items = [(Text("Equation"), predictor.text), (Text("Prediction"), meaning)]
    else:
        meaning = Text("the equation's value; for a probability, add --family logistic")
        items = [(Text("Equation"), predictor.text), (Text("Prediction"), meaning)]
    if len(found.prediction) > 1:
        items.append((Text("Rows"), count(len(found.prediction))))
        if blank := int(found.notes.void.sum()):
            items.append((Text("Without a prediction"), count(blank)))
    return Facts(items)
