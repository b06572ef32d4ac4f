# The estimators' prediction methods, and `learn_one`. Common input is answered here, with no Python frame on the way;
# the rest, and every error, goes to the `_predict_batch`, `_predict_row` and `_learn_row` of the Python subclass.

from operator import length_hint

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from contract cimport Dtype, Matrix, Mode
from nbfast._core.reading.row_reader cimport csr_parts, is_sequence, read_numbers
from nbfast._core.scoring.endings cimport DecisionRule, Ending
from nbfast._core.scoring.scorer cimport Scorer
from nbfast._core.state cimport Locks, State
from nbfast._core.views cimport view_dense

from nbfast._core.scoring.scorer import MODES

cnp.import_array()

cdef enum:
    VALUES_AT_ONCE = 1 << 13


cdef inline bint read_values(Scorer scorer, row, double* out) except -1:
    """Read one row of Python values. Return False to leave it to the Python subclass."""
    cdef Py_ssize_t n = scorer.tables.features
    if not (type(row) is dict or is_sequence(row) or cnp.PyArray_CheckExact(row)):
        row = scorer.frames.plain_row(row) if scorer.reader is not None or scorer.has_names else None
    return read_numbers(row, out, n) if scorer.reader is None else scorer.reader.read(row, out, n)


cdef inline double* room_for_rows(Scorer scorer, Py_ssize_t rows, Matrix* X) except NULL:
    """Return memory for `PyMem_Free` that holds so many rows of doubles, and describe it in X."""
    cdef Py_ssize_t n = scorer.tables.features
    cdef double* values = <double*>PyMem_Malloc(rows * n * sizeof(double))
    if not values:
        raise MemoryError
    X.rows = rows
    X.columns = n
    X.stored = rows * n
    X.dtype = Dtype.FLOAT64
    X.data = <const char*>values
    X.row_step = n * sizeof(double)
    X.column_step = sizeof(double)
    X.indptr = NULL
    return values


cdef object answer_values(Scorer scorer, row, Mode mode, Ending ending):
    """Return the result for a row of Python values, or None to leave it to the subclass."""
    cdef Matrix X
    cdef double* values = room_for_rows(scorer, 1, &X)
    try:
        return scorer.answer_row(&X, None, mode, ending) if read_values(scorer, row, values) else None
    finally:
        PyMem_Free(values)


