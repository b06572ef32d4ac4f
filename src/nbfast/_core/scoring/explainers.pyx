# Explains batches: chooses each row's two classes, and sorts the log-odds of its terms into users' columns.
#
# Every row gets a `Contest`. A dense row's record goes on with all its columns. The entries of sparse rows are
# returned apart, as the arrays of a CSR matrix.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_RawFree
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, exp, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from contract cimport Dtype, Family, Matrix, Mode, Rule, Tables, add_up_repeats, row_start
from nbfast._core.scoring.endings cimport DecisionRule, Ending
from nbfast._core.scoring.network_odds cimport Pair
from nbfast._core.scoring.term_odds cimport SPARE, Account, TermOdds, difference
from nbfast._core.scratch cimport allocate, longest_row
from nbfast._core.views cimport column_at, convert_values, require, value_at, view_piece, view_rule

from nbfast._core.scoring.ranking import largest_first

cnp.import_array()


cdef enum State:  # of a column in one row
    UNLISTED, SKIPPED, LISTED

cdef list CONTEST_FIELDS = [
    ("label", np.int32), ("against", np.int32), ("log_odds", float), ("baseline", float),
    ("is_impossible", np.int32), ("is_ruled_out", np.int32),
]
CONTEST = np.dtype(CONTEST_FIELDS)


cdef class Contests(Ending):
    """Gives each row's `label`, the class that it is `against`, and its `log_odds`.

    Each of the two is a position, or -1 for the strongest other class. With a `rule`, a row's action is its label,
    where that is a class.
    """

    cdef Py_ssize_t label, against
    cdef DecisionRule rule

    def __init__(self, Py_ssize_t classes, Py_ssize_t label, Py_ssize_t against, DecisionRule rule=None):
        require(classes > 1 and -1 <= label < classes and -1 <= against < classes)
        require(rule is None or rule.classes == classes)
        self.mode = Mode.LOG_PROBA
        self.classes = classes
        self.label = label
        self.against = against
        self.rule = rule
        self.dtype = CONTEST

    cdef int choose(self, const double* numbers, Contest* contest) except -1 nogil:
        """Begin one row's contest. A tie goes to the first class."""
        cdef Py_ssize_t label = self.label, against = self.against
        if label < 0 and self.rule is not None:
            label = self.action(numbers)
        if label < 0 or label >= self.classes or label == against:
            label = strongest_but(against, numbers, self.classes, 0)
        if against < 0:  # The order of a sum must not break a tie.
            against = strongest_but(label, numbers, self.classes, 1e-13)
        contest.pair = Pair(label=<int32_t>label, against=<int32_t>against)
        contest.log_odds = difference(numbers[label], numbers[against])
        contest.baseline = 0
        contest.is_impossible = False
        contest.is_ruled_out = numbers[label] == -INFINITY
        return 0

    cdef Py_ssize_t action(self, const double* numbers) except -1 nogil:
        """Return the position of the rule's action for a row."""
        cdef double* chances = <double*>allocate(self.classes * sizeof(double))
        cdef Py_ssize_t c
        for c in range(self.classes):  # a probability that is just its threshold must reach it, despite its logarithm
            chances[c] = exp(numbers[c]) * (1 + 4 * DBL_EPSILON * (1 + min(-numbers[c], 1000.0)))
        c = self.rule.action(chances)
        PyMem_RawFree(chances)
        return c

    cdef int finish(self, const Matrix* X, const double* numbers, Py_ssize_t rows, char* result) except -1 nogil:
        cdef Py_ssize_t row
        for row in range(rows):
            self.choose(numbers + row * self.classes, <Contest*>result + row)
        return 0


cdef inline Py_ssize_t strongest_but(
    Py_ssize_t other, const double* numbers, Py_ssize_t classes, double margin
) noexcept nogil:
    """Return the class with the largest number, leaving one out. A later one must lead by a relative margin."""
    cdef Py_ssize_t best = other == 0, c
    for c in range(1, classes):
        best = c if (c != other) & (numbers[c] - margin * (1 + fabs(numbers[c])) > numbers[best]) else best
    return best


