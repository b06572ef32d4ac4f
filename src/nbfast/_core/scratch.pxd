# The kernels' scratch memory: on the caller's stack when small, as it is for most single rows.

from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from libc.stdint cimport INT32_MAX, int32_t, uintptr_t

from contract cimport (
    MOST_DERIVED, PANEL, PANEL_CLASSES, PANEL_FEATURES, WIDEST, Matrix, Workspace, block_rows, row_start,
)


cdef enum:
    STACK_DOUBLES = 4096

cdef struct Scratch:
    Workspace work
    void* heap
    double stack[STACK_DOUBLES]


cdef inline int out_of_memory() except -1 nogil:
    """Raise MemoryError from code that may not hold the GIL."""
    with gil:
        raise MemoryError


cdef inline void* allocate(Py_ssize_t size) except NULL nogil:
    """Return new memory for `PyMem_RawFree`, or raise."""
    cdef void* memory = PyMem_RawMalloc(size)
    if not memory:
        out_of_memory()
    return memory


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    """Return room for n doubles in whole cache lines, and one line more."""
    return (n + 2 * WIDEST - 1) & -<Py_ssize_t>WIDEST


cdef inline Py_ssize_t longest_row(const Matrix* X) noexcept nogil:
    """Return the entries in a CSR matrix's longest row. Rows with impossible bounds are for the kernels to refuse."""
    cdef Py_ssize_t longest = 0, row, begin, end
    for row in range(X.rows):
        begin = row_start(X, row)
        end = row_start(X, row + 1)
        if 0 <= begin <= end <= X.stored:
            longest = max(longest, end - begin)
    return min(longest, INT32_MAX // 4)


cdef inline int open_scratch(
    Scratch* scratch, const Matrix* X, Py_ssize_t classes, Py_ssize_t always_scored_count
) except -1 nogil:
    """Make the workspace for a matrix. `close_scratch` must follow."""
    cdef Workspace* work = &scratch.work
    cdef bint in_panels = X.rows >= PANEL and 0 < classes <= PANEL_CLASSES
    cdef Py_ssize_t values, temporary, index
    if X.indptr:
        work.length = longest_row(X) + always_scored_count
        values = padded(2 * work.length)  # a look-up makes two entries of one
        index, temporary = padded(work.length), 4 * work.length  # the hash table has under 8 slots an entry
    else:
        work.length = X.columns if X.rows == 1 else block_rows(X) * X.columns
        if in_panels:
            work.length = max(work.length, PANEL * min(padded(X.columns), PANEL_FEATURES))
        values = padded(work.length)
        index = padded(work.length + MOST_DERIVED // 2 * (PANEL if in_panels else 1))
        temporary = 2 * work.length  # as does a mixed row
    return lay_out_scratch(scratch, values, temporary, index, classes, PANEL if in_panels else 1)


cdef inline int lay_out_scratch(
    Scratch* scratch, Py_ssize_t values, Py_ssize_t temporary, Py_ssize_t index, Py_ssize_t classes, Py_ssize_t rows
) except -1 nogil:
    """Make a workspace with parts of the given sizes in doubles, and scores for so many rows at once."""
    cdef Workspace* work = &scratch.work
    cdef Py_ssize_t scores = padded(classes) * rows
    temporary = max(padded(temporary), 2 * padded(classes))
    cdef Py_ssize_t total = WIDEST + values + temporary + index + padded(classes) + 2 * scores
    scratch.heap = NULL
    if total > STACK_DOUBLES:
        scratch.heap = PyMem_RawMalloc(total * sizeof(double))
        if not scratch.heap:
            out_of_memory()
    work.values = <double*>((<uintptr_t>(scratch.heap if scratch.heap else scratch.stack) + 63) & ~<uintptr_t>63)
    work.temporary = work.values + values
    work.index = <int32_t*>(work.temporary + temporary)
    work.start = work.temporary + temporary + index
    work.scores = work.start + padded(classes)
    work.panel = work.scores + scores
    return 0


cdef inline void close_scratch(Scratch* scratch) noexcept nogil:
    """Free any memory that the workspace took from the heap."""
    if scratch.heap:
        PyMem_RawFree(scratch.heap)
