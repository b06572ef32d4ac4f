# Adds a row's correction tables to its scores; see `Corrections` in contract.pxd.
#
# The cells are whole numbers, so their sum is exact in any order.

from libc.stdint cimport int16_t, int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from contract cimport CELL_UNITS, MOST_DENSE_FEATURES, MOST_DEPTH, MOST_TABLES, Corrections, GivenTerms, TestedFeature


cdef inline void find_row_cells(const Corrections* tables, const int32_t* codes, uint8_t* cells) noexcept nogil:
    """Set the cell that a row has in each table."""
    cdef const uint64_t* lines[MOST_DENSE_FEATURES]
    cdef const TestedFeature* tested
    cdef const uint8_t* line
    cdef const int16_t* numbers
    cdef uint64_t words[8]
    cdef Py_ssize_t dense = tables.dense_features, part, j, i
    for j in range(dense):
        tested = tables.tested + j
        lines[j] = <const uint64_t*>(tested.bits + tested.bytes[codes[tested.feature]] * tested.tables)
    for part in range((tables.count + 63) // 64):
        for i in range(8):
            words[i] = 0
        for j in range(dense):
            for i in range(8):
                words[i] |= lines[j][8 * part + i]
        memcpy(cells + 64 * part, words, 64)
    for j in range(dense, tables.tested_features):
        tested = tables.tested + j
        line, numbers = tested.bits + tested.bytes[codes[tested.feature]] * tested.tables, tested.numbers
        for i in range(tested.tables):
            cells[numbers[i]] |= line[i]


cdef inline void add_cells(
    const Corrections* tables, const uint8_t* cells, Py_ssize_t first, Py_ssize_t classes, double* scores, int lanes
) noexcept nogil:
    """Add each table's cell for up to so many classes from the `first` on. Lanes past the last class are dropped."""
    cdef int32_t sums[16]
    cdef const int16_t* table = tables.cells + first
    cdef const int16_t* cell
    cdef Py_ssize_t step = classes << tables.depth, t, i
    for i in range(lanes):
        sums[i] = 0
    for t in range(tables.count):
        cell = table + t * step + cells[t] * classes
        for i in range(lanes):
            sums[i] += cell[i]
    for i in range(min(lanes, classes - first)):
        scores[first + i] += <double>sums[i] / CELL_UNITS


cdef inline bint find_unknown_bits(const Corrections* tables, const int32_t* codes, uint8_t* unknown) noexcept nogil:
    """Return whether a row lacks a value that training always had. If so, set the bits that this leaves open."""
    cdef const TestedFeature* tested
    cdef bint is_any = False
    cdef Py_ssize_t j, i
    for j in range(tables.tested_features):
        tested = tables.tested + j
        if codes[tested.feature] == tested.unknown_code:
            if not is_any:
                memset(unknown, 0, MOST_TABLES)
            for i in range(tested.tables):
                unknown[tested.numbers[i]] |= tested.own_bits[i]
            is_any = True
    return is_any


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
    find_row_cells(tables, codes, cells)
    if classes == 2:
        for t in range(tables.count // 8):
            for i in range(8):
                total += table[cells[8 * t + i]]
                table += step
        for t in range(tables.count & -8, tables.count):
            total += tables.cells[t * step + cells[t]]
        scores[1] += <double>total / CELL_UNITS
    elif classes <= 8:
        add_cells(tables, cells, 0, classes, scores, 8)
    else:
        for i in range((classes + 15) // 16):
            add_cells(tables, cells, 16 * i, classes, scores, 16)
    if find_unknown_bits(tables, codes, unknown):
        average_unknown_bits(tables, cells, unknown, 1 if classes == 2 else classes, scores + (classes == 2))


cdef inline void add_given_terms(
    const GivenTerms* given, const double* x, Py_ssize_t classes, double* scores
) noexcept nogil:
    """Add the terms that a row brings with it. NaN adds none."""
    cdef Py_ssize_t i, c
    for i in range(given.count):
        if x[given.firsts[i]] == x[given.firsts[i]]:
            for c in range(classes):
                scores[c] += given.weights[i] * x[given.firsts[i] + c]
