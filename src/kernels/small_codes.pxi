# Counts unweighted codes under CODE_LIMIT a vector at a time, where `add_at` takes them one by one.
#
# A double is a row of eight counters, the digits of a number in base 64, so counting a code is adding 64^code.
# A record's first two planes are such counters, for the codes under 8 and the rest. Before a digit can carry, they are
# emptied into the planes that follow, one for each code. All of this is exact.

from contract cimport CODE_LIMIT, CODE_PLANES, WIDEST, Tally


cdef enum:
    DIGITS = 8
    DIGIT_BITS = 6
    BASE = 1 << DIGIT_BITS
    COUNTER_PLANES = CODE_PLANES - CODE_LIMIT


cdef inline vec base_to_the(vec power) noexcept nogil:
    return vpow2(vfma(power, vset(DIGIT_BITS), vexponent_bias()))


cdef inline void add_small_codes(double* cell, Py_ssize_t pitch, vec codes) noexcept nogil:
    cdef vec ones = base_to_the(codes)
    cdef vec low = vselect(vle(codes, vset(DIGITS - 1)), ones, vset(0))
    vstore(cell, vadd(vload(cell), low))
    vstore(cell + pitch, vadd(vload(cell + pitch), vsub(ones, low)))


cdef void empty_counters(double* record, Py_ssize_t pitch) noexcept nogil:
    cdef double* cell = record + WIDEST
    cdef double* count
    cdef vec digits, higher
    cdef int plane, digit
    while cell < record + WIDEST + pitch:
        count = cell + COUNTER_PLANES * pitch
        for plane in range(COUNTER_PLANES):
            digits = vmul(vload(cell + plane * pitch), base_to_the(vset(-plane * DIGITS)))
            vstore(cell + plane * pitch, vset(0))
            for digit in range(DIGITS):
                higher = vfloor(vmul(digits, vset(1.0 / <double>BASE)))
                vstore(count, vadd(vload(count), vfnma(higher, vset(BASE), digits)))
                digits, count = higher, count + pitch
        cell += LANES
    record[1] = 0


cdef inline void end_small_codes(double* record, Py_ssize_t pitch) noexcept nogil:
    """After each row. The double after a record's weight is the number of rows in its counters."""
    record[1] += 1
    if record[1] == BASE - 1:
        empty_counters(record, pitch)


cdef void empty_all_counters(const Tally* tally) noexcept nogil:
    cdef Py_ssize_t label
    for label in range(tally.first_class, tally.end_class):
        empty_counters(tally.records + label * tally.record_length, tally.pitch)
