# Look-ups for a panel whose features have few codes. Where a CPU can pick from a list held in two vectors, one
# instruction serves LANES rows, and a load only one. Terms are added in the order of `lookup_rows`, for the same bits.

from contract cimport PANEL, PICKED, Family, Tables


cdef inline bint are_accepted(const double* last_accepted, const double* codes, Py_ssize_t features) noexcept nogil:
    cdef vmask accepted = vle(vset(0), vset(0))
    cdef Py_ssize_t j, group
    for j in range(features):
        for group in range(PANEL // LANES):
            accepted = vand(accepted, vle(vload(codes + j * PANEL + group * LANES), vset(last_accepted[j])))
    return vall(accepted)


cdef inline void pick_tile(
    int tile, const double* lists, Py_ssize_t classes, const double* codes, Py_ssize_t features, double* scores,
    Lookahead* ahead,
) noexcept nogil:
    """CHAINS vectors are a whole panel wherever CAN_PICK."""
    cdef vec sums[TILE][CHAINS]
    cdef vec code
    cdef Py_ssize_t j
    cdef int c, chain
    for c in range(tile):
        for chain in range(CHAINS):
            sums[c][chain] = vload(scores + c * PANEL + chain * LANES)
    for j in range(features):
        tick(ahead, terms_work(Family.LOOKUP, tile * PANEL))
        for chain in range(CHAINS):
            code = vmin(vload(codes + j * PANEL + chain * LANES), vset(PICKED - 1))
            for c in range(tile):
                sums[c][chain] = vadd(sums[c][chain], vpick(lists + (j * classes + c) * PICKED, code))
    for c in range(tile):
        for chain in range(CHAINS):
            vstore(scores + c * PANEL + chain * LANES, sums[c][chain])


cdef bint pick_terms(
    const Tables* tables, const double* codes, Py_ssize_t first_feature, Py_ssize_t features, double* scores,
    Lookahead* ahead,
) noexcept nogil:
    """Add the terms of codes, (features, PANEL), to scores, (classes, PANEL). False if a code is not accepted."""
    cdef Py_ssize_t classes = tables.classes, c = 0
    cdef const double* lists = tables.picks + first_feature * classes * PICKED
    while c + TILE <= classes:
        pick_tile(TILE, lists + c * PICKED, classes, codes, features, scores + c * PANEL, ahead)
        c += TILE
    for c in range(c, classes):
        pick_tile(1, lists + c * PICKED, classes, codes, features, scores + c * PANEL, ahead)
    return are_accepted(tables.slots.last_accepted + first_feature, codes, features)
