# Arrow's C stream interface, through which pandas, polars and pyarrow hand over their columns in place.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t


# These three are laid out as Arrow's specification fixes them.
cdef struct ArrowSchema:
    const char* format
    const char* name
    const char* metadata
    int64_t flags, n_children
    ArrowSchema** children
    ArrowSchema* dictionary
    void (*release)(ArrowSchema*) noexcept nogil
    void* private_data

cdef struct ArrowArray:
    int64_t length, null_count, offset, n_buffers, n_children
    const void** buffers
    ArrowArray** children
    ArrowArray* dictionary
    void (*release)(ArrowArray*) noexcept nogil
    void* private_data

cdef struct ArrowArrayStream:
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*) noexcept nogil
    int (*get_next)(ArrowArrayStream*, ArrowArray*) noexcept nogil

cdef enum StringLayout:
    OFFSETS, WIDE_OFFSETS, VIEWS

cdef struct Cell:
    const uint8_t* data
    Py_ssize_t size, readable


@cython.final
cdef class ArrowStream:
    cdef object capsule
    cdef ArrowArrayStream* stream
    cdef ArrowSchema schema
    cdef ArrowArray array  # the one that `advance` fetched last

    cdef bint advance(self) except -1


cdef inline bint has_bit(const void* bits, Py_ssize_t i) noexcept nogil:
    """Return bit i of a bitmap."""
    return (<const uint8_t*>bits)[i >> 3] >> (i & 7) & 1


cdef inline bint is_null(const ArrowArray* array, Py_ssize_t i) noexcept nogil:
    """Return whether cell i of an array's buffers is null. A count of nulls may be -1, for unknown."""
    return array.null_count != 0 and array.buffers[0] != NULL and not has_bit(array.buffers[0], i)


cdef inline Cell cell_at(const ArrowArray* array, StringLayout layout, Py_ssize_t i) noexcept nogil:
    """Return string i of an array, with how many bytes may be read from its start."""
    cdef Py_ssize_t last = array.offset + array.length, start, end, total
    cdef const int32_t* narrow = <const int32_t*>array.buffers[1]
    cdef const int64_t* wide = <const int64_t*>array.buffers[1]
    cdef const int32_t* view
    if layout == OFFSETS:
        start = narrow[i]
        end = narrow[i + 1]
        total = narrow[last]
    elif layout == WIDE_OFFSETS:
        start = wide[i]
        end = wide[i + 1]
        total = wide[last]
    else:  # a size, and then 12 bytes or (a prefix, a buffer, a start); the last buffer has the others' sizes
        view = narrow + 4 * i
        if view[0] <= 12:
            return Cell(data=<const uint8_t*>(view + 1), size=view[0], readable=16 * (last - i) - 4)
        total = (<const int64_t*>array.buffers[array.n_buffers - 1])[view[2]]
        return Cell(data=<const uint8_t*>array.buffers[2 + view[2]] + view[3], size=view[0], readable=total - view[3])
    return Cell(data=<const uint8_t*>array.buffers[2] + start, size=end - start, readable=total - start)
