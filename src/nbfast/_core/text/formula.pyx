# The weights of the text models, worked out from sparse cells.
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
#   compact      given                    0              n
#
# The first three are those of families/word_weights.pxd, split so that a class without a cell costs nothing. There a is
# the smoothing. In the corrected model m is the class's share of all counts, e is the cell's error,
# g = sqrt(the sum of n^2) / (t + 1) says how specific the feature is, and each group of features has its own thetas.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_RawFree
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t

from nbfast._core.arrays cimport doubles
from nbfast._core.dispatch cimport kernels
from nbfast._core.families.arithmetic cimport check_finite, total_of
from nbfast._core.families.prior cimport log_share
from nbfast._core.families.word_weights cimport Method, above_zero, absent_share, flag_odds, method_named, smooth
from nbfast._core.scratch cimport allocate, padded
from nbfast._core.text.cells cimport GROUPS, Cell, CellStore, size_of
from nbfast._core.views cimport require

cnp.import_array()

cdef enum:
    CELL_STEP = 2  # doubles from one cell's count to the next


@cython.final
cdef class Formula:
    """A text model's biases and weights. They follow the store's counts as those were at the last `refresh`."""

    def __cinit__(
        self, CellStore store not None, str model not None, tuning, class_prior, bint calibrate, theta, unit,
        order=None, constants=None,
    ):
        self.arguments = store, model, tuning, class_prior, calibrate, theta, unit, order, constants
        self.store = store
        self.order = np.array(range(store.weights.size) if order is None else order, np.int32)
        self.positions = self.order.argsort().astype(np.int32)
        self.classes = len(self.order)
        self.is_reordered = (self.order != np.arange(self.classes)).any()
        require(0 < self.classes <= store.weights.size and (self.order[self.positions] == range(self.classes)).all())
        self.method = method_named(model)
        self.is_calibrated = calibrate
        self.alpha = tuning.alpha
        self.temperature = tuning.temperature
        self.theta = theta
        self.unit = unit
        self.has_impossible = self.method == Method.MULTINOMIAL and self.alpha == 0
        self.offsets = np.array(np.broadcast_to(tuning.offsets, self.classes), np.float64)
        self.given_prior = None if class_prior is None else np.array(class_prior, np.float64)
        require(class_prior is None or self.given_prior.size == self.classes)
        self.prior, self.bias, self.joint_bias, self.empty_bias = np.zeros((4, self.classes))
        self.bases, self.class_factors, self.all_absent = np.zeros((3, self.classes))
        if self.method == Method.COMPACT:
            require(np.shape(constants) == (5, self.classes) and not store.sizes)
            constants = np.array(constants, np.float64, order="C")
            self.prior, self.bias, self.joint_bias, self.empty_bias, self.bases = constants
        else:
            self.refresh()

    @property
    def constants(self):
        """All that depends on whole classes, as a compact model is given it."""
        return np.array([self.prior, self.bias, self.joint_bias, self.empty_bias, self.bases])

    def __reduce__(self):
        return Formula, self.arguments

    cdef int refresh(self) except -1:
        """Work out all that depends on whole classes, in place. Only the Bernoulli model reads any cells for this."""
        cdef const double* weights = doubles(self.store.weights)
        cdef double* prior = doubles(self.prior)
        cdef double* bias = doubles(self.bias)
        cdef double* joint = doubles(self.joint_bias)
        cdef double* empty = doubles(self.empty_bias)
        cdef double texts = total_of(weights, 1, self.classes)
        cdef Py_ssize_t own, c
        check_finite(total_of(doubles(self.store.totals), 1, self.classes) + self.alpha * self.store.features)
        self.weigh_classes()
        if self.method == Method.BERNOULLI:
            set_all_absent(self, doubles(self.all_absent))
        for c in range(self.classes):
            own = self.own_number(c)
            if self.given_prior is not None:
                prior[c] = log(doubles(self.given_prior)[c])
            else:
                prior[c] = log_share(weights[own], texts, self.classes)
            joint[c] = doubles(self.all_absent)[own]
            if self.method != Method.COMPLEMENT or self.classes == 1 or not texts:
                joint[c] += prior[c]
            elif not weights[own]:  # the complement of a class without texts is all of them, which would fit well
                joint[c] = -INFINITY
            bias[c] = empty[c] = joint[c]
            if self.is_calibrated:
                empty[c] = prior[c]
                if joint[c] > -INFINITY:
                    bias[c] = prior[c] + doubles(self.offsets)[own] + self.temperature * doubles(self.all_absent)[own]
        return 0

    cdef void weigh_classes(self) noexcept nogil:
        """Set each class's base, and the factor that `take_logs` needs of it."""
        cdef const double* weights = doubles(self.store.weights)
        cdef const double* totals = doubles(self.store.totals)
        cdef double* bases = doubles(self.bases)
        cdef double* factors = doubles(self.class_factors)
        cdef double alpha = above_zero(self.alpha), everything
        cdef Py_ssize_t c
        if self.method == Method.CORRECTED:
            everything = total_of(totals, 1, self.classes)
            for c in range(self.classes):
                factors[c] = everything / (2 * totals[c] * self.unit) if totals[c] > 0 else 0
        elif self.method == Method.BERNOULLI:
            for c in range(self.classes):
                bases[c] = log(flag_odds(0, weights[c], alpha))
                factors[c] = weights[c]
        else:
            smooth(self.method, totals, 1, self.classes, alpha * max(1, self.store.features), bases)
            for c in range(self.classes):
                bases[c] = log(bases[c]) if self.method == Method.COMPLEMENT else log(alpha) - log(bases[c])

    cdef Py_ssize_t take_logs(self, const int32_t* columns, Py_ssize_t n, double* logs) noexcept nogil:
        """Fill `logs` with the one logarithm that each cell of some columns needs, and return how many those are.

        Taken together, they can use vectors. `logs` needs room for a whole last one.
        """
        cdef const double* factors = doubles(self.class_factors)
        cdef double alpha = above_zero(self.alpha)
        cdef Py_ssize_t used = 0, size, i, j
        cdef const Cell* cells
        for i in range(n):
            cells = self.store.cells + self.store.starts[columns[i]]
            size = max(0, size_of(self.store, columns[i]))
            if self.method == Method.CORRECTED:
                for j in range(size):
                    logs[used + j] = 1 + cells[j].count * factors[cells[j].label]
            elif self.method == Method.COMPACT:
                for j in range(size):
                    logs[used + j] = cells[j].count
            elif self.method == Method.BERNOULLI:
                for j in range(size):
                    logs[used + j] = flag_odds(cells[j].count, factors[cells[j].label], alpha)
            else:
                smooth(self.method, <const double*>cells, CELL_STEP, size, alpha, logs + used)
            used += size
        if self.method != Method.COMPACT:
            kernels.take_logs(logs, used)
        return used

    cdef double to_lifts(self, Py_ssize_t column, double* logs) noexcept nogil:
        """Turn a column's logarithms into the lifts of its cells, and return the part that all classes share."""
        cdef const Cell* cells = self.store.cells + self.store.starts[column]
        cdef Py_ssize_t size = size_of(self.store, column), j
        cdef double alpha = above_zero(self.alpha), total = 0, on_counts, on_errors
        cdef Spread spread
        if self.method == Method.CORRECTED:
            spread = spread_of(cells, size, self.unit)
            on_counts = spread.specificity * self.theta[self.store.groups[column]]
            on_errors = spread.on_errors * self.theta[GROUPS + self.store.groups[column]]
            for j in range(size):
                logs[j] = on_counts * logs[j] + on_errors * cells[j].error
        elif self.method == Method.MULTINOMIAL:
            total = log(alpha)
            for j in range(size):
                logs[j] -= total
        elif self.method == Method.COMPLEMENT:
            for j in range(size):
                total += cells[j].count
            total = log(total + alpha)
            for j in range(size):
                logs[j] = total - logs[j]
            return -total
        elif self.method == Method.BERNOULLI:
            for j in range(size):
                logs[j] -= doubles(self.bases)[cells[j].label]
        return 0

    cdef int fill_rows(self, const int32_t* columns, Py_ssize_t n, double* rows) except -1 nogil:
        """Write the weights of some columns in every class, (n, classes)."""
        cdef Py_ssize_t at_once = min(n, max(1, LOGS_AT_ONCE // self.classes)), size, i, j, c
        cdef double* memory = <double*>allocate(padded(at_once * self.classes) * sizeof(double))
        cdef double* logs = memory
        cdef const double* bases = doubles(self.bases)
        cdef const double* totals = doubles(self.store.totals)
        cdef const Cell* cells
        cdef Py_ssize_t logs_end = 0
        cdef double shared
        for i in range(n):
            if i == logs_end:
                logs = memory
                logs_end = min(i + at_once, n)
                self.take_logs(columns + i, logs_end - i, logs)
            cells = self.store.cells + self.store.starts[columns[i]]
            size = max(0, size_of(self.store, columns[i]))
            shared = self.to_lifts(columns[i], logs)
            for c in range(self.classes):
                rows[self.position(c)] = -INFINITY if self.has_impossible and totals[c] > 0 else bases[c] + shared
            for j in range(size):
                rows[self.position(cells[j].label)] = bases[cells[j].label] + shared + logs[j]
            rows += self.classes
            logs += size
        PyMem_RawFree(memory)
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

    def cell_lifts(self):
        """Return the column, the class and the lift of each of a fixed store's cells."""
        require(not self.store.sizes)
        cdef Py_ssize_t cell_count = self.store.starts[self.store.columns], column, i
        cdef const int32_t[::1] columns = np.arange(self.store.columns + 1, dtype=np.int32)
        cdef double[::1] lifts = np.empty(padded(cell_count))
        cdef int32_t[:, ::1] places = np.empty((2, cell_count), np.int32)
        with nogil:
            self.take_logs(&columns[0], self.store.columns, &lifts[0])
            for column in range(self.store.columns):
                self.to_lifts(column, &lifts[self.store.starts[column]])
                for i in range(self.store.starts[column], self.store.starts[column + 1]):
                    places[0, i] = <int32_t>column
                    places[1, i] = self.store.cells[i].label
        return *np.asarray(places), np.asarray(lifts)[:cell_count]


cdef void set_all_absent(Formula formula, double* scores) noexcept nogil:
    """Set each class's log-likelihood of a text without any feature, in the Bernoulli model."""
    cdef const double* weights = doubles(formula.store.weights)
    cdef double alpha = formula.alpha, texts
    cdef const Cell* cells
    cdef Py_ssize_t c, column, j
    for c in range(formula.classes):
        scores[c] = 0
    for column in range(formula.store.columns):
        cells = formula.store.cells + formula.store.starts[column]
        for j in range(size_of(formula.store, column)):
            texts = weights[cells[j].label]
            scores[cells[j].label] += log(absent_share(cells[j].count, texts, alpha) / absent_share(0, texts, alpha))
    for c in range(formula.classes):
        scores[c] += formula.store.features * log(absent_share(0, weights[c], alpha))
