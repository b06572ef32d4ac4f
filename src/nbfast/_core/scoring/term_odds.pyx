# Works out a row's score with its terms kept: for each feature, its term in one class less its term in another.
#
# The formulas are those of kernels/terms.pxd and kernels/network.pxi.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, copysign, isinf
from libc.stdint cimport int32_t, uint8_t

from contract cimport Corrections, Family, Network, Tables
from nbfast._core.arrays cimport hold
from nbfast._core.scoring.network_odds cimport Pair, add_averaged_terms, add_correction_terms, mean_cell, row_of
from nbfast._core.scoring.tables cimport BlockTables, tables_among_others
from nbfast._core.views cimport require
from network_rows cimport find_codes, repair_factor, repair_offset

cnp.import_array()


@cython.final
cdef class TermOdds:
    """`TermOdds(plan)` compiles the explanations of a plan for matrices or tables."""

    def __cinit__(self, plan):
        cdef BlockTables held
        cdef Part* part
        self.bias = np.ascontiguousarray(plan.bias, np.float64)
        self.prior = np.ascontiguousarray(plan.fallback, np.float64)
        self.classes = self.bias.shape[0]
        require(self.prior.shape[0] == self.classes)
        self.owners = []
        size = 1 + len(plan.blocks) * sizeof(Part)
        self.parts = <Part*>hold(self.owners, np.zeros(size, np.uint8), cnp.NPY_UINT8, (size,))
        self.block_tables = []
        for block in [block.term_by_term() for block in plan.blocks]:
            held = tables_among_others(block, plan.bias, plan.fallback)
            held.tables.first_feature = self.features
            part = self.parts + self.part_count
            self.block_tables.append(held)
            self.part_count += 1
            self.features += held.tables.features
            if block.kernel == "linear" and block.constants is None:
                held.tables.constants = NULL
            if held.tables.family == Family.NETWORK:
                unknown = block.unknown_codes
                part.unknown_codes = <const int32_t*>hold(self.owners, unknown, cnp.NPY_INT32, (block.features,))
            if held.tables.corrections:
                tested = block.tables.sources[block.tables.inputs]
                means = table_means(held.tables.corrections, self.classes)
                part.table_means.tested = <const int32_t*>hold(self.owners, tested, cnp.NPY_INT32, tested.shape)
                part.table_means.means = <const double*>hold(self.owners, means, cnp.NPY_DOUBLE, np.shape(means))
        self.refresh()

    cdef int refresh(self) except -1:
        """Catch up with the plan's arrays."""
        cdef BlockTables held
        cdef Py_ssize_t i
        for i, held in enumerate(self.block_tables):
            held.refresh()
            self.parts[i].tables = held.tables
        return 0

    cdef void fill(self, const double* x, Account* account) noexcept nogil:
        """Fill the account of one row, whose pair of classes is set."""
        cdef const Part* part
        cdef Account own = account[0]
        cdef Py_ssize_t i, j, first
        own.unowned = 0
        own.is_impossible = self.bias[own.pair.label] == -INFINITY
        for i in range(self.part_count):
            part = self.parts + i
            first = self.parts[i].tables.first_feature
            own.odds = account.odds + first
            own.is_read = account.is_read + first
            if part.tables.family == Family.GAUSSIAN:
                fill_normal(&part.tables, x + first, &own)
            elif part.tables.family == Family.LINEAR:
                fill_linear(&part.tables, x + first, &own)
            elif part.tables.family == Family.LOOKUP:
                fill_lookup(&part.tables, x + first, &own)
            elif part.tables.family == Family.NETWORK:
                fill_network(part, x + first, &own)
            else:
                for j in range(part.tables.features):
                    own.odds[j] = 0
                    own.is_read[j] = x[first + j] == x[first + j]
            add_given(&part.tables, x + first, own.pair, own.odds)
            if part.tables.corrections:
                repair(&part.tables, &own)
        account.unowned = own.unowned
        account.is_impossible = own.is_impossible


cdef cnp.ndarray table_means(const Corrections* tables, Py_ssize_t classes):
    """Return the `means` of `TableMeans`."""
    cdef Py_ssize_t outputs = 1 if classes == 2 else classes, output, table, level
    cdef double[:, :, ::1] means = np.zeros((outputs, tables.count, 2 << tables.depth))
    cdef int cells = 1 << tables.depth, answers
    with nogil:
        for table in range(tables.count):
            for output in range(outputs):
                for level in range(tables.depth + 1):
                    for answers in range(1 << level):
                        means[output, table, (1 << level) + answers] = mean_cell(
                            tables, table, answers, cells - (1 << level), output, outputs
                        )
    return np.asarray(means)


