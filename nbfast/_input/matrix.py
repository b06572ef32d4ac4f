"""Numeric X in any container, handed to the kernels a piece at a time and never copied whole."""

import reprlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np

from .. import _core
from .._types import Array, Floats, Piece
from .rules import Rule

CONVERTED_CELLS = 1 << 18  # 2 MB of float64 at a time
FIT_IN_FLOAT32 = {"float32", "float16", "int16", "uint16", "int8", "uint8", "bool", "boolean"}


class Matrix(ABC):
    """Rows by columns of numbers."""

    shape: tuple[int, int]
    stored: int  # the values that a pass reads
    is_float32: bool
    is_sparse = False
    names: Array | None = None

    def __len__(self) -> int:
        return self.shape[0]

    @abstractmethod
    def pieces(self, start: int, stop: int, most_values: int) -> Iterator[tuple[slice, Piece]]:
        """The given rows, in pieces of at least one row and otherwise at most so many values."""

    @abstractmethod
    def cells(self, start: int) -> Iterator[tuple[Array, Array, Floats]]:
        """Blocks of rows, columns and values from a row on, slowly, to find what a kernel refused."""

    def first_row(self, *, with_zeros: bool) -> tuple[Array, Floats]:
        """Its columns and values."""
        _, columns, values = next(self.cells(0))
        if with_zeros:
            return np.arange(self.shape[1]), np.bincount(columns, values, self.shape[1]).astype(np.float64)
        return columns[values != 0], values[values != 0]

    def place(self, row: int, column: int) -> str:
        return f"row {row}, column {self.column_name(column)}"

    def column_name(self, column: int) -> str:
        return str(column) if self.names is None else repr(self.names[column])

    def find(self, start: int, wanted: Callable[[Array, Floats], Array]) -> tuple[int, int, float] | None:
        """The row, column and value of the first cell from a row on for which `wanted(columns, values)` holds."""
        for rows, columns, values in self.cells(start):
            for at in np.flatnonzero(wanted(columns, values))[:1]:
                return int(rows[at]), int(columns[at]), float(values[at])
        return None

    def refuse(self, start: int, rule: Rule, estimator_name: str) -> NoReturn:
        """Raise the error for the first value from a row on that breaks the rule."""
        if found := self.find(start, lambda _, values: rule.broken_by(values)):
            row, column, value = found
            raise ValueError(rule.complaint(value, self.place(row, column), estimator_name))
        raise ValueError("X changed while it was being read.")


