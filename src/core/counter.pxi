# The entry to the counting kernels.

from libc.stdint cimport int32_t

from contract cimport CODE_LIMIT, CODE_PLANES, WIDEST, CountJob, Matrix, Statistic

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
    cdef CountJob job
    job.statistic, job.rule, job.weights = STATISTICS[statistic], view_rule(rule), NULL
    job.first_class, job.end_class, job.first_turn = first_class, end_class, first_row
    job.record_length, job.pitch = records.shape[2], pitch
    job.tables, job.table_length = records.shape[0], records.shape[1] * records.shape[2]
    require(job.tables > 0 and not job.tables & (job.tables - 1))
    view_piece(piece, &X)
    width = X.columns
    if job.statistic == Statistic.MOMENTS:
        require(job.rule.checked and not job.rule.whole and not job.rule.binarize)
        planes = 4 if X.indptr else 3
    elif job.statistic == Statistic.SMALL_CODES:
        require(not X.indptr and weights is None and job.tables == 1)
        require(job.rule.checked and not job.rule.binarize)
        planes = CODE_PLANES
    elif job.statistic == Statistic.CODES:
        require(layout is not None and layout.features == X.columns and job.rule.low >= 0 and job.rule.checked)
        job.slots, width = layout.slots, layout.width + 1
    require(width <= pitch <= records.shape[2] and pitch % WIDEST == 0 and records.shape[2] == WIDEST + planes * pitch)
    require(0 <= first_class < end_class <= records.shape[1] and labels.shape[0] == X.rows)
    if weights is not None:
        require(weights.shape[0] == X.rows)
        job.weights = &weights[0]
    job.labels, job.records = &labels[0], &records[0, 0, 0]
    open_scratch(&scratch, &X, 0, 0)
    with nogil:
        result = kernels.count(&job, &X, &scratch.work)
    close_scratch(&scratch)
    return result
