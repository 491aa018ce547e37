"""Reports, predictions and downloads, all through the Python interface."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from msgspec.structs import replace

import kaiki
from kaiki.api.predictions import Predictions
from kaiki.document import Block, Document, Notice, Section, Table, Words
from kaiki.render.html import to_fragment
from kaiki.report.sections.predictions import IN_PART
from kaiki.text import Language, Text
from kaiki.web.choices import (
    Choices,
    Column,
    Data,
    PredictionDownload,
    PredictionRequest,
    ReportDownload,
    ResultRequest,
    given,
)
from kaiki.web.recipe import analysis_recipe, prediction_recipe
from kaiki.web.store import FileStore

MODELS_KEPT = 3


class Results:
    """Every request carries its choices, so a model that was let go is simply fitted again."""

    def __init__(self, store: FileStore) -> None:
        self._store = store
        self._model = lru_cache(MODELS_KEPT)(self._fit)

    def warm_up(self, lang: Language) -> None:
        """Load the libraries and the templates, which would otherwise delay the first report."""
        choices = Choices(Data("birthwt"), Column("low"), (Column("age"), Column("race")))
        to_fragment(self._fit(choices).publication(), lang)

    def report(self, request: ResultRequest) -> dict[str, object]:
        choices, model = request.choices, self._model(request.choices)
        verb, data = "select" if choices.select else "fit", self._store.get(choices.data.file)
        return {
            **_rendered(model.publication(), request.lang),
            "recipe": analysis_recipe(verb, choices.formula, data, choices.keywords),
            "inputs": _inputs(model),
            "files": self._file_names(choices),
        }

    def prediction(self, request: PredictionRequest) -> dict[str, object]:
        new, model = request.new, self._file_names(request.choices)["model"]
        data = self._store.get(new.file) if isinstance(new, Data) else None
        document = _for_the_page(self._predict(request).document())
        return {
            **_rendered(document, request.lang),
            "recipe": prediction_recipe(model, data, _keywords(request)),
        }

    def report_file(self, request: ReportDownload) -> str:
        model = self._model(request.choices)
        with self._store.adding(f"report.{request.format}") as file:
            if request.format == "json":
                model.save(file.path)
            else:
                model.report(file.path, lang=request.lang)
        return file.id

    def prediction_file(self, request: PredictionDownload) -> str:
        with self._store.adding(f"predictions.{request.format}") as file:
            self._predict(request).report(file.path)
        return file.id

    def _fit(self, choices: Choices) -> kaiki.Model:
        analyse = kaiki.select if choices.select else kaiki.fit
        return analyse(choices.formula, self._store.get(choices.data.file).path, **choices.keywords)

    def _predict(self, request: PredictionRequest) -> Predictions:
        data = self._store.get(request.new.file).path if isinstance(request.new, Data) else None
        model = self._model(request.choices)
        return model.predictions(data, lang=request.lang, **_keywords(request))

    def _file_names(self, choices: Choices) -> dict[str, str]:
        """For the browser to save under. The page adds the endings of the first two."""
        stem = PurePath(self._store.get(choices.data.file).name).stem
        stem = "".join(each if each.isalnum() else "_" for each in stem[:60])
        return {
            "report": f"{stem}-report",
            "predictions": f"{stem}-predictions",
            "model": f"{stem}-model.json",
        }


def _rendered(document: Document, lang: Language) -> dict[str, object]:
    """The notices come again as messages, for the page to make buttons of their remedies."""
    notices = list(_notices(document.blocks))
    return {"html": to_fragment(document, lang, assets=False), "notices": notices}


def _notices(blocks: Iterable[Block]) -> Iterator[Text | None]:
    for block in blocks:
        if isinstance(block, Section):
            yield from _notices(block.blocks)
        elif isinstance(block, Notice):
            yield block.text if isinstance(block.text, Text) else None


def _keywords(request: PredictionRequest) -> dict[str, Any]:
    new = request.new
    return given(new.reading) if isinstance(new, Data) else {"at": dict(new)}


def _inputs(model: kaiki.Model) -> list[dict[str, object]]:
    """What to type for a prediction: one of some levels, or a value that had a range."""
    estimates = model.analysis.estimates
    levels = {each.inputs[0]: each.levels for each in estimates.design.variables if each.levels}
    inputs: list[dict[str, object]] = []
    for name in model.inputs:
        if name in levels:
            inputs.append({"name": name, "levels": levels[name]})
        else:
            low, high = estimates.ranges[name].labels
            known = Text("In the data: {low} to {high}", low=low, high=high)
            inputs.append({"name": name, "range": known, "date": estimates.ranges[name].is_date})
    return inputs


def _for_the_page(document: Document) -> Document:
    """The page has its own heading, and its own way to the rest of a long table."""

    def footnote(words: Words) -> Words:
        if words is IN_PART:
            return Text("This is part of the table. The download has all of it.")
        return words

    blocks = [
        replace(block, footnotes=list(map(footnote, block.footnotes)))
        if isinstance(block, Table)
        else block
        for block in document.blocks
    ]
    return Document("", blocks)