@cython.final
cdef class ColumnExplainer:
    """Explains rows of numbers by users' columns, which have `names`, or else are known by their positions.

    `columns` has the column of each feature, or is None where the two are the same. `zeros` is "listed", "left out" or
    "in baseline if sparse".
    """

    cdef TermOdds terms
    cdef Rule rule
    cdef list names
    cdef const int32_t[::1] columns, first_features
    cdef Py_ssize_t width, features, record_size
    cdef bint has_columns, lists_zeros, folds_sparse_zeros
    cdef const double[::1] all_absent  # the terms of a sparse row without entries
    cdef object dtype

    def __cinit__(self, plan, columns, names, str zeros not None):
        self.terms = TermOdds(plan)
        self.rule = view_rule(plan.schema.rule)
        self.has_columns = columns is not None
        self.names = None if names is None else list(names)
        self.features = self.terms.features
        self.width = self.features if names is None else len(self.names)
        self.lists_zeros = zeros != "left out"
        self.folds_sparse_zeros = zeros == "in baseline if sparse"
        if self.has_columns:
            columns = np.array(columns, np.int32)
            firsts = np.zeros(self.width, np.int32)
            require(columns.shape == (self.features,) and ((0 <= columns) & (columns < self.width)).all())
            firsts[columns[::-1]] = np.arange(self.features)[::-1]
            self.columns = columns
            self.first_features = firsts
        require(self.has_columns or self.width == self.features)
        self.all_absent = np.zeros(self.terms.classes)
        if self.takes_entries and self.terms.parts.tables.constants != NULL:
            self.all_absent = plan.blocks[0].all_absent
            require(self.all_absent.shape[0] == self.terms.classes)
        fields = [("odds", float, (self.width,)), ("values", float, (self.features,)), ("states", "u1", (self.width,))]
        self.dtype = np.dtype(CONTEST_FIELDS + fields, align=True)
        self.record_size = self.dtype.itemsize

    @property
    def takes_entries(self):
        """Whether a sparse row is explained by its entries alone."""
        is_linear = self.terms.part_count == 1 and self.terms.parts.tables.family == Family.LINEAR
        return is_linear and (self.folds_sparse_zeros or not self.lists_zeros)

    def refresh(self):
        """Catch up with the plan's arrays, which a live model changes in place."""
        self.terms.refresh()

    def ending(self, Contests contests not None):
        """Return the ending that gives whole records: a contest, each column's `odds`, and what `describe` needs."""
        cdef Records ending = Records(self.terms.classes, contests.label, contests.against, contests.rule)
        ending.explainer = self
        ending.dtype = self.dtype
        return ending

    cdef inline double as_read(self, double value, Dtype dtype) noexcept nogil:
        """Return a value as the kernels read it. They compare with a threshold in the row's own precision."""
        if not self.rule.binarize:
            return value
        return value > (<double><float>self.rule.threshold if dtype == Dtype.FLOAT32 else self.rule.threshold)

    cdef void fill_record(self, const Matrix* X, Py_ssize_t row, Contest* contest, Account* account) noexcept nogil:
        """Fill all of a record that follows the choice of its classes."""
        cdef double* odds = <double*>(contest + 1)
        cdef double* values = odds + self.width
        cdef uint8_t* states = <uint8_t*>(values + self.features)
        cdef double* x = account.scores + self.features + SPARE if self.rule.binarize else values
        cdef bint hides_zeros = not self.lists_zeros or (self.folds_sparse_zeros and X.indptr != NULL)
        cdef Py_ssize_t j
        read_row(X, row, self.features, values)
        if self.rule.binarize:
            for j in range(self.features):
                x[j] = self.as_read(values[j], X.dtype)
        account.pair = contest.pair
        self.terms.fill(x, account)
        account.is_impossible &= not contest.is_ruled_out
        if account.is_impossible:
            memset(account.odds, 0, self.features * sizeof(double))
            memset(account.is_read, 0, self.features)
        if self.has_columns:
            memset(odds, 0, self.width * sizeof(double))
            memset(states, UNLISTED, self.width)
            for j in range(self.features):
                odds[self.columns[j]] += account.odds[j]
                states[self.columns[j]] = max(states[self.columns[j]], SKIPPED + account.is_read[j])
        else:
            memcpy(odds, account.odds, self.width * sizeof(double))
            for j in range(self.features):
                states[j] = SKIPPED + account.is_read[j]
        if hides_zeros and not self.has_columns:
            for j in range(self.features):
                account.unowned += 0 if x[j] else odds[j]
                odds[j] = odds[j] if x[j] else 0
                states[j] = states[j] if x[j] else <uint8_t>UNLISTED
        settle(contest, &self.terms.bias[0], &self.terms.prior[0], account.unowned, account.is_impossible)

    def describe(self, cnp.ndarray records not None, Py_ssize_t row):
        """Return a record's (label, against, baseline, contributions, skipped, values), with the classes' positions."""
        require(records.dtype is self.dtype and records.ndim == 1 and 0 <= row < len(records))
        cdef const Contest* contest = <const Contest*>cnp.PyArray_GETPTR1(records, row)
        cdef const double* odds = <const double*>(contest + 1)
        cdef const double* values = odds + self.width
        cdef const uint8_t* states = <const uint8_t*>(values + self.features)
        cdef list names = [], amounts = [], skipped = []
        cdef dict given = {}
        cdef Py_ssize_t j
        for j in range(self.width):
            if states[j] != UNLISTED:
                name = j if self.names is None else self.names[j]
                if states[j] == SKIPPED:
                    skipped.append(name)
                else:
                    names.append(name)
                    amounts.append(odds[j])
                    given[name] = values[self.first_features[j] if self.has_columns else j]
        return contest.pair.label, contest.pair.against, contest.baseline, largest_first(names, amounts), skipped, given

    def entries(self, piece, cnp.ndarray contests not None):
        """Settle the contests of a CSR matrix's rows. Return (lengths, features, odds, values) of their entries."""
        cdef Matrix X
        view_piece(piece, &X)
        require(self.takes_entries and X.indptr != NULL and X.columns == self.features)
        cdef Contest* contest = checked_contests(contests, X.rows, self.terms.classes)
        cdef Py_ssize_t room = max(0, row_start(&X, X.rows) - row_start(&X, 0)), longest = longest_row(&X)
        cdef int64_t[::1] lengths = np.empty(X.rows, np.int64)
        cdef int32_t[::1] features = np.empty(room + 1, np.int32), seen = np.empty(8 * longest + 8, np.int32)
        cdef double[::1] odds = np.empty(room + 1), values = np.empty(room + 1)
        cdef Py_ssize_t used = 0, row, count
        with nogil:
            for row in range(X.rows):
                count = read_entries(&X, row, min(longest, room - used), &features[used], &values[used], &seen[0])
                lengths[row] = self.weigh_entries(
                    contest + row, count, &features[used], &values[used], &odds[used], X.dtype
                )
                used += lengths[row]
        return lengths.base, features.base[:used], odds.base[:used], values.base[:used]

    cdef Py_ssize_t weigh_entries(
        self, Contest* contest, Py_ssize_t count, int32_t* features, double* values, double* odds, Dtype dtype
    ) noexcept nogil:
        """Set the log-odds of one row's entries, without those that are read as 0. Return how many are left."""
        cdef const Tables* block = &self.terms.parts.tables
        cdef Pair pair = contest.pair
        cdef double unowned = self.all_absent[pair.label] - self.all_absent[pair.against], x, absent
        cdef bint is_impossible = self.terms.bias[pair.label] == -INFINITY
        cdef Py_ssize_t kept = 0, i, at
        for i in range(count):
            x = self.as_read(values[i], dtype)
            at = features[i] * block.classes
            if x:
                absent = block.constants[at + pair.label] - block.constants[at + pair.against] if block.constants else 0
                odds[kept] = x * difference(block.weights[at + pair.label], block.weights[at + pair.against]) + absent
                is_impossible |= block.weights[at + pair.label] == -INFINITY
                features[kept] = features[i]
                values[kept] = values[i]
                unowned -= absent
                kept += 1
        is_impossible &= not contest.is_ruled_out
        if is_impossible:
            memset(odds, 0, kept * sizeof(double))
        settle(contest, &self.terms.bias[0], &self.terms.prior[0], unowned, is_impossible)
        return kept


