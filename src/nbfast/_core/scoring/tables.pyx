# Turns a plan's blocks into the kernels' `Tables`, which contract.pxd describes.
#
# There is a class for each formula. A block that stands alone, on rows without gaps, gets the tables for its own
# vector kernels. Any other plan is scored block after block, a row at a time.
#
# The tables point into the plan's arrays. What the kernels need beyond those is worked out by `refresh`, which a live
# model calls again after it has changed the arrays in place.

import numpy as np

cimport numpy as cnp
from libc.math cimport fabs, isnan
from libc.stdint cimport INT32_MAX, int32_t, uint8_t

from contract cimport SEARCHES, SHORT_LIST, Family, Search, Tables
from nbfast._core.arrays cimport doubles, hold, zero_table
from nbfast._core.boosting.network cimport TermLayout
from nbfast._core.families.arithmetic cimport take_logs
from nbfast._core.scoring.correction_lookup cimport CorrectionLookup
from nbfast._core.scoring.normals cimport set_bias, set_peaks, set_scales
from nbfast._core.scoring.slots cimport CodeLayout
from nbfast._core.views cimport require, view_rule

cnp.import_array()

cdef enum:
    LARGEST_TERM_AT_ZERO = 1024

SHORT_LIST_LENGTH = SHORT_LIST


cdef class BlockTables:
    """Tables for the kernels. They point into the block's own arrays where those are laid out as the kernels need."""

    def __init__(self, Py_ssize_t features, bias, prior):
        require(0 < features <= INT32_MAX and len(bias) > 0)
        self.owners = []
        self.tables.classes = len(bias)
        self.tables.features = features
        self.plan_bias = self.tables.bias = self.tables.zero_bias = self.numbers(bias, (len(bias),))
        self.tables.prior = self.numbers(prior, (len(bias),))

    cdef const double* numbers(self, table, tuple shape) except NULL:
        """Return a pointer to a table of the given shape, and keep the table alive."""
        return <const double*>hold(self.owners, table, cnp.NPY_DOUBLE, shape)

    cdef void* scratch(self, Py_ssize_t rows, Py_ssize_t columns) except NULL:
        """Return room for so many doubles, for `refresh` to fill."""
        cdef cnp.ndarray memory = zero_table(rows, columns)
        self.owners.append(memory)
        return doubles(memory)

    cdef int refresh(self) except -1:
        """Work out what the kernels need beyond the plan's arrays."""
        return 0

    cdef int make_room_for_zeros(self) except -1:
        """Prepare for `set_zero_bias`, in a block whose zeros have terms."""
        self.tables.zero_bias = <double*>self.scratch(3, self.tables.classes)
        self.tables.always_scored = <int32_t*>self.scratch(1, self.tables.features)
        return 0

    cdef bint set_terms_at_zero(self, Py_ssize_t feature, double* terms) noexcept:
        """Set a feature's terms at 0. Return whether they are small enough to be taken back with an error of 1e-13."""
        return False

    cdef void set_zero_bias(self) noexcept:
        """Set the `zero_bias` and `always_scored` that sparse rows need, after `refresh`."""
        if not self.tables.always_scored:
            return
        cdef Py_ssize_t classes = self.tables.classes, j, c
        cdef double* sums = <double*>self.tables.zero_bias
        cdef double* rounding = sums + classes
        cdef double* terms = rounding + classes
        cdef double term, total
        self.tables.always_scored_count = 0
        for c in range(classes):
            sums[c] = rounding[c] = 0
        for j in range(self.tables.features):
            if not self.set_terms_at_zero(j, terms):
                (<int32_t*>self.tables.always_scored)[self.tables.always_scored_count] = <int32_t>j
                self.tables.always_scored_count += 1
                continue
            for c in range(classes):  # Kahan's sum, as a sparse row may have a million features
                term = terms[c] - rounding[c]
                total = sums[c] + term
                rounding[c] = total - sums[c] - term
                sums[c] = total
        for c in range(classes):
            sums[c] += self.tables.bias[c]

    cdef int set_given(self, firsts, weights) except -1:
        """Name the features from which on a row brings a term for each class, and the factor on those."""
        cdef cnp.ndarray array = np.array(firsts, np.int32)
        require(array.size == 0 or 0 <= array.min() <= array.max() <= self.tables.features - self.tables.classes)
        self.owners.append(array)
        self.tables.given.count = array.size
        self.tables.given.firsts = <const int32_t*>cnp.PyArray_DATA(array)
        self.tables.given.weights = self.numbers(weights, (array.size,))
        return 0


