# Scores a row under look-ups that may each depend on a second feature; see `Network` in contract.pxd.
#
#   score[c] = bias[c] + the shared terms + temperature * log(the mean over groups of exp(the group's terms))
#
# A group is a set of terms that begins with the term of its own feature. It is left out if that feature is missing.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from contract cimport Family, Network, Row, Tables, Term, Workspace, slot_of
from corrections cimport add_corrections, add_given_terms
from network_rows cimport bin_discriminants, find_codes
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


cdef void sum_network_row(
    const Tables* tables, const double* x, const double* start, const Workspace* work, double* scores
) noexcept nogil:
    """Set `scores` to `start` plus a network's terms."""
    cdef const Network* network = &tables.network
    cdef Py_ssize_t pitch = (tables.classes + LANES - 1) // LANES * LANES, present = 0, _, c
    cdef int32_t* codes = work.index
    cdef int32_t* slots = codes + tables.features + 1
    cdef const Term* terms = network.terms + network.shared
    cdef vec score, best, odds, total
    find_codes(network, tables.features, x, codes)
    sum_terms(tables, network.terms, network.shared, codes, slots, start, scores)
    add_given_terms(&tables.given, x, tables.classes, scores)
    if tables.corrections:
        bin_discriminants(&tables.corrections.discriminants, codes, codes + tables.features)
        add_corrections(tables.corrections, codes, tables.classes, scores)
    cdef double* bests = work.temporary
    cdef double* totals = work.temporary + pitch  # Each is the sum of exp(a group's score - the best so far).
    if network.groups:
        for c in range(pitch):
            bests[c], totals[c] = -INFINITY, 0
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
