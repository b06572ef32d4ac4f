# Sums the terms of PANEL dense rows, which lie in the vector lanes, a block of features at a time.

from libc.string cimport memset

from contract cimport PANEL, PANEL_FEATURES, Family, Matrix, Rule, Tables, Workspace


cdef inline Matrix panel_block(const Matrix* X, Py_ssize_t row, Py_ssize_t feature) noexcept nogil:
    """Blocks of even width, as each prefetches the next, and of whole segments."""
    # Rows that must be cut anyway are cut finer, which leaves the first cache room for the next block.
    cdef Py_ssize_t most = PANEL_FEATURES if X.columns <= PANEL_FEATURES else PANEL_FEATURES // 2
    cdef Py_ssize_t left = X.columns - feature, blocks = (left + most - 1) // most
    cdef Py_ssize_t width = (left + blocks * SEGMENT - 1) // (blocks * SEGMENT) * SEGMENT if blocks > 1 else left
    return dense_block(X, row, min(PANEL, X.rows - row), feature, min(width, left))


cdef inline void subtract_from_lanes(double* x, double centre) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(PANEL):
        x[row] -= centre


cdef bint sum_panel(const Tables* tables, const Matrix* X, Py_ssize_t first, const Workspace* work) noexcept nogil:
    """Fill `work.panel`, (classes, PANEL). False for bad input."""
    cdef Family family = tables.family
    cdef bint in_pairs = has_pairs(family)
    cdef Py_ssize_t feature = 0, end, entries, c, j, row
    cdef Matrix block = panel_block(X, first, 0), next_block
    cdef Lookahead ahead
    cdef double* total
    cdef Rule rule = tables.rule
    # NaN or infinity spoils every Gaussian score of its row, which is then redone alone and refused there.
    rule.checked = not has_scales(family)
    memset(work.panel, 0, tables.classes * PANEL * sizeof(double))
    while feature < X.columns:
        end, entries = feature + block.columns, (block.columns + in_pairs) >> in_pairs
        next_block = panel_block(X, first, end) if end < X.columns else panel_block(X, first + PANEL, 0)
        ahead = look_ahead(
            next_block, PANEL * READING_WORK * block.columns + terms_work(family, PANEL * entries * tables.classes)
        )
        if not read_panel(in_pairs, block, &rule, work, &ahead):
            return False
        for j in range(entries if tables.centres else 0):
            subtract_from_lanes(work.values + j * PANEL, tables.centres[feature + j])
        if family == Family.GAUSSIAN:
            panel_terms(Family.GAUSSIAN, tables, work.values, feature, entries, work.panel, ahead)
        elif family == Family.LINEAR:
            panel_terms(Family.LINEAR, tables, work.values, feature, entries, work.panel, ahead)
        elif family == Family.GAUSSIAN_PAIRS:
            panel_terms(Family.GAUSSIAN_PAIRS, tables, work.values, feature // 2, entries, work.panel, ahead)
        elif family == Family.LINEAR_PAIRS:
            panel_terms(Family.LINEAR_PAIRS, tables, work.values, feature // 2, entries, work.panel, ahead)
        elif not (CAN_PICK and pick_terms(tables, work.values, feature, entries, work.panel, ahead)):
            return False
        feature, block = end, next_block
    for c in range(tables.classes):
        for row in range(PANEL // LANES):
            total = work.panel + c * PANEL + row * LANES
            vstore(total, as_score(family, vload(total), vset(tables.bias[c])))
    return True
