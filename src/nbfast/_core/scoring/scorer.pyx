# A compiled plan, and the calls that score with it.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int32_t

from contract cimport ALL_READ, Dtype, Family, Matrix, Mode, Output
from nbfast._core.dispatch cimport kernels
from nbfast._core.families.counts cimport Counts
from nbfast._core.scoring.endings cimport Ending
from nbfast._core.scoring.screen cimport Screen, screen_for
from nbfast._core.scoring.tables cimport tables_for
from nbfast._core.scratch cimport Scratch, close_scratch, open_scratch
from nbfast._core.text.text_scorer cimport TextScorer
from nbfast._core.text.texts cimport Texts
from nbfast._core.views cimport require, view_piece

from nbfast._core.reading.fillings import MatrixFrames, TableFrames

cnp.import_array()


cdef extern from "numpy/arrayobject.h":
    object new_array "PyArray_SimpleNewFromDescr"(int ndim, cnp.npy_intp* shape, cnp.dtype stolen_dtype)

cdef enum:
    SMALL_JOB = 1_000_000  # terms that take too little time to be worth releasing the GIL or waking a thread
    FEW_TEXTS = 1000
    FEW_CLASSES = 64
    ENDING_NUMBERS = 1 << 15  # the probabilities that an ending gets at once, to stay in cache
    FEW_CHARACTERS = 50_000  # in all: not worth a second thread

MODES = ("labels", "proba", "log_proba", "joint")  # in the order of `Mode`


cdef inline int add_screen(Scorer scorer) except -1:
    """Build the float32 screen at its first use, since a model for sparse rows needs none and may be large."""
    cdef Screen screen
    with cython.critical_section(scorer):
        if not scorer.has_tried_screen:
            screen = screen_for(&scorer.tables)
            # Another thread may have run during the allocation, and be reading the tables by now.
            if screen is not None and not scorer.has_tried_screen:
                scorer.owners.append(screen)
                scorer.tables.screen = &screen.tables
            scorer.has_tried_screen = True
    return 0


cdef inline int estimate_for(Scorer scorer, const Matrix* X) except -1:
    """Bring a live plan's tables up to date, as far as some rows need them."""
    cdef bint needs_zeros = X.indptr != NULL and scorer.tables.always_scored != NULL
    if needs_zeros or (X.rows > 1 and X.stored * scorer.tables.classes >= scorer.counts.size()):
        return scorer.complete()
    return scorer.counts.estimate(X)


cdef Py_ssize_t run(Scorer scorer, const Matrix* X, const Output* out, bint is_small) except -2:
    """Score X, and return -1 or a row at or before the first with bad input."""
    cdef Scratch scratch
    cdef Py_ssize_t result
    require(not (X.indptr and scorer.tables.family in (Family.MIXED, Family.NETWORK)))
    if not scorer.is_complete:
        estimate_for(scorer, X)
    if out.mode == Mode.LABELS and not X.indptr and scorer.counts is None:
        add_screen(scorer)
    open_scratch(&scratch, X, scorer.tables.classes, scorer.tables.always_scored_count)
    if is_small:
        result = kernels.score(&scorer.tables, X, out, &scratch.work)
    else:
        with nogil:
            result = kernels.score(&scorer.tables, X, out, &scratch.work)
    close_scratch(&scratch)
    return result


cdef inline cnp.ndarray allocate(Scorer scorer, Mode mode, Py_ssize_t rows, bint from_float32):
    """Return an empty result for so many rows."""
    cdef cnp.npy_intp shape[2]
    cdef cnp.dtype dtype
    shape[0] = rows
    shape[1] = scorer.tables.classes
    if mode != Mode.LABELS:
        return cnp.PyArray_SimpleNew(
            2, shape, cnp.NPY_FLOAT32 if from_float32 and scorer.keeps_float32 else cnp.NPY_FLOAT64
        )
    dtype = <cnp.dtype>cnp.PyArray_DESCR(scorer.classes)
    Py_INCREF(dtype)
    return new_array(1, shape, dtype)


cdef inline Output output(Scorer scorer, Mode mode, cnp.ndarray result) noexcept:
    """Describe a result array to the kernels."""
    return Output(
        mode=mode, data=cnp.PyArray_BYTES(result), itemsize=cnp.PyArray_ITEMSIZE(result),
        labels=cnp.PyArray_BYTES(scorer.classes),
    )


cdef inline bint fill(Scorer scorer, const Matrix* X, text, const Output* out) except -1:
    """Score X, or one text if X is NULL. Return False for bad input."""
    if not X:
        scorer.text.score_one(&scorer.tables, text, out)
        return True
    return X.columns == scorer.tables.features and run(scorer, X, out, scorer.is_small(X)) == ALL_READ


