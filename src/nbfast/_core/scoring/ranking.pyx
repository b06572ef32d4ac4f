# Puts an explanation's log-odds in order, the largest magnitude first.

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.string cimport memset

from nbfast._core.views cimport require


def largest_first(list names not None, list amounts not None):
    """Return the amounts by name, the largest in magnitude first. Those of a repeated name are added up."""
    cdef dict found = {}
    cdef list sizes = [-fabs(amount) for amount in amounts]
    require(len(names) == len(sizes))
    for at in sorted(range(len(sizes)), key=sizes.__getitem__):
        found[names[at]] = amounts[at]
    if len(found) == len(sizes):
        return found
    found = dict.fromkeys(names, 0.0)
    for name, amount in zip(names, amounts):
        found[name] += amount
    return largest_first(list(found), list(found.values()))


def largest_in_rows(const double[::1] odds not None, const int64_t[::1] bounds not None, Py_ssize_t k):
    """Return where each row's k log-odds of the largest magnitude stand, (rows, k). Zeros are left out, for -1."""
    require(k > 0 and bounds[0] == 0 and np.diff(bounds).min() >= 0 and bounds[bounds.shape[0] - 1] == odds.shape[0])
    cdef int64_t[:, ::1] places = np.full((bounds.shape[0] - 1, k), -1, np.int64)
    cdef double[::1] sizes = np.empty(k)
    cdef Py_ssize_t row, at, rank
    with nogil:
        for row in range(places.shape[0]):
            memset(&sizes[0], 0, k * sizeof(double))
            for at in range(bounds[row], bounds[row + 1]):
                rank = min(k - 1, at - bounds[row])
                if fabs(odds[at]) > sizes[rank]:
                    while rank and fabs(odds[at]) > sizes[rank - 1]:
                        places[row, rank] = places[row, rank - 1]
                        sizes[rank] = sizes[rank - 1]
                        rank -= 1
                    places[row, rank] = at
                    sizes[rank] = fabs(odds[at])
    return places.base
