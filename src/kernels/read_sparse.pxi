# Copies one row of a CSR matrix as checked (index, value) entries, with no value zero.
# Each index comes once, except under a linear rule.

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from contract cimport Dtype, Matrix, Rule, Workspace, add_up_repeats, row_start

ctypedef fused position:
    int32_t
    int64_t


cdef inline bint copy_indices(const position* source, Py_ssize_t n, Py_ssize_t columns, int32_t* out) noexcept nogil:
    cdef int outside = 0
    cdef position column, last = <position>(columns - 1)
    cdef Py_ssize_t i
    for i in range(n):
        column = source[i]
        outside |= (column < 0) | (column > last)
        out[i] = <int32_t>column
    return not outside


cdef inline bint is_increasing(const int32_t* index, Py_ssize_t n) noexcept nogil:
    cdef int descents = 0
    cdef Py_ssize_t i
    for i in range(1, n):
        descents |= index[i] <= index[i - 1]
    return not descents


cdef inline Py_ssize_t drop_zeros(double* values, int32_t* index, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t kept = first, i
    cdef double value
    cdef int64_t zeros = 0
    for i in range(first, n):
        zeros += values[i] == 0
    if not zeros:
        return n
    for i in range(first, n):
        value = values[i]
        index[kept], values[kept] = index[i], value
        kept += value != 0
    return kept


cdef Py_ssize_t read_entries(
    const Matrix* X, Py_ssize_t row, const Rule* rule, const int32_t* pinned, Py_ssize_t pinned_count,
    const Workspace* work,
) noexcept nogil:
    """Fill `work.index` and `work.values`, beginning with the pinned features. Their number, or -1 for bad input."""
    cdef Py_ssize_t begin = row_start(X, row), end = row_start(X, row + 1), n
    cdef Py_ssize_t index_size = 8 if X.wide_indices else 4
    cdef Matrix stored
    cdef bint inside
    if not 0 <= begin <= end <= X.stored or pinned_count + end - begin > work.length:
        return -1
    n = end - begin
    if X.wide_indices:
        inside = copy_indices[int64_t](<const int64_t*>X.indices + begin, n, X.columns, work.index + pinned_count)
    else:
        inside = copy_indices[int32_t](<const int32_t*>X.indices + begin, n, X.columns, work.index + pinned_count)
    if not inside:
        return -1
    stored = dense_block(X, 0, 1, begin, n)
    widen(&stored, work.values + pinned_count)
    prefetch_span(X.data + end * X.column_step, min(n, X.stored - end) * X.column_step)
    prefetch_span(<const char*>X.indices + end * index_size, min(n, X.stored - end) * index_size)
    if pinned_count:
        memcpy(work.index, pinned, pinned_count * sizeof(int32_t))
        memset(work.values, 0, pinned_count * sizeof(double))
        n += pinned_count
    cdef Check check = check_for(rule, X.dtype), apart = check
    apart.high = vset(min(rule.high, 1e290))  # so that no sum of repeats would have broken the rule
    cdef bint is_plain = rule.linear and X.dtype != Dtype.BOOL and not pinned_count
    if not (is_plain and conform(apart, work.values, work.values, n)):
        if not is_increasing(work.index, n):
            n = add_up_repeats(work.index, work.values, n, <int32_t*>work.spare, X.dtype == Dtype.BOOL)
        if not conform(check, work.values, work.values, n):
            return -1
    return drop_zeros(work.values, work.index, pinned_count, n)
