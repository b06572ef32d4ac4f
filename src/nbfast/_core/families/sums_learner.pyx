# The sums of the multinomial, complement and Bernoulli models, changed in place. row_learner.pyx has the rules.

import numpy as np

cimport numpy as cnp
from libc.math cimport INFINITY, NAN, isnan, log

from nbfast._core.text.cells cimport doubles
from nbfast._core.families.row_learner cimport Entries, RowLearner, are_ordinary, are_within, leaves_much, multiply
from nbfast._core.families.subtraction cimport covers, less, residue

cnp.import_array()

cdef enum Model:
    MULTINOMIAL, COMPLEMENT, BERNOULLI


cdef class SumsLearner(RowLearner):
    """`sums` is (features, classes), so that a sparse row touches little memory. `totals` has their sums by class."""

    cdef readonly cnp.ndarray sums, totals
    cdef cnp.ndarray alphas, all_absent  # a class's log-likelihood of a row without flags, or NaN after a change
    cdef Model model
    cdef double alpha_total, threshold
    cdef bint can_score, is_binary

    def __init__(
        self, classes, labels, Py_ssize_t features, *, str model not None, frames, class_prior, alpha, binarize,
        bint can_score,
    ):
        RowLearner.__init__(self, classes, labels, features, features * len(classes), class_prior)
        self.is_matrix, self.takes_sparse, self.frames = True, True, frames
        self.model = <Model><int>("multinomial", "complement", "bernoulli").index(model)
        self.sums, self.totals = np.zeros((features, self.classes)), np.zeros(self.classes)
        self.alphas, self.all_absent = np.empty(features), np.empty(self.classes)
        self.alphas[:], self.all_absent[:] = alpha, NAN
        self.is_binary, self.threshold, self.can_score = binarize is None, binarize or 0, can_score
        cdef Py_ssize_t j
        for j in range(features):
            self.alpha_total += doubles(self.alphas)[j]
            self.can_score &= doubles(self.alphas)[j] > 1e-50

    cdef bint takes(self, const double* values, Py_ssize_t count) noexcept:
        if self.model == BERNOULLI:
            return are_within(values, count, 1, True) if self.is_binary else are_ordinary(values, count)
        return are_within(values, count, 1e50, False)

    cdef void add(self, const Entries* entries, Py_ssize_t label, double weight) noexcept:
        cdef Entries row = entries[0]  # copies, which the compiler need not read again after each write
        cdef double* sums = doubles(self.sums) + label
        cdef double count, total = 0
        cdef Py_ssize_t classes = self.classes, i
        cdef bint are_flags = self.model == BERNOULLI
        for i in range(row.count):
            count = weight * (count_at(self, &row, i) if are_flags else row.values[i])
            sums[feature_at(&row, i) * classes] += count
            total += count
        doubles(self.totals)[label] += total
        doubles(self.all_absent)[label] = NAN

    cdef bint take_back(self, const Entries* row, Py_ssize_t label, double weight) except -1:
        cdef double total = 0, class_weight = doubles(self.weights)[label] - weight
        cdef double* own
        cdef Py_ssize_t i
        for i in range(row.count):
            total += weight * count_at(self, row, i)
            if not covers(sums_at(self, row, i)[label], weight * count_at(self, row, i)):
                return False
        if total and not leaves_much(doubles(self.totals)[label], total):
            return False
        if self.model == BERNOULLI and not covers_absences(self, row, label, weight):
            return False
        for i in range(row.count):
            own = sums_at(self, row, i) + label
            own[0] = less(own[0], weight * count_at(self, row, i))
        for i in range(self.features if self.model == BERNOULLI else 0):
            own = doubles(self.sums) + i * self.classes + label
            own[0] = min(own[0], class_weight)
        doubles(self.totals)[label] -= total
        doubles(self.all_absent)[label] = NAN
        return True

    cdef bint score(self, const Entries* row, double* scores) noexcept:
        cdef Py_ssize_t c
        if not self.can_score or self.classes == 1:
            return False
        for c in range(self.classes):
            scores[c] = log(self.prior(c)) if self.model != COMPLEMENT else 0 if doubles(self.weights)[c] else -INFINITY
        if self.model == BERNOULLI:
            add_flag_terms(self, row, scores)
        else:
            add_count_terms(self, row, scores)
        return True


