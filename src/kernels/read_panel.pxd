# Copies a strip, a few neighbouring features of a panel's dense rows, to (features, PANEL), and checks it on the way.
#
# A square is LANES rows by LANES lanes, which is transposed in registers. With `in_pairs`, for a screen, each two
# neighbouring features become one pair of floats in one lane.

from check cimport Check, conform_vectors, conformed
from contract cimport PANEL
from lookahead cimport Lookahead, tick
from vector cimport LANES, load_some, pjoin, pzip, vec, vload, vstore, vtranspose


cdef enum:
    READING_WORK = 3  # the units of work to read one value, where a Gaussian term is 1

cdef struct Source:  # A block is given as contiguous runs of lanes, `pitch` apart, that are all rows or all columns.
    const double* x
    Py_ssize_t pitch
    bint by_column


cdef inline void load_square(Check* check, const double* x, Py_ssize_t pitch, Py_ssize_t n, vec* square) noexcept nogil:
    """Load and check the first n values of each of LANES rows, one row to a vector."""
    cdef int lane
    for lane in range(LANES):
        square[lane] = load_some(x + lane * pitch, n)
    conform_vectors(check, square, LANES)


cdef inline void read_square(
    bint in_pairs, Check* check, const double* x, Py_ssize_t pitch, Py_ssize_t n, double* out, Lookahead* ahead
) noexcept nogil:
    """Check n features of LANES rows, and store them in a strip with one feature, or pair, to a vector."""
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
    """Check `features` features of a row-major panel and copy them to a strip, transposing square by square."""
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
    """Check `features` features of a column-major panel and copy them to a strip."""
    cdef Py_ssize_t j = 0, group
    cdef vec value
    while j < features:
        tick(ahead, READING_WORK * PANEL << in_pairs)
        for group in range(PANEL // LANES):
            value = conformed(check, vload(x + j * pitch + group * LANES))
            if in_pairs:  # An odd last feature is paired with itself, and the copy has a weight of 0.
                value = pzip(value, conformed(check, vload(x + min(j + 1, features - 1) * pitch + group * LANES)))
            vstore(out + group * LANES, value)
        j, out = j + 1 + in_pairs, out + PANEL


cdef inline void read_strip(
    bint in_pairs, Check* check, Source source, Py_ssize_t first, Py_ssize_t features, double* out, Lookahead* ahead
) noexcept nogil:
    """Check `features` features of a panel, starting at `first`, and copy them to `out`, (features, PANEL)."""
    if source.by_column:
        read_columns(in_pairs, check, source.x + first * source.pitch, source.pitch, features, out, ahead)
    else:
        read_rows(in_pairs, check, source.x + first, source.pitch, features, out, ahead)
