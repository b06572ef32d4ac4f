# The loops that turn the columns of training rows into features for correction tables.

import numpy as np

from libc.math cimport INFINITY, logf
from libc.stdint cimport int32_t, int64_t, uint8_t

from contract cimport SEARCHES
from nbfast._core.views cimport require
from network_rows cimport find_bins


cdef enum:
    LEVELS_PER_LOG_ODDS = 12  # finer ones would show the tests which fold a row is in


def bin_into(const double[::1] values not None, const double[::1] edges not None, uint8_t[::1] codes not None):
    """Set each value's bin, which is the number of edges below it. NaN gets the code after the last bin's."""
    cdef Py_ssize_t count = edges.shape[0], pitch = 1 << (<object>count).bit_length(), first = 0, rows, i
    cdef double padded[SEARCHES * 256]
    cdef double numbers[SEARCHES]
    cdef int32_t bins[SEARCHES]
    require(count <= 254 and values.shape[0] == codes.shape[0])
    with nogil:
        for i in range(SEARCHES * pitch):
            padded[i] = edges[i % pitch] if i % pitch < count else INFINITY
        while first < values.shape[0]:
            rows = min(SEARCHES, values.shape[0] - first)
            for i in range(SEARCHES):
                numbers[i] = values[first + min(i, rows - 1)]
            find_bins(padded, pitch, numbers, bins)
            for i in range(SEARCHES):
                codes[first + min(i, rows - 1)] = bins[i] if numbers[i] == numbers[i] else count + 1
            first += rows


cdef inline uint8_t rate_level(double inside, double outside) noexcept nogil:
    """Return the log-odds of two smoothed weights as a byte."""
    return <uint8_t>min(max(128.5 + LEVELS_PER_LOG_ODDS * logf(<float>(inside / outside)), 0.0), 255.0)


def rate_levels(
    const int32_t[::1] codes not None, Py_ssize_t size, const uint8_t[::1] is_inside not None,
    const double[::1] weights not None, const int64_t[::1] bounds not None, double smoothing,
):
    """Return a byte for each code's rate of a class, and for each row that of its code in the other folds.

    The rows are in the order of their folds, which lie between the `bounds`. A rate is the ratio of the weights inside
    and outside the class, each plus `smoothing`.
    """
    cdef Py_ssize_t rows = codes.shape[0], folds = bounds.shape[0] - 1, fold, row, code
    require(weights.shape[0] == is_inside.shape[0] == rows > 0 and 0 <= np.min(codes) <= np.max(codes) < size)
    require(folds > 0 and bounds[0] == 0 and bounds[folds] == rows and np.diff(bounds).min() >= 0 and smoothing > 0)
    cdef double[:, ::1] totals = np.zeros((size, 2)), own = np.zeros((size, 2))
    cdef uint8_t[::1] by_code = np.empty(size, np.uint8), by_row = np.empty(rows, np.uint8)
    with nogil:
        for row in range(rows):
            totals[codes[row], is_inside[row] != 0] += weights[row]
        for code in range(size):
            by_code[code] = rate_level(totals[code, 1] + smoothing, totals[code, 0] + smoothing)
        for fold in range(folds):
            for row in range(bounds[fold], bounds[fold + 1]):
                own[codes[row], is_inside[row] != 0] += weights[row]
            for row in range(bounds[fold], bounds[fold + 1]):
                code = codes[row]
                by_row[row] = rate_level(
                    totals[code, 1] - own[code, 1] + smoothing, totals[code, 0] - own[code, 0] + smoothing
                )
            for row in range(bounds[fold], bounds[fold + 1]):
                own[codes[row], 0] = own[codes[row], 1] = 0
    return np.asarray(by_code), np.asarray(by_row)


def sums_by_byte(const uint8_t[::1] by_row not None, const double[:, ::1] slopes not None):
    """Return the sums of the rows' residuals and curvatures for each byte, (256, 2)."""
    cdef double[:, :, ::1] sums = np.zeros((4, 256, 2))  # rows take turns, so that none waits for the last one's sums
    cdef Py_ssize_t row
    require(slopes.shape[0] == by_row.shape[0] and slopes.shape[1] == 2)
    with nogil:
        for row in range(by_row.shape[0]):
            sums[row & 3, by_row[row], 0] += slopes[row, 0]
            sums[row & 3, by_row[row], 1] += slopes[row, 1]
    return np.sum(sums, axis=0)
