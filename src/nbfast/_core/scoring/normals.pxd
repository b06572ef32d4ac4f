# Turns means and variances into the Gaussian kernels' tables: log density = height - ((x - mean) * scale)^2,
# where scale = 1 / sqrt(2 variance) and height = log(scale / sqrt(pi)).

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport M_PI, fabs, log, sqrt
from libc.stdint cimport int32_t, uint8_t

from contract cimport Tables
from nbfast._core.families.arithmetic cimport take_logs

cdef enum:
    FAR = 32  # a term of up to 32^2 can be added and taken back with an error of 1e-13


cdef inline void set_scales(
    const Tables* tables, const double* variances, const uint8_t* has_density, double* scales
) noexcept nogil:
    """Set the scales, (features, classes). A scale of 0 leaves a term out, and the largest is a point mass's."""
    cdef const double* means = tables.weights
    cdef Py_ssize_t classes = tables.classes, first = 0, _, c
    cdef bint is_constant
    while first < classes - 1 and not has_density[first]:
        first += 1
    for _ in range(tables.features):
        is_constant = True  # one value in every class says nothing about the class, whatever a row has there
        for c in range(classes):
            scales[c] = 0
            if has_density[c]:
                scales[c] = sqrt(0.5 / max(variances[c], DBL_MIN)) if variances[c] else DBL_MAX
                is_constant &= variances[c] == 0 and means[c] == means[first]
        if is_constant:
            for c in range(classes):
                scales[c] = 0
        means += classes
        variances += classes
        scales += classes


cdef inline double peak(double scale) noexcept nogil:
    """Return the density at the mean. That of a point mass is the largest that a variance can give."""
    return min(scale, sqrt(0.5 / DBL_MIN)) * (1 / sqrt(M_PI)) if scale else 1


cdef inline void set_heights(const Tables* tables, double* heights) noexcept nogil:
    """Set the heights, (features, classes)."""
    cdef Py_ssize_t i
    for i in range(tables.features * tables.classes):
        heights[i] = peak(tables.scales[i])
    take_logs(heights, tables.features * tables.classes)


cdef inline Py_ssize_t set_biases(
    const Tables* tables, const double* prior, double* biases, int32_t* always_scored
) noexcept nogil:
    """Set `bias`, `zero_bias` and `always_scored` of contract.pxd, and return the length of the last.

    `biases` is (4, classes): the first two, and then scratch.
    """
    cdef Py_ssize_t classes = tables.classes, far_features = 0, j, c
    cdef const double* means = tables.weights
    cdef const double* scales = tables.scales
    cdef double* heights = biases
    cdef double* at_zero = heights + classes
    cdef double* rounding = at_zero + classes
    cdef double* products = rounding + classes  # whose logarithm is yet to be added: far fewer to take and round
    cdef double term, total
    cdef bint is_far
    for c in range(classes):
        heights[c] = at_zero[c] = rounding[c] = 0
        products[c] = 1
    for j in range(tables.features):
        is_far = tables.centres != NULL and tables.centres[j] != 0
        for c in range(classes):
            is_far |= fabs(means[c] * scales[c]) > FAR
            products[c] *= peak(scales[c])
            if not 1e-150 < products[c] < 1e150:
                heights[c] += log(products[c])
                products[c] = 1
        if is_far:
            always_scored[far_features] = <int32_t>j
            far_features += 1
        else:
            for c in range(classes):  # Kahan's sum, as a sparse row may have a million features
                term = (means[c] * scales[c]) * (means[c] * scales[c]) - rounding[c]
                total = at_zero[c] + term
                rounding[c] = total - at_zero[c] - term
                at_zero[c] = total
        means += classes
        scales += classes
    for c in range(classes):
        heights[c] = prior[c] + (heights[c] + log(products[c]))
        at_zero[c] = heights[c] - at_zero[c]
    return far_features
