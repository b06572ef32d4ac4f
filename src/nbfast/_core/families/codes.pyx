# The family of `CategoricalNB`, whose values are their own codes.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memset

from contract cimport Matrix
from nbfast._core.arrays cimport copy_of_integers, doubles, integers, zero_table, zeros
from nbfast._core.families.arithmetic cimport at, check_finite, smoothed_share, take_logs
from nbfast._core.families.code_table cimport MOST_CELLS, CodeTable
from nbfast._core.families.family cimport Family, are_within
from nbfast._core.families.rows cimport Rows
from nbfast._core.families.subtraction cimport covers, less
from nbfast._core.views cimport require, value_at

cnp.import_array()


@cython.final
cdef class CodeFeatures(Family):
    """Gives a `Lookup` block's `table` and `sizes`, and its accepted codes as `limits` or as `no_limits`.

    `counted` is each feature's codes up to the largest in a row with weight, and `met` those in any row. A feature
    has at least the `least` codes.
    """

    cdef readonly CodeTable codes
    cdef readonly cnp.ndarray counted, met, table, sizes, limits, no_limits
    cdef cnp.ndarray least
    cdef cnp.ndarray wanted, largest_codes  # of the present change: in its rows with weight, and in those without
    cdef double alpha

    def __init__(self, weights, CodeTable codes not None, counted, met, least, double alpha):
        cdef Py_ssize_t j
        Family.__init__(self, weights, codes.features)
        self.codes = codes
        self.counted = copy_of_integers(counted)
        self.met = np.array(met, np.float64)
        self.least = None if least is None else copy_of_integers(least)
        self.alpha = alpha
        require(codes.classes == self.classes and self.met.size == len(self.counted) == self.features)
        require(least is None or len(self.least) == self.features)
        self.sizes = copy_of_integers(counted)
        self.wanted = copy_of_integers(counted)
        self.largest_codes = zero_table(2, self.features)
        self.limits = zeros(self.features)
        self.no_limits = zeros(self.features)
        self.size = codes.slots * self.classes
        for j in range(self.features):
            require(0 < integers(self.counted)[j] and self.size_of(j) <= codes.room(j))
            doubles(self.no_limits)[j] = INFINITY

    cdef inline Py_ssize_t size_of(self, Py_ssize_t feature) noexcept:
        """Return a feature's number of categories."""
        cdef Py_ssize_t counted = integers(self.counted)[feature]
        return counted if self.least is None else max(counted, integers(self.least)[feature])

    cdef bint reserve(self, Rows rows) except -1:
        cdef int64_t* wanted = integers(self.wanted)
        cdef double* largest = doubles(self.largest_codes)
        cdef Py_ssize_t features = self.features, slots = 0, i, j
        cdef double* own
        cdef const double* values
        if not are_within(rows.values, rows.stored, MOST_CELLS, True):
            return False
        memset(largest, 0, 2 * features * sizeof(double))
        for i in range(rows.count):
            values = rows.values + i * features
            own = largest if rows.weights[i] else largest + features
            for j in range(features):
                own[j] = max(own[j], values[j])
        for j in range(features):
            wanted[j] = max(self.size_of(j), <Py_ssize_t>largest[j] + 1)
            slots += wanted[j]
        if <double>slots * self.classes > MOST_CELLS:
            return False
        self.is_reshaped |= self.codes.grow(wanted)
        self.size = slots * self.classes
        return True

    cdef void add(self, Rows rows) noexcept:
        cdef const double* largest = doubles(self.largest_codes)
        cdef const int64_t* starts = integers(self.codes.starts)
        cdef Py_ssize_t features = self.features, step = self.codes.grid.feature_step, i, j
        cdef const double* values
        cdef double* counts
        cdef double weight
        for j in range(features):
            integers(self.counted)[j] = max(integers(self.counted)[j], <int64_t>largest[j] + 1)
            doubles(self.met)[j] = max(doubles(self.met)[j], largest[j] + 1, largest[features + j] + 1)
        for i in range(rows.count):
            values = rows.values + i * features
            counts = at(self.codes.grid, 0, rows.labels[i])
            weight = rows.weights[i]
            if weight:
                for j in range(features):
                    counts[(starts[j] + <Py_ssize_t>values[j]) * step] += weight

    cdef bint holds(self, Rows row) except -1:
        cdef Py_ssize_t j
        if not are_within(row.values, row.stored, MOST_CELLS, True):
            return False
        for j in range(self.features):
            if row.values[j] >= integers(self.counted)[j]:
                return False
            if not covers(self.codes.count(j, <Py_ssize_t>row.values[j], row.labels[0])[0], row.weights[0]):
                return False
        return True

    cdef void take_back(self, Rows row) noexcept:
        cdef int64_t* counted = integers(self.counted)
        cdef double* count
        cdef Py_ssize_t j
        for j in range(self.features):
            count = self.codes.count(j, <Py_ssize_t>row.values[j], row.labels[0])
            count[0] = less(count[0], row.weights[0])
            while counted[j] > 1 and not self.codes.total(j, counted[j] - 1):
                counted[j] -= 1
            doubles(self.met)[j] = counted[j]

    cdef int lay_out(self) except -1:
        self.table = zero_table(self.codes.slots + 1, self.classes)
        return 0

    cdef int estimate_classes(self) except -1:
        cdef Py_ssize_t largest = 0, j, c
        for j in range(self.features):
            integers(self.sizes)[j] = self.size_of(j)
            doubles(self.limits)[j] = max(doubles(self.met)[j], <double>self.size_of(j))
            largest = max(largest, self.size_of(j))
        for c in range(self.classes):
            check_finite(doubles(self.weights)[c] + self.alpha * largest)
        return 0

    cdef int estimate_rows(self, const Matrix* X) except -1:
        cdef Py_ssize_t i, j
        cdef double code
        require(not X.indptr)
        for i in range(X.rows):
            for j in range(self.features):
                code = value_at(X.dtype, X.data + i * X.row_step + j * X.column_step)
                if 0 <= code < integers(self.sizes)[j]:
                    self.fill(j, <Py_ssize_t>code, <Py_ssize_t>code + 1)
        return 0

    cpdef int estimate_features(self) except -1:
        cdef Py_ssize_t j
        for j in range(self.features):
            self.fill(j, 0, integers(self.sizes)[j])
        return 0

    cdef inline void fill(self, Py_ssize_t feature, Py_ssize_t start, Py_ssize_t stop) noexcept:
        """Fill the slots of a range of a feature's codes."""
        cdef const double* weights = doubles(self.weights)
        cdef double* rows = doubles(self.table) + self.codes.slot(feature, start) * self.classes
        cdef double* row = rows
        cdef Py_ssize_t size = integers(self.sizes)[feature], code, c
        cdef double alpha
        for code in range(start, stop):
            for c in range(self.classes):
                alpha = self.alpha if weights[c] else 1  # 0 / 0 without smoothing: uniform, as with any
                row[c] = smoothed_share(self.codes.count(feature, code, c)[0], weights[c], alpha, size)
            row += self.classes
        take_logs(rows, (stop - start) * self.classes)
