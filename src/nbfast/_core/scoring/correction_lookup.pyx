# Lays correction tables out for scoring; see `Corrections` in contract.pxd.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport int16_t, int32_t, uint8_t

from contract cimport MOST_DENSE_FEATURES, MOST_DEPTH, MOST_DISCRIMINANTS, MOST_TABLES, Discriminants, TestedFeature
from nbfast._core.arrays cimport hold
from nbfast._core.views cimport require

cnp.import_array()


@cython.final
cdef class CorrectionLookup:
    """The tables of a `Corrected` block."""

    def __cinit__(self, block, Py_ssize_t classes):
        tables = block.tables
        sizes = np.append(block.network.sizes, block.tables.discriminants.sizes)
        count, depth = tables.features.shape
        require(count <= MOST_TABLES and 0 < depth <= MOST_DEPTH and tables.answers.shape == (count, depth, 256))
        require(tables.cells.shape == (count, 1 << depth, 1 if classes == 2 else classes))
        require(tables.cell_weights.shape == (count, 1 << depth) and len(tables.bytes) == np.sum(sizes) + len(sizes))
        require(0 <= tables.features.min() <= tables.features.max() < len(sizes))
        self.owners = []
        lay_out_discriminants(self, tables.discriminants, block.network.sizes)
        cdef const uint8_t* all_bytes = <const uint8_t*>aligned(self, tables.bytes, np.uint8)
        starts = np.cumsum(sizes + 1) - sizes - 1
        tests = np.bincount(tables.features.ravel())
        most_tested = np.argsort(-tests, kind="stable")[:np.count_nonzero(tests)].tolist()
        by_feature = np.split(np.argsort(tables.features.ravel(), kind="stable"), tests.cumsum())
        # A line for all tables costs as much as a few dozen of them one by one.
        cdef Py_ssize_t dense = min(MOST_DENSE_FEATURES, np.count_nonzero(12 * tests >= count)), j, feature
        memory = np.zeros(len(most_tested) * sizeof(TestedFeature))
        cdef TestedFeature* tested = <TestedFeature*>aligned(self, memory, np.uint8)
        answers = np.ascontiguousarray(tables.answers, bool).view(np.uint8).reshape(-1, 256)
        for j, feature in enumerate(most_tested):
            own_tables, levels = np.divmod(by_feature[feature], depth)
            numbers = np.arange(count + -count % 64) if j < dense else np.unique(own_tables)
            byte_count = 1 + int(tables.bytes[starts[feature]:starts[feature] + sizes[feature] + 1].max())
            places = numbers.searchsorted(own_tables)
            bits = lines_of(answers[by_feature[feature]], levels, places, byte_count, len(numbers))
            tested[j].feature = feature
            tested[j].tables = len(numbers)
            tested[j].unknown_code = -1 if feature >= block.features or block.knows_gaps[feature] else sizes[feature]
            tested[j].bytes = all_bytes + <Py_ssize_t>starts[feature]
            tested[j].bits = <const uint8_t*>aligned(self, bits, np.uint8)
            tested[j].own_bits = tested[j].bits + <Py_ssize_t>byte_count * tested[j].tables
            tested[j].numbers = <const int16_t*>aligned(self, numbers, np.int16)
        self.corrections.count = count
        self.corrections.depth = depth
        self.corrections.tested = tested
        self.corrections.tested_features = len(most_tested)
        self.corrections.dense_features = dense
        self.corrections.cells = <const int16_t*>aligned(self, tables.cells, np.int16)
        self.corrections.weights = <const float*>aligned(self, tables.cell_weights, np.float32)


cdef int lay_out_discriminants(CorrectionLookup lookup, given, sizes) except -1:
    """Set the lookup's discriminants, for a network whose features have so many codes."""
    cdef Discriminants* discriminants = &lookup.corrections.discriminants
    require(len(given) <= MOST_DISCRIMINANTS and (given.features >= 0).all() and (sizes[given.features] < 256).all())
    terms = np.zeros((len(given.features), 256, MOST_DISCRIMINANTS))
    edges = np.full((len(given), 255), np.inf)
    terms[:, :, :len(given)] = given.terms
    for line, own in zip(edges, given.edges):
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
    """Return the bits that each of a feature's bytes sets in each table's cell, and in a last line all that it can."""
    cdef uint8_t[:, ::1] bits = np.zeros((byte_count + 1, tables), np.uint8)
    cdef Py_ssize_t test, byte
    for test in range(answers.shape[0]):
        bits[byte_count, places[test]] |= 1 << levels[test]
        for byte in range(byte_count):
            bits[byte, places[test]] |= answers[test, byte] << levels[test]
    return np.asarray(bits)
