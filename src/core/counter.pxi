# The entry to the counting kernels.

from libc.stdint cimport int32_t

from contract cimport CODE_LIMIT, CODE_PLANES, WIDEST, Matrix, Statistic, Tally

SMALL_CODE_LIMIT, SMALL_CODE_PLANES = CODE_LIMIT, CODE_PLANES
cdef dict STATISTICS = {
    "sums": Statistic.SUMS, "moments": Statistic.MOMENTS, "codes": Statistic.CODES,
    "small_codes": Statistic.SMALL_CODES, "maxima": Statistic.MAXIMA,
}


def count_into(
    double[:, :, ::1] records not None,
    Py_ssize_t pitch,
    str statistic not None,
    piece,
    Py_ssize_t first_row,
    rule,
    const int32_t[::1] labels not None,
    const double[::1] weights,
    CodeLayout layout,
    Py_ssize_t first_class,
    Py_ssize_t end_class,
):
    """Add the rows of the given classes to `records`, (tables, classes, WIDEST + planes * pitch).

    Returns -1, or a row at or before the first with bad input.
    """
    cdef Matrix X
    cdef Scratch scratch
    cdef Py_ssize_t planes = 1, width, result
    cdef Tally tally
    tally.statistic, tally.rule, tally.weights = STATISTICS[statistic], view_rule(rule), NULL
    tally.first_class, tally.end_class, tally.first_turn = first_class, end_class, first_row
    tally.record_length, tally.pitch = records.shape[2], pitch
    tally.tables, tally.table_length = records.shape[0], records.shape[1] * records.shape[2]
    require(tally.tables > 0 and not tally.tables & (tally.tables - 1))
    view_piece(piece, &X)
    width = X.columns
    if tally.statistic == Statistic.MOMENTS:
        require(tally.rule.checked and not tally.rule.whole and not tally.rule.binarize)
        planes = 4 if X.indptr else 3
    elif tally.statistic == Statistic.SMALL_CODES:
        require(not X.indptr and weights is None and tally.tables == 1)
        require(tally.rule.checked and not tally.rule.binarize)
        planes = CODE_PLANES
    elif tally.statistic == Statistic.CODES:
        require(layout is not None and layout.features == X.columns and tally.rule.low >= 0 and tally.rule.checked)
        tally.slots, width = layout.slots, layout.width + 1
    require(width <= pitch <= records.shape[2] and pitch % WIDEST == 0 and records.shape[2] == WIDEST + planes * pitch)
    require(0 <= first_class < end_class <= records.shape[1] and labels.shape[0] == X.rows)
    if weights is not None:
        require(weights.shape[0] == X.rows)
        tally.weights = &weights[0]
    tally.labels, tally.records = &labels[0], &records[0, 0, 0]
    open_scratch(&scratch, &X, 0, 0)
    with nogil:
        result = kernels.count(&tally, &X, &scratch.work)
    close_scratch(&scratch)
    return result
