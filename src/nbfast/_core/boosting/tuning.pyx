# The entries to the leave-one-out kernels.

import numpy as np

from libc.stdint cimport int32_t, int64_t

from contract cimport WIDEST, HeldOutTexts, Loss
from nbfast._core.dispatch cimport kernels
from nbfast._core.views cimport require


def sum_logs(
    const double[:, ::1] table not None,
    const int64_t[::1] bounds not None,
    const int32_t[::1] index not None,
    const double[::1] values not None,
    const int32_t[::1] labels not None,
    const double[::1] weights not None,
    const double[::1] alphas not None,
    bint is_complement,
):
    """Return leave-one-out sums of logs, (rows, classes, alphas), for CSR rows; see kernels/tuning.pxi."""
    cdef Py_ssize_t rows = labels.shape[0], i
    require(bounds.shape[0] - 1 == weights.shape[0] == rows > 0 and alphas.shape[0] == WIDEST and table.shape[1] > 0)
    require(0 <= bounds[0] and bounds[rows] <= index.shape[0] == values.shape[0] and np.diff(bounds).min() >= 0)
    for i in range(bounds[0], bounds[rows]):
        require(0 <= index[i] < table.shape[0])
    cdef double[:, :, ::1] out = np.zeros((rows + 1, table.shape[1], WIDEST))
    cdef HeldOutTexts job = HeldOutTexts(
        rows=rows, classes=table.shape[1], table=NULL, bounds=&bounds[0],
        index=NULL, values=NULL, labels=&labels[0],
        weights=&weights[0], alphas=&alphas[0], is_complement=is_complement, out=&out[0, 0, 0],
        scratch=&out[rows, 0, 0],
    )
    if bounds[rows] > bounds[0]:
        job.table = &table[0, 0]
        job.index = &index[0]
        job.values = &values[0]
    with nogil:
        kernels.sum_logs(&job)
    return np.asarray(out)[:rows]


def loss_sums(
    const double[:, :, :, ::1] terms not None,
    const double[:, ::1] labels not None,
    const double[:, ::1] row_weights not None,
    const double[::1] parameters not None,
):
    """Return the gradient, the Hessian's diagonal and the loss in one array; see `Loss` in contract.pxd."""
    cdef Py_ssize_t blocks = terms.shape[0], units = terms.shape[1], classes = terms.shape[2]
    require(blocks == labels.shape[0] == row_weights.shape[0] and parameters.shape[0] == units + classes)
    require(terms.shape[3] == labels.shape[1] == row_weights.shape[1] == WIDEST and min(blocks, units, classes) > 0)
    cdef double[:, ::1] sums = np.zeros((2 * (units + classes) + 1 + 2 * classes, WIDEST))
    cdef Loss job = Loss(
        blocks=blocks, units=units, classes=classes, terms=&terms[0, 0, 0, 0], labels=&labels[0, 0],
        row_weights=&row_weights[0, 0], parameters=&parameters[0], sums=&sums[0, 0],
        scratch=&sums[2 * (units + classes) + 1, 0],
    )
    with nogil:
        kernels.add_loss(&job)
    return np.asarray(sums)[:2 * (units + classes) + 1].sum(axis=1)
