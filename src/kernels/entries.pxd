# Tests and rewrites the entries of a sparse row.
#
# An entry is a pair (index[i], values[i]). Its index is a feature or, after `swap_slots`, a slot: the row of a look-up
# table that belongs to one code of one feature.

from libc.stdint cimport int32_t, int64_t

from contract cimport Slots


cdef inline bint is_increasing(const int32_t* index, Py_ssize_t n) noexcept nogil:
    """Return whether n indices are strictly increasing, which rules out repeats."""
    cdef int descents = 0
    cdef Py_ssize_t i
    for i in range(1, n):
        descents |= index[i] <= index[i - 1]
    return not descents


cdef inline Py_ssize_t drop_zeros(double* values, int32_t* index, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
    """Remove the entries whose value is zero from position `first` on, and return how many of the n are left."""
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


cdef inline Py_ssize_t swap_slots(
    const Slots* slots, double* codes, int32_t* index, Py_ssize_t n, Py_ssize_t always_scored_count
) noexcept nogil:
    """Turn sparse codes into linear entries. Return the number of entries, or -1 if a code is not accepted.

    Each code gives +1 for its slot and, unless its feature is always scored, -1 for the slot of the 0 it replaces.
    """
    cdef Py_ssize_t length = n, i, j
    for i in range(n):
        j = index[i]
        if codes[i] > slots.last_accepted[j]:
            return -1
        index[i] = <int32_t>(slots.first[j] + codes[i] if codes[i] <= slots.last_code[j] else slots.blank)
        codes[i] = 1
        if i >= always_scored_count:
            index[length], codes[length] = <int32_t>slots.first[j], -1
            length += 1
    return length
