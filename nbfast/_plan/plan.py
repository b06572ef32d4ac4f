"""A fitted model as plain data. `Scorer(plan)` compiles it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from .. import _core
from .._input.classes import plain
from .._input.rules import Rule
from .._input.small_frames import OPENERS
from .._util.types import Array, Floats, Label, Mode, Row, TableLike
from .block import Block
from .explanation import Explanation
from .explanations import Explanations


class Source(ABC):
    """Turns what users pass into the features that a plan's blocks read."""

    kind: ClassVar[str]  # "matrix", "table" or "text". The compiled entry points have a short path for each
    rule: Rule  # the values that the kernels accept
    openers: ClassVar = OPENERS

    @abstractmethod
    def score(self, scorer: _core.Scorer, X: TableLike | Row, mode: Mode | _core.Ending, *, one_row: bool) -> Array:
        """Score whatever the compiled entry points passed on, or raise the error for it."""

    def end(self, scorer: _core.Scorer, X: TableLike, ending: _core.Ending) -> Array:
        """Return an ending's result for a batch, by the compiled short path if that takes it."""
        result = _core.end_many(scorer, X, ending)
        return self.score(scorer, X, ending, one_row=False) if result is None else result

    @abstractmethod
    def explain(self, scorer: _core.Scorer, x: Row, against: int) -> Explanation:
        """Explain one row against the class at a position, or for -1 against its runner-up."""

    @abstractmethod
    def explain_many(self, scorer: _core.Scorer, X: TableLike, against: int) -> Explanations:
        """Explain a batch, as `explain` does a row."""


@dataclass(frozen=True, eq=False)
class Plan:
    """score[class] = bias[class] + the terms of each block."""

    classes: Array
    bias: Floats
    blocks: tuple[Block, ...]  # each reads the features that follow those of the one before
    source: Source
    fallback: Floats  # the scores of a row that is impossible in every class

    @property
    def labels(self) -> list[Label]:
        """The classes as plain Python values."""
        return plain(self.classes)

    def placed_blocks(self) -> Iterator[tuple[int, Block]]:
        """Yield each block with the position of its first feature."""
        first = 0
        for block in self.blocks:
            yield first, block
            first += block.features
