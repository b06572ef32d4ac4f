# A family is some statistics of one kind, with the one copy of the rules that turn them into a block's tables.
#
# A fixed model makes a family over its own statistics, and estimates everything once. A live model makes one over a
# copy, changes that in place, and estimates what the next rows need. Its plan points into the family's arrays, so the
# ordinary kernels and explanations do the rest.
#
#   a change      `reserve` or `holds`, which may fail; `add` or `take_back`, which cannot; and always `tidy`
#   an estimate   `refresh`, once after any changes; then `estimate_rows` or `estimate_features`
#
# Nothing here is safe from threads: state.pyx holds the locks.

import numpy as np

cimport numpy as cnp
from libc.math cimport NAN, isnan
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from contract cimport Matrix
from nbfast._core.arrays cimport as_table, doubles
from nbfast._core.families.arithmetic cimport check_finite, gap_between, smoothed_share, take_logs, total_of
from nbfast._core.families.rows cimport Rows
from nbfast._core.families.subtraction cimport residue
from nbfast._core.views cimport require

cnp.import_array()


cdef class Family:
    """`weights` is the array that has the weight of each of the model's classes."""

    def __init__(self, weights, Py_ssize_t features):
        self.weights = as_table(weights)
        require(self.weights.ndim == 1 and len(weights) > 0 and features > 0)
        self.classes = len(weights)
        self.features = features
        self.size = features * self.classes
        self.is_reshaped = True

    cdef bint reserve(self, Rows rows) except -1:
        """Do all that may fail before some rows are added, with no effect on the model. Return False to decline."""
        return True

    cdef void add(self, Rows rows) noexcept:
        """Count the rows that `reserve` has accepted."""

    cdef bint holds(self, Rows row) except -1:
        """Do for one row that is to be taken back what `reserve` does. Return whether the statistics include it."""
        return False

    cdef void take_back(self, Rows row) noexcept:
        """Subtract the row that `holds` has accepted."""

    cdef int tidy(self) except -1:
        """Let go of whatever a change has left without a count, whether it happened or not."""
        return 0

    cdef void survey(self) noexcept:
        """Set `is_reshaped` if the changes so far call for another plan."""

    cdef int lay_out(self) except -1:
        """Make the arrays that a new plan will point into."""
        return 0

    cdef int estimate_classes(self) except -1:
        """Work out all that any row may have changed, such as totals, means and variances."""
        return 0

    cdef int estimate_rows(self, const Matrix* X) except -1:
        """Work out the rest of the block's table, as far as some rows need it. They have not been checked."""
        return 0

    cpdef int estimate_features(self) except -1:
        """Work out all the rest of the block's table."""
        return 0

    cpdef int refresh(self) except -1:
        """Catch up with the statistics. Raise `ValueError` if float64 cannot hold the estimates."""
        if self.is_reshaped:
            self.survey()
            self.lay_out()
            self.is_reshaped = False
        return self.estimate_classes()


cdef class ColumnFamily(Family):
    """Some columns of a table, in which any value may be missing.

    A column with one value and gaps, such as True or absent, says only whether the value is there. It is a *flag*,
    and leaves the family's own block for `flag_table`, which has a slot for the value and one for the gap.
    """

    def __init__(self, weights, present, double alpha):
        self.present = as_table(present)
        require(self.present.ndim == 2 and len(present) == len(weights))
        Family.__init__(self, weights, self.present.shape[1])
        self.alpha = alpha
        self.has_gaps = np.zeros(self.features, bool)
        self.lone_values = np.full(self.features, NAN)

    cdef double lone_value(self, Py_ssize_t column) noexcept:
        """Return a column's value, or its code, if it has just one, and otherwise NaN."""
        return NAN

    cdef bint holds_gaps(self, Rows row) noexcept:
        """Return whether a row's class has been without each value that the row lacks, for the row's weight.

        Also decline a column's last value. Without it the column has no kind, which changes the model's layout.
        """
        cdef const double* all_present = doubles(self.present)
        cdef const double* present = all_present + row.labels[0] * self.features
        cdef double most = doubles(self.weights)[row.labels[0]] - row.weights[0] + residue(row.weights[0])
        cdef double last = row.weights[0] + residue(row.weights[0])
        cdef Py_ssize_t j
        for j in range(self.features):
            if isnan(row.values[self.first + j]):
                if present[j] > most:
                    return False
            elif present[j] <= last and total_of(all_present + j, self.features, self.classes) <= last:
                return False
        return True

    cdef void survey(self) noexcept:
        cdef uint8_t* had_gaps = <uint8_t*>cnp.PyArray_DATA(self.has_gaps)
        cdef double* lone_values = doubles(self.lone_values)
        cdef const double* weights = doubles(self.weights)
        cdef const double* present = doubles(self.present)
        cdef Py_ssize_t classes = self.classes, features = self.features, j, c
        cdef bint has_gaps
        cdef double value
        for j in range(features):
            has_gaps = False
            for c in range(classes):
                if weights[c] != present[c * features + j]:
                    has_gaps |= gap_between(weights[c], present[c * features + j]) > 0
            if not (has_gaps or had_gaps[j]):
                continue
            value = self.lone_value(j) if has_gaps else NAN
            if has_gaps != had_gaps[j] or not (value == lone_values[j] or (isnan(value) and isnan(lone_values[j]))):
                had_gaps[j] = has_gaps
                lone_values[j] = value
                self.is_reshaped = True

    cdef int lay_out(self) except -1:
        is_scored = np.isnan(self.lone_values)
        self.scored = is_scored.nonzero()[0]
        self.flagged = (~is_scored).nonzero()[0]
        self.flag_shares = np.zeros((2 * len(self.flagged), self.classes))
        self.flag_table = np.zeros((2 * len(self.flagged) + 1, self.classes))
        return 0

    cdef int estimate_classes(self) except -1:
        """Estimate the flags. A subclass goes on with its own columns."""
        cdef const Py_ssize_t* flagged = <const Py_ssize_t*>cnp.PyArray_DATA(self.flagged)
        cdef const double* weights = doubles(self.weights)
        cdef Py_ssize_t count = cnp.PyArray_DIM(self.flagged, 0), i, c
        cdef double* of_value
        cdef double* of_gap
        if not count:
            return 0
        check_finite(total_of(weights, 1, self.classes) + 2 * self.alpha)
        for i in range(count):
            of_value = doubles(self.flag_shares) + 2 * i * self.classes
            of_gap = of_value + self.classes
            for c in range(self.classes):
                of_value[c] = doubles(self.present)[c * self.features + flagged[i]]
                of_gap[c] = gap_between(weights[c], of_value[c])
            self.to_shares(of_value, weights, 1, 2)
            self.to_shares(of_gap, weights, 1, 2)
        memcpy(doubles(self.flag_table), doubles(self.flag_shares), cnp.PyArray_NBYTES(self.flag_shares))
        take_logs(doubles(self.flag_table), 2 * count * self.classes)
        return 0

    cdef void to_shares(
        self, double* counts, const double* totals, Py_ssize_t step, Py_ssize_t categories
    ) noexcept nogil:
        """Turn a category's counts into its probabilities. A class without values gets that of all classes together."""
        cdef double all_counts = total_of(counts, 1, self.classes), all_totals = total_of(totals, step, self.classes)
        cdef Py_ssize_t c
        for c in range(self.classes):
            if totals[c * step]:
                counts[c] = smoothed_share(counts[c], totals[c * step], self.alpha, categories)
            else:
                counts[c] = smoothed_share(all_counts, all_totals, self.alpha, categories)
