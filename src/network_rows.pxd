# Finds what a row selects in a network: its codes, and its cell in each correction table. Scores and explanations both
# begin with these. contract.pxd has the structs.

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from contract cimport (
    MOST_DENSE_FEATURES, MOST_DISCRIMINANTS, MOST_TABLES, Corrections, Discriminants, Network, TestedFeature,
)


cdef inline int32_t find_bin(const double* edges, Py_ssize_t n, double x) noexcept nogil:
    """Return how many of n sorted edges lie below x, by a binary search without a branch on x."""
    cdef Py_ssize_t low = 0, half
    while n > 1:
        half = n // 2
        low += half if edges[low + half - 1] < x else 0
        n -= half
    return <int32_t>(low + (n == 1 and edges[low] < x))


cdef inline void find_codes(
    const Network* network, Py_ssize_t features, const double* x, int32_t* codes
) noexcept nogil:
    """Set each feature's code, and after those a 0 for no parent. NaN or a code out of range is a missing value."""
    cdef const double* edges = network.edges
    cdef Py_ssize_t j
    for j in range(features):
        if j < network.binned:
            codes[j] = find_bin(edges, network.sizes[j] - 1, x[j]) if x[j] == x[j] else network.sizes[j]
            edges += network.sizes[j] - 1
        else:
            codes[j] = <int32_t>x[j] if 0 <= x[j] < network.sizes[j] else network.sizes[j]
    codes[features] = 0


cdef inline void bin_discriminants(
    const Discriminants* discriminants, const int32_t* codes, int32_t* bins
) noexcept nogil:
    """Set the bin of each discriminant, for a row with these codes."""
    cdef int64_t sums[MOST_DISCRIMINANTS]
    cdef const int32_t* terms
    cdef Py_ssize_t j, i
    for i in range(MOST_DISCRIMINANTS):
        sums[i] = 0
    for j in range(discriminants.features):
        terms = discriminants.terms + (256 * j + codes[discriminants.summed[j]]) * MOST_DISCRIMINANTS
        for i in range(MOST_DISCRIMINANTS):
            sums[i] += terms[i]
    for i in range(discriminants.count):
        bins[i] = find_bin(discriminants.edges + 255 * i, 255, sums[i])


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
