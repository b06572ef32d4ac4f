# Copies a strip of PANEL dense rows to (features, PANEL), checking it on the way.
# For a screen, each two neighbouring features become one pair of floats.

from contract cimport PANEL, Dtype, Matrix, Workspace, is_column_major


cdef enum:
    READING_WORK = 3  # for a value, where a Gaussian term is 1

cdef struct Source:  # a block as contiguous runs of lanes, each a row or each a column
    const double* x
    Py_ssize_t pitch
    bint by_column


cdef inline void load_square(Check* check, const double* x, Py_ssize_t pitch, Py_ssize_t n, vec* square) noexcept nogil:
    cdef int lane
    for lane in range(LANES):
        square[lane] = load_some(x + lane * pitch, n)
    conform_vectors(check, square, LANES)


cdef inline void read_square(
    bint in_pairs, Check* check, const double* x, Py_ssize_t pitch, Py_ssize_t n, double* out, Lookahead* ahead
) noexcept nogil:
    cdef vec square[LANES]
    cdef vec following[LANES]
    cdef int lane
    tick(ahead, READING_WORK * n * LANES)
    load_square(check, x, pitch, n, square)
    if in_pairs:
        load_square(check, x + LANES, pitch, n - LANES, following)
        for lane in range(LANES):
            square[lane] = pjoin(square[lane], following[lane])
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


cdef inline Source source_of(Matrix block, Check* check, const Workspace* work) noexcept nogil:
    """In place or in `work.spare`. The values may still be int64, so read them through the check."""
    cdef bint by_column = is_column_major(&block)
    if by_column:
        block = transposed(block)
    if fills_a_lane(block.dtype) and block.column_step == 8:
        check.from_int64 = block.dtype == Dtype.INT64
        return Source(x=<const double*>block.data, pitch=block.row_step // 8, by_column=by_column)
    widen(&block, work.spare)
    return Source(x=work.spare, pitch=block.columns, by_column=by_column)


cdef inline void read_strip(
    bint in_pairs, Check* check, Source source, Py_ssize_t first, Py_ssize_t features, double* out, Lookahead* ahead
) noexcept nogil:
    if source.by_column:
        read_columns(in_pairs, check, source.x + first * source.pitch, source.pitch, features, out, ahead)
    else:
        read_rows(in_pairs, check, source.x + first, source.pitch, features, out, ahead)