cdef class NormalTables(BlockTables):
    """For a `Normal` block. If it stands alone, every row has every feature, and so the heights join the bias."""

    cdef const double* variances
    cdef const double* centres
    cdef const double* zero_shares
    cdef const uint8_t* has_density
    cdef uint8_t* has_zero_term

    def __init__(self, block, bias, prior, bint is_alone):
        cdef Py_ssize_t features = block.features, classes = len(bias)
        BlockTables.__init__(self, features, bias, prior)
        self.tables.family = Family.GAUSSIAN
        self.tables.weights = self.numbers(block.means, (features, classes))
        self.variances = self.numbers(block.variances, (features, classes))
        self.centres = self.numbers(block.centres, (features,))
        self.has_density = <const uint8_t*>hold(self.owners, block.has_density, cnp.NPY_BOOL, (classes,))
        self.tables.scales = <double*>self.scratch(features, classes)
        if is_alone:
            self.tables.bias = <double*>self.scratch(2, classes)
            self.make_room_for_zeros()
        else:
            self.tables.constants = <double*>self.scratch(2 * features, classes)
        if block.zero_shares is not None:
            require(not is_alone)
            self.zero_shares = self.numbers(block.zero_shares, (features, classes))
            self.has_zero_term = <uint8_t*>self.scratch(1, features)

    cdef int refresh(self) except -1:
        cdef Tables* tables = &self.tables
        cdef Py_ssize_t j
        tables.centres = NULL
        for j in range(tables.features):
            if self.centres[j]:
                tables.centres = self.centres
        set_scales(tables, self.variances, self.has_density, <double*>tables.scales)
        if tables.constants:
            self.set_constants()
        else:
            set_bias(tables, self.plan_bias, <double*>tables.bias, <double*>tables.bias + tables.classes)
        return 0

    cdef void set_constants(self) noexcept:
        """Set the heights, and after them the terms of zeros. Where a zero has a share, other values have the rest."""
        cdef Tables* tables = &self.tables
        cdef double* constants = <double*>tables.constants
        cdef Py_ssize_t classes = tables.classes, size = tables.features * classes, j, cell
        set_peaks(tables, constants)
        tables.has_zero_term = NULL
        if self.zero_shares:
            for j in range(tables.features):
                self.has_zero_term[j] = not isnan(self.zero_shares[j * classes])
                if self.has_zero_term[j]:
                    tables.has_zero_term = self.has_zero_term
                    for cell in range(j * classes, (j + 1) * classes):
                        constants[cell] *= 1 - self.zero_shares[cell]
                        constants[size + cell] = self.zero_shares[cell]
                    take_logs(constants + size + j * classes, classes)
        take_logs(constants, size)

    cdef bint set_terms_at_zero(self, Py_ssize_t feature, double* terms) noexcept:
        cdef Py_ssize_t first = feature * self.tables.classes, c
        cdef bint is_small = not self.centres[feature]
        cdef double distance
        for c in range(self.tables.classes):
            distance = self.tables.weights[first + c] * self.tables.scales[first + c]
            terms[c] = -distance * distance
            is_small &= terms[c] >= -LARGEST_TERM_AT_ZERO
        return is_small


cdef class LinearTables(BlockTables):
    """For a `Linear` block. Only one that stands alone may have an offset."""

    cdef const double* offset

    def __init__(self, block, bias, prior, bint is_alone):
        shape = block.features, len(bias)
        if is_alone and block.constants is not None:
            bias += block.constants.sum(axis=0)
        BlockTables.__init__(self, block.features, bias, prior)
        self.tables.family = Family.LINEAR
        self.tables.has_impossible = block.has_impossible
        self.tables.weights = self.numbers(block.weights, shape)
        if not is_alone:
            self.tables.constants = self.numbers(np.zeros(shape) if block.constants is None else block.constants, shape)
        if block.offset is not None:
            require(is_alone)
            self.offset = self.numbers(block.offset, (len(bias),))
            self.tables.bias = self.tables.zero_bias = <double*>self.scratch(1, len(bias))

    cdef int refresh(self) except -1:
        cdef Py_ssize_t c
        if self.offset:
            for c in range(self.tables.classes):
                (<double*>self.tables.bias)[c] = self.plan_bias[c] + self.offset[c]
        return 0


