# Reads a small data frame into doubles, cell by cell, where Python's work for each column would be most of the cost.
#
# A cell means what it does in a dict, since the `RowReader` encodes it. Whatever is declined here, for its type or as
# bad input, is read again column by column in Python.

from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp, memcpy, strlen

from contract cimport Dtype
from nbfast._core.arrow cimport ArrowArray, ArrowSchema, ArrowStream, Cell, StringLayout, cell_at, has_bit, is_null
from nbfast._core.row_reader cimport RowReader, is_allowed, read_number
from nbfast._core.views cimport find_dtype, require, value_at

cnp.import_array()

cdef enum:
    MOST_VALUES = 1 << 17
    MOST_TABLE_ROWS = 1000  # From about here on, it pays to encode each distinct string once.

cdef enum Kind:
    OTHER, NUMBERS, BITS, STRINGS, TIMES

cdef struct Format:  # of an Arrow array
    Kind kind
    Dtype dtype
    Py_ssize_t size  # of one number
    StringLayout layout
    int64_t nanoseconds  # in one unit of time

cdef struct Target:  # where one column goes
    Py_ssize_t column  # among the model's
    double* out
    Py_ssize_t step

cdef object EPOCH = datetime(1970, 1, 1)
cdef dict FORMATS = {
    **{code: (NUMBERS, dtype, size, 0, 0) for code, dtype, size in [
        (b"g", Dtype.FLOAT64, 8), (b"f", Dtype.FLOAT32, 4), (b"l", Dtype.INT64, 8), (b"i", Dtype.INT32, 4),
        (b"s", Dtype.INT16, 2), (b"c", Dtype.INT8, 1), (b"L", Dtype.UINT64, 8), (b"I", Dtype.UINT32, 4),
        (b"S", Dtype.UINT16, 2), (b"C", Dtype.UINT8, 1),
    ]},
    b"b": (BITS, Dtype.BOOL, 0, 0, 0),
    b"u": (STRINGS, 0, 0, StringLayout.OFFSETS, 0),
    b"U": (STRINGS, 0, 0, StringLayout.WIDE_OFFSETS, 0),
    b"vu": (STRINGS, 0, 0, StringLayout.VIEWS, 0),
    b"tdD": (TIMES, Dtype.INT32, 4, 0, 86_400 * 10**9),
    **{
        b"ts" + unit + b":" + zone: (TIMES, Dtype.INT64, 8, 0, nanoseconds)
        for unit, nanoseconds in [(b"s", 10**9), (b"m", 10**6), (b"u", 1000), (b"n", 1)] for zone in (b"", b"UTC")
    },
}


