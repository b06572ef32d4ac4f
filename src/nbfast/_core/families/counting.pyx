# The entry to the counting kernels, and the sum of their Gaussian moments. kernels/records.pxd has the layout.

import numpy as np

cimport numpy as cnp
from libc.stdint cimport int32_t

from contract cimport CODE_LIMIT, CODE_PLANES, WIDEST, CountJob, Dtype, Matrix, Statistic
from nbfast._core.dispatch cimport kernels
from nbfast._core.scoring.slots cimport CodeLayout
from nbfast._core.scratch cimport Scratch, close_scratch, open_scratch
from nbfast._core.views cimport find_dtype, require, view_piece, view_rule

cnp.import_array()

LANE_GROUP = WIDEST
SMALL_CODE_LIMIT, SMALL_CODE_PLANES = CODE_LIMIT, CODE_PLANES
cdef dict STATISTICS = {
    "sums": Statistic.SUMS, "moments": Statistic.MOMENTS, "codes": Statistic.CODES,
    "small_codes": Statistic.SMALL_CODES, "maxima": Statistic.MAXIMA,
}


def is_readable(cnp.ndarray array not None):
    """Return whether the kernels can read the array's values in place."""
    cdef Dtype dtype
    return find_dtype(array, &dtype)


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
    job.statistic = STATISTICS[statistic]
    job.rule = view_rule(rule)
    job.weights = NULL
    job.first_class = first_class
    job.end_class = end_class
    job.first_turn = first_row
    job.record_length = records.shape[2]
    job.pitch = pitch
    job.tables = records.shape[0]
    job.table_length = records.shape[1] * records.shape[2]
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
        job.slots = layout.slots
        width = layout.width + 1
    require(width <= pitch <= records.shape[2] and pitch % WIDEST == 0 and records.shape[2] == WIDEST + planes * pitch)
    require(0 <= first_class < end_class <= records.shape[1] and labels.shape[0] == X.rows)
    if weights is not None:
        require(weights.shape[0] == X.rows)
        job.weights = &weights[0]
    job.labels = &labels[0]
    job.records = &records[0, 0, 0]
    open_scratch(&scratch, &X, 0, 0)
    with nogil:
        result = kernels.count(&job, &X, &scratch.work)
    close_scratch(&scratch)
    return result


def pool_moments(
    const double[:, :] weights not None,
    const double[:, :, :] origins not None,
    const double[:, :, :] offsets not None,
    const double[:, :, :] squares not None,
):
    """Join groups of moments, (groups, classes, features), into (3, classes, features) about the heaviest's origins."""
    cdef Py_ssize_t groups = weights.shape[0], classes = weights.shape[1], features = origins.shape[2]
    cdef Py_ssize_t g, c, j, heaviest
    require(groups > 0 and origins.shape[0] == offsets.shape[0] == squares.shape[0] == groups)
    require(origins.shape[1] == offsets.shape[1] == squares.shape[1] == classes)
    require(offsets.shape[2] == squares.shape[2] == features)
    pooled = np.empty((3, classes, features))
    cdef double[:, :, ::1] out = pooled
    cdef double total, weight, gap
    with nogil:
        for c in range(classes):
            total = 0
            heaviest = 0
            for g in range(groups):
                total += weights[g, c]
                heaviest = g if weights[g, c] > weights[heaviest, c] else heaviest
            for j in range(features):
                out[0, c, j] = origins[heaviest, c, j]
                out[1, c, j] = 0
                out[2, c, j] = 0
            for g in range(groups):
                if weights[g, c]:
                    weight = weights[g, c] / total
                    for j in range(features):
                        out[1, c, j] += weight * (origins[g, c, j] - out[0, c, j] + offsets[g, c, j])
            for g in range(groups):
                weight = weights[g, c]
                if weight:
                    for j in range(features):
                        gap = origins[g, c, j] - out[0, c, j] + offsets[g, c, j] - out[1, c, j]
                        out[2, c, j] += squares[g, c, j] + weight * (gap * gap)
    return pooled
