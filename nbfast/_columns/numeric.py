"""What the kinds of numeric column share: they keep the mean and the spread of each class."""

from abc import abstractmethod
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import _core
from .._drift.columns import Usual, UsualMoments
from .._input.cells import as_category
from .._input.column import Column
from .._input.encoders import CellEncoder, Encoder
from .._input.notation import PLAIN, Notation
from .._input.number_text import read_number
from .._input.rules import Rule
from .._input.units import without_unit
from .._plan.block import Block
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._statistics.moments import Moments, read_doubts
from .._storage.notations import read_notation
from .._storage.values import Reader, Writer, check
from .._util.types import Array, Floats, Key, Unchecked
from .flags import flag_distribution, flag_encoder, flag_parts
from .kind import ColumnKind, Counter, Distribution, Part, Smoothing


@dataclass(frozen=True)
class NumericKind(ColumnKind):
    """A subclass supplies `name`, `encoder` and `estimate`. It gets counting, unlearning and saving from here."""

    moments: Moments  # of what the encoder gives, as one feature
    notation: Notation = PLAIN

    @classmethod
    @abstractmethod
    def encoder(cls, notation: Notation) -> Encoder:
        """Return the encoder that reads and checks the column, in training and at prediction."""

    @abstractmethod
    def estimate(self, smoothing: Smoothing) -> Distribution:
        """Return the distribution that the moments describe. Any class, or all, may have no values."""

    @classmethod
    def count(cls, batch: Batch[Column], earlier: Self | None, *, is_declared: bool) -> Self:
        notation = Notation.of_numbers(batch.X, None if earlier is None else earlier.notation)
        return cls.of_values(batch.with_rows(cls.encoder(notation).column(batch.X)), notation)

    @classmethod
    def of_values(cls, batch: Batch[Array], notation: Notation) -> Self:
        """Return the statistics of what the encoder has given."""
        return cls(Moments.of_column(batch), notation)

    @property
    def weights(self) -> Floats:
        return self.moments.weights

    def usual(self, missing: float, encoder: Encoder) -> Usual:
        return UsualMoments(missing, self.encoder(self.notation), self.moments)  # a flag's encoder hides its numbers

    def __add__(self, other: Self) -> Self:
        return replace(self, moments=self.moments + other.moments, notation=self.notation.joined(other.notation))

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
        numbers = self.encoder(self.notation)
        encoder = flag_encoder(as_category(family.lone_values.item()), numbers)
        return flag_distribution(family, encoder, numbers.decoded(family.lone_values).item())

    def stored(self, writer: Writer) -> Floats:
        moments = self.moments
        writer.details |= self.notation._asdict()
        moments.write_doubts(writer)
        return np.column_stack([moments.weights, moments.origins, moments.offsets, moments.squares])

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        weights, origins, offsets, squares = table.T.copy()
        check((weights >= 0).all() and (squares >= 0).all(), "a weight or a spread is negative")
        check(np.isfinite(origins + offsets).all() and np.isfinite(weights.sum()), "a mean or a weight overflows")
        doubts = read_doubts(reader, len(weights), 1)
        moments = Moments(weights, origins[:, None], offsets[:, None], squares[:, None], doubts=doubts)
        return cls(moments, read_notation(reader.details))


class NumberCounter(Counter):
    """Keeps a live model's columns of one numeric kind. A subclass supplies `new_family` and `block`."""

    is_shared = True

    family: _core.NumberColumns

    def __init__(
        self, columns: Mapping[Key, NumericKind], weights: Floats, smoothing: Smoothing, guessed: Set[Key]
    ) -> None:
        super().__init__(columns, weights, smoothing, guessed)
        self.columns: list[Any] = list(columns.values())
        self.numbers = [column.encoder(column.notation) for column in self.columns]
        self.family = self.new_family(weights, _side_by_side([column.moments for column in self.columns]), smoothing)

    @abstractmethod
    def new_family(self, weights: Floats, moments: _core.MomentTable, smoothing: Smoothing) -> _core.NumberColumns:
        """Return the family of the columns, given a copy of their moments."""

    @staticmethod
    @abstractmethod
    def block(family: Any) -> Block:
        """Return the block that points into a family's arrays."""

    def encoders(self) -> list[CellEncoder]:
        return [
            numbers if column.notation.decimal_mark else _WithoutMarks(numbers, column.notation.unit)
            for column, numbers in zip(self.columns, self.numbers, strict=True)
        ]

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

    def __init__(self, numbers: Encoder, unit: str | None) -> None:
        self.numbers = numbers
        self.unit = unit

    @property
    def plain_numbers(self) -> Rule | None:
        return self.numbers.plain_numbers

    def cell(self, value: Unchecked) -> float | None:
        text = self.tidied(value) if self.unit is None else without_unit(self.tidied(value), self.unit)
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
