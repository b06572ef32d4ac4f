"""What the kinds of numeric column share: they keep the mean and the spread of each class."""

from abc import abstractmethod
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from .. import _core
from .._input.cells import as_category
from .._input.column import Column
from .._input.encoders import CellEncoder, Encoder
from .._input.number_text import DecimalMark, read_number
from .._input.rules import Rule
from .._plan.block import Block
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._statistics.moments import Moments, read_doubts
from .._storage.values import Reader, Writer, check
from .._util.types import Floats, Key, Unchecked
from .flags import flag_distribution, flag_encoder, flag_parts
from .kind import ColumnKind, Counter, Distribution, Part, Smoothing


@dataclass(frozen=True)
class NumericKind(ColumnKind):
    """A subclass supplies `name`, `encoder` and `estimate`. It gets counting, unlearning and saving from here."""

    moments: Moments  # of what the encoder gives, as one feature
    decimal_mark: DecimalMark | None = None  # of the training rows, if they were text that showed it

    @classmethod
    @abstractmethod
    def encoder(cls, decimal_mark: DecimalMark | None) -> Encoder:
        """Return the encoder that reads and checks the column, in training and at prediction."""

    @abstractmethod
    def estimate(self, smoothing: Smoothing) -> Distribution:
        """Return the distribution that the moments describe. Any class, or all, may have no values."""

    @classmethod
    def count(cls, batch: Batch[Column], earlier: Self | None, *, is_declared: bool) -> Self:
        learnt_mark = None if earlier is None else earlier.decimal_mark
        values = cls.encoder(learnt_mark).column(batch.X)
        return cls(Moments.of_column(batch.with_rows(values)), batch.X.decimal_mark(learnt_mark))

    @property
    def weights(self) -> Floats:
        return self.moments.weights

    def __add__(self, other: Self) -> Self:
        if {self.decimal_mark, other.decimal_mark} == {".", ","}:
            raise ValueError("was read with decimal points in some rows, and has decimal commas in others. Convert it.")
        return replace(self, moments=self.moments + other.moments, decimal_mark=self.decimal_mark or other.decimal_mark)

    def __sub__(self, other: Self) -> Self:
        return replace(self, moments=self.moments - other.moments)

    def decayed(self, factor: float) -> Self:
        return replace(self, moments=self.moments.decayed(factor))

    def by_class(self, change: ClassChange) -> Self:
        return replace(self, moments=self.moments.by_class(change))

    @property
    def is_moderate(self) -> bool:
        return self.moments.is_moderate

    def distribution(self, class_weights: Floats, smoothing: Smoothing) -> Distribution:
        """Estimate the distribution, unless the column is a flag."""
        family = _core.NumberColumns(class_weights, self.moments.table(has_gaps=True), smoothing)
        family.refresh()
        if not len(family.flagged):
            return self.estimate(smoothing)
        numbers = self.encoder(self.decimal_mark)
        encoder = flag_encoder(as_category(family.lone_values.item()), numbers)
        return flag_distribution(family, encoder, numbers.decoded(family.lone_values).item())

    def stored(self, writer: Writer) -> Floats:
        moments = self.moments
        writer.details["decimal_mark"] = self.decimal_mark
        moments.write_doubts(writer)
        return np.column_stack([moments.weights, moments.origins, moments.offsets, moments.squares])

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        weights, origins, offsets, squares = table.T.copy()
        check((weights >= 0).all() and (squares >= 0).all(), "a weight or a spread is negative")
        check(np.isfinite(origins + offsets).all() and np.isfinite(weights.sum()), "a mean or a weight overflows")
        doubts = read_doubts(reader, len(weights), 1)
        moments = Moments(weights, origins[:, None], offsets[:, None], squares[:, None], doubts=doubts)
        return cls(moments, read_mark(reader.details))


class NumberCounter(Counter):
    """Keeps a live model's columns of one numeric kind. A subclass supplies `family_type` and `block`."""

    is_shared = True
    family_type: ClassVar[type[_core.NumberColumns]]

    family: _core.NumberColumns

    def __init__(
        self, columns: Mapping[Key, NumericKind], weights: Floats, smoothing: Smoothing, guessed: Set[Key]
    ) -> None:
        super().__init__(columns, weights, smoothing, guessed)
        self.columns = list(columns.values())
        self.numbers = [column.encoder(column.decimal_mark) for column in self.columns]
        self.family = self.family_type(weights, _side_by_side([column.moments for column in self.columns]), smoothing)

    @staticmethod
    @abstractmethod
    def block(family: Any) -> Block:
        """Return the block that points into a family's arrays."""

    def encoders(self) -> list[CellEncoder]:
        columns = zip(self.columns, self.numbers, strict=True)
        return [numbers if column.decimal_mark else _WithoutMarks(numbers) for column, numbers in columns]

    def parts(self) -> list[Part]:
        family = self.family
        encoders = [flag_encoder(as_category(family.lone_values[at].item()), self.numbers[at]) for at in family.flagged]
        flags = flag_parts(family, self.keys, encoders)
        scored = {self.keys[at]: self.numbers[at] for at in family.scored}
        return [Part(self.block(family), scored), *flags] if scored else flags

    def statistics(self) -> list[ColumnKind]:
        table = self.family.moments
        return [replace(column, moments=_one_column(table, at)) for at, column in enumerate(self.columns)]


class _WithoutMarks(CellEncoder):
    """Reads a column that is being learnt, and has not shown its decimal mark. It declines the text that would."""

    def __init__(self, numbers: Encoder) -> None:
        self.numbers = numbers

    @property
    def plain_numbers(self) -> Rule | None:
        return self.numbers.plain_numbers

    def cell(self, value: Unchecked) -> float | None:
        text = self.tidied(value)
        typed = read_number(text) if isinstance(text, str) else None
        return None if typed is not None and typed.with_point != typed.with_comma else self.numbers.cell(value)


def _side_by_side(columns: list[Moments]) -> _core.MomentTable:
    """Return a copy of some columns' moments, as one table."""
    doubts = [np.zeros_like(moments.squares) if moments.doubts is None else moments.doubts for moments in columns]
    return _core.MomentTable(
        np.column_stack([moments.weights for moments in columns]),
        np.hstack([moments.origins for moments in columns]),
        np.hstack([moments.offsets for moments in columns]),
        np.hstack([moments.squares for moments in columns]),
        np.hstack(doubts),
    )


def _one_column(table: _core.MomentTable, column: int) -> Moments:
    """Return a copy of one column of a table."""
    assert table.doubts is not None
    origins, offsets, squares, doubts = (
        part[:, column, None].copy() for part in (table.origins, table.offsets, table.squares, table.doubts)
    )
    return Moments(table.weights[:, column].copy(), origins, offsets, squares, doubts=doubts if doubts.any() else None)


def read_mark(details: Unchecked) -> DecimalMark | None:
    """Return the decimal mark in a stored column's details."""
    mark: DecimalMark | None = details["decimal_mark"]
    check(mark in (None, ".", ","), "a decimal mark is unknown")
    return mark
