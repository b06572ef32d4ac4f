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
    cdef vec x = vset(0), scale = vset(0)
    cdef Py_ssize_t classes = tables.classes, i, at
    cdef vtail tail = vtail_of(min(LANES, classes - first - (chains - 1) * LANES))
    cdef int chain
    for chain in range(chains):
        totals[chain] = vset(0)
    for i in range(row.length):
        at = (row.index[i] if indexed else i) * classes + first
        if family != Family.LOOKUP:
            x = vset(row.values[i])
        for chain in range(chains):
            if family == Family.GAUSSIAN or family == Family.UNDO_ZEROS:
                scale = load_classes(tables.scales + at, chain, chains, tail)
            totals[chain] = add_term(
                family, totals[chain], x, load_classes(tables.weights + at, chain, chains, tail), scale
            )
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
    Family family, int tile, const Tables* tables, Py_ssize_t at, const double* x, Py_ssize_t features, double* scores
) noexcept nogil:
    cdef vec totals[TILE][CHAINS]
    cdef vec weight, scale = vset(0)
    cdef Py_ssize_t _
    cdef int c, chain
    for c in range(tile):
        for chain in range(CHAINS):
            totals[c][chain] = vload(scores + c * PANEL + chain * LANES)
    for _ in range(features):
        for c in range(tile):
            weight = vset(tables.weights[at + c])
            if family == Family.GAUSSIAN:
                scale = vset(tables.scales[at + c])
            for chain in range(CHAINS):
                totals[c][chain] = add_term(family, totals[c][chain], vload(x + chain * LANES), weight, scale)
        at += tables.classes
        x += PANEL
    for c in range(tile):
        for chain in range(CHAINS):
            vstore(scores + c * PANEL + chain * LANES, totals[c][chain])


cdef inline void panel_terms(
    Family family, const Tables* tables, const double* x, Py_ssize_t first_feature, Py_ssize_t features, double* scores
) noexcept nogil:
    """Add the terms of x, (features, PANEL), to scores, (classes, PANEL)."""
    cdef Py_ssize_t c = 0, row, at, tile
    while c < tables.classes:
        tile = TILE if tables.classes - c >= TILE else min(2, tables.classes - c)
        at, row = first_feature * tables.classes + c, 0
        while row < PANEL:
            if tile > 2:
                panel_tile(family, TILE, tables, at, x + row, features, scores + c * PANEL + row)
            elif tile == 2:
                panel_tile(family, 2, tables, at, x + row, features, scores + c * PANEL + row)
            else:
                panel_tile(family, 1, tables, at, x + row, features, scores + c * PANEL + row)
            row += CHAINS * LANES
        c += tile


cdef inline bint find_slots(const Tables* tables, const double* codes, int32_t* slots) noexcept nogil:
    """The table rows of a dense row of codes. False if one is not accepted."""
    cdef vmask accepted = vle(vset(0), vset(0))
    cdef vec code, slot
    cdef Py_ssize_t j = 0
    while j < tables.features:  # the three tables by feature are padded so that any further code is accepted
        code = vload(codes + j)
        accepted = vand(accepted, vle(code, vload(tables.last_accepted + j)))
        slot = vadd(vload(tables.first_slot + j), code)
        vstore_int(slots + j, vselect(vle(code, vload(tables.last_code + j)), slot, vset(tables.blank_slot)))
        j += LANES
    return vall(accepted)


cdef inline Py_ssize_t swap_slots(const Tables* tables, double* codes, int32_t* index, Py_ssize_t n) noexcept nogil:
    """Turn sparse codes into linear entries: +1 for each code's slot, and -1 for the slot of the 0 that it replaces.

    Returns the number of entries, or -1 if a code is not accepted.
    """
    cdef Py_ssize_t length = n, i, j
    for i in range(n):
        j = index[i]
        if codes[i] > tables.last_accepted[j]:
            return -1
        index[i] = <int32_t>(tables.first_slot[j] + codes[i] if codes[i] <= tables.last_code[j] else tables.blank_slot)
        codes[i] = 1
        if i >= tables.pinned_count:
            index[length], codes[length] = <int32_t>tables.first_slot[j], -1
            length += 1
    return length
