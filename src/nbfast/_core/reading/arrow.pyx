# Opens Arrow streams, and numbers the strings of a column in place.

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from nbfast._core.text.vocabulary cimport SHORT, SLACK, Vocabulary, token_key
from nbfast._core.views cimport require


cdef enum:
    RECENT_WORDS = 4
    RECENT_BITS = 9

cdef struct Recent:  # a short string that was met before; most columns have few, and then need no full look-up
    uint64_t words[RECENT_WORDS]
    int32_t size, code  # plus 1, as 0 is an empty entry

cdef dict STRING_LAYOUTS = {b"u": OFFSETS, b"U": WIDE_OFFSETS, b"vu": VIEWS}
cdef uint8_t ones_then_zeros[16 * RECENT_WORDS]
memset(ones_then_zeros, 255, 8 * RECENT_WORDS)


@cython.final
cdef class ArrowStream:
    """`ArrowStream(capsule)` takes what `__arrow_c_stream__` returns, and releases all that it fetches."""

    def __cinit__(self, capsule):
        self.capsule = capsule
        self.stream = <ArrowArrayStream*>PyCapsule_GetPointer(capsule, "arrow_array_stream")
        require(self.stream.get_schema(self.stream, &self.schema) == 0)

    def __dealloc__(self):
        if self.array.release:
            self.array.release(&self.array)
        if self.schema.release:
            self.schema.release(&self.schema)

    cdef bint advance(self) except -1:
        """Fetch the next array, and return whether there is one."""
        if self.array.release:
            self.array.release(&self.array)
        require(self.stream.get_next(self.stream, &self.array) == 0)
        return self.array.release != NULL


cdef int32_t look_up(Vocabulary vocabulary, Cell cell) except -1 nogil:
    """Return a string's number, and add it if it is new."""
    cdef uint8_t padded[SLACK]
    if cell.size <= SHORT:  # its key is read as whole words
        memset(padded, 0, SLACK)
        if cell.size:
            memcpy(padded, cell.data, cell.size)
        cell.data = padded
    vocabulary.reserve(1, cell.size)
    return vocabulary.token(token_key(cell.data, cell.size), cell.data, cell.size, True)


cdef inline int32_t code_of(Vocabulary vocabulary, Recent* recents, Cell cell) except -1 nogil:
    """Return a string's number, from the recent ones if it is among them."""
    cdef uint64_t words[RECENT_WORDS]
    cdef uint64_t mask, mixed = 0, differences = 0
    cdef int i
    if not cell.size <= 8 * RECENT_WORDS <= cell.readable:
        return look_up(vocabulary, cell)
    for i in range(RECENT_WORDS):
        memcpy(&words[i], cell.data + 8 * i, 8)
        memcpy(&mask, ones_then_zeros + 8 * (RECENT_WORDS + i) - cell.size, 8)
        words[i] &= mask
        mixed += words[i] * (2 * i + 1)
    cdef Recent* recent = recents + (mixed * 0x9E3779B97F4A7C15ULL >> (64 - RECENT_BITS))
    for i in range(RECENT_WORDS):
        differences |= words[i] ^ recent.words[i]
    if differences or recent.size != cell.size or not recent.code:
        for i in range(RECENT_WORDS):
            recent.words[i] = words[i]
        recent.size = <int32_t>cell.size
        recent.code = look_up(vocabulary, cell) + 1
    return recent.code - 1


cdef int number_chunk(
    Vocabulary vocabulary, Recent* recents, const ArrowArray* array, StringLayout layout, int32_t* codes
) except -1 nogil:
    """Fill the codes of one of the stream's arrays."""
    cdef Py_ssize_t i
    for i in range(array.offset, array.offset + array.length):
        if is_null(array, i):
            codes[i - array.offset] = -1
        else:
            codes[i - array.offset] = code_of(vocabulary, recents, cell_at(array, layout, i))
    return 0


def number_strings(capsule, int32_t[::1] codes not None):
    """Fill `codes`, with -1 for nulls, and return the distinct strings. None for a stream of anything else."""
    cdef ArrowStream stream = ArrowStream(capsule)
    cdef Recent recents[1 << RECENT_BITS]
    cdef Vocabulary vocabulary = Vocabulary()
    cdef Py_ssize_t done = 0
    found = STRING_LAYOUTS.get(<bytes>stream.schema.format)
    if found is None:
        return None
    cdef StringLayout layout = found
    memset(recents, 0, sizeof(recents))
    while done < codes.shape[0]:
        require(stream.advance() and stream.array.length <= codes.shape[0] - done)
        with nogil:
            number_chunk(vocabulary, recents, &stream.array, layout, &codes[done])
        done += stream.array.length
    return vocabulary.names(range(vocabulary.size), "")
