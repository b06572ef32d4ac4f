# Counts unweighted codes under CODE_LIMIT a vector at a time, where other codes are counted one by one.
#
# A double serves as eight counters, the digits of a number in base 64, so counting a code is adding 64^code.
# A record's first two planes are such counters, for the codes under 8 and for the rest. The double after the record's
# weight is the number of rows in them. Before a digit can carry, the counters are drained into the planes that follow,
# one for each code. All of this is exact.

from contract cimport CODE_LIMIT, CODE_PLANES, WIDEST
from vector cimport (
    LANES, vadd, vec, vexponent_bias, vfloor, vfma, vfnma, vle, vload, vmul, vpow2, vselect, vset, vstore, vsub,
)


cdef enum:
    DIGITS = 8
    DIGIT_BITS = 6
    BASE = 1 << DIGIT_BITS
    COUNTER_PLANES = CODE_PLANES - CODE_LIMIT


cdef inline vec base_to_the(vec power) noexcept nogil:
    """Return BASE^power for a whole power."""
    return vpow2(vfma(power, vset(DIGIT_BITS), vexponent_bias()))


cdef inline void add_small_codes(double* cell, Py_ssize_t pitch, vec codes) noexcept nogil:
    """Count one code for each of LANES neighbouring features, whose counters start at `cell`."""
    cdef vec ones = base_to_the(codes)
    cdef vec low = vselect(vle(codes, vset(DIGITS - 1)), ones, vset(0))
    vstore(cell, vadd(vload(cell), low))
    vstore(cell + pitch, vadd(vload(cell + pitch), vsub(ones, low)))


cdef inline bint note_row(double* record) noexcept nogil:
    """Note that a record's counters hold one more row, and return whether they must now be drained."""
    record[1] += 1
    return record[1] == BASE - 1


cdef inline void drain_counters(double* record, Py_ssize_t pitch) noexcept nogil:
    """Add the digits of a record's counters to its planes of counts, and reset the counters to zero."""
    cdef double* cell = record + WIDEST
    cdef double* count
    cdef vec digits, higher
    cdef int plane, _
    while cell < record + WIDEST + pitch:
        count = cell + COUNTER_PLANES * pitch
        for plane in range(COUNTER_PLANES):
            digits = vmul(vload(cell + plane * pitch), base_to_the(vset(-plane * DIGITS)))
            vstore(cell + plane * pitch, vset(0))
            for _ in range(DIGITS):
                higher = vfloor(vmul(digits, vset(1.0 / <double>BASE)))
                vstore(count, vadd(vload(count), vfnma(higher, vset(BASE), digits)))
                digits, count = higher, count + pitch
        cell += LANES
    record[1] = 0
