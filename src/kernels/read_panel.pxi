# Copies a block of PANEL dense rows to (features, PANEL), checking it on the way.
# For a screen, each two neighbouring features become one pair of floats.

from contract cimport PANEL, Dtype, Matrix, Rule, Workspace, is_column_major


cdef enum:
    READING_WORK = 3  # for a value, where a Gaussian term is 1


cdef inline vec load_entries(bint in_pairs, Check* check, const double* x, Py_ssize_t n) noexcept nogil:
    """As many of a row's next n values as fill a vector."""
    cdef vec first = conformed(check, load_some(x, n))
    return pjoin(first, conformed(check, load_some(x + LANES, n - LANES))) if in_pairs else first


cdef inline void read_square(
    bint in_pairs, Check* check, const double* x, Py_ssize_t pitch, Py_ssize_t n, double* out, Lookahead* ahead
) noexcept nogil:
    cdef vec square[LANES]
    cdef int lane
    tick(ahead, READING_WORK * n * LANES)
    for lane in range(LANES):
        square[lane] = load_entries(in_pairs, check, x + lane * pitch, n)
    vtranspose(square)
    for lane in range(LANES):
        vstore(out + lane * PANEL, square[lane])


cdef inline void read_rows(
    bint in_pairs, Check* check, const double* x, Py_ssize_t pitch, Py_ssize_t features, double* out, Lookahead* ahead
) noexcept nogil:
    cdef Py_ssize_t step = LANES << in_pairs, _, j
    for _ in range(PANEL // LANES):
        j = 0
        while j + step <= features:
            read_square(in_pairs, check, x + j, pitch, step, out + (j >> in_pairs) * PANEL, ahead)
            j += step
        if j < features:
            read_square(in_pairs, check, x + j, pitch, features - j, out + (j >> in_pairs) * PANEL, ahead)
        x, out = x + LANES * pitch, out + LANES


cdef inline void read_columns(
    bint in_pairs, Check* check, const double* x, Py_ssize_t pitch, Py_ssize_t features, double* out, Lookahead* ahead
) noexcept nogil:
    cdef Py_ssize_t j = 0, group
    cdef vec value
    while j < features:
        tick(ahead, READING_WORK * PANEL << in_pairs)
        for group in range(PANEL // LANES):
            value = conformed(check, vload(x + j * pitch + group * LANES))
            if in_pairs:  # an odd last feature pairs with itself, at a weight of 0
                value = pzip(value, conformed(check, vload(x + min(j + 1, features - 1) * pitch + group * LANES)))
            vstore(out + group * LANES, value)
        j, out = j + 1 + in_pairs, out + PANEL


cdef bint read_panel(
    bint in_pairs, Matrix block, const Rule* rule, const Workspace* work, Lookahead* given
) noexcept nogil:
    """Fill `work.values`. False if a value breaks the rule."""
    cdef bint by_column = is_column_major(&block)
    cdef Py_ssize_t features = block.columns
    cdef Lookahead ahead = given[0]  # a copy can stay in registers
    if by_column:
        block = transposed(block)
    cdef const double* x = <const double*>block.data
    cdef Py_ssize_t pitch = block.row_step // <Py_ssize_t>sizeof(double)
    if block.dtype != Dtype.FLOAT64 or block.column_step != sizeof(double):
        widen(&block, work.spare)
        x, pitch = work.spare, block.columns
    cdef Check check = check_for(rule, block.dtype)
    if by_column:
        read_columns(in_pairs, &check, x, pitch, features, work.values, &ahead)
    elif in_pairs:
        read_rows(True, &check, x, pitch, features, work.values, &ahead)
    else:
        read_rows(False, &check, x, pitch, features, work.values, &ahead)
    given[0] = ahead
    return has_passed(&check)
