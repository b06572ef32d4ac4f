# Reads Python's numbers into doubles. Each function returns False for what it does not understand.

cimport cython
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_Check
from cpython.number cimport PyNumber_Index
from cpython.sequence cimport PySequence_Fast_GET_ITEM, PySequence_Fast_GET_SIZE
from libc.math cimport floor

from contract cimport Matrix


cdef struct Allowed:  # the numbers that a column takes as they are, and where its features begin
    double low, high
    bint whole
    bint reads_points  # text such as "39.5" is that number
    Py_ssize_t first


@cython.final
cdef class RowReader:
    cdef tuple keys, positions, encoders, codes, readers, optional, when_missing, spellings
    cdef tuple other_keys  # None, or the only keys that a dict may have besides
    cdef Py_ssize_t width, features
    cdef bytearray memory
    cdef Allowed* allowed

    cdef bint read(self, source, double* out, Py_ssize_t n) except -1
    cdef bint read_dict(self, dict row, double* out) except -1
    cdef bint read_cell(self, Py_ssize_t j, value, double* out) except -1
    cdef int forget_spellings(self) except -1


cdef frozenset numpy_integers

cdef tuple csr_parts(source, Matrix* X, bint allow_1d)


cdef inline bint is_allowed(const Allowed* allowed, double number) noexcept:
    """Return whether a column takes a number as it is."""
    return allowed.low <= number <= allowed.high and (not allowed.whole or number == floor(number))


cdef inline bint is_sequence(source) noexcept:
    """Return whether something is exactly a list or a tuple. A subclass may have names."""
    return type(source) is list or type(source) is tuple


cdef inline bint is_float(value) noexcept:
    """Return what PyFloat_Check would, without walking the bases of an int before saying no."""
    return type(value) is float or (not PyLong_Check(value) and PyFloat_Check(value))


cdef inline bint read_number(value, double* out) except -1:
    """Read a float or an int, also of NumPy's, without running any Python code."""
    cdef int overflow = 0
    if is_float(value):
        out[0] = PyFloat_AS_DOUBLE(value)
    elif PyLong_Check(value):
        out[0] = <double>PyLong_AsLongLongAndOverflow(value, &overflow)
    elif type(value) in numpy_integers:
        out[0] = <double>PyLong_AsLongLongAndOverflow(PyNumber_Index(value), &overflow)
    else:
        return False
    return not overflow


cdef inline bint read_numbers(source, double* out, Py_ssize_t n) except -1:
    """Read a list or a tuple of n numbers. Return False for anything else."""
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
