# The entry to the counting kernels.

from libc.stdint cimport int32_t

from contract cimport WIDEST, Matrix, Statistic, Tally

RECORD_HEAD = WIDEST
cdef dict STATISTICS = {
    "sums": Statistic.SUMS, "moments": Statistic.MOMENTS, "codes": Statistic.CODES, "maxima": Statistic.MAXIMA
}


def count_into(
    double[:, ::1] records not None,
    Py_ssize_t pitch,
    str statistic not None,
    piece,
    rule,
    const int32_t[::1] labels not None,
    const double[::1] weights,
    const int32_t[::1] offsets,
    Py_ssize_t first_class,
    Py_ssize_t end_class,
):
    """Add the rows of the given classes to `records`, (classes, RECORD_HEAD + planes * pitch).

    Returns -1, or a row at or before the first with bad input.
    """
    cdef Matrix X
    cdef Scratch scratch
    cdef Py_ssize_t planes = 1, width, result, j
    cdef Tally tally = Tally(
        statistic=STATISTICS[statistic], rule=view_rule(rule), labels=NULL, weights=NULL, first_class=first_class,
        end_class=end_class, records=NULL, record_length=records.shape[1], pitch=pitch, offsets=NULL,
    )
    view_piece(piece, &X)
    width = X.columns
    if tally.statistic == Statistic.MOMENTS:
        planes = 4 if X.indptr else 3
    elif tally.statistic == Statistic.CODES:
        require(offsets is not None and offsets.shape[0] == X.columns + 1 and tally.rule.low >= 0 and offsets[0] == 0)
        for j in range(X.columns):
            require(offsets[j] < offsets[j + 1])
        tally.offsets, width = &offsets[0], offsets[X.columns]
    require(width <= pitch <= records.shape[1] and pitch % WIDEST == 0 and records.shape[1] == WIDEST + planes * pitch)
    require(0 <= first_class < end_class <= records.shape[0] and labels.shape[0] == X.rows)
    if weights is not None:
        require(weights.shape[0] == X.rows)
        tally.weights = &weights[0]
    tally.labels, tally.records = &labels[0], &records[0, 0]
    open_scratch(&scratch, &X, 0, 0)
    with nogil:
        result = kernels.count(&tally, &X, &scratch.work)
    close_scratch(&scratch)
    return result