cdef object answer_rows(Scorer scorer, tuple rows, Mode mode, Ending ending):
    """Return the result for rows of Python values that are all of one type, or None to leave them to the subclass."""
    cdef Py_ssize_t n = scorer.tables.features, first = 0, i
    cdef Py_ssize_t step = max(1, min(scorer.small_rows, min(scorer.small_values, VALUES_AT_ONCE) // n))
    cdef Matrix X
    cdef list parts = []
    if not rows:
        return None
    cdef double* values = room_for_rows(scorer, min(step, len(rows)), &X)
    try:
        while first < len(rows):
            X.rows = min(step, len(rows) - first)
            X.stored = X.rows * n
            for i in range(X.rows):
                row = rows[first + i]
                if type(row) is not type(rows[0]) or not read_values(scorer, row, values + i * n):
                    return None
            part = scorer.answer_batch(&X, None, mode, ending)
            if part is None or X.rows == len(rows):
                return part
            parts.append(part)
            first += X.rows
            PyErr_CheckSignals()
        return np.concatenate(parts)
    finally:
        PyMem_Free(values)


cdef inline object answer_one(Scorer scorer, source, Mode mode, Ending ending):
    """Return the result for one row in any form, or None to leave it to the Python subclass."""
    cdef Matrix X
    if scorer.text is not None:
        return scorer.answer_row(NULL, source, mode, ending) if isinstance(source, str) else None
    if type(source) is dict or is_sequence(source):
        return answer_values(scorer, source, mode, ending)
    if scorer.reader is None and (view_dense(source, 1, &X) or (_parts := csr_parts(source, &X, True)) is not None):
        return scorer.answer_row(&X, None, mode, ending)
    if view_dense(_frame := scorer.frames.read(source), 2, &X):
        return scorer.answer_row(&X, None, mode, ending)
    return answer_values(scorer, source, mode, ending)


@cython.boundscheck(True)
cdef inline object answer_many(Scorer scorer, source, Mode mode, Ending ending):
    """Return the result for a small batch in any container, or None to leave it to the Python subclass."""
    cdef Matrix X
    if scorer.text is not None:
        if is_sequence(source) and len(source) == 1 and isinstance(text := source[0], str):
            return scorer.answer_batch(NULL, text, mode, ending)
        return scorer.answer_texts(source, mode, ending) if is_sequence(source) else None
    if scorer.reader is not None and mode == Mode.JOINT:  # Python adds the terms that all classes share
        return None
    if is_sequence(source):
        if scorer.has_names and len(source) and is_sequence(source[0]):  # which earns a warning
            return None
        return answer_rows(scorer, tuple(source), mode, ending)  # reading a cell may run code that changes a list
    if scorer.reader is None and (view_dense(source, 2, &X) or (_parts := csr_parts(source, &X, False)) is not None):
        return None if scorer.has_names else scorer.answer_batch(&X, None, mode, ending)
    if view_dense(_frame := scorer.frames.read(source), 2, &X):
        return scorer.answer_batch(&X, None, mode, ending)
    return None


def end_many(Scorer scorer not None, source, Ending ending not None):
    """Return an ending's result for a small batch in any common form, or None to leave the batch to Python."""
    return answer_many(scorer, source, ending.mode, ending)


def end_one(Scorer scorer not None, source, Ending ending not None):
    """Return an ending's answer for one row in any common form, or None to leave the row to Python."""
    return answer_one(scorer, source, ending.mode, ending)


def rows_in(source):
    """Return about how many rows a batch has, without reading it."""
    if is_sequence(source):
        return len(source)
    shape = getattr(source, "shape", None)
    if type(shape) is tuple and shape and type(shape[0]) is int:
        return shape[0]
    return length_hint(source, 1) if shape is None else 1


cdef object answer_live(State state, source, Mode mode, Ending ending, bint is_one_row):
    """Return what `answer_one` or `answer_many` does, for a model that has no fixed scorer."""
    cdef Py_ssize_t rows = 1 if is_one_row else rows_in(source)
    cdef Locks locks = state.locks()
    cdef Scorer scorer
    locks.enter()
    try:
        scorer = state.scorer_for(locks, rows)
        if scorer is None or not suits(ending, scorer):
            return None
        return answer_one(scorer, source, mode, ending) if is_one_row else answer_many(scorer, source, mode, ending)
    finally:
        locks.leave()


cdef inline bint suits(Ending rule, Scorer scorer) except -1:
    """Return whether a decision's rule, if there is one, was compiled for a scorer's labels."""
    return rule is None or (<DecisionRule>rule).labels is scorer.labels or (<DecisionRule>rule).labels == scorer.labels


cdef inline object answer_row(State state, source, Mode mode, DecisionRule rule):
    """Return the result for one row in any form, or None to leave it to Python."""
    cdef Scorer scorer = state.fixed_scorer()
    if scorer is None:
        return answer_live(state, source, mode, rule, True)
    return answer_one(scorer, source, mode, rule) if suits(rule, scorer) else None


cdef class Predictor:
    """Holds an estimator's state, and answers predictions from it."""

    cdef readonly State _state

    def __cinit__(self):
        self._state = State()

    cdef inline object batch(self, source, Mode mode):
        """Answer for a batch in any container."""
        cdef Scorer scorer = self._state.fixed_scorer()
        if scorer is None:
            result = answer_live(self._state, source, mode, None, False)
        else:
            result = answer_many(scorer, source, mode, None)
        return self._predict_batch(source, MODES[<int>mode]) if result is None else result

    cdef inline object row(self, source, Mode mode):
        """Answer for one row in any form."""
        result = answer_row(self._state, source, mode, None)
        return self._predict_row(source, MODES[<int>mode]) if result is None else result

    def predict(self, X):
        """Predict the most probable label of each row. A tie goes to the first of `classes_`.

        Parameters
        ----------
        X : matrix, table or texts
            The rows, in any container that `fit` takes.

        Returns
        -------
        array of shape (rows,)

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.predict([[0, 1], [2, 1]]).tolist()
        ['b', 'a']
        """
        return self.batch(X, Mode.LABELS)

    def predict_proba(self, X):
        """Predict P(class | row) for each row.

        Parameters
        ----------
        X : matrix, table or texts
            The rows, in any container that `fit` takes.

        Returns
        -------
        array of shape (rows, classes)
            In the order of `classes_`.

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.predict_proba([[0, 1]]).round(2).tolist()
        [[0.2, 0.8]]
        """
        return self.batch(X, Mode.PROBA)

    def predict_log_proba(self, X):
        """Predict log P(class | row) for each row. It keeps the digits of probabilities that would round to 0.

        Parameters
        ----------
        X : matrix, table or texts
            The rows, in any container that `fit` takes.

        Returns
        -------
        array of shape (rows, classes)
            In the order of `classes_`.

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.predict_log_proba([[0, 1]]).round(2).tolist()
        [[-1.61, -0.22]]
        """
        return self.batch(X, Mode.LOG_PROBA)

    def predict_joint_log_proba(self, X):
        """Return log P(class) + log P(row | class) for each row, before it is normalized.

        Parameters
        ----------
        X : matrix, table or texts
            The rows, in any container that `fit` takes.

        Returns
        -------
        array of shape (rows, classes)
            In the order of `classes_`.

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.predict_joint_log_proba([[0, 1]]).round(2).tolist()
        [[-2.3, -0.92]]
        """
        return self.batch(X, Mode.JOINT)

    def predict_one(self, x):
        """Predict the most probable label of one row. This is the quickest call.

        Parameters
        ----------
        x : one row
            A sequence or a vector, a dict or another row with names, or a string, as the estimator takes.

        Returns
        -------
        label
            A plain Python value.

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.predict_one([0, 1])
        'b'
        """
        return self.row(x, Mode.LABELS)

    def predict_proba_one(self, x):
        """Predict the probability of each class for one row.

        Parameters
        ----------
        x : one row
            A sequence or a vector, a dict or another row with names, or a string, as the estimator takes.

        Returns
        -------
        dict
            From each label to its probability.

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> round(model.predict_proba_one([0, 1])["b"], 2)
        0.8
        """
        return self.row(x, Mode.PROBA)


cdef class Learner(Predictor):
    """Adds `learn_one`, for the estimators that can learn on."""

    def learn_one(self, x, y, sample_weight=1):
        """Learn from one more row. The model need not be fitted, and may go on serving other threads.

        Parameters
        ----------
        x : one row
            In any form that `predict_one` takes.
        y : label
            A new one becomes a class.
        sample_weight : float, default 1

        Returns
        -------
        self

        Examples
        --------
        >>> model = nbfast.TextNB().learn_one("free prize", "spam").learn_one("lunch at noon", "ham")
        >>> model.predict_one("a prize")
        'spam'
        """
        if not self._state.change_row(x, y, sample_weight, False):
            self._learn_row(x, y, sample_weight)
        return self


cdef class Decider:
    """Holds a `Decision`'s estimator and compiled rule, and answers single rows from them."""

    cdef Predictor predictor
    cdef DecisionRule rule

    @property
    def _rule(self):
        with cython.critical_section(self):
            return self.rule

    def _keep(self, Predictor predictor, DecisionRule rule):
        """Replace both in one step."""
        with cython.critical_section(self):
            self.predictor = predictor
            self.rule = rule

    def predict_one(self, x):
        """Choose an action for one row. This is the quickest call.

        Parameters
        ----------
        x : one row
            In any form that the estimator's `predict_one` takes.

        Returns
        -------
        label
            One of the classes as a plain Python value, or `otherwise`.

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"])
        >>> nbfast.Decision(model, thresholds={"spam": 0.9}).predict_one([0, 1])
        'ham'
        """
        cdef Predictor predictor
        cdef DecisionRule rule
        with cython.critical_section(self):
            predictor = self.predictor
            rule = self.rule
        action = None if predictor is None or rule is None else answer_row(predictor._state, x, Mode.PROBA, rule)
        return self._decide_row(x) if action is None else action
