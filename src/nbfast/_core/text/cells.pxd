cimport numpy as cnp
from libc.stdint cimport int32_t, uint8_t, uint32_t

from nbfast._core.text.vocabulary cimport Vocabulary


cdef enum Group:  # of features, each of which has its own thetas in the corrected model
    SHORTEST, LONGER, PIECES

cdef enum:
    GROUPS = 3
    THETAS = 2 * GROUPS  # on the counts of each group, and then on their errors

cdef struct Cell:  # One feature in one class. A feature has cells only for the classes that it was seen in.
    double count
    float error  # the sum of the class's errors on the feature's texts; only the corrected model uses it
    int32_t label


cdef class CellStore:
    cdef readonly Vocabulary vocabulary
    cdef readonly Py_ssize_t features  # that count, which in a learner are fewer than its nodes
    cdef Py_ssize_t columns  # the length of the arrays below
    cdef const int32_t* column_of_node  # NULL if each node is its own column
    cdef const int32_t[::1] nodes  # of each column, where those two differ
    cdef uint32_t* starts
    cdef int32_t* sizes  # NULL if each column's cells end where the next one's start. -1 marks no feature
    cdef uint8_t* groups
    cdef Cell* cells
    cdef readonly cnp.ndarray weights, totals  # of each class: its texts, and the sum of its counts
    cdef list owners
    cdef tuple arguments  # of its constructor, for a pickle


cdef inline Py_ssize_t size_of(CellStore store, Py_ssize_t column) noexcept nogil:
    """Return how many cells a column has, or -1 if it is no feature."""
    if store.sizes:
        return store.sizes[column]
    return store.starts[column + 1] - store.starts[column]


cdef inline Group group_of(Vocabulary vocabulary, Py_ssize_t node, Py_ssize_t least_tokens) noexcept nogil:
    """Return the group of a node, where the shortest n-grams have so many tokens."""
    if vocabulary.token_counts[node] > least_tokens:
        return LONGER
    return PIECES if vocabulary.is_piece(node) else SHORTEST
