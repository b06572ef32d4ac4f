"""Rows and columns in any container, and how a model finds its own columns among them."""

import difflib
import reprlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter

import numpy as np

from .. import _core
from .._util.types import Array, Unchecked
from .column import ArrayColumn, Column, objects
from .libraries import has_masked_values
from .matrix import Dense, Matrix, StackedColumns
from .names import check_width
from .rows import is_stand_in, with_own_names

ABSENT_ADVICE = "Pass None or NaN for a value that is missing."


class Table(ABC):
    """A subclass hands over the columns of one kind of container."""

    def __init__(self, rows: int, keys: Sequence[Hashable]) -> None:
        self.rows = rows
        self.keys = keys  # a range where the columns have no names

    def __len__(self) -> int:
        return self.rows

    @abstractmethod
    def column(self, position: int, name: Hashable) -> Column:
        """Return the column at a position. Its errors call it by the given name."""

    def matrix(self) -> Matrix:
        """Return the whole table as numbers. Subclasses have quicker ways for columns that are numeric already."""
        columns = [self.column(position, key) for position, key in enumerate(self.keys)]
        for column in columns:
            if column.decimal_mark() == ",":  # nothing would remember the mark, and one row's "1.200" would be misread
                raise ValueError(
                    f"Column {column.name!r} is text with decimal commas. Convert it, or use MixedNB or AutoNB."
                )
        return StackedColumns([column.numbers() for column in columns])

    def select(
        self, keys: Sequence[Hashable], wanted: Iterable[int], estimator_name: str, optional: Collection[int] = ()
    ) -> Iterator[Column]:
        """Return the columns at the `wanted` positions among a model's `keys`.

        They are found by name, or by position where either side has no names. A dict may leave out the `optional` ones.
        """
        wanted = list(wanted)
        positions = {key: position for position, key in enumerate(self.keys)}
        absent = [keys[j] for j in wanted if keys[j] not in positions]
        no_name_fits = len(absent) == len(wanted) > 0 and (is_unnamed(self.keys) or is_unnamed(keys))
        if isinstance(self.keys, range) or (no_name_fits and len(self.keys) == len(keys)):
            check_width(len(self.keys), len(keys), estimator_name)
            return (self.column(j, keys[j]) for j in wanted)
        if absent:
            raise self.absent_error(keys, absent, estimator_name)
        return (self.column(positions[keys[j]], keys[j]) for j in wanted)

    def absent_error(self, keys: Sequence[Hashable], absent: list[Hashable], estimator_name: str) -> ValueError:
        """Return the error for some of a model's `keys` that this table lacks."""
        if is_unnamed(keys) and not any(isinstance(key, int) for key in self.keys):
            return ValueError(
                f"{estimator_name} was fitted without column names. Pass its {len(keys)} values in order, as a list."
            )
        others = f" and {reprlib.repr(absent[1:])}" if absent[1:] else ""
        similar = difflib.get_close_matches(str(absent[0]), map(str, set(self.keys) - set(keys)), 1)
        guess = f"Is it {similar[0]!r}? Rename it. " if similar else ""
        return ValueError(f"X lacks the column {absent[0]!r}{others}. {guess}{ABSENT_ADVICE}")

    def check_names_differ(self) -> None:
        """Raise if two columns have one name."""
        if len(set(self.keys)) < len(self.keys):
            key, times = Counter(self.keys).most_common(1)[0]
            raise ValueError(f"X has {times} columns named {key!r}. Rename the duplicates, or drop them.")


def is_unnamed(keys: Sequence[Hashable]) -> bool:
    """Return whether the columns' keys are only their positions."""
    return list(keys) == list(range(len(keys)))


