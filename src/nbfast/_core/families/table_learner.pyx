# The statistics of Gaussian, Poisson and categorical columns, changed in place. row_learner.pyx has the rules.

import numpy as np

cimport numpy as cnp
from cpython.long cimport PyLong_Check
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.math cimport INFINITY, NAN, fabs, isnan, log

from nbfast._core.text.cells cimport doubles
from nbfast._core.families.code_column cimport CodeColumn
from nbfast._core.families.row_learner cimport Entries, RowLearner, Rows, are_ordinary, are_within, leaves_much, multiply
from nbfast._core.reading.row_reader cimport is_sequence, read_number
from nbfast._core.families.subtraction cimport covers, less, residue
from nbfast._core.views cimport require

cnp.import_array()

cdef struct Moment:  # of one numeric column in one class, as in _statistics/moments.py
    double weight, origin, offset, squares

cdef double OUTSIZED = 1e9  # as in _statistics/moments.py
cdef double MOST_CATEGORY_CELLS = 1e8  # as in _statistics/code_counts.py


cdef class TableLearner(RowLearner):
    """Its features are so many numeric columns, and then the categorical `columns`. `moments` is (numeric, classes, 4).

    Until `read_table`, it reads a matrix: one kind of column, no gaps, and one smoothing for all the variances.
    """

    cdef readonly cnp.ndarray moments
    cdef readonly tuple columns
    cdef tuple keys, places
    cdef bytes is_poisson
    cdef Py_ssize_t numeric, categorical, slots
    cdef double alpha, var_smoothing, ddof

    def __init__(
        self, classes, labels, Py_ssize_t numeric, columns, *, class_prior, frames, var_smoothing=0, alpha=0,
        prior_alpha=0, ddof=0,
    ):
        self.columns, self.numeric, self.categorical = tuple(columns), numeric, len(columns)
        for column in self.columns:
            require(column is not None and (<CodeColumn?>column).classes == len(classes))
            self.slots += (<CodeColumn>column).size + 1
        cells = (4 * numeric + self.slots) * len(classes)
        RowLearner.__init__(self, classes, labels, numeric + self.categorical, cells, class_prior, prior_alpha)
        self.moments, self.is_poisson = np.zeros((numeric, self.classes, 4)), bytes(numeric)
        self.alpha, self.var_smoothing, self.ddof = alpha, var_smoothing, ddof
        self.is_matrix, self.frames = True, frames

    def read_table(self, keys, places, is_poisson):
        """Read a table's rows. `places` has the feature of each key, or -1 if it is ignored.

        The subclass's `spelling_of(column, value)` returns the loose spelling of a plain new category, or else None.
        """
        require(len(keys) == len(places) and len(is_poisson) == self.numeric)
        require(sorted([place for place in places if place != -1]) == list(range(self.features)))
        require(all([column.codes is not None for column in self.columns]))
        self.keys, self.places, self.is_poisson, self.is_matrix = tuple(keys), tuple(places), bytes(is_poisson), False

    cdef bint read(self, row, double* values, Rows rows, bint is_learnt) except -1:
        cdef Py_ssize_t found = 0, j
        if self.is_matrix:
            return RowLearner.read(self, row, values, rows, is_learnt)
        if cnp.PyArray_CheckExact(row) and cnp.PyArray_NDIM(row) == 1 and row.dtype.kind in "iuf":
            row = row.tolist()
        if is_sequence(row):
            row = tuple(row)  # reading a cell may run code that shortens a list
            for j in range(len(self.places) if len(row) == len(self.places) else 0):
                found += read_cell(self, self.places[j], (<tuple>row)[j], values, rows, is_learnt)
            return found == len(self.places) == len(row)
        if type(row) is not dict:
            return False
        for j in range(len(self.places)):
            value = (<dict>row).get(self.keys[j], self)
            found += value is not self
            if value is self and not may_be_absent(self, j, is_learnt):
                return False
            if not read_cell(self, self.places[j], None if value is self else value, values, rows, is_learnt):
                return False
        return not is_learnt or found == len(row)  # a new key would add a column

    cdef bint takes(self, const double* values, Py_ssize_t count) noexcept:
        if not self.is_matrix or (self.numeric and self.categorical):
            return not self.is_matrix  # `read_cell` has checked a table's
        return are_ordinary(values, count) if self.numeric else are_within(values, count, MOST_CATEGORY_CELLS, True)

    cdef bint make_room(self, Rows rows) except -1:
        if self.is_matrix:
            return not self.categorical or make_room_for_codes(self, rows)
        if rows.new_categories is None:
            return True
        if (self.slots + len(rows.new_categories)) * self.classes > MOST_CATEGORY_CELLS:
            return False
        cdef CodeColumn column
        for column, _ in rows.new_categories:
            column.grow(column.next_code() + 1)
        for column, category in rows.new_categories:
            column.admit(category)
        self.slots += len(rows.new_categories)
        return True

    cdef void add(self, const Entries* row, Py_ssize_t label, double weight) noexcept:
        cdef const double* codes = row.values + self.numeric
        cdef PyObject** columns = PySequence_Fast_ITEMS(self.columns)
        cdef Py_ssize_t j
        add_numbers(row.values, self.numeric, moments_of(self, 0) + label, self.classes, weight)
        for j in range(self.categorical):
            if not isnan(codes[j]):
                (<CodeColumn>columns[j]).add(codes[j], label, weight)

    cdef bint take_back(self, const Entries* row, Py_ssize_t label, double weight) except -1:
        cdef Py_ssize_t j
        cdef Moment rest
        for j in range(self.features):
            if not can_spare(self, j, row.values[j], label, weight):
                return False
        for j in range(self.numeric):
            if not isnan(row.values[j]):
                rest = without(moments_of(self, j)[label], row.values[j], weight)
                moments_of(self, j)[label] = rest
        for j in range(self.numeric, self.features):
            if not isnan(row.values[j]):
                remove_code(self, self.columns[j - self.numeric], row.values[j], label, weight)
        return True

    cdef bint score(self, const Entries* row, double* scores) noexcept:
        # After the scores come factors whose logarithms are yet to be added.
        cdef double* factors = scores + self.classes
        cdef double shared_smoothing = matrix_smoothing(self) if self.is_matrix else 0
        cdef Py_ssize_t j, c
        for c in range(self.classes):
            scores[c], factors[c] = 0, 1
        for j in range(self.numeric):
            if isnan(row.values[j]):
                continue
            if self.is_poisson[j]:
                add_poisson_terms(self, j, row.values[j], scores)
            elif not add_gaussian_terms(self, j, row.values[j], shared_smoothing, scores):
                return False
        for c in range(self.classes):
            scores[c], factors[c] = (scores[c] + log(factors[c])) / 2, 1
            multiply(scores + c, factors + c, self.prior(c))
        for j in range(self.categorical):
            if not add_category_terms(self, self.columns[j], row.values[self.numeric + j], scores):
                return False
        for c in range(self.classes):
            scores[c] += log(factors[c])
        return True


