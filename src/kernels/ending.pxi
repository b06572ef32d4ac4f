# Turns scores into labels, probabilities or their logarithms while they are in cache.
# Scores within a few ulps of the best count as equal to it, so that a tie goes to the first class however it rounded.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from contract cimport PANEL, Mode, Output


cdef inline vec tie_floor(vec best) noexcept nogil:
    return vfnma(vabs(best), vset(2.0 ** -49), vsub(best, vset(2.0 ** -49)))


cdef inline vec behind(vec score, vec best, vec floor) noexcept nogil:
    return vselect(vle(floor, score), vset(0), vsub(score, best))


cdef inline vec normalizer(Mode mode, vec total) noexcept nogil:
    return vdiv(vset(1), total) if mode == Mode.PROBA else vlog(total)


cdef inline double first_lane(vec a) noexcept nogil:
    cdef double lanes[LANES]
    vstore(lanes, a)
    return lanes[0]


cdef inline void write_labels(
    const Output* out, Py_ssize_t row, const int32_t* winners, Py_ssize_t rows
) noexcept nogil:
    cdef Py_ssize_t size = out.itemsize, i
    cdef char* target = out.data + row * size
    cdef const char* labels = out.labels
    if not labels:
        memcpy(target, winners, rows * sizeof(int32_t))
    elif size == 8:  # a constant size compiles to one move
        for i in range(rows):
            memcpy(target + i * 8, labels + winners[i] * <Py_ssize_t>8, 8)
    else:
        for i in range(rows):
            memcpy(target + i * size, labels + winners[i] * size, size)


cdef inline void write_numbers(const Output* out, Py_ssize_t at, const double* numbers, Py_ssize_t n) noexcept nogil:
    cdef float* floats = <float*>out.data + at
    cdef Py_ssize_t i
    if out.itemsize == sizeof(double):
        memcpy(<double*>out.data + at, numbers, n * sizeof(double))
    else:
        for i in range(n):
            floats[i] = <float>numbers[i]


cdef inline void end_row(
    const Output* out, Py_ssize_t row, Py_ssize_t classes, double* scores, double best, double* spare
) noexcept nogil:
    """`best` is the largest of the scores, and finite unless the joint scores are asked for."""
    cdef vec floor = tie_floor(vset(best)), gap
    cdef double total = 0
    cdef int32_t winner = 0
    cdef Py_ssize_t c = 0
    if out.mode == Mode.LABELS:
        for c in range(classes - 1, -1, -1):  # without a branch on the scores, the next row can begin
            winner = <int32_t>c if scores[c] >= first_lane(floor) else winner
        write_labels(out, row, &winner, 1)
        return
    if out.mode == Mode.JOINT:
        for c in range(classes):
            scores[c] = scores[c] if scores[c] == scores[c] else -INFINITY  # 0 * overflow, in a class ruled out
    else:
        while c < classes:
            gap = behind(vload(scores + c), vset(best), floor)
            vstore(scores + c, gap)
            vstore(spare + c, vexp(gap))
            c += LANES
        for c in range(classes):
            total += spare[c]
        total = first_lane(normalizer(out.mode, vset(total)))
        for c in range(classes):
            scores[c] = spare[c] * total if out.mode == Mode.PROBA else scores[c] - total
    write_numbers(out, row * classes, scores, classes)


cdef inline void normalize_panel(Mode mode, Py_ssize_t classes, double* scores, const double* bests) noexcept nogil:
    """A class at a time, so that the vectors' long chains of arithmetic overlap."""
    cdef double totals[PANEL]
    cdef vec best, gap, odds, total
    cdef double* cell
    cdef Py_ssize_t c, row
    for row in range(PANEL):
        totals[row] = 0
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


cdef uint32_t end_panel(
    const Output* out, Py_ssize_t first, Py_ssize_t classes, double* scores, double* spare
) noexcept nogil:
    """Write out scores of shape (classes, PANEL). Returns a bit for each row that must be redone alone."""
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
        transpose(scores, PANEL, classes, PANEL, spare, NULL)
        write_numbers(out, first * classes, spare, PANEL * classes)
    return doubtful
