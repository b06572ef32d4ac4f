"""What runs a plan on the rows that users pass."""

from abc import ABC, abstractmethod
from typing import ClassVar

from .. import _core
from .._input.small_frames import OPENERS
from .._util.types import Array, Mode, Row, TableLike
from .explanation import Explanation
from .explanations import Explanations


class Source(ABC):
    """Turns what users pass into the features that a plan's blocks read."""

    openers: ClassVar = OPENERS  # what the compiled reader of small frames calls

    @abstractmethod
    def score(self, scorer: _core.Scorer, X: TableLike | Row, mode: Mode | _core.Ending, *, one_row: bool) -> Array:
        """Score whatever the compiled entry points passed on, or raise the error for it."""

    def end(self, scorer: _core.Scorer, X: TableLike, ending: _core.Ending) -> Array:
        """Return an ending's result for a batch, by the compiled short path if that takes it."""
        result = _core.end_many(scorer, X, ending)
        return self.score(scorer, X, ending, one_row=False) if result is None else result

    @abstractmethod
    def explain(self, scorer: _core.Scorer, x: Row, pairing: _core.Contests) -> Explanation:
        """Explain one row, between the two classes that the pairing chooses."""

    @abstractmethod
    def explain_many(self, scorer: _core.Scorer, X: TableLike, pairing: _core.Contests) -> Explanations:
        """Explain a batch, as `explain` does a row."""
