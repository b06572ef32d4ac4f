# Finds where category codes stand in a table that holds the codes of one feature after another's.

from libc.stdint cimport int32_t

from contract cimport Matrix, Rule, Slots, Workspace


cdef bint find_slots(
    Slots slots, const Rule* rule, Matrix block, const Workspace* work, Lookahead* ahead
) noexcept nogil:
    """Fill `work.index` with the slots of dense rows. False for a value that is no accepted code."""
    cdef Check check = check_for(rule, block.dtype)
    cdef const double* codes = as_rows(block, &check, work, ahead)
    cdef vmask accepted = vle(vset(0), vset(0)), is_known
    cdef vec code
    cdef int32_t* out = work.index
    cdef Py_ssize_t n = block.rows * block.columns, step = LANES, i = 0, j = 0
    while step > block.columns:
        step -= block.columns
    while i < n:
        code = conformed(&check, load_some(codes + i, n - i))
        accepted = vand(accepted, vle(code, vload(slots.last_accepted + j)))
        is_known = vand(vle(vset(0), code), vle(code, vload(slots.last_code + j)))
        vstore_int(out + i, vselect(is_known, vadd(vload(slots.first + j), code), vset(slots.blank)))
        i, j = i + LANES, j + step - (block.columns if j + step >= block.columns else 0)
    return vall(accepted) and has_passed(&check)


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
