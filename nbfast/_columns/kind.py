"""What a kind of column is: one class that says what it accepts, what it counts, and how that is scored and shown."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

from .._input.column import Column
from .._input.encoders import Encoder
from .._plan.block import Block
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._storage.values import Reader, Writer
from .._util.types import Floats


class Smoothing(NamedTuple):
    """The parameters of `MixedNB` that turn a column's statistics into distributions."""

    alpha: float
    var_smoothing: float
    ddof: float


class Distribution(NamedTuple):
    """One column's distribution in each class."""

    encoder: Encoder  # reads the column at prediction
    block: Block  # which scores what the encoder gives
    headings: list[object]  # of the table that people see in `tables_`, such as "mean" and "variance"
    table: Floats  # (classes, headings)


class ColumnKind(ABC):
    """An instance is the statistics of one column. It is never changed once made.

    To add a kind, derive from this class, or from `NumericKind` for numbers, and import its module in kinds.py.
    """

    name: ClassVar[str]  # as users write it in `columns`
    by_name: ClassVar[dict[str, type["ColumnKind"]]] = {}  # every subclass that has a name

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            ColumnKind.by_name[cls.name] = cls

    @classmethod
    @abstractmethod
    def count(cls, batch: Batch[Column], earlier: Self | None, *, is_declared: bool) -> Self:
        """Return the statistics of the batch alone. `earlier` says how the earlier rows were read."""

    @property
    @abstractmethod
    def weights(self) -> Floats:
        """The weight of each class's rows that have a value in this column."""

    @abstractmethod
    def __add__(self, other: Self) -> Self:
        """Return the statistics of the rows of both, which have the same classes. An error goes on from the name."""

    @abstractmethod
    def __sub__(self, other: Self) -> Self:
        """Return the statistics without the other's rows. Raise `ValueError` if they do not include them."""

    @abstractmethod
    def decayed(self, factor: float) -> Self:
        """Return the statistics with the weight of every row multiplied by a factor."""

    @abstractmethod
    def by_class(self, change: ClassChange) -> Self:
        """Return the statistics with a change applied to each table that has a row for each class."""

    @abstractmethod
    def distribution(self, gaps: Floats, smoothing: Smoothing) -> Distribution:
        """Estimate the column's distribution. `gaps` is the weight of each class's rows without a value."""

    @abstractmethod
    def stored(self, writer: Writer) -> Floats:
        """Return a table with a row for each class, to be saved. Anything else goes to the column's own writer."""

    @classmethod
    @abstractmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        """Return the statistics that `stored` described. Raise `ValueError` if no fit could have given them."""
