cimport cython
from libc.stdint cimport int32_t, uint8_t

from contract cimport MOST_DERIVED, Tables
from nbfast._core.scoring.network_odds cimport Pair, TableMeans


cdef struct Part:  # one block of a plan
    Tables tables
    TableMeans table_means  # of any correction tables
    const int32_t* unknown_codes  # of a network: the code that each feature has no term for, or -1

cdef struct Account:  # The log-odds of one row. Each array has room for the features, and for SPARE more.
    Pair pair
    double* odds
    uint8_t* is_read  # The feature has a term. Otherwise it is missing or unknown, and its log-odds are 0.
    double unowned  # the log-odds that belong to no feature
    bint is_impossible  # under the label
    int32_t* codes  # scratch
    double* scores  # scratch

cdef enum:
    SPARE = MOST_DERIVED


@cython.final
cdef class TermOdds:
    cdef Part* parts
    cdef Py_ssize_t part_count, features, classes
    cdef const double[::1] bias, prior
    cdef list block_tables, owners

    cdef int refresh(self) except -1
    cdef void fill(self, const double* x, Account* account) noexcept nogil


cdef inline double difference(double ours, double theirs) noexcept nogil:
    """Return ours - theirs, where equal infinities cancel."""
    return 0 if ours == theirs else ours - theirs
