# Runs the two loops behind the choices that a fit makes by leave-one-out.
#
# `sum_logs` scores each text without its own counts, for WIDEST smoothing constants that lie in the lanes:
#
#   out[row, c, a] = the sum over the row's entries of x * log(table[j, c] - the row's own part + alphas[a])
#
# Where x is 1, the factors are multiplied together and share one logarithm.
#
# `add_loss` sums the log loss of softmax(offsets + weights . terms) over rows, which lie in the lanes. A unit is a part
# of the score that has a weight of its own. `Loss.sums` gets the gradient, the Hessian's diagonal and then the loss.

from libc.math cimport INFINITY

from contract cimport WIDEST, HeldOutTexts, Loss
from lookahead cimport prefetch_span
from vector cimport (
    LANES, vabs, vadd, vdiv, vec, vexp, vfma, vfnma, vle, vload, vlog, vmax, vmin, vmul, vselect, vset, vstore, vsub,
)

# This file uses nothing from other .pxi files.


cdef void take_logs(double* values, Py_ssize_t n) noexcept nogil:
    """Replace n positive values by their logarithms. The array has room for a whole last vector."""
    cdef Py_ssize_t i
    for i in range(n, (n + LANES - 1) // LANES * LANES):
        values[i] = 1
    for i in range((n + LANES - 1) // LANES):
        vstore(values + i * LANES, vlog(vmin(vmax(vload(values + i * LANES), vset(1e-307)), vset(1e307))))


cdef void take_exps(double* values, Py_ssize_t n) noexcept nogil:
    """Replace n values of at most 0 by their exponentials. There must be room for a whole last vector."""
    cdef Py_ssize_t i = 0
    while i < n:
        vstore(values + i, vexp(load_some(values + i, n - i)))
        i += LANES


cdef void sum_logs(const HeldOutTexts* job) noexcept nogil:
    """Add up the logarithms of each text's smoothed counts, leaving the text itself out, for each class and alpha."""
    cdef Py_ssize_t classes = job.classes, row, lane, c, i, factors, label
    cdef double* products = job.scratch
    cdef double* totals
    cdef const double* counts
    cdef double x, in_own, in_others
    cdef vec alphas, smoothed
    for row in range(job.rows):
        label = job.labels[row]
        for lane in range(WIDEST // LANES):
            alphas, factors = vload(job.alphas + lane * LANES), 0
            totals = job.out + row * classes * WIDEST + lane * LANES
            for c in range(classes):
                vstore(products + c * LANES, vset(1))
            for i in range(job.bounds[row], job.bounds[row + 1]):
                if i + 8 < job.bounds[job.rows]:
                    prefetch_span(<const char*>(job.table + job.index[i + 8] * classes), 8 * classes + 63)
                counts, x = job.table + job.index[i] * classes, job.values[i]
                in_own = 0 if job.is_complement else job.weights[row] * x
                in_others = job.weights[row] * x - in_own
                for c in range(classes):
                    smoothed = vsub(vset(counts[c]), vset(in_own if c == label else in_others))
                    smoothed = vadd(vmax(smoothed, vset(0)), alphas)
                    if x == 1:
                        vstore(products + c * LANES, vmul(vload(products + c * LANES), smoothed))
                    else:
                        add_to(totals + c * WIDEST, vset(x), vlog(smoothed))
                factors += x == 1
                if factors == 16 or i + 1 == job.bounds[row + 1]:  # 16 factors from 1e-19 to 1e19 fit a double.
                    factors = 0
                    for c in range(classes):
                        add_to(totals + c * WIDEST, vset(1), vlog(vload(products + c * LANES)))
                        vstore(products + c * LANES, vset(1))


cdef inline void add_to(double* total, vec weight, vec value) noexcept nogil:
    """Add weight * value to the vector stored at `total`."""
    vstore(total, vfma(weight, value, vload(total)))


cdef inline vec is_label(vec labels, Py_ssize_t c) noexcept nogil:
    """Return 1 in each lane whose label is class c, and 0 in the others."""
    return vselect(vle(vabs(vsub(labels, vset(<double>c))), vset(0)), vset(1), vset(0))


cdef inline void add_lanes(
    const Loss* job, const double* terms, vec labels, vec row_weights, double* sums
) noexcept nogil:
    """Add the log loss of LANES rows to `sums`, with its gradient and the diagonal of its Hessian."""
    cdef Py_ssize_t classes = job.classes, size = job.units + classes, c, j
    cdef double* chances = job.scratch
    cdef double* errors = job.scratch + classes * LANES
    cdef vec best = vset(-INFINITY), total = vset(0), truth = vset(0), score, chance, term, slope, mean, square
    for c in range(classes):
        vstore(chances + c * LANES, vset(job.parameters[job.units + c]))
    for j in range(job.units):
        for c in range(classes):
            add_to(chances + c * LANES, vset(job.parameters[j]), vload(terms + (j * classes + c) * WIDEST))
    for c in range(classes):
        best = vmax(best, vload(chances + c * LANES))
    for c in range(classes):
        score = vsub(vload(chances + c * LANES), best)
        truth, chance = vfma(is_label(labels, c), score, truth), vexp(score)
        total = vadd(total, chance)
        vstore(chances + c * LANES, chance)
    add_to(sums + 2 * size * WIDEST, row_weights, vsub(vlog(total), truth))
    total = vdiv(vset(1), total)
    for c in range(classes):
        chance = vmul(vload(chances + c * LANES), total)
        vstore(chances + c * LANES, chance)
        vstore(errors + c * LANES, vsub(chance, is_label(labels, c)))
        add_to(sums + (job.units + c) * WIDEST, row_weights, vload(errors + c * LANES))
        add_to(sums + (size + job.units + c) * WIDEST, row_weights, vfnma(chance, chance, chance))
    for j in range(job.units):
        slope = mean = square = vset(0)
        for c in range(classes):
            term = vload(terms + (j * classes + c) * WIDEST)
            chance = vmul(vload(chances + c * LANES), term)
            slope = vfma(vload(errors + c * LANES), term, slope)
            mean, square = vadd(mean, chance), vfma(chance, term, square)
        add_to(sums + j * WIDEST, row_weights, slope)
        add_to(sums + (size + j) * WIDEST, row_weights, vfnma(mean, mean, square))


cdef void add_loss(const Loss* job) noexcept nogil:
    """Add the log loss of all the job's rows to `job.sums`, with its gradient and the diagonal of its Hessian."""
    cdef Py_ssize_t block, lane, at
    for block in range(job.blocks):
        for lane in range(WIDEST // LANES):
            at = block * WIDEST + lane * LANES
            add_lanes(
                job, job.terms + block * job.units * job.classes * WIDEST + lane * LANES, vload(job.labels + at),
                vload(job.row_weights + at), job.sums + lane * LANES,
            )
