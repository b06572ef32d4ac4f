/* Whether an array of one label can be handed out again, as CPython's `zip` does with its tuple. */
#ifndef NBFAST_UNUSED_ARRAY_H
#define NBFAST_UNUSED_ARRAY_H

#include <numpy/arrayobject.h>

#ifdef Py_GIL_DISABLED
#define HAS_GIL 0
#else
#define HAS_GIL 1
#endif

/* Nobody else holds it, not even weakly, and its last holder left it as it was made. Views hold their base. */
static inline int is_unused(PyObject *object, PyObject *like) {
    PyArrayObject *array = (PyArrayObject *)object;
    return Py_REFCNT(object) == 1 && !((PyArrayObject_fields *)array)->weakreflist &&
           PyArray_DESCR(array) == PyArray_DESCR((PyArrayObject *)like) && PyArray_NDIM(array) == 1 &&
           PyArray_DIM(array, 0) == 1 && PyArray_CHKFLAGS(array, NPY_ARRAY_CARRAY | NPY_ARRAY_OWNDATA);
}

#endif
