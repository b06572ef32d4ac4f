"""A column's notation, among its details in a model file."""

from .._input.date_text import ORDERS
from .._input.notation import Notation
from .._util.types import Unchecked
from .values import check


def read_notation(details: Unchecked) -> Notation:
    """Return the notation in a stored column's details. A part that is left out was not shown."""
    notation = Notation._make(map(details.get, Notation._fields))
    check(notation.decimal_mark in (None, ".", ","), "a decimal mark is unknown")
    check(notation.unit is None or (isinstance(notation.unit, str) and notation.unit), "a unit is no text")
    check(notation.date_order in (None, *ORDERS), "an order of dates is unknown")
    return notation
