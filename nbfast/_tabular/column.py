"""One column of any container, as numbers or as codes into its distinct values."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from .. import _core
from .._types import Array
from .cells import LARGEST_COUNT, Categories, Category, CellError, as_category, as_number, unwrap

Meaning = TypeVar("Meaning")
# "category" is booleans and category types. "other" is text, dates and objects, whose values decide their kind.
Type = Literal["number", "category", "other"]


class Factors(NamedTuple):
    codes: Array  # -1 is missing, as some values may be too
    values: list[Any]


def cell_error(name: Hashable, row: int, value: Any, complaint: object) -> ValueError:
    value = value.item() if isinstance(value, np.number | np.str_) else value
    shown = repr(value) if isinstance(value, np.generic) or hasattr(value, "isoformat") else reprlib.repr(value)
    return ValueError(f"Column {name!r} holds {shown} in row {row}, {complaint}.")


class Column(ABC):
    name: Hashable
    type: Type

    @abstractmethod
    def raw_numbers(self) -> Array:
        """Of a column whose type is "number", with NaN for missing values."""

    @abstractmethod
    def factorize(self) -> Factors: ...

    @cached_property
    def factors(self) -> Factors:
        return self.factorize()

    def error(self, distinct: int, complaint: object) -> ValueError:
        """About the first row that holds one of the distinct values."""
        codes, values = self.factors
        return cell_error(self.name, int(np.argmax(codes == distinct)), values[distinct], complaint)

    def meanings(self, meaning: Callable[[Any], Meaning]) -> list[Meaning]:
        """Of the distinct values."""
        found: list[Meaning] = []
        try:
            for value in self.factors.values:
                found.append(meaning(value))
        except CellError as error:
            raise self.error(len(found), error) from None
        return found

    @cached_property
    def as_categories(self) -> list[Category | None]:
        return self.meanings(as_category)

    def numbers(self, *, is_count: bool) -> Array:
        """NaN where missing."""
        if self.type == "number":
            numbers = self.raw_numbers()
            if is_count:
                are_bad = (numbers < 0) | (numbers > np.float64(LARGEST_COUNT)) | (numbers > np.floor(numbers))
                suspect = bool(are_bad.any())
            else:
                suspect = numbers.dtype.kind == "f" and bool(np.isinf(numbers).any())
            if not suspect:
                return numbers
        distinct = self.meanings(lambda value: as_number(value, is_count=is_count))
        return np.array([*distinct, np.nan]).take(self.factors.codes)

    def codes(self, categories: Categories) -> Array:
        """-1 where missing or unknown."""
        return np.array([*self.meanings(categories.code), -1], np.int32).take(self.factors.codes)


class ArrayColumn(Column):
    def __init__(self, name: Hashable, values: Array) -> None:
        self.name, self.values = name, values
        kind = values.dtype.kind
        self.type = "number" if kind in "iuf" else "category" if kind == "b" else "other"
        if kind == "O" and type(values[0]) is not str:
            types = set(map(type, values)) - {type(None)}
            self.type = "number" if types and types <= {int, float} else "other"

    def raw_numbers(self) -> Array:
        if _core.is_readable(self.values):
            return self.values
        try:
            with np.errstate(over="ignore"):
                return self.values.astype(np.float64)
        except OverflowError:  # of a Python integer
            return np.full(len(self.values), np.inf)

    def factorize(self) -> Factors:
        codes = np.empty(len(self.values), np.int32)
        try:
            distinct = _core.number_labels(self.values, codes)
        except TypeError:
            for row, value in enumerate(self.values):
                try:
                    hash(unwrap(value))
                except (CellError, TypeError) as error:
                    raise cell_error(self.name, row, value, error) from None
            raise
        return Factors(codes, list(distinct) if distinct.dtype.char in "efMm" else distinct.tolist())


class PandasColumn(Column):
    """One with a dtype of pandas' own, which it can factorize without making Python objects."""

    def __init__(self, name: Hashable, array: Any) -> None:
        self.name, self.array = name, array
        is_category = array.dtype.kind == "b" or array.dtype.name == "category"
        self.type = "category" if is_category else "number" if array.dtype.kind in "iuf" else "other"

    def raw_numbers(self) -> Array:
        return np.asarray(self.array.to_numpy(np.float64, na_value=np.nan))

    def factorize(self) -> Factors:
        is_arrow = getattr(self.array.dtype, "storage", None) == "pyarrow"
        if is_arrow and (factors := _arrow_strings(self.array.__arrow_array__())):
            return factors
        try:
            codes, distinct = self.array.factorize()
        except NotImplementedError:  # Arrow's nested types
            return ArrayColumn(self.name, objects(self.array.tolist())).factors
        return Factors(codes, list(np.asarray(distinct)) if distinct.dtype.kind == "f" else distinct.tolist())


class NarwhalsColumn(Column):
    def __init__(self, name: Hashable, series: Any) -> None:
        import narwhals.stable.v2 as nw

        self.name, self.series, dtype = name, series, series.dtype
        is_category = dtype in (nw.Boolean, nw.Categorical, nw.Enum)
        self.type = "category" if is_category else "number" if dtype.is_numeric() else "other"

    def raw_numbers(self) -> Array:
        import narwhals.stable.v2 as nw

        dtype = self.series.dtype
        is_plain = dtype.is_float() or dtype in (nw.Int64, nw.Int32)
        return np.asarray((self.series if is_plain else self.series.cast(nw.Float64)).to_numpy())

    def factorize(self) -> Factors:
        import narwhals.stable.v2 as nw

        series, dtype = self.series, self.series.dtype
        if dtype.is_float() or ((dtype.is_integer() or dtype == nw.Boolean) and not series.null_count()):
            return ArrayColumn(self.name, series.to_numpy()).factors
        # Arrow's dictionaries are all "categorical", whatever they hold.
        held = getattr(getattr(series.to_native(), "type", None), "value_type", "string")
        is_text = dtype in (nw.String, nw.Categorical, nw.Enum) and str(held) in ("string", "large_string")
        if is_text and (factors := _arrow_strings(series.cast(nw.String).to_native())):
            return factors
        return ArrayColumn(self.name, objects(series.to_list())).factors


def _arrow_strings(column: Any) -> Factors | None:
    """None unless it offers an Arrow stream of strings."""
    if not hasattr(column, "__arrow_c_stream__"):
        return None
    codes = np.empty(len(column), np.int32)
    values = _core.number_strings(column.__arrow_c_stream__(), codes)
    return None if values is None else Factors(codes, values)


def objects(values: Any) -> Array:
    return np.fromiter(values, object)
