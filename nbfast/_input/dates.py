"""Reads a column of dates as their weekday, hour and month, and perhaps their instant."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import final

import numpy as np

from .. import _core
from .._util.types import Array, Floats, Unchecked
from .column import Column
from .date_text import MONTHS, ORDERS, WEEKDAYS, DateOrder, Days, TypedDate, read_date
from .encoders import Encoder
from .number_text import is_missing_marker

PARTS = WEEKDAYS, tuple(f"{hour:02}:00" for hour in range(24)), MONTHS  # the names of each part's codes
PART_SIZES = tuple(map(len, PARTS))

ORDER_NAMES = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
HOW_TO_PARSE = (
    "Parse the column first, as with pandas.to_datetime(column, format=...), "
    "or declare it as 'categorical' or 'ignore' in `columns`"
)


@final
@dataclass(frozen=True)
class DateEncoder(Encoder):
    """Gives the codes of the three parts, by each value's own clock."""

    order: DateOrder | None = None  # as the training rows' text showed it
    with_instant: bool = False  # a fourth feature has the seconds since 1970

    @property
    def reader(self) -> _core.DateReader:
        return _core.DateReader(len(PARTS) + self.with_instant)

    def tidied(self, value: Unchecked) -> object:
        value = super().tidied(value)
        typed = read_date(value) if isinstance(value, str) else None
        if typed is None:
            return None if _is_missing(value) else value
        if self.order is None:
            return value if typed.needs_order else typed.moment("ymd")
        return typed.moment(self.order) if self.order in typed.days else value

    def column(self, column: Column) -> Floats:
        """Return the features, (features, rows)."""
        return self.features_and_order(column)[0]

    def features_and_order(self, column: Column) -> tuple[Floats, DateOrder | None]:
        """Return what `column` does, and the order that was learnt or that the column shows."""
        if (clocks := column.clocks()) is not None:
            return self.reader.read_clocks(*map(_seconds, clocks)).T, self.order
        reader = self.reader
        codes, values = column.factors
        parts = reader.read_values([*values, None])
        declined = np.flatnonzero(np.isnan(parts[:-1, 0])).tolist()
        if not declined:
            return parts.take(codes, axis=0).T, self.order
        plain = {at: column.distinct[at] for at in declined}
        typed = {at: date for at, value in plain.items() if isinstance(value, str) and (date := read_date(value))}
        orders = _fitting_orders(column, typed, self.order)
        plain |= {at: date.moment(orders[0]) for at, date in typed.items()}
        parts[declined] = reader.read_values(list(plain.values()))
        for position in np.flatnonzero(np.isnan(parts[:-1, 0])).tolist():
            if not _is_missing(plain[position]):
                raise column.error_about_value(position, f"which cannot be read as a date. {HOW_TO_PARSE}")
        return parts.take(codes, axis=0).T, orders[0] if len(orders) == 1 else None


def _fitting_orders(column: Column, typed: Mapping[int, TypedDate], learnt: DateOrder | None) -> list[DateOrder]:
    """Return the orders in which all of some distinct values are dates. Raise unless there are any, and they agree."""
    orders = list(ORDERS) if learnt is None else [learnt]
    for position, date in typed.items():
        if date.days.keys().isdisjoint(orders):
            complaint = f"but its other dates are written as {ORDER_NAMES[orders[0]]}. {HOW_TO_PARSE}"
            raise column.error_about_value(position, complaint)
        if len(date.days) < len(ORDERS):
            orders = [order for order in orders if order in date.days]
    if len(orders) == 1:
        return orders
    doubtful = {position: date.days for position, date in typed.items() if date.needs_order}
    # "21.07.23" could be in 2021, but a short year comes last unless the column would then span more years.
    if doubtful and "ymd" in orders and _span(doubtful.values(), "ymd") >= _span(doubtful.values(), orders[0]):
        orders.remove("ymd")
    for position, days in doubtful.items():
        if len(readings := sorted({days[order] for order in orders})) > 1:
            complaint = f"which may be {readings[0]} or {readings[1]}, and nothing in the column settles it"
            raise column.error_about_value(position, f"{complaint}. {HOW_TO_PARSE}")
    return orders


def _span(dates: Iterable[Days], order: DateOrder) -> int:
    """Return how many years lie between the first and the last of some dates, in one order."""
    years = [days[order].year for days in dates]
    return max(years) - min(years)


def _is_missing(value: object) -> bool:
    """Return whether an unwrapped value stands for no date."""
    return value is None or (isinstance(value, str) and (is_missing_marker(value) or value == "NaT"))


def _seconds(times: Array) -> Floats:
    """Return NumPy's times as whole seconds since 1970, with NaN for NaT."""
    return np.where(np.isnat(times), np.nan, times.astype("M8[s]").astype(np.int64))
