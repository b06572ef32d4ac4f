"""What a kind of column is: one class that says what it accepts, what it counts, and how that is scored and shown."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .. import _core
from .._drift.columns import Usual
from .._input.categories import UNKNOWN
from .._input.column import Column
from .._input.encoders import CellEncoder, Encoder
from .._plan.block import Block
from .._plan.plan import Plan
from .._plan.schema import TableFeature, TableSchema
from .._serving.scorers import scorer_for
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._storage.values import Reader, Writer
from .._util.types import Floats, Key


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


class Part(NamedTuple):
    """One block of a table's plan, with the encoder of each column that it reads, in order."""

    block: Block
    encoders: dict[Key, Encoder]


class Counter(ABC):
    """Some columns of one kind in a live model: their compiled family, and how it is read and turned into a plan.

    `weights` is the live model's own array of its classes' weights. The kinds of the `guessed` columns were inferred.
    """

    is_shared: ClassVar[bool] = False  # one takes all the columns of its kind. Otherwise each column gets its own
    row_cost: ClassVar[int] = 0  # of an answer, against a whole row of compiled columns

    family: _core.ColumnFamily

    def __init__(self, columns: Mapping[Key, Any], weights: Floats, smoothing: Smoothing, guessed: Set[Key]) -> None:
        self.keys = list(columns)

    @abstractmethod
    def encoders(self) -> list[CellEncoder]:
        """Return what reads each column for the family."""

    @abstractmethod
    def parts(self) -> list[Part]:
        """Return the blocks that point into the family's arrays, with its own first."""

    @abstractmethod
    def statistics(self) -> list["ColumnKind"]:
        """Return a fixed copy of each column's statistics."""


class ColumnKind(ABC):
    """An instance is the statistics of one column. It is never changed once made.

    To add a kind, derive from this class, or from `NumericKind` for numbers, and import its module in kinds.py.
    """

    name: ClassVar[str]  # as users write it in `columns`
    by_name: ClassVar[dict[str, type["ColumnKind"]]] = {}  # every subclass that has a name
    counter: ClassVar[type[Counter] | None] = None  # without one, a live model calls `count` and `terms`

    def __init_subclass__(cls) -> None:
        cls.counter = vars(cls).get("counter")  # a parent's would not know this kind's statistics or estimate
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
    def distribution(self, class_weights: Floats, smoothing: Smoothing) -> Distribution:
        """Estimate the column's distribution. The `class_weights` include the rows without a value."""

    def terms(self, column: Column, class_weights: Floats, smoothing: Smoothing) -> Floats:
        """Return each class's term for some values, (rows, classes), or NaN for one that is left out.

        A kind may override this to estimate only what those values need.
        """
        encoder, block, *_ = self.distribution(class_weights, smoothing)
        encoded = np.atleast_2d(encoder.column(column)).T.astype(np.float64)
        zeros = np.zeros(len(class_weights))
        schema = TableSchema((column.name,), (TableFeature(0, encoder, had_gaps=True),), self.name)
        scorer = scorer_for(Plan(np.arange(len(zeros)), zeros, (block,), schema, fallback=zeros))
        terms = scorer.new_result("joint", len(encoded), False)
        scorer.score_into(terms, "joint", encoded)
        terms += np.reshape(block.shared_terms(0, encoded[:, 0]), (-1, 1))
        terms[np.isnan(encoded[:, 0]) if encoder.codes is None else encoded[:, 0] == UNKNOWN] = np.nan
        return terms

    def usual(self, missing: float, encoder: Encoder) -> Usual:
        """Return what `drift` compares new cells with, given the distribution's encoder. By default, only the gaps."""
        return Usual(missing, encoder)

    @property
    def is_moderate(self) -> bool:
        """Whether no stream of ordinary rows can make an estimate overflow."""
        return True

    @abstractmethod
    def stored(self, writer: Writer) -> Floats:
        """Return a table with a row for each class, to be saved. Anything else goes to the column's own writer."""

    @classmethod
    @abstractmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        """Return the statistics that `stored` described. Raise `ValueError` if no fit could have given them."""
