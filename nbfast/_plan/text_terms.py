"""A text inside a table. Its encoder works out the text's term in each class, and its block only adds those."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import final

import numpy as np

from .. import _core
from .._input.column import Column
from .._input.encoders import Encoder
from .._input.texts import share_out
from .._util.cached import cached_property
from .._util.threads import TASKS_PER_THREAD, run_tasks
from .._util.types import Array, Floats
from .block import Block
from .text_source import TextSource
from .tokens import Tokens

STRONGEST_WORDS = 5


def texts_of(column: Column) -> list[str]:
    """Return the text of each of a column's distinct values, and last an empty one for the missing code."""
    return [*("" if value is None else str(value) for value in column.distinct), ""]


@final
@dataclass(frozen=True)
class TextEncoder(Encoder):
    """Gives a feature for each class. Blank text is missing."""

    tokens: Tokens
    is_centred: bool = False  # each text's terms add up to 0

    @cached_property
    def reader(self) -> _core.TextReader:
        return _core.TextReader(self.tokens, self.is_centred)

    def column(self, column: Column) -> Floats:
        """Return the terms, (classes, rows)."""
        texts, reader = texts_of(column), self.reader
        terms = np.empty((len(texts), reader.width))

        def task(steps: list[slice]) -> Iterator[None]:
            """Read a share of the texts, a step at a time."""
            for step in steps:
                reader.read_into(terms[step], texts[step])
                yield

        shares, threads = share_out(texts, TASKS_PER_THREAD, in_python=False)
        run_tasks([task(steps) for steps in shares], threads)
        terms[[not text for text in texts]] = np.nan
        return terms.take(column.factors.codes, axis=0).T

    def strongest_words(self, column: Column, label: int, against: int) -> dict[str, float]:
        """Return the words that count most in a column of one row, with their log-odds."""
        row = TextSource(self.tokens).entries_of(texts_of(column)[column.factors.codes[0]])
        odds = self.tokens.log_odds(row.features, row.values, label, against)
        strongest = np.argsort(-np.abs(odds), kind="stable")[:STRONGEST_WORDS].tolist()
        return {str(row.names[entry]): float(odds[entry]) for entry in strongest if odds[entry]}


def given_log_odds(features: Array, values: Floats, label: int, against: int) -> Floats:
    """Return the log-odds of entries whose feature is a class, and whose value is that class's term."""
    odds: Floats = values * ((features == label).astype(float) - (features == against))
    return odds


@dataclass(frozen=True, eq=False)
class TextTerms(Block):
    """term = x, in the one class that the feature stands for."""

    kernel = "given"

    tokens: Tokens

    @property
    def features(self) -> int:
        return len(self.tokens.formula.bias)

    def log_odds(self, features: Array, values: Floats, label: int, against: int) -> Floats:
        return given_log_odds(features, values, label, against)

    def rules_out(self, features: Array, values: Floats) -> Array:
        return np.zeros(self.features, bool)  # every probability is smoothed

    def distances(self, class_shares: Floats) -> Floats:
        return np.full(self.features, self.tokens.distances(class_shares).sum() / self.features)
