# Statistics of matrices and tables that change in place, and are scored as they stand.
#
# This is a short path for a few ordinary rows on an ordinary model. It declines everything else, such as a new class, a
# number typed as text or a close call, and the general path in Python then has the last word. Changes come under the
# estimator's lock. Answers do not, and so each change is made in one critical section, with no Python code inside.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_RawFree
from libc.math cimport INFINITY, exp, fabs, isnan
from libc.stdint cimport int32_t, int64_t

from contract cimport Dtype, Matrix, Mode, row_start
from nbfast._core.text.cells cimport doubles
from nbfast._core.reading.row_reader cimport csr_parts, is_sequence, read_number, read_numbers
from nbfast._core.scratch cimport allocate
from nbfast._core.views cimport convert_values, require, view_csr, view_dense

cnp.import_array()

cdef enum:
    FEW_VALUES = 1 << 15  # Reading or scoring so many here takes about as long as building a small model.

SMALL_BATCH = FEW_VALUES
cdef double LARGEST_WEIGHT = 1e15


@cython.final
@cython.no_gc
@cython.freelist(2)
cdef class Rows:
    """A private copy of some rows, as doubles."""

    def __dealloc__(self):
        PyMem_RawFree(self.heap)


cdef class RowLearner:
    """Begins without any rows. Its tables have about `cells` numbers, which sets how much work is worth doing here."""

    def __init__(self, classes, labels, Py_ssize_t features, Py_ssize_t cells, class_prior, double prior_alpha=0):
        self.class_array, self.labels = classes, tuple(labels)
        self.features, self.most_values = features, FEW_VALUES + cells
        self.positions = {label: position for position, label in enumerate(self.labels)}
        self.classes, self.prior_alpha, self.weights = len(self.labels), prior_alpha, zeros(len(self.labels))
        self.given_prior = None if class_prior is None else np.array(class_prior, np.float64)
        require(self.classes == len(classes) > 0 and (class_prior is None or self.given_prior.size == self.classes))

    def learn_rows(self, piece, const int32_t[::1] labels not None, const double[::1] weights):
        """Add a piece of a matrix and return True, or decline it and return False. `labels` are positions."""
        cdef Matrix X
        cdef Py_ssize_t i
        if not (view_csr(piece, &X) if type(piece) is tuple else view_dense(piece, 2, &X)):
            return False
        require(labels.shape[0] == X.rows and (weights is None or weights.shape[0] == X.rows))
        for i in range(X.rows):
            require(0 <= labels[i] < self.classes)
            if weights is not None and not is_ordinary_weight(weights[i]):
                return False
        return add_rows(self, copy_matrix(self, &X), &labels[0], NULL if weights is None else &weights[0])

    def change_row(self, row, label, weight, bint is_unlearnt):
        """Do what `change` does, for a caller in Python."""
        return self.change(row, label, weight, is_unlearnt)

    def answer_with(self, row, const double[::1] terms not None, bint as_label):
        """Do what `answer` does, for a caller in Python."""
        require(terms.shape[0] == self.classes)
        return self.answer(row, Mode.LABELS if as_label else Mode.PROBA, &terms[0])

    cdef bint change(self, row, label, weight, bint is_unlearnt) except -1:
        """Learn or unlearn one row and return True, or decline it and return False."""
        cdef double amount
        cdef int32_t position = position_of(self, label)
        if position < 0 or not (read_number(weight, &amount) and is_ordinary_weight(amount)):
            return False
        cdef Rows rows = read_row(self, row, True)
        if not (remove_row(self, rows, position, amount) if is_unlearnt else add_rows(self, rows, &position, &amount)):
            return False
        self.gives_probabilities = True
        return True

    cdef bint learn_batch(self, X, y, classes) except -1:
        """Take the arguments of `partial_fit` and return True, or decline them and return False."""
        cdef Py_ssize_t i
        cdef Rows rows = read_batch(self, X, True)
        if rows is None or not (classes is None or plain_labels(classes, self.classes) == self.labels):
            return False
        cdef tuple labels = plain_labels(y, rows.count)
        if labels is None:
            return False
        cdef int32_t* positions = <int32_t*>allocate(rows.count * sizeof(int32_t))
        try:
            for i in range(rows.count):
                positions[i] = position_of(self, labels[i])
                if positions[i] < 0:
                    return False
            return add_rows(self, rows, positions, NULL)
        finally:
            PyMem_RawFree(positions)

    cdef object answer(self, row, Mode mode, const double* terms):
        """Return one row's label or its dict of probabilities, or None to decline it. Any `terms` join its scores."""
        cdef Py_ssize_t best, c
        cdef double total = 0
        # A fixed model's probabilities differ in their last bits, which only those who learn row by row accept.
        cdef Rows rows = read_row(self, row, False) if mode == Mode.LABELS or self.gives_probabilities else None
        if not is_worth_scoring(self, rows):
            return None
        cdef double* scores = new_scores(self)
        try:
            with cython.critical_section(self):
                best = winner(self, rows.row(0), terms, scores, mode == Mode.LABELS)
            if best < 0 or mode == Mode.LABELS:
                return None if best < 0 else self.labels[best]
            for c in range(self.classes):
                total += exp(scores[c] - scores[best])
            return {self.labels[c]: exp(scores[c] - scores[best]) / total for c in range(self.classes)}
        finally:
            PyMem_RawFree(scores)

    cdef object answer_batch(self, X):
        """Return the labels of a few rows, or decline them and return None."""
        cdef Rows rows = read_batch(self, X, False)
        if not is_worth_scoring(self, rows):
            return None
        cdef cnp.npy_intp count = rows.count, i
        cdef cnp.ndarray result = cnp.PyArray_EMPTY(1, &count, cnp.NPY_INTP, False)
        cdef cnp.npy_intp* winners = <cnp.npy_intp*>cnp.PyArray_DATA(result)
        cdef double* scores = new_scores(self)
        cdef bint are_all_clear = True
        with cython.critical_section(self):
            for i in range(count):
                winners[i] = winner(self, rows.row(i), NULL, scores, True)
                are_all_clear &= winners[i] >= 0
        PyMem_RawFree(scores)
        return self.class_array.take(result) if are_all_clear else None

    cdef double prior(self, Py_ssize_t label) noexcept:
        """Return a class's prior, up to a factor that all classes share."""
        if self.given_prior is not None:
            return doubles(self.given_prior)[label]
        return doubles(self.weights)[label] + self.prior_alpha

    cdef bint read(self, row, double* values, Rows rows, bint is_learnt) except -1:
        """Fill `values` from a row of Python objects, or return False to decline it."""
        return read_numbers(row, values, self.features)

    cdef bint takes(self, const double* values, Py_ssize_t count) noexcept:
        """Return whether the values of some rows are all ordinary."""
        return False

    cdef bint make_room(self, Rows rows) except -1:
        """Do all that may fail before the rows are added. Return False to decline them."""
        return True

    cdef void add(self, const Entries* row, Py_ssize_t label, double weight) noexcept:
        """Count a row. Its class's weight does not include it yet."""

    cdef bint take_back(self, const Entries* row, Py_ssize_t label, double weight) except -1:
        """Subtract a row that its class's weight still includes. Return False, changing nothing, to decline it."""
        return False

    cdef bint score(self, const Entries* row, double* scores) noexcept:
        """Set each class's score, up to a constant, or return False to decline. `new_scores` gives the room."""
        return False


