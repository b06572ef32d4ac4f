# Describes NumPy arrays to the kernels, through NumPy's C API: a typed memoryview fixes the dtype, and taking
# one costs more than scoring a row. Each function returns False for what the kernels cannot read in place.

cimport numpy as cnp
from libc.stdint cimport INT32_MAX, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from contract cimport Dtype, Matrix, Rule


cdef inline bint find_dtype(cnp.ndarray array, Dtype* dtype) noexcept:
    """Set `dtype` to the array's type, and return whether the kernels can read it."""
    cdef int number = cnp.PyArray_TYPE(array)
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(array)
    if number == cnp.NPY_FLOAT64:
        dtype[0] = Dtype.FLOAT64
    elif number == cnp.NPY_FLOAT32:
        dtype[0] = Dtype.FLOAT32
    elif number == cnp.NPY_BOOL:
        dtype[0] = Dtype.BOOL
    elif cnp.PyTypeNum_ISSIGNED(number):
        dtype[0] = Dtype.INT64 if size == 8 else Dtype.INT32 if size == 4 else Dtype.INT16 if size == 2 else Dtype.INT8
    elif cnp.PyTypeNum_ISUNSIGNED(number):
        dtype[0] = (
            Dtype.UINT64 if size == 8 else Dtype.UINT32 if size == 4 else Dtype.UINT16 if size == 2 else Dtype.UINT8
        )
    else:
        return False
    return cnp.PyArray_ISBEHAVED_RO(array)


cdef inline bint view_dense(object source, int ndim, Matrix* X) noexcept:
    """Describe an array of `ndim` axes in X. An array of one axis is one row."""
    if not cnp.PyArray_CheckExact(source):
        return False
    cdef cnp.ndarray array = <cnp.ndarray>source
    if cnp.PyArray_NDIM(array) != ndim or not find_dtype(array, &X.dtype):
        return False
    X.data = cnp.PyArray_BYTES(array)
    X.indptr = NULL
    X.rows = cnp.PyArray_DIM(array, 0) if ndim == 2 else 1
    X.columns = cnp.PyArray_DIM(array, ndim - 1)
    X.row_step = cnp.PyArray_STRIDE(array, 0)
    X.column_step = cnp.PyArray_STRIDE(array, ndim - 1)
    X.stored = X.rows * X.columns
    return X.rows > 0 and 0 < X.columns <= INT32_MAX


cdef inline bint view_csr(tuple parts, Matrix* X) except -1:
    """Describe a CSR matrix in X. `parts` is (data, indices, indptr, columns), and must outlive the view."""
    cdef Matrix indices, indptr
    cdef Py_ssize_t columns
    if len(parts) != 4:
        return False
    columns = parts[3]
    if not (view_vector(parts[0], X) and view_vector(parts[1], &indices) and view_vector(parts[2], &indptr)):
        return False
    if indices.dtype != indptr.dtype or indices.dtype not in (Dtype.INT32, Dtype.INT64):
        return False
    X.rows = indptr.stored - 1
    X.columns = columns
    X.row_step = 0
    X.indptr = indptr.data
    X.indices = indices.data
    X.wide_indices = indices.dtype == Dtype.INT64
    return X.stored == indices.stored and X.rows > 0 and 0 < columns <= INT32_MAX


cdef inline bint view_vector(object source, Matrix* X) noexcept:
    """Describe a contiguous vector in X."""
    if not cnp.PyArray_CheckExact(source):
        return False
    cdef cnp.ndarray array = <cnp.ndarray>source
    X.data = cnp.PyArray_BYTES(array)
    X.stored = cnp.PyArray_SIZE(array)
    X.column_step = cnp.PyArray_ITEMSIZE(array)
    return cnp.PyArray_NDIM(array) == 1 and cnp.PyArray_IS_C_CONTIGUOUS(array) and find_dtype(array, &X.dtype)


cdef inline int view_piece(object piece, Matrix* X) except -1:
    """Describe a dense block or a CSR matrix in X, or raise."""
    if not (view_csr(piece, X) if type(piece) is tuple else view_dense(piece, 2, X)):
        raise ValueError("The kernels cannot read these rows in place.")
    return 0


cdef inline double value_at(Dtype dtype, const char* at) noexcept nogil:
    """Return a value of any type."""
    if dtype == Dtype.FLOAT64:
        return (<const double*>at)[0]
    elif dtype == Dtype.FLOAT32:
        return (<const float*>at)[0]
    elif dtype == Dtype.INT64:
        return (<const int64_t*>at)[0]
    elif dtype == Dtype.INT32:
        return (<const int32_t*>at)[0]
    elif dtype == Dtype.INT16:
        return (<const int16_t*>at)[0]
    elif dtype == Dtype.INT8:
        return (<const int8_t*>at)[0]
    elif dtype == Dtype.UINT64:
        return (<const uint64_t*>at)[0]
    elif dtype == Dtype.UINT32:
        return (<const uint32_t*>at)[0]
    elif dtype == Dtype.UINT16:
        return (<const uint16_t*>at)[0]
    elif dtype == Dtype.UINT8:
        return (<const uint8_t*>at)[0]
    return at[0] != 0


cdef inline Py_ssize_t column_at(const Matrix* X, Py_ssize_t at) noexcept nogil:
    """Return the column of a CSR matrix's entry, or -1 if it is out of range."""
    cdef Py_ssize_t column = (<const int64_t*>X.indices)[at] if X.wide_indices else (<const int32_t*>X.indices)[at]
    return column if 0 <= column < X.columns else -1


cdef inline void convert_values(
    Dtype dtype, const char* first, Py_ssize_t step, Py_ssize_t count, double* out
) noexcept nogil:
    """Convert so many values, a step apart. The two commonest types have loops of their own."""
    cdef Py_ssize_t i
    if dtype == Dtype.FLOAT64 and step == sizeof(double):
        memcpy(out, first, count * sizeof(double))
    elif dtype == Dtype.INT64:
        for i in range(count):
            out[i] = value_at(Dtype.INT64, first + i * step)
    else:
        for i in range(count):
            out[i] = value_at(dtype, first + i * step)


cdef inline Rule view_rule(rule) except *:
    """Return Python's `Rule` as the kernels' struct."""
    cdef Rule view
    view.low, view.high, view.whole, threshold, view.checked, view.linear = rule
    view.binarize = threshold is not None
    view.threshold = threshold or 0
    return view


cdef inline int require(bint condition) except -1:
    """Raise unless the condition holds. It guards the sizes that the kernels trust."""
    if not condition:
        raise ValueError("The arrays handed to the kernels do not fit together.")
    return 0
