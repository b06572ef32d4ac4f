# The state of a fit of correction tables. _tuning/boosting.py has the method, and the order of these calls.
#
# Rows are cut into *bands* by their number alone. Each band has its own sums, so threads do not change the bits.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_RawFree
from libc.math cimport INFINITY, exp, rint
from libc.stdint cimport INT32_MAX, int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from contract cimport (
    BUCKETS, CELL_UNITS, FLOAT_LANES, MOST_DEPTH, MOST_DISCRIMINANTS, MOST_TABLES, TRIALS_AT_ONCE, FillJob, Test,
    TestSearch,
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
DISCRIMINANT_LIMIT = MOST_DISCRIMINANTS


def state_pitch(Py_ssize_t classes):
    """Return the floats in a row's state: its odds, or its probabilities and at least one float more."""
    return 1 if classes == 2 else 4 if classes == 3 else (classes + FLOAT_LANES) // FLOAT_LANES * FLOAT_LANES


cdef inline void* data(cnp.ndarray array) noexcept nogil:
    """Return where an array's values begin."""
    return cnp.PyArray_DATA(array)


@cython.final
cdef class Booster:
    """`rows` is a `Training` from _tuning/boosting.py. Its `state` changes in place."""

    cdef readonly cnp.ndarray tests, cells, cell_weights, gains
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
        require(0 <= rows.labels.min() <= rows.labels.max() < self.classes and 0 < 8 * rate * CELL_UNITS < 2 ** 15)
        require(1 < rows.sizes.min() <= rows.sizes.max() <= 256)
        self.tests = np.zeros((tables, depth), TEST)
        self.gains = np.zeros(features)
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
        self.job.shares = <const float*>hold(self.owners, 1 / rows.counts, cnp.NPY_FLOAT32, (count,))
        self.job.state = <float*>hold(self.owners, rows.state, cnp.NPY_FLOAT32, (count, pitch))
        self.job.cells = <uint8_t*>hold(self.owners, np.zeros(count, np.uint8), cnp.NPY_UINT8, (count,))
        one_hot = np.arange(2 * pitch) == pitch
        self.job.one_hot = <const float*>hold(self.owners, one_hot, cnp.NPY_FLOAT32, (2 * pitch,)) + pitch

        self.search.codes = self.job.codes
        self.search.all_rows = count
        self.search.features = features
        self.search.classes = self.classes
        self.search.depth = depth
        self.search.pitch = max(2, pitch)
        self.search.trials = (trials + TRIALS_AT_ONCE - 1) // TRIALS_AT_ONCE * TRIALS_AT_ONCE
        self.search.penalty = <float>penalty
        self.search.sizes = <const int32_t*>hold(self.owners, rows.sizes, cnp.NPY_INT32, (features,))
        self.search.is_ordered = <const uint8_t*>hold(self.owners, rows.is_ordered, cnp.NPY_UINT8, (features,))
        self.search.has_gap = <const uint8_t*>hold(self.owners, rows.has_gap, cnp.NPY_UINT8, (features,))
        lengths = np.where(rows.is_ordered, 0, rows.sizes.astype(np.int64) * self.classes)
        starts = lengths.cumsum() - lengths
        orders = np.pad(rows.orders, (0, 1))
        self.search.order_starts = <const int64_t*>hold(self.owners, starts, cnp.NPY_INT64, (features,))
        self.search.orders = <const uint8_t*>hold(self.owners, orders, cnp.NPY_UINT8, (lengths.sum() + 1,))

    def choose(self, Py_ssize_t table, const int32_t[::1] rows not None, const float[:, ::1] slopes not None, pair):
        """Choose a table's tests on a sample. With a `pair` of features, its first test must have been set."""
        cdef TestSearch search = self.search
        cdef Py_ssize_t histogram_floats = TRIALS_AT_ONCE * BUCKETS * search.pitch << (search.depth - 1), i
        require(0 <= table < len(self.tests) and slopes.shape[0] == rows.shape[0] and slopes.shape[1] == search.pitch)
        cdef Test* tests = <Test*>data(self.tests) + table * search.depth
        search.pair[0], search.pair[1] = pair or (-1, -1)
        require(not pair or 0 <= min(*pair, tests.feature) <= max(*pair, tests.feature) < search.features)
        search.count = rows.shape[0]
        search.seed = <uint64_t>table << 32
        for i in range(search.count):
            require(0 <= rows[i] < search.all_rows)
        if search.count:
            search.rows = &rows[0]
            search.slopes = &slopes[0, 0]
        cdef Py_ssize_t floats = histogram_floats + BUCKETS * search.pitch
        cdef char* memory = <char*>allocate(64 + 4 * (floats + search.count + search.features))
        search.histograms = <float*>(memory + (-<size_t>memory & 63))
        search.gains = search.histograms + histogram_floats
        search.places = <uint32_t*>(search.histograms + floats)
        search.deck = <int32_t*>search.places + search.count
        with nogil:
            kernels.choose_tests(&search, tests)
        PyMem_RawFree(memory)

    def add_up(self, Py_ssize_t table, Py_ssize_t band):
        """Apply the last finished table to a band of rows, and add up their slopes in this table's cells."""
        cdef FillJob job = self.job
        cdef Py_ssize_t floats = self.cell_floats << job.depth, level
        require(0 <= table < len(self.tests) and 0 <= band < self.bands)
        job.tests = <Test*>data(self.tests) + table * job.depth
        job.sums = <float*>data(self.sums) + band * floats
        for level in range(job.depth):
            require(0 <= job.tests[level].feature < self.search.features)
        with nogil:
            memset(job.sums, 0, floats * sizeof(float))
            kernels.fill_cells(&job, band * BAND_ROWS, min((band + 1) * BAND_ROWS, job.all_rows))

    def finish(self, Py_ssize_t table):
        """Set a table's cells from all the bands' sums. Return its gain, and what chance alone would have gained."""
        cdef Py_ssize_t count = self.outputs << self.job.depth
        cdef double gain, chance
        require(0 <= table < len(self.tests))
        cdef double* totals = <double*>allocate(3 * count * sizeof(double))  # (cells, outputs, 3)
        with nogil:
            self.add_bands(totals, <double*>data(self.cell_weights) + (table << self.job.depth))
            self.set_cells(totals, <int16_t*>data(self.cells) + table * count)
            self.credit_features(totals, <Test*>data(self.tests) + table * self.job.depth, &gain, &chance)
        PyMem_RawFree(totals)
        return gain, chance

    cdef void add_bands(self, double* totals, double* weights) noexcept nogil:
        """Set each cell's weight, and its totals of the residuals, the curvatures and the squared residuals."""
        cdef const float* sums = <float*>data(self.sums)
        cdef Py_ssize_t pitch = self.job.pitch, cells = 1 << self.job.depth, _, cell, c, i
        cdef double* own
        memset(totals, 0, 3 * cells * self.outputs * sizeof(double))
        memset(weights, 0, cells * sizeof(double))
        for _ in range(self.bands):
            for cell in range(cells):
                own = totals + 3 * cell * self.outputs
                if pitch == 1:
                    own[0] = own[0] + sums[4] - sums[0]
                    own[1] = own[1] + sums[1] + sums[5]
                    own[2] = own[2] + sums[2] + sums[6]
                    weights[cell] = weights[cell] + sums[3] + sums[7]
                else:
                    for c in range(self.classes):
                        for i in range(3):
                            own[3 * c + i] += sums[i * pitch + c]
                    weights[cell] += sums[3 * pitch]
                sums += self.cell_floats

    cdef void set_cells(self, const double* totals, int16_t* cells) noexcept nogil:
        """Take a short Newton step in each cell, and set the factors by which it will change the rows' states."""
        cdef float* factors = <float*>data(self.factors)
        cdef double rate = self.rate * (2 if self.outputs == 1 else 1), step  # one number moves two classes apart
        cdef Py_ssize_t i
        for i in range(self.outputs << self.job.depth):
            step = totals[3 * i] / (max(totals[3 * i + 1], 0.0) + self.penalty)
            cells[i] = <int16_t>rint(CELL_UNITS * rate * min(max(step, -4.0), 4.0))
            step = exp(<double>cells[i] / CELL_UNITS)
            if self.outputs == 1:
                factors[2 * i], factors[2 * i + 1] = <float>step, <float>(1 / step)
            else:
                factors[i // self.outputs * self.job.pitch + i % self.outputs] = <float>step

    cdef void credit_features(self, double* totals, const Test* tests, double* gain, double* chance) noexcept nogil:
        """Set a table's gains, and credit each test's feature with what it adds beyond chance. It uses up `totals`."""
        cdef double real, luck, excess = 0, share, scale = 2 if self.outputs == 1 else 1
        cdef Py_ssize_t count, level, i
        for level in range(self.job.depth, -1, -1):  # the cells of the tests before this level
            count = self.outputs << level
            real = 0
            luck = 0
            if level < self.job.depth:
                for i in range(3 * count):
                    totals[i] += totals[3 * count + i]
            for i in range(count):
                share = scale / (max(totals[3 * i + 1], 0.0) + self.penalty)
                real += totals[3 * i] * totals[3 * i] * share
                luck += totals[3 * i + 2] * share
            if level == self.job.depth:
                gain[0] = real
                chance[0] = luck
            else:
                (<double*>data(self.gains))[tests[level].feature] += self.rate * (excess - (real - luck))
            excess = real - luck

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


def bin_into(const double[::1] values not None, const double[::1] edges not None, uint8_t[::1] codes not None):
    """Set each value's bin, which is the number of edges below it. NaN gets the code after the last bin's."""
    cdef double padded[256]
    cdef Py_ssize_t count = edges.shape[0], first = 0, rows, step, i
    cdef uint32_t bins[8]
    require(count <= 254 and values.shape[0] == codes.shape[0])
    with nogil:
        for i in range(256):
            padded[i] = edges[i] if i < count else INFINITY
        while first < values.shape[0]:  # eight searches at once, so that none waits for its own last step
            rows = min(8, values.shape[0] - first)
            step = 128
            memset(bins, 0, sizeof(bins))
            while step:
                if step <= count:
                    for i in range(rows):
                        bins[i] += step * (padded[bins[i] + step - 1] < values[first + i])
                step //= 2
            for i in range(rows):
                codes[first + i] = bins[i] if values[first + i] == values[first + i] else count + 1
            first += rows
