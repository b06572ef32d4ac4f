# Lays correction tables out for scoring; see `Corrections` in contract.pxd.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t

from contract cimport (
    MOST_COMBINATIONS, MOST_DENSE_INPUTS, MOST_DEPTH, MOST_DISCRIMINANTS, MOST_TABLES, Combination, Discriminants,
    Repairs, TestedInput,
)
from nbfast._core.arrays cimport hold
from nbfast._core.views cimport require
from network_rows cimport slot_for

cnp.import_array()


@cython.final
cdef class CorrectionLookup:
    """The tables of a `Corrected` block."""

    def __cinit__(self, block, Py_ssize_t classes):
        tables = block.tables
        count, depth = tables.inputs.shape
        require(count <= MOST_TABLES and 0 < depth <= MOST_DEPTH and tables.answers.shape == (count, depth, 256))
        require(tables.cells.shape == (count, 1 << depth, 1 if classes == 2 else classes))
        require(tables.cell_weights.shape == (count, 1 << depth) and len(block.unknown_codes) == block.features)
        self.owners = []
        self.corrections.count = count
        self.corrections.depth = depth
        self.corrections.cells = <const int16_t*>aligned(self, tables.cells, np.int16)
        self.corrections.weights = <const float*>aligned(self, tables.cell_weights, np.float32)
        unknown_codes = np.append(block.unknown_codes, tables.derived_sizes)
        self.corrections.unknown_codes = <const int32_t*>aligned(self, unknown_codes, np.int32)
        lay_out_discriminants(self, tables.discriminants, block.network.sizes)
        lay_out_combinations(self, tables.combinations, block.features)
        lay_out_repairs(self, block.repairs, block.features, classes)
        lay_out_tests(self, tables, np.append(block.network.sizes, tables.derived_sizes))


cdef int lay_out_tests(CorrectionLookup lookup, tables, sizes) except -1:
    """Set the bits that each input's bytes give, for rows whose own and derived features have so many codes."""
    count, depth = tables.inputs.shape
    require(0 <= tables.inputs.min() <= tables.inputs.max() < len(tables.sources) == len(tables.bytes))
    require(0 <= tables.sources.min() <= tables.sources.max() < len(sizes))
    tests = np.bincount(tables.inputs.ravel())
    most_tested = np.argsort(-tests, kind="stable")[:np.count_nonzero(tests)].tolist()
    by_input = np.split(np.argsort(tables.inputs.ravel(), kind="stable"), tests.cumsum())
    # A line for all tables costs as much as a few dozen of them one by one.
    cdef Py_ssize_t dense = min(MOST_DENSE_INPUTS, np.count_nonzero(12 * tests >= count)), j, byte_count
    cdef TestedInput* tested = <TestedInput*>aligned(lookup, np.zeros(len(most_tested) * sizeof(TestedInput)), np.uint8)
    answers = np.ascontiguousarray(tables.answers, bool).view(np.uint8).reshape(-1, 256)
    for j, number in enumerate(most_tested):
        own_tables, levels = np.divmod(by_input[number], depth)
        numbers = np.arange(count + -count % 64) if j < dense else np.unique(own_tables)
        by_code = tables.bytes[number]
        require(by_code.dtype == np.uint8 and by_code.shape == (sizes[tables.sources[number]] + 1,))
        byte_count = 1 + int(by_code.max())
        bits = lines_of(answers[by_input[number]], levels, numbers.searchsorted(own_tables), byte_count, len(numbers))
        tested[j].source = tables.sources[number]
        tested[j].tables = len(numbers)
        tested[j].bytes = <const uint8_t*>aligned(lookup, by_code, np.uint8)
        tested[j].bits = <const uint8_t*>aligned(lookup, bits, np.uint8)
        tested[j].own_bits = tested[j].bits + byte_count * tested[j].tables
        tested[j].numbers = <const int16_t*>aligned(lookup, numbers, np.int16)
    first_cells = tables.answers[:, :, 0] @ (1 << np.arange(depth))
    lookup.corrections.first_cells = <const uint8_t*>aligned(lookup, first_cells, np.uint8)
    lookup.corrections.tested = tested
    lookup.corrections.tested_inputs = len(most_tested)
    lookup.corrections.dense_inputs = dense
    return 0


