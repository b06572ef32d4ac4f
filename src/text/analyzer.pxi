# Turns one text into the vocabulary's nodes for its tokens and n-grams, with no Python object for any of them.

cimport cython
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from libc.stdint cimport INT32_MAX, int32_t, uint8_t
from libc.string cimport memcpy

from contract cimport add_up_repeats


cdef enum:
    INLINE_BYTES = 2048
    INLINE_ENTRIES = 512

MOST_NGRAM_TOKENS = LONGEST_NGRAM

cdef struct Reading:  # its buffers begin inline, so that a short text needs no allocation
    Py_ssize_t count, room, bytes_room
    Py_ssize_t add_up_at  # follows the text alone, not the room that others left, as it sets the order of a sum
    int32_t* index
    double* values
    int32_t* seen  # 8 * room, for `add_up_repeats`
    uint8_t* bytes
    void* entry_heap
    void* byte_heap
    double inline_entries[6 * INLINE_ENTRIES]
    uint8_t inline_bytes[INLINE_BYTES]


cdef inline void lay_out_entries(Reading* reading, double* memory, Py_ssize_t room) noexcept nogil:
    reading.room, reading.values, reading.index = room, memory, <int32_t*>(memory + room)
    reading.seen = <int32_t*>(memory + 2 * room)


cdef inline void open_reading(Reading* reading) noexcept nogil:
    lay_out_entries(reading, reading.inline_entries, INLINE_ENTRIES)
    reading.bytes, reading.bytes_room = reading.inline_bytes, INLINE_BYTES
    reading.entry_heap = reading.byte_heap = NULL


cdef inline void close_reading(Reading* reading) noexcept nogil:
    if reading.entry_heap or reading.byte_heap:
        PyMem_RawFree(reading.entry_heap)
        PyMem_RawFree(reading.byte_heap)


cdef void* allocate(Py_ssize_t size) except NULL nogil:
    cdef void* memory = PyMem_RawRealloc(NULL, size)
    if not memory:
        out_of_memory()
    return memory


cdef inline void add_up(Reading* reading) noexcept nogil:
    reading.count = add_up_repeats(reading.index, reading.values, reading.count, reading.seen, False)


cdef inline int make_room(Reading* reading, Py_ssize_t more) except -1 nogil:
    """Memory follows a long text's distinct features, not its length."""
    if reading.count + more > reading.add_up_at:
        add_up(reading)
        reading.add_up_at = max(reading.add_up_at, 2 * (reading.count + more))
    if reading.count + more <= reading.room:
        return 0
    cdef const double* values = reading.values
    cdef const int32_t* index = reading.index
    cdef Py_ssize_t room = 4 * max(reading.room, more)
    cdef void* memory = allocate(6 * room * sizeof(double))
    lay_out_entries(reading, <double*>memory, room)
    memcpy(reading.values, values, reading.count * sizeof(double))
    memcpy(reading.index, index, reading.count * sizeof(int32_t))
    PyMem_RawFree(reading.entry_heap)
    reading.entry_heap = memory
    return 0


cdef inline void emit(Reading* reading, int32_t node) noexcept nogil:
    reading.index[reading.count], reading.values[reading.count] = node, 1
    reading.count += node >= 0


