# One pass of boosting over some rows: it applies the last table, and adds up the slopes in the next one's cells.
#
# A row's state is its probabilities, or with two classes just the odds against its own. Either changes by a product
# with its cell's factors, so no row needs an exponential. `FillJob` in contract.pxd has the layout of the sums.

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memset

from contract cimport FLOAT_LANES, FillJob, Test
from floats cimport add_floats, sum_of, within

# This file uses nothing from other .pxi files.

cdef enum:
    FILL_ROWS = 512

cdef float SLIGHT = 1e-12  # a bound on probabilities and odds, which keeps their products from underflowing


cdef inline void find_cells(const FillJob* job, Py_ssize_t first, Py_ssize_t rows, uint8_t* cells) noexcept nogil:
    """Set the cell that each of some rows has in the next table."""
    cdef const uint8_t* column
    cdef const Test* test
    cdef uint8_t shift, threshold, bit
    cdef Py_ssize_t level, i
    memset(cells, 0, rows)
    for level in range(job.depth - 1, -1, -1):
        test = job.tests + level
        column, shift, threshold = job.codes + test.feature * job.all_rows + first, test.shift, test.threshold
        if test.threshold >= 0:
            for i in range(rows):
                bit = <uint8_t>(column[i] - shift) > threshold
                cells[i] += cells[i] + bit
        else:
            for i in range(rows):
                cells[i] += cells[i] + test.answers[column[i]]


cdef inline void fill_two_classes(
    const FillJob* job, Py_ssize_t first, Py_ssize_t rows, const uint8_t* cells
) noexcept nogil:
    """Update some rows' odds, and add their slopes. Their cells and `job.cells` have the label in the lowest bit."""
    cdef float factors[FILL_ROWS]
    cdef float slopes[FILL_ROWS][4]
    cdef float* odds = job.state + first
    cdef const float* weights = job.weights + first
    cdef const uint8_t* judges = job.judges + first
    cdef uint8_t judge = job.judge
    cdef const uint8_t* last_cells = job.cells + first
    cdef float* sums = job.sums
    cdef float slight = SLIGHT, own, right, residual
    cdef Py_ssize_t i
    for i in range(rows):
        factors[i] = job.factors[last_cells[i]]
    for i in range(rows):
        odds[i] = factors[i] = within(odds[i] * factors[i], slight, <float>1 / slight)
    for i in range(rows):
        own = factors[i]
        right = <float>1 / (<float>1 + own)
        residual = weights[i] * own * right
        slopes[i][0], slopes[i][1] = residual, residual * right
        slopes[i][2], slopes[i][3] = residual * (judges[i] == judge), weights[i]
    for i in range(rows):
        add_floats(sums + 4 * cells[i], slopes[i], 4)


cdef inline void fill_classes(
    const FillJob* job, Py_ssize_t first, Py_ssize_t rows, const uint8_t* cells, Py_ssize_t pitch, int lanes
) noexcept nogil:
    """Update some rows' probabilities, and add their slopes."""
    cdef float scales[FILL_ROWS]
    cdef float products[FLOAT_LANES]
    cdef float chances[FLOAT_LANES]
    cdef float slopes[3][FLOAT_LANES]
    cdef float* state
    cdef float* sums
    cdef const float* factors
    cdef const float* targets
    cdef float slight = SLIGHT, scale, weight, is_judge
    cdef Py_ssize_t row, run, i
    for row in range(rows):
        state, factors = job.state + (first + row) * pitch, job.factors + job.cells[first + row] * pitch
        for i in range(lanes):
            products[i] = state[i] * factors[i]
        for run in range(1, pitch // lanes):
            for i in range(lanes):
                products[i] += state[run * lanes + i] * factors[run * lanes + i]
        scales[row] = sum_of(products, lanes)
    for row in range(rows):
        state, factors = job.state + (first + row) * pitch, job.factors + job.cells[first + row] * pitch
        sums, targets = job.sums + cells[row] * (3 * pitch + 4), job.one_hot - job.labels[first + row]
        scale = <float>1 / scales[row]
        weight = job.weights[first + row]
        is_judge = job.judges[first + row] == job.judge
        for run in range(pitch // lanes):
            for i in range(lanes):
                chances[i] = state[run * lanes + i] * factors[run * lanes + i] * scale + slight
                slopes[0][i] = weight * (targets[run * lanes + i] - chances[i])
                slopes[1][i] = weight * chances[i] * (<float>1 - chances[i])
                slopes[2][i] = slopes[0][i] * is_judge
            memcpy(state + run * lanes, chances, lanes * sizeof(float))
            for i in range(3):
                add_floats(sums + i * pitch + run * lanes, slopes[i], lanes)
        sums[3 * pitch] += weight


cdef void fill_cells(const FillJob* job, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    """Pass over a span of the rows."""
    cdef uint8_t cells[FILL_ROWS]
    cdef const int32_t* labels
    cdef Py_ssize_t rows, i
    while first < end:
        rows, labels = min(FILL_ROWS, end - first), job.labels + first
        find_cells(job, first, rows, cells)
        if job.pitch == 1:
            for i in range(rows):
                cells[i] += cells[i] + <uint8_t>labels[i]
            fill_two_classes(job, first, rows, cells)
        elif job.pitch == 4:
            fill_classes(job, first, rows, cells, 4, 4)
        elif job.pitch == FLOAT_LANES:
            fill_classes(job, first, rows, cells, FLOAT_LANES, FLOAT_LANES)
        else:
            fill_classes(job, first, rows, cells, job.pitch, FLOAT_LANES)
        memcpy(job.cells + first, cells, rows)
        first += rows
