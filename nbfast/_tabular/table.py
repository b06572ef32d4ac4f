"""Any container of rows and columns, and how its columns are found."""

import difflib
import reprlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from .._input.matrix import Dense, as_frame, check_shape, is_pandas, is_sparse, refuse_complex
from .._input.names import check_width
from .._types import Array
from .column import ArrayColumn, Column, NarwhalsColumn, PandasColumn, objects


@dataclass(frozen=True)
class Table:
    rows: int
    keys: Sequence[Hashable]  # a range where the columns have no names
    column: Callable[[int, Hashable], Column]  # at a position, to go by a name in errors
    has_order: bool = True  # the keys of a dict have none to rely on

    @property
    def has_names(self) -> bool:
        return not isinstance(self.keys, range)

    def __len__(self) -> int:
        return self.rows

    def select(self, keys: Sequence[Hashable], wanted: Iterable[int], estimator_name: str) -> Iterator[Column]:
        """The columns for some of a model's keys: by name, or else by position where either side has no names."""
        positions, wanted = {key: position for position, key in enumerate(self.keys)}, list(wanted)
        absent = [keys[j] for j in wanted if keys[j] not in positions]
        by_position = self.has_order and (is_unnamed(self.keys) or is_unnamed(keys))
        if not self.has_names or (len(absent) == len(wanted) > 0 and by_position and len(self.keys) == len(keys)):
            check_width(len(self.keys), len(keys), estimator_name)
            return (self.column(j, keys[j]) for j in wanted)
        if absent and is_unnamed(keys) and not any(isinstance(key, int) for key in self.keys):
            raise ValueError(
                f"{estimator_name} was fitted without column names. Pass its {len(keys)} values in order, as a list."
            )
        if absent:
            similar = difflib.get_close_matches(str(absent[0]), map(str, set(self.keys) - set(keys)), 1)
            raise ValueError(
                f"X lacks the column {absent[0]!r}{f' and {reprlib.repr(absent[1:])}' if absent[1:] else ''}. "
                + (f"Is it {similar[0]!r}? Rename it. " if similar else "")
                + "Pass None or NaN for a value that is missing."
            )
        return (self.column(positions[keys[j]], keys[j]) for j in wanted)


def is_unnamed(keys: Sequence[Hashable]) -> bool:
    return list(keys) == list(range(len(keys)))


def as_table(X: Any) -> Table:
    if is_sparse(X):
        raise TypeError("A table cannot be a sparse matrix. Pass X.toarray(), or use an estimator for counts.")
    if isinstance(X, Mapping):
        raise TypeError("X is one dict. Pass one row to predict_one, and many as a list of dicts or a data frame.")
    if is_pandas(X, "DataFrame"):
        return _from_pandas(X)
    if (frame := as_frame(X)) is not None:
        keys = frame.columns
        return _checked(frame.shape, keys, lambda j, name: NarwhalsColumn(name, frame.get_column(keys[j])))
    if isinstance(X, Iterator | list | tuple):
        return _from_rows(list(X))
    array = np.asarray(X.astype(object).filled(np.nan) if hasattr(X, "filled") else X)
    if array.dtype.names and array.ndim == 1:
        fields = array.dtype.names
        return _checked((len(array), len(fields)), fields, lambda j, name: ArrayColumn(name, array[fields[j]]))
    if array.ndim == 1 and array.size and isinstance(array[0], Mapping):
        return _from_rows(list(array))
    refuse_complex(array)
    check_shape(array.shape)
    return Table(len(array), range(array.shape[1]), lambda j, name: ArrayColumn(name, array[:, j]))


def as_table_row(x: Any) -> Table:
    if is_pandas(x, "Series"):
        cells = objects(x.tolist())
        return _checked((1, len(x)), x.index.tolist(), lambda j, name: ArrayColumn(name, cells[j : j + 1]))
    is_row = isinstance(x, Mapping) or _is_sequence(x)
    table = _from_rows([x]) if is_row else as_table(x) if len(getattr(x, "shape", ())) == 2 else None
    if table is None or len(table) != 1:
        raise ValueError(f"Expected one row, as a dict or a sequence, but got {reprlib.repr(x)}.")
    return table


def _checked(shape: tuple[int, int], keys: Sequence[Hashable], column: Callable[[int, Hashable], Column]) -> Table:
    check_shape(shape)
    for key, times in Counter(keys).most_common(1):
        if times > 1:
            raise ValueError(f"X has {times} columns named {key!r}. Rename the duplicates, or drop them.")
    return Table(shape[0], keys, column)


def _from_pandas(frame: Any) -> Table:
    keys = frame.columns.tolist()

    def column(j: int, name: Hashable) -> Column:
        series = frame[keys[j]] if type(keys[j]) is str else frame.iloc[:, j]  # by name takes half the time
        if isinstance(series.dtype, np.dtype):
            return ArrayColumn(name, series.to_numpy())
        return PandasColumn(name, series.array)

    return _checked(frame.shape, keys, column)


def _is_sequence(row: Any) -> bool:
    if isinstance(row, str | bytes):
        return False
    return isinstance(row, Sequence | np.void) or len(getattr(row, "shape", ())) == 1


def _from_rows(rows: list[Any]) -> Table:
    if rows and (hasattr(rows[0], "_asdict") or is_pandas(rows[0], "Series")):
        rows = [row._asdict() if hasattr(row, "_asdict") else dict(row) for row in rows]
    if rows and isinstance(rows[0], Mapping):
        return _from_dicts(rows)
    if not rows or not _is_sequence(rows[0]):
        check_shape((len(rows),) if rows else (0, 0))
    width = len(rows[0])
    for number, row in enumerate(rows):
        if not (type(row) is list or _is_sequence(row)) or len(row) != width:
            raise ValueError(f"Row {number} of X is {reprlib.repr(row)}, but row 0 is a sequence of {width} values.")
    check_shape((len(rows), width))
    return Table(len(rows), range(width), lambda j, name: ArrayColumn(name, objects(map(itemgetter(j), rows))))


def _from_dicts(rows: list[Any]) -> Table:
    found: dict[Hashable, Any] = {}
    for number, row in enumerate(rows):
        if not (type(row) is dict or isinstance(row, Mapping)):
            raise ValueError(f"Row {number} of X is {reprlib.repr(row)}, but row 0 is a dict.")
        found.update(row)
    keys, absent = list(found), object()

    def column(position: int, name: Hashable) -> Column:
        key = keys[position]
        cells = [row.get(key, absent) for row in rows]
        if object in set(map(type, cells)):
            number = next(number for number, cell in enumerate(cells) if type(cell) is object)
            raise ValueError(f"Row {number} of X lacks the key {name!r}. Pass None or NaN for a value that is missing.")
        return ArrayColumn(name, objects(cells))

    return Table(len(rows), keys, column, has_order=False)


class StackedColumns(Dense):
    """Columns of numbers and codes, stacked a few rows at a time."""

    def __init__(self, columns: list[Array]) -> None:
        self.columns, self.in_place, self.is_float32 = columns, False, False
        self.shape = len(columns[0]), len(columns)
        self.stored = self.shape[0] * self.shape[1]

    def rows(self, rows: slice) -> Array:
        return np.array([column[rows] for column in self.columns], np.float64).T
