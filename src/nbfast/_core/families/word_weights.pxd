# The weights of the three models of counts, which matrices and texts share.
#
# With n a feature's count in a class, T the sum of the class's counts, N its rows, a the smoothing and A its sum:
#
#   multinomial    log(n + a) - log(T + A)
#   complement     log(the others' T + A) - log(the others' n + a)
#   Bernoulli      log((n + a) / (N - n + a)) if the feature is there, and log((N - n + a) / (N + 2a)) in any case

cdef enum Method:
    MULTINOMIAL, COMPLEMENT, BERNOULLI
    CORRECTED, COMPACT  # for texts only


cdef inline Method method_named(str name) except *:
    """Return the method that has a name."""
    return <Method><int>("multinomial", "complement", "bernoulli", "corrected", "compact").index(name)


cdef inline double above_zero(double alpha) noexcept nogil:
    """Return a smoothing, or what stands in for one of zero where a weight would be infinite."""
    return max(alpha, 1e-300)


cdef inline void smooth(
    Method method, const double* counts, Py_ssize_t step, Py_ssize_t n, double alpha, double* out
) noexcept nogil:
    """Set what a method takes the logarithm of, for n classes' counts or totals: their own, or all the others'."""
    cdef double running = alpha
    cdef Py_ssize_t c
    if method != COMPLEMENT:
        for c in range(n):
            out[c] = counts[c * step] + alpha
        return
    for c in range(n):  # it only adds, as taking a count from a total that it dominates loses the others' digits
        out[c] = running
        running += counts[c * step]
    running = 0
    for c in range(n - 1, -1, -1):
        out[c] += running
        running += counts[c * step]


cdef inline double flag_odds(double count, double rows, double alpha) noexcept nogil:
    """Return the odds that a class's row has a feature."""
    return (count + alpha) / (max(rows - count, 0.0) + alpha)


cdef inline double absent_share(double count, double rows, double alpha) noexcept nogil:
    """Return the probability that a class's row lacks a feature. 1 less that of having it would lose the small ones."""
    return (max(rows - count, 0.0) + alpha) / (rows + 2 * alpha)
