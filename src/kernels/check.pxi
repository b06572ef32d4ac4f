# Applies a `Rule` to vectors on their way in. A value is read once, and what is used is what was checked,
# so another thread that writes to the input cannot slip a bad code past the check.

from contract cimport Dtype, Rule


cdef struct Check:
    bint checked, whole, binarize
    bint from_int64  # the lanes hold int64 until `conform_vectors` converts them
    vec low, high, threshold, errors


cdef inline Check check_for(const Rule* rule, Dtype dtype) noexcept nogil:
    cdef Check check
    check.checked, check.binarize, check.from_int64 = rule.checked, rule.binarize, False
    check.whole = rule.whole and dtype in (Dtype.FLOAT64, Dtype.FLOAT32)
    check.low, check.high, check.errors = vset(rule.low), vset(rule.high), vset(0)
    # As in NumPy, float32(0.1) does not exceed a threshold of 0.1.
    check.threshold = vset(<float>rule.threshold if dtype == Dtype.FLOAT32 else rule.threshold)
    return check


cdef inline void note_error(Check* check, vec value, vec rounded) noexcept nogil:
    """Cheaper than comparisons, and NaN sets bits too."""
    check.errors = vor(check.errors, vsub(value, vmax(vmin(rounded, check.high), check.low)))


cdef inline void conform_vectors(Check* check, vec* values, int n) noexcept nogil:
    """Several at once share the branches."""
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
    conform_vectors(check, &value, 1)
    return value


cdef inline bint has_passed(const Check* check) noexcept nogil:
    return vall(vle(vabs(check.errors), vset(0)))


cdef inline vec load_some(const double* source, Py_ssize_t n) noexcept nogil:
    """At most n values. Further lanes hold zeros, which every rule accepts."""
    return vload(source) if n >= LANES else vload_tail(source, vtail_of(n)) if n > 0 else vset(0)


cdef inline bint conform(Check check, const double* source, double* out, Py_ssize_t n) noexcept nogil:
    """Copy values as doubles, perhaps in place, and say whether they obey the rule. Writes whole vectors."""
    cdef Py_ssize_t i = n if source == out and not (check.checked or check.binarize or check.from_int64) else 0
    while i < n:
        vstore(out + i, conformed(&check, load_some(source + i, n - i)))
        i += LANES
    return has_passed(&check)