cdef inline Moment* moments_of(TableLearner learner, Py_ssize_t feature) noexcept:
    """Return a numeric feature's moments in each class."""
    return <Moment*>doubles(learner.moments) + feature * learner.classes


cdef inline double weight_with_value(TableLearner learner, Py_ssize_t feature, Py_ssize_t label) noexcept:
    """Return the weight of a class's rows that have a value for a feature."""
    if feature < learner.numeric:
        return moments_of(learner, feature)[label].weight
    return (<CodeColumn>learner.columns[feature - learner.numeric]).totals()[label]


cdef bint may_be_absent(TableLearner learner, Py_ssize_t column, bint is_learnt) except -1:
    """Return whether a dict may lack a column's key. At prediction it may only if training had gaps there."""
    cdef Py_ssize_t feature = learner.places[column], c
    if type(learner.keys[column]) is not str:
        return False
    if is_learnt or feature < 0:
        return True
    for c in range(learner.classes):
        if weight_with_value(learner, feature, c) < doubles(learner.weights)[c] * (1 - 1e-9):
            return True
    return False


cdef inline bint read_cell(
    TableLearner learner, Py_ssize_t feature, value, double* values, Rows rows, bint is_learnt
) except -1:
    """Read one feature's cell, with NaN for a missing one. Return False to decline it."""
    if feature < 0:
        return True
    cdef double* number = values + feature
    if value is None or (type(value) is float and isnan(value)):
        number[0] = NAN
        return True
    if feature < learner.numeric:
        if not (read_number(value, number) and are_ordinary(number, 1)):
            return False
        return not learner.is_poisson[feature] or are_within(number, 1, 1e15, True)
    return read_category(learner, feature - learner.numeric, value, number, rows, is_learnt)


