# Batches of texts, without the GIL: counted into a new vocabulary, or scored with a fixed one.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.list cimport PyList_GET_ITEM
from cpython.mem cimport PyMem_RawFree
from cpython.unicode cimport PyUnicode_Check, PyUnicode_GET_LENGTH
from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from contract cimport Mode, Output, Row, Tables
from nbfast._core.arrays cimport doubles
from nbfast._core.dispatch cimport kernels
from nbfast._core.families.word_weights cimport Method
from nbfast._core.scratch cimport Scratch, allocate, close_scratch, lay_out_scratch, padded
from nbfast._core.text.analyzer cimport Analyzer, Reading, add_up, close_reading, open_reading
from nbfast._core.text.cells cimport Cell, size_of
from nbfast._core.text.tokenizer cimport Text, view_text
from nbfast._core.text.vocabulary cimport Vocabulary
from nbfast._core.views cimport require

cnp.import_array()


cdef extern from "bits.h" nogil:
    void prefetch(const void* address)

cdef enum:
    SHORT_TEXT = 10_000  # characters that are not worth releasing the GIL


@cython.final
cdef class Texts:
    """A batch of prepared strings, with a view of each that can be read without the GIL."""

    def __cinit__(self, Analyzer analyzer not None, texts):
        cdef Py_ssize_t i
        self.strings = [analyzer.prepared(text) for text in texts]
        self.count = len(self.strings)
        self.memory = bytearray(self.count * sizeof(Text))
        self.views = <Text*><char*>self.memory
        for i in range(self.count):
            self.views[i] = view_text(self.strings[i])
            self.characters += self.views[i].length


def other_than_strings(list texts not None):
    """Return the positions of the items that are no strings."""
    cdef Py_ssize_t i
    cdef list others = []
    with cython.critical_section(texts):
        for i in range(len(texts)):
            if not PyUnicode_Check(<object>PyList_GET_ITEM(texts, i)):
                others.append(i)
    return others


def running_lengths(list texts not None, Py_ssize_t extra):
    """Return the cumulative sum of the strings' lengths, with `extra` added to each."""
    cdef Py_ssize_t i
    cdef int64_t total = 0
    cdef int64_t[::1] out = np.empty(len(texts), np.int64)
    with cython.critical_section(texts):
        require(len(texts) == out.shape[0])
        for i in range(out.shape[0]):
            if PyUnicode_Check(<object>PyList_GET_ITEM(texts, i)):
                total += PyUnicode_GET_LENGTH(<object>PyList_GET_ITEM(texts, i))
            total += extra
            out[i] = total
    return out.base


def index_texts(Analyzer analyzer not None, batches):
    """A generator that yields None after each batch of texts, and last (vocabulary, counts, nodes, row lengths)."""
    cdef Vocabulary vocabulary = Vocabulary()
    parts = []
    for batch in batches:
        parts.append(index_batch(analyzer, Texts(analyzer, batch), vocabulary))
        yield None
    yield vocabulary, *[np.concatenate(part) for part in zip(*parts)]


cdef tuple index_batch(Analyzer analyzer, Texts texts, Vocabulary vocabulary):
    """Count a batch's features into the vocabulary. Return the counts, their nodes, and each text's number of them."""
    cdef Reading reading
    cdef int64_t[::1] lengths = np.empty(texts.count, np.int64)
    cdef int32_t[:, ::1] entries = np.empty((2, 1 << 16), np.int32)
    cdef Py_ssize_t used = 0, row, i
    open_reading(&reading)
    try:
        with nogil:
            for row in range(texts.count):
                analyzer.read(texts.views[row], vocabulary, True, False, &reading)
                add_up(&reading)
                if used + reading.count > entries.shape[1]:
                    with gil:
                        larger = np.empty((2, 4 * (used + reading.count)), np.int32)
                        larger[:, :used] = entries[:, :used]
                        entries = larger
                for i in range(reading.count):
                    entries[0, used + i], entries[1, used + i] = <int32_t>reading.values[i], reading.index[i]
                lengths[row] = reading.count
                used += reading.count
    finally:
        close_reading(&reading)
    return np.asarray(entries)[0, :used], np.asarray(entries)[1, :used], np.asarray(lengths)


