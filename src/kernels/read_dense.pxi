# Copies a cache-sized block of any dense matrix into float64, in the order that a kernel wants, and checks it.
# Kernels see only this copy, so another thread that writes to the input cannot slip a bad code past the check.

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from contract cimport Dtype, Matrix, Rule, Workspace, is_column_major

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
    const double* source, Py_ssize_t pitch, Py_ssize_t rows, Py_ssize_t columns, double* out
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
            for lane in range(LANES):
                square[lane] = vload(source + (i + lane) * pitch + j)
            vtranspose(square)
            for lane in range(LANES):
                vstore(out + (j + lane) * rows + i, square[lane])
            j += LANES
        i += LANES


cdef inline bint conform(const Rule* rule, Dtype dtype, double* x, Py_ssize_t n) noexcept nogil:
    """Whether the values obey the rule. Binarizes them if it says so, and zeroes one vector past them."""
    cdef vec low = vset(rule.low), high = vset(rule.high), value
    # As in NumPy, float32(0.1) does not exceed a threshold of 0.1.
    cdef vec threshold = vset(<float>rule.threshold if dtype == Dtype.FLOAT32 else rule.threshold)
    cdef bint whole = rule.whole, binarize = rule.binarize
    cdef vec errors = vset(0), nearest
    cdef Py_ssize_t i = 0
    vstore(x + n, vset(0))
    if not rule.checked:
        return True
    while i < n:
        value = vload(x + i)
        nearest = vmax(vmin(vfloor(value) if whole else value, high), low)
        errors = vor(errors, vsub(value, nearest))  # cheaper than comparisons, and NaN sets bits too
        if binarize:
            vstore(x + i, vselect(vle(value, threshold), vset(0), vset(1)))
        i += LANES
    return vall(vle(vabs(errors), vset(0)))


cdef inline Matrix dense_block(
    const Matrix* X, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t column, Py_ssize_t columns
) noexcept nogil:
    cdef Matrix block = X[0]
    block.data += row * X.row_step + column * X.column_step
    block.rows, block.columns = rows, columns
    return block


cdef inline Matrix transposed(Matrix X) noexcept nogil:
    X.rows, X.columns, X.row_step, X.column_step = X.columns, X.rows, X.column_step, X.row_step
    return X


cdef inline bint read_block(Matrix block, const Rule* rule, const Workspace* work) noexcept nogil:
    """Put the block in `work.values`, row after row. False if a value breaks the rule."""
    cdef Matrix flipped
    if not is_column_major(&block):
        widen(&block, work.values)
    elif block.dtype == Dtype.FLOAT64 and block.row_step == sizeof(double):
        transpose(<const double*>block.data, block.column_step // 8, block.columns, block.rows, work.values)
    else:
        flipped = transposed(block)
        widen(&flipped, work.spare)
        transpose(work.spare, block.rows, block.columns, block.rows, work.values)
    return conform(rule, block.dtype, work.values, block.rows * block.columns)
