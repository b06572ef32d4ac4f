# Batches of texts, without the GIL: counted into a new vocabulary, or scored with a fixed one.

import numpy as np

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.unicode cimport PyUnicode_Check
from libc.math cimport log, sqrt
from libc.stdint cimport int32_t, int64_t

from contract cimport Mode, Output, Row, Tables


cdef enum:
    BRIEF_TEXT = 10_000  # characters that are not worth releasing the GIL


@cython.final
@cython.internal
cdef class Texts:
    cdef list strings
    cdef bytearray memory
    cdef Text* views
    cdef Py_ssize_t count

    def __cinit__(self, Analyzer analyzer not None, texts):
        cdef Py_ssize_t i
        self.strings = [analyzer.prepared(text) for text in texts]
        self.count = len(self.strings)
        self.memory = bytearray(self.count * sizeof(Text))
        self.views = <Text*><char*>self.memory
        for i in range(self.count):
            self.views[i] = view_text(self.strings[i])


def other_than_strings(list texts not None):
    """Their positions."""
    cdef Py_ssize_t i
    cdef list others = []
    with cython.critical_section(texts):
        for i in range(len(texts)):
            if not PyUnicode_Check(<object>PyList_GET_ITEM(texts, i)):
                others.append(i)
    return others


def running_lengths(list texts not None, Py_ssize_t extra):
    """The cumulative sum of the strings' lengths, with `extra` added to each."""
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
cdef class TextReader:
    """Scores texts with a linear scorer's tables.

    `columns` is the feature of each node or -1, and None where they are the same. A count becomes 1 if `frequency`
    is "binary" and 1 + its logarithm if "sublinear". Then come `idf`, and a `norm` of 1 or 2 if it is not 0.
    Outside the joint scores, terms are multiplied by `temperature` and added to `offsets`, or to `when_empty`.
    """

    cdef Analyzer analyzer
    cdef Vocabulary vocabulary
    cdef const int32_t[::1] columns
    cdef const double[::1] idf, offsets, when_empty
    cdef bint binary, sublinear, has_columns, has_idf
    cdef int norm
    cdef Py_ssize_t features
    cdef double temperature

    def __cinit__(
        self, Analyzer analyzer not None, Vocabulary vocabulary not None, *, columns, str frequency, idf, int norm,
        double temperature, offsets, when_empty,
    ):
        self.analyzer, self.vocabulary, self.norm, self.temperature = analyzer, vocabulary, norm, temperature
        self.binary, self.sublinear = frequency == "binary", frequency == "sublinear"
        self.has_columns, self.has_idf = columns is not None, idf is not None
        self.offsets, self.when_empty = np.array(offsets, np.float64), np.array(when_empty, np.float64)
        if self.has_columns:
            self.columns = np.array(columns, np.int32)
            require(self.columns.shape[0] == vocabulary.size)
        self.features = int(np.max(self.columns, initial=-1)) + 1 if self.has_columns else vocabulary.size
        if self.has_idf:
            self.idf = idf
            require(self.idf.shape[0] >= self.features)

    cdef int check_fits(self, const Tables* tables) except -1:
        require(self.features <= tables.features)
        return require(self.offsets.shape[0] == self.when_empty.shape[0] == tables.classes)

    cdef inline void weigh(self, Reading* reading, double scale) noexcept nogil:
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
        for i in range(reading.count if self.binary or self.sublinear else 0):
            values[i] = 1 if self.binary or values[i] == 1 else 1 + log(values[i])
        for i in range(reading.count if self.has_idf else 0):
            values[i] *= self.idf[reading.index[i]]
        for i in range(reading.count if self.norm else 0):
            total += values[i] * (values[i] if self.norm == 2 else 1)
        if total > 0:
            scale /= sqrt(total) if self.norm == 2 else total
        for i in range(reading.count if scale != 1 else 0):
            values[i] *= scale

    cdef int score_text(self, const Tables* tables, Text text, const Output* out, Reading* reading) except -1 nogil:
        cdef Scratch scratch
        self.analyzer.read(text, self.vocabulary, False, reading)
        self.weigh(reading, 1 if out.mode == Mode.JOINT else self.temperature)
        cdef Row row = Row(values=reading.values, index=reading.index, length=reading.count, start=tables.bias)
        if out.mode != Mode.JOINT:
            row.start = &self.offsets[0] if reading.count else &self.when_empty[0]
        lay_out_scratch(&scratch, 0, 0, 0, tables.classes, 1)
        kernels.score_entries(tables, &row, out, &scratch.work)
        close_scratch(&scratch)
        return 0

    cdef int score_one(self, const Tables* tables, source, const Output* out) except -1:
        cdef Reading reading
        prepared = self.analyzer.prepared(source)
        cdef Text text = view_text(prepared)
        open_reading(&reading)
        try:
            if text.length < BRIEF_TEXT:
                self.score_text(tables, text, out, &reading)
            else:
                with nogil:
                    self.score_text(tables, text, out, &reading)
        finally:
            close_reading(&reading)
        return 0

    cdef int score_many(self, const Tables* tables, Texts texts, Output out) except -1:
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
