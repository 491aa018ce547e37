"""How the terms were chosen, and how much of the fit survives validation."""

from __future__ import annotations

from itertools import starmap
from typing import TYPE_CHECKING

from kaiki.analysis.analysis import Analysis
from kaiki.document import (
    Block,
    Cell,
    Facts,
    Notice,
    Row,
    Table,
    Words,
    count,
    number,
    p_value,
    percent,
    working,
)
from kaiki.report import words
from kaiki.text import Plural, Text

if TYPE_CHECKING:
    from kaiki.analysis.prediction.validation import Validation
    from kaiki.analysis.selection.record import Move, Selection, Standing, Subset

_CRITERION_DIGITS = 5  # neighbouring models often agree in the first four


def selection_facts(selection: Selection, most: int) -> Facts:
    method, criterion = words.METHODS[selection.method], words.CRITERIA[selection.criterion]
    items: list[tuple[Words, Cell]] = [
        (Text("Method"), Text("{method}, by {criterion}", method=method, criterion=criterion))
    ]
    if selection.enter is not None:
        items.append((Text("Add if"), f"p < {working(selection.enter)}"))
    if selection.remove is not None:
        items.append((Text("Drop if"), f"p > {working(selection.remove)}"))
    if selection.kept:
        items.append((Text("Always kept"), words.listing(selection.kept, most)))
    items.append((Text("Chosen"), words.listing(selection.terms, most)))
    items.append((Text("Left out"), words.listing(selection.left_out, most)))
    if selection.separating:
        passed_over = Text(
            "{names}, which would separate the outcome completely",
            names=words.some(selection.separating),
        )
        items.append((Text("Passed over"), passed_over))
    return Facts([*items, (Text("Why it stopped"), _stop(selection))])


