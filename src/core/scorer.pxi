# A compiled model: immutable tables and labels, and the calls that score with them.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from libc.stdint cimport INT32_MAX, int32_t

from contract cimport ALL_READ, SHORT_LIST, Dtype, Family, Matrix, Mode, Output, Tables


cdef extern from "numpy/arrayobject.h":
    object new_array "PyArray_SimpleNewFromDescr"(int ndim, cnp.npy_intp* shape, cnp.dtype stolen_dtype)

cdef extern from "spare_array.h":
    const bint HAS_GIL
    bint is_spare(PyObject* array, PyObject* like)

cdef enum:
    BRIEF = 1_000_000  # terms that take too little time to be worth releasing the GIL or waking a thread
    FEW_TEXTS = 1000
    FEW_CHARACTERS = 50_000  # in all: not worth a second thread

PICK_LIST = SHORT_LIST
cdef tuple MODES = ("labels", "proba", "log_proba", "joint")


@cython.final
cdef class Scorer:
    """See `Tables` in contract.pxd for the arrays. `scales` makes it Gaussian, `layout` a look-up, and both mixed."""

    cdef readonly object model, rule
    cdef readonly CodeLayout layout
    cdef readonly tuple labels
    cdef Tables tables
    cdef RowReader reader
    cdef TextReader text
    cdef bint keeps_float32, has_names, has_tried_screen
    cdef cnp.ndarray classes, last_label
    cdef list owners
    cdef Py_ssize_t brief_values, brief_rows

    def __cinit__(
        self, model, rule, cnp.ndarray classes not None, labels, *, prior, bias, weights, scales=None, centres=None,
        CodeLayout layout=None, picks=None, zero_bias=None, pinned=(), RowReader reader=None, TextReader text=None,
        TermLayout network=None, edges=(), double temperature=1,
        bint has_impossible=False, bint keeps_float32=False, bint has_names=False,
    ):
        cdef Tables* tables = &self.tables
        cdef Py_ssize_t rows = len(weights)
        self.model, self.rule, self.layout, self.reader, self.text = model, rule, layout, reader, text
        self.keeps_float32, self.has_names = keeps_float32, has_names
        self.classes, self.labels, self.owners = np.array(classes), tuple(labels), []
        require(self.classes.ndim == 1 and not self.classes.dtype.hasobject)
        require(len(self.labels) == self.classes.size > 0 and 0 < rows <= INT32_MAX)
        tables.family, tables.rule, tables.has_impossible = Family.LINEAR, view_rule(rule), has_impossible
        tables.classes, tables.features = self.classes.size, rows
        tables.weights = self.hold(weights, (rows, tables.classes))
        tables.prior, tables.bias = self.hold(prior, (tables.classes,)), self.hold(bias, (tables.classes,))
        tables.zero_bias = tables.bias if zero_bias is None else self.hold(zero_bias, (tables.classes,))
        if scales is not None:
            tables.family, tables.gaussians = Family.GAUSSIAN, len(scales)
            tables.scales = self.hold(scales, (tables.gaussians, tables.classes))
            if centres is not None:
                tables.centres = self.hold(centres, (tables.gaussians,))
        if layout is None:
            require(scales is None or tables.gaussians == rows)
        else:
            tables.family = Family.LOOKUP if scales is None else Family.MIXED
            tables.features, tables.slots, tables.numbers = layout.features, layout.slots, rows - 1 - layout.width
            require(tables.gaussians <= tables.numbers <= (0 if scales is None else tables.features))
            require(scales is not None or tables.rule.checked and (tables.rule.low >= 0 or tables.rule.binarize))
            if picks is not None:
                require(scales is None)
                tables.short_lists = self.hold(picks, (tables.features, tables.classes, SHORT_LIST))
        if network is not None:
            require(tables.family == Family.LINEAR and network.slots == rows and not has_impossible)
            tables.family, tables.features, tables.network = Family.NETWORK, network.features, network.network
            tables.network.binned, tables.network.temperature = len(edges), temperature
            require([len(cuts) + 1 for cuts in edges] == list(network.sizes[:min(len(edges), network.features)]))
            edges = np.concatenate([[], *edges])
            tables.network.edges = self.hold(edges, edges.shape)
            self.owners.append(network)
        if text is not None:
            require(tables.family == Family.LINEAR)
            text.check_fits(tables)
        cdef cnp.ndarray features = np.array(pinned, np.int32)
        require(features.ndim == 1)
        require(features.size == 0 or 0 <= features.min() <= features.max() < tables.features)
        self.owners.append(features)
        tables.always_scored, tables.always_scored_count = <const int32_t*>cnp.PyArray_DATA(features), features.size
        self.brief_values, self.brief_rows = int(BRIEF / self.terms(1, 0)), int(BRIEF / self.terms(0, 1))

    cdef const double* hold(self, table, tuple shape) except NULL:
        table = np.ascontiguousarray(table, np.float64)
        require(table.shape == shape)
        self.owners.append(table.view())
        return <const double*>cnp.PyArray_DATA(table)

    cdef inline int add_screen(self) except -1:
        """At its first use, since a model for sparse rows has none, and may be large."""
        cdef Screen screen
        with cython.critical_section(self):
            if not self.has_tried_screen:
                screen = screen_for(&self.tables)
                # Another thread may have run during the allocation, and be reading the tables by now.
                if screen is not None and not self.has_tried_screen:
                    self.owners.append(screen)
                    self.tables.screen = &screen.tables
                self.has_tried_screen = True
        return 0

    cdef Py_ssize_t run(self, const Matrix* X, const Output* out, bint brief) except -2:
        cdef Scratch scratch
        cdef Py_ssize_t result
        require(not (X.indptr and self.tables.family in (Family.MIXED, Family.NETWORK)))
        if out.mode == Mode.LABELS and not X.indptr:
            self.add_screen()
        open_scratch(&scratch, X, self.tables.classes, self.tables.always_scored_count)
        if brief:
            result = kernels.score(&self.tables, X, out, &scratch.work)
        else:
            with nogil:
                result = kernels.score(&self.tables, X, out, &scratch.work)
        close_scratch(&scratch)
        return result

    cdef inline bint is_brief(self, const Matrix* X) noexcept:
        return X.stored <= self.brief_values and X.rows <= self.brief_rows

    cdef inline cnp.ndarray allocate(self, Mode mode, Py_ssize_t rows, bint from_float32):
        cdef cnp.npy_intp shape[2]
        cdef cnp.dtype dtype
        shape[0], shape[1] = rows, self.tables.classes
        if mode != Mode.LABELS:
            return cnp.PyArray_SimpleNew(
                2, shape, cnp.NPY_FLOAT32 if from_float32 and self.keeps_float32 else cnp.NPY_FLOAT64
            )
        dtype = <cnp.dtype>cnp.PyArray_DESCR(self.classes)
        Py_INCREF(dtype)
        return new_array(1, shape, dtype)

    cdef inline cnp.ndarray one_label(self):
        """Making and freeing an array is a third of a call on one row, so the last is used again if it was let go."""
        if not HAS_GIL:
            return self.allocate(Mode.LABELS, 1, False)
        if self.last_label is None or not is_spare(<PyObject*>self.last_label, <PyObject*>self.classes):
            self.last_label = self.allocate(Mode.LABELS, 1, False)
        return self.last_label

    cdef inline Output output(self, Mode mode, cnp.ndarray result) noexcept:
        return Output(
            mode=mode, data=cnp.PyArray_BYTES(result), itemsize=cnp.PyArray_ITEMSIZE(result),
            labels=cnp.PyArray_BYTES(self.classes),
        )

    cdef inline bint fill(self, const Matrix* X, text, const Output* out) except -1:
        """Score X, or if that is NULL one text. False for bad input."""
        if not X:
            self.text.score_one(&self.tables, text, out)
            return True
        return X.columns == self.tables.features and self.run(X, out, self.is_brief(X)) == ALL_READ

    cdef object answer_batch(self, const Matrix* X, text, Mode mode):
        """The result for one row or a few. None for anything more, or bad input."""
        if X and X.rows > 1 and not self.is_brief(X):
            return None
        cdef cnp.ndarray result
        if mode == Mode.LABELS and not (X and X.rows > 1):
            result = self.one_label()
        else:
            result = self.allocate(mode, X.rows if X else 1, X and X.dtype == Dtype.FLOAT32)
        cdef Output out = self.output(mode, result)
        return result if self.fill(X, text, &out) else None

    cdef object answer_texts(self, source, Mode mode):
        """The result for a few short strings. None for anything else."""
        cdef Py_ssize_t left = FEW_CHARACTERS
        if not 0 < len(source) <= FEW_TEXTS:
            return None
        source = tuple(source)
        for text in source:
            left -= len(text) if type(text) is str else FEW_CHARACTERS
        if left <= 0:
            return None
        cdef Texts texts = Texts(self.text.analyzer, source)
        cdef cnp.ndarray result = self.allocate(mode, texts.count, False)
        self.text.score_many(&self.tables, texts, self.output(mode, result))
        return result

    cdef object answer_row(self, const Matrix* X, text, Mode mode):
        """A label or a dict of probabilities. None for bad input."""
        cdef int32_t winner
        cdef Output out = Output(mode=mode, data=<char*>&winner, itemsize=sizeof(winner), labels=NULL)
        cdef cnp.ndarray numbers
        cdef Py_ssize_t c
        if X and X.rows != 1:
            return None
        if mode != Mode.LABELS:
            numbers = self.allocate(mode, 1, False)
            out = self.output(mode, numbers)
        if not self.fill(X, text, &out):
            return None
        if mode == Mode.LABELS:
            return self.labels[winner]
        return {self.labels[c]: (<double*>out.data)[c] for c in range(self.tables.classes)}

    def terms(self, double stored, double rows):
        """A measure of the work on so many values and rows."""
        cdef Py_ssize_t groups = self.tables.network.groups
        if self.tables.family in (Family.MIXED, Family.NETWORK):  # these take a row's values one by one
            stored *= 6
        return (stored + rows * (self.tables.always_scored_count + 4 * groups * groups + 1)) * (self.tables.classes + 8)

    def new_result(self, str mode not None, Py_ssize_t rows, bint from_float32):
        return self.allocate(<Mode>MODES.index(mode), rows, from_float32)

    def score_into(self, cnp.ndarray result not None, str mode not None, piece):
        """Fill a slice of `new_result`. Returns -1, or a row at or before the first with bad input."""
        cdef Matrix X
        view_piece(piece, &X)
        require(X.columns == self.tables.features)
        cdef Output out = self.checked_output(result, mode, X.rows)
        return self.run(&X, &out, False)

    def score_texts(self, cnp.ndarray result not None, str mode not None, strings):
        """Fill a slice of `new_result`."""
        require(self.text is not None)
        cdef Texts texts = Texts(self.text.analyzer, strings)
        self.text.score_many(&self.tables, texts, self.checked_output(result, mode, texts.count))

    cdef Output checked_output(self, cnp.ndarray result, str mode, Py_ssize_t rows) except *:
        if mode == "labels":
            require(result.dtype == self.classes.dtype and result.size == rows)
        else:
            require(result.dtype in (np.float32, np.float64) and result.size == rows * self.tables.classes)
        require(cnp.PyArray_ISCARRAY(result))
        return self.output(<Mode>MODES.index(mode), result)
