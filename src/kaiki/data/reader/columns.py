"""Deciding how each column is read, from what all the chunks hold."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from operator import or_

import numpy as np
from msgspec.structs import replace

from kaiki.data.cells import Type
from kaiki.data.formats.body import Body
from kaiki.data.formats.names import repeated_name
from kaiki.data.notation.marks import Marks
from kaiki.data.notation.survey import Survey, Tally, merge_tallies, tally_forms
from kaiki.data.notation.values import Hints, Verdict, conversions, decide, stray_cell, strays
from kaiki.data.notation.words import NOT_AVAILABLE
from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.data.reader.levels import MAX_SPELLINGS, Spellings, count_spellings, decide_levels
from kaiki.data.reader.loading import LoadedRows
from kaiki.data.reader.reading import Reading
from kaiki.data.reader.rules import Rules
from kaiki.data.reader.value_labels import LabelledScale, read_scale
from kaiki.data.table import FILLED, Notation, Role
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text

_WORDS = ("text", "category", "ranked", "boolean")
_HOURS = {"hours": 1, "days": 24}


class Columns:
    """The columns of some rows, `chunks`, from which totals are taken as they are found."""

    def __init__(
        self,
        bodies: Sequence[Body],
        rules: Rules,
        marks: Marks,
        loaded: LoadedRows,
        names: Iterable[str],
    ) -> None:
        self.bodies, self.rules, self._marks = bodies, rules, marks
        self.chunks, self._types = loaded.chunks, loaded.types
        # One pass serves all the columns that may hold numbers.
        self.surveyed = [name for name in names if self._types_of(name).isdisjoint(_WORDS)]
        self._surveys = self._survey(self.chunks, self.surveyed)
        self._verdicts: dict[tuple[str, Role], Verdict] = {}
        self._spellings: dict[str, Spellings] = {}

    def type_of(self, name: str) -> Type:
        """What the format declares. Parts must agree in that, but for the kind of their text."""
        kinds: dict[str, tuple[Type, int]] = {}
        for (type_, dtype), position in self._types.get(name, {}).items():
            if type_ == "unusable":
                raise _unusable(name, dtype)
            kinds.setdefault(
                "text" if type_ in ("category", "ranked") else type_, (type_, position)
            )
        if "any" in kinds or not kinds:
            return "any"
        (type_, first), *others = kinds.values()
        for other, position in others:
            raise _two_types(
                name, type_, self.chunks.places(first), other, self.chunks.places(position)
            )
        return type_

    def verdict(self, name: str, role: Role) -> Verdict:
        if (name, role) not in self._verdicts:
            found, given = self._decide(name, role), self.rules.notation(name)
            notation = replace(
                found.notation,
                keep_na=given.keep_na,
                missing=(*given.missing, *found.notation.missing),
                fill=given.fill,
                merged=given.merged,
            )
            self._verdicts[name, role] = Verdict(notation, found.refusal)
        return self._verdicts[name, role]

    def numeric(self, names: Iterable[str]) -> list[Reading]:
        """Those that hold numbers, read as well as they can be."""
        usable = [name for name in names if self._types_of(name) in ({"any"}, {"number"})]
        plain = [name for name in usable if not self.rules.value_labels(name)]
        readings = (Reading(name, self.verdict(name, Role.ANY).notation) for name in plain)
        return [each for each in readings if each.notation.kind == "number"]

    def as_text(self, name: str) -> Reading:
        """The cells as they were typed, but trimmed."""
        is_exact = self.bodies[0].is_exact or not self._types_of(name).isdisjoint(_WORDS[1:])
        return Reading(name, replace(self.rules.notation(name), kind="label"), is_exact)

    def scale(self, name: str, role: Role) -> LabelledScale:
        """What a column's value labels make of it."""
        if not (labels := self.rules.value_labels(name)):
            return LabelledScale()
        codes = self.spellings(name).filled
        return read_scale(name, codes, labels, role, self.type_of(name) == "number")

    def as_typed(self, name: str) -> Reading:
        """For showing a column that no model could use. Too many words are shown as one."""
        reading, words = self.as_text(name), self.spellings(name).filled
        if len(words) > MAX_SPELLINGS or "unusable" in self._types_of(name):
            return replace(reading, levels=FILLED)
        return replace(reading, levels=tuple(sorted(filter(reading.level_of, words))))

    def expect(self, roles: Mapping[str, Role]) -> None:
        """Count the spellings of all the columns that will need it, in one pass."""
        plain = [name for name in roles if len(self._types_of(name) - {"unusable"}) == 1]
        names = [name for name in plain if self.verdict(name, roles[name]).notation.kind == "label"]
        if lacking := [name for name in names if name not in self._spellings]:
            self._spellings |= self.count_spellings(self.chunks, lacking)

    def spellings(self, name: str) -> Spellings:
        if name not in self._spellings:
            self._spellings |= self.count_spellings(self.chunks, [name])
        return self._spellings[name]

    def count_spellings(self, chunks: Chunks, names: Collection[str]) -> dict[str, Spellings]:
        return count_spellings(chunks, list(map(self.as_text, names)))

    def use(self, chunks: Chunks) -> None:
        """Go on with fewer rows. What was decided of the notations stays."""
        self.chunks, self._spellings = chunks, {}

    def reading(self, name: str, role: Role, kept: Chunks) -> tuple[Reading, list[Finding]]:
        """How the `kept` rows of a column are read, or the reason why they cannot be."""
        self.refuse_unusable(name)
        notation, refusal = self.verdict(name, role)
        if refusal:
            raise refusal
        scale, model = self.scale(name, role), self.rules.model(name)
        if notation.kind == "label":
            reading = replace(self.as_text(name), notation=notation, renamed=scale.levels)
            spellings = self.spellings(name)
            reading, findings = decide_levels(reading, spellings, role, self.rules, self.chunks)
            return reading, [*scale.findings, *findings]
        if notation.merged:
            message = Text("--merge joins levels, but “{name}” is used as numbers.", name=name)
            raise KaikiError("bad_option", message)
        survey = self._survey_of(name)
        if model is None and strays(survey, notation):
            survey = self._survey(kept, [name])[name]  # they may all be in rows that were left out
            if strays(survey, notation):
                raise stray_cell(survey, notation, role)
        units = notation.unit, model.unit if model else ""
        factor = _HOURS[units[0]] / _HOURS[units[1]] if _HOURS.keys() >= {*units} else 1
        reading = Reading(
            name, notation, as_written=role is Role.GROUP, no_answers=scale.no_answers, scale=factor
        )
        return reading, [*scale.findings, *conversions(survey, notation)]

    def marks_its_gaps(self, reading: Reading) -> bool:
        """Whether its missing numbers are said to be so, and are not merely blank."""
        marks = [form.unit for form in self._survey_of(reading.name).forms("missing")]
        return any([*marks, *reading.notation.missing])

    def refuse_unusable(self, name: str) -> None:
        for body in self.bodies:
            if name in body.refusals:
                raise body.refusals[name]
            repeats = body.names.repeats.get(name)
            if repeats and self.chunks.total(partial(_differ, name, repeats), or_):
                raise repeated_name(name, repeats)

    def _decide(self, name: str, role: Role) -> Verdict:
        type_, labels = self.type_of(name), Verdict(Notation("label"))
        if role is not Role.NUMBER and (
            role is Role.LABEL
            or type_ in _WORDS
            or self.rules.notation(name).merged
            or self.scale(name, role).levels
        ):
            return labels
        survey = self._survey_of(name)
        if role is Role.GROUP:
            return self._decide_group(survey)
        return decide(
            survey, role, Hints(self._marks, self.rules.options.date_order, self.rules.model(name))
        )

    def _decide_group(self, survey: Survey) -> Verdict:
        """Numbers, unless 007 would lose its zeros, a long ID its last digits, or 1.10 be 1.1."""
        marks = survey.forms("missing")
        numbers = survey.tally.keys() - marks
        if not all(form.kind == "number" and form.is_plain for form in numbers):
            return Verdict(Notation("label"))
        gaps = {each for form in marks for each in survey.tally[form].spellings} - {""}
        kept = gaps & NOT_AVAILABLE if self.rules.notation(survey.column).keep_na else set()
        fractions = Counter[float]()
        if any(form.holds for form in numbers):
            values = map(float, self.spellings(survey.column).filled.keys() - gaps)
            fractions.update(value for value in values if not value.is_integer())
        if kept or any(form.is_code for form in numbers) or fractions.total() > len(fractions):
            return Verdict(Notation("label", missing=tuple(sorted(gaps - NOT_AVAILABLE))))
        return decide(survey, Role.NUMBER, Hints(Marks(points=True)))

    def _types_of(self, name: str) -> set[Type]:
        return {type_ for type_, _ in self._types.get(name, ())}

    def _survey_of(self, name: str) -> Survey:
        if name not in self._surveys:
            self._surveys |= self._survey(self.chunks, [name])
        return self._surveys[name]

    def _survey(self, chunks: Chunks, names: Sequence[str]) -> dict[str, Survey]:
        readings = [Reading(name, self.rules.notation(name)) for name in names]
        tallies = chunks.total(partial(_tallies, readings), _merged) if names else {}
        return {name: Survey(name, tally, chunks.places) for name, tally in tallies.items()}


