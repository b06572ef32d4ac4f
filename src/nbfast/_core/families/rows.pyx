# A few rows that have been read, with their labels and weights. They are all that a family sees of users' input.

cimport cython
from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport int32_t
from libc.string cimport memset

from contract cimport Dtype, Matrix, row_start
from nbfast._core.scratch cimport allocate
from nbfast._core.views cimport column_at, convert_values


@cython.final
@cython.no_gc
@cython.freelist(2)
cdef class Rows:
    """A private copy, as doubles. A table's cell is what its encoder gave, and NaN if it is missing."""

    def __dealloc__(self):
        PyMem_RawFree(self.heap)


cdef inline Rows new_rows(Py_ssize_t count, Py_ssize_t width, Py_ssize_t stored, bint is_sparse):
    """Return room for so many rows, with so many values in all."""
    cdef Rows rows = Rows.__new__(Rows)
    cdef Py_ssize_t numbers = stored + 2 * count
    if is_sparse:
        numbers += stored + count + 1
    if numbers > INLINE_NUMBERS:
        rows.heap = allocate(numbers * sizeof(double))
    rows.count = count
    rows.width = width
    rows.stored = stored
    rows.values = <double*>rows.heap if rows.heap else &rows.inline_numbers[0]
    rows.weights = rows.values + stored
    rows.labels = <int32_t*>(rows.weights + count)
    if is_sparse:
        rows.features = <Py_ssize_t*>(rows.weights + 2 * count)
        rows.bounds = rows.features + stored
    return rows


cdef Rows dense_rows(Py_ssize_t count, Py_ssize_t width):
    """Return room for so many rows, with a value for each feature."""
    return new_rows(count, width, count * width, False)


cdef Rows rows_of_matrix(const Matrix* X, bint may_stay_sparse):
    """Return a matrix's rows, or None if a sparse one's indices are not in range and rising."""
    cdef Py_ssize_t i
    cdef Rows rows = new_rows(X.rows, X.columns, X.stored, X.indptr != NULL)
    rows.is_float32 = X.dtype == Dtype.FLOAT32
    if X.indptr or X.row_step == X.columns * X.column_step:
        convert_values(X.dtype, X.data, X.column_step, X.stored, rows.values)
    else:
        for i in range(X.rows):
            convert_values(X.dtype, X.data + i * X.row_step, X.column_step, X.columns, rows.values + i * X.columns)
    if not X.indptr:
        return rows
    if not copy_indices(X, rows):
        return None
    return rows if may_stay_sparse else made_dense(rows)


cdef bint copy_indices(const Matrix* X, Rows rows) noexcept:
    """Copy a CSR matrix's indices. Return False unless each row's are in range and rising."""
    cdef Py_ssize_t i, entry, previous = 0
    for i in range(X.rows + 1):
        rows.bounds[i] = row_start(X, i)
        if not previous <= rows.bounds[i] <= X.stored:
            return False
        previous = rows.bounds[i]
    for i in range(X.rows):
        previous = -1
        for entry in range(rows.bounds[i], rows.bounds[i + 1]):
            rows.features[entry] = column_at(X, entry)
            if rows.features[entry] <= previous:
                return False
            previous = rows.features[entry]
    return True


cdef Rows made_dense(Rows sparse):
    """Return sparse rows with their zeros."""
    cdef Rows rows = dense_rows(sparse.count, sparse.width)
    cdef Py_ssize_t i, entry
    rows.is_float32 = sparse.is_float32
    memset(rows.values, 0, rows.stored * sizeof(double))
    for i in range(rows.count):
        for entry in range(sparse.bounds[i], sparse.bounds[i + 1]):
            rows.values[i * rows.width + sparse.features[entry]] = sparse.values[entry]
    return rows
