# The estimators' prediction methods. Common input is answered here, with no Python frame on the way;
# the rest, and every error, goes to the `_predict_batch` and `_predict_row` of the Python subclass.

import os
from threading import RLock

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from contract cimport Dtype, Matrix, Mode

csr_types = set()  # filled as SciPy's CSR classes are met, since SciPy is never imported
cdef set known_csr_types = csr_types
cdef Py_ssize_t forks = 0  # between the first process and this one


def count_fork():
    global forks
    forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=count_fork)


cdef tuple csr_parts(source, Matrix* X, bint allow_1d):
    """View a SciPy CSR matrix. Returns what must outlive the view, or None."""
    if type(source) not in known_csr_types:
        return None
    cdef tuple shape = source.shape
    if len(shape) != 2 and not (allow_1d and len(shape) == 1):
        return None
    parts = (source.data, source.indices, source.indptr, shape[len(shape) - 1])
    return parts if view_csr(parts, X) and X.rows == (shape[0] if len(shape) == 2 else 1) else None


cdef inline bint read_values(Scorer scorer, row, double* out) except -1:
    cdef Py_ssize_t n = scorer.tables.features
    return read_numbers(row, out, n) if scorer.reader is None else scorer.reader.read(row, out, n)


cdef inline bint read_batch(Scorer scorer, tuple rows, double* out) except -1:
    cdef Py_ssize_t i
    for i in range(len(rows)):
        if type(rows[i]) is not type(rows[0]) or not read_values(scorer, rows[i], out + i * scorer.tables.features):
            return False
    return True


cdef object answer_values(Scorer scorer, source, Mode mode, bint as_batch):
    """Answer for a row of Python values, or for a few."""
    cdef Py_ssize_t n = scorer.tables.features, rows = len(source) if as_batch else 1
    cdef Matrix X
    X.rows, X.columns, X.stored, X.dtype = rows, n, rows * n, Dtype.FLOAT64
    if rows != 1 and not (rows and scorer.is_brief(&X)):
        return None
    cdef double* values = <double*>PyMem_Malloc(X.stored * sizeof(double))
    if not values:
        raise MemoryError
    X.data, X.row_step, X.column_step, X.indptr = <const char*>values, n * sizeof(double), sizeof(double), NULL
    try:
        if not as_batch:
            return scorer.answer_row(&X, None, mode) if read_values(scorer, source, values) else None
        source = tuple(source)  # reading a cell may run code that changes a list
        is_read = len(source) == rows and read_batch(scorer, source, values)
        return scorer.answer_batch(&X, None, mode) if is_read else None
    finally:
        PyMem_Free(values)


cdef class Predictor:
    # Critical sections keep a swap of these safe where Python has no GIL, and cost nothing where it has.
    cdef Scorer compiled
    cdef object fitted
    cdef object lock
    cdef Py_ssize_t forks_at_lock

    @property
    def _lock(self):
        """A forked child gets a new one, since the thread that held the parent's does not exist there."""
        fresh = RLock() if self.lock is None or self.forks_at_lock != forks else None
        with cython.critical_section(self):
            if fresh is not None and (self.lock is None or self.forks_at_lock != forks):
                self.lock, self.forks_at_lock = fresh, forks
            return self.lock

    cdef inline Scorer current(self):
        with cython.critical_section(self):
            return self.compiled

    @property
    def _scorer(self):
        return self.current()

    @_scorer.setter
    def _scorer(self, Scorer scorer):
        with cython.critical_section(self):
            self.compiled = scorer

    @property
    def _model(self):
        with cython.critical_section(self):
            return self.fitted

    @_model.setter
    def _model(self, model):
        with cython.critical_section(self):
            self.fitted = model

    @cython.boundscheck(True)
    cdef inline object batch(self, source, Mode mode):
        cdef Scorer scorer = self.current()
        cdef Matrix X
        result = None
        if scorer is None:
            pass
        elif scorer.text is not None:
            if is_sequence(source) and len(source) == 1 and isinstance(text := source[0], str):
                result = scorer.answer_batch(NULL, text, mode)
            elif is_sequence(source):
                result = scorer.answer_texts(source, mode)
        elif is_sequence(source):
            # Python adds the terms that all classes share to the joint scores of a table.
            if not scorer.has_names if scorer.reader is None else mode != Mode.JOINT:
                result = answer_values(scorer, source, mode, True)
        elif scorer.reader is None and not scorer.has_names:
            if view_dense(source, 2, &X) or (_parts := csr_parts(source, &X, False)) is not None:
                result = scorer.answer_batch(&X, None, mode)
        return self._predict_batch(source, MODES[<int>mode]) if result is None else result

    cdef inline object row(self, source, Mode mode):
        cdef Scorer scorer = self.current()
        cdef Matrix X
        result = None
        if scorer is None:
            pass
        elif scorer.text is not None:
            if isinstance(source, str):
                result = scorer.answer_row(NULL, source, mode)
        elif scorer.reader is not None or is_sequence(source):
            result = answer_values(scorer, source, mode, False)
        elif view_dense(source, 1, &X) or (_parts := csr_parts(source, &X, True)) is not None:
            result = scorer.answer_row(&X, None, mode)
        return self._predict_row(source, MODES[<int>mode]) if result is None else result

    def predict(self, X):
        """The most probable label of each row, (rows,). A tie goes to the first of `classes_`."""
        return self.batch(X, Mode.LABELS)

    def predict_proba(self, X):
        """P(class | row), (rows, classes), in the order of `classes_`."""
        return self.batch(X, Mode.PROBA)

    def predict_log_proba(self, X):
        """log P(class | row), (rows, classes)."""
        return self.batch(X, Mode.LOG_PROBA)

    def predict_joint_log_proba(self, X):
        """log P(class) + log P(row | class), (rows, classes)."""
        return self.batch(X, Mode.JOINT)

    def predict_one(self, x):
        """The most probable label of one row, as a plain Python value."""
        return self.row(x, Mode.LABELS)

    def predict_proba_one(self, x):
        """{label: probability} for one row."""
        return self.row(x, Mode.PROBA)
