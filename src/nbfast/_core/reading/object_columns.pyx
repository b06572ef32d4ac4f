# Makes columns of a list of dicts, and numbers of Python objects.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.dict cimport PyDict_Next
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN

from nbfast._core.arrays cimport look_up
from nbfast._core.reading.row_reader cimport read_number, read_numbers
from nbfast._core.views cimport require

cnp.import_array()


cdef extern from "bits.h" nogil:
    void prefetch(const void* address)


def keys_of(tuple rows not None):
    """Return the keys of some mappings, in the order that they first come."""
    cdef dict keys = {}
    cdef list last = []
    for row in rows:
        if type(row) is not dict or not has_keys(row, last):  # most have the very same keys as the one before
            last = list(row)
            keys.update(dict.fromkeys(last))
    return list(keys)


cdef inline bint has_keys(dict row, list keys) noexcept:
    """Return whether a dict's keys are these very objects, in order."""
    cdef Py_ssize_t position = 0, count = 0
    cdef PyObject* key
    with cython.critical_section(row):
        while count < len(keys) and PyDict_Next(row, &position, &key, NULL) and key == <PyObject*>keys[count]:
            count += 1
        return count == len(keys) == len(row)


def values_under(tuple rows not None, key):
    """Return each mapping's value under a key, or None where it has none, as a vector of objects."""
    cdef object[::1] values = np.empty(len(rows), object)
    cdef Py_ssize_t i
    for i in range(len(rows)):
        prefetch(PyTuple_GET_ITEM(rows, min(i + 8, len(rows) - 1)))
        row = rows[i]
        values[i] = look_up(<dict>row, key, None) if type(row) is dict else row.get(key)
    return values.base


def plain_numbers(cnp.ndarray cells not None):
    """Return cells as doubles, with NaN for None, if they are floats and ints and None. Return None otherwise."""
    require(cells.ndim == 1)
    cdef double[::1] numbers = np.empty(cells.shape[0])
    cdef Py_ssize_t i, missing = 0
    for i in range(cells.shape[0]):
        cell = cnp.PyArray_GETITEM(cells, cnp.PyArray_GETPTR1(cells, i))
        if cell is None:
            numbers[i] = NAN
            missing += 1
        elif not (type(cell) is float or type(cell) is int):
            return None
        elif not read_number(cell, &numbers[i]):
            numbers[i] = INFINITY if cell > DBL_MAX else -INFINITY if cell < -DBL_MAX else cell
    return numbers.base if missing < cells.shape[0] else None


def plain_matrix(list rows not None, Py_ssize_t width):
    """Return lists or tuples of so many floats and ints each as a matrix of doubles. Return None for anything else."""
    cdef tuple held = tuple(rows)
    cdef double[:, ::1] numbers = np.empty((len(held), width))
    cdef Py_ssize_t i
    require(width > 0)
    for i in range(len(held)):
        if not read_numbers(held[i], &numbers[i, 0], width):
            return None
    return numbers.base