@cython.final
cdef class Records(Contests):
    """The ending of a `ColumnExplainer`."""

    cdef ColumnExplainer explainer

    cdef int finish(self, const Matrix* X, const double* numbers, Py_ssize_t rows, char* result) except -1 nogil:
        if self.explainer is None or not X or X.columns < self.explainer.features:
            with gil:
                require(False)
        cdef Py_ssize_t room = self.explainer.features + SPARE, row
        cdef Account account
        cdef Contest* contest
        account.odds = <double*>allocate(4 * room * sizeof(double))
        account.scores = account.odds + room  # twice as long, as `fill_record` keeps a row there too
        account.codes = <int32_t*>(account.scores + 2 * room)
        account.is_read = <uint8_t*>(account.codes + room)
        for row in range(rows):
            contest = <Contest*>(result + row * self.explainer.record_size)
            self.choose(numbers + row * self.classes, contest)
            self.explainer.fill_record(X, row, contest, &account)
        PyMem_RawFree(account.odds)
        return 0


cdef Contest* checked_contests(cnp.ndarray contests, Py_ssize_t rows, Py_ssize_t classes) except NULL:
    """Return the contests in an array that came from Python, after checking its size and its classes."""
    require(contests.dtype is CONTEST and cnp.PyArray_ISCARRAY(contests) and cnp.PyArray_SIZE(contests) == rows)
    cdef Contest* first = <Contest*>cnp.PyArray_DATA(contests)
    cdef Py_ssize_t row
    for row in range(rows):
        require(0 <= first[row].pair.label < classes and 0 <= first[row].pair.against < classes)
    return first


