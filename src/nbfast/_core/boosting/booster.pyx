# The state of a fit of correction tables. _auto/boosting/rounds.py has the method, and the order of these calls.
#
# Rows are cut into *bands* by their number alone. Each band has its own sums, so threads do not change the bits.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_RawFree
from libc.math cimport exp, rint
from libc.stdint cimport INT32_MAX, int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from contract cimport (
    BUCKETS, CELL_UNITS, FLOAT_LANES, JUDGES, MOST_COMBINATIONS, MOST_DEPTH, MOST_DISCRIMINANTS, MOST_TABLES,
    TRIALS_AT_ONCE, FillJob, Test, TestSearch,
)
from nbfast._core.arrays cimport hold
from nbfast._core.dispatch cimport kernels
from nbfast._core.scratch cimport allocate
from nbfast._core.views cimport require

cnp.import_array()

cdef enum:
    BAND_ROWS = 1 << 15

TEST = np.dtype([("feature", np.int32), ("shift", np.int32), ("threshold", np.int32), ("answers", np.uint8, 256)])
MOST_CORRECTION_TABLES, MOST_CORRECTION_DEPTH, CELL_SCALE = MOST_TABLES, MOST_DEPTH, CELL_UNITS
DISCRIMINANT_LIMIT, COMBINATION_LIMIT, JUDGE_COUNT = MOST_DISCRIMINANTS, MOST_COMBINATIONS, JUDGES

cdef struct Totals:  # of one class in one cell
    double residual, curvature
    double judged  # the part of the residual that the judge's rows have


def state_pitch(Py_ssize_t classes):
    """Return the floats in a row's state: its odds, or its probabilities and at least one float more."""
    return 1 if classes == 2 else 4 if classes == 3 else (classes + FLOAT_LANES) // FLOAT_LANES * FLOAT_LANES


cdef inline void* data(cnp.ndarray array) noexcept nogil:
    """Return where an array's values begin."""
    return cnp.PyArray_DATA(array)


