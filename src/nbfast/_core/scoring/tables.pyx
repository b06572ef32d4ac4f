# Turns a plan's blocks into the kernels' `Tables`, which contract.pxd describes.
#
# There is a class for each formula. A block that stands alone, on rows without gaps, gets the tables for its own
# vector kernels. Any other plan is scored block after block, a row at a time.

import numpy as np

cimport numpy as cnp
from libc.stdint cimport INT32_MAX, int32_t

from contract cimport SHORT_LIST, Family, Tables
from nbfast._core.scoring.correction_lookup cimport CorrectionLookup
from nbfast._core.boosting.network cimport TermLayout
from nbfast._core.scoring.slots cimport CodeLayout
from nbfast._core.views cimport require, view_rule

from nbfast._core.scoring.normals import normal_biases

cnp.import_array()

SHORT_LIST_LENGTH = SHORT_LIST


cdef class BlockTables:
    """Tables for the kernels. They point into the block's own arrays where those are laid out as the kernels need."""

    def __init__(self, Py_ssize_t features, bias, prior):
        require(0 < features <= INT32_MAX and len(bias) > 0)
        self.owners = []
        self.tables.classes, self.tables.features = len(bias), features
        self.tables.bias = self.tables.zero_bias = self.hold(bias, (len(bias),))
        self.tables.prior = self.hold(prior, (len(bias),))

    cdef const double* hold(self, table, tuple shape) except NULL:
        """Return a pointer to a table of the given shape, and keep the table alive."""
        table = np.ascontiguousarray(table, np.float64)
        require(table.shape == shape)
        self.owners.append(table.view())  # a view, so that nobody can resize it
        return <const double*>cnp.PyArray_DATA(table)

    cdef int set_always_scored(self, features) except -1:
        """Name the features that a sparse row's `zero_bias` leaves out."""
        cdef cnp.ndarray array = np.array(features, np.int32)
        require(array.ndim == 1 and (array.size == 0 or 0 <= array.min() <= array.max() < self.tables.features))
        self.owners.append(array)
        self.tables.always_scored = <const int32_t*>cnp.PyArray_DATA(array)
        self.tables.always_scored_count = array.size
        return 0

    cdef int set_given(self, firsts, weights) except -1:
        """Name the features from which on a row brings a term for each class, and the factor on those."""
        cdef cnp.ndarray array = np.array(firsts, np.int32)
        require(array.size == 0 or 0 <= array.min() <= array.max() <= self.tables.features - self.tables.classes)
        self.owners.append(array)
        self.tables.given.count, self.tables.given.firsts = array.size, <const int32_t*>cnp.PyArray_DATA(array)
        self.tables.given.weights = self.hold(weights, (array.size,))
        return 0


cdef class NormalTables(BlockTables):
    """For a `Normal` block."""

    def __init__(self, block, bias, prior, bint is_alone):
        shape, means = (block.features, len(bias)), np.ascontiguousarray(block.means)
        if is_alone:  # every row has every feature, so the heights join the bias
            bias, zero_bias, far_features = normal_biases(means, block.scales, block.centres, bias)
        BlockTables.__init__(self, block.features, bias, prior)
        self.tables.family = Family.GAUSSIAN
        self.tables.weights, self.tables.scales = self.hold(means, shape), self.hold(block.scales, shape)
        if block.centres.any():
            self.tables.centres = self.hold(block.centres, (block.features,))
        if is_alone:
            self.tables.zero_bias = self.hold(zero_bias, (len(bias),))
            self.set_always_scored(far_features)
        else:
            self.tables.constants = self.hold(block.heights(block.scales), shape)


cdef class LinearTables(BlockTables):
    """For a `Linear` block."""

    def __init__(self, block, bias, prior, bint is_alone):
        shape = block.features, len(bias)
        if is_alone and block.constants is not None:
            bias = bias + block.constants.sum(axis=0)
        BlockTables.__init__(self, block.features, bias, prior)
        self.tables.family, self.tables.has_impossible = Family.LINEAR, block.has_impossible
        self.tables.weights = self.hold(block.weights, shape)
        if not is_alone:
            self.tables.constants = self.hold(np.zeros(shape) if block.constants is None else block.constants, shape)


