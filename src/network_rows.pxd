# Finds what a row selects in a network: its codes, and its cell in each correction table. Scores and explanations both
# begin with these. contract.pxd has the structs.

from libc.math cimport fabs, sqrt
from libc.stdint cimport INT64_MIN, int16_t, int32_t, int64_t, uint8_t, uint64_t, uintptr_t
from libc.string cimport memcpy, memset

from contract cimport (
    MOST_DENSE_INPUTS, MOST_DISCRIMINANTS, MOST_TABLES, SEARCHES, Combination, Corrections, Discriminants, Network,
    Search, TestedInput,
)


cdef inline void find_bins(const double* edges, Py_ssize_t pitch, const double* x, int32_t* bins) noexcept nogil:
    """Count the edges below each of SEARCHES numbers, by binary searches without a branch on the numbers."""
    cdef const double* lows[SEARCHES]
    cdef Py_ssize_t step = pitch >> 1, i
    for i in range(SEARCHES):
        lows[i] = edges + i * pitch
    while step:
        for i in range(SEARCHES):
            lows[i] += step & -<Py_ssize_t>(lows[i][step - 1] < x[i])
        step >>= 1
    for i in range(SEARCHES):
        bins[i] = <int32_t>(lows[i] - (edges + i * pitch))


cdef inline void find_codes(
    const Network* network, Py_ssize_t features, const double* x, int32_t* codes
) noexcept nogil:
    """Set each feature's code, and after those a 0 for no parent. NaN or a code out of range is a missing value."""
    cdef const Search* search
    cdef double numbers[SEARCHES]
    cdef int32_t bins[SEARCHES]
    cdef Py_ssize_t j, i
    for j in range((network.binned + SEARCHES - 1) // SEARCHES):
        search = network.searches + j
        for i in range(SEARCHES):
            numbers[i] = x[search.features[i]]
        find_bins(search.edges, search.pitch, numbers, bins)
        for i in range(SEARCHES):
            codes[search.features[i]] = bins[i] if numbers[i] == numbers[i] else network.sizes[search.features[i]]
    for j in range(network.binned, features):
        codes[j] = <int32_t>x[j] if 0 <= x[j] < network.sizes[j] else network.sizes[j]
    codes[features] = 0


cdef inline bint needs_repair(const Corrections* tables, const int32_t* codes, Py_ssize_t repair) noexcept nogil:
    """Return whether a row lacks the feature of one of the repairs."""
    cdef Py_ssize_t feature = tables.repairs.features[repair]
    return codes[feature] == tables.unknown_codes[feature]


cdef inline const int32_t* terms_of(
    const Discriminants* discriminants, const int32_t* codes, Py_ssize_t summed
) noexcept nogil:
    """Return what one of the summed features adds to each discriminant, for a row with these codes."""
    return discriminants.terms + (256 * summed + codes[discriminants.summed[summed]]) * MOST_DISCRIMINANTS


cdef inline void bin_discriminants(const Corrections* tables, Py_ssize_t features, int32_t* codes) noexcept nogil:
    """Set the bin of each discriminant. One important feature that is missing is estimated, and two make it unknown."""
    cdef const Discriminants* discriminants = &tables.discriminants
    cdef const double* stand_ins
    cdef const int32_t* terms
    cdef double sums[MOST_DISCRIMINANTS]
    cdef Py_ssize_t lacking = 0, repair, j, i
    for i in range(MOST_DISCRIMINANTS):
        sums[i] = 0
    for j in range(discriminants.features):
        terms = terms_of(discriminants, codes, j)
        for i in range(MOST_DISCRIMINANTS):
            sums[i] += terms[i]
    for repair in range(tables.repairs.count):
        if needs_repair(tables, codes, repair):
            for j in range(discriminants.features):
                lacking += discriminants.summed[j] == tables.repairs.features[repair]
                terms = terms_of(discriminants, codes, j)
                stand_ins = tables.repairs.stand_ins + (repair * discriminants.features + j) * MOST_DISCRIMINANTS
                for i in range(MOST_DISCRIMINANTS):
                    sums[i] += terms[i] * stand_ins[i]
    find_bins(discriminants.edges, 256, sums, codes + features)
    if lacking > 1:
        memcpy(codes + features, tables.unknown_codes + features, discriminants.count * sizeof(int32_t))


cdef inline Py_ssize_t slot_for(const Combination* combination, int64_t key) noexcept nogil:
    """Return the slot that holds a key's place, or else the empty one where it would go.

    The table's address, which is random, keys the hash.
    """
    cdef uint64_t mixed = (<uint64_t>key + <uint64_t><uintptr_t>combination.slots) * 0x9E3779B97F4A7C15ULL
    cdef Py_ssize_t slot = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15ULL >> combination.shift
    while combination.slots[slot] != combination.count and combination.keys[combination.slots[slot]] != key:
        slot = (slot + 1) & (<uint64_t>-1 >> combination.shift)
    return slot


cdef inline int32_t combination_code(
    const Combination* combination, const int32_t* unknown_codes, const double* x, const int32_t* codes
) noexcept nogil:
    """Return a row's code in a combination. _plan/combinations.py says what the keys are."""
    cdef Py_ssize_t first = combination.first, second = combination.second
    cdef int64_t key = INT64_MIN
    if codes[first] == unknown_codes[first] or (second >= 0 and codes[second] == unknown_codes[second]):
        return combination.count + 1
    if second >= 0:
        key = <int64_t>codes[first] << 32 | codes[second]
    elif x[first] == x[first]:
        if not (fabs(x[first]) <= 2.0 ** 53 and x[first] == <int64_t>x[first]):
            return combination.count
        key = <int64_t>x[first]
    return combination.slots[slot_for(combination, key)]


cdef inline void derive_codes(
    const Corrections* tables, Py_ssize_t features, const double* x, int32_t* codes
) noexcept nogil:
    """Set the codes that follow those of a row's own features."""
    cdef int32_t* combined = codes + features + tables.discriminants.count
    cdef Py_ssize_t i
    if tables.discriminants.count:
        bin_discriminants(tables, features, codes)
    for i in range(tables.combination_count):
        combined[i] = combination_code(tables.combinations + i, tables.unknown_codes, x, codes)


cdef inline bint find_row_cells(const Corrections* tables, const int32_t* codes, uint8_t* cells) noexcept nogil:
    """Set the cell that a row has in each table. Return whether it lacks a value that training always had."""
    cdef const uint64_t* lines[MOST_DENSE_INPUTS + 2]
    cdef const TestedInput* tested
    cdef const uint8_t* line
    cdef const int16_t* numbers
    cdef uint64_t words[8]
    cdef bint has_unknown = False
    cdef Py_ssize_t used = 1, byte, part, j, i
    lines[0] = <const uint64_t*>tables.first_cells
    for j in range(tables.dense_inputs):  # a flag that is off, or a number at its least, costs nothing more
        tested = tables.tested + j
        byte = tested.bytes[codes[tested.source]]
        lines[used] = <const uint64_t*>(tested.bits + byte * tested.tables)
        used += byte != 0
        has_unknown |= codes[tested.source] == tables.unknown_codes[tested.source]
    for part in range((tables.count + 63) // 64):
        for i in range(8):
            words[i] = 0
        for j in range(used):
            for i in range(8):
                words[i] ^= lines[j][8 * part + i]
        memcpy(cells + 64 * part, words, 64)
    for j in range(tables.dense_inputs, tables.tested_inputs):
        tested = tables.tested + j
        byte = tested.bytes[codes[tested.source]]
        has_unknown |= codes[tested.source] == tables.unknown_codes[tested.source]
        if byte:
            line = tested.bits + byte * tested.tables
            numbers = tested.numbers
            for i in range(tested.tables):
                cells[numbers[i]] ^= line[i]
    return has_unknown


cdef inline void find_unknown_bits(const Corrections* tables, const int32_t* codes, uint8_t* unknown) noexcept nogil:
    """Set the bits of each table's cell that a row's unknown values leave open."""
    cdef const TestedInput* tested
    cdef Py_ssize_t j, i
    memset(unknown, 0, MOST_TABLES)
    for j in range(tables.tested_inputs):
        tested = tables.tested + j
        if codes[tested.source] == tables.unknown_codes[tested.source]:
            for i in range(tested.tables):
                unknown[tested.numbers[i]] |= tested.own_bits[i]


cdef inline double repair_factor(const Corrections* tables, const int32_t* codes) noexcept nogil:
    """Return the factor on a row's evidence, or 0 if it needs no repair."""
    cdef double variance = 1
    cdef bint is_any = False
    cdef Py_ssize_t i
    for i in range(tables.repairs.count):
        if needs_repair(tables, codes, i):
            variance += tables.repairs.variances[i]
            is_any = True
    return 1 / sqrt(variance) if is_any else 0


cdef inline double repair_offset(
    const Corrections* tables, const int32_t* codes, Py_ssize_t label, Py_ssize_t classes
) noexcept nogil:
    """Return one class's mean offset over the repairs that a row needs, of which there must be some."""
    cdef double total = 0
    cdef Py_ssize_t count = 0, i
    for i in range(tables.repairs.count):
        if needs_repair(tables, codes, i):
            total += tables.repairs.offsets[i * classes + label]
            count += 1
    return total / count
