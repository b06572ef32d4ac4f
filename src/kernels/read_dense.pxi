# Gives a cache-sized block of any dense matrix in lanes of 8 bytes, row after row.

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from contract cimport Dtype, Matrix, Workspace, is_column_major

ctypedef fused number:
    double
    float
    int64_t
    int32_t
    int16_t
    int8_t
    uint64_t
    uint32_t
    uint16_t
    uint8_t


cdef inline void widen_typed(const number* source, const Matrix* X, double* out) noexcept nogil:
    cdef Py_ssize_t rows = X.rows, columns = X.columns, step = X.column_step, _, j
    if X.row_step == columns * step:
        rows, columns = 1, rows * columns
    for _ in range(rows):
        if step == sizeof(number):
            for j in range(columns):
                out[j] = <double>source[j]
        else:
            for j in range(columns):
                out[j] = <double>(<const number*>(<const char*>source + j * step))[0]
        source = <const number*>(<const char*>source + X.row_step)
        out += columns


cdef void widen(const Matrix* X, double* out) noexcept nogil:
    """Copy X to `out`, row after row."""
    if X.dtype == Dtype.FLOAT64:
        widen_typed[double](<const double*>X.data, X, out)
    elif X.dtype == Dtype.FLOAT32:
        widen_typed[float](<const float*>X.data, X, out)
    elif X.dtype == Dtype.INT64:
        widen_typed[int64_t](<const int64_t*>X.data, X, out)
    elif X.dtype == Dtype.INT32:
        widen_typed[int32_t](<const int32_t*>X.data, X, out)
    elif X.dtype == Dtype.INT16:
        widen_typed[int16_t](<const int16_t*>X.data, X, out)
    elif X.dtype == Dtype.INT8:
        widen_typed[int8_t](<const int8_t*>X.data, X, out)
    elif X.dtype == Dtype.UINT64:
        widen_typed[uint64_t](<const uint64_t*>X.data, X, out)
    elif X.dtype == Dtype.UINT32:
        widen_typed[uint32_t](<const uint32_t*>X.data, X, out)
    elif X.dtype == Dtype.UINT16:
        widen_typed[uint16_t](<const uint16_t*>X.data, X, out)
    else:
        widen_typed[uint8_t](<const uint8_t*>X.data, X, out)


cdef void transpose(
    const double* source, Py_ssize_t pitch, Py_ssize_t rows, Py_ssize_t columns, double* out, Lookahead* ahead
) noexcept nogil:
    """out[j * rows + i] = source[i * pitch + j]"""
    cdef vec square[LANES]
    cdef Py_ssize_t i = 0, j, lane
    if rows < LANES or columns < LANES:
        for j in range(columns):
            for i in range(rows):
                out[j * rows + i] = source[i * pitch + j]
        return
    while i < rows:
        i, j = min(i, rows - LANES), 0  # the last square overlaps the one before
        while j < columns:
            j = min(j, columns - LANES)
            tick(ahead, LANES * LANES)
            for lane in range(LANES):
                square[lane] = vload(source + (i + lane) * pitch + j)
            vtranspose(square)
            for lane in range(LANES):
                vstore(out + (j + lane) * rows + i, square[lane])
            j += LANES
        i += LANES


cdef inline bint fills_a_lane(Dtype dtype) noexcept nogil:
    """Then it needs no pass to widen it, as a `Check` can convert int64."""
    return dtype in (Dtype.FLOAT64, Dtype.INT64)


cdef inline const double* as_rows(Matrix block, Check* check, const Workspace* work, Lookahead* ahead) noexcept nogil:
    """Contiguous rows, in place or in `work.values`. They may still be int64, so read them through the check."""
    cdef bint by_column = is_column_major(&block)
    cdef bint as_it_is = fills_a_lane(block.dtype) and (block.row_step == 8 if by_column else is_contiguous(&block, 8))
    cdef Matrix flipped
    check.from_int64 = as_it_is and block.dtype == Dtype.INT64
    if not by_column:
        if as_it_is:
            return <const double*>block.data
        widen(&block, work.values)
    elif as_it_is:
        transpose(<const double*>block.data, block.column_step // 8, block.columns, block.rows, work.values, ahead)
    else:
        flipped = transposed(block)
        widen(&flipped, work.spare)
        transpose(work.spare, block.rows, block.columns, block.rows, work.values, ahead)
    return work.values


cdef inline bint is_contiguous(const Matrix* X, Py_ssize_t itemsize) noexcept nogil:
    return X.column_step == itemsize and (X.rows == 1 or X.row_step == X.columns * itemsize)


cdef inline Py_ssize_t reading_work(const Matrix* block) noexcept nogil:
    """Of `as_rows` and one more pass."""
    return block.rows * block.columns * (1 + is_column_major(block))