@cython.final
cdef class Booster:
    """`rows` is a `Training` from _auto/boosting/training.py. Its `state` changes in place."""

    cdef readonly cnp.ndarray tests, cells, cell_weights, credits
    cdef readonly Py_ssize_t bands
    cdef list owners
    cdef cnp.ndarray sums, factors
    cdef FillJob job
    cdef TestSearch search
    cdef Py_ssize_t classes, outputs, cell_floats
    cdef double rate, penalty

    def __cinit__(self, rows, Py_ssize_t depth, Py_ssize_t tables, Py_ssize_t trials, double rate, double penalty):
        cdef Py_ssize_t features = len(rows.codes), count = len(rows.labels), pitch = state_pitch(rows.classes)
        self.classes = rows.classes
        self.outputs = 1 if rows.classes == 2 else rows.classes
        self.owners = []
        self.rate = rate
        self.penalty = penalty
        self.bands = (count + BAND_ROWS - 1) // BAND_ROWS
        require(self.classes >= 2 and 0 < depth <= MOST_DEPTH and 0 < count <= INT32_MAX and trials > 0 and penalty > 0)
        require(0 <= rows.labels.min() <= rows.labels.max() < self.classes and rate > 0)
        require(1 < rows.sizes.min() <= rows.sizes.max() <= 256)
        self.tests = np.zeros((tables, depth), TEST)
        self.credits = np.zeros((tables, depth))
        self.cells = np.zeros((tables, 1 << depth, self.outputs), np.int16)
        self.cell_weights = np.zeros((tables, 1 << depth))
        self.cell_floats = 8 if pitch == 1 else 3 * pitch + 4
        self.sums = np.zeros((self.bands, self.cell_floats << depth), np.float32)
        self.factors = np.zeros((256, pitch), np.float32)
        self.factors[:, :self.outputs] = 1

        self.job.all_rows = count
        self.job.depth = depth
        self.job.pitch = pitch
        self.job.factors = <float*>data(self.factors)
        self.job.codes = <const uint8_t*>hold(self.owners, rows.codes, cnp.NPY_UINT8, (features, count))
        self.job.labels = <const int32_t*>hold(self.owners, rows.labels, cnp.NPY_INT32, (count,))
        self.job.weights = <const float*>hold(self.owners, rows.weights, cnp.NPY_FLOAT32, (count,))
        self.job.judges = <const uint8_t*>hold(self.owners, rows.judges, cnp.NPY_UINT8, (count,))
        self.job.state = <float*>hold(self.owners, rows.state, cnp.NPY_FLOAT32, (count, pitch))
        self.job.cells = <uint8_t*>hold(self.owners, np.zeros(count, np.uint8), cnp.NPY_UINT8, (count,))
        one_hot = np.arange(2 * pitch) == pitch
        self.job.one_hot = <const float*>hold(self.owners, one_hot, cnp.NPY_FLOAT32, (2 * pitch,)) + pitch

        self.search.codes = self.job.codes
        self.search.all_rows = count
        self.search.features = features
        self.search.depth = depth
        self.search.pitch = max(2, pitch)
        self.search.trials = (trials + TRIALS_AT_ONCE - 1) // TRIALS_AT_ONCE * TRIALS_AT_ONCE
        self.search.penalty = <float>penalty
        self.search.sizes = <const int32_t*>hold(self.owners, rows.sizes, cnp.NPY_INT32, (features,))
        self.search.is_ordered = <const uint8_t*>hold(self.owners, rows.is_ordered, cnp.NPY_UINT8, (features,))
        self.search.has_gap = <const uint8_t*>hold(self.owners, rows.has_gap, cnp.NPY_UINT8, (features,))

    def choose(self, Py_ssize_t table, const int32_t[::1] rows not None, const float[:, ::1] slopes not None, pair):
        """Choose a table's tests on a sample, less its judge's rows. With a `pair`, its first test must be set."""
        cdef TestSearch search = self.search
        cdef Py_ssize_t histogram_floats = TRIALS_AT_ONCE * BUCKETS * search.pitch << (search.depth - 1)
        cdef Py_ssize_t count = rows.shape[0], i
        require(0 <= table < len(self.tests) and slopes.shape[0] == rows.shape[0] and slopes.shape[1] == search.pitch)
        cdef Test* tests = <Test*>data(self.tests) + table * search.depth
        search.pair[0], search.pair[1] = pair or (-1, -1)
        require(not pair or 0 <= min(*pair, tests.feature) <= max(*pair, tests.feature) < search.features)
        search.seed = <uint64_t>table << 32
        for i in range(count):
            require(0 <= rows[i] < search.all_rows)
        cdef Py_ssize_t floats = histogram_floats + (BUCKETS + count) * search.pitch
        cdef char* memory = <char*>allocate(64 + 4 * (floats + 2 * count + search.features))
        search.histograms = <float*>(memory + (-<size_t>memory & 63))
        search.gains = search.histograms + histogram_floats
        search.places = <uint32_t*>(search.histograms + floats)
        search.deck = <int32_t*>search.places + count
        cdef float* own_slopes = search.gains + BUCKETS * search.pitch
        cdef int32_t* own_rows = search.deck + search.features
        search.slopes = own_slopes
        search.rows = own_rows
        search.count = 0
        with nogil:
            for i in range(count):
                if self.job.judges[rows[i]] != table % JUDGES:
                    own_rows[search.count] = rows[i]
                    memcpy(own_slopes + search.count * search.pitch, &slopes[i, 0], search.pitch * sizeof(float))
                    search.count += 1
            kernels.choose_tests(&search, tests)
        PyMem_RawFree(memory)

    def add_up(self, Py_ssize_t table, Py_ssize_t band):
        """Apply the last finished table to a band of rows, and add up their slopes in this table's cells."""
        cdef FillJob job = self.job
        cdef Py_ssize_t floats = self.cell_floats << job.depth, level
        require(0 <= table < len(self.tests) and 0 <= band < self.bands)
        job.tests = <Test*>data(self.tests) + table * job.depth
        job.judge = table % JUDGES
        job.sums = <float*>data(self.sums) + band * floats
        for level in range(job.depth):
            require(0 <= job.tests[level].feature < self.search.features)
        with nogil:
            memset(job.sums, 0, floats * sizeof(float))
            kernels.fill_cells(&job, band * BAND_ROWS, min((band + 1) * BAND_ROWS, job.all_rows))

    def finish(self, Py_ssize_t table):
        """Set a table's cells from all the bands' sums. Return its gain, and that gain as its judge sees it."""
        cdef Py_ssize_t depth = self.job.depth, count = self.outputs << depth
        cdef double gain, judged
        require(0 <= table < len(self.tests))
        cdef Totals* totals = <Totals*>allocate(count * sizeof(Totals))  # (cells, outputs)
        with nogil:
            self.add_bands(totals, <double*>data(self.cell_weights) + (table << depth))
            self.set_cells(totals, <int16_t*>data(self.cells) + table * count)
            gain = self.gain_of(totals, count)
            judged = self.judged_gain_of(totals, count)
            self.credit_tests(totals, <double*>data(self.credits) + table * depth)
        PyMem_RawFree(totals)
        return gain, judged

    cdef void add_bands(self, Totals* totals, double* weights) noexcept nogil:
        """Set each cell's totals and its weight."""
        cdef const float* sums = <float*>data(self.sums)
        cdef Py_ssize_t pitch = self.job.pitch, cells = 1 << self.job.depth, _, cell, c
        cdef Totals* own
        memset(totals, 0, cells * self.outputs * sizeof(Totals))
        memset(weights, 0, cells * sizeof(double))
        for _ in range(self.bands):
            for cell in range(cells):
                own = totals + cell * self.outputs
                if pitch == 1:  # four sums for each label
                    own.residual += <double>sums[4] - sums[0]
                    own.curvature += <double>sums[5] + sums[1]
                    own.judged += <double>sums[6] - sums[2]
                    weights[cell] += <double>sums[7] + sums[3]
                else:
                    for c in range(self.classes):
                        own[c].residual += sums[c]
                        own[c].curvature += sums[pitch + c]
                        own[c].judged += sums[2 * pitch + c]
                    weights[cell] += sums[3 * pitch]
                sums += self.cell_floats

    cdef inline double per_residual(self, const Totals* own) noexcept nogil:
        """Return a cell's Newton step for a residual of 1. With two classes, one number moves both apart."""
        return (2 if self.outputs == 1 else 1) / (max(own.curvature, 0.0) + self.penalty)

    cdef void set_cells(self, const Totals* totals, int16_t* cells) noexcept nogil:
        """Take a short Newton step in each cell, and set the factors by which it will change the rows' states."""
        cdef float* factors = <float*>data(self.factors)
        cdef double longest = 8 if self.outputs == 1 else 4, step
        cdef Py_ssize_t i
        longest = min(longest * self.rate, 1.5)  # so that it fits a cell
        for i in range(self.outputs << self.job.depth):
            step = self.rate * totals[i].residual * self.per_residual(totals + i)
            cells[i] = <int16_t>rint(CELL_UNITS * min(max(step, -longest), longest))
            step = exp(<double>cells[i] / CELL_UNITS)
            if self.outputs == 1:
                factors[2 * i] = <float>step
                factors[2 * i + 1] = <float>(1 / step)
            else:
                factors[i // self.outputs * self.job.pitch + i % self.outputs] = <float>step

    cdef double gain_of(self, const Totals* totals, Py_ssize_t count) noexcept nogil:
        """Return what some cells seem to gain."""
        cdef double gain = 0
        cdef Py_ssize_t i
        for i in range(count):
            gain += totals[i].residual * totals[i].residual * self.per_residual(totals + i)
        return gain

    cdef double judged_gain_of(self, const Totals* totals, Py_ssize_t count) noexcept nogil:
        """Return what some cells gain by the agreement of the judge's rows with the others."""
        cdef double gain = 0
        cdef Py_ssize_t i
        for i in range(count):
            gain += (totals[i].residual - totals[i].judged) * totals[i].judged * self.per_residual(totals + i)
        return gain * JUDGES * JUDGES / (JUDGES - 1)

    cdef void credit_tests(self, Totals* totals, double* credits) noexcept nogil:
        """Credit each of a table's tests with the judged gain that it adds to those before it. It uses up `totals`."""
        cdef double after = self.judged_gain_of(totals, self.outputs << self.job.depth), before
        cdef Py_ssize_t count, level, i
        for level in range(self.job.depth - 1, -1, -1):
            count = self.outputs << level
            for i in range(count):
                totals[i].residual += totals[count + i].residual
                totals[i].curvature += totals[count + i].curvature
                totals[i].judged += totals[count + i].judged
            before = self.judged_gain_of(totals, count)
            credits[level] = self.rate * (after - before)
            after = before

    def need(self, Py_ssize_t band):
        """Return the sum of the own class's residual over a band's rows, as they were last added up."""
        cdef double total = 0
        cdef Py_ssize_t row
        require(0 <= band < self.bands)
        with nogil:
            for row in range(band * BAND_ROWS, min((band + 1) * BAND_ROWS, self.job.all_rows)):
                total += residual_of(&self.job, row)
        return total

    def sample(self, Py_ssize_t band, double per_residual, double position, Py_ssize_t most):
        """Return up to `most` of a band's rows, with their slopes weighted back.

        A row's chance is its residual times `per_residual`. One is drawn whenever the chances, added to `position`,
        pass a whole number.
        """
        cdef FillJob job = self.job
        cdef Py_ssize_t pitch = self.search.pitch, taken = 0, row, i
        require(0 <= band < self.bands and 0 <= position < 1 and most >= 0 and per_residual > 0)
        cdef cnp.ndarray rows = np.empty(most + 1, np.int32), slopes = np.zeros((most, pitch), np.float32)
        cdef int32_t* chosen = <int32_t*>data(rows)
        cdef uint64_t running = <uint64_t>(position * 2.0 ** 32)  # fixed point, so that no row waits for a branch
        cdef float whole = <float>2.0 ** 32, scale = <float>(per_residual * 2.0 ** 32)
        with nogil:
            for row in range(band * BAND_ROWS, min((band + 1) * BAND_ROWS, job.all_rows)):
                chosen[min(<Py_ssize_t>(running >> 32), most)] = <int32_t>row
                running += <uint64_t><int64_t>min(residual_of(&job, row) * scale, whole)
            taken = min(<Py_ssize_t>(running >> 32), most)
            for i in range(taken):
                set_slopes(&job, self.classes, chosen[i], <float>per_residual, <float*>data(slopes) + i * pitch)
        return rows[:taken], slopes[:taken]


cdef inline float residual_of(const FillJob* job, Py_ssize_t row) noexcept nogil:
    """Return a row's weight times the probability that it gives to the wrong classes."""
    if job.pitch == 1:
        return job.weights[row] * job.state[row] / (<float>1 + job.state[row])
    return job.weights[row] * (<float>1.000001 - job.state[row * job.pitch + job.labels[row]])


cdef inline void set_slopes(
    const FillJob* job, Py_ssize_t classes, Py_ssize_t row, float per_residual, float* slopes
) noexcept nogil:
    """Set a sampled row's residuals, and in the last float its mean curvature, each divided by the row's chance."""
    cdef float residual = residual_of(job, row), curvature = 0
    cdef float boost = <float>1 / min(residual * per_residual, <float>1), weight = job.weights[row] * boost
    cdef const float* state = job.state + row * job.pitch
    cdef Py_ssize_t c
    if job.pitch == 1:
        slopes[0] = residual * boost * (2 * job.labels[row] - 1)
        slopes[1] = residual * boost / (<float>1 + state[0])
        return
    for c in range(classes):
        slopes[c] = -weight * state[c]
        curvature += state[c] * (<float>1 - state[c])
    slopes[job.labels[row]] += weight
    slopes[job.pitch - 1] = weight * max(curvature, <float>0) / classes
