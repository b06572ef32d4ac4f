# The counts of one categorical column in a `TableLearner`. Categories come and go, and their codes are used again.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.string cimport memcpy

from nbfast._core.views cimport require

cnp.import_array()


@cython.final
cdef class CodeColumn:
    """Begins with any `counts`, (classes, codes). A table's column also has a (value, loose spelling) for each code."""

    def __cinit__(self, Py_ssize_t classes, counts=None, list categories=None):
        self.classes, self.size = classes, 0 if counts is None else counts.shape[1]
        require(classes > 0)
        self.grow(self.size)
        if counts is not None:
            self.table[0], self.table[1:1 + self.size] = counts.sum(axis=1), counts.T
        if categories is not None:
            self.categories, self.free_codes = list(categories), []
            self.codes = {value: code for code, (value, _) in enumerate(self.categories)}
            self.spellings = {spelling for _, spelling in self.categories}
            require(len(self.codes) == len(self.categories) == self.size)

    def counted(self):
        """Return a copy of the counts, (classes, categories). In a table's column they are in the order of `codes`."""
        rows = self.table[1:].take(np.arange(self.size) if self.codes is None else list(self.codes.values()), axis=0)
        return np.ascontiguousarray(rows.T)

    cdef int grow(self, Py_ssize_t room) except -1:
        """Make room for so many codes, and for half as many again if that needs a new table."""
        cdef cnp.npy_intp shape[2]
        if self.table is not None and room <= self.room:
            return 0
        shape[0], shape[1] = 1 + room + room // 2 + 4, self.classes
        cdef cnp.ndarray larger = cnp.PyArray_ZEROS(2, shape, cnp.NPY_DOUBLE, False)
        if self.table is not None:
            memcpy(cnp.PyArray_DATA(larger), self.totals(), cnp.PyArray_NBYTES(self.table))
        self.table, self.room = larger, shape[0] - 1
        return 0

    cdef Py_ssize_t next_code(self) except -1:
        """Return the code that a table's next new category will get."""
        return self.free_codes[len(self.free_codes) - 1] if self.free_codes else len(self.categories)

    cdef int admit(self, tuple category) except -1:
        """Give the next code to a (value, loose spelling). There must be room for it."""
        cdef Py_ssize_t code = self.next_code()
        if self.free_codes:
            self.categories[self.free_codes.pop()] = category
        else:
            self.categories.append(category)
        self.codes[category[0]], self.size = code, self.size + 1
        self.spellings.add(category[1])
        return 0

    cdef int drop(self, Py_ssize_t code) except -1:
        """Forget a table's category that has no counts left."""
        value, spelling = self.categories[code]
        del self.codes[value]
        self.spellings.discard(spelling)
        self.free_codes.append(code)
        self.categories[code], self.size = None, self.size - 1
        return 0
