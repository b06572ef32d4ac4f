# Makes views of a dense matrix, and answers questions about their layout.
#
# A block is a rectangle of a matrix that fits in the cache. It is itself a `Matrix`, whose value (i, j) lies at
# data + i * row_step + j * column_step.

from contract cimport Dtype, Matrix, is_column_major


cdef inline Matrix dense_block(
    const Matrix* X, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t column, Py_ssize_t columns
) noexcept nogil:
    """Return a view of `rows` by `columns` values of a dense matrix, starting at (row, column)."""
    cdef Matrix block = X[0]
    block.data += row * X.row_step + column * X.column_step
    block.rows, block.columns = rows, columns
    return block


cdef inline Matrix transposed(Matrix X) noexcept nogil:
    """Return a view of a dense matrix with its rows and columns swapped."""
    X.rows, X.columns, X.row_step, X.column_step = X.columns, X.rows, X.column_step, X.row_step
    return X


cdef inline bint is_contiguous(const Matrix* X, Py_ssize_t itemsize) noexcept nogil:
    """Return whether a dense matrix is items of the given size, row after row, with no gaps."""
    return X.column_step == itemsize and (X.rows == 1 or X.row_step == X.columns * itemsize)


cdef inline bint fills_a_lane(Dtype dtype) noexcept nogil:
    """Return whether values of this type can be loaded into lanes as they are; a `Check` converts int64 later."""
    return dtype in (Dtype.FLOAT64, Dtype.INT64)


cdef inline Py_ssize_t reading_work(const Matrix* block) noexcept nogil:
    """Return the units of work to transpose a dense block if it is column-major, and to pass over it once."""
    return block.rows * block.columns * (1 + is_column_major(block))
