"""A fitted model as plain data. `Scorer(plan)` compiles it, and `explain` adds up the same terms in NumPy."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from .. import _core
from .._input.classes import plain
from .._input.rules import Rule
from .._util.types import Array, Floats, Key, Label, Mode, Row, TableLike
from .block import Block


class Entries(NamedTuple):
    """One row as the blocks read it, with what an explanation needs to describe it."""

    features: Array
    values: Floats
    names: Sequence[Key]
    displayed: Sequence[object]  # each value as users know it, or None to show the name alone
    bias: Floats
    unknown: Sequence[Key] = ()  # the parts of the row that are no feature of the plan
    in_baseline: Array | None = None  # marks the entries whose terms are not listed, but join the baseline


class Source(ABC):
    """Turns what users pass into the features that a plan's blocks read."""

    kind: ClassVar[str]  # "matrix", "table" or "text". The compiled entry points have a short path for each
    rule: Rule  # the values that the kernels accept

    @abstractmethod
    def score(self, scorer: _core.Scorer, X: TableLike | Row, mode: Mode | _core.Ending, *, one_row: bool) -> Array:
        """Score whatever the compiled entry points passed on, or raise the error for it."""

    @abstractmethod
    def entries(self, plan: "Plan", x: Row) -> Entries:
        """Return the entries of a row that `score` has accepted."""

    def strongest_words(self, x: Row, label: int, against: int) -> dict[Key, dict[str, float]]:
        """Return the words that count most in each of a row's columns of text."""
        return {}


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
