# Rescores the rare row whose sums are doubtful: they overflowed, or are so large that rounding could hide what
# separates the best classes.
#
# The lead of class c over a rival is score[c] - score[rival]. It is summed term by term, so equal terms cancel exactly.
# A contender is a class whose score is near enough to the best to need this.

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs, isfinite, isnan
from libc.string cimport memcpy

from contract cimport Family, Row, Tables

# This file uses nothing from other .pxi files.


cdef extern from *:
    """
    #define TRUSTED 131072.0 /* Rounding in a score this large moves a probability by about 1e-11. */
    """
    const double TRUSTED


cdef inline double best_of(const double* scores, Py_ssize_t classes, Py_ssize_t step) noexcept nogil:
    """Return the largest of a row's scores, which lie `step` apart, or NaN if any of them is NaN."""
    cdef double best = -INFINITY
    cdef bint broken = False
    cdef Py_ssize_t c
    for c in range(classes):
        broken |= isnan(scores[c * step])
        best = max(best, scores[c * step])
    return INFINITY - INFINITY if broken else best


cdef inline bint contends(double score, double best) noexcept nogil:
    """Return whether a class with this score could have more than a negligible probability, despite rounding."""
    return not isfinite(best) or score >= best - 50 - 1e-9 * fabs(best)


cdef bint is_doubtful(const double* scores, Py_ssize_t classes, Py_ssize_t step) noexcept nogil:
    """Return whether a row's best score is not finite, or is too large to trust while another class contends."""
    cdef double best = best_of(scores, classes, step)
    cdef Py_ssize_t contenders = 0, c
    if fabs(best) <= TRUSTED:
        return False
    for c in range(classes):
        contenders += contends(scores[c * step], best)
    return contenders > 1 or not isfinite(best)


cdef bint is_possible(const Tables* tables, const Row* row, Py_ssize_t c) noexcept nogil:
    """Return whether class c gives the row a probability above zero, even if its score overflowed."""
    cdef Py_ssize_t i, at
    if row.start[c] == -INFINITY:
        return False
    for i in range(row.length):
        at = (row.index[i] if row.index else i) * tables.classes + c
        if tables.weights[at] == -INFINITY:
            return False
        # The largest scale stands for a variance of zero.
        if tables.scales and tables.scales[at] == DBL_MAX and row.values[i] != tables.weights[at]:
            return False
    return True


cdef double scaled_lead(
    const Tables* tables, const Row* row, Py_ssize_t c, Py_ssize_t rival, double unit
) noexcept nogil:
    """Return (class c's terms - the rival's terms) * unit^2, where a small unit prevents overflow."""
    cdef const double* weights = tables.weights
    cdef const double* scales = tables.scales
    cdef double total = 0, x, ours, theirs, gap
    cdef Py_ssize_t i, a, b
    for i in range(row.length):
        a = (row.index[i] if row.index else i) * tables.classes + c
        b = a - c + rival
        x = row.values[i] * unit
        if tables.family == Family.LINEAR:
            total += x * unit * (weights[a] - weights[b])
        elif weights[a] != weights[b] or scales[a] != scales[b]:
            ours, theirs = (x - weights[a] * unit) * scales[a], (x - weights[b] * unit) * scales[b]
            # Far out, x - mean rounds the means away. With equal variances they are all that differs.
            gap = (weights[a] - weights[b]) * unit * scales[a] if scales[a] == scales[b] else theirs - ours
            total += gap * (ours + theirs)
    return total


cdef double lead_over(const Tables* tables, const Row* row, Py_ssize_t c, Py_ssize_t rival) noexcept nogil:
    """Return score[c] - score[rival] from the row's terms. The result may be infinite but is never NaN."""
    cdef double unit = 1, lead
    while unit > 0:
        lead = scaled_lead(tables, row, c, rival, unit)
        if isfinite(lead):
            return lead / unit / unit + (row.start[c] - row.start[rival])
        unit *= 2.0 ** -128
    return 0


cdef void refine(const Tables* tables, const Row* row, double* scores, double* leads) noexcept nogil:
    """Replace a row's scores by their differences from a leading class's, or by the prior if no class is possible."""
    cdef Py_ssize_t classes = tables.classes, leader = -1, _, c, top
    cdef double best = best_of(scores, classes, 1)
    for c in range(classes):
        if not contends(scores[c], best):
            leads[c] = scores[c] - best
        elif isfinite(scores[c]) or is_possible(tables, row, c):
            leader, scores[c] = c, INFINITY  # An infinite score marks the class as a contender.
            continue
        else:
            leads[c] = -INFINITY
        scores[c] = 0
    if leader < 0:
        memcpy(scores, tables.prior, classes * sizeof(double))
        return
    for _ in range(classes):
        top = leader
        leads[leader] = 0
        for c in range(classes):
            if scores[c] and c != leader:
                leads[c] = min(lead_over(tables, row, c, leader), DBL_MAX)
                if leads[c] > leads[top]:
                    top = c
        if leads[top] <= TRUSTED:
            break
        leader = top
    memcpy(scores, leads, classes * sizeof(double))
