# Sums the terms of a row or of a panel. score[c] = start[c] + the sum of one term for each of the row's entries:
#
#   GAUSSIAN  -((x - mean[j, c]) * scale[j, c])^2, with scale = 1 / sqrt(2 variance)
#   LINEAR    x * weight[j, c]
#   LOOKUP    weight[slot of (j, x), c]
#
# The mean is subtracted before squaring, so no large squares cancel. A screen subtracts its sum from start[c] instead.
# Each of its entries is two features, and its terms are float32:
#
#   GAUSSIAN_PAIRS  (x * scale[j, c] + weight[j, c])^2
#   LINEAR_PAIRS    x * weight[j, c]
#
# Tables are feature-major and unpadded. One row has its classes in the vector lanes, and a panel has its rows there.
# Both add the same float64 terms in the same order, so they agree to the bit. A chain is one vector of running sums,
# and a tile is the group of classes whose sums are in registers together.

from libc.stdint cimport int32_t

from contract cimport PANEL, Family, Row, Tables
from lookahead cimport Lookahead, tick
from vector cimport (
    LANES, TILE, as_floats, as_lanes, padd, pfma, psum, pvec, vadd, vec, vfma, vfnma, vload, vload_once, vload_tail,
    vmul, vset, vstore, vsub, vtail, vtail_of,
)


cdef enum:
    CHAINS = 4  # So many independent sums along the lanes' axis hide the latency of a multiply-add.
    SEGMENT = 16  # Dense terms are summed in runs of this many, which a CPU can overlap.

# A family uses only one of the two fields. With a single field and casts, GCC copies it at every step of a loop.
cdef struct Sum:
    vec doubles
    pvec floats


cdef inline void clear(Sum* total) noexcept nogil:
    """Set a running sum to zero."""
    total.doubles, total.floats = vset(0), as_floats(vset(0))


cdef inline void add_term(Family family, Sum* total, vec x, vec weight, vec scale) noexcept nogil:
    """Add one term of the given family to a running sum, in each lane."""
    cdef vec distance
    cdef pvec distances
    if family == Family.GAUSSIAN:
        distance = vmul(vsub(x, weight), scale)
        total.doubles = vfnma(distance, distance, total.doubles)
    elif family == Family.UNDO_ZEROS:
        distance = vmul(weight, scale)
        total.doubles = vfma(distance, distance, total.doubles)
    elif family == Family.LINEAR:
        total.doubles = vfma(x, weight, total.doubles)
    elif family == Family.GAUSSIAN_PAIRS:
        distances = pfma(as_floats(x), as_floats(scale), as_floats(weight))
        total.floats = pfma(distances, distances, total.floats)
    elif family == Family.LINEAR_PAIRS:
        total.floats = pfma(as_floats(x), as_floats(weight), total.floats)
    else:
        total.doubles = vadd(total.doubles, weight)


cdef inline bint has_scales(Family family) noexcept nogil:
    """Return whether a family's terms use `Tables.scales`."""
    return family in (Family.GAUSSIAN, Family.UNDO_ZEROS, Family.GAUSSIAN_PAIRS)


cdef inline bint has_pairs(Family family) noexcept nogil:
    """Return whether a family belongs to a screen, whose lanes each hold a pair of floats."""
    return family in (Family.GAUSSIAN_PAIRS, Family.LINEAR_PAIRS)


cdef inline vec add_sum(Family family, vec total, const Sum* more) noexcept nogil:
    """Return `total` plus a running sum, added as pairs of floats for a screen and as doubles otherwise."""
    return as_lanes(padd(as_floats(total), more.floats)) if has_pairs(family) else vadd(total, more.doubles)


cdef inline vec as_score(Family family, vec total, vec start) noexcept nogil:
    """Return the scores for a total of terms: start - total for a screen, and start + total otherwise."""
    return vsub(start, psum(as_floats(total))) if has_pairs(family) else vadd(total, start)


cdef inline vec load_classes(const double* source, int chain, int chains, vtail tail) noexcept nogil:
    """Load vector number `chain` out of `chains` vectors of classes, of which the last is cut to `tail`."""
    return vload_tail(source + chain * LANES, tail) if chain == chains - 1 else vload(source + chain * LANES)


cdef inline void row_tile(
    Family family, bint indexed, int chains, const Tables* tables, const Row* row, Py_ssize_t first, double* scores
) noexcept nogil:
    """Fill one row's scores for `chains` vectors of classes, starting at class `first`."""
    cdef vec totals[CHAINS]
    cdef Sum sums[CHAINS]
    cdef pvec resting[CHAINS]  # A screen may add in any order, so two sums take turns to halve the latency.
    cdef vec x = vset(0), scale = vset(0)
    cdef Py_ssize_t classes = tables.classes, begin = 0, end, i, at
    cdef vtail tail = vtail_of(min(LANES, classes - first - (chains - 1) * LANES))
    cdef int chain
    for chain in range(chains):
        totals[chain] = vset(0)
    while begin < row.length:
        end = row.length if indexed else min(begin + SEGMENT, row.length)
        for chain in range(chains):
            clear(&sums[chain])
            resting[chain] = sums[chain].floats
        for i in range(begin, end):
            at = (row.index[i] if indexed else i) * classes + first
            if family != Family.LOOKUP:
                x = vset(row.values[i])
            for chain in range(chains):
                if has_scales(family):
                    scale = load_classes(tables.scales + at, chain, chains, tail)
                add_term(family, &sums[chain], x, load_classes(tables.weights + at, chain, chains, tail), scale)
                if has_pairs(family):
                    sums[chain].floats, resting[chain] = resting[chain], sums[chain].floats
        for chain in range(chains):
            sums[chain].floats = padd(sums[chain].floats, resting[chain])
            totals[chain] = add_sum(family, totals[chain], &sums[chain])
        begin = end
    for chain in range(chains):
        x = load_classes(row.start + first, chain, chains, tail)
        vstore(scores + first + chain * LANES, as_score(family, totals[chain], x))


