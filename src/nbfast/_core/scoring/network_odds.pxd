# The log-odds of a network's terms and of its correction tables, feature by feature, for term_odds.pyx.

from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t, int64_t, uint8_t

from contract cimport (
    CELL_UNITS, MOST_DERIVED, MOST_TABLES, Combination, Corrections, Discriminants, Network, Tables, Term, slot_of,
)
from network_rows cimport derive_codes, find_row_cells, find_unknown_bits, terms_of


cdef struct Pair:
    int32_t label, against

cdef struct TableMeans:
    const int32_t* tested  # (tables, depth), the place among a row's codes that each test reads
    # (outputs, tables, 2^(depth + 1)). Place 2^n + the answers to a table's first n tests has the mean of their cells.
    const double* means


cdef inline const double* row_of(const Tables* block, Term term, const int32_t* codes) noexcept nogil:
    """Return a term's value in every class, for a row with these codes."""
    return block.weights + slot_of(term, codes[term.child], codes[term.parent]) * block.classes


cdef inline void add_averaged_terms(
    const Tables* block, const int32_t* codes, Py_ssize_t label, double factor, double* scores, double* odds
) noexcept nogil:
    """Add `factor` times the parts of the log of the groups' mean probability in one class. `scores` is scratch.

    With r the share of a group in that mean, log mean = the sum of r * (the group's terms - log(r * groups)).
    """
    cdef const Network* network = &block.network
    cdef const Term* terms
    cdef Py_ssize_t present = 0, group, i
    cdef double best = -INFINITY, total = 0, log_share, share
    for group in range(network.groups):
        terms = network.terms + network.shared + group * network.groups
        scores[group] = -INFINITY
        if codes[terms.child] != network.sizes[terms.child]:
            scores[group] = 0
            present += 1
            for i in range(network.groups):
                scores[group] += row_of(block, terms[i], codes)[label]
            best = max(best, scores[group])
    if present:
        for group in range(network.groups):
            total += exp(scores[group] - best)
    cdef double log_total = best + log(total), log_present = log(<double>present)
    for group in range(network.groups):
        if scores[group] > -INFINITY:
            terms = network.terms + network.shared + group * network.groups
            log_share = scores[group] - log_total
            share = factor * exp(log_share)
            odds[terms.child] -= share * (log_share + log_present)
            for i in range(network.groups):
                odds[terms[i].child] += share * row_of(block, terms[i], codes)[label]


cdef inline double mean_cell(
    const Corrections* tables, Py_ssize_t table, int cell, int open_bits, Py_ssize_t output, Py_ssize_t outputs
) noexcept nogil:
    """Return the mean of the cells that differ from one only in the open bits, weighted by their training rows."""
    cdef Py_ssize_t first = (table << tables.depth) + (cell & ~open_bits)
    cdef double total = 0, weight = 0
    cdef int bits = open_bits
    while True:  # through every subset of the open bits
        total += <double>tables.weights[first + bits] * tables.cells[(first + bits) * outputs + output]
        weight += tables.weights[first + bits]
        if not bits:
            return total / (weight * CELL_UNITS) if weight else 0
        bits = (bits - 1) & open_bits


cdef inline double add_table_terms(
    const Corrections* tables, TableMeans given, const uint8_t* cells, const uint8_t* unknown, Py_ssize_t output,
    Py_ssize_t outputs, double sign, double* odds,
) noexcept nogil:
    """Give each test's feature the change that its answer brings to the table's mean cell. Return the means' sum."""
    cdef Py_ssize_t depth = tables.depth, table, level
    cdef const double* means = given.means + (output * tables.count << depth + 1)
    cdef const int32_t* tested = given.tested
    cdef double total = 0, before, after
    cdef int place, open_bits
    for table in range(tables.count):
        before = means[1]
        total += before
        if unknown and unknown[table]:
            open_bits = (1 << depth) - 1
            for level in range(depth):
                if not unknown[table] >> level & 1:
                    open_bits ^= 1 << level
                    after = mean_cell(tables, table, cells[table], open_bits, output, outputs)
                    odds[tested[level]] += sign * (after - before)
                    before = after
        else:
            place = 2
            for level in range(depth):
                after = means[place | cells[table] & (place - 1)]
                odds[tested[level]] += sign * (after - before)
                before = after
                place = 2 * place
        means += (2 << depth)
        tested += depth
    return sign * total


cdef inline double share_out(
    const Discriminants* discriminants, const int32_t* codes, const double* amounts, double* odds
) noexcept nogil:
    """Pass each discriminant's amount on to the features that pull its sum from the middle. Return what is left."""
    cdef int64_t total, pull, sign
    cdef double left = 0, per_unit
    cdef Py_ssize_t i, j
    for i in range(discriminants.count):
        total = 0
        pull = 0
        for j in range(discriminants.features):
            total += terms_of(discriminants, codes, j)[i]
        sign = (total > 0) - (total < 0)
        for j in range(discriminants.features):
            pull += max(0, sign * terms_of(discriminants, codes, j)[i])
        left += (0 if pull else amounts[i])
        per_unit = amounts[i] / max(1, pull)
        for j in range(discriminants.features):
            odds[discriminants.summed[j]] += per_unit * max(0, sign * terms_of(discriminants, codes, j)[i])
    return left


cdef inline void split_between(const Combination* combination, double amount, double* odds) noexcept nogil:
    """Pass a combination's amount on to its feature, or half of it to each of its two."""
    if combination.second < 0:
        odds[combination.first] += amount
    else:
        odds[combination.first] += amount / 2
        odds[combination.second] += amount / 2


cdef inline double add_correction_terms(
    const Tables* block, TableMeans given, const double* x, int32_t* codes, Pair pair, double* odds
) noexcept nogil:
    """Add the correction tables' log-odds to the features', and return the part that none of them has.

    `codes` and `odds` need room for the derived codes after the features.
    """
    cdef const Corrections* tables = block.corrections
    cdef uint8_t cells[MOST_TABLES]
    cdef uint8_t open_bits[MOST_TABLES]
    cdef uint8_t* unknown = NULL
    cdef double* derived = odds + block.features
    cdef double unowned
    cdef Py_ssize_t i
    derive_codes(tables, block.features, x, codes)
    if find_row_cells(tables, codes, cells):
        unknown = open_bits
        find_unknown_bits(tables, codes, unknown)
    for i in range(MOST_DERIVED):
        derived[i] = 0
    if block.classes == 2:  # the cells are the second class's alone
        unowned = add_table_terms(tables, given, cells, unknown, 0, 1, pair.label - pair.against, odds)
    else:
        unowned = add_table_terms(tables, given, cells, unknown, pair.label, block.classes, 1, odds)
        unowned += add_table_terms(tables, given, cells, unknown, pair.against, block.classes, -1, odds)
    for i in range(tables.combination_count):
        split_between(tables.combinations + i, derived[tables.discriminants.count + i], odds)
    return unowned + share_out(&tables.discriminants, codes, derived, odds)