cdef object end_row(Scorer scorer, const Matrix* X, text, Ending ending):
    """Return an ending's answer for one row or text, or None for bad input."""
    cdef double few_numbers[FEW_CLASSES]
    cdef Output out = Output(mode=ending.mode, data=<char*>few_numbers, itemsize=sizeof(double), labels=NULL)
    cdef cnp.ndarray numbers
    require(ending.classes == scorer.tables.classes)
    if ending.classes > FEW_CLASSES:
        numbers = allocate(scorer, ending.mode, 1, False)
        out.data = cnp.PyArray_BYTES(numbers)
    return ending.answer(X, <double*>out.data) if fill(scorer, X, text, &out) else None


cdef Py_ssize_t end_rows(Scorer scorer, Ending ending, Matrix X, strings, cnp.ndarray result) except -2:
    """Fill an ending's result for a matrix, or else for strings, a few rows at a time. Return what `run` does."""
    cdef Py_ssize_t rows = len(result), step = max(1, ENDING_NUMBERS // ending.classes), first = 0, count, fault
    require(ending.classes == scorer.tables.classes and result.ndim == 1)
    require(result.dtype is ending.dtype or result.dtype == ending.dtype)
    require(cnp.PyArray_ISCARRAY(result) and rows == (X.rows if strings is None else len(strings)))
    cdef cnp.ndarray numbers = allocate(scorer, ending.mode, min(step, rows), False)
    cdef Output out = output(scorer, ending.mode, numbers)
    cdef char* target = cnp.PyArray_BYTES(result)
    cdef const Matrix* given = &X if strings is None else NULL
    while first < rows:
        X.rows = count = min(step, rows - first)
        if strings is not None:
            scorer.text.score_many(&scorer.tables, Texts(scorer.text.analyzer, strings[first:first + count]), out)
        elif (fault := run(scorer, &X, &out, False)) != ALL_READ:
            return first + fault
        with nogil:
            ending.finish(given, <double*>out.data, count, target + first * cnp.PyArray_ITEMSIZE(result))
        if given and X.indptr:
            X.indptr = <const char*>X.indptr + count * (8 if X.wide_indices else 4)
        elif given:
            X.data += count * X.row_step
        first += count
    return ALL_READ


cdef Output checked_output(Scorer scorer, cnp.ndarray result, str mode, Py_ssize_t rows) except *:
    """Describe a result array that came from Python, after checking its type and size."""
    if mode == "labels":
        require(result.dtype == scorer.classes.dtype and result.size == rows)
    else:
        require(result.dtype in (np.float32, np.float64) and result.size == rows * scorer.tables.classes)
    require(cnp.PyArray_ISCARRAY(result))
    return output(scorer, <Mode><int>MODES.index(mode), result)


cdef int update_explainer(Scorer scorer) except -1:
    """Bring a live plan's explainer up to date. Drop it if it has copies of the plan's tables, and not the tables."""
    if scorer.kept_explainer is not None and not scorer.is_explainer_outdated:
        return 0
    if any([block.kernel is None for block in scorer.plan.blocks]):
        scorer.complete()
        scorer.kept_explainer = None
    elif scorer.kept_explainer is not None:
        scorer.kept_explainer.refresh()
    scorer.is_explainer_outdated = False
    return 0


@cython.final
cdef class Scorer:
    """A compiled plan. Any number of threads may score with a fixed one, which never changes.

    A live model's plan points into the arrays of its `counts`, which estimate each row's terms before it is scored.
    """

    def __cinit__(self, plan, source, Counts counts=None):
        schema = plan.schema
        require(cnp.PyArray_Check(plan.classes))
        self.plan = plan
        self.source = source
        self.counts = counts
        self.is_complete = counts is None
        self.whole = tables_for(plan, counts is not None)
        self.tables = self.whole.tables
        self.owners = []
        self.classes = cnp.PyArray_NewCopy(plan.classes, cnp.NPY_CORDER)
        self.labels = tuple(plan.labels)
        require(self.classes.ndim == 1 and not self.classes.dtype.hasobject)
        require(len(self.labels) == len(self.classes) == self.tables.classes)
        if schema.kind == "matrix":
            self.keeps_float32 = schema.keeps_float32
            self.has_names = schema.names is not None
            self.frames = MatrixFrames(source.openers, schema.names, self.tables.features)
        elif schema.kind == "table":
            self.reader = source.row_reader()
            self.frames = TableFrames(source.openers, self.reader, schema.keys)
        else:
            require(plan.blocks == (source.block,) and source.text_scorer is not None)
            self.text = <TextScorer?>source.text_scorer
        self.small_values = <Py_ssize_t>(SMALL_JOB / self.work(1, 0))
        self.small_rows = <Py_ssize_t>(SMALL_JOB / self.work(0, 1))

    cdef int refresh(self) except -1:
        """Catch up with counts that have changed, and have been refreshed."""
        self.whole.refresh()
        self.tables = self.whole.tables
        self.is_complete = False
        self.is_explainer_outdated = True
        return 0

    cpdef int complete(self) except -1:
        """Estimate all of a live plan's tables, so that several threads may score with it until the next change."""
        if not self.is_complete:
            self.counts.estimate(NULL)
            self.whole.set_zero_bias()
            self.tables = self.whole.tables
            self.is_complete = True
        return 0

    cdef object answer_batch(self, const Matrix* X, text, Mode mode, Ending ending):
        """Return the result for one row or a few, or for one text if X is NULL. Return None for more, or bad input."""
        if X and X.rows > 1 and not self.is_small(X):
            return None
        cdef cnp.ndarray result
        if ending is not None and not X:
            return self.answer_texts((text,), mode, ending)
        if ending is not None:
            result = np.empty(X.rows, ending.dtype)
            is_read = X.columns == self.tables.features and end_rows(self, ending, X[0], None, result) == ALL_READ
            return result if is_read else None
        result = allocate(self, mode, X.rows if X else 1, X and X.dtype == Dtype.FLOAT32)
        cdef Output out = output(self, mode, result)
        return result if fill(self, X, text, &out) else None

    cdef object answer_texts(self, source, Mode mode, Ending ending):
        """Return the result for a few short strings, and None for anything else."""
        cdef Py_ssize_t left = FEW_CHARACTERS
        if not 0 < len(source) <= FEW_TEXTS:
            return None
        source = tuple(source)
        for text in source:
            left -= len(text) if type(text) is str else FEW_CHARACTERS
        if left <= 0:
            return None
        if ending is not None:
            ended = np.empty(len(source), ending.dtype)
            self.score_texts(ended, ending, source)
            return ended
        cdef Texts texts = Texts(self.text.analyzer, source)
        cdef cnp.ndarray result = allocate(self, mode, texts.count, False)
        self.text.score_many(&self.tables, texts, output(self, mode, result))
        return result

    cdef object answer_row(self, const Matrix* X, text, Mode mode, Ending ending):
        """Return a label, a dict of probabilities or an ending's answer for one row or text, or None for bad input."""
        cdef int32_t winner
        cdef Output out = Output(mode=mode, data=<char*>&winner, itemsize=sizeof(winner), labels=NULL)
        cdef cnp.ndarray numbers
        cdef Py_ssize_t c
        if X and X.rows != 1:
            return None
        if ending is not None:
            return end_row(self, X, text, ending)
        if mode != Mode.LABELS:
            numbers = allocate(self, mode, 1, False)
            out = output(self, mode, numbers)
        if not fill(self, X, text, &out):
            return None
        if mode == Mode.LABELS:
            return self.labels[winner]
        return {self.labels[c]: (<double*>out.data)[c] for c in range(self.tables.classes)}

    @property
    def explainer(self):
        """The explanations of a plan for matrices or tables. They are compiled at their first use."""
        if self.counts is not None:
            update_explainer(self)
        with cython.critical_section(self):
            if self.kept_explainer is not None:
                return self.kept_explainer
        explainer = self.source.explainer(self.plan)
        with cython.critical_section(self):
            if self.kept_explainer is None:
                self.kept_explainer = explainer
            return self.kept_explainer

    cpdef double work(self, double stored, double rows) noexcept:
        """Return a measure of the work on so many values and rows."""
        cdef Py_ssize_t groups = self.tables.network.groups
        if self.tables.family in (Family.MIXED, Family.NETWORK):  # these take a row's values one by one
            stored *= 6
        cdef Py_ssize_t per_row = self.tables.always_scored_count + 4 * groups * groups + 1
        if self.tables.corrections:
            per_row += self.tables.corrections.count
        return (stored + rows * per_row) * (self.tables.classes + 8)

    def new_result(self, mode, Py_ssize_t rows, bint from_float32):
        """Return an empty result for so many rows. Here and below, `mode` is a name or an `Ending`."""
        if isinstance(mode, Ending):
            return np.empty(rows, mode.dtype)
        return allocate(self, <Mode><int>MODES.index(mode), rows, from_float32)

    def score_into(self, cnp.ndarray result not None, mode, piece):
        """Fill a slice of `new_result`. Returns -1, or a row at or before the first with bad input."""
        cdef Matrix X
        view_piece(piece, &X)
        require(X.columns == self.tables.features)
        if isinstance(mode, Ending):
            return end_rows(self, mode, X, None, result)
        cdef Output out = checked_output(self, result, mode, X.rows)
        return run(self, &X, &out, False)

    def score_texts(self, cnp.ndarray result not None, mode, strings):
        """Fill a slice of `new_result` with the scores of some strings."""
        cdef Matrix no_matrix
        require(self.text is not None)
        if isinstance(mode, Ending):
            no_matrix.rows = 0
            end_rows(self, mode, no_matrix, tuple(strings), result)
            return
        cdef Texts texts = Texts(self.text.analyzer, strings)
        self.text.score_many(&self.tables, texts, checked_output(self, result, mode, texts.count))