cdef class PoissonTables(BlockTables):
    """For a `Poisson` block. Terms are relative to those of each feature's largest rate, so equal rates cancel."""

    cdef const double* rates

    def __init__(self, block, bias, prior, bint is_alone):
        require(not is_alone)
        BlockTables.__init__(self, block.features, bias, prior)
        self.tables.family = Family.LINEAR
        self.rates = self.numbers(block.rates, (block.features, len(bias)))
        self.tables.weights = <double*>self.scratch(block.features, len(bias))
        self.tables.constants = <double*>self.scratch(block.features, len(bias))

    cdef int refresh(self) except -1:
        cdef double* weights = <double*>self.tables.weights
        cdef double* constants = <double*>self.tables.constants
        cdef Py_ssize_t classes = self.tables.classes, j, cell
        cdef double largest
        self.tables.has_impossible = False
        for j in range(self.tables.features):
            largest = 0
            for cell in range(j * classes, (j + 1) * classes):
                largest = max(largest, self.rates[cell])
            for cell in range(j * classes, (j + 1) * classes):
                weights[cell] = self.rates[cell] / largest if largest else 1
                constants[cell] = largest - self.rates[cell]
                self.tables.has_impossible |= weights[cell] == 0
        take_logs(weights, self.tables.features * classes)
        return 0


cdef class LookupTables(BlockTables):
    """For a `Lookup` block."""

    cdef CodeLayout layout

    def __init__(self, block, bias, prior, bint is_alone):
        self.layout = CodeLayout(block.starts, block.sizes, block.accepted, len(block.table) - 1)
        BlockTables.__init__(self, self.layout.features, bias, prior)
        self.tables.family = Family.LOOKUP
        self.tables.slots = self.layout.slots
        self.tables.weights = self.numbers(block.table, (self.layout.width + 1, len(bias)))
        if is_alone:
            self.make_room_for_zeros()

    cdef int refresh(self) except -1:
        return self.layout.refresh()

    cdef bint set_terms_at_zero(self, Py_ssize_t feature, double* terms) noexcept:
        cdef bint is_small = True
        cdef Py_ssize_t c
        for c in range(self.tables.classes):
            terms[c] = self.tables.weights[self.layout.starts[feature] * self.tables.classes + c]
            is_small &= fabs(terms[c]) <= LARGEST_TERM_AT_ZERO
        return is_small