@cython.final
cdef class Analyzer:
    """`prepare(text)` lowercases and normalizes what the tokenizer cannot, and `classify(page)` gives 256 classes."""

    cdef Splitting splitting
    cdef int least, most, needs_python
    cdef bint lowercase
    cdef StopWords stop_words
    cdef object prepare, classify

    def __cinit__(self, str splitting, int least, int most, bint lowercase, StopWords stop_words, prepare, classify):
        require(1 <= least <= most <= LONGEST_NGRAM)
        self.splitting = <Splitting>("unicode", "sklearn", "char", "counted").index(splitting)
        self.least, self.most, self.lowercase, self.stop_words = least, most, lowercase, stop_words
        self.prepare, self.classify = prepare, classify
        if self.splitting == Splitting.UNICODE:
            self.needs_python = FOLDS_WITH_CONTEXT if lowercase else MAY_CHANGE
        else:
            self.needs_python = IS_CAPITAL if lowercase else 0

    cdef inline bint splits_as_ascii(self, bint is_ascii) noexcept nogil:
        return is_ascii and self.splitting in (Splitting.UNICODE, Splitting.SKLEARN)

    cdef object prepared(self, text):
        """The string to read, which must outlive the reading."""
        require(isinstance(text, str))
        if PyUnicode_GET_LENGTH(text) > INT32_MAX // 4:
            raise ValueError(f"A text has {len(text):,} characters, past the limit of {INT32_MAX // 4:,}.")
        if self.splits_as_ascii(PyUnicode_IS_ASCII(text)):
            return text
        if self.splitting != Splitting.COUNTED and not self.classes_in(text) & self.needs_python:
            return text
        text = self.prepare(text)
        require(isinstance(text, str) and PyUnicode_GET_LENGTH(text) <= INT32_MAX // 2)
        if self.splitting != Splitting.COUNTED:
            self.classes_in(text)
        return text

    def tokens(self, text):
        """A text's tokens in order, with its stop words."""
        cdef Tokens tokens
        cdef Py_ssize_t i
        prepared = self.prepared(text)
        cdef Text view = view_text(prepared)
        cdef bytearray memory = bytearray(bytes_needed(view))
        open_tokens(&tokens, <uint8_t*><char*>memory)
        found = []
        while tokens.position <= view.length:
            self.split(view, &tokens)
            for i in range(tokens.count):
                found.append(memory[tokens.starts[i]:tokens.ends[i]].decode("utf-8", "surrogatepass"))
        return found

    cdef inline void split(self, Text text, Tokens* tokens) noexcept nogil:
        """Cut the next batch of tokens."""
        if self.splits_as_ascii(text.is_ascii):
            split_ascii(&text, self.splitting == Splitting.SKLEARN, self.lowercase, tokens)
        else:
            split_any(text, self.splitting, self.lowercase, tokens)

    cdef inline int classes_in(self, text) except -1:
        with cython.critical_section(self.classify):  # so that a page is whole before it counts as filled
            return classes_in(view_text(text), self.classify)

    cdef int read(self, Text text, Vocabulary vocabulary, bint adds, Reading* reading) except -1 nogil:
        """Fill `reading` with nodes and their counts. A node may repeat."""
        cdef Tokens tokens
        cdef HeldTokens held
        cdef int32_t words[BATCH_ROOM]
        cdef int32_t grams[BATCH_ROOM + 1]
        cdef int32_t last_grams[LONGEST_NGRAM]  # by order, those that end with the batch before
        cdef Py_ssize_t size = bytes_needed(text), n, i
        cdef int order
        if size > reading.bytes_room:
            PyMem_RawFree(reading.byte_heap)
            reading.byte_heap, reading.bytes_room = NULL, 0
            reading.byte_heap = allocate(size)
            reading.bytes, reading.bytes_room = <uint8_t*>reading.byte_heap, size
        open_tokens(&tokens, reading.bytes)
        reading.count, reading.add_up_at, held.count = 0, 1 << 17, 0
        for order in range(self.most):
            last_grams[order] = -1
        while tokens.position <= text.length:
            self.split(text, &tokens)
            if self.stop_words is not None:
                self.stop_words.drop(&tokens, &held, tokens.position > text.length)
            make_room(reading, self.most * tokens.count)
            n = self.find_words(&tokens, vocabulary, adds, words, reading)
            if self.most > 1:
                memcpy(grams + 1, words, n * sizeof(int32_t))
            for order in range(1, self.most):  # grams[i + 1] has `order` tokens and ends with word i
                grams[0] = last_grams[order]
                last_grams[order] = grams[n]
                if adds:
                    vocabulary.reserve(n, 0)
                for i in range(n):
                    vocabulary.expect(pair_key(grams[i], words[i]))
                for i in range(n - 1, -1, -1):
                    grams[i + 1] = vocabulary.pair(grams[i], words[i], adds)
                for i in range(n if order + 1 >= self.least else 0):
                    emit(reading, grams[i + 1])
        return 0

    cdef inline Py_ssize_t find_words(
        self, Tokens* tokens, Vocabulary vocabulary, bint adds, int32_t* words, Reading* reading
    ) except -1 nogil:
        """The nodes of a batch's tokens. Fetching all entries first overlaps the cache misses."""
        cdef Entry keys[BATCH_ROOM]
        cdef uint64_t homes[BATCH_ROOM]
        cdef Py_ssize_t n = tokens.count, i, start
        if adds and n:
            vocabulary.reserve(n, tokens.ends[n - 1] - tokens.starts[0])
        for i in range(n):
            keys[i] = token_key(tokens.bytes + tokens.starts[i], tokens.ends[i] - tokens.starts[i])
            homes[i] = vocabulary.expect(keys[i])
        for i in range(n):
            start = tokens.starts[i]
            words[i] = vocabulary.token_from(homes[i], keys[i], tokens.bytes + start, tokens.ends[i] - start, adds)
            if self.least == 1 and words[i] >= 0:  # the probe has just branched on the same
                emit(reading, words[i])
        return n
