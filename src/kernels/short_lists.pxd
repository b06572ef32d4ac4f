# Sums the look-up terms of a panel whose features have few codes.
#
#   score[c] += short_lists[j, c, min(the code of feature j, SHORT_LIST - 1)]
#
# A short list holds the weights of one feature and class, and fits in two vectors. Where a CPU can pick from such a
# list (CAN_PICK), one instruction serves LANES rows, while a load serves only one. Terms are added in the same order as
# in `lookup_rows` of terms.pxd, so the two agree to the bit. A list's last entry stands for all further codes. A code
# that may have to be refused picks NaN, and its row is then redone alone.

from contract cimport PANEL, SHORT_LIST, Family, Tables
from lookahead cimport Lookahead, tick
from terms cimport CHAINS, terms_work
from vector cimport LANES, TILE, vadd, vec, vload, vmin, vpick, vset, vstore


cdef inline void pick_tile(
    int tile, const double* lists, Py_ssize_t classes, const double* codes, Py_ssize_t features, double* scores,
    Lookahead* ahead,
) noexcept nogil:
    """Add the look-up terms of a panel's codes to the scores of `tile` neighbouring classes."""
    cdef vec sums[TILE][CHAINS]  # CHAINS vectors hold a whole panel on every CPU that has CAN_PICK.
    cdef vec code
    cdef Py_ssize_t j
    cdef int c, chain
    for c in range(tile):
        for chain in range(CHAINS):
            sums[c][chain] = vload(scores + c * PANEL + chain * LANES)
    for j in range(features):
        tick(ahead, terms_work(Family.LOOKUP, tile * PANEL))
        for chain in range(CHAINS):
            code = vmin(vload(codes + j * PANEL + chain * LANES), vset(SHORT_LIST - 1))
            for c in range(tile):
                sums[c][chain] = vadd(sums[c][chain], vpick(lists + (j * classes + c) * SHORT_LIST, code))
    for c in range(tile):
        for chain in range(CHAINS):
            vstore(scores + c * PANEL + chain * LANES, sums[c][chain])


cdef inline void pick_terms(
    const Tables* tables, const double* codes, Py_ssize_t first_feature, Py_ssize_t features, double* scores,
    Lookahead* ahead,
) noexcept nogil:
    """Add the look-up terms of codes, (features, PANEL), to scores, (classes, PANEL)."""
    cdef Py_ssize_t classes = tables.classes, c = 0
    cdef const double* lists = tables.short_lists + first_feature * classes * SHORT_LIST
    while c + TILE <= classes:
        pick_tile(TILE, lists + c * SHORT_LIST, classes, codes, features, scores + c * PANEL, ahead)
        c += TILE
    for c in range(c, classes):
        pick_tile(1, lists + c * SHORT_LIST, classes, codes, features, scores + c * PANEL, ahead)