class Dense(Matrix):
    def __init__(self, array: Array) -> None:
        self.array = array
        self.shape, self.stored = (array.shape[0], array.shape[1]), array.size
        self.is_float32 = array.dtype.type is np.float32
        self.in_place = _core.is_readable(array)

    def rows(self, rows: slice) -> Array:
        return self.array[rows]

    def pieces(self, start: int, stop: int, most_values: int) -> Iterator[tuple[slice, Array]]:
        step = max(1, (most_values if self.in_place else min(most_values, CONVERTED_CELLS)) // self.shape[1])
        for first in range(start, stop, step):
            rows = slice(first, min(first + step, stop))
            block = self.rows(rows)
            yield rows, block if _core.is_readable(block) else self.convert(block, first)

    def convert(self, block: Array, first_row: int) -> Array:
        try:
            with np.errstate(over="ignore"):  # to infinity, which the kernels refuse
                return block.astype(np.float32 if self.is_float32 else np.float64)
        except (TypeError, ValueError, OverflowError):
            numbers = [self.number(value, first_row + row, column) for (row, column), value in np.ndenumerate(block)]
            return np.reshape(numbers, block.shape)

    def number(self, value: Any, row: int, column: int) -> float:
        if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
            return np.nan
        value = value.item() if isinstance(value, np.generic) else value
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            place = self.place(row, column)
            raise kind(f"X holds {reprlib.repr(value)} at {place}, where a number belongs: {str(error)[:99]}") from None

    def cells(self, start: int) -> Iterator[tuple[Array, Array, Floats]]:
        for rows, block in self.pieces(start, self.shape[0], CONVERTED_CELLS // 8):
            row, column = np.indices(block.shape).reshape(2, -1)
            yield row + rows.start, column, block.astype(np.float64).ravel()


class Frame(Dense):
    """A data frame, converted a few rows at a time: its columns may differ in type and lie apart."""

    def __init__(self, frame: Any, is_pandas: bool) -> None:
        self.frame, self.is_pandas, self.in_place = frame, is_pandas, False
        self.shape, self.stored = frame.shape, frame.shape[0] * frame.shape[1]
        columns = list(frame.columns)
        self.names = feature_names(columns)
        dtypes = list(frame.dtypes if is_pandas else frame.schema.values())
        distinct = set(dtypes)
        for dtype in distinct:
            if dtype.kind in "mMc" if is_pandas else dtype.is_temporal() or dtype.is_nested():
                raise ValueError(f"Column {columns[dtypes.index(dtype)]!r} of X holds {dtype}, not real numbers.")
        kinds = {str(dtype).lower() for dtype in distinct}
        self.is_float32 = "float32" in kinds and kinds <= FIT_IN_FLOAT32
        # Left to itself, pandas makes objects of a mixture with booleans or nullable numbers.
        numeric = is_pandas and all(dtype.kind in "biuf" for dtype in distinct)
        self.as_floats = numeric and (len(distinct) > 1 or not isinstance(dtypes[0], np.dtype)) if dtypes else False

    def rows(self, rows: slice) -> Array:
        part = self.frame
        if rows.stop - rows.start < self.shape[0]:
            part = (part.iloc if self.is_pandas else part)[rows]
        if self.as_floats:
            return np.asarray(part.to_numpy(np.float32 if self.is_float32 else np.float64, na_value=np.nan))
        return np.asarray(part.to_numpy())


class Sparse(Matrix):
    is_sparse = True

    def __init__(self, data: Array, indices: Array, indptr: Array, width: int) -> None:
        index_type = np.int32 if indices.dtype == indptr.dtype == np.int32 else np.int64
        self.data = data if _core.is_readable(data) else data.astype(np.float64)
        self.indices, self.indptr = np.require(indices, index_type, "A"), np.require(indptr, index_type, "A")
        self.shape, self.stored, self.is_float32 = (len(indptr) - 1, width), len(data), data.dtype == np.float32

    @classmethod
    def of(cls, matrix: Any) -> "Sparse":
        """From any of SciPy's formats. A vector is one row."""
        if matrix.format != "csr":
            matrix = _checked_copy(matrix).tocsr()
        _core.csr_types.add(type(matrix))
        data, indices, indptr = (np.ascontiguousarray(part) for part in (matrix.data, matrix.indices, matrix.indptr))
        _check_real(data)
        if not (
            data.ndim == 1
            and data.shape == indices.shape
            and indptr.shape == ((matrix.shape[0] if matrix.ndim == 2 else 1) + 1,)
            and {indices.dtype.kind, indptr.dtype.kind} <= {"i", "u"}
        ):
            raise ValueError("The sparse matrix X is damaged: its data, indices and indptr do not fit together.")
        return cls(data, indices, indptr, matrix.shape[-1])

    def pieces(self, start: int, stop: int, most_values: int) -> Iterator[tuple[slice, Piece]]:
        if stop - start > 1 and int(self.indptr[stop]) - int(self.indptr[start]) + stop - start > most_values:
            middle = (start + stop) // 2
            yield from self.pieces(start, middle, most_values)
            yield from self.pieces(middle, stop, most_values)
        else:
            yield slice(start, stop), (self.data, self.indices, self.indptr[start : stop + 1], self.shape[1])

    def cells(self, start: int) -> Iterator[tuple[Array, Array, Floats]]:
        width = self.shape[1]
        for block, _ in self.pieces(start, self.shape[0], CONVERTED_CELLS // 8):
            first, bounds = block.start, self.indptr[block.start : block.stop + 1].astype(np.int64)
            for row in np.flatnonzero((bounds[:-1] < 0) | (bounds[:-1] > bounds[1:]) | (bounds[1:] > self.stored))[:1]:
                raise ValueError(
                    f"The sparse matrix X is damaged: indptr puts row {first + row} at {bounds[row]} to "
                    f"{bounds[row + 1]}, of {self.stored} stored values."
                )
            rows = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            columns, values = self.indices[bounds[0] : bounds[-1]], self.data[bounds[0] : bounds[-1]]
            for at in np.flatnonzero((columns < 0) | (columns >= width))[:1]:
                raise ValueError(
                    f"The sparse matrix X has the column index {columns[at]} in row {first + rows[at]}, "
                    f"out of range for {width} columns."
                )
            cells, repeats = np.unique(rows * width + columns, return_inverse=True)
            sums = np.bincount(repeats, values.astype(np.float64), len(cells)).astype(np.float64)
            yield first + cells // width, cells % width, np.minimum(sums, 1) if values.dtype == bool else sums


def _checked_copy(matrix: Any) -> Any:
    """SciPy's conversions trust the indices, and write out of bounds if they are wrong."""
    try:
        matrix = matrix.copy()  # checks a COO matrix
        if matrix.format in ("csc", "bsr"):
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("indptr decreases")
            matrix.check_format(full_check=True)
        elif matrix.format == "lil" and list(map(len, matrix.rows)) != list(map(len, matrix.data)):
            raise ValueError("its rows and data differ in length")
    except ValueError as error:
        raise ValueError(f"The sparse matrix X is damaged, or has indices out of range: {error}") from None
    return matrix


def is_sparse(X: object) -> bool:
    scipy_sparse = sys.modules.get("scipy.sparse")
    return scipy_sparse is not None and bool(scipy_sparse.issparse(X))


def is_pandas(X: object, kind: str) -> bool:
    return isinstance(X, getattr(sys.modules.get("pandas"), kind, ()))


def feature_names(columns: list[Any]) -> Array | None:
    """Columns count as named only if every name is a string."""
    are_strings = {isinstance(column, str) for column in columns}
    if len(are_strings) > 1:
        raise TypeError("Some column names of X are strings and some are not. Use X.columns = X.columns.astype(str).")
    return np.array(columns, object) if True in are_strings else None


def refuse_complex(array: Array) -> None:
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers.")


def _check_real(array: Array) -> None:
    refuse_complex(array)
    if array.dtype.kind in "mMV":
        raise ValueError(f"X must hold numbers, not {array.dtype}.")


def _as_array(X: Any) -> Array:
    if isinstance(X, np.matrix):
        raise TypeError("np.matrix is not supported. Pass np.asarray(X).")
    if isinstance(X, Mapping):
        raise TypeError("X must hold numbers in the order of the columns, not a dict.")
    if type(X) is not np.ndarray and "numpy.ma" in sys.modules and np.ma.is_masked(X):
        at = tuple(np.argwhere(X.mask)[0].tolist())
        raise ValueError(f"X has a masked value at {at}. Fill or drop missing values.")
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"X must be rows of numbers, all of one length: {error}") from None
    _check_real(array)
    return array


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"Expected a 2D array, got shape {shape}. Reshape your data with X.reshape(-1, 1) if it has one feature, "
            "or X.reshape(1, -1) if it is one row. predict_one takes one row as it is."
        )
    for size, what in zip(shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ValueError(f"Found array with 0 {what}(s) (shape={shape}) while a minimum of 1 is required.")


def as_frame(X: Any) -> Any:
    """X through narwhals if it is a data frame, else None."""
    if not hasattr(type(X), "columns"):
        return None
    import narwhals.stable.v2 as nw
    from narwhals.exceptions import DuplicateError

    try:
        frame = nw.from_native(X, pass_through=True)
    except DuplicateError as error:
        raise ValueError(f"X has duplicate column names. Rename them, or drop them. {error}") from None
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"X is a lazy {type(X).__name__}. Collect it first.")
    return frame if isinstance(frame, nw.DataFrame) else None


def as_matrix(X: Any) -> Matrix:
    if is_sparse(X):
        check_shape(X.shape)
        return Sparse.of(X)
    # pandas goes direct: narwhals would visit every column for each piece.
    frame = X if is_pandas(X, "DataFrame") else as_frame(X)
    if frame is not None:
        check_shape(frame.shape)
        return Frame(frame, is_pandas(X, "DataFrame"))
    array = _as_array(X)
    check_shape(array.shape)
    return Dense(array)


def as_row(x: Any) -> Matrix:
    """One row, given as a vector or as a matrix with one row."""
    names = feature_names(list(x.index)) if is_pandas(x, "Series") else None
    if is_sparse(x):
        if x.ndim == 1:
            check_shape((1, *x.shape))
            return Sparse.of(x)
    elif not hasattr(type(x), "columns"):
        x = _as_array(x)
        x = x[None] if x.ndim == 1 else x
    if len(x.shape) != 2 or x.shape[0] != 1:
        raise ValueError(f"Expected one row, got shape {x.shape}. predict and predict_proba take many rows.")
    row = as_matrix(x)
    if names is not None:
        row.names = names
    return row
