# Numbers labels in the order that they first appear, by hashing: sorting them would take longer than a fit.

import numpy as np

cimport numpy as cnp
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from nbfast._core.views cimport require

cnp.import_array()


cdef extern from "bits.h" nogil:
    void prefetch(const void* address)


cdef inline uint64_t hash_bytes(const char* item, Py_ssize_t size) noexcept nogil:
    """Return a hash of one label's bytes."""
    cdef uint64_t mixed = 0, word = 0
    cdef Py_ssize_t at = 0
    while at < size:
        if size - at >= 8:
            memcpy(&word, item + at, 8)
            at += 8
        else:
            word = <unsigned char>item[at]
            at += 1
        mixed = (mixed ^ word ^ (word >> 32)) * 0x9E3779B97F4A7C15ULL
    return mixed


cdef inline Py_ssize_t number_items(
    const char* items, Py_ssize_t size, Py_ssize_t step, int32_t[::1] codes, int32_t[::1] seen, int bits,
    int32_t[::1] first_rows,
) noexcept nogil:
    """Fill `codes` and the first row of each distinct item, and return their number. `seen` is a hash table."""
    cdef Py_ssize_t distinct = 0, row, slot
    cdef const char* item
    for row in range(codes.shape[0]):
        item = items + row * step
        slot = hash_bytes(item, size) >> (64 - bits)
        while seen[slot] and memcmp(items + first_rows[seen[slot] - 1] * step, item, size):
            slot = (slot + 1) & (seen.shape[0] - 1)
        if not seen[slot]:
            first_rows[distinct] = <int32_t>row
            distinct += 1
            seen[slot] = <int32_t>distinct
        codes[row] = seen[slot] - 1
    return distinct


def copy_small(const int64_t[:] labels not None, int32_t[::1] codes not None):
    """Copy the labels. Returns k if they are 0 to k - 1 without a gap and k is at most 64, and otherwise 0."""
    cdef uint64_t seen = 0, every = 0, label
    cdef Py_ssize_t row
    require(labels.shape[0] == codes.shape[0])
    with nogil:
        for row in range(codes.shape[0]):
            label = labels[row]
            codes[row] = <int32_t>label
            every = every | label
            seen = seen | 1ULL << (label & 63)
    return (<object>seen).bit_length() if every < 64 and not seen & (seen + 1) else 0


def number_labels(cnp.ndarray labels not None, int32_t[::1] codes not None):
    """Fill `codes`, and return the distinct labels that they point into."""
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(labels), n = codes.shape[0], step, distinct, row
    cdef const char* items = cnp.PyArray_BYTES(labels)
    cdef dict known = {}
    require(cnp.PyArray_NDIM(labels) == 1 and cnp.PyArray_DIM(labels, 0) == n and 0 < n <= INT32_MAX // 4)
    if labels.dtype.hasobject:
        for row in range(n):
            if cnp.PyArray_TYPE(labels) == cnp.NPY_OBJECT:  # the objects lie all over the heap
                prefetch((<void**>cnp.PyArray_GETPTR1(labels, min(row + 16, n - 1)))[0])
            label = cnp.PyArray_GETITEM(labels, cnp.PyArray_GETPTR1(labels, row))
            code = known.get(label)
            codes[row] = known.setdefault(label, len(known)) if code is None else code
        return np.fromiter(known, object)
    cdef int bits = (<object>n).bit_length() + 1
    cdef int32_t[::1] seen = np.zeros(1 << bits, np.int32)
    first_rows = np.empty(n, np.int32)
    cdef int32_t[::1] firsts = first_rows
    step = cnp.PyArray_STRIDE(labels, 0)
    with nogil:
        if size == 8:  # a constant size compiles to one load and one comparison
            distinct = number_items(items, 8, step, codes, seen, bits, firsts)
        else:
            distinct = number_items(items, size, step, codes, seen, bits, firsts)
    return labels[first_rows[:distinct]]


def renumber(int32_t[::1] codes not None, const int32_t[::1] new_codes not None):
    """Replace each code by `new_codes[code]`, or by -1 if it is out of range."""
    cdef Py_ssize_t row
    cdef size_t code
    with nogil:
        for row in range(codes.shape[0]):
            code = codes[row]
            codes[row] = new_codes[code] if code < <size_t>new_codes.shape[0] else -1
