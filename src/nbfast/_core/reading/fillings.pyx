# What frame_reader.pyx reads a small frame into: a matrix of numbers, or a table's encoded features.

from collections.abc import Mapping

import numpy as np

cimport cython
cimport numpy as cnp

from contract cimport Dtype
from nbfast._core.reading.frame_reader cimport Filling, FrameReader, Numbers
from nbfast._core.reading.row_reader cimport RowReader, is_allowed, read_number
from nbfast._core.views cimport convert_values, value_at

cnp.import_array()

cdef enum:
    MOST_VALUES = 1 << 16
    MOST_TABLE_ROWS = 700  # From about here on, it pays to encode each distinct string once.


@cython.final
cdef class MatrixFrames(FrameReader):
    """Reads frames of numbers whose columns have the `names`, in order. With None, they must be 0, 1, 2 and so on."""

    cdef object names

    def __init__(self, openers, names, Py_ssize_t features):
        FrameReader.__init__(self, openers, max(1, MOST_VALUES // features))
        self.names = range(features) if names is None else list(names)

    cdef bint has_names(self, given) except -1:
        """Return whether some names are the model's."""
        if len(given) != len(self.names):
            return False
        return list(given) == (self.names if type(self.names) is list else list(self.names))

    cdef Filling filling(self, Py_ssize_t rows):
        cdef MatrixFilling filling = MatrixFilling.__new__(MatrixFilling)
        filling.model = self
        filling.values = np.empty((rows, len(self.names)), order="F")
        return filling

    cdef object plain_row(self, source):
        named = None if isinstance(source, Mapping) else self.named_row(source)
        return list(named.cells) if named is not None and self.has_names(named.keys) else None


@cython.final
cdef class MatrixFilling(Filling):
    """An array of (rows, features). It is float32 if all the columns are."""

    cdef MatrixFrames model
    cdef cnp.ndarray values
    cdef Py_ssize_t float32_values

    cdef list columns_of(self, list names):
        return list(range(len(names))) if self.model.has_names(names) else None

    cdef bint put(self, Py_ssize_t column, Py_ssize_t row, value) except -1:
        return read_number(value, <double*>cnp.PyArray_GETPTR2(self.values, row, column))

    cdef bint put_numbers(self, Py_ssize_t column, Py_ssize_t row, Numbers numbers) except -1:
        cdef double* out = <double*>cnp.PyArray_GETPTR2(self.values, row, column)
        convert_values(numbers.dtype, numbers.first, numbers.step, numbers.count, out)
        self.float32_values += numbers.count if numbers.dtype == Dtype.FLOAT32 else 0
        return True

    cdef object result(self):
        if not self.float32_values:
            return self.values
        return self.values.astype(np.float32) if self.float32_values == self.values.size else None


@cython.final
cdef class TableFrames(FrameReader):
    """Reads frames as a `RowReader` reads dicts, so that a cell means the same in both. An array has all the `keys`."""

    cdef RowReader reader
    cdef dict columns  # the reader's number for each key

    def __init__(self, openers, RowReader reader not None, keys):
        most_rows = min(MOST_TABLE_ROWS, 1 + MOST_VALUES // reader.features) if reader.features else 0
        FrameReader.__init__(self, openers, most_rows, list(keys))
        self.reader = reader
        self.columns = {key: column for column, key in enumerate(reader.keys)}

    cdef Filling filling(self, Py_ssize_t rows):
        cdef TableFilling filling = TableFilling.__new__(TableFilling)
        filling.model = self
        filling.reader = self.reader
        filling.values = np.empty((rows, self.reader.features))
        return filling

    cdef object plain_row(self, source):
        named = self.named_row(source)
        row = {} if named is None else dict(zip(named.keys, named.cells))
        return row if row and len(row) == len(named.keys) and row.keys() >= self.columns.keys() else None


@cython.final
cdef class TableFilling(Filling):
    """An array of (rows, features)."""

    cdef TableFrames model
    cdef RowReader reader
    cdef cnp.ndarray values

    cdef list columns_of(self, list names):
        cdef list columns = [self.model.columns.get(name, -1) for name in names]
        is_whole = len(columns) - columns.count(-1) == len(self.model.columns)
        return columns if is_whole and len(set(names)) == len(names) else None

    cdef inline double* place_of(self, Py_ssize_t column, Py_ssize_t row) noexcept:
        """Return where a cell's features go."""
        return <double*>cnp.PyArray_GETPTR2(self.values, row, self.reader.allowed[column].first)

    cdef bint put(self, Py_ssize_t column, Py_ssize_t row, value) except -1:
        return self.reader.read_cell(column, value, self.place_of(column, row))

    cdef bint put_numbers(self, Py_ssize_t column, Py_ssize_t row, Numbers numbers) except -1:
        cdef Numbers one = Numbers(dtype=numbers.dtype, first=numbers.first, step=0, count=1)
        cdef double number
        for row in range(row, row + numbers.count):
            number = value_at(one.dtype, one.first)
            if is_allowed(self.reader.allowed + column, number):
                self.place_of(column, row)[0] = number
            elif not Filling.put_numbers(self, column, row, one):
                return False
            one.first += numbers.step
        return True

    cdef bint takes_times(self, Py_ssize_t column) noexcept:
        return self.reader.readers[column] is not None

    cdef object result(self):
        return self.values