@cython.final
cdef class TextScorer:
    """Scores texts under a block of tokens: from its dense table if it has one, and otherwise from its cells."""

    def __cinit__(self, block):
        frequency, idf, self.norm, self.by_length = block.weighting
        self.analyzer = block.tokenization.analyzer
        self.formula = block.formula
        require(self.analyzer is not None and self.formula is not None)
        self.store = self.formula.store
        self.has_table = block.table is not None
        self.has_idf = idf is not None
        self.binary = frequency == "binary"
        self.sublinear = frequency == "sublinear"
        if self.has_idf:
            self.idf = idf
            require(self.idf.shape[0] >= self.store.columns and not self.store.sizes)
        if self.has_table:
            self.table = np.ascontiguousarray(block.table)
            require(np.shape(self.table) == (self.store.columns, self.formula.classes) and not self.store.sizes)
        if not (self.has_table or self.store.sizes):  # the weights of a learner's cells change with every text
            self.work_before_keeping = 1 + self.store.starts[self.store.columns] // 2

    def shortest_ngrams(self, text, str separator not None):
        """Return a text's distinct n-grams of the least length, in the order that they come."""
        cdef Reading reading
        cdef Py_ssize_t node
        prepared = self.analyzer.prepared(text)
        cdef Vocabulary own = Vocabulary(None, None, min(len(prepared), SHORT_TEXT) // 2)
        open_reading(&reading)
        try:
            self.analyzer.read(view_text(prepared), own, True, False, &reading)
        finally:
            close_reading(&reading)
        return [own.name(node, separator) for node in range(own.size) if own.token_counts[node] == self.analyzer.least]

    cdef int expect(self, Py_ssize_t characters) except -1:
        """Note that so much text is coming. Once it is as much work as weighing every cell, do that and keep it."""
        with cython.critical_section(self):
            if self.work_before_keeping <= 0:
                return 0
            self.work_before_keeping -= characters
            if self.work_before_keeping > 0:
                return 0
        cdef const int32_t[::1] columns = np.arange(self.store.columns + 1, dtype=np.int32)
        cdef double[::1] lifts = np.empty(padded(self.store.starts[self.store.columns]))
        cdef double[::1] shared = np.empty(self.store.columns + 1)
        cdef Py_ssize_t column
        with nogil:
            self.formula.take_logs(&columns[0], self.store.columns, &lifts[0])
            for column in range(self.store.columns):
                shared[column] = self.formula.to_lifts(column, &lifts[self.store.starts[column]])
        self.kept_weights = (lifts, shared)
        self.shared = &shared[0]
        self.lifts = &lifts[0]  # last, as other threads go by it
        return 0

    cdef int add_terms(self, const Reading* reading, double* scores) except -1 nogil:
        """Add the terms of a text's entries."""
        cdef Py_ssize_t classes = self.formula.classes, i, c
        if not (self.formula.has_impossible or self.formula.is_reordered):
            return self.add_cells(reading, scores)
        cdef double* terms = <double*>allocate(classes * sizeof(double))
        try:
            if self.formula.has_impossible:  # without smoothing, a missing cell has a weight of -inf
                for i in range(reading.count):
                    self.formula.fill_rows(reading.index + i, 1, terms)
                    for c in range(classes):
                        scores[c] += reading.values[i] * terms[c] if reading.values[i] else 0
            else:
                memset(terms, 0, classes * sizeof(double))
                self.add_cells(reading, terms)
                for c in range(classes):
                    scores[c] += terms[self.formula.own_number(c)]
        finally:
            PyMem_RawFree(terms)
        return 0

    cdef int add_cells(self, const Reading* reading, double* scores) except -1 nogil:
        """Add those terms by the store's numbers. They have the same bits whether or not the lifts are kept."""
        cdef const double* kept = self.lifts
        cdef double* memory = NULL
        cdef double* lifts
        cdef const Cell* cells
        cdef Py_ssize_t classes = self.formula.classes, cell_count = 0, column, size, i, j
        cdef double value, total = 0, shared = 0
        for i in range(reading.count):
            prefetch(self.store.starts + reading.index[i])
        for i in range(reading.count):
            column = reading.index[i]
            size = size_of(self.store, reading.index[i])
            if size < classes or not kept:
                prefetch_bytes(self.store.cells + self.store.starts[column], size * sizeof(Cell))
            if kept:
                prefetch_bytes(kept + self.store.starts[column], size * sizeof(double))
                prefetch(self.shared + column * (self.formula.method == Method.COMPLEMENT))
            cell_count += size
        if not kept:
            lifts = memory = <double*>allocate(padded(cell_count) * sizeof(double))
            self.formula.take_logs(reading.index, reading.count, memory)
        for i in range(reading.count):
            column = reading.index[i]
            value = reading.values[i]
            cells = self.store.cells + self.store.starts[column]
            size = size_of(self.store, column)
            if not kept:
                shared += value * self.formula.to_lifts(column, lifts)
            else:
                lifts = <double*>kept + self.store.starts[column]
                shared += value * self.shared[column] if self.formula.method == Method.COMPLEMENT else 0
            if size == classes:  # as the commonest features are, which then need no labels
                for j in range(size):
                    scores[j] += value * lifts[j]
            else:
                for j in range(size):
                    scores[cells[j].label] += value * lifts[j]
            lifts += size
            total += value
        for j in range(self.formula.classes):
            scores[j] += total * doubles(self.formula.bases)[j] + shared
        PyMem_RawFree(memory)
        return 0

    cdef bint set_odds(self, const Reading* reading, int label, int against, double* odds) except -1 nogil:
        """Set each entry's term in one class less its term in another. Return whether the first class is possible."""
        cdef double* memory = <double*>allocate(self.formula.classes * sizeof(double))
        cdef const double* weights = memory
        cdef bint is_possible = True
        cdef Py_ssize_t i
        for i in range(reading.count):
            if self.has_table:
                weights = &self.table[reading.index[i], 0]
            else:
                self.formula.fill_rows(reading.index + i, 1, memory)
            odds[i] = 0
            if reading.values[i] and weights[label] != weights[against]:
                odds[i] = reading.values[i] * (weights[label] - weights[against])
            is_possible &= weights[label] != -INFINITY or not reading.values[i]
        PyMem_RawFree(memory)
        return is_possible

    cdef void weigh(self, Reading* reading, double scale) noexcept nogil:
        """Turn a text's nodes and counts into columns and values, times `scale`."""
        cdef const int32_t* column_of_node = self.store.column_of_node
        cdef Py_ssize_t kept = 0, i
        cdef double total = 0
        cdef int32_t column
        if self.binary or self.sublinear or self.norm:
            add_up(reading)
        if self.by_length:
            scale /= sqrt(<double>max(1, reading.count + reading.unknown_count))
        if column_of_node or self.store.sizes:
            for i in range(reading.count):
                column = column_of_node[reading.index[i]] if column_of_node else reading.index[i]
                reading.index[kept] = column
                reading.values[kept] = reading.values[i]
                kept += column >= 0 and size_of(self.store, column) >= 0
            reading.count = kept
        cdef double* values = reading.values
        if self.binary or self.sublinear:
            for i in range(reading.count):
                values[i] = 1 if self.binary or values[i] == 1 else 1 + log(values[i])
        if self.has_idf:
            for i in range(reading.count):
                values[i] *= self.idf[reading.index[i]]
        if self.norm:
            for i in range(reading.count):
                total += values[i] * (values[i] if self.norm == 2 else 1)
        if total > 0:
            scale /= sqrt(total) if self.norm == 2 else total
        if scale != 1:
            for i in range(reading.count):
                values[i] *= scale

    cdef int set_terms(self, Text text, double* terms) except -1 nogil:
        """Set the term of a prepared text in each class. The block must have no dense table."""
        cdef Reading reading
        memset(terms, 0, self.formula.classes * sizeof(double))
        open_reading(&reading)
        try:
            self.analyzer.read(text, self.store.vocabulary, False, self.by_length, &reading)
            self.weigh(&reading, 1)
            self.add_terms(&reading, terms)
        finally:
            close_reading(&reading)
        return 0

    cdef int score_text(self, const Tables* tables, Text text, const Output* out, Reading* reading) except -1 nogil:
        """Score one text that is already prepared."""
        cdef Scratch scratch
        self.analyzer.read(text, self.store.vocabulary, False, self.by_length, reading)
        self.weigh(reading, 1 if out.mode == Mode.JOINT else self.formula.temperature)
        cdef Row row = Row(values=reading.values, index=reading.index, length=reading.count, start=NULL)
        if out.mode == Mode.JOINT:
            row.start = doubles(self.formula.joint_bias)
        else:
            row.start = doubles(self.formula.bias) if reading.count else doubles(self.formula.empty_bias)
        lay_out_scratch(&scratch, 0, 0, 0, tables.classes, 1)
        try:
            if not self.has_table:  # the kernel then only turns the scores into the result
                memcpy(scratch.work.start, row.start, tables.classes * sizeof(double))
                self.add_terms(reading, scratch.work.start)
                row.start = scratch.work.start
                row.length = 0
            kernels.score_entries(tables, &row, out, &scratch.work)
        finally:
            close_scratch(&scratch)
        return 0

    cdef int score_one(self, const Tables* tables, source, const Output* out) except -1:
        """Score one Python string."""
        cdef Reading reading
        prepared = self.analyzer.prepared(source)
        cdef Text text = view_text(prepared)
        self.expect(text.length)
        open_reading(&reading)
        try:
            if text.length < SHORT_TEXT:
                self.score_text(tables, text, out, &reading)
            else:
                with nogil:
                    self.score_text(tables, text, out, &reading)
        finally:
            close_reading(&reading)
        return 0

    cdef int score_many(self, const Tables* tables, Texts texts, Output out) except -1:
        """Score a batch, without the GIL."""
        cdef Reading reading
        cdef Py_ssize_t row
        self.expect(texts.characters)
        open_reading(&reading)
        try:
            with nogil:
                for row in range(texts.count):
                    self.score_text(tables, texts.views[row], &out, &reading)
                    out.data += out.itemsize * (1 if out.mode == Mode.LABELS else tables.classes)
        finally:
            close_reading(&reading)
        return 0


cdef inline void prefetch_bytes(const void* start, Py_ssize_t size) noexcept nogil:
    """Fetch the cache lines of a short span. The CPU follows a longer one by itself."""
    cdef Py_ssize_t at = 0
    while at < min(size, 512):
        prefetch(<const char*>start + at)
        at += 64
    prefetch(<const char*>start + size - 1)
