# A model that learns in place: its counts, the reading of rows for them, and a scorer that follows them.
#
# It takes a few ordinary rows. It declines the rest, such as a new class, a new column or a bad value, and the general
# path in Python then makes a new model or raises the error. Only state.pyx uses it, and holds the locks.

cimport numpy as cnp
from libc.stdint cimport int32_t

from contract cimport Matrix
from nbfast._core.arrays cimport look_up
from nbfast._core.families.counts cimport Counts
from nbfast._core.families.rows cimport Rows, dense_rows, rows_of_matrix
from nbfast._core.reading.cell_readers cimport CellKeeper
from nbfast._core.reading.frame_reader cimport FrameReader
from nbfast._core.reading.row_reader cimport RowReader, csr_parts, is_sequence, read_number, read_numbers
from nbfast._core.scoring.scorer cimport Scorer
from nbfast._core.views cimport require, view_csr, view_dense

cnp.import_array()

cdef enum:
    FEW_VALUES = 1 << 15  # Learning so many here takes about as long as building a small model.
    FEW_ROWS = 1000  # Answering so many here takes about as much longer than a fixed model would.
    NUMBERS_PER_ROW = 64  # A fixed model with so many more numbers needs one more row to pay for itself.

SMALL_BATCH = FEW_VALUES

cdef double LARGEST_WEIGHT = 1e15  # with which no sum of ordinary values overflows, nor underflows with its inverse


cdef class LiveModel:
    """A subclass supplies `snapshot()`, which returns the fixed model, and `new_scorer()`, for the counts as they are.

    A table's rows are read by `reader`, texts by `texts`, and anything else as numbers.
    """

    def __init__(
        self, labels, Counts counts not None, *, RowReader reader=None, CellKeeper texts=None, FrameReader frames=None,
        Py_ssize_t row_cost=1,
    ):
        self.labels = tuple(labels)
        self.positions = {label: position for position, label in enumerate(self.labels)}
        require(len(self.labels) == len(counts.weights) and (texts is None or counts.features == 1))
        self.counts = counts
        self.reader = reader
        self.texts = texts
        self.frames = frames
        self.row_cost = row_cost
        self.is_outdated = True

    @property
    def most_values(self):
        """How many values a batch may have. More are quicker to count apart, and add."""
        return most_values(self)

    cdef Rows read_example(self, row, label, weight):
        """Return the arguments of `learn_one` as one row, or None to decline them."""
        cdef double amount
        cdef int32_t position = position_of(self, label)
        if position < 0 or self.counts.is_wasteful or not (read_number(weight, &amount) and is_ordinary(amount)):
            return None
        cdef Rows rows = read_row(self, row)
        if rows is not None:
            rows.labels[0] = position
            rows.weights[0] = amount
        return rows

    cdef Rows read_examples(self, X, y, classes):
        """Return the arguments of `partial_fit` as rows, or None to decline them. Texts must be put in order first."""
        cdef Py_ssize_t i
        if self.texts is not None or self.counts.is_wasteful:
            return None
        if classes is not None and plain_labels(classes, len(self.labels)) != self.labels:
            return None
        cdef Rows rows = read_batch(self, X)
        cdef tuple labels = None if rows is None else plain_labels(y, rows.count)
        if labels is None:
            return None
        for i in range(rows.count):
            rows.labels[i] = position_of(self, labels[i])
            rows.weights[i] = 1
            if rows.labels[i] < 0:
                return None
        return rows

    cdef Rows read_checked(self, source, const int32_t[::1] labels, const double[::1] weights):
        """Return a piece of a matrix, or a list of rows, whose labels and weights Python has checked, or else None."""
        cdef Matrix X
        cdef Rows rows
        cdef Py_ssize_t i
        if type(source) is list:
            rows = read_rows(self, tuple(source))
        elif is_matrix(self) and (view_csr(source, &X) if type(source) is tuple else view_dense(source, 2, &X)):
            rows = read_matrix(self, &X)
        else:
            rows = None
        if rows is None:
            return None
        require(labels.shape[0] == rows.count and (weights is None or weights.shape[0] == rows.count))
        cdef Py_ssize_t classes = len(self.labels)
        cdef bint are_in_range = True, are_ordinary = True
        for i in range(rows.count):
            rows.labels[i] = labels[i]
            rows.weights[i] = 1
            are_in_range &= 0 <= labels[i] < classes
        if weights is not None:
            for i in range(rows.count):
                rows.weights[i] = weights[i]
                are_in_range &= weights[i] >= 0
                are_ordinary &= is_ordinary(weights[i])
        require(are_in_range)
        if not are_ordinary and self.texts is None:  # a text's family checks its own sums
            return None
        return rows

    cdef int tidy(self) except -1:
        """End a change, whether it happened or not."""
        self.is_outdated = True
        if self.counts.tidy() and self.reader is not None:
            self.reader.forget_spellings()
            if self.kept_scorer is not None:
                self.kept_scorer.reader.forget_spellings()
        return 0

    cdef Scorer scorer(self):
        """Return the scorer, which is good until the next change."""
        if self.is_outdated:
            if self.counts.is_reshaped():
                self.kept_scorer = None
            self.counts.refresh()
            if self.kept_scorer is None:
                self.kept_scorer = <Scorer?>self.new_scorer()
            else:
                self.kept_scorer.refresh()
            self.is_outdated = False
        return self.kept_scorer

    cdef bint is_worth_fixing(self, Py_ssize_t rows) noexcept:
        """Count so many more rows to answer. Return whether those since the last change pay for a fixed model."""
        self.rows_served += rows * self.row_cost
        return self.rows_served > FEW_ROWS and self.rows_served > FEW_ROWS + self.counts.size() // NUMBERS_PER_ROW


