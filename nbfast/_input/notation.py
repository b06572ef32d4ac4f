"""How a column's numbers or dates are written. The whole column decides, and the model keeps what it decided."""

from typing import NamedTuple, Self

from .column import Column
from .date_text import DateOrder
from .number_text import DecimalMark
from .units import is_factor, unit_key


class Notation(NamedTuple):
    """Each part is None until the training rows have shown it."""

    decimal_mark: DecimalMark | None = None
    unit: str | None = None
    date_order: DateOrder | None = None

    @classmethod
    def of_numbers(cls, column: Column, earlier: Self | None = None) -> Self:
        """Return how a column's numbers are written. Any earlier rows have settled the unit."""
        unit = column.unit if earlier is None else earlier.unit
        return cls(column.without(unit).decimal_mark(None if earlier is None else earlier.decimal_mark), unit)

    def joined(self, other: Self) -> Self:
        """Return what the rows of both have shown. An error goes on from the column's name."""
        if {self.decimal_mark, other.decimal_mark} == {".", ","}:
            raise ValueError("was read with decimal points in some rows, and has decimal commas in others. Convert it.")
        units = self.unit or "no unit", other.unit or "no unit"
        if unit_key(units[0]) != unit_key(units[1]) and ((self.unit and other.unit) or any(map(is_factor, units))):
            raise ValueError(f"has {units[0]!r} in some rows, and {units[1]!r} in others. Convert it.")
        if self.date_order and other.date_order and self.date_order != other.date_order:
            raise ValueError("has its dates' fields in one order in some rows, and in another in others. Parse it.")
        mark = self.decimal_mark or other.decimal_mark
        return type(self)(mark, self.unit or other.unit, self.date_order or other.date_order)


PLAIN = Notation()
