# Scores texts under a block of tokens, without the GIL.
#
# A reading's entries are first nodes, and then columns. Past either come the rows of the *folded* words, which hold a
# word's own weights and those of its pieces together.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_RawFree
from libc.math cimport log, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from contract cimport Mode, Output, Row, Tables
from nbfast._core.arrays cimport doubles
from nbfast._core.dispatch cimport kernels
from nbfast._core.scratch cimport Scratch, allocate, close_scratch, lay_out_scratch
from nbfast._core.text.analyzer cimport Reading, Word, add_up, close_reading, drop_repeats, emit, open_reading
from nbfast._core.text.cells cimport size_of
from nbfast._core.text.lifts cimport KeptLifts, Lifts, add_lifts, lay_out
from nbfast._core.text.pieces cimport (
    PIECE, SHORT_PIECE, Words, emit_all_pieces, emit_pieces, list_words, word_at, word_of_node,
)
from nbfast._core.text.texts cimport Texts
from nbfast._core.text.tokenizer cimport Text, view_text
from nbfast._core.text.vocabulary cimport Vocabulary
from nbfast._core.views cimport require

cnp.import_array()

cdef enum:
    SHORT_TEXT = 10_000  # characters that are not worth releasing the GIL


@cython.final
cdef class TextScorer:
    """Scores texts under a block of tokens: from its dense table if it has one, and otherwise from its cells."""

    def __cinit__(self, block):
        frequency, idf, self.norm, self.by_length, self.has_pieces = block.weighting
        self.analyzer = block.tokenization.analyzer
        self.formula = block.formula
        require(self.analyzer is not None and self.formula is not None)
        self.store = self.formula.store
        self.is_dense = block.is_dense
        self.has_folded = len(block.folded) > 0
        self.has_idf = idf is not None
        self.binary = frequency == "binary"
        self.sublinear = frequency == "sublinear"
        if self.has_idf:
            self.idf = idf
            require(self.idf.shape[0] >= self.store.columns and not self.store.sizes)
        require(not self.has_pieces or (self.binary and self.by_length and not self.has_idf))
        if block.table is not None:
            self.table = np.ascontiguousarray(block.table)
        if self.is_dense or self.has_folded:
            shape = self.is_dense * self.store.columns + len(block.folded), self.formula.classes
            require(np.shape(block.table) == shape and not self.store.sizes)
        if self.has_folded:
            require(self.has_pieces)
            folded_rows = np.full(self.store.vocabulary.size, -1, np.int32)
            folded_rows[block.folded] = range(len(block.folded))
            self.folded_rows = folded_rows
        if not (self.is_dense or self.store.sizes):  # the weights of a learner's cells change with every text
            self.work_before_keeping = 1 + self.store.starts[self.store.columns] // 2

    def fold_into(self, double[:, ::1] rows not None, const int32_t[::1] words not None):
        """Add to a row for each of a fixed model's given tokens its own weights and those of its pieces."""
        cdef Vocabulary vocabulary = self.store.vocabulary
        cdef Reading reading
        cdef Py_ssize_t i, j, c
        require(rows.shape[0] == words.shape[0] and rows.shape[1] == self.formula.classes and not self.store.sizes)
        for i in range(words.shape[0]):
            require(0 <= words[i] < vocabulary.size and vocabulary.token_counts[words[i]] == 1)
        open_reading(&reading)
        try:
            with nogil:
                for i in range(words.shape[0]):
                    reading.count = 0
                    emit(&reading, words[i])
                    emit_pieces(&reading, vocabulary, word_of_node(vocabulary, words[i]), PIECE, False)
                    self.weigh(&reading, 1)
                    if not self.is_dense:
                        self.add_terms(&reading, &rows[i, 0])
                        continue
                    for j in range(reading.count):
                        for c in range(rows.shape[1]):
                            rows[i, c] += self.table[reading.index[j], c]
        finally:
            close_reading(&reading)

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
        cdef KeptLifts kept = KeptLifts(self.formula)
        self.kept_lifts = kept
        self.lifts = &kept.lifts  # last, as other threads go by it
        return 0

    cdef int read(self, Text text, Reading* reading, double scale) except -1 nogil:
        """Set a reading to a prepared text's columns and their values, times `scale`."""
        scale *= self.read_nodes(text, reading)
        if self.has_pieces:
            self.add_pieces(reading)
        self.weigh(reading, scale)
        return 0

    cdef double read_nodes(self, Text text, Reading* reading) except -1 nogil:
        """Set a reading to a prepared text's tokens and n-grams. Return the factor that its length asks for."""
        self.analyzer.read(text, self.store.vocabulary, False, self.by_length, reading)
        if self.binary:
            drop_repeats(reading)
        elif self.sublinear or self.norm:
            add_up(reading)
        return 1 / sqrt(<double>max(1, reading.count + reading.unknown_count)) if self.by_length else 1

    cdef int add_pieces(self, Reading* reading) except -1 nogil:
        """Add the pieces of a reading's words. A folded word's entry moves to its row instead."""
        cdef Words words
        cdef Word word
        cdef int32_t row
        cdef Py_ssize_t i
        list_words(reading, self.store.vocabulary, &words)
        for i in range(words.count):
            row = self.folded_rows[words.nodes[i]] if self.has_folded and i < words.known else -1
            if row < 0:
                emit_all_pieces(reading, self.store.vocabulary, &words, i, False)
                continue
            reading.index[words.entries[i]] = <int32_t>self.store.vocabulary.size + row
            if words.are_few:
                word = word_at(reading, self.store.vocabulary, &words, i)
                emit_pieces(reading, self.store.vocabulary, word, SHORT_PIECE, False)
        return 0

    cdef int add_terms(self, Reading* reading, double* scores) except -1 nogil:
        """Add the terms of a text's entries from the cells. It uses up the reading."""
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

    cdef int add_cells(self, Reading* reading, double* scores) except -1 nogil:
        """Add those terms by the store's numbers."""
        cdef Py_ssize_t classes = self.formula.classes, count = 0, i, c
        cdef const Lifts* lifts = self.lifts
        cdef const double* row
        cdef void* memory = NULL
        cdef double total = 0
        cdef Lifts own
        for i in range(reading.count):
            if self.has_folded and reading.index[i] >= self.store.columns:
                row = &self.table[reading.index[i] - self.store.columns, 0]
                for c in range(classes):
                    scores[c] += reading.values[i] * row[c]
            else:
                reading.index[count] = reading.index[i]
                reading.values[count] = reading.values[i]
                total += reading.values[i]
                count += 1
        if not lifts:
            memory = lay_out(self.formula, reading.index, count, &own)
            lifts = &own
            for i in range(count):
                reading.index[i] = <int32_t>i
        cdef double shared = add_lifts(lifts, classes, reading.index, reading.values, count, reading.seen, scores)
        for c in range(classes):
            scores[c] += total * doubles(self.formula.bases)[c] + shared
        PyMem_RawFree(memory)
        return 0

    cdef void weigh(self, Reading* reading, double scale) noexcept nogil:
        """Turn a text's nodes and counts into columns and values, times `scale`."""
        cdef const int32_t* column_of_node = self.store.column_of_node
        cdef Py_ssize_t kept = 0, i
        cdef double total = 0
        cdef int32_t nodes = <int32_t>self.store.vocabulary.size, column
        if column_of_node or self.store.sizes:
            for i in range(reading.count):
                column = reading.index[i]
                if column >= nodes:
                    column += <int32_t>self.store.columns - nodes
                elif column_of_node:
                    column = column_of_node[column]
                reading.index[kept] = column
                reading.values[kept] = reading.values[i]
                kept += column >= 0 if column_of_node else size_of(self.store, column) >= 0
            reading.count = kept
        cdef double* values = reading.values
        if self.binary:
            for i in range(reading.count):
                values[i] = 1
        if self.sublinear:
            for i in range(reading.count):
                values[i] = 1 if values[i] == 1 else 1 + log(values[i])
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
        """Set the term of a prepared text in each class. The block must not be dense."""
        cdef Reading reading
        memset(terms, 0, self.formula.classes * sizeof(double))
        open_reading(&reading)
        try:
            self.read(text, &reading, 1)
            self.add_terms(&reading, terms)
        finally:
            close_reading(&reading)
        return 0

    cdef int score_text(self, const Tables* tables, Text text, const Output* out, Reading* reading) except -1 nogil:
        """Score one text that is already prepared."""
        cdef Scratch scratch
        self.read(text, reading, 1 if out.mode == Mode.JOINT else self.formula.temperature)
        cdef Row row = Row(values=reading.values, index=reading.index, length=reading.count, start=NULL)
        if out.mode == Mode.JOINT:
            row.start = doubles(self.formula.joint_bias)
        else:
            row.start = doubles(self.formula.bias) if reading.count else doubles(self.formula.empty_bias)
        lay_out_scratch(&scratch, 0, 0, 0, tables.classes, 1)
        try:
            if not self.is_dense:  # the kernel then only turns the scores into the result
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
