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
        self.options, self._bodies, self.predicts = options, bodies, model is not None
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
        """An equation says nothing of its inputs, which are then neither numbers nor dates."""
        return self._model.get(name, Notation("label")) if self.predicts else None

    def value_labels(self, name: str) -> ValueLabels:
        return shared_value_labels(name, self._bodies)

    def _notation(self, name: str) -> Notation:
        """The options add to what the model remembers."""
        model = self.model(name) or Notation()
        missing = [*model.missing, *self._missing.get("", ()), *self._missing.get(name, ())]
        # A value may be named by its code or by its label.
        labels = self.value_labels(name)
        codes = {fold(word): code for code, word in labels.items()}
        missing += [codes[fold(word)] for word in missing if fold(word) in codes]
        fill, merged = self._fill.get(name, model.fill), model.merged | self._merged.get(name, {})
        return Notation(
            keep_na=self.options.keep_na or model.keep_na,
            missing=tuple(dict.fromkeys(missing)),
            fill=fill and codes.get(fold(fill), fill),
            merged={labels.get(old, old): labels.get(new, new) for old, new in merged.items()},
        )
