# Prefetches the next block of a dense matrix a few cache lines at a time, from inside the arithmetic on this one.
# Without it a kernel waits for memory and then computes, and takes the sum of the two times.

from contract cimport WIDEST, Matrix, is_column_major


cdef enum:
    LINE = 1 << 16  # a cache line, in the fixed point of `pace` and `due`

cdef struct Lookahead:
    const char* run  # the block is runs of contiguous memory
    Py_ssize_t runs_left, run_step, run_bytes, at
    Py_ssize_t pace, due  # lines for each unit of work, and lines not yet asked for

cdef struct Stream:  # a cheaper form, for a loop that goes once along each row
    const char* at
    Py_ssize_t row_step, itemsize  # 0 where a row's values lie apart, and need a Lookahead
    Py_ssize_t spacing  # in bytes, between the lines that are asked for at once


cdef inline Matrix dense_block(
    const Matrix* X, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t column, Py_ssize_t columns
) noexcept nogil:
    cdef Matrix block = X[0]
    block.data += row * X.row_step + column * X.column_step
    block.rows, block.columns = rows, columns
    return block


cdef inline Matrix transposed(Matrix X) noexcept nogil:
    X.rows, X.columns, X.row_step, X.column_step = X.columns, X.rows, X.column_step, X.row_step
    return X


cdef inline void prefetch_span(const char* start, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t line
    for line in range(size // 64):
        prefetch(start + line * 64)


cdef inline Lookahead look_ahead(Matrix block, Py_ssize_t work) noexcept nogil:
    """Spread the block over so much work, as `tick` counts it. Reversed and widely strided blocks are left alone."""
    if is_column_major(&block):
        block = transposed(block)
    # A run rarely starts on a cache line. Its first line came with the block before, and its last must not be missed.
    cdef Lookahead ahead = Lookahead(
        run=block.data + 63, runs_left=block.rows, run_step=block.row_step, run_bytes=block.columns * block.column_step,
        at=0, pace=0, due=0,
    )
    if block.rows > 0 and 0 < block.column_step <= 64:
        ahead.pace = ahead.run_bytes * block.rows * (LINE // 64) // work + 1
        if ahead.run_step == ahead.run_bytes:
            ahead.runs_left, ahead.run_bytes = 1, ahead.run_bytes * block.rows
    return ahead


cdef inline void tick(Lookahead* ahead, Py_ssize_t work) noexcept nogil:
    if not ahead:
        return
    ahead.due += work * ahead.pace
    while ahead.due > 0:
        prefetch(ahead.run + ahead.at)
        ahead.at += 64
        ahead.due -= LINE
        if ahead.at >= ahead.run_bytes:
            ahead.run += ahead.run_step
            ahead.at = 0
            ahead.runs_left -= 1
            if not ahead.runs_left:
                ahead.pace = ahead.due = 0


cdef inline Lookahead look_at_rows(const Matrix* X, Py_ssize_t first, Py_ssize_t rows, Py_ssize_t work) noexcept nogil:
    """For as many of the rows as X has."""
    return look_ahead(dense_block(X, first, min(rows, X.rows - first), 0, X.columns), work)


cdef inline Stream stream_from(const Matrix* X, Py_ssize_t row) noexcept nogil:
    if is_column_major(X) or not 0 < X.column_step <= 8:
        return Stream(at=X.data, row_step=0, itemsize=0, spacing=0)
    cdef Py_ssize_t spacing = 2048 if is_contiguous(X, X.column_step) else 64
    return Stream(at=X.data + row * X.row_step, row_step=X.row_step, itemsize=X.column_step, spacing=spacing)


cdef inline void follow(Stream* stream, Py_ssize_t value, int repeats) noexcept nogil:
    """For each vector of a row. A CPU that is busy with other misses may drop a prefetch, so each line gets several."""
    cdef int repeat
    if LANES == WIDEST or value % WIDEST == 0:
        for repeat in range(1 - repeats // 2, 1 + repeats // 2):
            prefetch(stream.at + repeat * stream.spacing)
        stream.at += WIDEST * stream.itemsize
