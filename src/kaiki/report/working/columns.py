"""What the working says of the data's columns: how they are coded, and how rows are weighted."""

from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.sums import FirstRows
from kaiki.document import Block, Paragraph
from kaiki.report import words
from kaiki.report.working.lines import Column
from kaiki.text import Text


def coding_notes(fitted: Fitted) -> list[Text]:
    design, notes = fitted.sample.design, []
    if design.intercept:
        notes.append(Text("The column of the intercept b₀ is 1 in every row."))
    if dummy := next((term for term in design.terms if term.is_categorical), None):
        notes.append(
            Text(
                "A column such as {name} is 1 in the rows with that level, and 0 in the others.",
                name=design.names[dummy.start],
            )
        )
    if design.offset:
        notes.append(
            Text("The offset, {name}, is added with no coefficient.", name=design.offset.name)
        )
    if aliased := [design.names[column] for column in fitted.fit.aliased]:
        notes.append(
            Text("Columns that repeat others are left out: {names}.", names=words.some(aliased))
        )
    return notes


def weight_column(fitted: Fitted, rows: FirstRows) -> list[Column]:
    return [("w", rows.weights, fitted.sample.totals[0])] if weights(fitted) else []


def weight_note(fitted: Fitted) -> list[Block]:
    if not (names := weights(fitted)):
        return []
    note = Text("Each row has the weight w = {names} in every total.", names=" × ".join(names))
    return [Paragraph(note)]


def weighted(fitted: Fitted, heading: str) -> str:
    return f"w {heading}" if weights(fitted) else heading


def weights(fitted: Fitted) -> list[str]:
    """The columns whose product weights a row."""
    return [name for option, name in fitted.sample.options.columns.items() if option != "cluster"]