cdef inline cnp.ndarray zeros(cnp.npy_intp size):
    """Return a vector of zeros."""
    return cnp.PyArray_ZEROS(1, &size, cnp.NPY_DOUBLE, False)


cdef inline bint is_ordinary_weight(double weight) noexcept:
    """Return whether no sum of ordinary values overflows or underflows with this weight."""
    return 1 / LARGEST_WEIGHT < weight < LARGEST_WEIGHT


cdef inline int32_t position_of(RowLearner learner, label) except -2:
    """Return where a label stands among the classes, or -1."""
    try:
        return learner.positions.get(label, -1)
    except TypeError:
        return -1


cdef tuple plain_labels(source, Py_ssize_t count):
    """Return so many labels from a list or a vector as Python values, or None for anything else."""
    if cnp.PyArray_CheckExact(source) and cnp.PyArray_NDIM(source) == 1 and cnp.PyArray_DIM(source, 0) == count:
        source = source.tolist() if source.dtype.kind in "biufUO" else None
    labels = tuple(source) if is_sequence(source) else ()
    return labels if len(labels) == count else None


cdef bint add_rows(RowLearner learner, Rows rows, const int32_t* labels, const double* weights) except -1:
    """Count rows that were read, if any were. Without `weights`, each counts once."""
    cdef Py_ssize_t i
    cdef Entries row
    if rows is None:
        return False
    with cython.critical_section(learner):
        if not learner.make_room(rows):
            return False
        for i in range(rows.count):
            row = rows.row(i)
            learner.add(&row, labels[i], weights[i] if weights else 1)
            doubles(learner.weights)[labels[i]] += weights[i] if weights else 1
        learner.is_float32, learner.terms_served = learner.is_float32 and rows.is_float32, 0
    return True


cdef bint remove_row(RowLearner learner, Rows rows, Py_ssize_t label, double weight) except -1:
    """Subtract a row that was read, if one was, and if its class keeps much of its weight."""
    if rows is None or rows.new_categories is not None or not leaves_much(doubles(learner.weights)[label], weight):
        return False
    cdef Entries row = rows.row(0)
    with cython.critical_section(learner):
        if not learner.take_back(&row, label, weight):
            return False
        doubles(learner.weights)[label] -= weight
        learner.terms_served = 0
    return True


cdef inline bint is_worth_scoring(RowLearner learner, Rows rows) noexcept:
    """Return whether some rows were read, and too little has been scored since a change to pay for a fixed model."""
    if rows is None:
        return False
    learner.terms_served += (rows.stored + 4 * rows.count) * learner.classes
    return learner.terms_served <= learner.most_values


cdef inline double* new_scores(RowLearner learner) except NULL:
    """Return room for the scores, and after them for another number for each class."""
    return <double*>allocate(2 * learner.classes * sizeof(double))


