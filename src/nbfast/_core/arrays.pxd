# Makes and reads small arrays and dicts through the C API, where a call into Python would cost more than the work.

cimport numpy as cnp
from cpython.dict cimport PyDict_GetItemRef
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF
from libc.stdint cimport int64_t

from nbfast._core.views cimport require


cdef inline double* doubles(cnp.ndarray array) noexcept nogil:
    """Return the data of an array of float64."""
    return <double*>cnp.PyArray_DATA(array)


cdef inline int64_t* integers(cnp.ndarray array) noexcept nogil:
    """Return the data of an array of int64."""
    return <int64_t*>cnp.PyArray_DATA(array)


cdef inline bint is_table(cnp.ndarray array) noexcept:
    """Return whether an array is contiguous float64, so that `doubles` can read it."""
    return cnp.PyArray_TYPE(array) == cnp.NPY_DOUBLE and cnp.PyArray_ISCARRAY_RO(array)


cdef inline cnp.ndarray as_table(values):
    """Return some numbers as contiguous float64. An array that is so already is returned itself."""
    return cnp.PyArray_FROM_OTF(values, cnp.NPY_DOUBLE, cnp.NPY_ARRAY_IN_ARRAY)


cdef inline cnp.ndarray zeros(cnp.npy_intp size):
    """Return a vector of zeros."""
    return cnp.PyArray_ZEROS(1, &size, cnp.NPY_DOUBLE, False)


cdef inline cnp.ndarray zero_table(Py_ssize_t rows, Py_ssize_t columns):
    """Return a table of zeros."""
    cdef cnp.npy_intp[2] shape = [rows, columns]
    return cnp.PyArray_ZEROS(2, shape, cnp.NPY_DOUBLE, False)


cdef inline cnp.ndarray copy_of_integers(values):
    """Return a copy of a vector of whole numbers, as int64."""
    cdef cnp.ndarray copy = cnp.PyArray_FROM_OTF(values, cnp.NPY_INT64, cnp.NPY_ARRAY_CARRAY | cnp.NPY_ARRAY_ENSURECOPY)
    require(copy.ndim == 1)
    return copy


cdef inline void* hold(list owners, values, int type_number, tuple shape) except NULL:
    """Return a pointer to some values of a given type and shape, and keep them alive. An array that fits is shared."""
    cdef int demands = cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST
    cdef cnp.ndarray array = cnp.PyArray_FROM_OTF(values, type_number, demands)
    cdef Py_ssize_t axis
    require(array.ndim == len(shape))
    for axis in range(array.ndim):
        require(array.shape[axis] == <Py_ssize_t>shape[axis])
    owners.append(array.view())  # a view, so that nobody can resize it
    return cnp.PyArray_DATA(array)


cdef inline object look_up(dict mapping, key, default):
    """Return what `dict.get` does. Cython's own borrows the value, which another thread may free without a GIL."""
    cdef PyObject* found
    if not PyDict_GetItemRef(mapping, key, &found):
        return default
    value = <object>found
    Py_DECREF(value)
    return value
