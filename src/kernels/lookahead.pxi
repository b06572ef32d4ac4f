# Prefetches the next block of a dense matrix a few cache lines at a time, from inside the arithmetic on this one.
# Without it a kernel waits for memory and then computes, and takes the sum of the two times.

from contract cimport Matrix, is_column_major


cdef struct Lookahead:
    const char* run  # the block is runs of contiguous memory
    Py_ssize_t runs_left, run_step, run_bytes, at
    Py_ssize_t bytes_per_tick


cdef inline Lookahead look_ahead(Matrix block, Py_ssize_t ticks) noexcept nogil:
    """Spread the block over so many calls of `tick`. Reversed and widely strided blocks are left alone."""
    if is_column_major(&block):
        block = transposed(block)
    cdef Lookahead ahead = Lookahead(
        run=block.data, runs_left=block.rows, run_step=block.row_step, run_bytes=block.columns * block.column_step,
        at=0, bytes_per_tick=0,
    )
    if block.rows > 0 and 0 < block.column_step <= 64:
        ahead.bytes_per_tick = (ahead.run_bytes * block.rows // ticks + 63) & -64
        if ahead.run_step == ahead.run_bytes:
            ahead.runs_left, ahead.run_bytes = 1, ahead.run_bytes * block.rows
    return ahead


cdef inline void tick(Lookahead* ahead) noexcept nogil:
    cdef Py_ssize_t left = ahead.bytes_per_tick
    while left > 0:
        prefetch(ahead.run + ahead.at)
        ahead.at += 64
        left -= 64
        if ahead.at >= ahead.run_bytes:
            ahead.run += ahead.run_step
            ahead.at = 0
            ahead.runs_left -= 1
            if not ahead.runs_left:
                ahead.bytes_per_tick = left = 0


cdef inline Lookahead look_at_rows(const Matrix* X, Py_ssize_t first, Py_ssize_t rows) noexcept nogil:
    """One tick a row, for as many of the rows as X has."""
    return look_ahead(dense_block(X, first, min(rows, X.rows - first), 0, X.columns), rows)
