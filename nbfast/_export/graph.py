"""The few operations that an exported model is made of.

`Values` stand for an array of numbers or conditions that each row has. They combine with each other and with NumPy
arrays as NumPy's arrays do. A missing number stays missing in arithmetic, and makes a condition false.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from .._plan.corrected import CorrectionTables
from .._util.types import Array, Floats, Foreign

Operation: TypeAlias = Literal[
    "add",
    "subtract",
    "multiply",
    "divide",
    "greater",
    "at least",
    "equal",
    "and",
    "where",
    "is missing",
    "floor",
    "exp",
    "log",
]
Operand: TypeAlias = "Values | Array | float"


@dataclass(frozen=True, eq=False)
class Values:
    """`content` is the graph's own name for them."""

    graph: "Graph"
    shape: tuple[int, ...]  # for one row
    content: Foreign

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, places: slice | Sequence[int] | Array) -> "Values":
        return self.graph.take(self, np.arange(len(self))[places])

    def __add__(self, other: Operand) -> "Values":
        return self.graph.apply("add", self, other)

    def __sub__(self, other: Operand) -> "Values":
        return self.graph.apply("subtract", self, other)

    def __mul__(self, other: Operand) -> "Values":
        return self.graph.apply("multiply", self, other)

    def __truediv__(self, other: Operand) -> "Values":
        return self.graph.apply("divide", self, other)

    def __gt__(self, other: Operand) -> "Values":
        return self.graph.apply("greater", self, other)

    def below(self, other: Operand) -> "Values":
        """Return where these are less than the others."""
        return self.graph.apply("greater", other, self)

    def __ge__(self, other: Operand) -> "Values":
        return self.graph.apply("at least", self, other)

    def __and__(self, other: Operand) -> "Values":
        return self.graph.apply("and", self, other)

    def equals(self, other: Operand) -> "Values":
        """Return where they are equal."""
        return self.graph.apply("equal", self, other)

    def choose(self, if_true: Operand, if_false: Operand) -> "Values":
        """Return one of two numbers for each of these conditions."""
        return self.graph.apply("where", self, if_true, if_false)

    def mapped(self, operation: Operation) -> "Values":
        """Return the result of an operation that takes one operand."""
        return self.graph.apply(operation, self)

    def upright(self) -> "Values":
        """Return a vector as a table of one column."""
        return self.graph.reshape(self, (len(self), 1))

    def sum(self) -> "Values":
        """Return the sums along the first axis."""
        return self.graph.reduce(self, "sum")

    def max(self) -> "Values":
        """Return the largest along the first axis. None may be missing."""
        return self.graph.reduce(self, "max")

    def named(self) -> "Values":
        """Return the same values, to be worked out only once however often they are used."""
        return self.graph.named(self)


class Graph(ABC):
    """Collects operations. A *code* is a whole number that is never missing."""

    @abstractmethod
    def numbers(self, names: Sequence[str]) -> Values:
        """Read some columns of numbers."""

    @abstractmethod
    def seconds(self, name: str) -> Values:
        """Read a column of timestamps as the seconds since 1970, (1,)."""

    @abstractmethod
    def text_code(self, name: str, codes: Mapping[str, int]) -> Values:
        """Read a column as text, where a gap is empty, and return its code or else -1, (1,)."""

    @abstractmethod
    def number_code(self, number: Values, codes: Mapping[float, int], default: int) -> Values:
        """Return the code of one number, or else the default."""

    @abstractmethod
    def constants(self, numbers: Floats) -> Values:
        """Return a vector that is the same in every row."""

    @abstractmethod
    def apply(self, operation: Operation, *operands: Operand) -> Values:
        """Apply an operation to each element."""

    @abstractmethod
    def take(self, values: Values, places: Array) -> Values:
        """Pick along the first axis."""

    @abstractmethod
    def joined(self, parts: Sequence[Values]) -> Values:
        """Put some values one after another, along the first axis."""

    @abstractmethod
    def reshape(self, values: Values, shape: tuple[int, ...]) -> Values:
        """Return the values in another shape."""

    @abstractmethod
    def reduce(self, values: Values, how: Literal["sum", "max"]) -> Values:
        """Reduce the first axis away."""

    @abstractmethod
    def times_matrix(self, vector: Values, matrix: Floats) -> Values:
        """Return vector @ matrix. No value may be missing."""

    @abstractmethod
    def bins(self, numbers: Values, edges: Sequence[Floats]) -> Values:
        """Return how many of its own sorted edges lie below each number. A missing one gets any code."""

    @abstractmethod
    def look_up(self, codes: Values, tables: Sequence[Array]) -> Values:
        """Return the row that each code picks from its own table, (codes, the tables' width)."""

    @abstractmethod
    def corrections(self, tables: CorrectionTables, used: Array, read: Values, is_unknown: Values) -> Values:
        """Return the sum of the tables' cells, given the byte of each `used` input and whether that is unknown."""

    def named(self, values: Values) -> Values:
        """Do what `Values.named` says."""
        return values
