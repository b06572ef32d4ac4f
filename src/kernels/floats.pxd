# Arithmetic on short runs of floats, for boosting.
#
# `lanes` is a constant of at most FLOAT_LANES. Each function reads all its inputs before it writes, which lets the
# compiler use one vector for the run. No sum depends on the vector's width, so all instruction sets give the same bits.

from contract cimport FLOAT_LANES


cdef inline void add_floats(float* target, const float* source, int lanes) noexcept nogil:
    """Add one run to another."""
    cdef float sums[FLOAT_LANES]
    cdef int i
    for i in range(lanes):
        sums[i] = target[i] + source[i]
    for i in range(lanes):
        target[i] = sums[i]


cdef inline void add_row(float* target, const float* source, Py_ssize_t pitch, int lanes) noexcept nogil:
    """Add `pitch` floats, which are a whole number of runs, to as many others."""
    cdef Py_ssize_t run
    for run in range(pitch // lanes):
        add_floats(target + run * lanes, source + run * lanes, lanes)


cdef inline float sum_of(const float* run, int lanes) noexcept nogil:
    """Return the sum of a run of 4 or 8."""
    if lanes == 4:
        return (run[0] + run[2]) + (run[1] + run[3])
    return ((run[0] + run[4]) + (run[2] + run[6])) + ((run[1] + run[5]) + (run[3] + run[7]))


cdef inline float within(float value, float least, float most) noexcept nogil:
    """Return the nearest number in a range."""
    value = value if value > least else least
    return value if value < most else most
