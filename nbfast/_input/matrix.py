"""Numeric X in any container, handed to the kernels a piece at a time and never copied whole."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NoReturn

import numpy as np

from .. import _core
from .._util.types import Array, Floats, Foreign, Piece
from .rules import Rule

CONVERTED_CELLS = 1 << 18  # 2 MB of float64 at a time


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
        """Yield some rows in pieces that the kernels read, each of the fewest rows or of at most so many values."""

    def one_piece(self, most_values: int) -> Piece | None:
        """Return all the rows as the kernels read them, or None if they are more than one piece of this size."""
        if self.stored > most_values:
            return None
        rows, piece = next(self.pieces(0, len(self), most_values))
        return piece if rows.stop == len(self) else None

    @abstractmethod
    def cells(self, start: int) -> Iterator[tuple[Array, Array, Floats]]:
        """Yield blocks of (rows, columns, values) from a row on. It is slow, and serves errors."""

    def place(self, row: int, column: int) -> str:
        """Return a cell's place in the words of an error."""
        return f"row {row}, column {self.column_name(column)}"

    def column_name(self, column: int) -> str:
        """Return a column's name in the words of an error."""
        return str(column) if self.names is None else repr(self.names[column])

    def find(self, start: int, wanted: Callable[[Array, Floats], Array]) -> tuple[int, int, float] | None:
        """Return the row, column and value of the first cell from a row on for which `wanted` holds, if any."""
        for rows, columns, values in self.cells(start):
            if (matches := wanted(columns, values)).any():
                at = matches.argmax()
                return int(rows[at]), int(columns[at]), float(values[at])
        return None

    def refuse(self, start: int, rule: Rule, estimator_name: str) -> NoReturn:
        """Raise the error for the first value from a row on that breaks the rule."""
        if found := self.find(start, lambda _, values: rule.broken_by(values)):
            row, column, value = found
            raise ValueError(rule.complaint(value, self.place(row, column), estimator_name))
        raise ValueError("X changed while it was being read.")


class ConvertedRows(Matrix):
    """Dense rows that a function hands over a block at a time, as those of a data frame, whose columns lie apart."""

    most_values: float = CONVERTED_CELLS  # in a block
    fewest_rows = 1  # of a block that is not the last, whatever its values

    def __init__(self, shape: tuple[int, int], block: Callable[[slice], Array], is_float32: bool) -> None:
        self.shape = shape
        self.stored = shape[0] * shape[1]
        self.block = block
        self.is_float32 = is_float32

    def pieces(self, start: int, stop: int, most_values: int) -> Iterator[tuple[slice, Array]]:
        step = max(self.fewest_rows, int(min(most_values, self.most_values)) // self.shape[1])
        for first in range(start, stop, step):
            rows = slice(first, min(first + step, stop))
            block = self.block(rows)
            if not _core.is_readable(block):
                with np.errstate(over="ignore"):  # to infinity, which the kernels refuse
                    block = block.astype(np.float32 if self.is_float32 else np.float64)
            yield rows, block

    def cells(self, start: int) -> Iterator[tuple[Array, Array, Floats]]:
        for rows, block in self.pieces(start, self.shape[0], CONVERTED_CELLS // 8):
            row, column = np.indices(block.shape).reshape(2, -1)
            yield row + rows.start, column, block.astype(np.float64).ravel()


class Dense(ConvertedRows):
    """A 2-D array of numbers. The kernels read most of these in place."""

    def __init__(self, array: Array) -> None:
        super().__init__((array.shape[0], array.shape[1]), array.__getitem__, array.dtype.type is np.float32)
        self.readable = array if _core.is_readable(array) else None
        if self.readable is not None:
            self.most_values = np.inf

    def one_piece(self, most_values: int) -> Piece | None:
        if self.readable is None:
            return super().one_piece(most_values)
        return self.readable if self.stored <= most_values else None


class StackedColumns(ConvertedRows):
    """Separate columns of numbers, stacked a few rows at a time."""

    def __init__(self, columns: list[Array]) -> None:
        def block(rows: slice) -> Array:
            """Stack some rows."""
            return np.array([column[rows] for column in columns], np.float64).T

        super().__init__((len(columns[0]), len(columns)), block, is_float32=False)


class Sparse(Matrix):
    """A CSR matrix. The kernels check its indices as they read them."""

    is_sparse = True

    def __init__(self, data: Array, indices: Array, indptr: Array, width: int) -> None:
        index_type = np.int32 if indices.dtype == indptr.dtype == np.int32 else np.int64
        self.data = data if _core.is_readable(data) else data.astype(np.float64)
        self.indices = np.require(indices, index_type, "A")
        self.indptr = np.require(indptr, index_type, "A")
        self.shape = (len(indptr) - 1, width)
        self.stored = len(data)
        self.is_float32 = data.dtype == np.float32

    @classmethod
    def of(cls, matrix: Foreign) -> "Sparse":
        """Take a matrix in any of SciPy's formats. A vector is one row."""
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
            first = block.start
            bounds = self.indptr[block.start : block.stop + 1].astype(np.int64)
            are_damaged = (bounds[:-1] < 0) | (bounds[:-1] > bounds[1:]) | (bounds[1:] > self.stored)
            if are_damaged.any():
                row = are_damaged.argmax()
                raise ValueError(
                    f"The sparse matrix X is damaged: indptr puts row {first + row} at {bounds[row]} to "
                    f"{bounds[row + 1]}, of {self.stored} stored values."
                )
            rows = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            columns = self.indices[bounds[0] : bounds[-1]]
            values = self.data[bounds[0] : bounds[-1]]
            if (are_outside := (columns < 0) | (columns >= width)).any():
                at = are_outside.argmax()
                raise ValueError(
                    f"The sparse matrix X has the column index {columns[at]} in row {first + rows[at]}, "
                    f"out of range for {width} columns."
                )
            cells, repeats = np.unique(rows * width + columns, return_inverse=True)
            sums = np.bincount(repeats, values.astype(np.float64), len(cells)).astype(np.float64)
            yield first + cells // width, cells % width, np.minimum(sums, 1) if values.dtype == bool else sums


def _checked_copy(matrix: Foreign) -> Foreign:
    """Return a copy whose indices are sound. SciPy's conversions write out of bounds if they are not."""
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


def refuse_complex(array: Array) -> None:
    """Raise if an array holds complex numbers."""
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers.")


def _check_real(array: Array) -> None:
    """Raise unless an array holds real numbers."""
    refuse_complex(array)
    if array.dtype.kind in "mMV":
        raise ValueError(f"X must hold numbers, not {array.dtype}.")


def check_shape(shape: tuple[int, ...]) -> None:
    """Raise unless a shape has two axes, with at least one row and one column."""
    if len(shape) != 2:
        raise ValueError(
            f"Expected a 2D array, got shape {shape}. Reshape your data with X.reshape(-1, 1) if it has one feature, "
            "or X.reshape(1, -1) if it is one row. predict_one takes one row as it is."
        )
    for size, what in zip(shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ValueError(f"Found array with 0 {what}(s) (shape={shape}) while a minimum of 1 is required.")
