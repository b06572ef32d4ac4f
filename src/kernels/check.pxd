# Applies a `Rule` to vectors as they are read. To conform a value is to convert it to a double, check it and binarize
# it, each where needed. A `Check` holds the rule as vectors, and collects errors without a branch on the values.
#
# A value is read once, and what is used is what was checked. So another thread that writes to the input cannot slip a
# bad code past the check.

from contract cimport Dtype, Rule
from vector cimport (
    LANES, load_some, vabs, vall, vec, vfloor, vfrom_int64, vle, vmax, vmin, vor, vselect, vset, vstore, vsub,
)


cdef struct Check:
    bint checked, whole, binarize
    bint from_int64  # The lanes hold int64 until `conform_vectors` converts them.
    vec low, high, threshold, errors


cdef inline Check check_for(const Rule* rule, Dtype dtype) noexcept nogil:
    """Return a check, with no errors yet, that applies a rule to values of the given type."""
    cdef Check check
    check.checked, check.binarize, check.from_int64 = rule.checked, rule.binarize, False
    check.whole = rule.whole and dtype in (Dtype.FLOAT64, Dtype.FLOAT32)
    check.low, check.high, check.errors = vset(rule.low), vset(rule.high), vset(0)
    # As in NumPy, float32(0.1) does not exceed a threshold of 0.1.
    check.threshold = vset(<float>rule.threshold if dtype == Dtype.FLOAT32 else rule.threshold)
    return check


cdef inline void note_error(Check* check, vec value, vec rounded) noexcept nogil:
    """Record an error in each lane where `value` is NaN, is out of range or differs from `rounded`."""
    # This is cheaper than comparisons: the difference is zero only for a good value, and NaN sets bits too.
    check.errors = vor(check.errors, vsub(value, vmax(vmin(rounded, check.high), check.low)))


cdef inline void conform_vectors(Check* check, vec* values, int n) noexcept nogil:
    """Convert, check and binarize n vectors in place, testing the rule's flags once for all of them."""
    cdef int i
    if check.from_int64:
        for i in range(n):
            values[i] = vfrom_int64(values[i])
    if check.checked and check.whole:
        for i in range(n):
            note_error(check, values[i], vfloor(values[i]))
    elif check.checked:
        for i in range(n):
            note_error(check, values[i], values[i])
    if check.binarize:
        for i in range(n):
            values[i] = vselect(vle(values[i], check.threshold), vset(0), vset(1))


cdef inline vec conformed(Check* check, vec value) noexcept nogil:
    """Return one vector after converting, checking and binarizing it."""
    conform_vectors(check, &value, 1)
    return value


cdef inline bint has_passed(const Check* check) noexcept nogil:
    """Return whether every value that the check has seen obeys its rule."""
    return vall(vle(vabs(check.errors), vset(0)))


cdef inline bint conform(Check check, const double* source, double* out, Py_ssize_t n) noexcept nogil:
    """Convert, check and binarize n values, and return whether they obey the rule.

    `out` may be `source`, and needs room for a whole last vector.
    """
    cdef Py_ssize_t i = 0
    if source != out or check.checked or check.binarize or check.from_int64:
        while i < n:
            vstore(out + i, conformed(&check, load_some(source + i, n - i)))
            i += LANES
    return has_passed(&check)
