# Copies a block of PANEL dense rows to (features, PANEL), checking it on the way.
# For a screen, each two neighbouring features become one pair of floats.

from contract cimport PANEL, Dtype, Matrix, Rule, Workspace, is_column_major


cdef inline void read_square(
    bint in_pairs, Check* check, const double* source, Py_ssize_t pitch, Py_ssize_t n, double* out, Lookahead* ahead
) noexcept nogil:
    """The first n features of LANES rows, where n fills at most one vector."""
    cdef vec square[LANES]
    cdef int lane
    tick(ahead, 3 * n * LANES)
    for lane in range(LANES):
        square[lane] = conformed(check, load_some(source, n))
        if in_pairs:
            square[lane] = pjoin(square[lane], conformed(check, load_some(source + LANES, n - LANES)))
        source += pitch
    vtranspose(square)
    for lane in range(LANES):
        vstore(out + lane * PANEL, square[lane])


cdef inline bint read_doubles(
    bint in_pairs, Check check, bint by_column, const double* source, Py_ssize_t pitch, Py_ssize_t features,
    double* out, Lookahead* given,
) noexcept nogil:
    cdef Py_ssize_t step = LANES << in_pairs, row = 0, j = 0
    cdef Lookahead ahead = given[0]
    cdef vec value
    while by_column and j < features:
        tick(&ahead, 3 * PANEL << in_pairs)
        for row in range(PANEL // LANES):
            value = conformed(&check, vload(source + j * pitch + row * LANES))
            if in_pairs:
                value = pzip(value, conformed(&check, vload(source + min(j + 1, features - 1) * pitch + row * LANES)))
            vstore(out + (j >> in_pairs) * PANEL + row * LANES, value)
        j += 1 + in_pairs
    while not by_column and row < PANEL:
        j = 0
        while j + step <= features:
            read_square(in_pairs, &check, source + j, pitch, step, out + (j >> in_pairs) * PANEL + row, &ahead)
            j += step
        if j < features:
            read_square(in_pairs, &check, source + j, pitch, features - j, out + (j >> in_pairs) * PANEL + row, &ahead)
        source += LANES * pitch
        row += LANES
    given[0] = ahead
    return has_passed(&check)


cdef bint read_panel(
    bint in_pairs, Matrix block, const Rule* rule, const Workspace* work, Lookahead* ahead
) noexcept nogil:
    """Fill `work.values`. False if a value breaks the rule."""
    cdef bint by_column = is_column_major(&block)
    cdef Py_ssize_t features = block.columns
    if by_column:
        block = transposed(block)
    cdef const double* source = <const double*>block.data
    cdef Py_ssize_t pitch = block.row_step // <Py_ssize_t>sizeof(double)
    if block.dtype != Dtype.FLOAT64 or block.column_step != sizeof(double):
        widen(&block, work.spare)
        source, pitch = work.spare, block.columns
    cdef Check check = check_for(rule, block.dtype)
    if in_pairs:
        return read_doubles(True, check, by_column, source, pitch, features, work.values, ahead)
    return read_doubles(False, check, by_column, source, pitch, features, work.values, ahead)