def _tallies(readings: Sequence[Reading], chunk: Chunk) -> dict[str, Tally]:
    return {each.name: tally_forms(each.cells(chunk), chunk.positions_among) for each in readings}


def _merged(left: Mapping[str, Tally], right: Mapping[str, Tally]) -> dict[str, Tally]:
    return {name: merge_tallies(left[name], right[name]) for name in left}


def _differ(name: str, others: Sequence[str], chunk: Chunk) -> bool:
    def words(name: str) -> object:
        spellings = chunk.cells(name).spellings()
        return np.array([*spellings.levels, ""], object)[spellings.codes].tolist()

    return any(words(other) != words(name) for other in others if other in chunk.grid.columns)


def _unusable(name: str, dtype: str) -> KaikiError:
    message = Text(
        "The column “{column}” has the type {type}, which cannot be used in a model. Convert it"
        " to numbers, text or dates.",
        column=name,
        type=dtype,
    )
    return KaikiError("bad_type", message)


def _two_types(name: str, type_: str, place: Text, other: str, other_place: Text) -> KaikiError:
    message = Text(
        "The column “{column}” has the type {type} from {place}, but {other} from"
        " {other_place}. Give it one type throughout.",
        column=name,
        type=type_,
        place=place,
        other=other,
        other_place=other_place,
    )
    return KaikiError("bad_type", message)
