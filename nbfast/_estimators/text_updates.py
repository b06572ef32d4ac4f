"""Lets a `TextNB` learn and unlearn. After its first batch, every change goes to a live model."""

from typing import ClassVar

import numpy as np

from .. import _core
from .._model.live_text import LiveText
from .._model.model import Model
from .._statistics.batch import Batch
from .._statistics.subtraction import not_learnt
from .._text.counts import TokenCounts
from .._text.fit import ready_to_learn, shuffled_rows
from .._text.settings import TextSettings
from .._util.threads import slices
from .._util.types import Array
from .incremental import IncrementalNB, over_classes

MOST_CHARACTERS_IN_PLACE = 300_000  # some ten milliseconds, for which predictions wait
TEXTS_PER_STEP = 50  # of a larger batch. Between steps, other threads and Ctrl-C get their turn


class UpdatableTextNB(IncrementalNB[TokenCounts, TextSettings]):
    """The part of `TextNB` that changes while it serves."""

    _blank_row: ClassVar = ""

    def _add(self, batch: Batch[list[str]], classes: Array) -> None:
        """Make a small change in one step. A large one, or one that could fail halfway, goes to a copy."""
        if not self._state.is_fitted:
            super()._add(batch, classes)
            return
        texts = batch.X
        is_small = len(texts) == 1 or (not batch.is_unlearnt and _size_of(texts) <= MOST_CHARACTERS_IN_PLACE)
        live = self._live_for(classes, is_copy=not is_small)
        state = self._state if is_small else _core.State()
        weights = batch.row_weights()
        for rows in _steps(batch, live.model.settings, is_small=is_small):
            some = [texts[row] for row in rows.tolist()]
            if not state.change(live, some, batch.labels[rows], weights[rows], batch.is_unlearnt):
                raise not_learnt("The text" if batch.is_one_row else f"Row {rows[0]}")
        if not is_small:
            self._state.swap(None, None, live)

    def _live_for(self, classes: Array, *, is_copy: bool) -> LiveText:
        """Return a live model over the given classes. Unless it is a copy, it may share the state's cells."""
        live: LiveText | None = self._state.live
        if live is None or live.counts.is_wasteful:
            model = over_classes(self._fitted_model(), classes)
            settings = TextSettings.of(self._parameters(), classes)
            return LiveText.of(Model(classes, ready_to_learn(model.statistics, model.settings, settings), settings))
        live = live.copy() if is_copy else live
        if len(classes) > len(live.labels):
            return live.with_classes(classes, TextSettings.of(self._parameters(), classes))
        return live


def _size_of(texts: list[str]) -> int:
    """Return the work of learning some texts, in characters."""
    return sum(map(len, texts)) + 20 * len(texts)


def _steps(batch: Batch[list[str]], settings: TextSettings, *, is_small: bool) -> list[Array]:
    """Return the rows of each change that a batch is made in."""
    if batch.is_unlearnt:
        return list(np.flatnonzero(batch.row_weights())[:, None])
    rows = shuffled_rows(batch.row_weights(), settings)
    if is_small:
        return [rows if len(rows) else np.zeros(1, np.intp)]  # even a row without weight brings its class
    return [rows[step] for step in slices(len(rows), TEXTS_PER_STEP)]
