# Drops stop words from a text's tokens. A stop word may be a phrase of several tokens, as "don't" is.

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memmove

from nbfast._core.text.tokenizer cimport LONGEST_NGRAM, Tokens
from nbfast._core.text.vocabulary cimport Vocabulary, token_key
from nbfast._core.views cimport require


@cython.final
cdef class StopWords:
    """`is_stop` marks the vocabulary's nodes that are stop words. The others are only parts of phrases."""

    def __cinit__(self, Vocabulary vocabulary not None, is_stop):
        self.vocabulary = vocabulary
        self.is_stop = np.array(is_stop, np.uint8)
        self.longest = vocabulary.orders().max(initial=1)
        require(self.is_stop.shape[0] == vocabulary.size and self.longest <= LONGEST_NGRAM)

    cdef void drop(self, Tokens* tokens, HeldTokens* held, bint is_last) noexcept nogil:
        """Remove the stop words from a batch in place. Where phrases overlap, the first and then the longest wins."""
        cdef Py_ssize_t count = held.count + tokens.count, kept = 0, i = 0, length
        cdef Py_ssize_t undecided = 0 if is_last else self.longest - 1
        prepend(tokens.starts, tokens.count, held.starts, held.count)
        prepend(tokens.ends, tokens.count, held.ends, held.count)
        while i < count - undecided:
            length = self.phrase_length(tokens, i, count)
            tokens.starts[kept] = tokens.starts[i]
            tokens.ends[kept] = tokens.ends[i]
            kept += length == 0
            i += max(length, 1)
        tokens.count = kept
        held.count = count - i
        memcpy(held.starts, tokens.starts + i, held.count * sizeof(Py_ssize_t))
        memcpy(held.ends, tokens.ends + i, held.count * sizeof(Py_ssize_t))

    cdef Py_ssize_t phrase_length(self, const Tokens* tokens, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        """Return the number of tokens in the longest stop word that begins at `first`, or 0."""
        cdef Py_ssize_t length = 0, i, size
        cdef int32_t node = -1, token
        cdef const uint8_t* start
        for i in range(first, min(end, first + self.longest)):
            start = tokens.bytes + tokens.starts[i]
            size = tokens.ends[i] - tokens.starts[i]
            token = self.vocabulary.token(token_key(start, size), start, size, False)
            node = token if i == first else self.vocabulary.pair(node, token, False)
            if node < 0:
                break
            if self.is_stop[node]:
                length = i + 1 - first
        return length


cdef inline void prepend(Py_ssize_t* items, Py_ssize_t count, const Py_ssize_t* more, Py_ssize_t added) noexcept nogil:
    """Put more items before those of an array that has room for them."""
    memmove(items + added, items, count * sizeof(Py_ssize_t))
    memcpy(items, more, added * sizeof(Py_ssize_t))
