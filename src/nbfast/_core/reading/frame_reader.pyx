# Walks over the cells of a small data frame, where Python's work for each column would be most of the cost.
#
# fillings.pyx has what the cells go into. Each function here returns False to decline the frame, for a type or for bad
# input, and Python then reads it again column by column.

from datetime import datetime, timedelta

cimport numpy as cnp
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp, memcpy, strlen

from contract cimport Dtype
from nbfast._core.reading.arrow cimport (
    ArrowArray, ArrowSchema, ArrowStream, Cell, StringLayout, cell_at, has_bit, is_null,
)
from nbfast._core.views cimport find_dtype, require, value_at

cnp.import_array()

cdef enum Kind:
    OTHER, NUMBERS, BITS, STRINGS, TIMES

cdef struct Format:  # of an Arrow array
    Kind kind
    Dtype dtype
    Py_ssize_t size  # of one number
    StringLayout layout
    int64_t nanoseconds  # in one unit of time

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


cdef class Filling:
    """What one frame is read into."""

    cdef list columns_of(self, list names):
        """Return the model's column for each of a frame's, or -1 to pass it over. Return None to decline the frame."""

    cdef bint put(self, Py_ssize_t column, Py_ssize_t row, value) except -1:
        """Take one cell that is a Python object."""
        return False

    cdef bint put_numbers(self, Py_ssize_t column, Py_ssize_t row, Numbers numbers) except -1:
        """Take the cells of a column from a row on. By default, each becomes a Python object."""
        cdef Py_ssize_t i
        cdef double number
        for i in range(numbers.count):
            number = value_at(numbers.dtype, numbers.first + i * numbers.step)
            if number != number:
                value = None
            elif numbers.dtype == Dtype.FLOAT32 or not -2.0 ** 53 < number < 2.0 ** 53:
                return False  # as a category, it is not what this double says
            elif numbers.dtype == Dtype.FLOAT64:
                value = number
            else:
                value = <object>(number != 0) if numbers.dtype == Dtype.BOOL else <object><int64_t>number
            if not self.put(column, row + i, value):
                return False
        return True

    cdef bint takes_times(self, Py_ssize_t column) noexcept:
        """Return whether a column reads dates by their clocks alone, so that their type does not matter."""
        return False

    cdef object result(self):
        """Return what has been read, or None to decline the frame."""


cdef class FrameReader:
    """Reads frames of up to `most_rows` for one model. `openers` are `open_frame` and `named_row` of `_input`.

    With `array_names`, an array that has as many columns counts as a frame too.
    """

    def __init__(self, openers, Py_ssize_t most_rows, list array_names=None):
        (self.open_frame, self.named_row), self.most_rows, self.array_names = openers, most_rows, array_names

    cdef object read(self, source):
        """Return a small frame as its `Filling` gives it, or None to leave it to Python."""
        opened = None
        if not cnp.PyArray_CheckExact(source):
            opened = self.open_frame(source, self.most_rows)
        elif self.array_names and source.shape[1:] == (len(self.array_names),) and 0 < len(source) <= self.most_rows:
            opened = len(source), self.array_names, [(range(len(self.array_names)), source.T)]
        if opened is None:
            return None
        rows, names, content = opened
        require(0 < rows <= self.most_rows)
        cdef Filling filling = self.filling(rows)
        filling.rows = rows
        is_read = read_stream(filling, ArrowStream(content)) if names is None else read_blocks(filling, names, content)
        return filling.result() if is_read else None

    cdef Filling filling(self, Py_ssize_t rows):
        """Return room for so many rows."""
        return Filling()

    cdef object plain_row(self, source):
        """Return a row with names as the dict or the list that the model reads, or else None."""


cdef bint read_blocks(Filling filling, list names, list blocks) except -1:
    """Read (positions, values) pairs, whose values are an array of (columns, rows) or one column's Arrow stream."""
    cdef list columns = filling.columns_of(names)
    cdef Py_ssize_t column, line
    if columns is None:
        return False
    for positions, values in blocks:
        for line, position in enumerate(positions):
            require(0 <= position < len(columns))
            column = columns[position]
            columns[position] = -1
            if column >= 0 and cnp.PyArray_CheckExact(values):
                if not read_line(filling, column, values, line):
                    return False
            elif column >= 0 and not read_chunks(filling, column, ArrowStream(values)):
                return False
    return columns.count(-1) == len(columns)


