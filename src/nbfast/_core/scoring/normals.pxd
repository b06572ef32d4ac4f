# Turns means and variances into the Gaussian kernels' tables: log density = height - ((x - mean) * scale)^2,
# where scale = 1 / sqrt(2 variance) and height = log(scale / sqrt(pi)).

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport log, sqrt
from libc.stdint cimport uint8_t

from contract cimport Tables


cdef inline double sharpest() noexcept nogil:
    """Return the largest scale that a variance can give."""
    return sqrt(0.5 / DBL_MIN)


cdef inline void set_scales(
    const Tables* tables, const double* variances, const uint8_t* has_density, double* scales
) noexcept nogil:
    """Set the scales, (features, classes). A scale of 0 leaves a term out, and the largest is a point mass's."""
    cdef const double* means = tables.weights
    cdef Py_ssize_t classes = tables.classes, first = 0, _, i, c
    cdef bint is_constant, are_all_ordinary = True
    for i in range(tables.features * classes):  # by itself, so that it compiles to vectors
        scales[i] = sqrt(0.5 / variances[i])
    for i in range(tables.features * classes):
        are_all_ordinary &= variances[i] >= DBL_MIN
    for c in range(classes):
        are_all_ordinary &= has_density[c] != 0
    if are_all_ordinary:
        return
    while first < classes - 1 and not has_density[first]:
        first += 1
    for _ in range(tables.features):
        is_constant = True  # one value in every class says nothing about the class, whatever a row has there
        for c in range(classes):
            scales[c] = 0 if not has_density[c] else min(scales[c], sharpest()) if variances[c] else DBL_MAX
            is_constant &= not has_density[c] or (variances[c] == 0 and means[c] == means[first])
        if is_constant:
            for c in range(classes):
                scales[c] = 0
        means += classes
        variances += classes
        scales += classes


cdef inline double peak(double scale) noexcept nogil:
    """Return the density at the mean. That of a point mass is that of the sharpest scale."""
    cdef double pi = 3.141592653589793  # M_PI is no standard C, and Windows may lack it
    return min(scale, sharpest()) * (1 / sqrt(pi)) if scale else 1


cdef inline void set_peaks(const Tables* tables, double* peaks) noexcept nogil:
    """Set the densities at the means, (features, classes). Their logs are the heights."""
    cdef Py_ssize_t i
    for i in range(tables.features * tables.classes):
        peaks[i] = peak(tables.scales[i])


cdef inline void set_bias(const Tables* tables, const double* prior, double* bias, double* products) noexcept nogil:
    """Set each class's prior plus its heights. `products` is scratch: far fewer logarithms are taken and rounded."""
    cdef const double* scales = tables.scales
    cdef Py_ssize_t classes = tables.classes, _, c
    for c in range(classes):
        bias[c] = 0
        products[c] = 1
    for _ in range(tables.features):
        for c in range(classes):
            products[c] *= peak(scales[c])
            if not 1e-150 < products[c] < 1e150:
                bias[c] += log(products[c])
                products[c] = 1
        scales += classes
    for c in range(classes):
        bias[c] = prior[c] + (bias[c] + log(products[c]))
