"""What a plan's rows are, and how they become the features that its blocks read."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from .._input.encoders import Encoder
from .._input.rules import ENCODED, Rule
from .._util.types import Array, Key


class MatrixSchema(NamedTuple):
    """Each column of a dense or sparse matrix is a feature. No value may be missing."""

    rule: Rule  # the values that the kernels accept
    width: int
    names: Array | None
    estimator_name: str  # for error messages
    keeps_float32: bool = False  # float32 rows get float32 results
    zeros: Literal["listed", "left out", "in baseline if sparse"] = "listed"  # in an explanation
    kind: str = "matrix"


class TableFeature(NamedTuple):
    """A column that a plan reads. It gives one feature, or as many as its encoder's reader does."""

    position: int  # among all the columns of the training table
    encoder: Encoder
    had_gaps: bool  # in training, so that a dict may leave its key out


@dataclass(frozen=True, eq=False)
class TableSchema:
    """Some of a table's columns are the features. Any value may be missing."""

    kind: ClassVar = "table"
    rule: ClassVar = ENCODED

    keys: tuple[Key, ...]  # of all the columns of the training table
    features: tuple[TableFeature, ...]  # in the order that the blocks read them
    estimator_name: str  # for error messages

    @property
    def names(self) -> list[Key]:
        """The key of each column that is read."""
        return [self.keys[feature.position] for feature in self.features]


@dataclass(frozen=True, eq=False)
class TextSchema:
    """Each row is one string, which the plan's one block of tokens reads."""

    kind: ClassVar = "text"
    rule: ClassVar = ENCODED


Schema: TypeAlias = MatrixSchema | TableSchema | TextSchema
