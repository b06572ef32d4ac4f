"""One column of any container, as numbers or as codes into its distinct values."""

import reprlib
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from .. import _core
from .._util.cached import cached_property
from .._util.types import Array, Foreign, Unchecked
from .cells import Category, CellError, NestedCellError, as_category, as_number, typed_as_number, unwrap
from .libraries import has_masked_values, without_dictionary
from .number_text import DecimalMark, TypedNumber, plain_decimals, proven_marks, read_number
from .times import TIME_UNITS
from .units import is_factor, unit_of, without_unit

Result = TypeVar("Result")
# "category" is booleans and category types. "other" is text, dates and objects, whose values decide their kind.
ColumnType = Literal["number", "category", "other"]


class Factors(NamedTuple):
    """A column as its distinct values, and each row's position among them."""

    codes: Array  # -1 is missing, as some of the values may be too
    values: list[Unchecked]


class Column(ABC):
    """A subclass hands over one container's values. What they mean is worked out here, once for each distinct value."""

    name: Hashable
    type: ColumnType

    @abstractmethod
    def raw_numbers(self) -> Array:
        """Return a column whose type is "number" as an array that the kernels read, with NaN for nulls."""

    @abstractmethod
    def factorize(self) -> Factors:
        """Find the distinct values. Use `factors`, which keeps the result."""

    def clocks(self) -> tuple[Array, Array] | None:
        """Return a column of a date type as NumPy's times, by their own clocks and in UTC. Return None for others."""
        return None

    @cached_property
    def factors(self) -> Factors:
        """The distinct values as the container holds them."""
        return self.factorize()

    @cached_property
    def distinct(self) -> list[Unchecked]:
        """The distinct values as plain Python values, with None for a missing one."""
        return self.map_distinct(unwrap)

    @cached_property
    def categories(self) -> list[Category | None]:
        """The category that each distinct value names."""
        return self.map_distinct(as_category)

    @cached_property
    def typed_numbers(self) -> list[TypedNumber | None]:
        """The number that each distinct value is, if it is a number's text."""
        return [read_number(value) if isinstance(value, str) else None for value in self.distinct]

    @cached_property
    def unit(self) -> str | None:
        """The unit that its numbers share, if any. Times have one too."""
        return None if self.type == "number" else unit_of(self.distinct)

    @cached_property
    def _by_unit(self) -> dict[str, "Column"]:
        """What `without` has returned."""
        return {}

    def without(self, unit: str | None) -> "Column":
        """Return the column with a unit taken off each value that has it."""
        if unit is None or (self.type == "number" and not is_factor(unit)):
            return self
        if unit not in self._by_unit:
            self._by_unit[unit] = WithoutUnit(self, unit)
        return self._by_unit[unit]

    def cells(self) -> Array:
        """Return a copy of each row's value. Dates are by their own clocks."""
        if (clocks := self.clocks()) is not None:
            return clocks[0].copy()
        return objects([*self.factors.values, None]).take(self.factors.codes)

    def decimal_mark(self, learnt: DecimalMark | None = None) -> DecimalMark | None:
        """Return the decimal mark that the column's text proves, or else the one that was learnt in training.

        With neither, it is the point if some value such as "1.200" is read that way for want of a reason not to.
        """
        numbers = [] if self.type == "number" else list(filter(None, self.typed_numbers))
        marks = proven_marks(numbers)
        if len(marks) == 1:
            return marks.pop()
        is_by_default = any(number.has_two_readings for number in numbers)
        return learnt or ("." if is_by_default and not any(number.is_ambiguous for number in numbers) else None)

    def numbers(self, learnt_mark: DecimalMark | None = None) -> Array:
        """Return the column as numbers, with NaN for missing values."""
        if self.type == "number":
            return self.raw_numbers()
        # The plain reading is several times as quick, and most columns need no other.
        numbers = None if learnt_mark == "," else plain_decimals(self.distinct)
        if numbers is None:
            numbers = self._distinct_numbers(self.decimal_mark(learnt_mark))
        return np.array([*numbers, np.nan]).take(self.factors.codes)

    def _distinct_numbers(self, mark: DecimalMark | None) -> list[float]:
        """Return each distinct value as a number."""

        def convert(value: Unchecked, typed: TypedNumber | None) -> float:
            """Return one distinct value as a number."""
            return typed_as_number(value, typed, mark) if isinstance(value, str) else as_number(value, mark)

        return self.map_distinct(lambda pair: convert(*pair), zip(self.distinct, self.typed_numbers, strict=True))

    def map_distinct(
        self, function: Callable[[Unchecked], Result], inputs: Iterable[Unchecked] | None = None
    ) -> list[Result]:
        """Call a function on each distinct value, or on the inputs that stand for them. Say where it fails."""
        results: list[Result] = []
        try:
            for value in self.factors.values if inputs is None else inputs:
                results.append(function(value))
        except CellError as error:
            raise self.error_about_value(len(results), error) from None
        return results

    def error_about_value(self, position: int, complaint: object) -> ValueError:
        """Return the error about the first row that holds one of the distinct values."""
        return self.error_about_row(int(np.argmax(self.factors.codes == position)), complaint)

    def error_about_row(self, row: int, complaint: object) -> ValueError:
        """Return the error that names the column, the row and its value, and ends with the complaint."""
        codes, values = self.factors
        return _cell_error(self.name, row, values[codes[row]], complaint)