cdef class LookupTables(BlockTables):
    """For a `Lookup` block."""

    def __init__(self, block, bias, prior, bint is_alone):
        cdef CodeLayout layout = CodeLayout(block.sizes, block.accepted)
        BlockTables.__init__(self, layout.features, bias, prior)
        self.tables.family, self.tables.slots = Family.LOOKUP, layout.slots
        self.tables.weights = self.hold(block.table, (layout.width + 1, len(bias)))
        self.owners.append(layout)
        if not is_alone:
            return
        at_zero = block.table[np.cumsum(block.sizes) - block.sizes]  # (features, classes)
        is_far = (np.abs(at_zero) > 1000).any(axis=1)
        # Made contiguous so that NumPy sums pairwise.
        self.tables.zero_bias = self.hold(bias + np.ascontiguousarray(at_zero[~is_far].T).sum(axis=1), (len(bias),))
        self.set_always_scored(np.flatnonzero(is_far))
        if (lists := block.short_lists()) is not None:
            self.tables.short_lists = self.hold(lists, (layout.features, len(bias), SHORT_LIST))


cdef class NetworkTables(BlockTables):
    """For a `PairLookup` block."""

    def __init__(self, block, bias, prior, bint is_alone):
        cdef TermLayout layout = <TermLayout?>block.network.layout
        BlockTables.__init__(self, layout.features, bias, prior)
        binned, edges = len(block.edges), np.concatenate([[], *block.edges])
        require([len(cuts) + 1 for cuts in block.edges] == list(layout.sizes[:min(binned, layout.features)]))
        self.tables.family, self.tables.network = Family.NETWORK, layout.network
        self.tables.network.binned, self.tables.network.temperature = binned, block.temperature
        self.tables.network.edges = self.hold(edges, edges.shape)
        self.tables.weights = self.hold(block.table, (layout.slots, len(bias)))
        self.tables.zero_bias = self.hold(np.zeros(len(bias)), (len(bias),))
        self.owners.append(layout)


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
    """For a `TextTerms` block."""

    def __init__(self, block, bias, prior, bint is_alone):
        require(not is_alone)
        BlockTables.__init__(self, block.features, bias, prior)
        self.tables.family = Family.GIVEN
        self.set_given([0], [1])


cdef class TokenTables(BlockTables):
    """For a `Tokens` block. A `TextScorer` finds each text's entries, and the linear kernel ends the sum."""

    def __init__(self, block, bias, prior, bint is_alone):
        require(is_alone and len(block.formula.bias) == len(bias))
        BlockTables.__init__(self, 1 if block.table is None else len(block.table), bias, prior)
        self.tables.family = Family.LINEAR
        if block.table is not None:
            self.tables.weights = self.hold(block.table, (len(block.table), len(bias)))


cdef dict TABLES_BY_KERNEL = {
    "normal": NormalTables, "linear": LinearTables, "lookup": LookupTables, "network": NetworkTables,
    "corrected": CorrectedTables, "given": GivenTables, "tokens": TokenTables,
}


cdef BlockTables tables_among_others(block, bias, prior):
    """Return a block's tables for rows that may have gaps, where each term is whole and none has joined the bias."""
    return TABLES_BY_KERNEL[block.kernel](block, bias, prior, False)


cdef class MixedTables(BlockTables):
    """For any number of blocks, on rows that may have gaps."""

    def __init__(self, blocks, bias, prior):
        cdef BlockTables part
        cdef Py_ssize_t features = 0, i
        parts = [tables_among_others(block, bias, prior) for block in blocks]
        for part in parts:
            part.tables.first_feature = features
            features += part.tables.features
        BlockTables.__init__(self, max(1, features), bias, prior)  # the kernels need a column, even if none is read
        # Only the last block's terms can be refined, and only Gaussian ones can be large enough to need it.
        parts.sort(key=lambda part: isinstance(part, NormalTables))
        cdef bytearray memory = bytearray(len(parts) * sizeof(Tables))
        cdef Tables* tables = <Tables*><char*>memory
        for i, part in enumerate(parts):
            tables[i] = part.tables
            self.tables.network.groups += part.tables.network.groups  # only to measure the work
        self.owners += [memory, parts]
        self.tables.family, self.tables.blocks, self.tables.block_count = Family.MIXED, tables, len(parts)


cdef BlockTables tables_for(plan):
    """Return the tables for a whole plan."""
    cdef BlockTables whole
    blocks, schema = [block.for_kernels() for block in plan.blocks], plan.schema
    bias = plan.bias + sum([block.offset for block in blocks if block.kernel == "linear"])
    # Only a table has gaps, and a network has a code for them.
    if len(blocks) == 1 and (schema.kind != "table" or blocks[0].kernel in ("network", "corrected")):
        whole = TABLES_BY_KERNEL[blocks[0].kernel](blocks[0], bias, plan.fallback, True)
    else:
        whole = MixedTables(blocks, bias, plan.fallback)
    whole.tables.rule = view_rule(schema.rule)
    # A look-up of its own trusts the rule to keep its codes from being negative.
    is_guarded = whole.tables.rule.checked and (whole.tables.rule.low >= 0 or whole.tables.rule.binarize)
    require(whole.tables.family != Family.LOOKUP or is_guarded)
    return whole
