"""A text inside a table. Its encoder works out the text's term in each class, and its block only adds those."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import final

import numpy as np

from .. import _core
from .._input.cells import CellError, unwrap
from .._input.column import Column
from .._input.encoders import Encoder
from .._input.texts import share_out
from .._util.cached import cached_property
from .._util.threads import TASKS_PER_THREAD, run_tasks
from .._util.types import Floats, Unchecked
from .given import Given
from .tokens import Tokens


def texts_of(column: Column) -> list[str]:
    """Return the text of each of a column's distinct values, and last an empty one for the missing code."""
    return [*("" if value is None else str(value) for value in column.distinct), ""]


def as_cell_text(value: Unchecked) -> object:
    """Return a cell as its text, or None if it is missing. One that has no text stays as it is."""
    try:
        return None if (value := unwrap(value)) is None else str(value)
    except CellError:
        return value


@final
@dataclass(frozen=True)
class TextEncoder(Encoder):
    """Gives a feature for each class. Blank text is missing."""

    tokens: Tokens
    is_centred: bool = False  # each text's terms add up to 0

    @cached_property
    def reader(self) -> _core.TextReader:
        return _core.TextReader(self.tokens, self.is_centred)

    def tidied(self, value: Unchecked) -> object:
        return as_cell_text(value)

    def column(self, column: Column) -> Floats:
        """Return the terms, (classes, rows)."""
        texts = texts_of(column)
        reader = self.reader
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

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.tokens, self.is_centred)


@dataclass(frozen=True, eq=False)
class TextTerms(Given):
    """The terms of a text."""

    tokens: Tokens

    def distances(self, class_shares: Floats) -> Floats:
        return np.full(self.features, self.tokens.distances(class_shares).sum() / self.features)
