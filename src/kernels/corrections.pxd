# Adds a row's correction tables to its scores; see `Corrections` in contract.pxd.
#
# The cells are whole numbers, so their sum is exact in any order.

from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memset

from contract cimport CELL_UNITS, MOST_DEPTH, MOST_TABLES, Corrections, GivenTerms
from network_rows cimport find_row_cells, find_unknown_bits, repair_factor, repair_offset


cdef extern from "cell_sums.h" nogil:
    ctypedef struct cell_sums:
        int32_t lanes[8]

    void add_eight_cells(cell_sums* sums, const int16_t* cells)


cdef inline void add_cells(
    const Corrections* tables, const uint8_t* cells, Py_ssize_t first, Py_ssize_t classes, double* scores, int runs
) noexcept nogil:
    """Add each table's cell for one or two runs of eight classes from the `first` on, as far as there are classes."""
    cdef cell_sums sums[2]
    cdef const int16_t* table = tables.cells + first
    cdef Py_ssize_t step = classes << tables.depth, t, i
    memset(sums, 0, sizeof(sums))
    for t in range(tables.count):
        for i in range(runs):
            add_eight_cells(sums + i, table + cells[t] * classes + 8 * i)
        table += step
    for i in range(min(8 * runs, classes - first)):
        scores[first + i] += <double>sums[i >> 3].lanes[i & 7] / CELL_UNITS


cdef inline void average_unknown_bits(
    const Corrections* tables, const uint8_t* cells, const uint8_t* unknown, Py_ssize_t outputs, double* scores
) noexcept nogil:
    """Replace each cell that has open bits by the mean of all that it might be, weighted by their training rows."""
    cdef int32_t choices[1 << MOST_DEPTH]
    cdef Py_ssize_t first, count, bits, t, i, c
    cdef double total, share
    for t in range(tables.count):
        if not unknown[t]:
            continue
        first, count, total, bits = t << tables.depth, 0, 0, unknown[t]
        while count == 0 or bits != unknown[t]:  # through every subset of the open bits
            choices[count] = <int32_t>(first + (cells[t] & ~unknown[t] | bits))
            total += tables.weights[choices[count]]
            count, bits = count + 1, (bits - 1) & unknown[t]
        total = 1 / (total * CELL_UNITS) if total else 0
        for c in range(outputs):
            scores[c] -= <double>tables.cells[(first + cells[t]) * outputs + c] / CELL_UNITS
        for i in range(count):
            share = tables.weights[choices[i]] * total
            for c in range(outputs):
                scores[c] += share * tables.cells[choices[i] * outputs + c]


cdef inline void add_corrections(
    const Corrections* tables, const int32_t* codes, Py_ssize_t classes, double* scores
) noexcept nogil:
    """Add the tables' cells for a row with these codes. With two classes, they are the second one's alone."""
    cdef uint8_t cells[MOST_TABLES]
    cdef uint8_t unknown[MOST_TABLES]
    cdef const int16_t* table = tables.cells
    cdef Py_ssize_t step = 1 << tables.depth, total = 0, t, i
    cdef bint has_unknown = find_row_cells(tables, codes, cells)
    if classes == 2:
        for t in range(tables.count // 8):
            for i in range(8):
                total += table[cells[8 * t + i]]
                table += step
        for t in range(tables.count & -8, tables.count):
            total += tables.cells[t * step + cells[t]]
        scores[1] += <double>total / CELL_UNITS
    elif classes <= 8:
        add_cells(tables, cells, 0, classes, scores, 1)
    else:
        for i in range((classes + 15) // 16):
            add_cells(tables, cells, 16 * i, classes, scores, 2)
    if has_unknown:
        find_unknown_bits(tables, codes, unknown)
        average_unknown_bits(tables, cells, unknown, 1 if classes == 2 else classes, scores + (classes == 2))


cdef inline void repair(
    const Corrections* tables, const int32_t* codes, Py_ssize_t classes, const double* prior, double* scores
) noexcept nogil:
    """Temper the evidence of a row that lacks an important value which training always had."""
    cdef double factor = repair_factor(tables, codes)
    cdef Py_ssize_t c
    if factor:
        for c in range(classes):
            if prior[c] > -INFINITY:
                scores[c] = prior[c] + factor * (scores[c] - prior[c] + repair_offset(tables, codes, c, classes))


cdef inline void add_given_terms(
    const GivenTerms* given, const double* x, Py_ssize_t classes, double* scores
) noexcept nogil:
    """Add the terms that a row brings with it. NaN adds none."""
    cdef Py_ssize_t i, c
    for i in range(given.count):
        if x[given.firsts[i]] == x[given.firsts[i]]:
            for c in range(classes):
                scores[c] += given.weights[i] * x[given.firsts[i] + c]