cdef inline void read_row(const Matrix* X, Py_ssize_t row, Py_ssize_t n, double* values) noexcept nogil:
    """Set the first n values of a dense or sparse row."""
    cdef Py_ssize_t at, column
    if not X.indptr:
        convert_values(X.dtype, X.data + row * X.row_step, X.column_step, n, values)
    else:
        memset(values, 0, n * sizeof(double))
        for at in range(max(0, row_start(X, row)), min(X.stored, row_start(X, row + 1))):
            column = column_at(X, at)
            if 0 <= column < n and not (X.dtype == Dtype.BOOL and values[column]):
                values[column] += value_at(X.dtype, X.data + at * X.column_step)


cdef inline Py_ssize_t read_entries(
    const Matrix* X, Py_ssize_t row, Py_ssize_t room, int32_t* features, double* values, int32_t* seen
) noexcept nogil:
    """Read a sparse row's entries with any repeats added up, and return their number."""
    cdef Py_ssize_t start = max(0, row_start(X, row)), count = 0, previous = -1, at
    cdef bint is_increasing = True
    for at in range(start, min(X.stored, row_start(X, row + 1), start + room)):
        features[count] = <int32_t>column_at(X, at)
        values[count] = value_at(X.dtype, X.data + at * X.column_step)
        is_increasing = is_increasing & (features[count] > previous)
        previous = features[count]
        count += previous >= 0
    return count if is_increasing else add_up_repeats(features, values, count, seen, X.dtype == Dtype.BOOL)
