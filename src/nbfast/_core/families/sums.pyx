# The family of the multinomial, complement and Bernoulli models of a matrix. word_weights.pxd has the formulas.

cimport cython
cimport numpy as cnp
from libc.math cimport NAN, log
from libc.stdint cimport uint8_t

from contract cimport Matrix, row_start
from nbfast._core.arrays cimport as_table, doubles, is_table, zeros
from nbfast._core.families.arithmetic cimport Grid, at, check_finite, grid_of, take_logs, total_of
from nbfast._core.families.family cimport Family, are_ordinary, are_within
from nbfast._core.families.rows cimport Entries, Rows
from nbfast._core.families.subtraction cimport covers, less, residue
from nbfast._core.families.word_weights cimport Method, above_zero, absent_share, flag_odds, method_named, smooth
from nbfast._core.views cimport column_at, require, value_at

cnp.import_array()

cdef enum:
    CELLS_AT_ONCE = 2048  # whose logarithms are taken while they are in cache


@cython.final
cdef class SumFeatures(Family):
    """Works in place on `sums`, and fills `table` with weights or log-odds. Both are (features, classes).

    `settings` has `alpha`, as one number or one for each feature, and the estimators' `norm` and `binarize`.
    """

    cdef readonly cnp.ndarray sums, table
    cdef readonly cnp.ndarray all_absent  # a class's log-likelihood of a row without flags. NaN if some can never be 1
    cdef readonly bint lacks_smoothing  # somewhere
    cdef readonly bint is_estimated_whole  # by `refresh`, as the plan or each weight depends on all of the table
    cdef cnp.ndarray alphas, totals, log_totals
    cdef cnp.ndarray is_outdated  # of each class: its total, or its `all_absent`, is to be summed anew
    cdef Grid grid
    cdef Method method
    cdef Py_ssize_t alpha_step
    cdef double alpha_total, threshold
    cdef bint is_normalized, is_binary

    def __init__(self, weights, cnp.ndarray sums not None, cnp.ndarray table not None, str method not None, settings):
        cdef cnp.npy_intp classes = len(weights)
        cdef Py_ssize_t j
        Family.__init__(self, weights, len(sums))
        self.grid = grid_of(sums)
        self.alphas = as_table(settings.alpha)
        self.alpha_step = self.alphas.ndim
        require(sums.shape[1] == classes and is_table(table) and cnp.PyArray_SAMESHAPE(sums, table))
        require(self.alphas.ndim == 0 or (self.alphas.ndim == 1 and len(self.alphas) == self.features))
        self.sums = sums
        self.table = table
        self.method = method_named(method)
        self.takes_sparse = True
        self.is_normalized = settings.norm
        self.is_binary = settings.binarize is None
        self.threshold = settings.binarize or 0
        self.totals = zeros(classes)
        self.log_totals = zeros(classes)
        self.all_absent = zeros(classes)
        self.is_outdated = cnp.PyArray_EMPTY(1, &classes, cnp.NPY_BOOL, False)
        cnp.PyArray_FILLWBYTE(self.is_outdated, True)
        for j in range(cnp.PyArray_SIZE(self.alphas)):
            self.lacks_smoothing |= doubles(self.alphas)[j] == 0
            self.alpha_total += self.alpha(j)
        if not self.alpha_step:
            self.alpha_total *= self.features
        self.is_estimated_whole = self.is_normalized or (self.method == Method.BERNOULLI and self.lacks_smoothing)

    cdef inline double alpha(self, Py_ssize_t feature) noexcept nogil:
        """Return a feature's smoothing."""
        cdef double alpha = doubles(self.alphas)[feature * self.alpha_step]
        return above_zero(alpha) if self.method == Method.COMPLEMENT else alpha

    cdef inline void outdate(self, Py_ssize_t label) noexcept:
        """Have a class's features summed anew at the next estimate."""
        (<uint8_t*>cnp.PyArray_DATA(self.is_outdated))[label] = True

    cdef bint reserve(self, Rows rows) except -1:
        """Check the rows, and turn those of a Bernoulli model into flags."""
        # A float32 is compared with the threshold in its own precision.
        cdef double threshold = <float>self.threshold if rows.is_float32 else self.threshold
        cdef Py_ssize_t i
        if self.method != Method.BERNOULLI:
            return are_within(rows.values, rows.stored, 1e50, False)
        if self.is_binary:
            return are_within(rows.values, rows.stored, 1, True)
        if not are_ordinary(rows.values, rows.stored):
            return False
        for i in range(rows.stored):
            rows.values[i] = rows.values[i] > threshold
        return True

    cdef void add(self, Rows rows) noexcept:
        cdef Py_ssize_t step = self.grid.feature_step, i, entry
        cdef double* sums
        cdef double weight, total
        cdef Entries row
        for i in range(rows.count):
            row = rows.row(i)
            sums = at(self.grid, 0, rows.labels[i])
            weight = rows.weights[i]
            total = 0
            for entry in range(row.count):
                sums[feature_at(row, entry) * step] += weight * row.values[entry]
                total += weight * row.values[entry]
            doubles(self.totals)[rows.labels[i]] += total
            if self.method == Method.BERNOULLI:
                self.outdate(rows.labels[i])

    cdef bint holds(self, Rows rows) except -1:
        cdef Entries row = rows.row(0)
        cdef Py_ssize_t label = rows.labels[0], entry
        cdef double weight = rows.weights[0]
        if not self.reserve(rows):
            return False
        for entry in range(row.count):
            if not covers(at(self.grid, feature_at(row, entry), label)[0], weight * row.values[entry]):
                return False
        cdef double left = less(doubles(self.weights)[label], weight)
        if self.method == Method.BERNOULLI:  # the absences are counts too
            return self.leaves_at_most(row, label, weight, left + residue(weight))
        return left > 0 or self.leaves_at_most(row, label, weight, 0)

    cdef bint leaves_at_most(self, Entries row, Py_ssize_t label, double weight, double most) noexcept:
        """Return whether none of a class's sums is above a bound once a row is taken back."""
        cdef Py_ssize_t too_large = 0, j, entry
        cdef double own
        for j in range(self.features):
            too_large += at(self.grid, j, label)[0] > most
        for entry in range(row.count):
            own = at(self.grid, feature_at(row, entry), label)[0]
            too_large -= own > most >= less(own, weight * row.values[entry])
        return too_large == 0

    cdef void take_back(self, Rows rows) noexcept:
        cdef Entries row = rows.row(0)
        cdef Py_ssize_t label = rows.labels[0], j, entry
        cdef double weight = rows.weights[0], left = less(doubles(self.weights)[label], weight), taken = 0
        cdef double* own
        for entry in range(row.count):
            own = at(self.grid, feature_at(row, entry), label)
            own[0] = less(own[0], weight * row.values[entry])
            taken += weight * row.values[entry]
        doubles(self.totals)[label] -= taken
        if doubles(self.totals)[label] < 0.01 * taken:  # little is left but rounding
            self.outdate(label)
        if self.method == Method.BERNOULLI:
            self.outdate(label)
            for j in range(self.features):
                at(self.grid, j, label)[0] = min(at(self.grid, j, label)[0], left)

    cdef void survey(self) noexcept:
        # Infinite odds are scored from a table that is made with the plan.
        self.is_reshaped |= self.method == Method.BERNOULLI and self.lacks_smoothing

    cdef int estimate_classes(self) except -1:
        cdef uint8_t* is_outdated = <uint8_t*>cnp.PyArray_DATA(self.is_outdated)
        cdef double* totals = doubles(self.totals)
        cdef double* log_totals = doubles(self.log_totals)
        cdef Py_ssize_t c
        for c in range(self.classes):
            if is_outdated[c] and self.method == Method.BERNOULLI:
                doubles(self.all_absent)[c] = self.log_all_absent(c)
            elif is_outdated[c]:
                totals[c] = self.class_total(c)
            is_outdated[c] = False
        if self.method != Method.BERNOULLI:
            check_finite(total_of(totals, 1, self.classes) + self.alpha_total)
            smooth(self.method, totals, 1, self.classes, self.alpha_total, log_totals)
            for c in range(self.classes):
                log_totals[c] = log_totals[c] or self.features  # 0 / 0 without smoothing: uniform, as with any
            take_logs(log_totals, self.classes)
        if self.is_estimated_whole:
            self.fill(0, self.features)
        if self.is_normalized:
            self.table[:] = 1 if self.features == 1 else self.table / self.table.sum(axis=0)  # one feature's is log 1
        return 0

    cdef double class_total(self, Py_ssize_t label) noexcept:
        """Return the sum of a class's counts. Four running sums need not wait for each other."""
        cdef double[4] sums = [0, 0, 0, 0]
        cdef Py_ssize_t j
        for j in range(self.features):
            sums[j & 3] += at(self.grid, j, label)[0]
        return total_of(sums, 1, 4)

    cdef double log_all_absent(self, Py_ssize_t label) noexcept:
        """Return a class's log-likelihood of a row without flags. Products spare most of the logarithms."""
        cdef double rows = doubles(self.weights)[label], logs = 0, product = 1, count, alpha, share
        cdef Py_ssize_t j
        for j in range(self.features):
            count = at(self.grid, j, label)[0]
            alpha = self.alpha(j) if rows else 1  # 0 / 0 without smoothing: even odds, as with any
            if not count + alpha:
                return NAN
            share = absent_share(count, rows, alpha)
            if product < 1e-150 or share < 1e-150:
                logs += log(product)
                product = 1
            product *= share
        return logs + log(product)

    cdef int estimate_rows(self, const Matrix* X) except -1:
        cdef Py_ssize_t i, j, entry
        if self.is_estimated_whole:
            return 0
        if X.indptr:
            for entry in range(max(0, row_start(X, 0)), min(X.stored, row_start(X, X.rows))):
                j = column_at(X, entry)
                if j >= 0:
                    self.fill(j, j + 1)
            return 0
        for i in range(X.rows):
            for j in range(self.features):
                if value_at(X.dtype, X.data + i * X.row_step + j * X.column_step):  # a zero has no term
                    self.fill(j, j + 1)
        return 0

    cpdef int estimate_features(self) except -1:
        if not self.is_estimated_whole:
            self.fill(0, self.features)
        return 0

    def estimate_some(self, Py_ssize_t start, Py_ssize_t stop):
        """Do a part of `estimate_features`, without the GIL."""
        require(0 <= start <= stop <= self.features and not self.is_estimated_whole)
        with nogil:
            self.fill(start, stop)

    cdef void fill(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Fill the table's rows for a range of features."""
        cdef const double* log_totals = doubles(self.log_totals)
        cdef Py_ssize_t classes = self.classes, end, j, c
        cdef double sign = -1 if self.method == Method.COMPLEMENT else 1
        cdef double* rows
        while start < stop:
            end = min(stop, start + 1 + CELLS_AT_ONCE // classes)
            rows = doubles(self.table) + start * classes
            for j in range(start, end):
                self.set_smoothed(j, rows + (j - start) * classes)
            take_logs(rows, (end - start) * classes)
            if self.method != Method.BERNOULLI:
                for j in range(end - start):
                    for c in range(classes):
                        rows[j * classes + c] = sign * (rows[j * classes + c] - log_totals[c])
            start = end

    cdef inline void set_smoothed(self, Py_ssize_t feature, double* out) noexcept nogil:
        """Set what each class's weight for a feature is the logarithm of, apart from the class's total."""
        cdef const double* weights = doubles(self.weights)
        cdef double alpha = self.alpha(feature)
        cdef Py_ssize_t c
        if self.method == Method.BERNOULLI:
            for c in range(self.classes):
                out[c] = flag_odds(at(self.grid, feature, c)[0], weights[c], alpha if weights[c] else 1)
            return
        smooth(self.method, at(self.grid, feature, 0), self.grid.class_step, self.classes, alpha, out)
        if not self.alpha_total:
            for c in range(self.classes):
                out[c] = out[c] if doubles(self.totals)[c] else 1


cdef inline Py_ssize_t feature_at(Entries row, Py_ssize_t entry) noexcept:
    """Return an entry's feature."""
    return row.features[entry] if row.features else entry
