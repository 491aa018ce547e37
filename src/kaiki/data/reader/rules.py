"""What the user, the files and a model say about each column, before any cell is looked at."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

from kaiki.data.formats.body import Body, ValueLabels
from kaiki.data.options import ReadOptions
from kaiki.data.reader.value_labels import shared_value_labels
from kaiki.data.table import Notation
from kaiki.formula.names import find_column, fold, matcher


class Rules:
    """`model` has the notation of each input, if the rows are to be predicted for."""

    def __init__(
        self,
        options: ReadOptions,
        bodies: Sequence[Body],
        columns: Collection[str],
        model: Mapping[str, Notation] | None,
    ) -> None:
        self.case, self.date_order, self.predicts = (
            options.case,
            options.date_order,
            model is not None,
        )
        self._keep_na, self._bodies = options.keep_na, bodies
        self._missing = {
            name and find_column(name, columns): values
            for name, values in (options.missing or {}).items()
        }
        self._fill = {find_column(name, columns): v for name, v in (options.fill or {}).items()}
        self._merged = {
            find_column(name, columns): {old: new for new, *others in groups for old in others}
            for name, groups in (options.merge or {}).items()
        }
        find = matcher(columns if model else ())
        self._model = {find(name): notation for name, notation in (model or {}).items()}
        self.notation = cache(self._notation)

    def model(self, name: str) -> Notation | None:
        return self._model.get(name, Notation()) if self.predicts else None

    def value_labels(self, name: str) -> ValueLabels:
        return shared_value_labels(name, self._bodies)

    def _notation(self, name: str) -> Notation:
        """The options add to what the model remembers."""
        model = self.model(name) or Notation()
        missing = [*model.missing, *self._missing.get("", ()), *self._missing.get(name, ())]
        labels = self.value_labels(name).items() if missing else ()
        missing += [code for code, word in labels if fold(word) in map(fold, missing)]
        return Notation(
            keep_na=self._keep_na or model.keep_na,
            missing=tuple(dict.fromkeys(missing)),
            fill=self._fill.get(name, model.fill),
            merged=model.merged | self._merged.get(name, {}),
        )