cdef inline Py_ssize_t winner(
    RowLearner learner, Entries row, const double* terms, double* scores, bint must_be_clear
) noexcept:
    """Score a row, and return its best class. Return -1 to decline it, as where rounding could decide."""
    cdef Py_ssize_t best = 0, c
    cdef double second = -INFINITY
    if not learner.score(&row, scores):
        return -1
    for c in range(learner.classes):
        scores[c] += terms[c] if terms else 0
        if isnan(scores[c]):
            return -1
    for c in range(1, learner.classes):
        second, best = max(second, min(scores[c], scores[best])), c if scores[c] > scores[best] else best
    if not fabs(scores[best]) < 1e5:  # so far out, the kernels take care over rounding
        return -1
    return -1 if must_be_clear and scores[best] - second < 1e-6 else best


cdef Rows read_row(RowLearner learner, row, bint is_learnt):
    """Return one row in any form, or None to decline it."""
    cdef Matrix X
    if learner.is_matrix and (view_dense(row, 1, &X) or (_parts := csr_parts(row, &X, True)) is not None):
        return copy_matrix(learner, &X) if X.rows == 1 else None
    cdef Rows rows = new_rows(1, learner.features, learner.features, False)
    return checked(learner, rows) if learner.read(row, rows.values, rows, is_learnt) else None


cdef Rows read_batch(RowLearner learner, source, bint is_learnt):
    """Return a small batch in any plain container, or None to decline it."""
    cdef Matrix X
    cdef Py_ssize_t i
    if learner.frames is not None and not is_sequence(source) and (read := learner.frames.read(source)) is not None:
        source = read
    elif learner.is_matrix and learner.frames is not None:  # a batch without names gets a warning
        return None
    if learner.is_matrix and (view_dense(source, 2, &X) or (_parts := csr_parts(source, &X, False)) is not None):
        return copy_matrix(learner, &X)
    if not (is_sequence(source) and 0 < len(source) * (learner.features + 1) <= learner.most_values):
        return None
    cdef tuple batch = tuple(source)  # reading a cell may run code that changes a list
    cdef Rows rows = new_rows(len(batch), learner.features, len(batch) * learner.features, False)
    for i in range(rows.count):
        if type(batch[i]) is not type(batch[0]):
            return None
        if not learner.read(batch[i], rows.values + i * rows.width, rows, is_learnt):
            return None
    return checked(learner, rows) if rows.count == 1 or rows.new_categories is None else None


cdef inline Rows new_rows(Py_ssize_t count, Py_ssize_t width, Py_ssize_t stored, bint is_sparse):
    """Return room for so many rows, with so many values in all."""
    cdef Rows rows = Rows.__new__(Rows)
    cdef Py_ssize_t indices = stored + count + 1 if is_sparse else 0
    if stored + indices > INLINE_VALUES:
        rows.heap = allocate((stored + indices) * sizeof(double))
    rows.values = <double*>rows.heap if rows.heap else &rows.inline_values[0]
    rows.count, rows.width, rows.stored = count, width, stored
    if is_sparse:
        rows.features = <Py_ssize_t*>(rows.values + stored)
        rows.bounds = rows.features + stored
    return rows


cdef inline Rows checked(RowLearner learner, Rows rows):
    """Return the rows if the learner takes them all, and otherwise None."""
    return rows if learner.takes(rows.values, rows.stored) else None


cdef Rows copy_matrix(RowLearner learner, const Matrix* X):
    """Return a small matrix's rows, or None to decline them."""
    cdef Py_ssize_t i
    if X.columns != learner.features or max(X.stored, X.rows) > learner.most_values:
        return None
    if X.indptr and not learner.takes_sparse:
        return None
    cdef Rows rows = new_rows(X.rows, X.columns, X.stored, X.indptr != NULL)
    rows.is_float32 = X.dtype == Dtype.FLOAT32
    if X.indptr or X.row_step == X.columns * X.column_step:
        convert_values(X.dtype, X.data, X.column_step, X.stored, rows.values)
    else:
        for i in range(X.rows):
            convert_values(X.dtype, X.data + i * X.row_step, X.column_step, X.columns, rows.values + i * X.columns)
    return checked(learner, rows) if not X.indptr or copy_indices(X, rows) else None


cdef bint copy_indices(const Matrix* X, Rows rows) noexcept:
    """Copy a CSR matrix's indices. Return False unless each row's are in range and rising."""
    cdef Py_ssize_t i, at
    for i in range(X.rows + 1):
        rows.bounds[i] = row_start(X, i)
        if not (rows.bounds[i - 1] if i else 0) <= rows.bounds[i] <= X.stored:
            return False
    for i in range(X.rows):
        for at in range(rows.bounds[i], rows.bounds[i + 1]):
            rows.features[at] = (<const int64_t*>X.indices)[at] if X.wide_indices else (<const int32_t*>X.indices)[at]
            if not (rows.features[at - 1] if at > rows.bounds[i] else -1) < rows.features[at] < X.columns:
                return False
    return True
