# Scores rows under look-ups that may each depend on a second feature; see `Network` in contract.pxd.
#
#   score[c] = bias[c] + the shared terms + temperature * log(the mean over groups of exp(the group's terms))
#
# A group is a set of terms that begins with the term of its own feature. It is left out if that feature is missing.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from contract cimport MOST_DERIVED, Corrections, Family, Network, Row, Tables, Term, Workspace, slot_of
from corrections cimport add_corrections, add_given_terms, repair
from network_rows cimport derive_codes, find_codes
from terms cimport row_terms
from vector cimport LANES, vadd, vec, vexp, vfma, vle, vload, vlog, vmax, vmin, vmul, vselect, vset, vstore, vsub

# This file uses nothing from other .pxi files.


cdef inline void sum_terms(
    const Tables* tables, const Term* terms, Py_ssize_t n, const int32_t* codes, int32_t* slots, const double* start,
    double* scores,
) noexcept nogil:
    """Set `scores` to `start` plus the table rows that n terms select for a row's codes. `slots` is scratch."""
    cdef Py_ssize_t i
    for i in range(n):
        slots[i] = slot_of(terms[i], codes[terms[i].child], codes[terms[i].parent])
    cdef Row row = Row(values=NULL, index=slots, length=n, start=start)
    row_terms(Family.LOOKUP, True, tables, &row, scores)


cdef void sum_network_rows(
    const Tables* tables, const double* x, Py_ssize_t rows, const double* start, const Workspace* work, double* scores,
    Py_ssize_t pitch,
) noexcept nogil:
    """Set `pitch` scores for each of a few rows to `start` plus a network's terms.

    Each step of a row waits for the one before. So all the rows take one step before the next, and overlap in the CPU.
    """
    cdef const Network* network = &tables.network
    cdef const Corrections* corrections = tables.corrections
    cdef Py_ssize_t features = tables.features, width = features + MOST_DERIVED, classes = tables.classes, i
    cdef int32_t* codes = work.index
    cdef int32_t* slots = codes + rows * width
    for i in range(rows):
        find_codes(network, features, x + i * features, codes + i * width)
    for i in range(rows):
        sum_terms(tables, network.terms, network.shared, codes + i * width, slots, start, scores + i * pitch)
        add_given_terms(&tables.given, x + i * features, classes, scores + i * pitch)
        if network.groups:
            add_groups(tables, codes + i * width, slots, work, scores + i * pitch)
    if corrections:
        for i in range(rows):
            derive_codes(corrections, features, x + i * features, codes + i * width)
        for i in range(rows):
            add_corrections(corrections, codes + i * width, classes, scores + i * pitch)
            repair(corrections, codes + i * width, classes, tables.bias, scores + i * pitch)


cdef void add_groups(
    const Tables* tables, const int32_t* codes, int32_t* slots, const Workspace* work, double* scores
) noexcept nogil:
    """Add the logarithm of the mean over the groups to a row's scores."""
    cdef const Network* network = &tables.network
    cdef Py_ssize_t pitch = (tables.classes + LANES - 1) // LANES * LANES, present = 0, _, c
    cdef const Term* terms = network.terms + network.shared
    cdef double* bests = work.temporary
    cdef double* totals = work.temporary + pitch  # Each is the sum of exp(a group's score - the best so far).
    cdef vec score, best, odds, total
    for c in range(pitch):
        bests[c] = -INFINITY
        totals[c] = 0
    for _ in range(network.groups):
        if codes[terms.child] != network.sizes[terms.child]:
            present += 1
            sum_terms(tables, terms, network.groups, codes, slots, tables.zero_bias, work.start)
            for c in range(pitch // LANES):
                score, best = vload(work.start + c * LANES), vload(bests + c * LANES)
                odds = vexp(vsub(vmin(score, best), vmax(score, best)))
                vstore(bests + c * LANES, vmax(score, best))
                total = vload(totals + c * LANES)
                vstore(totals + c * LANES, vselect(vle(score, best), vadd(total, odds), vfma(total, odds, vset(1))))
        terms += network.groups
    if present:
        for c in range(pitch // LANES):
            score = vadd(vload(bests + c * LANES), vlog(vmul(vload(totals + c * LANES), vset(1.0 / present))))
            vstore(scores + c * LANES, vfma(score, vset(network.temperature), vload(scores + c * LANES)))
