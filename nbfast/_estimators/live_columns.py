"""A copy of a `MixedNB`'s model with columns of text or dates, which learns dicts in place.

The compiled learner has the other columns, and takes these for ignored ones. The estimator holds its lock throughout.
"""

from dataclasses import replace
from typing import Self, cast

import numpy as np

from .. import _core
from .._columns.dates import SIZES, Dates
from .._columns.kind import Smoothing
from .._columns.table_statistics import TableStatistics
from .._columns.text import WORDS, Text
from .._input.cells import is_null
from .._input.classes import plain
from .._input.dates import DateEncoder
from .._model.live_table import LiveMixed
from .._model.live_text import LiveText, is_plain_example
from .._model.model import AnyModel, Model
from .._plan.tokens import Tokens
from .._statistics.subtraction import RESIDUE, subtracted
from .._text.settings import TextSettings
from .._util.numbers import log, starts_of
from .._util.types import Array, Floats, Label, Mode, Row, Unchecked

STARTS = starts_of(SIZES)
LARGEST_WEIGHT = 1e200  # under which no text can make a count overflow halfway through a row


class LiveDates:
    """The counts of a column of dates."""

    def __init__(self, column: Dates, smoothing: Smoothing) -> None:
        self.counts, self.alpha, self.reader = column.counts.copy(), smoothing.alpha, DateEncoder().reader

    @property
    def weights(self) -> Floats:
        """The weight of each class's rows that have a value."""
        return Dates(self.counts).weights

    def read(self, value: Unchecked) -> Array | None:
        """Return the slots of a date's parts, or None to decline it."""
        (parts,) = self.reader.read_values([value])
        return None if np.isnan(parts[0]) else STARTS + parts.astype(np.intp)

    def learn(self, slots: Array, label: int, weight: float) -> None:
        """Count one date."""
        self.counts[label, slots] += weight

    def unlearn(self, slots: Array, label: int, weight: float) -> bool:
        """Take one date back, or return False if it was not learnt."""
        if (self.counts[label, slots] < weight).any():
            return False
        self.counts[label, slots] = subtracted(self.counts[label, slots], np.full(len(slots), weight))
        return True

    def terms(self, slots: Array) -> Floats:
        """Return a date's term in each class. It is NaN in a class without dates, which the general path handles."""
        is_seen, weights = np.asarray(self.counts.any(axis=0)), self.weights[:, None]
        totals = np.where(weights > 0, weights, np.nan) + self.alpha * np.add.reduceat(is_seen, STARTS, dtype=float)
        terms: Floats = log((self.counts[:, slots] + self.alpha) / totals)[:, is_seen[slots]].sum(axis=1)
        return terms

    def snapshot(self) -> Dates:
        """Return a fixed copy."""
        return Dates(self.counts.copy())


class LiveWords:
    """The counts of a column of text."""

    def __init__(self, column: Text, smoothing: Smoothing, classes: Array) -> None:
        settings = TextSettings(WORDS, "binary", "multinomial", smoothing.alpha, False, None, 1)
        self.text = LiveText(Model(classes, column.smoothed(smoothing), settings))
        (block,) = self.text.scorer().plan.blocks
        self.reader = _core.TextReader(cast(Tokens, block), False)

    @property
    def weights(self) -> Floats:
        """The weight of each class's rows that have a value."""
        return self.text.learner.weights

    def read(self, value: Unchecked) -> str | None:
        """Return a plain text, or None to decline it. A wasteful learner declines all, so that it is built anew."""
        is_plain = type(value) is str and 0 < len(value) < 1 << 20 and not value.isspace()
        return value if is_plain and not self.text.learner.is_wasteful else None

    def learn(self, text: str, label: int, weight: float) -> None:
        """Count one text."""
        self.text.learner.learn(text, label, weight)

    def unlearn(self, text: str, label: int, weight: float) -> bool:
        """Take one text back, or return False if it was not learnt."""
        return self.text.learner.unlearn(text, label, weight)

    def terms(self, text: str) -> Floats:
        """Return a text's term in each class."""
        self.text.learner.refresh()
        terms = np.empty((1, self.reader.width))
        self.reader.read_into(terms, [text])
        return terms.ravel()

    def snapshot(self) -> Text:
        """Return a fixed copy."""
        return Text(self.text.snapshot().statistics)


class LiveColumns:
    """The live copy of a `MixedNB` that has some columns of text or dates."""

    def __init__(self, model: AnyModel, others: LiveMixed) -> None:
        self.outline, self.others, smoothing = model, others, model.settings.smoothing
        self.positions = {label: position for position, label in enumerate(plain(model.classes))}
        self.columns: dict[object, Unchecked] = {
            key: LiveDates(column, smoothing)
            if isinstance(column, Dates)
            else LiveWords(column, smoothing, model.classes)
            for key, column in model.statistics.columns.items()
            if isinstance(column, Dates | Text)
        }

    @classmethod
    def of(cls, model: AnyModel, declaration: Unchecked) -> Self | LiveMixed | None:
        """Return the live copy that suits a model, if any does. `declaration` is its `columns` parameter."""
        statistics = model.statistics
        own = {key: None for key, column in statistics.columns.items() if isinstance(column, Dates | Text)}
        rest = replace(model, statistics=TableStatistics(statistics.weights, statistics.columns | own))
        if own and not 0 < statistics.weights.sum() < LARGEST_WEIGHT:
            return None
        if not LiveMixed.suits(rest) or not all(statistics.columns[key].weights.any() for key in own):
            return None
        return cls(model, LiveMixed(rest, declaration)) if own else LiveMixed(model, declaration)

    def _cells(self, row: Row) -> dict[Unchecked, Unchecked] | None:
        """Return what each column makes of its value in a dict, if it has one. Return None to decline the row."""
        if type(row) is not dict or not self.columns.keys() <= row.keys():
            return None
        cells = {column: column.read(row[key]) for key, column in self.columns.items() if not is_null(row[key])}
        return None if any(cell is None for cell in cells.values()) else cells

    def learn(self, row: Row, label: Label, weight: Unchecked) -> bool:
        """Add a row and return True, or decline it and return False."""
        if (cells := self._cells(row)) is None or not self.others.change_row(row, label, weight, False):
            return False
        for column, cell in cells.items():
            column.learn(cell, self.positions[label], weight)
        return True

    def unlearn(self, row: Row, label: Label, weight: Unchecked) -> bool:
        """Take a row back and return True, or decline it and return False."""
        if not is_plain_example(self.positions, label, weight) or (cells := self._cells(row)) is None:
            return False
        position = self.positions[label]
        done = [column for column, cell in cells.items() if column.unlearn(cell, position, weight)]
        most = self.others.weights[position] - weight + RESIDUE * weight
        is_consistent = len(done) == len(cells) and all(own.weights[position] <= most for own in self.columns.values())
        if is_consistent and self.others.change_row(row, label, weight, True):
            return True
        for column in done:
            column.learn(cells[column], position, weight)
        return False

    def answer(self, row: Row, mode: Mode) -> Label | dict[Label, float] | None:
        """Return a row's label or its probabilities, or decline it and return None."""
        if (cells := self._cells(row)) is None:
            return None
        terms = sum((column.terms(cell) for column, cell in cells.items()), np.zeros(len(self.positions)))
        return self.others.answer_with(row, terms, mode == "labels")

    def snapshot(self) -> AnyModel:
        """Return a fixed copy of the model as it is now."""
        rest = self.others.snapshot().statistics
        columns = rest.columns | {key: column.snapshot() for key, column in self.columns.items()}
        return replace(self.outline, statistics=TableStatistics(rest.weights, columns))