class ArrayTable(Table):
    """A 2-D array."""

    def __init__(self, array: Array) -> None:
        super().__init__(len(array), range(array.shape[1]))
        self.array = array

    @property
    def is_plain_matrix(self) -> bool:
        """Whether it holds numbers that the kernels read, row after row, with no mask."""
        is_numeric = type(self.array) is np.ndarray and self.array.dtype.kind in "iuf"
        return is_numeric and self.array.flags.c_contiguous and _core.is_readable(self.array)

    def column(self, position: int, name: Hashable) -> Column:
        return ArrayColumn(name, self.array[:, position])

    def matrix(self) -> Matrix:
        if has_masked_values(self.array):
            row, column = np.argwhere(np.ma.getmaskarray(self.array))[0]
            raise ValueError(f"X has a masked value at row {row}, column {column}. Fill or drop missing values.")
        array = np.asarray(self.array)
        if array.dtype.hasobject and set(map(type, array.flat)) <= {float, bool}:
            array = array.astype(np.float64)
        return Dense(array) if array.dtype.kind in "biuf" else super().matrix()


class RecordTable(Table):
    """A 1-D array with named fields."""

    def __init__(self, array: Array) -> None:
        super().__init__(len(array), array.dtype.names or ())
        self.array = array

    def column(self, position: int, name: Hashable) -> Column:
        values = self.array[str(self.keys[position])]
        return ArrayColumn(name, values if values.ndim == 1 else objects(values))


class RowTable(Table):
    """A list of sequences of one length."""

    def __init__(self, rows: list[Sequence[Unchecked]], keys: Sequence[Hashable]) -> None:
        super().__init__(len(rows), keys)
        self.sequences = rows

    def select(
        self, keys: Sequence[Hashable], wanted: Iterable[int], estimator_name: str, optional: Collection[int] = ()
    ) -> Iterator[Column]:
        if any(map(is_stand_in, self.keys)):  # as from pandas' `itertuples`
            self.keys = with_own_names(self.keys, keys)
        return super().select(keys, wanted, estimator_name, optional)

    def column(self, position: int, name: Hashable) -> Column:
        return ArrayColumn(name, objects(map(itemgetter(position), self.sequences)))

    def matrix(self) -> Matrix:
        if (numbers := _core.plain_matrix(self.sequences, len(self.keys))) is not None:
            return Dense(numbers)
        try:
            array: Array = np.asarray(self.sequences)
        except ValueError:  # a nested cell, which its column will name
            return super().matrix()
        return Dense(array) if array.ndim == 2 and array.dtype.kind in "biuf" else super().matrix()


class DictTable(Table):
    """A list of mappings. Their keys have no order to rely on, and each may leave some out."""

    def __init__(self, rows: list[Mapping[Hashable, Unchecked]]) -> None:
        self.dicts = tuple(rows)
        super().__init__(len(rows), _core.keys_of(self.dicts))

    def column(self, position: int, name: Hashable) -> Column:
        return self._column_named(self.keys[position])

    def _column_named(self, key: Hashable) -> Column:
        """Return the values under one key, with None where a row lacks it."""
        return ArrayColumn(key, _core.values_under(self.dicts, key))

    def matrix(self) -> Matrix:
        raise TypeError(
            "X holds dicts, but this estimator takes a matrix of numbers. Use MixedNB or AutoNB, which take dicts "
            "as they are, or put scikit-learn's DictVectorizer before it."
        )

    def select(
        self, keys: Sequence[Hashable], wanted: Iterable[int], estimator_name: str, optional: Collection[int] = ()
    ) -> Iterator[Column]:
        wanted = list(wanted)
        present = set(self.keys)
        # To a model without names, a dict with names is a mistake, and not a row in which everything is missing.
        is_foreign = is_unnamed(keys) and present and present.isdisjoint(keys)
        required = [keys[j] for j in wanted if j not in optional or is_foreign]
        if absent := [key for key in required if key not in present]:
            raise self.absent_error(keys, absent, estimator_name)
        required_keys = frozenset(required)
        for number, row in enumerate(self.dicts if min(map(len, self.dicts)) < len(present) else ()):
            if not required_keys <= row.keys():
                key = next(key for key in required if key not in row)
                raise ValueError(f"Row {number} of X lacks the key {key!r}, which training always had. {ABSENT_ADVICE}")
        return (self._column_named(keys[j]) for j in wanted)
