# Prefetches the next block of a dense matrix a few cache lines at a time, from inside the arithmetic on this block.
# Without that, a kernel would wait for memory and then compute, and take the sum of the two times.
#
# A unit of work is about the time of one Gaussian term. A `Lookahead` is told the work in the current block, and each
# `tick` then prefetches the share of the next block that matches the work just done.

from blocks cimport dense_block, is_contiguous, transposed
from contract cimport WIDEST, Matrix, is_column_major
from vector cimport LANES, prefetch


cdef enum:
    LINE = 1 << 16  # one cache line, in the fixed-point units of `pace` and `due`

cdef struct Lookahead:
    const char* run  # The block is made of runs of contiguous memory, and this is the current one.
    Py_ssize_t runs_left, run_step, run_bytes, at
    Py_ssize_t pace, due  # the lines to prefetch for each unit of work, and the lines that are owed

cdef struct Stream:  # This is a cheaper Lookahead, for a loop that goes once along each row.
    const char* at
    Py_ssize_t row_step, itemsize  # Both are 0 if a row's values lie apart, which needs a Lookahead.
    Py_ssize_t spacing  # the bytes between the lines that are prefetched together


cdef inline void prefetch_span(const char* start, Py_ssize_t size) noexcept nogil:
    """Prefetch one cache line for each whole 64 bytes of a span of memory."""
    cdef Py_ssize_t line
    for line in range(size // 64):
        prefetch(start + line * 64)


cdef inline Lookahead look_ahead(Matrix block, Py_ssize_t work) noexcept nogil:
    """Plan to prefetch a block evenly over `work` units of work, unless it is reversed or widely strided."""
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
    """Record that `work` units of work were done, and prefetch the lines that are now due. `ahead` may be NULL."""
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
    """Plan to prefetch up to `rows` rows of X, starting at `first`, evenly over `work` units of work."""
    return look_ahead(dense_block(X, first, min(rows, X.rows - first), 0, X.columns), work)


cdef inline Stream stream_from(const Matrix* X, Py_ssize_t row) noexcept nogil:
    """Return a stream that starts at the given row, or one with an itemsize of 0 if X's layout does not suit it."""
    if is_column_major(X) or not 0 < X.column_step <= 8:
        return Stream(at=X.data, row_step=0, itemsize=0, spacing=0)
    cdef Py_ssize_t spacing = 2048 if is_contiguous(X, X.column_step) else 64
    return Stream(at=X.data + row * X.row_step, row_step=X.row_step, itemsize=X.column_step, spacing=spacing)


cdef inline void follow(Stream* stream, Py_ssize_t value, int repeats) noexcept nogil:
    """Prefetch `repeats` lines and advance the stream, if `value`, a position in a row, is a multiple of WIDEST.

    A CPU that is busy with other cache misses may drop a prefetch, so each line is requested several times.
    """
    cdef int repeat
    if LANES == WIDEST or value % WIDEST == 0:
        for repeat in range(1 - repeats // 2, 1 + repeats // 2):
            prefetch(stream.at + repeat * stream.spacing)
        stream.at += WIDEST * stream.itemsize