cdef class NetworkTables(BlockTables):
    """For a `PairLookup` block."""

    def __init__(self, block, bias, prior, bint is_alone):
        cdef TermLayout layout = <TermLayout?>block.network.layout
        BlockTables.__init__(self, layout.features, bias, prior)
        binned = len(block.edges)
        require([len(cuts) + 1 for cuts in block.edges] == list(layout.sizes[:min(binned, layout.features)]))
        self.tables.family = Family.NETWORK
        self.tables.network = layout.network
        self.tables.network.binned = binned
        self.tables.network.temperature = block.temperature
        self.tables.network.searches = self.searches_for(block.edges)
        self.tables.weights = self.numbers(block.table, (layout.slots, len(bias)))
        self.tables.zero_bias = self.numbers(np.zeros(len(bias)), (len(bias),))
        self.owners.append(layout)

    cdef const Search* searches_for(self, edges) except NULL:
        """Lay out the edges of the binned features. Those with about as many share a search."""
        order = sorted(range(len(edges)), key=lambda feature: -len(edges[feature]))
        while len(order) % SEARCHES:
            order.append(order[len(order) - 1])
        cdef Search* searches = <Search*>self.scratch(len(order) // SEARCHES + 1, sizeof(Search) // sizeof(double))
        cdef Py_ssize_t j, i
        for j in range(len(order) // SEARCHES):
            searches[j].pitch = 1 << len(edges[order[j * SEARCHES]]).bit_length()
            padded = np.full((SEARCHES, searches[j].pitch), np.inf)
            for i, feature in enumerate(order[j * SEARCHES:(j + 1) * SEARCHES]):
                searches[j].features[i] = feature
                padded[i, :len(edges[feature])] = edges[feature]
            searches[j].edges = self.numbers(padded, padded.shape)
        return searches


cdef class CorrectedTables(NetworkTables):
    """For a `Corrected` block."""

    def __init__(self, block, bias, prior, bint is_alone):
        cdef CorrectionLookup lookup
        NetworkTables.__init__(self, block, bias, prior, is_alone)
        self.set_given(list(block.text_weights), list(block.text_weights.values()))
        if len(block.tables):
            lookup = CorrectionLookup(block, len(bias))
            self.tables.corrections = &lookup.corrections
            self.owners.append(lookup)


cdef class GivenTables(BlockTables):
    """For a `Given` block."""

    def __init__(self, block, bias, prior, bint is_alone):
        require(not is_alone)
        BlockTables.__init__(self, block.features, bias, prior)
        self.tables.family = Family.GIVEN
        self.set_given([0], [1])


cdef class TokenTables(BlockTables):
    """For a `Tokens` block. A `TextScorer` finds each text's entries, and the linear kernel ends the sum."""

    def __init__(self, block, bias, prior, bint is_alone):
        require(is_alone and len(block.formula.bias) == len(bias))
        BlockTables.__init__(self, len(block.table) if block.is_dense else 1, bias, prior)
        self.tables.family = Family.LINEAR
        if block.is_dense:
            self.tables.weights = self.numbers(block.table, (len(block.table), len(bias)))


cdef dict TABLES_BY_KERNEL = {
    "normal": NormalTables, "linear": LinearTables, "poisson": PoissonTables, "lookup": LookupTables,
    "network": NetworkTables, "corrected": CorrectedTables, "given": GivenTables, "tokens": TokenTables,
}


cdef BlockTables tables_among_others(block, bias, prior):
    """Return a block's tables for rows that may have gaps, where each term is whole. `refresh` must follow."""
    return TABLES_BY_KERNEL[block.kernel](block, bias, prior, False)


cdef class MixedTables(BlockTables):
    """For any number of blocks, on rows that may have gaps."""

    cdef list parts

    def __init__(self, blocks, bias, prior):
        cdef BlockTables part
        cdef Py_ssize_t features = 0
        self.parts = [tables_among_others(block, bias, prior) for block in blocks]
        for part in self.parts:
            part.tables.first_feature = features
            features += part.tables.features
            self.tables.network.groups += part.tables.network.groups  # only to measure the work
        BlockTables.__init__(self, max(1, features), bias, prior)  # the kernels need a column, even if none is read
        # Only the last block's terms can be refined, and only Gaussian ones can be large enough to need it.
        self.parts.sort(key=lambda part: isinstance(part, NormalTables))
        self.tables.family = Family.MIXED
        self.tables.blocks = <Tables*>self.scratch(len(self.parts) + 1, sizeof(Tables) // sizeof(double) + 1)
        self.tables.block_count = len(self.parts)

    cdef int refresh(self) except -1:
        cdef BlockTables part
        cdef Py_ssize_t i
        for i, part in enumerate(self.parts):
            part.refresh()
            (<Tables*>self.tables.blocks)[i] = part.tables
        return 0


cdef BlockTables tables_for(plan, bint is_live):
    """Return the tables for a whole plan."""
    cdef BlockTables whole
    blocks = [block.for_kernels() for block in plan.blocks]
    # Only a table has gaps, and a network has a code for them.
    if len(blocks) == 1 and (plan.schema.kind != "table" or blocks[0].kernel in ("network", "corrected")):
        whole = TABLES_BY_KERNEL[blocks[0].kernel](blocks[0], plan.bias, plan.fallback, True)
    else:
        whole = MixedTables(blocks, plan.bias, plan.fallback)
    whole.refresh()
    if not is_live:
        whole.set_zero_bias()
    whole.tables.rule = view_rule(plan.schema.rule)
    if whole.tables.family == Family.LOOKUP:
        # A look-up of its own trusts the rule to keep its codes from being negative.
        require(whole.tables.rule.checked and (whole.tables.rule.low >= 0 or whole.tables.rule.binarize))
        if not is_live and (lists := blocks[0].short_lists()) is not None:
            whole.tables.short_lists = whole.numbers(lists, (whole.tables.features, whole.tables.classes, SHORT_LIST))
    return whole
