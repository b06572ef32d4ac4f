# All that a live model has counted: the weights of its classes, and its families. family.pyx has the steps.

cimport cython
cimport numpy as cnp

from contract cimport Matrix
from nbfast._core.arrays cimport doubles, is_table
from nbfast._core.families.family cimport Family
from nbfast._core.families.prior cimport Prior
from nbfast._core.families.rows cimport Rows
from nbfast._core.families.subtraction cimport covers, less
from nbfast._core.views cimport require

cnp.import_array()


@cython.final
cdef class Counts:
    """A row has the features of one family after another's. They, and any prior, go by these very `weights`."""

    def __cinit__(self, cnp.ndarray weights not None, families, Prior prior):
        cdef Family family
        require(weights.ndim == 1 and is_table(weights) and cnp.PyArray_ISWRITEABLE(weights))
        self.weights = weights
        self.families = tuple(families)
        self.prior = prior
        for family in self.families:
            require(family is not None and family.weights is weights)
            family.first = self.features
            self.features += family.features
            self.takes_sparse = family.takes_sparse and len(self.families) == 1

    cdef Py_ssize_t size(self) noexcept:
        """Return about how many numbers the statistics have."""
        cdef Py_ssize_t size = 0
        for family in self.families:
            size += (<Family>family).size
        return size

    cdef bint add(self, Rows rows) except -1:
        """Count some rows and return True, or change nothing. No Python code runs once the first count has changed."""
        cdef Py_ssize_t i
        for family in self.families:
            if not (<Family>family).reserve(rows):
                return False
        for family in self.families:
            (<Family>family).add(rows)
        for i in range(rows.count):
            doubles(self.weights)[rows.labels[i]] += rows.weights[i]
        return True

    cdef bint take_back(self, Rows row) except -1:
        """Subtract one row, as `add` adds it."""
        cdef double* class_weight = doubles(self.weights) + row.labels[0]
        if row.count != 1 or not row.weights[0] or not covers(class_weight[0], row.weights[0]):
            return False
        for family in self.families:
            if not (<Family>family).holds(row):
                return False
        for family in self.families:
            (<Family>family).take_back(row)
        class_weight[0] = less(class_weight[0], row.weights[0])
        return True

    cdef bint tidy(self) except -1:
        """End a change, whether it happened or not. Return whether some value no longer has the code that it had."""
        cdef bint is_recoded = False
        for family in self.families:
            (<Family>family).tidy()
        for family in self.families:
            self.is_wasteful |= (<Family>family).is_wasteful
            is_recoded |= (<Family>family).is_recoded
            (<Family>family).is_recoded = False
        return is_recoded

    cdef bint is_reshaped(self) noexcept:
        """Return whether the changes so far call for another plan."""
        cdef bint is_reshaped = False
        for family in self.families:
            (<Family>family).survey()
            is_reshaped |= (<Family>family).is_reshaped
        return is_reshaped

    cdef int refresh(self) except -1:
        """Work out all that any row may have changed."""
        if self.prior is not None:
            self.prior.refresh()
        for family in self.families:
            (<Family>family).refresh()
        return 0

    cdef int estimate(self, const Matrix* X) except -1:
        """Work out the rest of the tables as far as some rows need it, or for NULL all of it."""
        for family in self.families:
            if X:
                (<Family>family).estimate_rows(X)
            else:
                (<Family>family).estimate_features()
        return 0
