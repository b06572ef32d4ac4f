# Reads one row of Python values into doubles. Each function returns False for a row that it does not understand.

cimport cython
cimport numpy as cnp
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_Check
from cpython.sequence cimport PySequence_Fast_GET_ITEM, PySequence_Fast_GET_SIZE
from libc.math cimport NAN, floor, isfinite, isnan


cdef inline bint is_sequence(source) noexcept:
    return type(source) is list or type(source) is tuple


cdef inline bint is_float(value) noexcept:
    """PyFloat_Check, which would walk the bases of an int before it said no."""
    return type(value) is float or (not PyLong_Check(value) and PyFloat_Check(value))


cdef inline bint read_number(value, double* out) except -1:
    """Runs no Python code."""
    cdef int overflow = 0
    if is_float(value):
        out[0] = PyFloat_AS_DOUBLE(value)
    elif PyLong_Check(value):
        out[0] = <double>PyLong_AsLongLongAndOverflow(value, &overflow)
    else:
        return False
    return not overflow


cdef inline bint read_numbers(source, double* out, Py_ssize_t n) except -1:
    cdef Py_ssize_t j
    if not is_sequence(source):
        return False
    with cython.critical_section(source):
        if PySequence_Fast_GET_SIZE(source) != n:
            return False
        for j in range(n):
            if not read_number(<object>PySequence_Fast_GET_ITEM(source, j), out + j):
                return False
    return True


@cython.final
cdef class RowReader:
    """Reads a dict by `keys`, or a sequence of `width` values by `positions`.

    `codes` has a dict for each categorical feature and None for each numeric one, of which `counts` marks those
    that take only counts. `encode(feature, value)` decides on any cell that is not plain.
    """

    cdef tuple keys, positions, codes, counts
    cdef Py_ssize_t width
    cdef object encode

    def __cinit__(self, keys, positions, Py_ssize_t width, codes, counts, encode):
        self.keys, self.positions, self.codes, self.counts = tuple(keys), tuple(positions), tuple(codes), tuple(counts)
        self.width, self.encode = width, encode
        require(len(self.keys) == len(self.positions) == len(self.codes) == len(self.counts))
        require(all([type(position) is int and 0 <= position < width for position in self.positions]))
        require(all([known is None or type(known) is dict for known in self.codes]))

    cdef bint read(self, source, double* out, Py_ssize_t n) except -1:
        cdef Py_ssize_t j
        cdef tuple cells
        if n != len(self.keys):
            return False
        if type(source) is dict:
            for j in range(n):
                value = (<dict>source).get(self.keys[j], self)
                if value is self:
                    return False
                self.read_cell(j, value, out + j)
            return True
        if cnp.PyArray_CheckExact(source) and source.ndim == 1 and source.dtype.char in "dlq?OU":
            source = source.tolist()
        if not is_sequence(source):
            return False
        cells = tuple(source)  # `encode` could run code that shortens a list
        if len(cells) != self.width:
            return False
        for j in range(n):
            self.read_cell(j, cells[<Py_ssize_t>self.positions[j]], out + j)
        return True

    cdef inline int read_cell(self, Py_ssize_t j, value, double* out) except -1:
        known = self.codes[j]
        if known is None:
            if read_number(value, out) and isfinite(out[0]):
                if self.counts[j] is False or (0 <= out[0] <= 2.0 ** 53 and out[0] == floor(out[0])):
                    return 0
        elif type(value) is str or PyLong_Check(value) or PyFloat_Check(value):
            code = (<dict>known).get(value)
            if code is not None:
                out[0] = <Py_ssize_t>code  # through an integer, so that no Python float is made
                return 0
        if value is None or (PyFloat_Check(value) and isnan(PyFloat_AS_DOUBLE(value))):
            out[0] = NAN
        else:
            out[0] = self.encode(j, value)
        return 0
