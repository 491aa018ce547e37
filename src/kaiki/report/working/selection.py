"""The comparison behind each step of a selection."""

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.likelihood import LogLikelihood
from kaiki.analysis.selection.record import Move, Selection, Standing
from kaiki.document import Block, Math, Paragraph, Section, Symbol, Words, working
from kaiki.report import words
from kaiki.report.working import significance
from kaiki.report.working.likelihood import criterion_formula, criterion_meaning
from kaiki.report.working.lines import MOST_WORKED, line, the_rest
from kaiki.text import Sentences, Text

_RUNNERS_UP = 2


def explain_selection(analysis: Analysis) -> list[Block]:
    """How the terms were chosen; nothing for a plain fit."""
    if analysis.selection is None:
        return []
    search = _Search(analysis.fitted, analysis.selection)
    blocks = search.best() if analysis.selection.method == "best" else search.steps()
    return [Section(Text("How the terms were chosen"), blocks)]


class _Search:
    def __init__(self, fitted: Fitted, selection: Selection) -> None:
        self.fitted = fitted
        self.selection = selection
        self.likelihood = LogLikelihood.of(fitted.sample)
        self.criterion = selection.criterion.upper()

    def value(self, standing: Standing, meaning: Words, sub: Text | None = None) -> Math:
        formula = criterion_formula(
            self.likelihood, self.selection.criterion, standing.deviance, standing.coefficients
        )
        return line(Symbol(self.criterion, sub=sub), formula, standing.value, meaning)

    def best(self) -> list[Block]:
        chosen = Text(
            "The chosen model has the lowest {criterion} of all. Its terms: {terms}.",
            criterion=self.criterion,
            terms=words.listing(self.selection.terms),
        )
        blocks: list[Block] = [self.value(self.selection.standing, chosen)]
        for place, subset in enumerate(self.selection.runners_up[:_RUNNERS_UP], 2):
            terms = words.listing(subset.terms)
            meaning = Text(
                "The model in place {place}. Its terms: {terms}.", place=place, terms=terms
            )
            blocks.append(self.value(subset.standing, meaning))
        return [criterion_meaning(self.likelihood), *blocks]

    def steps(self) -> list[Block]:
        selection, blocks = self.selection, self.introduction()
        for place, step in enumerate(selection.steps[:MOST_WORKED], 1):
            move = next(each for each in step.candidates if each.term == step.term)
            if move.action == "add":
                lead = Text("Step {place} adds {term}.", place=place, term=move.term)
            else:
                lead = Text("Step {place} drops {term}.", place=place, term=move.term)
            blocks += self.compare(step.before, move, lead)
            blocks += self.verdict(step.before, move, taken=True)
        blocks += the_rest(len(selection.steps))
        # Candidates come best first, so this keeps the best of each action.
        usable = [each for each in selection.last_candidates if each.df and not each.barred]
        for move in {each.action: each for each in reversed(usable)}.values():
            if move.action == "add":
                lead = Text("At the end, the best term to add would be {term}.", term=move.term)
            else:
                lead = Text("At the end, the best term to drop would be {term}.", term=move.term)
            blocks += self.compare(selection.standing, move, lead)
            blocks += self.verdict(selection.standing, move, taken=False)
        return blocks

    def introduction(self) -> list[Block]:
        selection = self.selection
        if selection.criterion != "p":
            rule = Text(
                "Each step tries every permitted change of one term, and takes the one with the "
                "lowest {criterion} if that is lower than before. The starting model:",
                criterion=self.criterion,
            )
            start = selection.steps[0].before if selection.steps else selection.standing
            return [criterion_meaning(self.likelihood), self.value(start, rule)]
        rules = [Text("The subscript 0 marks the model without the term, and 1 that with it.")]
        if selection.enter is not None:
            enter = working(selection.enter)
            rules.insert(0, Text("The term with the least p is added if p < {p}.", p=enter))
        if selection.remove is not None:
            remove = working(selection.remove)
            rules.insert(0, Text("The term with the greatest p is dropped if p > {p}.", p=remove))
        if self.fitted.family.has_dispersion:
            rules.append(
                Text(
                    "F divides the difference by the term's q coefficients, and by the variance "
                    "that model 1 leaves unexplained."
                )
            )
        return [Paragraph(Sentences(*rules))]

    def verdict(self, before: Standing, move: Move, taken: bool) -> list[Block]:
        if not move.df:
            return []
        if before.value is not None and move.after.value is not None:
            meets = move.after.value < before.value
        elif move.p_value is None:
            return []
        elif move.action == "add":
            meets = move.p_value < (self.selection.enter or 0)
        else:
            meets = move.p_value > (self.selection.remove or 1)
        if taken and meets:
            said = Text("This meets the rule, so the step is taken.")
        elif taken:
            said = Text("It goes all the same, because the model with it cannot be estimated.")
        elif meets and self.selection.stop == "cycle":
            said = Text("The next step would return to a model already visited.")
        else:
            said = Text("This does not meet the rule, so the step is not taken.")
        return [Paragraph(said)]

    def compare(self, before: Standing, move: Move, lead: Text) -> list[Block]:
        if not move.df:
            repeats = Text("It only repeats other terms, so the fit does not change.")
            return [Paragraph(Sentences(lead, repeats))]
        if before.value is not None and move.after.value is not None:
            new, old = Text("after"), Text("before")
            change = Symbol(self.criterion, move.after.value, new) - Symbol(
                self.criterion, before.value, old
            )
            difference = line(Symbol(Text("change")), change, move.after.value - before.value)
            return [self.value(move.after, lead, new), difference]
        if move.statistic is None:
            return [Paragraph(Sentences(lead, Text("It cannot be tested.")))]
        fitted = self.fitted
        small, large = (before, move.after) if move.action == "add" else (move.after, before)
        pair = (
            significance.deviance(fitted, small.deviance, "0"),
            significance.deviance(fitted, large.deviance, "1"),
        )
        df = self.likelihood.n - large.coefficients if fitted.family.has_dispersion else None
        # The record keeps no dispersion, but F holds it.
        rise = small.deviance - large.deviance
        scale = rise / move.df / move.statistic if move.statistic else None
        return [
            significance.statistic_line(fitted, move, pair, scale, lead),
            significance.p_line(move, df),
        ]
