# Numbers the strings of an Arrow column in place, through Arrow's C stream interface, which pandas and polars share.

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from nbfast._core.views cimport require
from nbfast._core.vocabulary cimport SHORT, SLACK, Vocabulary, token_key


# These three are laid out as Arrow's specification fixes them.
cdef struct ArrowSchema:
    const char* format
    const char* name
    const char* metadata
    int64_t flags, n_children
    void* children
    void* dictionary
    void (*release)(ArrowSchema*) noexcept nogil
    void* private_data

cdef struct ArrowArray:
    int64_t length, null_count, offset, n_buffers, n_children
    const void** buffers
    void* children
    void* dictionary
    void (*release)(ArrowArray*) noexcept nogil
    void* private_data

cdef struct ArrowArrayStream:
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*) noexcept nogil
    int (*get_next)(ArrowArrayStream*, ArrowArray*) noexcept nogil

cdef enum StringLayout:
    OFFSETS, WIDE_OFFSETS, VIEWS

cdef enum:
    RECENT_WORDS = 4
    RECENT_BITS = 9

cdef struct Cell:
    const uint8_t* data
    Py_ssize_t size, readable

cdef struct Recent:  # a short string that was met before; most columns have few, and then need no full look-up
    uint64_t words[RECENT_WORDS]
    int32_t size, code  # plus 1, as 0 is an empty entry

cdef dict STRING_LAYOUTS = {b"u": OFFSETS, b"U": WIDE_OFFSETS, b"vu": VIEWS}
cdef uint8_t ones_then_zeros[16 * RECENT_WORDS]
memset(ones_then_zeros, 255, 8 * RECENT_WORDS)


cdef inline Cell cell_at(const ArrowArray* array, StringLayout layout, Py_ssize_t i) noexcept nogil:
    """Return string i of an array, with how many bytes may be read from its start."""
    cdef Py_ssize_t last = array.offset + array.length, start, end, total
    cdef const int32_t* narrow = <const int32_t*>array.buffers[1]
    cdef const int64_t* wide = <const int64_t*>array.buffers[1]
    cdef const int32_t* view
    if layout == OFFSETS:
        start, end, total = narrow[i], narrow[i + 1], narrow[last]
    elif layout == WIDE_OFFSETS:
        start, end, total = wide[i], wide[i + 1], wide[last]
    else:  # a size, and then 12 bytes or (a prefix, a buffer, a start); the last buffer has the others' sizes
        view = narrow + 4 * i
        if view[0] <= 12:
            return Cell(data=<const uint8_t*>(view + 1), size=view[0], readable=16 * (last - i) - 4)
        total = (<const int64_t*>array.buffers[array.n_buffers - 1])[view[2]]
        return Cell(data=<const uint8_t*>array.buffers[2 + view[2]] + view[3], size=view[0], readable=total - view[3])
    return Cell(data=<const uint8_t*>array.buffers[2] + start, size=end - start, readable=total - start)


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
        recent.size, recent.code = <int32_t>cell.size, look_up(vocabulary, cell) + 1
    return recent.code - 1


cdef int number_chunk(
    Vocabulary vocabulary, Recent* recents, const ArrowArray* array, StringLayout layout, int32_t* codes
) except -1 nogil:
    """Fill the codes of one of the stream's arrays."""
    cdef const uint8_t* present = <const uint8_t*>array.buffers[0] if array.null_count else NULL
    cdef Py_ssize_t i
    for i in range(array.offset, array.offset + array.length):
        if present and not present[i >> 3] >> (i & 7) & 1:
            codes[i - array.offset] = -1
        else:
            codes[i - array.offset] = code_of(vocabulary, recents, cell_at(array, layout, i))
    return 0


def number_strings(capsule, int32_t[::1] codes not None):
    """Fill `codes`, with -1 for nulls, and return the distinct strings. None for a stream of anything else."""
    cdef ArrowArrayStream* stream = <ArrowArrayStream*>PyCapsule_GetPointer(capsule, "arrow_array_stream")
    cdef ArrowSchema schema
    cdef ArrowArray array
    cdef Recent recents[1 << RECENT_BITS]
    cdef Vocabulary vocabulary = Vocabulary()
    cdef Py_ssize_t done = 0
    require(stream.get_schema(stream, &schema) == 0)
    found = STRING_LAYOUTS.get(<bytes>schema.format)
    schema.release(&schema)
    if found is None:
        return None
    cdef StringLayout layout = found
    memset(recents, 0, sizeof(recents))
    while done < codes.shape[0]:
        require(stream.get_next(stream, &array) == 0 and array.release != NULL)
        try:
            require(array.length <= codes.shape[0] - done)
            with nogil:
                number_chunk(vocabulary, recents, &array, layout, &codes[done])
            done += array.length
        finally:
            array.release(&array)
    return vocabulary.names(range(vocabulary.size), "")