cdef inline double count_at(SumsLearner learner, const Entries* row, Py_ssize_t i) noexcept:
    """Return what an entry counts for. A float32 is compared with the threshold in its own precision."""
    if learner.model != BERNOULLI:
        return row.values[i]
    return row.values[i] > (<float>learner.threshold if row.is_float32 else learner.threshold)


cdef inline Py_ssize_t feature_at(const Entries* row, Py_ssize_t i) noexcept:
    """Return an entry's feature."""
    return row.features[i] if row.features else i


cdef inline double* sums_at(SumsLearner learner, const Entries* row, Py_ssize_t i) noexcept:
    """Return the sum of an entry's feature in each class."""
    return doubles(learner.sums) + feature_at(row, i) * learner.classes


cdef bint covers_absences(SumsLearner learner, const Entries* row, Py_ssize_t label, double weight) noexcept:
    """Return whether a class has been without each flag that a row lacks for at least the row's weight."""
    cdef double most = doubles(learner.weights)[label] - weight + residue(weight)
    cdef Py_ssize_t too_common = 0, i
    for i in range(learner.features):
        too_common += doubles(learner.sums)[i * learner.classes + label] > most
    for i in range(row.count):
        too_common -= (count_at(learner, row, i) > 0) & (sums_at(learner, row, i)[label] > most)
    return too_common == 0


cdef void add_count_terms(SumsLearner learner, const Entries* row, double* scores) noexcept:
    """Add a row's terms in the multinomial or the complement model."""
    cdef double sign = -1 if learner.model == COMPLEMENT else 1, length = 0, alpha
    cdef double* counts = scores + learner.classes
    cdef Py_ssize_t i, c
    for i in range(row.count):
        if row.values[i]:
            alpha, length = doubles(learner.alphas)[feature_at(row, i)], length + row.values[i]
            set_smoothed(learner, sums_at(learner, row, i), alpha, counts)
            for c in range(learner.classes):
                scores[c] += sign * row.values[i] * log(counts[c])
    set_smoothed(learner, doubles(learner.totals), learner.alpha_total, counts)
    for c in range(learner.classes):
        scores[c] -= sign * length * log(counts[c]) if length < 1e6 else NAN  # past that, too many digits cancel


cdef inline void set_smoothed(SumsLearner learner, const double* sums, double alpha, double* out) noexcept:
    """Set each class's smoothed sum, or in the complement model that of all the others. Only adding loses no digits."""
    cdef double before = alpha, after = 0
    cdef Py_ssize_t c
    for c in range(learner.classes):
        out[c] = before if learner.model == COMPLEMENT else sums[c] + alpha
        before += sums[c]
    if learner.model == COMPLEMENT:
        for c in range(learner.classes - 1, -1, -1):
            out[c], after = out[c] + after, after + sums[c]


cdef void add_flag_terms(SumsLearner learner, const Entries* row, double* scores) noexcept:
    """Add a row's terms in the Bernoulli model."""
    cdef double weight, product, count, alpha
    cdef Py_ssize_t i, c
    for c in range(learner.classes):
        weight, product = doubles(learner.weights)[c], 1
        if isnan(doubles(learner.all_absent)[c]):
            doubles(learner.all_absent)[c] = all_absent(learner, c)
        scores[c] += doubles(learner.all_absent)[c]
        for i in range(row.count):
            if count_at(learner, row, i):
                count, alpha = sums_at(learner, row, i)[c], doubles(learner.alphas)[feature_at(row, i)]
                multiply(scores + c, &product, (count + alpha) / (weight - count + alpha))
        scores[c] += log(product)


cdef double all_absent(SumsLearner learner, Py_ssize_t label) noexcept:
    """Return a class's log-likelihood of a row without any flag."""
    cdef double weight = doubles(learner.weights)[label], score = 0, product = 1, count, alpha
    cdef Py_ssize_t j
    for j in range(learner.features):
        count, alpha = doubles(learner.sums)[j * learner.classes + label], doubles(learner.alphas)[j]
        multiply(&score, &product, (weight - count + alpha) / (weight + 2 * alpha))
    return score + log(product)