cdef bint read_category(
    TableLearner learner, Py_ssize_t position, value, double* code, Rows rows, bint is_learnt
) except -1:
    """Read a category's code. A new category is noted in `rows` if it is to be learnt, and is otherwise left out."""
    cdef CodeColumn column = learner.columns[position]
    if not (type(value) is str or PyLong_Check(value)):
        return False
    if (known := column.codes.get(value)) is not None:
        code[0] = <Py_ssize_t>known
        return True
    if (spelling := learner.spelling_of(position, value)) is None:
        return False
    if not is_learnt:
        code[0] = NAN
        return spelling not in column.spellings
    code[0], rows.new_categories = column.next_code(), [*(rows.new_categories or ()), (column, (value, spelling))]
    return True


cdef bint make_room_for_codes(TableLearner learner, Rows rows) except -1:
    """Widen each of a matrix's categorical columns to the rows' largest code. Return False if that passes the limit."""
    cdef Py_ssize_t added = 0, j
    cdef CodeColumn column
    cdef list sizes = [size_with(rows, learner.numeric + j, learner.columns[j]) for j in range(learner.categorical)]
    for j, column in enumerate(learner.columns):
        added += <Py_ssize_t>sizes[j] - column.size
    if (learner.slots + added) * <double>learner.classes > MOST_CATEGORY_CELLS:
        return False
    for j, column in enumerate(learner.columns):
        column.grow(sizes[j])
    for j, column in enumerate(learner.columns):
        column.size = sizes[j]
    learner.slots += added
    return True


cdef inline Py_ssize_t size_with(Rows rows, Py_ssize_t feature, CodeColumn column) noexcept:
    """Return how many codes a matrix's column has after some more rows."""
    cdef Py_ssize_t last = column.size - 1, i
    for i in range(rows.count):
        last = max(last, <Py_ssize_t>rows.values[i * rows.width + feature])
    return last + 1


cdef inline void add_numbers(
    const double* values, Py_ssize_t n, Moment* moment, Py_ssize_t step, double weight
) noexcept:
    """Add each of n values to its moments, which lie a step apart."""
    cdef double value, gap, share = 0, before = -1
    cdef Py_ssize_t j
    for j in range(n):
        value = values[j]
        if not isnan(value):
            if moment.weight != before:  # most columns have their class's weight, and so share a division
                before, share = moment.weight, weight / (moment.weight + weight)
            if not before:
                moment.origin, moment.offset = value, 0
            gap = value - moment.origin - moment.offset
            moment.weight, moment.offset = before + weight, moment.offset + gap * share
            moment.squares += gap * gap * (share * before)
        moment += step


cdef inline Moment without(Moment moment, double value, double weight) noexcept:
    """Return moments without one of their values."""
    cdef double gap = value - moment.origin - moment.offset, share = weight / (moment.weight - weight)
    return Moment(
        weight=moment.weight - weight, origin=moment.origin, offset=moment.offset - gap * share,
        squares=moment.squares - gap * gap * share * moment.weight,
    )


cdef bint can_spare(TableLearner learner, Py_ssize_t feature, double value, Py_ssize_t label, double weight) noexcept:
    """Return whether one cell can be taken back without any of the rules for what is nearly gone."""
    cdef double present = weight_with_value(learner, feature, label), noise
    cdef Moment moment, rest
    if isnan(value):
        return present <= doubles(learner.weights)[label] - weight + residue(weight)
    if not leaves_much(present, weight):
        return False
    if feature >= learner.numeric:
        return has_code(learner, learner.columns[feature - learner.numeric], value, label, weight)
    moment = moments_of(learner, feature)[label]
    rest, noise = without(moment, value, weight), 1e-7 * fabs(moment.offset) + 1e-13 * fabs(value)
    if not moment.squares:
        return value == moment.origin and not moment.offset
    return rest.squares > max(1e-3 * moment.squares, noise * noise * moment.weight)


cdef bint has_code(TableLearner learner, CodeColumn column, double code, Py_ssize_t label, double weight) noexcept:
    """Return whether a class has a code with so much weight. A matrix's largest code must also keep some."""
    if learner.is_matrix and code >= column.size:
        return False
    if learner.is_matrix and code == column.size - 1 and total_of(column.counts(code), learner.classes) < 1.5 * weight:
        return False
    return covers(column.counts(code)[label], weight)


cdef inline double total_of(const double* counts, Py_ssize_t classes) noexcept:
    """Return the sum of a code's counts."""
    cdef double total = 0
    cdef Py_ssize_t c
    for c in range(classes):
        total += counts[c]
    return total


