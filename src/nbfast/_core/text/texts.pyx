# Batches of texts, which are read without the GIL, and their counting into a new vocabulary.

import numpy as np

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.unicode cimport PyUnicode_Check, PyUnicode_GET_LENGTH
from libc.stdint cimport int32_t, int64_t

from nbfast._core.text.analyzer cimport Analyzer, Reading, add_up, close_reading, open_reading
from nbfast._core.text.pieces cimport add_new_pieces
from nbfast._core.text.tokenizer cimport Text, view_text
from nbfast._core.text.vocabulary cimport Vocabulary
from nbfast._core.views cimport require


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


def index_texts(Analyzer analyzer not None, batches, bint has_pieces):
    """A generator that yields None after each batch of texts, and last a vocabulary and what `index_batch` returns."""
    cdef Vocabulary vocabulary = Vocabulary()
    parts = []
    for batch in batches:
        parts.append(index_batch(analyzer, Texts(analyzer, batch), vocabulary, has_pieces))
        yield None
    yield vocabulary, *[np.concatenate(part) for part in zip(*parts)]


cdef tuple index_batch(Analyzer analyzer, Texts texts, Vocabulary vocabulary, bint has_pieces):
    """Count a batch's features into the vocabulary.

    Return the counts, their nodes, and each text's number of them, with its pieces and without.
    """
    cdef Reading reading
    cdef int64_t[::1] sizes = np.empty(texts.count, np.int64), lengths = np.empty(texts.count, np.int64)
    cdef int32_t[:, ::1] entries = np.empty((2, 64 + texts.characters // 2), np.int32)
    cdef Py_ssize_t used = 0, row, i
    open_reading(&reading)
    try:
        with nogil:
            for row in range(texts.count):
                analyzer.read(texts.views[row], vocabulary, True, False, &reading)
                add_up(&reading)
                lengths[row] = reading.count
                if has_pieces:
                    add_new_pieces(&reading, vocabulary)
                if used + reading.count > entries.shape[1]:
                    with gil:
                        larger = np.empty((2, 4 * (used + reading.count)), np.int32)
                        larger[:, :used] = entries[:, :used]
                        entries = larger
                for i in range(reading.count):
                    entries[0, used + i], entries[1, used + i] = <int32_t>reading.values[i], reading.index[i]
                sizes[row] = reading.count
                used += reading.count
    finally:
        close_reading(&reading)
    counts, nodes = np.array(entries[:, :used])  # a copy, so that the spare room is freed
    return counts, nodes, np.asarray(sizes), np.asarray(lengths)
