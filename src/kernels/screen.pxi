# Decides labels from float32 scores, at half the work of float64. Such a float32 copy of a model is a screen.
#
#   A row is decided if the second best score <= stretch * the best score - slack.
#
# The best class then leads by more than rounding could explain, so the label is the one that float64 gives.
# core/screen.pxi builds the tables and proves the bound. Bad input leaves a row undecided, and is refused when the row
# is redone in float64.

from libc.math cimport INFINITY
from libc.stdint cimport UINT32_MAX, int32_t, uint32_t

from blocks cimport dense_block
from check cimport Check, check_for, conformed, has_passed
from contract cimport PANEL, Dtype, Family, Matrix, Output, Row, Tables, Workspace
from ending cimport write_labels
from terms cimport row_terms
from vector cimport (
    LANES, load_some, pjoin, vall, vand, vec, vfma, vle, vload, vmask, vmax, vmin, vselect, vset, vstore, vstore_int,
)

# This file uses sum_panel from panel.pxi; as_rows from read.pxi.


cdef extern from *:
    """
    #define LEAST_SCREENED -1e30 /* This is far above any sum that overflowed float32. */
    """
    const double LEAST_SCREENED


cdef inline vec load_pairs(Check* check, const double* x, Py_ssize_t n) noexcept nogil:
    """Load and check at most 2 * LANES of the next n values, and return them as pairs of floats."""
    cdef vec first = conformed(check, load_some(x, n))
    return pjoin(first, conformed(check, load_some(x + LANES, n - LANES)))


cdef inline bint screen_row(
    const Tables* screen, const Matrix* X, Py_ssize_t at, const Output* out, const Workspace* work
) noexcept nogil:
    """Score row `at` in float32 and write its label. Return whether the label is certain."""
    cdef const double* x = <const double*>(X.data + at * X.row_step)
    cdef Row row = Row(values=work.temporary, index=NULL, length=screen.features, start=screen.bias)
    cdef Py_ssize_t n = X.columns, j = 0, c
    cdef int32_t winner = 0
    cdef double best = -INFINITY, second = -INFINITY, score
    cdef Check check = check_for(&screen.rule, X.dtype)
    # A contiguous float64 row, which is the commonest kind, is read in place without making a block.
    if X.dtype != Dtype.FLOAT64 or X.column_step != sizeof(double):
        x = as_rows(dense_block(X, at, 1, 0, n), &check, work, NULL)
    while j < n:
        vstore(work.temporary + j // 2, load_pairs(&check, x + j, n - j))
        j += 2 * LANES
    if screen.family == Family.GAUSSIAN_PAIRS:
        row_terms(Family.GAUSSIAN_PAIRS, False, screen, &row, work.scores)
    else:
        row_terms(Family.LINEAR_PAIRS, False, screen, &row, work.scores)
    for c in range(screen.classes):
        score = work.scores[c]
        winner = <int32_t>c if score > best else winner
        second, best = max(second, min(score, best)), max(best, score)
    write_labels(out, at, &winner, 1)
    return second <= best * screen.stretch - screen.slack and best >= LEAST_SCREENED and has_passed(&check)


cdef uint32_t screen_panel(
    const Tables* screen, const Matrix* X, Py_ssize_t first, const Output* out, const Workspace* work
) noexcept nogil:
    """Score PANEL rows in float32 and write their labels. Return a bit for each row that is undecided."""
    cdef int32_t winners[PANEL]
    cdef uint32_t undecided = 0
    cdef Py_ssize_t row = 0, c, lane
    cdef vec best, second, winner, score, floor
    cdef vmask decided
    if not sum_panel(screen, X, first, work):
        return UINT32_MAX
    while row < PANEL:
        best = second = vset(-INFINITY)
        winner = vset(0)
        for c in range(screen.classes):
            score = vload(work.panel + c * PANEL + row)
            winner = vselect(vle(score, best), winner, vset(<double>c))
            second, best = vmax(second, vmin(score, best)), vmax(score, best)
        vstore_int(winners + row, winner)
        floor = vfma(best, vset(screen.stretch), vset(-screen.slack))
        decided = vand(vle(second, floor), vle(vset(LEAST_SCREENED), best))
        if not vall(decided):
            vstore(work.scores, vselect(decided, vset(0), vset(1)))
            for lane in range(LANES):
                undecided |= <uint32_t>(work.scores[lane] != 0) << (row + lane)
        row += LANES
    write_labels(out, first, winners, PANEL)
    return undecided


cdef inline bint is_few(uint32_t rows) noexcept nogil:
    """Return whether so few rows have their bit set that redoing them alone is quicker than redoing the panel."""
    cdef int _
    for _ in range(PANEL // 4):
        rows &= rows - 1
    return not rows