def search_table(selection: Selection, has_dispersion: bool, budget: int) -> list[Block]:
    """`budget` is about the number of candidates to show, over all the steps."""
    if selection.method == "best":
        return [_runners_up(selection)] if selection.runners_up else []
    stages = [
        (Text("Step {number}", number=place), step.before, step.candidates, step.term)
        for place, step in enumerate(selection.steps, 1)
    ]
    stages.append((Text("Final model"), selection.standing, selection.last_candidates, ""))
    total = sum(len(moves) for _, _, moves, _ in stages)
    each = total if total <= budget else max(budget // len(stages), 1)

    rows = []
    if each == 1 and total > budget:
        rows = _path(selection)
    else:
        for title, standing, moves, taken in stages:
            rows.append(Row([title, "", *_value(standing)], strong=True))
            shown = sorted(moves, key=lambda move: move.term != taken)[:each]
            rows += [Row(_candidate(move, move.term == taken), indent=True) for move in shown]
    criterion = [] if selection.criterion == "p" else [words.CRITERIA[selection.criterion]]
    statistic = words.TEST_STATISTICS["f" if has_dispersion else "likelihood_ratio"]
    footnotes = [
        Text("+ adds a term and - drops one. Each candidate shows the model after its change.")
    ]
    if any(len(moves) > each for _, _, moves, _ in stages):
        footnotes.append(Text("Weaker candidates are not shown. --full shows them all."))
    header = [Text("Candidate"), words.DF, *criterion, statistic, words.P_VALUE, ""]
    return [Table(header, rows, Text("Steps"), footnotes)]


def _path(selection: Selection) -> list[Row]:
    """Only the moves taken, for a search with many steps."""
    start = selection.steps[0].before if selection.steps else selection.standing
    taken = (next(m for m in step.candidates if m.term == step.term) for step in selection.steps)
    return [
        Row([Text("Starting model"), "", *_value(start)], strong=True),
        *(Row(_candidate(move, taken=True), indent=True) for move in taken),
    ]


def _value(standing: Standing) -> list[Cell]:
    return [] if standing.value is None else [number(standing.value, _CRITERION_DIGITS)]


def _candidate(move: Move, taken: bool) -> list[Cell]:
    remark: Cell = ""
    if taken:
        remark = Text("added") if move.action == "add" else Text("dropped")
    elif move.barred:
        remark = Text("cannot be fitted")
    elif not move.df:
        remark = Text("aliased")
    name = f"{'+' if move.action == 'add' else '-'} {move.term}"
    test = number(move.statistic), p_value(move.p_value)
    return [name, count(move.df), *_value(move.after), *test, remark]


def _runners_up(selection: Selection) -> Table:
    least = selection.standing.value or 0

    def row(place: int, subset: Selection | Subset) -> Row:
        gap = number((subset.standing.value or 0) - least, 3)
        cells = [count(place), *_value(subset.standing), gap, words.listing(subset.terms, 60)]
        return Row(cells, strong=place == 1)

    rows = [row(1, selection), *starmap(row, enumerate(selection.runners_up, 2))]
    header = [Text("Rank"), words.CRITERIA[selection.criterion], Text("Gap"), Text("Terms")]
    note = Text("A model within about 2 of the best is nearly as well supported.")
    return Table(header, rows, Text("The best model and the runners-up"), [note])


def _stop(selection: Selection) -> Text:
    criterion = words.CRITERIA[selection.criterion]
    match selection.stop:
        case "optimum":
            return Text(
                "The search was exact: no other set of terms has a lower {criterion}.",
                criterion=criterion,
            )
        case "no_candidates":
            return Text("No term was left to add or drop.")
        case "no_residual_df":
            return Text("Another term would leave no residual degrees of freedom.")
        case "cycle":
            return Text("The next step would return to a model already visited.")
    if selection.criterion == "p":
        return Text("No p-value calls for a further step.")
    return Text("No further step lowers the {criterion}.", criterion=criterion)


def validation_blocks(analysis: Analysis, most: int | None = None) -> list[Block]:
    if not analysis.fitted.options.validate:
        return []
    validation, columns = analysis.validation, {"apparent": Text("Apparent")}
    if validation.resamples:
        columns["bootstrap"] = Text("Corrected by bootstrap")
    if validation.folds:
        columns["cross_validated"] = Text("Cross-validated")
    method = Text(
        "Bootstrap resamples: {resamples:,}; folds: {folds:,}; seed: {seed}.",
        resamples=validation.resamples,
        folds=validation.folds,
        seed=validation.seed,
    )
    meaning = Text("The corrected figures estimate how the model does on new data.")
    footnotes = [meaning, method]
    if validation.term_frequencies:
        footnotes.insert(1, Text("The whole selection was repeated in each resample and fold."))
    rows: list[list[Cell]] = [
        [words.MEASURES[each.name], *(number(getattr(each, name)) for name in columns)]
        for each in validation.measures
    ]
    header = [Text("Measure"), *columns.values()]
    blocks: list[Block] = [Table(header, rows, Text("Apparent and corrected fit"), footnotes)]
    if frequencies := sorted(validation.term_frequencies, key=lambda each: -each.share):
        rows = [[each.name, percent(each.share)] for each in frequencies[:most]]
        caption, hidden = Text("How often each term was chosen"), len(frequencies) - len(rows)
        blocks.append(Table([words.TERM, Text("Share")], rows, caption, words.not_shown(hidden)))
    return [*blocks, *(Notice("note", text) for text in _irregular(validation))]


def _irregular(validation: Validation) -> list[Text]:
    notes = [
        Plural(
            "{n:,} resample or fold lacked a rare level, and was fitted without it.",
            "{n:,} resamples or folds lacked a rare level, and were fitted without it.",
            n=validation.missing_level,
        ),
        Plural(
            "{n:,} resample had only one value of the outcome, and was left out.",
            "{n:,} resamples had only one value of the outcome, and were left out.",
            n=validation.constant_outcome,
        ),
    ]
    return [note for note in notes if note.n]
