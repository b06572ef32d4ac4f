# The sparse counts of a text model: for each feature, a cell for each class that it was seen in, in class order.

import numpy as np

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from nbfast._core.arrays cimport doubles
from nbfast._core.views cimport require

cnp.import_array()

CELL = np.dtype([("count", np.float64), ("error", np.float32), ("label", np.int32)])


cdef class CellStore:
    """A view of a model's vocabulary and cells for the compiled loops. It shares their memory, and never changes it."""

    def __init__(self, known, counts, Py_ssize_t least_tokens):
        cdef cnp.ndarray starts = np.ascontiguousarray(counts.starts, np.uint32)
        cdef cnp.ndarray cells = np.ascontiguousarray(counts.cells, CELL)
        cdef cnp.ndarray groups, columns
        require(known.vocabulary is not None)
        self.vocabulary = known.vocabulary
        self.weights = np.array(counts.weights, np.float64)
        groups = groups_of(self.vocabulary, least_tokens)[known.is_feature]
        self.features = self.columns = len(groups)
        require(starts.size == self.columns + 1 and starts[0] == 0 and starts[self.columns] == cells.size)
        require((starts[1:] >= starts[:self.columns]).all() and self.weights.ndim == 1)
        self.starts = <uint32_t*>cnp.PyArray_DATA(starts)
        self.cells = <Cell*>cnp.PyArray_DATA(cells)
        self.groups = <uint8_t*>cnp.PyArray_DATA(groups)
        self.owners = [starts, cells, groups]
        self.arguments = known, counts, least_tokens
        self.totals = class_totals(self.cells, cells.size, self.weights.size)
        if self.columns < self.vocabulary.size:
            columns = np.array(known.columns, np.int32)
            require(columns.size == self.vocabulary.size and columns.max() < self.columns)
            self.column_of_node = <const int32_t*>cnp.PyArray_DATA(columns)
            self.owners.append(columns)
            self.nodes = np.flatnonzero(known.is_feature).astype(np.int32)

    def __reduce__(self):
        return CellStore, self.arguments

    def names(self, const int32_t[::1] columns not None, str separator not None):
        """Return the text of some features, with the separator between an n-gram's tokens."""
        cdef Py_ssize_t i
        cdef list names = []
        for i in range(columns.shape[0]):
            require(0 <= columns[i] < self.columns)
            names.append(self.vocabulary.name(self.nodes[columns[i]] if self.column_of_node else columns[i], separator))
        return names


cdef object groups_of(Vocabulary vocabulary, Py_ssize_t least_tokens):
    """Return the group of each node."""
    cdef uint8_t[::1] groups = np.empty(vocabulary.size, np.uint8)
    cdef Py_ssize_t node
    with nogil:
        for node in range(groups.shape[0]):
            groups[node] = <uint8_t>group_of(vocabulary, node, least_tokens)
    return np.asarray(groups)


cdef cnp.ndarray class_totals(const Cell* cells, Py_ssize_t count, Py_ssize_t classes):
    """Return the sum of each class's counts, after checking that every cell has a class."""
    cdef cnp.ndarray totals = np.zeros(classes)
    cdef double* sums = doubles(totals)
    cdef Py_ssize_t i = 0
    with nogil:
        while i < count and 0 <= cells[i].label < classes:
            sums[cells[i].label] += cells[i].count
            i += 1
    require(i == count)
    return totals


def count_cells(
    const int64_t[::1] bounds not None, const int32_t[::1] columns not None, const double[::1] values,
    const int32_t[::1] labels not None, const double[::1] weights not None, Py_ssize_t features,
):
    """Add up the rows of a CSR matrix by class, and return (starts, cells). Without `values`, each is 1."""
    cdef const int64_t[::1] by_class = np.argsort(labels, kind="stable").astype(np.int64)
    cdef int32_t[:, ::1] state = np.full((features, 2), (0, -1), np.int32)  # each feature's cells, and its last class
    cdef Py_ssize_t rows = labels.shape[0], i, at, row
    cdef int32_t* own
    require(bounds.shape[0] == rows + 1 and weights.shape[0] == rows and bounds[0] == 0 and np.min(labels) >= 0)
    require(np.diff(bounds).min() >= 0 and bounds[rows] == columns.shape[0])
    require(values is None or values.shape[0] == columns.shape[0])
    require(columns.shape[0] == 0 or 0 <= np.min(columns) <= np.max(columns) < features)
    with nogil:
        for i in range(rows):
            row = by_class[i]
            for at in range(bounds[row], bounds[row + 1]):
                own = &state[columns[at], 0]
                own[0] += own[1] != labels[row]
                own[1] = labels[row]
    ends = np.asarray(state)[:, 0].cumsum(dtype=np.int64)
    if features and ends[features - 1] >= 2 ** 31:
        raise ValueError("The texts have more than 2,147,483,647 pairs of a feature and a class.")
    starts = np.append(0, ends).astype(np.uint32)
    cdef cnp.ndarray result = np.zeros(starts[features], CELL)
    cdef Cell* cells = <Cell*>cnp.PyArray_DATA(result)
    cdef bint has_values = values is not None
    np.asarray(state)[:, 0] = starts[:features].astype(np.int32) - 1  # from here on, each feature's last cell
    np.asarray(state)[:, 1] = -1
    with nogil:
        for i in range(rows):
            row = by_class[i]
            for at in range(bounds[row], bounds[row + 1]):
                own = &state[columns[at], 0]
                own[0] += own[1] != labels[row]
                own[1] = cells[own[0]].label = labels[row]
                cells[own[0]].count += weights[row] * values[at] if has_values else weights[row]
    return starts, result
