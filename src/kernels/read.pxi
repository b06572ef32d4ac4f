# Reads input of any type and layout into lanes of 8 bytes: dense blocks, their codes as slots, and rows of CSR.
#
# To widen is to convert to doubles. A look-up table holds the codes of one feature after another's, and a slot is one
# of its rows: the slot of (j, code) is first[j] + code.

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from blocks cimport dense_block, fills_a_lane, is_contiguous, transposed
from check cimport Check, check_for, conform, conform_vectors, conformed, has_passed
from contract cimport Dtype, Matrix, Rule, Slots, Workspace, add_up_repeats, is_column_major, row_start
from entries cimport drop_zeros, is_increasing
from lookahead cimport Lookahead, prefetch_span, tick
from read_panel cimport Source
from terms cimport CHAINS
from vector cimport (
    LANES, load_some, vadd, vall, vand, vec, vle, vload, vmask, vmax, vselect, vset, vstore, vstore_int, vsub,
    vtranspose,
)

# This file uses nothing from other .pxi files.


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

ctypedef fused position:
    int32_t
    int64_t


cdef inline void widen_typed(const number* source, const Matrix* X, double* out) noexcept nogil:
    """Copy a dense matrix of one C type to `out` as doubles, row after row."""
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
    """Copy a dense matrix of any type to `out` as doubles, row after row."""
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
    """Transpose a matrix of lanes, so that out[j * rows + i] = source[i * pitch + j]."""
    cdef vec square[LANES]
    cdef Py_ssize_t i = 0, j, lane
    if rows < LANES or columns < LANES:
        for j in range(columns):
            for i in range(rows):
                out[j * rows + i] = source[i * pitch + j]
        return
    while i < rows:
        i, j = min(i, rows - LANES), 0  # The last square overlaps the one before.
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


cdef inline const double* as_rows(Matrix block, Check* check, const Workspace* work, Lookahead* ahead) noexcept nogil:
    """Return a block as contiguous rows, in place or in `work.values`. Read them through `check`, for int64."""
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
        widen(&flipped, work.temporary)
        transpose(work.temporary, block.rows, block.columns, block.rows, work.values, ahead)
    return work.values


cdef inline Source source_of(Matrix block, Check* check, const Workspace* work) noexcept nogil:
    """Return a block as runs of lanes, in place or in `work.temporary`. Read them through `check`, for int64."""
    cdef bint by_column = is_column_major(&block)
    if by_column:
        block = transposed(block)
    if fills_a_lane(block.dtype) and block.column_step == 8:
        check.from_int64 = block.dtype == Dtype.INT64
        return Source(x=<const double*>block.data, pitch=block.row_step // 8, by_column=by_column)
    widen(&block, work.temporary)
    return Source(x=work.temporary, pitch=block.columns, by_column=by_column)


cdef inline vec store_slots(const Slots* slots, Py_ssize_t j, vec code, int32_t* out) noexcept nogil:
    """Store the slots of the codes of features from j on. Return how far each code lies above the last accepted one."""
    cdef vmask is_known = vand(vle(vset(0), code), vle(code, vload(slots.last_code + j)))
    vstore_int(out, vselect(is_known, vadd(vload(slots.first + j), code), vset(slots.blank)))
    return vsub(code, vload(slots.last_accepted + j))


cdef bint find_slots(
    Slots slots, const Rule* rule, Matrix block, const Workspace* work, Lookahead* ahead
) noexcept nogil:
    """Fill `work.index` with the slots of a dense block's codes. Return False if a value is not an accepted code."""
    cdef Check check = check_for(rule, block.dtype)
    cdef const double* codes = as_rows(block, &check, work, ahead)
    cdef vec values[CHAINS]
    cdef vec excess = vset(0)
    cdef Py_ssize_t n = block.rows * block.columns, i = 0, j = 0, step = (CHAINS * LANES) % block.columns
    cdef int32_t* out = work.index
    cdef int chain
    while i + CHAINS * LANES <= n:
        for chain in range(CHAINS):
            values[chain] = vload(codes + i + chain * LANES)
        conform_vectors(&check, values, CHAINS)
        for chain in range(CHAINS):
            excess = vmax(excess, store_slots(&slots, j + chain * LANES, values[chain], out + i + chain * LANES))
        i, j = i + CHAINS * LANES, j + step - (block.columns if j + step >= block.columns else 0)
    while i < n:
        excess = vmax(excess, store_slots(&slots, j, conformed(&check, load_some(codes + i, n - i)), out + i))
        i, j = i + LANES, j + LANES
    return vall(vle(excess, vset(0))) and has_passed(&check)


cdef inline bint copy_indices(const position* source, Py_ssize_t n, Py_ssize_t columns, int32_t* out) noexcept nogil:
    """Copy n column indices to `out` as int32, and return whether all of them are in range."""
    cdef int outside = 0
    cdef position column, last = <position>(columns - 1)
    cdef Py_ssize_t i
    for i in range(n):
        column = source[i]
        outside |= (column < 0) | (column > last)
        out[i] = <int32_t>column
    return not outside


cdef Py_ssize_t read_entries(
    const Matrix* X, Py_ssize_t row, const Rule* rule, const int32_t* always_scored, Py_ssize_t always_scored_count,
    const Workspace* work,
) noexcept nogil:
    """Copy a CSR row to `work.index` and `work.values`. Return the number of entries, or -1 for bad input.

    The always-scored features come first, and no other entry is zero. An index repeats only under a linear rule.
    """
    cdef Py_ssize_t begin = row_start(X, row), end = row_start(X, row + 1), n
    cdef Py_ssize_t index_size = 8 if X.wide_indices else 4
    cdef Matrix stored
    cdef bint inside
    if not 0 <= begin <= end <= X.stored or always_scored_count + end - begin > work.length:
        return -1
    n = end - begin
    cdef int32_t* stored_index = work.index + always_scored_count
    if X.wide_indices:
        inside = copy_indices[int64_t](<const int64_t*>X.indices + begin, n, X.columns, stored_index)
    else:
        inside = copy_indices[int32_t](<const int32_t*>X.indices + begin, n, X.columns, stored_index)
    if not inside:
        return -1
    stored = dense_block(X, 0, 1, begin, n)
    widen(&stored, work.values + always_scored_count)
    prefetch_span(X.data + end * X.column_step, min(n, X.stored - end) * X.column_step)
    prefetch_span(<const char*>X.indices + end * index_size, min(n, X.stored - end) * index_size)
    if always_scored_count:
        memcpy(work.index, always_scored, always_scored_count * sizeof(int32_t))
        memset(work.values, 0, always_scored_count * sizeof(double))
        n += always_scored_count
    cdef Check check = check_for(rule, X.dtype), apart = check
    # Under a linear rule, repeats may stay apart if they are too small for their sum to overflow.
    apart.high = vset(min(rule.high, 1e290))
    cdef bint is_plain = rule.linear and X.dtype != Dtype.BOOL and not always_scored_count
    if not (is_plain and conform(apart, work.values, work.values, n)):
        if not is_increasing(work.index, n):
            n = add_up_repeats(work.index, work.values, n, <int32_t*>work.temporary, X.dtype == Dtype.BOOL)
        if not conform(check, work.values, work.values, n):
            return -1
    return drop_zeros(work.values, work.index, always_scored_count, n)
