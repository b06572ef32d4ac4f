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
            if j % (VALUES_PER_TICK // LANES) == 0:
                tick(ahead)
            j = min(j, columns - LANES)
            for lane in range(LANES):
                square[lane] = vload(source + (i + lane) * pitch + j)
            vtranspose(square)
            for lane in range(LANES):
                vstore(out + (j + lane) * rows + i, square[lane])
            j += LANES
        i += LANES


cdef inline vec conformed(Rule rule, vec threshold, vec value, vec* errors) noexcept nogil:
    cdef vec nearest = vmax(vmin(vfloor(value) if rule.whole else value, vset(rule.high)), vset(rule.low))
    errors[0] = vor(errors[0], vsub(value, nearest))  # cheaper than comparisons, and NaN sets bits too
    return vselect(vle(value, threshold), vset(0), vset(1)) if rule.binarize else value


cdef inline bint conform(
    const Rule* given, Dtype dtype, const double* source, double* out, Py_ssize_t n, Lookahead* ahead
) noexcept nogil:
    """Copy values, perhaps in place, and say whether they obey the rule. Binarizes them if it says so."""
    cdef Rule rule = given[0]
    # As in NumPy, float32(0.1) does not exceed a threshold of 0.1.
    cdef vec threshold = vset(<float>rule.threshold if dtype == Dtype.FLOAT32 else rule.threshold), errors = vset(0)
    cdef Py_ssize_t i = 0, _
    if source == out and not (rule.checked or rule.binarize):
        i = n
    while i + VALUES_PER_TICK <= n:
        tick(ahead)
        for _ in range(VALUES_PER_TICK // LANES):
            vstore(out + i, conformed(rule, threshold, vload(source + i), &errors))
            i += LANES
    while i < n:
        vstore(out + i, conformed(rule, threshold, vload_tail(source + i, vtail_of(min(LANES, n - i))), &errors))
        i += LANES
    vstore(out + i, vset(0))  # a row's last vector may run past the block
    return not rule.checked or vall(vle(vabs(errors), vset(0)))


cdef inline bint read_block(Matrix block, const Rule* rule, const Workspace* work, Lookahead* ahead) noexcept nogil:
    """Put the block in `work.values`, row after row. False if a value breaks the rule."""
    cdef const double* source = work.values
    cdef Matrix flipped
    if not is_column_major(&block):
        if block.dtype == Dtype.FLOAT64 and is_contiguous(&block, sizeof(double)):
            source = <const double*>block.data
        else:
            widen(&block, work.values)
    elif block.dtype == Dtype.FLOAT64 and block.row_step == sizeof(double):
        transpose(<const double*>block.data, block.column_step // 8, block.columns, block.rows, work.values, ahead)
    else:
        flipped = transposed(block)
        widen(&flipped, work.spare)
        transpose(work.spare, block.rows, block.columns, block.rows, work.values, ahead)
    return conform(rule, block.dtype, source, work.values, block.rows * block.columns, ahead)


cdef inline bint is_contiguous(const Matrix* X, Py_ssize_t itemsize) noexcept nogil:
    return X.column_step == itemsize and (X.rows == 1 or X.row_step == X.columns * itemsize)


cdef inline Py_ssize_t reading_ticks(const Matrix* block, const Rule* rule) noexcept nogil:
    return block.rows * block.columns // VALUES_PER_TICK * (rule.checked + is_column_major(block))
