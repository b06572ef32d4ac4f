# The weights of the four text models, worked out from sparse cells.
#
#   weight(feature, class) = base[class] + shared[feature] + the lift of the cell, if there is one
#
# With n a cell's count, t the sum of its feature's counts, T the sum of its class's, N its class's texts, V features:
#
#                base                     shared         lift
#   multinomial  log(a / (T + a V))       0              log((n + a) / a)
#   complement   log(others' T + a V)     -log(t + a)    log((t + a) / (t - n + a))
#   Bernoulli    log(a / (N + a))         0              log((n + a) / (N - n + a)) - base
#   corrected    0                        0              g (theta log(1 + n / 2m) + theta' e / sqrt(t + 1))
#
# There a is the smoothing. In the corrected model m is the class's share of all counts, e is the cell's error,
# g = sqrt(the sum of n^2) / (t + 1) says how specific the feature is, and longer n-grams have thetas of their own.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_RawFree
from libc.math cimport INFINITY, isfinite, log
from libc.stdint cimport int32_t

from nbfast._core.text.cells cimport Cell, CellStore, doubles, size_of
from nbfast._core.dispatch cimport kernels
from nbfast._core.scratch cimport allocate, padded
from nbfast._core.views cimport require

cnp.import_array()

cdef double VANISHING = 1e-300  # stands in for a smoothing of zero, where a weight would be infinite


@cython.final
cdef class Formula:
    """A text model's biases and weights. They follow the store's counts as those were at the last `refresh`."""

    def __cinit__(self, CellStore store not None, str model not None, tuning, class_prior, bint calibrate, theta, unit):
        self.store, self.classes, self.is_calibrated = store, store.weights.size, calibrate
        self.method = <Method><int>("multinomial", "complement", "bernoulli", "corrected").index(model)
        self.alpha, self.temperature, self.theta, self.unit = tuning.alpha, tuning.temperature, theta, unit
        self.has_impossible = self.method == MULTINOMIAL and self.alpha == 0
        self.offsets = np.array(np.broadcast_to(tuning.offsets, self.classes), np.float64)
        self.given_prior = None if class_prior is None else np.array(class_prior, np.float64)
        require(self.classes > 0 and (class_prior is None or self.given_prior.size == self.classes))
        self.prior, self.bias, self.joint_bias, self.empty_bias, self.bases, self.class_factors = [
            np.zeros(self.classes) for _ in range(6)
        ]
        self.arguments = store, model, tuning, class_prior, calibrate, theta, unit
        self.refresh()

    def __reduce__(self):
        return Formula, self.arguments

    cdef int refresh(self) except -1:
        """Work out all that depends on whole classes, in place. Only the Bernoulli model reads any cells for this."""
        cdef const double* weights = doubles(self.store.weights)
        cdef double* prior = doubles(self.prior)
        cdef double* bias = doubles(self.bias)
        cdef double* joint = doubles(self.joint_bias)
        cdef double* empty = doubles(self.empty_bias)
        cdef double texts = total_of(weights, self.classes), all_absent
        cdef Py_ssize_t c
        if not isfinite(total_of(doubles(self.store.totals), self.classes) + self.alpha * self.store.features):
            raise ValueError("The values or weights are too large: their statistics overflow float64. Scale them down.")
        self.weigh_classes()
        set_all_absent(self, joint)
        for c in range(self.classes):
            if self.given_prior is not None:
                prior[c] = log(doubles(self.given_prior)[c])
            else:
                prior[c] = log(weights[c] / texts if texts else 1.0 / self.classes)
            all_absent = joint[c]
            if self.method != COMPLEMENT or self.classes == 1 or not texts:
                joint[c] += prior[c]
            elif not weights[c]:  # the complement of a class without texts is all of them, which would fit well
                joint[c] = -INFINITY
            bias[c] = empty[c] = joint[c]
            if self.is_calibrated:
                empty[c] = prior[c]
                if joint[c] > -INFINITY:
                    bias[c] = prior[c] + doubles(self.offsets)[c] + self.temperature * all_absent
        return 0

    cdef void weigh_classes(self) noexcept nogil:
        """Set each class's base, and the factor that `take_logs` needs of it."""
        cdef const double* weights = doubles(self.store.weights)
        cdef const double* totals = doubles(self.store.totals)
        cdef double* bases = doubles(self.bases)
        cdef double* factors = doubles(self.class_factors)
        cdef double alpha = max(self.alpha, VANISHING), features = max(1, self.store.features)
        cdef double everything = total_of(totals, self.classes), others
        cdef Py_ssize_t c
        for c in range(self.classes):
            if self.method == CORRECTED:
                factors[c] = everything / (2 * totals[c] * self.unit) if totals[c] > 0 else 0
            elif self.method == MULTINOMIAL:
                bases[c] = log(alpha) - log(totals[c] + alpha * features)
            elif self.method == COMPLEMENT:
                others = everything - totals[c]
                if others < totals[c]:  # subtracting would lose the others' digits
                    others = total_of(totals, c) + total_of(totals + c + 1, self.classes - c - 1)
                bases[c] = log(others + alpha * features)
            else:
                bases[c], factors[c] = log(alpha) - log(weights[c] + alpha), weights[c]

    cdef Py_ssize_t take_logs(self, const int32_t* columns, Py_ssize_t n, double* logs) noexcept nogil:
        """Fill `logs` with the one logarithm that each cell of some columns needs, and return how many those are.

        Taken together, they can use vectors. `logs` needs room for a whole last one.
        """
        cdef const double* factors = doubles(self.class_factors)
        cdef double alpha = max(self.alpha, VANISHING), absent
        cdef Py_ssize_t used = 0, size, i, j
        cdef const Cell* cells
        for i in range(n):
            cells, size = self.store.cells + self.store.starts[columns[i]], max(0, size_of(self.store, columns[i]))
            if self.method == CORRECTED:
                for j in range(size):
                    logs[used + j] = 1 + cells[j].count * factors[cells[j].label]
            elif self.method == MULTINOMIAL:
                for j in range(size):
                    logs[used + j] = cells[j].count + alpha
            elif self.method == COMPLEMENT:
                set_counts_of_others(cells, size, alpha, logs + used)
            else:
                for j in range(size):
                    absent = max(factors[cells[j].label] - cells[j].count, 0.0)
                    logs[used + j] = (cells[j].count + alpha) / (absent + alpha)
            used += size
        kernels.take_logs(logs, used)
        return used

    cdef double to_lifts(self, Py_ssize_t column, double* logs) noexcept nogil:
        """Turn a column's logarithms into the lifts of its cells, and return the part that all classes share."""
        cdef const Cell* cells = self.store.cells + self.store.starts[column]
        cdef Py_ssize_t size = size_of(self.store, column), j
        cdef double alpha = max(self.alpha, VANISHING), total = 0, on_counts, on_errors
        cdef Spread spread
        if self.method == CORRECTED:
            spread = spread_of(cells, size, self.unit)
            on_counts = spread.specificity * self.theta[self.store.is_long[column]]
            on_errors = spread.on_errors * self.theta[2 + self.store.is_long[column]]
            for j in range(size):
                logs[j] = on_counts * logs[j] + on_errors * cells[j].error
        elif self.method == MULTINOMIAL:
            total = log(alpha)
            for j in range(size):
                logs[j] -= total
        elif self.method == COMPLEMENT:
            for j in range(size):
                total += cells[j].count
            total = log(total + alpha)
            for j in range(size):
                logs[j] = total - logs[j]
            return -total
        else:
            for j in range(size):
                logs[j] -= doubles(self.bases)[cells[j].label]
        return 0

    cdef int fill_rows(self, const int32_t* columns, Py_ssize_t n, double* rows) except -1 nogil:
        """Write the weights of some columns in every class, (n, classes)."""
        cdef double* logs = <double*>allocate(padded(self.classes) * sizeof(double))
        cdef const double* bases = doubles(self.bases)
        cdef const double* totals = doubles(self.store.totals)
        cdef const Cell* cells
        cdef Py_ssize_t size, i, j, c
        cdef double shared
        for i in range(n):
            cells, size = self.store.cells + self.store.starts[columns[i]], self.take_logs(columns + i, 1, logs)
            shared = self.to_lifts(columns[i], logs)
            for c in range(self.classes):
                rows[c] = -INFINITY if self.has_impossible and totals[c] > 0 else bases[c] + shared
            for j in range(size):
                rows[cells[j].label] = bases[cells[j].label] + shared + logs[j]
            rows += self.classes
        PyMem_RawFree(logs)
        return 0

    def weights(self, columns):
        """Return the weights of some columns in every class, (columns, classes)."""
        cdef const int32_t[::1] wanted = np.ascontiguousarray(columns, np.int32)
        cdef double[:, ::1] rows = np.empty((wanted.shape[0], self.classes))
        if wanted.shape[0]:
            require(0 <= np.min(wanted) <= np.max(wanted) < self.store.columns)
            with nogil:
                self.fill_rows(&wanted[0], wanted.shape[0], &rows[0, 0])
        return np.asarray(rows)


