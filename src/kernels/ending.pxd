# Ends a row or a panel: turns its scores into labels, probabilities or their logarithms while they are in cache.
#
#   odds[c] = exp(score[c] - the best score)    probability[c] = odds[c] / sum(odds)
#
# Scores within a few ulps of the best count as equal to it, so that a tie goes to the first class however it rounded.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from contract cimport PANEL, Mode, Output
from vector cimport (
    LANES, first_lane, vabs, vadd, vdiv, vec, vexp, vfnma, vle, vload, vlog, vmul, vselect, vset, vstore, vsub,
)


cdef inline vec tie_floor(vec best) noexcept nogil:
    """Return the lowest score that counts as a tie with the best score."""
    return vfnma(vabs(best), vset(2.0 ** -49), vsub(best, vset(2.0 ** -49)))


cdef inline vec behind(vec score, vec best, vec floor) noexcept nogil:
    """Return score - best, or exactly 0 where the score reaches `floor` and so ties with the best."""
    return vselect(vle(floor, score), vset(0), vsub(score, best))


cdef inline vec normalizer(Mode mode, vec total) noexcept nogil:
    """Return what normalizes a row whose odds sum to `total`: 1 / total for PROBA, and otherwise log(total)."""
    return vdiv(vset(1), total) if mode == Mode.PROBA else vlog(total)


cdef inline void write_labels(
    const Output* out, Py_ssize_t row, const int32_t* winners, Py_ssize_t rows
) noexcept nogil:
    """Write the labels of the winning classes to `rows` rows of the output, starting at `row`."""
    cdef Py_ssize_t size = out.itemsize, i
    cdef char* target = out.data + row * size
    cdef const char* labels = out.labels
    if not labels:
        memcpy(target, winners, rows * sizeof(int32_t))
    elif size == 8:  # A constant size compiles to one move.
        for i in range(rows):
            memcpy(target + i * 8, labels + winners[i] * <Py_ssize_t>8, 8)
    else:
        for i in range(rows):
            memcpy(target + i * size, labels + winners[i] * size, size)


cdef inline void write_numbers(const Output* out, Py_ssize_t at, const double* numbers, Py_ssize_t n) noexcept nogil:
    """Write n numbers to the output as float64 or float32, starting at item `at`."""
    cdef float* floats = <float*>out.data + at
    cdef Py_ssize_t i
    if out.itemsize == sizeof(double):
        memcpy(<double*>out.data + at, numbers, n * sizeof(double))
    else:
        for i in range(n):
            floats[i] = <float>numbers[i]


cdef inline void end_row(
    const Output* out, Py_ssize_t row, Py_ssize_t classes, double* scores, double best, double* temporary
) noexcept nogil:
    """Write one row's output from its scores, whose largest is `best` and is finite unless the mode is JOINT."""
    cdef vec floor = tie_floor(vset(best)), gap
    cdef double total = 0
    cdef int32_t winner = 0
    cdef Py_ssize_t c = 0
    if out.mode == Mode.LABELS:
        for c in range(classes - 1, -1, -1):  # With no branch on the scores, the CPU can start on the next row.
            winner = <int32_t>c if scores[c] >= first_lane(floor) else winner
        write_labels(out, row, &winner, 1)
        return
    if out.mode == Mode.JOINT:
        # NaN comes from 0 times an overflow, in a class that is ruled out.
        for c in range(classes):
            scores[c] = scores[c] if scores[c] == scores[c] else -INFINITY
    else:
        while c < classes:
            gap = behind(vload(scores + c), vset(best), floor)
            vstore(scores + c, gap)
            vstore(temporary + c, vexp(gap))
            c += LANES
        for c in range(classes):
            total += temporary[c]
        total = first_lane(normalizer(out.mode, vset(total)))
        for c in range(classes):
            scores[c] = temporary[c] * total if out.mode == Mode.PROBA else scores[c] - total
    write_numbers(out, row * classes, scores, classes)


cdef inline void normalize_panel(Mode mode, Py_ssize_t classes, double* scores, const double* bests) noexcept nogil:
    """Turn a panel's scores into probabilities or their logarithms, in place, given each row's best score."""
    cdef double totals[PANEL]
    cdef vec best, gap, odds, total
    cdef double* cell
    cdef Py_ssize_t c, row
    for row in range(PANEL):
        totals[row] = 0
    # Classes are the outer loop, so that the CPU can overlap the long chains of arithmetic of a class's vectors.
    for c in range(classes):
        for row in range(PANEL // LANES):
            cell, best = scores + c * PANEL + row * LANES, vload(bests + row * LANES)
            gap = behind(vload(cell), best, tie_floor(best))
            odds = vexp(gap)
            vstore(totals + row * LANES, vadd(vload(totals + row * LANES), odds))
            vstore(cell, odds if mode == Mode.PROBA else gap)
    for row in range(PANEL // LANES):
        vstore(totals + row * LANES, normalizer(mode, vload(totals + row * LANES)))
    for c in range(classes):
        for row in range(PANEL // LANES):
            cell, total = scores + c * PANEL + row * LANES, vload(totals + row * LANES)
            vstore(cell, vmul(vload(cell), total) if mode == Mode.PROBA else vsub(vload(cell), total))
