# A Gaussian or linear model in float32, with a bound on its error; kernels/screen.pxi uses it.
#
# Up to a term that all classes share, score[c] = bias[c] - D[c]. The largest bias is 0, so D[c] <= -score[c].
# D sums terms that are never negative, so rounding the sum costs a share of it: at most u = 2^-24 for each addition
# on a term's way, of which there are 16 in a segment and fewer than features / 16 + 4 after it.
#
#   linear    D = sum(x * (the feature's largest weight - weight)), and no x is negative. A term is off by 3u of it.
#   Gaussian  D = sum(t^2) for t = x * scale - m and m = mean * scale. Rounding x, scale, m and two results moves t by
#             at most 4u (|t| + |m|), and so sqrt(D) by 4u sqrt(D) + e, where e = 4u sqrt(sum(m^2)). That moves D by
#             8u D + 2e sqrt(D) + e^2, and 2 sqrt(D) <= D / k + k for any k. With k = sqrt(features) it is near equal.
#
# So a score is off by at most relative * -score + absolute, and the gap between two by twice that. Both are doubled
# again, for the terms in u^2. Factors lie within 2^+-60, so underflow costs less than the least slack.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, sqrt

from contract cimport Family, Tables

cnp.import_array()


@cython.final
cdef class Screen:
    """The float32 tables, and the memory that they point into."""


cdef inline bint is_moderate(double factor) noexcept:
    """Return whether a factor is safe from overflow and underflow in float32."""
    return factor == 0 or 2.0 ** -60 <= factor <= 2.0 ** 60


cdef Screen screen_for(const Tables* model):
    """Return a model's screen, or None if the model is of a kind or a size that one would not serve."""
    cdef bint is_gaussian = model.family == Family.GAUSSIAN, is_sound = True
    cdef bint is_of_counts = model.rule.binarize or (model.rule.checked and model.rule.low >= 0)
    cdef Py_ssize_t classes = model.classes, features = model.features, pairs = (features + 1) // 2, j, c, at
    if model.centres or not (is_gaussian or (model.family == Family.LINEAR and is_of_counts)):
        return None
    cdef Screen screen = Screen()
    screen.memory = np.zeros((2 + (1 + is_gaussian) * pairs) * classes)
    cdef double* bias = <double*>cnp.PyArray_DATA(screen.memory)
    cdef double* squares = bias + classes
    cdef float* weights = <float*>(squares + classes)
    cdef float* scales = weights + 2 * pairs * classes
    cdef double top, factor, m
    for j in range(features):
        top = 0 if is_gaussian else largest(model.weights + j * classes, classes)
        for c in range(classes):
            at = 2 * (j // 2 * classes + c) + j % 2
            if is_gaussian:
                factor = model.scales[j * classes + c]
                m = model.weights[j * classes + c] * factor
                scales[at] = <float>factor
                weights[at] = <float>-m
                squares[c] += m * m
            else:
                factor = top - model.weights[j * classes + c]
                weights[at] = <float>factor
            is_sound &= is_moderate(factor)
    top = largest(model.bias, classes)
    for c in range(classes):
        bias[c] = model.bias[c] - top
    cdef double e = 2.0 ** -22 * sqrt(largest(squares, classes)), k = sqrt(<double>features)
    cdef double relative = 2.0 ** -24 * (features / 16.0 + 28) + e / k, absolute = e * k + e * e
    screen.tables.family = Family.GAUSSIAN_PAIRS if is_gaussian else Family.LINEAR_PAIRS
    screen.tables.rule = model.rule
    screen.tables.classes = classes
    screen.tables.features = pairs
    screen.tables.rule.checked = not is_gaussian  # NaN or infinity spoils every score of its row
    screen.tables.weights = <double*>weights
    screen.tables.scales = <double*>scales
    screen.tables.bias = bias
    screen.tables.stretch = 1 + 4 * relative
    screen.tables.slack = 4 * absolute + 1e-6
    is_sound &= top > -INFINITY and relative < 0.01 and absolute < 0.1  # past that, few rows pass
    return screen if is_sound else None


cdef inline double largest(const double* values, Py_ssize_t n) noexcept:
    """Return the largest of n values."""
    cdef double top = -INFINITY
    cdef Py_ssize_t i
    for i in range(n):
        top = max(top, values[i])
    return top