cdef int remove_code(TableLearner learner, CodeColumn column, double code, Py_ssize_t label, double weight) except -1:
    """Take weight from a code. A table's category goes with the last of its counts."""
    column.counts(code)[label] = less(column.counts(code)[label], weight)
    column.totals()[label] -= weight
    if not learner.is_matrix and not total_of(column.counts(code), learner.classes):
        column.drop(<Py_ssize_t>code)
        learner.slots -= 1
    return 0


cdef double matrix_smoothing(TableLearner learner) noexcept:
    """Return what a matrix adds to all its variances, or NaN if it has an outsized feature."""
    cdef double widest = 0, narrowest = INFINITY, variance
    cdef Py_ssize_t j
    for j in range(learner.numeric):
        variance = overall(moments_of(learner, j), learner.classes).squares
        widest, narrowest = max(widest, variance), min(narrowest, variance) if variance else narrowest
    return learner.var_smoothing * widest if widest <= OUTSIZED * narrowest else NAN


cdef inline Moment overall(const Moment* moments, Py_ssize_t classes) noexcept:
    """Return a feature's moments over all classes, scaled to a weight of 1."""
    cdef double weight = 0, centre = 0, squares = 0, gap
    cdef Py_ssize_t c
    for c in range(classes):
        weight += moments[c].weight
        centre += moments[c].weight * (moments[c].origin - moments[0].origin + moments[c].offset)
    cdef double per_weight = 1 / weight
    for c in range(classes):
        gap = moments[c].origin - moments[0].origin + moments[c].offset - centre * per_weight
        squares += moments[c].squares + moments[c].weight * gap * gap
    return Moment(weight=1, origin=moments[0].origin, offset=centre * per_weight, squares=squares * per_weight)


cdef inline bint add_gaussian_terms(
    TableLearner learner, Py_ssize_t feature, double value, double smoothing, double* scores
) noexcept:
    """Add twice a measurement's terms. Return False if some class needs one of the rules for scarce data."""
    cdef const Moment* moment = moments_of(learner, feature)
    cdef double freedom, precision, gap, least
    cdef Py_ssize_t c
    if not learner.is_matrix:
        smoothing = learner.var_smoothing * overall(moment, learner.classes).squares
    for c in range(learner.classes):
        freedom, least = moment[c].weight - learner.ddof, 1e-15 * (moment[c].origin + moment[c].offset)
        if freedom <= 0 and not learner.prior(c):
            continue
        if freedom <= 0 or not (learner.is_matrix or moment[c].squares > least * least * freedom):
            return False
        precision = freedom / (moment[c].squares + smoothing * freedom)
        if not 1e-140 < precision < 1e140:
            return False
        gap = value - moment[c].origin - moment[c].offset
        scores[c] -= gap * gap * precision
        multiply(scores + c, scores + learner.classes + c, precision)
    return True


cdef void add_poisson_terms(TableLearner learner, Py_ssize_t feature, double value, double* scores) noexcept:
    """Add twice a count's terms. They are NaN for a column with one value, which is scored by whether it is there."""
    cdef const Moment* moment = moments_of(learner, feature)
    cdef Moment everything = overall(moment, learner.classes)
    cdef double mean = everything.origin + everything.offset if everything.squares else NAN, own_share, rate
    cdef Py_ssize_t c
    for c in range(learner.classes):
        own_share = moment[c].weight / (moment[c].weight + learner.alpha) if moment[c].weight else 0
        rate = mean + own_share * (moment[c].origin + moment[c].offset - mean)
        scores[c] += 2 * (value * log(rate / mean) - (rate - mean)) if rate > 1e-6 * mean else NAN


cdef inline bint add_category_terms(TableLearner learner, CodeColumn column, double code, double* scores) noexcept:
    """Multiply in a category's probabilities. Return False if its column needs one of the rules for untidy data."""
    cdef Py_ssize_t c
    # A gap may be a lone category's second value, and twins are joined by their counts.
    if code >= column.size if learner.is_matrix else column.size < 2 or len(column.spellings) != column.size:
        return False
    for c in range(0 if isnan(code) else learner.classes):
        if column.totals()[c]:
            multiply(
                scores + c, scores + learner.classes + c,
                (column.counts(code)[c] + learner.alpha) / (column.totals()[c] + learner.alpha * column.size),
            )
        elif learner.prior(c):
            return False
    return True
