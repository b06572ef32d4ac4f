# The family of a table's categories, and of the parts of its dates.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport NAN, isnan
from libc.stdint cimport int64_t
from libc.string cimport memset

from contract cimport Matrix
from nbfast._core.arrays cimport copy_of_integers, doubles, integers, zero_table
from nbfast._core.families.arithmetic cimport check_finite, take_logs, total_of
from nbfast._core.families.code_book cimport Category, CodeBook, count_unjoined, join
from nbfast._core.families.code_table cimport MOST_CELLS, CodeTable
from nbfast._core.families.family cimport ColumnFamily
from nbfast._core.families.rows cimport Rows
from nbfast._core.families.subtraction cimport covers, less
from nbfast._core.views cimport require, value_at

cnp.import_array()


@cython.final
cdef class CategoryColumns(ColumnFamily):
    """Gives a `Lookup` block's `table`, with the slots of `codes`. A code that no row has had is left out.

    A column whose categories come and go has a `CodeBook` among the `books`. Only with `may_be_flags` does a gap count.
    """

    cdef readonly CodeTable codes
    cdef readonly cnp.ndarray table
    cdef cnp.ndarray distinct  # each column's number of categories, where joined twins are one
    cdef tuple books
    cdef list doubtful  # (column, category) for those that the present change may leave without a count
    cdef bint may_be_flags

    def __init__(self, weights, present, CodeTable codes not None, double alpha, *, books=None, bint may_be_flags):
        cdef Py_ssize_t j, code
        ColumnFamily.__init__(self, weights, present, alpha)
        require(codes.classes == self.classes and codes.features == self.features)
        self.codes = codes
        self.books = None if books is None else tuple([<CodeBook?>book for book in books])
        self.may_be_flags = may_be_flags
        self.doubtful = []
        self.distinct = np.zeros(self.features, np.int64)
        self.size = codes.slots * self.classes
        require(books is None or len(self.books) == self.features)
        for j in range(self.features):
            if books is not None:
                require(len(self.book(j).categories) <= codes.room(j))
                for twins in self.book(j).by_case.values():
                    join(twins, codes, j)
            for code in range(codes.room(j)):
                integers(self.distinct)[j] += self.is_unjoined(j, code)

    cdef inline CodeBook book(self, Py_ssize_t column):
        """Return a column's book."""
        return <CodeBook>self.books[column]

    cdef inline list twins_of(self, Py_ssize_t column, Py_ssize_t code):
        """Return all the spellings that a code has twins among, or None if it has none."""
        if self.books is None or code >= len(self.book(column).categories):
            return None
        category = self.book(column).categories[code]
        return None if category is None else (<Category>category).twins

    cdef inline Py_ssize_t joined(self, Py_ssize_t column, Py_ssize_t code) noexcept:
        """Return the code that stands for one that has twins."""
        return (<Category>self.book(column).categories[code]).joined

    cdef bint is_unjoined(self, Py_ssize_t column, Py_ssize_t code) noexcept:
        """Return whether a code has a count, and stands for itself."""
        if not self.codes.total(column, code):
            return False
        return self.twins_of(column, code) is None or self.joined(column, code) == code

    def admit(self, Py_ssize_t column, Category category not None):
        """Return the code of a category that is new to a column, or None if the table would pass its limit.

        It counts as unseen until a row is added, and the next `tidy` drops it if none is.
        """
        require(self.books is not None and 0 <= column < self.features)
        if self.size + self.classes * (self.features + 1) > MOST_CELLS:
            return None
        cdef cnp.ndarray wanted
        if self.book(column).next_code() >= self.codes.room(column):
            wanted = copy_of_integers(self.codes.rooms)
            integers(wanted)[column] += 1
            self.is_reshaped |= self.codes.grow(integers(wanted))
        self.doubtful.append((column, category))
        self.is_recoded = True
        self.size += self.classes
        self.book(column).enter(category)
        return category.code

    cdef bint reserve(self, Rows rows) except -1:
        cdef Py_ssize_t i, j
        cdef double code
        for i in range(rows.count):
            for j in range(self.features):
                code = rows.values[i * rows.width + self.first + j]
                if code < 0 or code >= self.codes.room(j):
                    return False
        return True

    cdef void add(self, Rows rows) noexcept:
        cdef double* present
        cdef double code, weight
        cdef Py_ssize_t label, i, j
        for i in range(rows.count):
            label = rows.labels[i]
            weight = rows.weights[i]
            present = doubles(self.present) + label * self.features
            for j in range(self.features):
                code = rows.values[i * rows.width + self.first + j]
                if not isnan(code):
                    self.set_count(j, <Py_ssize_t>code, label, self.codes.count(j, <Py_ssize_t>code, label)[0] + weight)
                    present[j] += weight

    cdef bint holds(self, Rows row) except -1:
        cdef Py_ssize_t code, j
        cdef double count
        if not (self.reserve(row) and self.holds_gaps(row)):
            return False
        for j in range(self.features):
            if isnan(row.values[self.first + j]):
                continue
            code = <Py_ssize_t>row.values[self.first + j]
            count = self.codes.count(j, code, row.labels[0])[0]
            if not covers(count, row.weights[0]):
                return False
            if self.books is not None and not less(count, row.weights[0]):
                self.doubtful.append((j, self.book(j).categories[code]))
        return True

    cdef void take_back(self, Rows row) noexcept:
        cdef Py_ssize_t label = row.labels[0], code, j
        cdef double* present = doubles(self.present) + label * self.features
        for j in range(self.features):
            if not isnan(row.values[self.first + j]):
                code = <Py_ssize_t>row.values[self.first + j]
                self.set_count(j, code, label, less(self.codes.count(j, code, label)[0], row.weights[0]))
                present[j] = less(present[j], row.weights[0])

    cdef inline void set_count(self, Py_ssize_t column, Py_ssize_t code, Py_ssize_t label, double count) noexcept:
        """Change a code's count in a class, and keep track of the column's categories."""
        cdef double* place = self.codes.count(column, code, label)
        cdef int64_t* distinct = integers(self.distinct) + column
        cdef list twins = self.twins_of(column, code)
        if twins is not None:
            distinct[0] -= count_unjoined(twins, self.codes, column)
            place[0] = count
            self.is_recoded |= join(twins, self.codes, column)
            distinct[0] += count_unjoined(twins, self.codes, column)
        elif place[0] and count:
            place[0] = count
        else:
            distinct[0] -= self.codes.total(column, code) > 0
            place[0] = count
            distinct[0] += self.codes.total(column, code) > 0

    cdef int tidy(self) except -1:
        cdef Category category
        cdef Py_ssize_t column
        while self.doubtful:
            column, category = self.doubtful.pop()
            if not self.codes.total(column, category.code):
                self.is_recoded = True
                self.is_reshaped |= not isnan(doubles(self.lone_values)[column])  # its code may be used again
                self.size -= self.classes
                self.book(column).drop(category)
        return 0

    cdef double lone_value(self, Py_ssize_t column) noexcept:
        cdef Py_ssize_t code
        if self.may_be_flags and integers(self.distinct)[column] == 1:
            for code in range(self.codes.room(column)):
                if self.is_unjoined(column, code):
                    return code
        return NAN

    cdef int lay_out(self) except -1:
        self.table = zero_table(self.codes.slots + 1, self.classes)
        return ColumnFamily.lay_out(self)

    cdef int estimate_classes(self) except -1:
        check_finite(total_of(doubles(self.weights), 1, self.classes) + self.alpha * self.codes.slots)
        return ColumnFamily.estimate_classes(self)

    cdef int estimate_rows(self, const Matrix* X) except -1:
        cdef const Py_ssize_t* scored = <const Py_ssize_t*>cnp.PyArray_DATA(self.scored)
        cdef Py_ssize_t count = cnp.PyArray_DIM(self.scored, 0), row, i
        cdef double code
        require(not count or (not X.indptr and 0 <= self.first_scored <= X.columns - count))
        for row in range(X.rows):
            for i in range(count):
                code = value_at(X.dtype, X.data + row * X.row_step + (self.first_scored + i) * X.column_step)
                if 0 <= code < self.codes.room(scored[i]):
                    self.fill(scored[i], <Py_ssize_t>code)
        return 0

    cpdef int estimate_features(self) except -1:
        cdef Py_ssize_t j, code
        for j in range(self.features):
            for code in range(self.codes.room(j)):
                self.fill(j, code)
        return 0

    def shares(self):
        """Return the probabilities whose logarithms the table has, (slots, classes), with 0 for an unseen code."""
        cdef cnp.ndarray shares = zero_table(self.codes.slots, self.classes)
        cdef Py_ssize_t j, code
        for j in range(self.features):
            for code in range(self.codes.room(j)):
                self.set_shares(j, code, doubles(shares) + self.codes.slot(j, code) * self.classes)
        return shares

    cdef inline void fill(self, Py_ssize_t column, Py_ssize_t code) noexcept:
        """Fill a code's slot."""
        cdef double* terms = doubles(self.table) + self.codes.slot(column, code) * self.classes
        if self.set_shares(column, code, terms):
            take_logs(terms, self.classes)

    cdef inline bint set_shares(self, Py_ssize_t column, Py_ssize_t code, double* out) noexcept:
        """Set a code's probability in each class and return True, or for an unseen one set zeros and return False."""
        cdef list twins = self.twins_of(column, code)
        cdef Py_ssize_t i
        memset(out, 0, self.classes * sizeof(double))
        if twins is None:
            self.add_counts(column, code, out)
        else:
            for i in range(len(twins)):
                if (<Category>twins[i]).joined == self.joined(column, code):
                    self.add_counts(column, (<Category>twins[i]).code, out)
        if not total_of(out, 1, self.classes):
            return False
        self.to_shares(out, doubles(self.present) + column, self.features, integers(self.distinct)[column])
        return True

    cdef inline void add_counts(self, Py_ssize_t column, Py_ssize_t code, double* out) noexcept:
        """Add a code's count in each class."""
        cdef Py_ssize_t c
        for c in range(self.classes):
            out[c] += self.codes.count(column, code, c)[0]
