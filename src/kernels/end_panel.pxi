# Writes the output for a panel's scores, and finds its doubtful rows. ending.pxd has the formulas.
#
# A row is doubtful if its sums overflowed or are too large to trust. The caller then redoes that row alone.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t

from contract cimport PANEL, Mode, Output
from ending cimport normalize_panel, tie_floor, write_labels, write_numbers
from vector cimport LANES, vabs, vall, vand, vec, vle, vload, vmask, vmax, vselect, vset, vstore, vstore_int

# This file uses transpose from read.pxi; TRUSTED, is_doubtful from refine.pxi.


cdef uint32_t end_panel(
    const Output* out, Py_ssize_t first, Py_ssize_t classes, double* scores, double* temporary
) noexcept nogil:
    """Write the output for scores of shape (classes, PANEL). Return a bit for each row that must be redone alone."""
    cdef int32_t winners[PANEL]
    cdef double bests[PANEL]
    cdef uint32_t doubtful = 0
    cdef Py_ssize_t row = 0, c, lane
    cdef vec best, score, floor, winner
    cdef vmask numbers
    while row < PANEL:
        best = vset(-INFINITY)
        numbers = vle(best, best)
        for c in range(classes):
            score = vload(scores + c * PANEL + row)
            best = vmax(best, score)
            numbers = vand(numbers, vle(score, score))
        if not vall(vand(numbers, vle(vabs(best), vset(TRUSTED)))):
            for lane in range(row, row + LANES):
                doubtful |= <uint32_t>is_doubtful(scores + lane, classes, PANEL) << lane
        if out.mode == Mode.LABELS:
            floor, winner = tie_floor(best), vset(0)
            for c in range(classes - 1, -1, -1):
                winner = vselect(vle(floor, vload(scores + c * PANEL + row)), vset(<double>c), winner)
            vstore_int(winners + row, winner)
        vstore(bests + row, best)
        row += LANES
    if out.mode == Mode.LABELS:
        write_labels(out, first, winners, PANEL)
        return doubtful
    if out.mode == Mode.PROBA:
        normalize_panel(Mode.PROBA, classes, scores, bests)
    elif out.mode == Mode.LOG_PROBA:
        normalize_panel(Mode.LOG_PROBA, classes, scores, bests)
    if out.itemsize == sizeof(double):
        transpose(scores, PANEL, classes, PANEL, <double*>out.data + first * classes, NULL)
    else:
        transpose(scores, PANEL, classes, PANEL, temporary, NULL)
        write_numbers(out, first * classes, temporary, PANEL * classes)
    return doubtful