def _cell_error(name: Hashable, row: int, value: Unchecked, complaint: object) -> ValueError:
    """Return the error about one cell."""
    is_time = isinstance(value, np.datetime64 | np.timedelta64) or hasattr(value, "isoformat")
    shown = repr(value) if is_time else reprlib.repr(value.item() if isinstance(value, np.generic) else value)
    error_type = NestedCellError if isinstance(complaint, NestedCellError) else ValueError
    return error_type(f"Column {name!r} holds {shown} in row {row}, {complaint}.")


class WithoutUnit(Column):
    """The bare numbers of another column. Its errors show the values as they were given."""

    def __init__(self, column: Column, unit: str) -> None:
        self.name = column.name
        self.type = "other"
        self.given: Column = weakref.proxy(column)  # which keeps this one
        self.taken_off = "times" if unit in TIME_UNITS else f"numbers in {unit!r}"
        self.distinct = [without_unit(value, unit) for value in column.distinct]

    def raw_numbers(self) -> Array:
        return self.numbers()

    def factorize(self) -> Factors:
        return self.given.factors

    def error_about_row(self, row: int, complaint: object) -> ValueError:
        return self.given.error_about_row(row, complaint)

    def error_about_value(self, position: int, complaint: object) -> ValueError:
        if self.typed_numbers[position] is None:
            complaint = f"but the column holds {self.taken_off}. Convert the value, or make it missing"
        return super().error_about_value(position, complaint)


class ArrayColumn(Column):
    """A NumPy vector of any type, perhaps masked."""

    def __init__(self, name: Hashable, values: Array) -> None:
        self.name = name
        self.values = np.asarray(values)
        self.mask = None
        kind = values.dtype.kind
        if type(values) is not np.ndarray and has_masked_values(values):
            self.mask = np.ma.getmaskarray(values)
            self.values = np.where(self.mask, np.nan, self.values) if kind == "O" else self.values
        self.type = "number" if kind in "iuf" else "category" if kind == "b" else "other"
        self.converted = _core.plain_numbers(self.values) if kind == "O" else None
        if self.converted is not None:
            self.type = "number"

    def raw_numbers(self) -> Array:
        numbers = self.values if self.converted is None else self.converted
        if not _core.is_readable(numbers):
            with np.errstate(over="ignore"):
                numbers = numbers.astype(np.float64)
        return numbers if self.mask is None else np.where(self.mask, np.nan, numbers)

    def clocks(self) -> tuple[Array, Array] | None:
        return (self.values, self.values) if self.values.dtype.kind == "M" and self.mask is None else None

    def factorize(self) -> Factors:
        present = self.values if self.mask is None else self.values[~self.mask]
        codes = np.empty(len(present), np.int32)
        try:
            distinct = _core.number_labels(present, codes) if len(present) else present
        except TypeError:
            self._refuse_nested_cell()
            raise
        if self.mask is not None:
            codes, present_codes = np.full(len(self.mask), -1, np.int32), codes
            codes[~self.mask] = present_codes
        # `tolist` would widen float32 and turn some times into integers.
        return Factors(codes, list(distinct) if distinct.dtype.char in "efMm" else distinct.tolist())

    def _refuse_nested_cell(self) -> None:
        """Raise the error about the first cell that cannot be a category."""
        for row, value in enumerate(self.values):
            try:
                hash(unwrap(value))
            except (CellError, TypeError) as error:
                raise _cell_error(self.name, row, value, error) from None


