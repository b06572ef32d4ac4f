# Look-ups for a panel whose features have few codes. Where a CPU can pick from a list held in two vectors, one
# instruction serves LANES rows, and a load only one. Terms are added in the order of `lookup_rows`, for the same bits.
# A list's last entry is for all further codes. A code that may be refused picks NaN, and its row is redone alone.

from contract cimport PANEL, PICKED, Family, Tables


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


cdef inline void pick_terms(
    const Tables* tables, const double* codes, Py_ssize_t first_feature, Py_ssize_t features, double* scores,
    Lookahead* ahead,
) noexcept nogil:
    """Add the terms of codes, (features, PANEL), to scores, (classes, PANEL)."""
    cdef Py_ssize_t classes = tables.classes, c = 0
    cdef const double* lists = tables.picks + first_feature * classes * PICKED
    while c + TILE <= classes:
        pick_tile(TILE, lists + c * PICKED, classes, codes, features, scores + c * PANEL, ahead)
        c += TILE
    for c in range(c, classes):
        pick_tile(1, lists + c * PICKED, classes, codes, features, scores + c * PANEL, ahead)
