# Finds where category codes stand in a table that holds the codes of one feature after another's.

from libc.stdint cimport int32_t

from contract cimport Slots


cdef inline bint find_slots(const Slots* slots, const double* codes, Py_ssize_t n, int32_t* out) noexcept nogil:
    """The slots of a dense row. False if a code is not accepted."""
    cdef vmask accepted = vle(vset(0), vset(0))
    cdef vec code, slot
    cdef Py_ssize_t j = 0
    while j < n:
        code = vload(codes + j)
        accepted = vand(accepted, vle(code, vload(slots.last_accepted + j)))
        slot = vadd(vload(slots.first + j), code)
        vstore_int(out + j, vselect(vle(code, vload(slots.last_code + j)), slot, vset(slots.blank)))
        j += LANES
    return vall(accepted)


cdef inline Py_ssize_t swap_slots(
    const Slots* slots, double* codes, int32_t* index, Py_ssize_t n, Py_ssize_t pinned
) noexcept nogil:
    """Turn sparse codes into linear entries: +1 for each code's slot, and -1 for the slot of the 0 that it replaces.

    Returns the number of entries, or -1 if a code is not accepted.
    """
    cdef Py_ssize_t length = n, i, j
    for i in range(n):
        j = index[i]
        if codes[i] > slots.last_accepted[j]:
            return -1
        index[i] = <int32_t>(slots.first[j] + codes[i] if codes[i] <= slots.last_code[j] else slots.blank)
        codes[i] = 1
        if i >= pinned:
            index[length], codes[length] = <int32_t>slots.first[j], -1
            length += 1
    return length