class PandasColumn(Column):
    """An extension array of pandas' own, which it can factorize without making Python objects."""

    def __init__(self, name: Hashable, array: Foreign) -> None:
        self.name = name
        self.array = array
        is_category = array.dtype.kind == "b" or array.dtype.name == "category"
        self.type = "category" if is_category else "number" if array.dtype.kind in "iuf" else "other"

    def raw_numbers(self) -> Array:
        return np.asarray(self.array.to_numpy(np.float64, na_value=np.nan))

    def clocks(self) -> tuple[Array, Array] | None:
        if getattr(self.array.dtype, "tz", None) is None:
            return None
        return self.array.tz_localize(None).to_numpy(), self.array.tz_convert(None).to_numpy()

    def factorize(self) -> Factors:
        if self.array.dtype.name == "category" and 4 * len(self.array.categories) < len(self.array):
            codes = self.array.codes.astype(np.int32)
            distinct = self.array.categories
            is_used = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:] > 0
            if is_used.all() and distinct.dtype.kind != "f":  # the column is factorized already
                return Factors(codes, distinct.tolist())
        is_in_arrow = getattr(self.array.dtype, "storage", None) == "pyarrow"
        if is_in_arrow and (factors := _factorize_strings(self.array.__arrow_array__())):
            return factors
        codes, distinct = self.array.factorize()
        return Factors(codes, list(np.asarray(distinct)) if distinct.dtype.kind == "f" else distinct.tolist())


class ArrowColumn(Column):
    """A chunked Arrow array, from pyarrow or from pandas."""

    def __init__(self, name: Hashable, array: Foreign) -> None:
        from pyarrow import types

        try:
            self.name = name
            self.array = without_dictionary(array)
        except NotImplementedError:
            raise ValueError(f"Column {name!r} has the type {array.type}. Convert it to strings.") from None
        self.is_float = types.is_floating(self.array.type)
        self.is_in_numpy = self.is_float or types.is_integer(self.array.type)
        self.type = "number" if self.is_in_numpy or types.is_decimal(array.type) else "other"
        if types.is_boolean(array.type) or types.is_dictionary(array.type):
            self.type = "category"

    def raw_numbers(self) -> Array:
        # Through text, a decimal becomes the nearest float, as it does in Python. A direct cast may miss it.
        array = self.array if self.is_in_numpy else self.array.cast("string").cast("float64")
        return ArrayColumn(self.name, array.to_numpy()).raw_numbers()

    def clocks(self) -> tuple[Array, Array] | None:
        from pyarrow import types

        is_plain = types.is_date(self.array.type) or (types.is_timestamp(self.array.type) and not self.array.type.tz)
        return (self.array.to_numpy(),) * 2 if is_plain else None

    def factorize(self) -> Factors:
        # With nulls, NumPy would get integers as floats, which merge long identifiers.
        if (self.is_in_numpy or self.array.type == "bool") and (not self.array.null_count or self.is_float):
            return ArrayColumn(self.name, self.array.to_numpy()).factors
        return _factorize_strings(self.array) or ArrayColumn(self.name, objects(self.array.to_pylist())).factors


class PolarsColumn(Column):
    """A polars series."""

    def __init__(self, name: Hashable, series: Foreign) -> None:
        import polars as pl

        self.name = name
        self.series = series
        dtype = series.dtype
        is_category = dtype in (pl.Boolean, pl.Categorical, pl.Enum)
        self.type = "category" if is_category else "number" if dtype.is_numeric() else "other"
        self.is_in_numpy = (dtype.is_float() or dtype.is_integer()) and not str(dtype).endswith("128")

    def raw_numbers(self) -> Array:
        series = self.series if self.is_in_numpy else self.series.cast(str).cast(float)
        return ArrayColumn(self.name, series.to_numpy()).raw_numbers()

    def clocks(self) -> tuple[Array, Array] | None:
        import polars as pl

        if self.series.dtype == pl.Datetime:
            return self.series.dt.replace_time_zone(None).to_numpy(), self.series.to_numpy()
        return (self.series.to_numpy(),) * 2 if self.series.dtype == pl.Date else None

    def factorize(self) -> Factors:
        import polars as pl

        series = self.series
        dtype = self.series.dtype
        # With nulls, NumPy would get integers as floats, which merge long identifiers.
        if (self.is_in_numpy or dtype == pl.Boolean) and (not series.null_count() or dtype.is_float()):
            return ArrayColumn(self.name, series.to_numpy()).factors
        if dtype in (pl.String, pl.Categorical, pl.Enum) and (factors := _factorize_strings(series.cast(pl.String))):
            return factors
        return ArrayColumn(self.name, objects(series.to_list())).factors


def _factorize_strings(column: Foreign) -> Factors | None:
    """Factorize a column in place, through Arrow's stream interface. Return None unless it holds strings."""
    if not hasattr(column, "__arrow_c_stream__"):
        return None
    codes = np.empty(len(column), np.int32)
    values = _core.number_strings(column.__arrow_c_stream__(), codes)
    return None if values is None else Factors(codes, values)


def objects(values: Iterable[Unchecked]) -> Array:
    """Return the values as a vector of Python objects, even if they are sequences themselves."""
    return np.fromiter(values, object)
