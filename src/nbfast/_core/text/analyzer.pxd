cimport cython
from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from contract cimport add_up_repeats
from nbfast._core.text.stop_words cimport StopWords
from nbfast._core.text.tokenizer cimport Splitting, Text
from nbfast._core.text.vocabulary cimport Vocabulary, hash_of, pair_key


cdef enum:
    INLINE_BYTES = 2048
    INLINE_ENTRIES = 512
    INLINE_UNKNOWN = 128
    MOST_WORDS = 64  # A text with more distinct tokens has no pieces.

cdef struct Word:
    const uint8_t* bytes
    Py_ssize_t size

cdef struct Reading:  # The entries of one text. Buffers begin inline, so that a short text needs no allocation.
    Py_ssize_t count, room, bytes_room
    Py_ssize_t add_up_at  # follows the text alone, not the room that others left, as it sets the order of a sum
    int32_t* index
    double* values
    int32_t* seen  # 8 * room, for `add_up_repeats`
    uint8_t* bytes
    # The distinct features that the vocabulary lacks, if they are asked for, as a hash set of their 64-bit hashes.
    Py_ssize_t unknown_count, unknown_room
    uint64_t* unknown
    void* unknown_heap
    uint64_t inline_unknown[INLINE_UNKNOWN]
    Py_ssize_t new_word_count
    Word new_words[MOST_WORDS + 1]  # the first of those that are single tokens
    void* entry_heap
    void* byte_heap
    double inline_entries[4 * INLINE_ENTRIES]
    uint8_t inline_bytes[INLINE_BYTES]


cdef inline void lay_out_entries(Reading* reading, double* memory, Py_ssize_t room) noexcept nogil:
    """Point the entries' three arrays into a block of 4 * room doubles, where room is a power of two."""
    reading.room = room
    reading.values = memory
    reading.index = <int32_t*>(memory + room)
    reading.seen = <int32_t*>(memory + 2 * room)


cdef inline void open_reading(Reading* reading) noexcept nogil:
    """Prepare a reading, which can serve many texts. `close_reading` must follow."""
    lay_out_entries(reading, reading.inline_entries, INLINE_ENTRIES)
    reading.bytes = reading.inline_bytes
    reading.bytes_room = INLINE_BYTES
    reading.entry_heap = reading.byte_heap = reading.unknown_heap = NULL


cdef inline void close_reading(Reading* reading) noexcept nogil:
    """Free any memory that the reading took from the heap."""
    if reading.entry_heap or reading.byte_heap or reading.unknown_heap:
        PyMem_RawFree(reading.unknown_heap)
        PyMem_RawFree(reading.entry_heap)
        PyMem_RawFree(reading.byte_heap)


cdef inline void add_up(Reading* reading) noexcept nogil:
    """Join the entries that have the same node."""
    reading.count = add_up_repeats(reading.index, reading.values, reading.count, reading.seen, False)


cdef inline void drop_repeats(Reading* reading) noexcept nogil:
    """Keep the first entry of each node, for a model that only asks whether a text has it.

    Unlike `add_up`, it takes no branch on whether an entry is a repeat.
    """
    cdef int32_t* seen = reading.seen  # each node plus 1
    cdef int32_t* index = reading.index
    cdef Py_ssize_t kept = 0, slot, i
    cdef int32_t node
    cdef int bits = 3
    while (<Py_ssize_t>1 << bits) < min(8 * reading.count, 4 * reading.room):
        bits += 1
    memset(seen, 0, sizeof(int32_t) << bits)
    for i in range(reading.count):
        node = index[i]
        slot = hash_of(pair_key(node, 0)) >> (64 - bits)
        while <int64_t>seen[slot] * (seen[slot] - node - 1):  # neither empty nor the node's, in one test
            slot = (slot + 1) & ((<Py_ssize_t>1 << bits) - 1)
        index[kept] = node
        kept += seen[slot] == 0
        seen[slot] = node + 1
    reading.count = kept


cdef inline void emit(Reading* reading, int32_t node) noexcept nogil:
    """Add an entry for a node, unless it is -1. There must be room."""
    reading.index[reading.count] = node
    reading.values[reading.count] = 1
    reading.count += node >= 0


cdef int make_room(Reading* reading, Py_ssize_t more) except -1 nogil


@cython.final
cdef class Analyzer:
    cdef Splitting splitting
    cdef int least, most, needs_python
    cdef bint lowercase
    cdef StopWords stop_words
    cdef object prepare, classify

    cdef object prepared(self, text)
    cdef int read(
        self, Text text, Vocabulary vocabulary, bint adds, bint counts_unknown, Reading* reading
    ) except -1 nogil