cdef int lay_out_combinations(CorrectionLookup lookup, given, Py_ssize_t features) except -1:
    """Set the lookup's combinations, each with a hash table that is at most a quarter full."""
    cdef Combination* own = <Combination*>aligned(lookup, np.zeros(len(given) * sizeof(Combination)), np.uint8)
    cdef int32_t place
    require(len(given) <= MOST_COMBINATIONS)
    lookup.corrections.combination_count = len(given)
    lookup.corrections.combinations = own
    for first, second, keys in given:
        require(0 <= first < features and -1 <= second < features and len(keys) < 1 << 28)
        bits = len(keys).bit_length() + 2
        own.first = first
        own.second = second
        own.count = len(keys)
        own.shift = 64 - bits
        own.keys = <const int64_t*>aligned(lookup, keys, np.int64)
        own.slots = <const int32_t*>aligned(lookup, np.broadcast_to(np.int32(own.count), 1 << bits), np.int32)
        with nogil:
            for place in range(own.count):
                (<int32_t*>own.slots)[slot_for(own, own.keys[place])] = place
        own += 1
    return 0


cdef int lay_out_repairs(CorrectionLookup lookup, given, Py_ssize_t features, Py_ssize_t classes) except -1:
    """Set the lookup's repairs, after its discriminants."""
    cdef Repairs* repairs = &lookup.corrections.repairs
    repairs.count = len(given.features)
    require(given.variances.shape == (repairs.count,) and given.offsets.shape == (repairs.count, classes))
    require(((0 <= given.features) & (given.features < features)).all())
    stand_ins = np.zeros((repairs.count, lookup.corrections.discriminants.features, MOST_DISCRIMINANTS))
    if repairs.count:
        stand_ins[:, :, :lookup.corrections.discriminants.count] = given.stand_ins
    repairs.stand_ins = <const double*>aligned(lookup, stand_ins, np.float64)
    repairs.features = <const int32_t*>aligned(lookup, given.features, np.int32)
    repairs.variances = <const double*>aligned(lookup, given.variances, np.float64)
    repairs.offsets = <const double*>aligned(lookup, given.offsets, np.float64)
    return 0


cdef int lay_out_discriminants(CorrectionLookup lookup, given, sizes) except -1:
    """Set the lookup's discriminants, for a network whose features have so many codes."""
    cdef Discriminants* discriminants = &lookup.corrections.discriminants
    require(len(given) <= MOST_DISCRIMINANTS and (given.features >= 0).all() and (sizes[given.features] < 256).all())
    terms = np.zeros((len(given.features), 256, MOST_DISCRIMINANTS))
    edges = np.full((MOST_DISCRIMINANTS, 256), np.inf)
    terms[:, :, :len(given)] = given.terms
    for line, own in zip(edges, given.edges):
        require(len(own) < 256)
        line[:len(own)] = own
    discriminants.count = len(given)
    discriminants.features = len(given.features)
    discriminants.summed = <const int32_t*>aligned(lookup, given.features, np.int32)
    discriminants.terms = <const int32_t*>aligned(lookup, terms, np.int32)
    discriminants.edges = <const double*>aligned(lookup, edges, np.float64)
    return 0


cdef void* aligned(CorrectionLookup lookup, values, dtype) except NULL:
    """Return a copy of some values that begins on a cache line and has one to spare, and keep it alive."""
    cdef cnp.ndarray memory = np.zeros(values.size + 128, dtype)
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(memory), skipped = (-<size_t>cnp.PyArray_DATA(memory) & 63) // size
    memory[skipped:skipped + values.size] = values.ravel()
    return hold(lookup.owners, memory[skipped:], cnp.PyArray_TYPE(memory), (len(memory) - skipped,))


cdef object lines_of(
    const uint8_t[:, ::1] answers, const Py_ssize_t[::1] levels, const Py_ssize_t[::1] places, Py_ssize_t byte_count,
    Py_ssize_t tables,
):
    """Return the bits in which each of an input's bytes differs from byte 0, and in a last line all that it can set."""
    cdef uint8_t[:, ::1] bits = np.zeros((byte_count + 1, tables), np.uint8)
    cdef Py_ssize_t test, byte
    for test in range(answers.shape[0]):
        bits[byte_count, places[test]] |= 1 << levels[test]
        for byte in range(byte_count):
            bits[byte, places[test]] |= (answers[test, byte] ^ answers[test, 0]) << levels[test]
    return np.asarray(bits)
