"""Lets a `TextNB` learn and unlearn in its live copy, and answer from it."""

from collections.abc import Iterator, Sized
from contextlib import AbstractContextManager, contextmanager
from typing import ClassVar

import numpy as np

from .. import _core
from .._input.texts import as_texts
from .._model.live_text import LiveText, is_plain_example
from .._model.model import Model
from .._statistics.batch import Batch
from .._statistics.subtraction import not_learnt
from .._text.counts import TokenCounts
from .._text.fit import ready_to_learn, shuffled_rows
from .._text.settings import TextSettings
from .._util.numbers import check_finite
from .._util.types import Array, Label, Mode, Row, TableLike, Unchecked
from .incremental import IncrementalNB, over_classes

CHARACTERS_PER_CELL = 4  # predicting so much text on the live copy costs about as much as fixing one cell
CHARACTERS_PER_TEXT = 200  # a guess, where the texts have not been read yet


class UpdatableTextNB(IncrementalNB[TokenCounts, TextSettings]):
    """The part of `TextNB` that changes while it serves."""

    _blank_row: ClassVar = ""
    _live: LiveText | None

    def _learn_row(self, x: Row, y: Label, weight: Unchecked) -> None:
        if (live := self._live) is not None and isinstance(x, str) and is_plain_example(live.positions, y, weight):
            live.learner.learn(x, live.positions[y], weight)
            self._note_change(live)
        else:
            super()._learn_row(x, y, weight)

    def _unlearn_in_place(self, x: Row, y: Label, weight: Unchecked) -> bool:
        if (live := self._live) is None or not isinstance(x, str) or not is_plain_example(live.positions, y, weight):
            return False
        if not live.learner.unlearn(x, live.positions[y], weight):
            raise not_learnt("The text")
        self._note_change(live)
        return True

    def _add(self, batch: Batch[list[str]], classes: Array) -> None:
        if not self.__sklearn_is_fitted__():
            super()._add(batch, classes)
        elif batch.is_unlearnt:
            self._take_back(batch, classes)
        else:
            self._learn_texts(batch, classes)

    def _learn_texts(self, batch: Batch[list[str]], classes: Array) -> None:
        """Add a batch to the live copy. Everything that can fail comes before the first change."""
        live, weights = self._live or self._new_live(classes), batch.row_weights()
        with np.errstate(over="ignore"):
            most_added = weights.sum() * 1000 * (1 + max(map(len, batch.X)))
            check_finite((live.learner.totals.sum() + live.learner.weights.sum() + most_added) * live.learner.headroom)
        _core.Texts(live.outline.settings.tokenization.analyzer, batch.X)  # raises for a text that cannot be read
        if len(classes) > len(live.outline.classes):
            live.add_classes(classes, TextSettings.of(self._parameters(), classes))
        try:
            for row in shuffled_rows(weights, live.outline.settings).tolist():
                live.learner.learn(batch.X[row], batch.labels[row], weights[row])
        finally:
            self._note_change(live)

    def _take_back(self, batch: Batch[list[str]], classes: Array) -> None:
        """Unlearn a batch. Several texts may fail halfway, so they are taken from a new copy."""
        live = (self._live if len(batch.X) == 1 else None) or self._new_live(classes)
        # The last row first, as the corrected model takes back its latest text exactly.
        for row, weight in reversed(list(enumerate(batch.row_weights().tolist()))):
            if weight and not live.learner.unlearn(batch.X[row], batch.labels[row], weight):
                raise not_learnt(f"Row {row}")
        self._note_change(live)

    def _new_live(self, classes: Array) -> LiveText:
        """Return a live copy of the model over the given classes, under the present parameters."""
        model, settings = over_classes(self._fitted_model(), classes), TextSettings.of(self._parameters(), classes)
        return LiveText(Model(classes, ready_to_learn(model.statistics, model.settings, settings), settings))

    def _note_change(self, live: LiveText) -> None:
        """Make a live copy the estimator's model, and pack it if it has grown wasteful."""
        live.characters_served = 0
        live = LiveText(live.snapshot()) if live.learner.is_wasteful else live
        self._swap(None, None, live)

    def _live_scorer(self, characters: int) -> _core.Scorer | None:
        """Return the scorer of the live copy, or None if the fixed model is to answer. The caller holds the lock."""
        if self._live is None or self._scorer is not None:
            return None
        live = self._live
        live.characters_served += characters + 20
        return live.scorer() if live.characters_served < CHARACTERS_PER_CELL * live.learner.size + 10_000 else None

    @contextmanager
    def _serving(self, characters: int = 0) -> Iterator[_core.Scorer]:
        with self._lock:
            if (scorer := self._live_scorer(characters)) is not None:
                yield scorer
                return
        yield self._compiled()

    def _serving_batch(self, X: TableLike) -> AbstractContextManager[_core.Scorer]:
        return self._serving(CHARACTERS_PER_TEXT * len(X) if isinstance(X, Sized) else 0)

    def _predict_batch(self, X: TableLike, mode: Mode) -> Array:
        if self._live is None or self._scorer is not None:
            return super()._predict_batch(X, mode)
        texts = as_texts(X)
        with self._serving(sum(map(len, texts))) as scorer:
            return scorer.source.score(scorer, texts, mode, one_row=False)

    def _predict_row(self, x: Row, mode: Mode) -> Label | dict[Label, float]:
        with self._lock:
            if isinstance(x, str) and (scorer := self._live_scorer(len(x))) is not None:
                return scorer.answer_text(x, mode)
        return super()._predict_row(x, mode)
