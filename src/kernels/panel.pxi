# Sums the terms of a panel: PANEL dense rows, which lie in the vector lanes. terms.pxd has the formulas.
#
# Features come in blocks of up to PANEL_FEATURES, as memory is quickest in long runs. A block is then read and summed
# in strips of STRIP features, so that the L1 cache has room for the block that is being prefetched.

from libc.string cimport memset

from blocks cimport dense_block
from check cimport Check, check_for, has_passed
from contract cimport PANEL, PANEL_FEATURES, Family, Matrix, Tables, Workspace
from lookahead cimport Lookahead, look_ahead
from read_panel cimport READING_WORK, Source, read_strip
from short_lists cimport pick_terms
from terms cimport SEGMENT, as_score, has_pairs, has_scales, panel_terms, terms_work
from vector cimport CAN_PICK, LANES, vload, vset, vstore

# This file uses source_of from read.pxi.


cdef enum:
    STRIP = 2 * SEGMENT  # A strip is whole segments even for a screen, which has two features in each entry.


cdef inline Matrix panel_block(const Matrix* X, Py_ssize_t row, Py_ssize_t feature) noexcept nogil:
    """Return the block of the panel at `row` that starts at the given feature.

    Blocks are whole strips, and as near to equal in width as that allows, because each prefetches the next.
    """
    cdef Py_ssize_t left = X.columns - feature, blocks = (left + PANEL_FEATURES - 1) // PANEL_FEATURES
    cdef Py_ssize_t width = ((left - 1) // (blocks * STRIP) + 1) * STRIP if blocks > 1 else left
    return dense_block(X, row, min(PANEL, X.rows - row), feature, width)


cdef inline Matrix block_to_prefetch(const Matrix* X, Py_ssize_t row, Py_ssize_t feature) noexcept nogil:
    """Return the panel's block at `feature`, or the first block of a later panel if no features are left."""
    if feature < X.columns:
        return panel_block(X, row, feature)
    # A panel of one strip is summed before memory can deliver the next, so look two panels ahead.
    return panel_block(X, row + (2 if X.columns <= STRIP else 1) * PANEL, 0)


cdef inline void subtract_from_lanes(double* x, double centre) noexcept nogil:
    """Subtract a feature's centre from its PANEL values."""
    cdef Py_ssize_t row
    for row in range(PANEL):
        x[row] -= centre


cdef inline bint add_block(
    Family family, const Tables* tables, Matrix block, Py_ssize_t first_feature, const Workspace* work, Lookahead ahead
) noexcept nogil:
    """Read a block strip by strip and add its terms to `work.panel`. Return False for bad input."""
    cdef bint in_pairs = has_pairs(family)
    cdef Py_ssize_t done = 0, width, entries, feature, j
    cdef Check check = check_for(&tables.rule, block.dtype)
    cdef Source source = source_of(block, &check, work)
    cdef double* strip = work.values
    # NaN or infinity spoils every Gaussian score of its row, which is then redone alone and refused there.
    check.checked = not has_scales(family)
    while done < block.columns:
        feature, width = first_feature + done, min(STRIP, block.columns - done)
        entries = (width + in_pairs) >> in_pairs
        read_strip(in_pairs, &check, source, done, width, strip, &ahead)
        if family == Family.GAUSSIAN and tables.centres:
            for j in range(entries):
                subtract_from_lanes(strip + j * PANEL, tables.centres[feature + j])
        if family == Family.LOOKUP:
            pick_terms(tables, strip, feature, entries, work.panel, &ahead)
        else:
            panel_terms(family, tables, strip, feature >> in_pairs, entries, work.panel, &ahead)
        done += width
    return has_passed(&check)


cdef inline bint sum_blocks(
    Family family, const Tables* tables, const Matrix* X, Py_ssize_t first, const Workspace* work
) noexcept nogil:
    """Fill `work.panel` with a panel's scores, compiled for one constant family. Return False for bad input."""
    cdef Py_ssize_t feature = 0, c, row
    cdef Py_ssize_t effort = READING_WORK * PANEL + (terms_work(family, PANEL * tables.classes) >> has_pairs(family))
    cdef Matrix block
    cdef Lookahead ahead
    cdef double* total
    memset(work.panel, 0, tables.classes * PANEL * sizeof(double))
    while feature < X.columns:
        block = panel_block(X, first, feature)
        ahead = look_ahead(block_to_prefetch(X, first, feature + block.columns), block.columns * effort)
        if not add_block(family, tables, block, feature, work, ahead):
            return False
        feature += block.columns
    for c in range(tables.classes):
        for row in range(PANEL // LANES):
            total = work.panel + c * PANEL + row * LANES
            vstore(total, as_score(family, vload(total), vset(tables.bias[c])))
    return True


cdef bint sum_panel(const Tables* tables, const Matrix* X, Py_ssize_t first, const Workspace* work) noexcept nogil:
    """Fill `work.panel`, (classes, PANEL), with the scores of rows from `first` on. Return False for bad input."""
    if tables.family == Family.GAUSSIAN:
        return sum_blocks(Family.GAUSSIAN, tables, X, first, work)
    if tables.family == Family.LINEAR:
        return sum_blocks(Family.LINEAR, tables, X, first, work)
    if tables.family == Family.GAUSSIAN_PAIRS:
        return sum_blocks(Family.GAUSSIAN_PAIRS, tables, X, first, work)
    if tables.family == Family.LINEAR_PAIRS:
        return sum_blocks(Family.LINEAR_PAIRS, tables, X, first, work)
    return CAN_PICK and sum_blocks(Family.LOOKUP, tables, X, first, work)