cdef inline bint is_matrix(LiveModel live) noexcept:
    """Return whether a model's rows are plain numbers."""
    return live.reader is None and live.texts is None


cdef inline Py_ssize_t most_values(LiveModel live) noexcept:
    """Return how many values a batch may have."""
    return FEW_VALUES + live.counts.size()


cdef inline bint is_ordinary(double weight) noexcept:
    """Return whether a weight is 0, or far from the ends of float64's range."""
    return 1 / LARGEST_WEIGHT < weight < LARGEST_WEIGHT or weight == 0


cdef inline int32_t position_of(LiveModel live, label) except -2:
    """Return where a label stands among the classes, or -1."""
    try:
        return look_up(live.positions, label, -1)
    except TypeError:
        return -1


cdef tuple plain_labels(source, Py_ssize_t count):
    """Return so many labels from a list or a vector as Python values, or None for anything else."""
    if cnp.PyArray_CheckExact(source) and cnp.PyArray_NDIM(source) == 1 and cnp.PyArray_DIM(source, 0) == count:
        source = source.tolist() if source.dtype.kind in "biufUO" else None
    labels = tuple(source) if is_sequence(source) else ()
    return labels if len(labels) == count else None


cdef inline bint read_values(LiveModel live, row, double* values) except -1:
    """Read one row of Python values."""
    if live.reader is not None:
        return live.reader.read(row, values, live.counts.features)
    if live.texts is not None:
        return live.texts.read(row, values)
    return read_numbers(row, values, live.counts.features)


cdef inline Rows read_row(LiveModel live, row):
    """Return one row in any plain form, or None to decline it."""
    cdef Matrix X
    if is_matrix(live) and (view_dense(row, 1, &X) or (_parts := csr_parts(row, &X, True)) is not None):
        return read_matrix(live, &X) if X.rows == 1 else None
    if live.frames is not None and not (type(row) is dict or is_sequence(row) or cnp.PyArray_CheckExact(row)):
        row = live.frames.plain_row(row)
    cdef Rows rows = dense_rows(1, live.counts.features)
    return rows if read_values(live, row, rows.values) else None


cdef Rows read_rows(LiveModel live, tuple batch):
    """Return rows of Python values that are all of one type, or None to decline them."""
    cdef Rows rows = dense_rows(len(batch), live.counts.features)
    cdef Py_ssize_t i
    for i in range(rows.count):
        if live.texts is None and type(batch[i]) is not type(batch[0]):
            return None
        if not read_values(live, batch[i], rows.values + i * rows.width):
            return None
    return rows


cdef Rows read_batch(LiveModel live, source):
    """Return a small batch in any plain container, or None to decline it."""
    cdef Matrix X
    if live.frames is not None and not is_sequence(source):
        return read_matrix(live, &X) if view_dense(_frame := live.frames.read(source), 2, &X) else None
    if live.frames is not None and is_matrix(live):  # a batch without names gets a warning
        return None
    if is_sequence(source):
        if not 0 < len(source) * (live.counts.features + 1) <= most_values(live):
            return None
        return read_rows(live, tuple(source))  # reading a cell may run code that changes a list
    if view_dense(source, 2, &X) or (_parts := csr_parts(source, &X, False)) is not None:
        return read_matrix(live, &X)
    return None


cdef inline Rows read_matrix(LiveModel live, const Matrix* X):
    """Return a small matrix's rows, or None to decline them."""
    cdef double values = X.stored if live.counts.takes_sparse else <double>X.rows * X.columns
    if X.columns != live.counts.features or (X.rows > 1 and max(values, <double>X.rows) > most_values(live)):
        return None
    return rows_of_matrix(X, live.counts.takes_sparse)
