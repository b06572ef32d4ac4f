# Batches of texts, without the GIL: counted into a new vocabulary, or scored with a fixed one.

import numpy as np

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.unicode cimport PyUnicode_Check, PyUnicode_GET_LENGTH
from libc.math cimport log, sqrt
from libc.stdint cimport int32_t, int64_t

from contract cimport Mode, Output, Row, Tables
from nbfast._core.analyzer cimport Analyzer, Reading, add_up, close_reading, open_reading
from nbfast._core.dispatch cimport kernels
from nbfast._core.scratch cimport Scratch, close_scratch, lay_out_scratch
from nbfast._core.tokenizer cimport Text, view_text
from nbfast._core.views cimport require
from nbfast._core.vocabulary cimport Vocabulary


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
                analyzer.read(texts.views[row], vocabulary, True, &reading)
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
    """Scores texts under a block of tokens, with the linear kernel. _plan/tokens.py describes the block."""

    def __cinit__(self, block):
        frequency, idf, self.norm = block.weighting
        columns = block.known.columns  # the feature of each node or -1, and None where they are the same
        self.analyzer, self.vocabulary = block.tokenization.analyzer, block.known.vocabulary
        require(self.analyzer is not None and self.vocabulary is not None)
        self.binary, self.sublinear = frequency == "binary", frequency == "sublinear"
        self.has_columns, self.has_idf, self.temperature = columns is not None, idf is not None, block.temperature
        self.joint_bias, self.empty_bias = np.array(block.joint_bias, float), np.array(block.empty_bias, float)
        features = self.vocabulary.size
        if self.has_columns:
            self.columns = np.array(columns, np.int32)
            require(self.columns.shape[0] == self.vocabulary.size)
            features = int(np.max(self.columns, initial=-1)) + 1
        if self.has_idf:
            self.idf = idf
            require(self.idf.shape[0] >= features)
        require(features <= len(block.weights))
        require(self.joint_bias.shape[0] == self.empty_bias.shape[0] == block.weights.shape[1])

    cdef void weigh(self, Reading* reading, double scale) noexcept nogil:
        """Turn a text's nodes and counts into features and values, times `scale`."""
        cdef Py_ssize_t kept = 0, i
        cdef double total = 0
        cdef int32_t column
        if self.has_columns:
            for i in range(reading.count):
                column = self.columns[reading.index[i]]
                reading.index[kept], reading.values[kept] = column, reading.values[i]
                kept += column >= 0
            reading.count = kept
        if self.binary or self.sublinear or self.norm:
            add_up(reading)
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

    cdef int score_text(self, const Tables* tables, Text text, const Output* out, Reading* reading) except -1 nogil:
        """Score one text that is already prepared."""
        cdef Scratch scratch
        self.analyzer.read(text, self.vocabulary, False, reading)
        self.weigh(reading, 1 if out.mode == Mode.JOINT else self.temperature)
        cdef Row row = Row(values=reading.values, index=reading.index, length=reading.count, start=tables.bias)
        if out.mode == Mode.JOINT:
            row.start = &self.joint_bias[0]
        elif not reading.count:
            row.start = &self.empty_bias[0]
        lay_out_scratch(&scratch, 0, 0, 0, tables.classes, 1)
        kernels.score_entries(tables, &row, out, &scratch.work)
        close_scratch(&scratch)
        return 0

    cdef int score_one(self, const Tables* tables, source, const Output* out) except -1:
        """Score one Python string."""
        cdef Reading reading
        prepared = self.analyzer.prepared(source)
        cdef Text text = view_text(prepared)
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
        open_reading(&reading)
        try:
            with nogil:
                for row in range(texts.count):
                    self.score_text(tables, texts.views[row], &out, &reading)
                    out.data += out.itemsize * (1 if out.mode == Mode.LABELS else tables.classes)
        finally:
            close_reading(&reading)
        return 0