cdef void fill_normal(const Tables* block, const double* x, Account* account) noexcept nogil:
    """Set the log-odds of a Gaussian block's features."""
    cdef Py_ssize_t label = account.pair.label, against = account.pair.against, classes = block.classes, j
    cdef const double* means = block.weights
    cdef const double* scales = block.scales
    cdef const double* heights = block.constants
    cdef const double* centres = block.centres
    cdef const double* constants
    cdef double* odds = account.odds
    cdef uint8_t* is_read = account.is_read
    cdef double value, ours, theirs, gap
    for j in range(block.features):
        value = x[j] - centres[j] if centres else x[j]
        odds[j] = 0
        is_read[j] = value == value
        if block.has_zero_term and block.has_zero_term[j] and is_read[j]:
            constants = heights if value else heights + block.features * classes
            odds[j] = difference(constants[label], constants[against])
            account.is_impossible |= constants[label] == -INFINITY
            if not value or isinf(constants[label] + constants[against]):
                value = NAN  # that is its whole term
        if value == value and scales[label] == DBL_MAX and value != means[label]:  # beside a point mass
            account.is_impossible = True
        if value == value and scales[label] and scales[against]:
            ours = (value - means[label]) * scales[label]
            theirs = (value - means[against]) * scales[against]
            # theirs² - ours² as a product, and the first factor without x where it can be, so that nothing cancels.
            gap = (means[label] - means[against]) * scales[label] if scales[label] == scales[against] else theirs - ours
            value = (gap * (ours + theirs) if gap else 0) + (heights[label] - heights[against])
            odds[j] = value if value == value else copysign(INFINITY, scales[against] - scales[label])  # both overflow
        means += classes
        scales += classes
        heights += classes


cdef void fill_linear(const Tables* block, const double* x, Account* account) noexcept nogil:
    """Set the log-odds of a linear block's features."""
    cdef Py_ssize_t label = account.pair.label, against = account.pair.against, classes = block.classes, j
    cdef const double* weights = block.weights
    cdef const double* constants = block.constants
    cdef double* odds = account.odds
    cdef uint8_t* is_read = account.is_read
    for j in range(block.features):
        odds[j] = x[j] * (weights[j * classes + label] - weights[j * classes + against])
        is_read[j] = x[j] == x[j]
    for j in range(block.features):
        if odds[j] != odds[j]:  # a missing value, 0 times an infinity, or two that cancel
            odds[j] = 0
        if constants and is_read[j]:
            odds[j] += constants[j * classes + label] - constants[j * classes + against]
    if block.has_impossible:
        for j in range(block.features):
            account.is_impossible |= x[j] > 0 and weights[j * classes + label] == -INFINITY


cdef void fill_lookup(const Tables* block, const double* x, Account* account) noexcept nogil:
    """Set the log-odds of a look-up block's features."""
    cdef Pair pair = account.pair
    cdef const double* terms
    cdef Py_ssize_t j
    for j in range(block.features):
        account.odds[j] = 0
        account.is_read[j] = 0 <= x[j] <= block.slots.last_code[j]
        if account.is_read[j]:
            terms = block.weights + <Py_ssize_t>(block.slots.first[j] + x[j]) * block.classes
            account.odds[j] = difference(terms[pair.label], terms[pair.against])
            account.is_impossible |= terms[pair.label] == -INFINITY


cdef void fill_network(const Part* part, const double* x, Account* account) noexcept nogil:
    """Set the log-odds of a network's features. Each term goes to its child, and every probability is smoothed."""
    cdef const Tables* block = &part.tables
    cdef const Network* network = &block.network
    cdef Pair pair = account.pair
    cdef int32_t* codes = account.codes
    cdef const double* terms
    cdef Py_ssize_t j
    find_codes(network, block.features, x, codes)
    for j in range(block.features):
        account.odds[j] = 0
        account.is_read[j] = codes[j] != part.unknown_codes[j]
    for j in range(network.shared):
        terms = row_of(block, network.terms[j], codes)
        account.odds[network.terms[j].child] += terms[pair.label] - terms[pair.against]
    if network.groups:
        add_averaged_terms(block, codes, pair.label, network.temperature, account.scores, account.odds)
        add_averaged_terms(block, codes, pair.against, -network.temperature, account.scores, account.odds)
    if block.corrections:
        account.unowned += add_correction_terms(block, part.table_means, x, codes, pair, account.odds)


cdef inline void add_given(const Tables* block, const double* x, Pair pair, double* odds) noexcept nogil:
    """Add the terms that a row brings with it, one for each class."""
    cdef Py_ssize_t i, first
    for i in range(block.given.count):
        first = block.given.firsts[i]
        if x[first] == x[first]:
            odds[first] += block.given.weights[i] * (x[first + pair.label] - x[first + pair.against])


cdef inline void repair(const Tables* block, Account* account) noexcept nogil:
    """Temper the log-odds of a row that lacks an important value. The offsets belong to no feature."""
    cdef double factor = repair_factor(block.corrections, account.codes)
    cdef Py_ssize_t j
    if not factor:
        return
    for j in range(block.features):
        account.odds[j] *= factor
    account.unowned += repair_offset(block.corrections, account.codes, account.pair.label, block.classes)
    account.unowned -= repair_offset(block.corrections, account.codes, account.pair.against, block.classes)
    account.unowned *= factor
