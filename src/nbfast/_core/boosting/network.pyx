# Counts pairs of features, and scores rows without their own counts. These loops scatter and gather, and gain
# nothing from vectors. `codes` is (features + 1, rows), and its last feature, which stands for no parent, is all 0.

import numpy as np

cimport cython
from libc.math cimport log
from libc.stdint cimport INT32_MAX, int32_t
from libc.string cimport memset

from contract cimport WIDEST, Term, slot_of
from nbfast._core.views cimport require


cdef int check_codes(const int32_t[:, ::1] codes, sizes, labels, weights, Py_ssize_t classes) except -1:
    """Raise unless the codes, labels and weights fit together and lie in range."""
    require(codes.shape[0] == len(sizes) and codes.shape[1] == len(labels) == len(weights) > 0)
    require(np.min(codes) >= 0 and (np.max(codes, axis=1) <= sizes).all())
    require(0 <= np.min(labels) <= np.max(labels) < classes)
    return 0


@cython.final
cdef class TermLayout:
    """See `Network` in contract.pxd. A parent of -1 is none."""

    def __cinit__(self, sizes, children, parents, Py_ssize_t groups):
        sizes = np.pad(sizes, (0, 1)).astype(np.int64)
        children = np.array(children)
        parents = np.array(parents)
        self.features = len(sizes) - 1
        require(children.shape == parents.shape == (len(children),))
        require(0 < sizes[:self.features].min() <= sizes.max() < INT32_MAX)
        require(0 <= children.min() <= children.max() < self.features)
        require(-1 <= parents.min() <= parents.max() < self.features)
        require(0 <= groups <= self.features and 0 <= len(children) - groups * groups <= self.features)
        lengths = (sizes[children] + 1) * (sizes[parents] + 1)
        require(lengths.sum(dtype=float) < INT32_MAX)
        self.slots = lengths.sum()
        self.sizes = sizes.astype(np.int32)
        parts = children, parents % len(sizes), lengths.cumsum() - lengths, sizes[children] + 1
        self.terms = np.stack(parts, axis=1).astype(np.int32)
        self.network.sizes = &self.sizes[0]
        self.network.terms = <const Term*>&self.terms[0, 0]
        self.network.shared = len(children) - groups * groups
        self.network.groups = groups

    def count_into(
        self, double[:, ::1] counts not None, const int32_t[:, ::1] codes not None, const int32_t[::1] labels not None,
        const double[::1] weights not None, Py_ssize_t first, Py_ssize_t end,
    ):
        """Add the rows to `counts`, (slots, classes), for some of the terms."""
        cdef Py_ssize_t number, row
        cdef Term term
        check_codes(codes, self.sizes, labels, weights, counts.shape[1])
        require(counts.shape[0] == self.slots and 0 <= first <= end <= self.terms.shape[0])
        with nogil:
            for number in range(first, end):
                term = self.network.terms[number]
                for row in range(codes.shape[1]):
                    counts[slot_of(term, codes[term.child, row], codes[term.parent, row]), labels[row]] += weights[row]

    def held_out(
        self, double[:, :, :, ::1] out not None, const int32_t[:, ::1] codes not None,
        const int32_t[::1] labels not None, const double[::1] weights not None, const double[:, ::1] marginals not None,
        const double[:, ::1] logs not None, const double[:, ::1] counts not None, const double[:, ::1] totals not None,
        double back_off, const int32_t[::1] ends not None,
    ):
        """Fill `out`, (row groups, units, classes, WIDEST), with the sum of each unit's terms; they stop at `ends`.

        In a row's own class, P(child | parent) = (count - weight + back_off * marginal) / (total - weight + back_off),
        where `marginals`, (features, rows), is P(child) without the row. Other classes take `logs` as they are.
        """
        cdef Py_ssize_t classes = logs.shape[1], row, unit, number, c, label, slot
        cdef double[::1] sums = np.empty(classes)
        cdef double own, product, chance, weight
        cdef Term term
        check_codes(codes, self.sizes, labels, weights, classes)
        require(np.shape(logs) == np.shape(counts) == np.shape(totals) and logs.shape[0] == self.slots)
        require(np.shape(marginals) == (self.features, codes.shape[1]))
        require(0 <= np.min(ends) <= np.max(ends) <= self.terms.shape[0])
        require(np.shape(out) == ((codes.shape[1] + WIDEST - 1) // WIDEST, ends.shape[0], classes, WIDEST))
        with nogil:
            for unit in range(ends.shape[0]):
                for row in range(codes.shape[1]):
                    label = labels[row]
                    weight = weights[row]
                    own = 0
                    product = 1
                    for c in range(classes):
                        sums[c] = 0
                    for number in range(ends[unit - 1] if unit else 0, ends[unit]):
                        term = self.network.terms[number]
                        if codes[term.child, row] == self.sizes[term.child]:
                            continue
                        slot = slot_of(term, codes[term.child, row], codes[term.parent, row])
                        for c in range(classes):
                            sums[c] += logs[slot, c]
                        chance = marginals[term.child, row]
                        if codes[term.parent, row] != self.sizes[term.parent]:
                            chance = max(counts[slot, label] - weight, 0.0) + back_off * chance
                            chance /= max(totals[slot, label] - weight, 0.0) + back_off
                        product *= chance
                        if product < 1e-200:
                            own += log(product)
                            product = 1
                    sums[label] = own + log(product)
                    for c in range(classes):
                        out[row // WIDEST, unit, c, row % WIDEST] = sums[c]


cdef inline double information(double count) noexcept nogil:
    """Return count * log(count), with 0 for 0."""
    return count * log(count) if count > 0 else 0


def pair_information(
    const int32_t[:, ::1] codes not None, const int32_t[::1] sizes not None, const int32_t[::1] labels not None,
    const double[::1] weights not None, Py_ssize_t classes, Py_ssize_t first, Py_ssize_t end,
):
    """Return the class-conditional mutual information of some features with each before them, times the rows' weight.

    Here `codes` has no last feature of zeros. Rows that miss either value are left out.
    """
    check_codes(codes, sizes, labels, weights, classes)
    require(0 <= first < end <= sizes.shape[0] and (np.max(sizes) + 1.0) ** 2 * classes < INT32_MAX)
    cdef Py_ssize_t widest = np.max(sizes) + 1, a, b, row, c, i, j, pitch
    cdef double[:, ::1] out = np.zeros((end - first, sizes.shape[0]))
    cdef double[::1] counts = np.empty(classes * widest * widest), column_totals = np.empty(widest)
    cdef int32_t[::1] contexts = np.empty(codes.shape[1], np.int32)
    cdef double total, line_total, found, count
    with nogil:
        for a in range(first, end):
            for row in range(codes.shape[1]):
                contexts[row] = labels[row] * (sizes[a] + 1) + codes[a, row]
            for b in range(a):
                pitch = sizes[b] + 1
                found = 0
                memset(&counts[0], 0, classes * (sizes[a] + 1) * pitch * sizeof(double))
                for row in range(codes.shape[1]):
                    counts[contexts[row] * pitch + codes[b, row]] += weights[row]
                for c in range(classes):
                    total = 0
                    memset(&column_totals[0], 0, pitch * sizeof(double))
                    for i in range(sizes[a]):
                        line_total = 0
                        for j in range(sizes[b]):
                            count = counts[(c * (sizes[a] + 1) + i) * pitch + j]
                            found += information(count)
                            line_total += count
                            column_totals[j] += count
                        found -= information(line_total)
                        total += line_total
                    for j in range(sizes[b]):
                        found -= information(column_totals[j])
                    found += information(total)
                out[a - first, b] = found
    return np.asarray(out)
