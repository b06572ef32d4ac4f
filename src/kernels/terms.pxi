# score[c] = start[c] + the sum over a row's entries of one term:
#
#   GAUSSIAN  -((x - mean[j, c]) * scale[j, c])^2, with scale = 1 / sqrt(2 variance). Subtracting first never cancels
#   LINEAR    x * weight[j, c]
#   LOOKUP    weight[slot of (j, x), c]
#
# Tables are feature-major and unpadded. One row has its classes in the vector lanes; a panel has its rows there.
# Both add the same float64 terms in the same order, so they agree to the bit.

from libc.stdint cimport int32_t

from contract cimport PANEL, Family, Tables


cdef enum:
    CHAINS = 4  # independent sums along the lanes' axis, to hide the latency of a multiply-add
    SEGMENT = 16  # dense terms are summed in runs of this many, which a CPU can overlap

cdef struct Row:
    const double* values
    const int32_t* index  # rows of the table; NULL for 0, 1, 2, ...
    Py_ssize_t length
    const double* start


cdef inline vec add_term(Family family, vec total, vec x, vec weight, vec scale) noexcept nogil:
    cdef vec distance
    if family == Family.GAUSSIAN:
        distance = vmul(vsub(x, weight), scale)
        return vfnma(distance, distance, total)
    if family == Family.UNDO_ZEROS:
        distance = vmul(weight, scale)
        return vfma(distance, distance, total)
    if family == Family.LINEAR:
        return vfma(x, weight, total)
    return vadd(total, weight)


cdef inline vec load_classes(const double* source, int chain, int chains, vtail tail) noexcept nogil:
    return vload_tail(source + chain * LANES, tail) if chain == chains - 1 else vload(source + chain * LANES)


cdef inline void row_tile(
    Family family, bint indexed, int chains, const Tables* tables, const Row* row, Py_ssize_t first, double* scores
) noexcept nogil:
    cdef vec totals[CHAINS]
    cdef vec sums[CHAINS]
    cdef vec x = vset(0), scale = vset(0)
    cdef Py_ssize_t classes = tables.classes, begin = 0, end, i, at
    cdef vtail tail = vtail_of(min(LANES, classes - first - (chains - 1) * LANES))
    cdef int chain
    for chain in range(chains):
        totals[chain] = vset(0)
    while begin < row.length:
        end = row.length if indexed else min(begin + SEGMENT, row.length)
        for chain in range(chains):
            sums[chain] = vset(0)
        for i in range(begin, end):
            at = (row.index[i] if indexed else i) * classes + first
            if family != Family.LOOKUP:
                x = vset(row.values[i])
            for chain in range(chains):
                if family == Family.GAUSSIAN or family == Family.UNDO_ZEROS:
                    scale = load_classes(tables.scales + at, chain, chains, tail)
                sums[chain] = add_term(
                    family, sums[chain], x, load_classes(tables.weights + at, chain, chains, tail), scale
                )
        for chain in range(chains):
            totals[chain] = vadd(totals[chain], sums[chain])
        begin = end
    for chain in range(chains):
        vstore(
            scores + first + chain * LANES, vadd(totals[chain], load_classes(row.start + first, chain, chains, tail))
        )


cdef inline void row_terms(
    Family family, bint indexed, const Tables* tables, const Row* row, double* scores
) noexcept nogil:
    """Score one row. `scores` has room for a whole last vector."""
    cdef Py_ssize_t first = 0, left
    while first < tables.classes:
        left = tables.classes - first
        if left > 3 * LANES:
            row_tile(family, indexed, 4, tables, row, first, scores)
        elif left > 2 * LANES:
            row_tile(family, indexed, 3, tables, row, first, scores)
        elif left > LANES:
            row_tile(family, indexed, 2, tables, row, first, scores)
        else:
            row_tile(family, indexed, 1, tables, row, first, scores)
        first += CHAINS * LANES


cdef inline void panel_tile(
    Family family, int tile, const Tables* tables, Py_ssize_t at, const double* x, Py_ssize_t features, double* scores,
    Lookahead* ahead,
) noexcept nogil:
    cdef vec sums[TILE][CHAINS]
    cdef vec weight, scale = vset(0)
    cdef double* total
    cdef Py_ssize_t _
    cdef int c, chain
    while features > 0:
        for c in range(tile):
            for chain in range(CHAINS):
                sums[c][chain] = vset(0)
        for _ in range(min(features, SEGMENT)):
            tick(ahead)
            for c in range(tile):
                weight = vset(tables.weights[at + c])
                if family == Family.GAUSSIAN:
                    scale = vset(tables.scales[at + c])
                for chain in range(CHAINS):
                    sums[c][chain] = add_term(family, sums[c][chain], vload(x + chain * LANES), weight, scale)
            at += tables.classes
            x += PANEL
        for c in range(tile):
            for chain in range(CHAINS):
                total = scores + c * PANEL + chain * LANES
                vstore(total, vadd(vload(total), sums[c][chain]))
        features -= SEGMENT


cdef inline void panel_terms(
    Family family, const Tables* tables, const double* x, Py_ssize_t first_feature, Py_ssize_t features, double* scores,
    Lookahead ahead,
) noexcept nogil:
    """Add the terms of x, (features, PANEL), to scores, (classes, PANEL)."""
    cdef Py_ssize_t c = 0, row, at, tile
    while c < tables.classes:
        tile = TILE if tables.classes - c >= TILE else min(2, tables.classes - c)
        at, row = first_feature * tables.classes + c, 0
        while row < PANEL:
            if tile > 2:
                panel_tile(family, TILE, tables, at, x + row, features, scores + c * PANEL + row, &ahead)
            elif tile == 2:
                panel_tile(family, 2, tables, at, x + row, features, scores + c * PANEL + row, &ahead)
            else:
                panel_tile(family, 1, tables, at, x + row, features, scores + c * PANEL + row, &ahead)
            row += CHAINS * LANES
        c += tile


cdef inline void lookup_rows(
    const Tables* tables, const int32_t* slots, Py_ssize_t pitch, double* scores
) noexcept nogil:
    """Score CHAINS rows of slots side by side, into rows of `pitch` scores."""
    cdef vec totals[CHAINS]
    cdef Py_ssize_t classes = tables.classes, n = tables.features, first = 0, j
    cdef const double* weights
    cdef vtail tail
    cdef int row
    while first < classes:
        weights, tail = tables.weights + first, vtail_of(min(LANES, classes - first))
        for row in range(CHAINS):
            totals[row] = vset(0)
        for j in range(n):
            for row in range(CHAINS):
                totals[row] = vadd(totals[row], vload_tail(weights + slots[row * n + j] * classes, tail))
        for row in range(CHAINS):
            vstore(scores + row * pitch + first, vadd(totals[row], vload_tail(tables.bias + first, tail)))
        first += LANES