@cython.final
cdef class FrameReader:
    """Reads frames for a table's `reader`, or if that is None for a matrix whose columns have the `names`.

    `open_frame` and `named_row` are the functions of those names in `_input`.
    """

    def __cinit__(self, RowReader reader, names, Py_ssize_t features, open_frame, named_row):
        self.reader, self.features, self.open_frame, self.named_row = reader, features, open_frame, named_row
        self.most_rows = max(1, MOST_VALUES // features)
        if reader is None:
            self.names = range(features) if names is None else list(names)
            require(len(self.names) == features)
        else:
            self.wanted = {key: column for column, key in enumerate(reader.keys)}
            self.most_rows = min(self.most_rows, MOST_TABLE_ROWS) if reader.features == features else 0

    cdef object read(self, source):
        """Return a small frame as an array of (rows, features), or None to leave it to Python."""
        opened = None if cnp.PyArray_Check(source) else self.open_frame(source, self.most_rows)
        if opened is None:
            return None
        rows, names, content = opened
        cdef Filling filling = Filling(self, rows)
        is_read = filling.read_stream(ArrowStream(content)) if names is None else filling.read_blocks(names, content)
        if not is_read or 0 < filling.float32_values < filling.rows * self.features:
            return None
        return filling.values.astype(np.float32) if filling.float32_values else filling.values

    cdef object plain_row(self, source):
        """Return a row with names as a dict for a table, or as a list for a matrix. Return None for anything else."""
        named = self.named_row(source)
        if named is None:
            return None
        names, cells = named
        if self.reader is None:
            return list(cells) if are_same(names, self.names) and not isinstance(source, Mapping) else None
        row = dict(zip(names, cells))
        return row if len(row) == len(names) and row.keys() >= self.wanted.keys() else None


cdef inline bint are_same(given, names) except -1:
    """Return whether some names are those of a matrix, in order."""
    return len(given) == len(names) and list(given) == (names if type(names) is list else list(names))


@cython.final
cdef class Filling:
    """The array that one frame is read into. Each method returns False to decline the frame."""

    cdef FrameReader model
    cdef RowReader reader
    cdef cnp.ndarray values
    cdef Py_ssize_t rows, float32_values  # the latter only of a matrix, where they set the precision

    def __cinit__(self, FrameReader model not None, Py_ssize_t rows):
        cdef cnp.npy_intp shape[2]
        require(0 < rows <= model.most_rows)
        shape[0], shape[1] = rows, model.features
        self.model, self.reader, self.rows = model, model.reader, rows
        self.values = cnp.PyArray_EMPTY(2, shape, cnp.NPY_FLOAT64, self.reader is None)

    cdef list columns_of(self, list names):
        """Return the model's column for each of a frame's, or -1. Return None unless each is there, and just once."""
        if self.reader is None:
            return list(range(len(names))) if are_same(names, self.model.names) else None
        cdef list columns = [self.model.wanted.get(name, -1) for name in names]
        is_whole = len(columns) - columns.count(-1) == len(self.model.wanted)
        return columns if is_whole and len(set(names)) == len(names) else None

    cdef Target target_of(self, Py_ssize_t column, Py_ssize_t row) noexcept:
        """Return where one of the model's columns goes, from a row on."""
        cdef double* values = <double*>cnp.PyArray_DATA(self.values)
        if self.reader is None:
            return Target(column=column, out=values + column * self.rows + row, step=1)
        values += row * self.model.features + self.reader.allowed[column].first
        return Target(column=column, out=values, step=self.model.features)

    cdef inline bint put(self, Target target, Py_ssize_t row, value) except -1:
        """Encode one cell that is a Python object."""
        if self.reader is None:
            return read_number(value, target.out + row)
        return self.reader.read_cell(target.column, value, target.out + row * target.step)

    cdef inline bint put_number(self, Target target, Py_ssize_t row, Dtype dtype, const char* at) except -1:
        """Encode one cell that is a number in memory."""
        cdef double number = value_at(dtype, at)
        if self.reader is None or is_allowed(self.reader.allowed + target.column, number):
            target.out[row * target.step] = number
            return True
        if number != number:
            return self.put(target, row, None)
        if dtype == Dtype.FLOAT32 or fabs(number) >= 2.0 ** 53:  # as a category, it is not what this double says
            return False
        if dtype == Dtype.BOOL:
            return self.put(target, row, number != 0)
        return self.put(target, row, number if dtype == Dtype.FLOAT64 else <object><int64_t>number)

    cdef bint read_blocks(self, list names, list blocks) except -1:
        """Read (positions, values) pairs, whose values are an array of (columns, rows) or one column's Arrow stream."""
        cdef list columns = self.columns_of(names)
        cdef Py_ssize_t column, i, done = 0
        if columns is None:
            return False
        for positions, values in blocks:
            for i, position in enumerate(positions):
                require(0 <= position < len(columns))
                column, columns[position] = columns[position], -1
                if column >= 0:
                    if not (self.read_line(column, values, i) if cnp.PyArray_CheckExact(values) else
                            self.read_chunks(column, ArrowStream(values))):
                        return False
                    done += 1
        return done == (self.model.features if self.reader is None else len(self.model.wanted))

    cdef bint read_line(self, Py_ssize_t column, cnp.ndarray block, Py_ssize_t line) except -1:
        """Read one line of a NumPy array of (columns, rows)."""
        require(cnp.PyArray_NDIM(block) == 2 and line < block.shape[0] and block.shape[1] == self.rows)
        cdef Target target = self.target_of(column, 0)
        cdef const char* first = <const char*>cnp.PyArray_GETPTR2(block, line, 0)
        cdef Py_ssize_t step = cnp.PyArray_STRIDE(block, 1), row
        cdef Dtype dtype
        if find_dtype(block, &dtype):
            return self.read_numbers(target, dtype, first, step, self.rows)
        cdef bint are_times = cnp.PyArray_TYPE(block) == cnp.NPY_DATETIME
        if are_times:
            block, line = block[line:line + 1].astype("M8[us]"), 0
        elif cnp.PyArray_TYPE(block) != cnp.NPY_OBJECT:
            return False
        for row in range(self.rows):
            cell = cnp.PyArray_GETITEM(block, cnp.PyArray_GETPTR2(block, line, row))
            if (are_times and type(cell) is int) or not self.put(target, row, cell):  # an int is past Python's years
                return False
        return True

    cdef bint read_numbers(
        self, Target target, Dtype dtype, const char* first, Py_ssize_t step, Py_ssize_t count
    ) except -1:
        """Read numbers without nulls."""
        cdef Py_ssize_t row
        self.float32_values += count if self.reader is None and dtype == Dtype.FLOAT32 else 0
        if self.reader is None and dtype == Dtype.FLOAT64 and step == sizeof(double):
            memcpy(target.out, first, count * sizeof(double))
            return True
        for row in range(count):
            if not self.put_number(target, row, dtype, first + row * step):
                return False
        return True

    cdef bint read_chunks(self, Py_ssize_t column, ArrowStream stream) except -1:
        """Read the stream of one column."""
        cdef Py_ssize_t done = 0
        while stream.advance():
            require(stream.array.length <= self.rows - done)
            if not self.read_arrow(self.target_of(column, done), &stream.schema, &stream.array, 0, stream.array.length):
                return False
            done += stream.array.length
        return done == self.rows

    cdef bint read_stream(self, ArrowStream stream) except -1:
        """Read the stream of a whole frame."""
        cdef const ArrowArray* batch = &stream.array
        cdef ArrowSchema** fields = stream.schema.children
        cdef Py_ssize_t width = stream.schema.n_children, done = 0, column, j
        cdef list columns = self.columns_of([text_of(fields[j].name, strlen(fields[j].name)) for j in range(width)])
        if columns is None:
            return False
        while stream.advance():
            require(batch.length <= self.rows - done and batch.n_children == width)
            for j, column in enumerate(columns):
                if column >= 0 and not self.read_arrow(
                    self.target_of(column, done), fields[j], batch.children[j], batch.offset, batch.length
                ):
                    return False
            done += batch.length
        return done == self.rows

    cdef bint read_arrow(
        self, Target target, const ArrowSchema* field, const ArrowArray* array, Py_ssize_t start, Py_ssize_t count
    ) except -1:
        """Read so many cells of an Arrow array, from a start on."""
        cdef Format own = format_of(field), looked_up = format_of(field.dictionary) if field.dictionary else own
        cdef const char* numbers
        cdef Py_ssize_t row, at
        cdef double code
        if own.kind == OTHER or looked_up.kind == OTHER:
            return False
        require(start + count <= array.length and (field.dictionary == NULL) == (array.dictionary == NULL))
        if not count:  # an empty array need not have buffers
            return True
        start, numbers = start + array.offset, <const char*>array.buffers[1]
        if own.kind == NUMBERS and not field.dictionary and not array.null_count:
            return self.read_numbers(target, own.dtype, numbers + start * own.size, own.size, count)
        if self.reader is None and looked_up.kind == NUMBERS and looked_up.dtype == Dtype.FLOAT32:
            return False
        for row in range(count):
            if field.dictionary and not is_null(array, start + row):
                code = value_at(own.dtype, numbers + (start + row) * own.size)
                require(0 <= code < array.dictionary.length)
                at = array.dictionary.offset + <Py_ssize_t>code
                if not self.put_arrow(target, row, looked_up, array.dictionary, at):
                    return False
            elif not self.put_arrow(target, row, own, array, start + row):
                return False
        return True

    cdef inline bint put_arrow(
        self, Target target, Py_ssize_t row, Format own, const ArrowArray* array, Py_ssize_t at
    ) except -1:
        """Encode one cell of an Arrow array."""
        cdef const char* number = <const char*>array.buffers[1] + at * own.size
        cdef int64_t units
        cdef Cell cell
        if is_null(array, at):
            return self.put(target, row, None)
        if own.kind == NUMBERS:
            return self.put_number(target, row, own.dtype, number)
        if own.kind == BITS:
            return self.put(target, row, has_bit(array.buffers[1], at))
        if own.kind == STRINGS:
            cell = cell_at(array, own.layout, at)
            return self.put(target, row, text_of(<const char*>cell.data, cell.size))
        if self.reader is None or self.reader.readers[target.column] is None:  # as a category, its type would matter
            return False
        units = (<const int64_t*>number)[0] if own.size == 8 else (<const int32_t*>number)[0]
        try:
            return self.put(target, row, EPOCH + timedelta(0, 0, <object>units * own.nanoseconds // 1000))
        except OverflowError:
            return False


cdef inline str text_of(const char* data, Py_ssize_t size):
    """Return UTF-8 as a string."""
    return PyUnicode_DecodeUTF8(data, size, "surrogatepass")


cdef Format format_of(const ArrowSchema* field) except *:
    """Return how an Arrow field is laid out."""
    cdef Format found
    known = None if is_extension(field.metadata) else FORMATS.get(<bytes>field.format)
    found.kind, found.dtype, found.size, found.layout, found.nanoseconds = known or (OTHER, 0, 0, 0, 0)
    return found


cdef bint is_extension(const char* metadata) noexcept:
    """Return whether a field's metadata says that its values stand for something else.

    That is a count of pairs, and then each key and each value after its size.
    """
    cdef const char* key = b"ARROW:extension:name"
    cdef int32_t pairs = 0, size
    cdef Py_ssize_t at = 4, i
    if metadata:
        memcpy(&pairs, metadata, 4)
    for i in range(2 * pairs):
        memcpy(&size, metadata + at, 4)
        if i % 2 == 0 and <size_t>size == strlen(key) and not memcmp(metadata + at + 4, key, size):
            return True
        at += 4 + size
    return False