cdef inline double total_of(const double* values, Py_ssize_t n) noexcept nogil:
    """Return the sum of n values."""
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(n):
        total += values[i]
    return total


cdef inline void set_counts_of_others(const Cell* cells, Py_ssize_t size, double alpha, double* out) noexcept nogil:
    """Set each cell's smoothed sum of its feature's other cells. It only adds, so that no digits are lost."""
    cdef double running = alpha
    cdef Py_ssize_t j
    for j in range(size):
        out[j] = running
        running += cells[j].count
    running = 0
    for j in range(size - 1, -1, -1):
        out[j] += running
        running += cells[j].count


cdef void set_all_absent(Formula formula, double* scores) noexcept nogil:
    """Set each class's log-likelihood of a text without any feature. It is 0 in all but the Bernoulli model."""
    cdef const double* weights = doubles(formula.store.weights)
    cdef double alpha = formula.alpha, texts
    cdef const Cell* cells
    cdef Py_ssize_t c, column, j
    for c in range(formula.classes):
        scores[c] = 0
    if formula.method != BERNOULLI:
        return
    for column in range(formula.store.columns):
        cells = formula.store.cells + formula.store.starts[column]
        for j in range(size_of(formula.store, column)):
            texts = weights[cells[j].label]
            scores[cells[j].label] += log((max(texts - cells[j].count, 0.0) + alpha) / (texts + alpha))
    for c in range(formula.classes):
        scores[c] += formula.store.features * log((weights[c] + alpha) / (weights[c] + 2 * alpha))