cdef inline void row_terms(
    Family family, bint indexed, const Tables* tables, const Row* row, double* scores
) noexcept nogil:
    """Fill `scores`, which has room for a whole last vector, with one row's start plus its terms."""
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


cdef inline Py_ssize_t terms_work(Family family, Py_ssize_t terms) noexcept nogil:
    """Return the units of work in so many terms, where a Gaussian term is 1 and a linear term is a half."""
    return terms // 2 if family in (Family.LINEAR, Family.LINEAR_PAIRS) else terms


cdef inline void panel_tile(
    Family family, int tile, const Tables* tables, Py_ssize_t at, const double* x, Py_ssize_t features, double* scores,
    Lookahead* ahead,
) noexcept nogil:
    """Add the terms of CHAINS vectors of rows to the scores of `tile` classes, whose weights start at `at`."""
    cdef Sum sums[TILE][CHAINS]
    cdef vec values[CHAINS]
    cdef vec weight, scale = vset(0)
    cdef double* total
    cdef Py_ssize_t _
    cdef int c, chain
    for c in range(tile):
        for chain in range(CHAINS):
            clear(&sums[c][chain])
    tick(ahead, terms_work(family, features * tile * CHAINS * LANES))
    for _ in range(features):
        for chain in range(CHAINS):  # Terms with scales have no registers to spare.
            values[chain] = vload(x + chain * LANES) if has_scales(family) else vload_once(x + chain * LANES)
        for c in range(tile):
            weight = vset(tables.weights[at + c])
            if has_scales(family):
                scale = vset(tables.scales[at + c])
            for chain in range(CHAINS):
                add_term(family, &sums[c][chain], values[chain], weight, scale)
        at += tables.classes
        x += PANEL
    for c in range(tile):
        for chain in range(CHAINS):
            total = scores + c * PANEL + chain * LANES
            vstore(total, add_sum(family, vload(total), &sums[c][chain]))


cdef inline void segment_terms(
    Family family, const Tables* tables, const double* x, Py_ssize_t first_feature, Py_ssize_t features, double* scores,
    Lookahead* ahead,
) noexcept nogil:
    """Add the terms of at most SEGMENT features to a panel's scores, a tile of classes at a time."""
    cdef Py_ssize_t c = 0, row, at, tile
    while c < tables.classes:
        tile = TILE if tables.classes - c >= TILE else min(2, tables.classes - c)
        at, row = first_feature * tables.classes + c, 0
        while row < PANEL:
            if tile > 2:
                panel_tile(family, TILE, tables, at, x + row, features, scores + c * PANEL + row, ahead)
            elif tile == 2:
                panel_tile(family, 2, tables, at, x + row, features, scores + c * PANEL + row, ahead)
            else:
                panel_tile(family, 1, tables, at, x + row, features, scores + c * PANEL + row, ahead)
            row += CHAINS * LANES
        c += tile


cdef inline void panel_terms(
    Family family, const Tables* tables, const double* x, Py_ssize_t first_feature, Py_ssize_t features, double* scores,
    Lookahead* ahead,
) noexcept nogil:
    """Add the terms of x, (features, PANEL), to scores, (classes, PANEL)."""
    cdef Py_ssize_t j = 0
    while j < features:
        segment_terms(family, tables, x + j * PANEL, first_feature + j, min(SEGMENT, features - j), scores, ahead)
        j += SEGMENT


cdef inline void lookup_tile(
    bint is_whole, const Tables* tables, const int32_t* slots, Py_ssize_t first, Py_ssize_t pitch, double* scores
) noexcept nogil:
    """Score one vector of classes for CHAINS rows of slots. A whole vector needs no mask, which saves a step."""
    cdef vec totals[CHAINS]
    cdef Py_ssize_t classes = tables.classes, n = tables.features, j
    cdef const double* table = tables.weights + first
    cdef const double* weights
    cdef vtail tail = vtail_of(min(LANES, classes - first))
    cdef int row
    for row in range(CHAINS):
        totals[row] = vset(0)
    for j in range(n):
        for row in range(CHAINS):
            weights = table + slots[row * n + j] * classes
            totals[row] = vadd(totals[row], vload(weights) if is_whole else vload_tail(weights, tail))
    for row in range(CHAINS):
        vstore(scores + row * pitch + first, vadd(totals[row], vload_tail(tables.bias + first, tail)))


cdef inline void lookup_rows(
    const Tables* tables, const int32_t* slots, Py_ssize_t pitch, double* scores
) noexcept nogil:
    """Score CHAINS rows of slots side by side, into rows of `pitch` scores."""
    cdef Py_ssize_t first = 0
    while first + LANES <= tables.classes:
        lookup_tile(True, tables, slots, first, pitch, scores)
        first += LANES
    if first < tables.classes:
        lookup_tile(False, tables, slots, first, pitch, scores)
