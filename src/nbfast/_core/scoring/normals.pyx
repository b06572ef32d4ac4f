# Turns means and variances into the Gaussian kernels' tables: log density = height - ((x - mean) * scale)^2,
# where scale = 1 / sqrt(2 variance) and height = log(scale / sqrt(pi)).

import numpy as np

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport fabs, log, sqrt
from libc.stdint cimport uint8_t

from nbfast._core.views cimport require


cdef enum:
    FAR = 32  # a term of up to 32^2 can be added and taken back with an error of 1e-13

POINT_MASS = DBL_MAX  # the scale of a variance of zero: any distance overflows, and refine.pxi knows it by value
SHARPEST = sqrt(0.5 / DBL_MIN)  # of the other scales; it also sets the height of a point mass


def normal_scales(
    const double[:, :] means not None, const double[:, :] variances not None, const uint8_t[:] live not None
):
    """Return the scales, (features, classes), for tables of (classes, features). A scale of 0 leaves a term out."""
    cdef Py_ssize_t classes = means.shape[0], features = means.shape[1], first = 0, c, j
    require(variances.shape[0] == live.shape[0] == classes > 0 and variances.shape[1] == features)
    result = np.empty((features, classes))
    cdef double[:, ::1] scales = result
    cdef double variance
    cdef bint is_constant
    with nogil:
        while first < classes - 1 and not live[first]:
            first += 1
        for j in range(features):
            is_constant = True  # one value in every class says nothing about the class, whatever a row has there
            for c in range(classes):
                variance = variances[c, j]
                scales[j, c] = 0 if not live[c] else sqrt(0.5 / max(variance, DBL_MIN)) if variance else DBL_MAX
                is_constant = is_constant and (not live[c] or variance == 0 and means[c, j] == means[first, j])
            if is_constant:
                scales[j, :] = 0
    return result


def normal_biases(
    const double[:, ::1] means not None, const double[:, ::1] scales not None, const double[:] centres not None,
    const double[:] prior not None,
):
    """Return `bias`, `zero_bias` and `always_scored` of contract.pxd, for tables of (features, classes)."""
    cdef Py_ssize_t features = means.shape[0], classes = means.shape[1], c, j
    require(scales.shape[0] == centres.shape[0] == features and scales.shape[1] == prior.shape[0] == classes)
    result = np.zeros((4, classes))
    cdef double[:, ::1] sums = result
    cdef double* heights = &sums[0, 0]
    cdef double* at_zero = &sums[1, 0]
    cdef double* rounding = &sums[2, 0]
    cdef double* products = &sums[3, 0]  # of factors whose logarithm is yet to be added: far fewer to take and round
    cdef double sharpest = SHARPEST, inverse_root_pi = 1 / sqrt(np.pi), term, total
    cdef bint is_far
    cdef list always_scored = []
    for c in range(classes):
        products[c] = 1
    for j in range(features):
        is_far = centres[j] != 0
        for c in range(classes):
            is_far |= fabs(means[j, c] * scales[j, c]) > FAR
            products[c] *= min(scales[j, c], sharpest) * inverse_root_pi if scales[j, c] else 1
            if not 1e-150 < products[c] < 1e150:
                heights[c], products[c] = heights[c] + log(products[c]), 1
        if is_far:
            always_scored.append(j)
            continue
        for c in range(classes):  # Kahan's sum, as a sparse row may have a million features
            term = (means[j, c] * scales[j, c]) * (means[j, c] * scales[j, c]) - rounding[c]
            total = at_zero[c] + term
            at_zero[c], rounding[c] = total, total - at_zero[c] - term
    for c in range(classes):
        heights[c] = prior[c] + (heights[c] + log(products[c]))
        at_zero[c] = heights[c] - at_zero[c]
    return result[0], result[1], always_scored