cdef bint read_line(Filling filling, Py_ssize_t column, cnp.ndarray block, Py_ssize_t line) except -1:
    """Read one line of a NumPy array of (columns, rows)."""
    require(cnp.PyArray_NDIM(block) == 2 and line < block.shape[0] and block.shape[1] == filling.rows)
    cdef Numbers numbers
    cdef Py_ssize_t row
    if find_dtype(block, &numbers.dtype):
        numbers.first = <const char*>cnp.PyArray_GETPTR2(block, line, 0)
        numbers.step = cnp.PyArray_STRIDE(block, 1)
        numbers.count = filling.rows
        return filling.put_numbers(column, 0, numbers)
    cdef bint are_times = cnp.PyArray_TYPE(block) == cnp.NPY_DATETIME
    if are_times:
        block = block[line:line + 1].astype("M8[us]")
        line = 0
    elif cnp.PyArray_TYPE(block) not in (cnp.NPY_OBJECT, cnp.NPY_UNICODE):
        return False
    for row in range(filling.rows):
        cell = cnp.PyArray_GETITEM(block, cnp.PyArray_GETPTR2(block, line, row))
        if (are_times and type(cell) is int) or not filling.put(column, row, cell):  # an int is past Python's years
            return False
    return True


cdef bint read_chunks(Filling filling, Py_ssize_t column, ArrowStream stream) except -1:
    """Read the stream of one column."""
    cdef Py_ssize_t done = 0
    while stream.advance():
        if not read_array(filling, column, done, &stream.schema, &stream.array, 0, stream.array.length):
            return False
        done += stream.array.length
    return done == filling.rows


cdef bint read_stream(Filling filling, ArrowStream stream) except -1:
    """Read the stream of a whole frame."""
    cdef const ArrowArray* batch = &stream.array
    cdef ArrowSchema** fields = stream.schema.children
    cdef Py_ssize_t width = stream.schema.n_children, done = 0, column, j
    cdef list columns = filling.columns_of([text_of(fields[j].name, strlen(fields[j].name)) for j in range(width)])
    if columns is None:
        return False
    while stream.advance():
        require(batch.n_children == width)
        for j, column in enumerate(columns):
            if column >= 0:
                if not read_array(filling, column, done, fields[j], batch.children[j], batch.offset, batch.length):
                    return False
        done += batch.length
    return done == filling.rows


cdef bint read_array(
    Filling filling, Py_ssize_t column, Py_ssize_t row, const ArrowSchema* field, const ArrowArray* array,
    Py_ssize_t start, Py_ssize_t count,
) except -1:
    """Read so many cells of an Arrow array, from a start on, into the rows from one on."""
    cdef Format own = format_of(field), looked_up = format_of(field.dictionary) if field.dictionary else own
    cdef Py_ssize_t i, at
    cdef double code
    if own.kind == OTHER or looked_up.kind == OTHER:
        return False
    require(start + count <= array.length and row + count <= filling.rows)
    if not count:  # an empty array need not have buffers
        return True
    start += array.offset
    if own.kind == NUMBERS and not field.dictionary and not array.null_count:
        return filling.put_numbers(column, row, numbers_in(array, own, start, count))
    for i in range(count):
        if field.dictionary and not is_null(array, start + i):
            code = value_at(own.dtype, numbers_in(array, own, start + i, 1).first)
            require(array.dictionary != NULL and 0 <= code < array.dictionary.length)
            at = array.dictionary.offset + <Py_ssize_t>code
            if not read_cell(filling, column, row + i, looked_up, array.dictionary, at):
                return False
        elif not read_cell(filling, column, row + i, own, array, start + i):
            return False
    return True


cdef inline bint read_cell(
    Filling filling, Py_ssize_t column, Py_ssize_t row, Format own, const ArrowArray* array, Py_ssize_t at
) except -1:
    """Read one cell of an Arrow array."""
    cdef Cell cell
    if is_null(array, at):
        return filling.put(column, row, None)
    if own.kind == NUMBERS:
        return filling.put_numbers(column, row, numbers_in(array, own, at, 1))
    if own.kind == BITS:
        return filling.put(column, row, has_bit(array.buffers[1], at))
    if own.kind == STRINGS:
        cell = cell_at(array, own.layout, at)
        return filling.put(column, row, text_of(<const char*>cell.data, cell.size))
    units = (<const int64_t*>array.buffers[1])[at] if own.size == 8 else (<const int32_t*>array.buffers[1])[at]
    try:
        time = EPOCH + timedelta(0, 0, <object>units * own.nanoseconds // 1000)
    except OverflowError:
        return False
    return filling.takes_times(column) and filling.put(column, row, time)


cdef inline Numbers numbers_in(const ArrowArray* array, Format own, Py_ssize_t start, Py_ssize_t count) noexcept:
    """Describe some of an array's numbers."""
    return Numbers(dtype=own.dtype, first=<const char*>array.buffers[1] + start * own.size, step=own.size, count=count)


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
