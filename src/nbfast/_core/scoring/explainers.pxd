cimport numpy as cnp
from libc.stdint cimport int32_t

from nbfast._core.scoring.network_odds cimport Pair
from nbfast._core.scoring.term_odds cimport difference


cdef struct Contest:
    Pair pair
    double log_odds, baseline
    int32_t is_impossible  # under every class, so that the prior decides and no feature counts
    int32_t is_ruled_out  # Otherwise, a term that forbids the label shows that every class is impossible.


cdef inline void settle(
    Contest* contest, const double* bias, const double* prior, double unowned, bint is_impossible
) noexcept nogil:
    """Set a contest's baseline."""
    cdef const double* scores = prior if is_impossible else bias
    contest.baseline = difference(scores[contest.pair.label], scores[contest.pair.against])
    contest.baseline += 0 if is_impossible else unowned
    contest.is_impossible = is_impossible


cdef Contest* checked_contests(cnp.ndarray contests, Py_ssize_t rows, Py_ssize_t classes) except NULL
