# What the corrected text model learns besides counts. formula.pyx has its weights. All sums here are in texts.
#
# A text is scored before it is counted. Its *errors*, the true less the predicted probability of each class, go to the
# cells of its features. The thetas take a Newton step on its log loss, with the identity plus the curvature of all
# texts so far, and stay at or above 0. A class's first text takes no step. Nor does a near-copy of an earlier text,
# which would make the model too sure of new ones.
#
# Labels that come in runs, or that are wrong, would mislead both. So two factors damp what a text teaches:
#
# - The *run factor* is small while its class has far more than its share of the `recent` texts.
# - The *belief* is the chance that its label has to do with it, and was not just drawn from the prior. `doubt` is the
#   share of the latest labels that were drawn like that, and `usual_doubt` that of all. Only the excess counts, so that
#   labels which are noisy throughout still calibrate the model.
#
# Predictions trust the learnt thetas as far as the labels' order was random, and otherwise use those of counts alone.
# `missed` sees runs of one label, and the classes' `arrivals` see a sorted file that came in chunks.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from nbfast._core.arrays cimport doubles
from nbfast._core.dispatch cimport kernels
from nbfast._core.families.arithmetic cimport total_of
from nbfast._core.scratch cimport padded
from nbfast._core.text.cells cimport GROUPS, THETAS, Cell, Group, size_of
from nbfast._core.text.formula cimport LOGS_AT_ONCE, Formula, Spread, spread_of
from nbfast._core.views cimport require

cnp.import_array()

cdef enum:
    NEW_CLASS = 20  # A class with fewer texts learns from its errors undamped.

cdef double ERROR_RATE = 6
cdef double RECENT_FADE = 0.95  # for each text
cdef double DOUBT_RATE = 0.05
cdef double MOST_DOUBT = 0.95  # so that it cannot stick at 1
cdef double HEAVY = 16  # While texts count for more than so many, the unit of weight grows by UNIT_GROWTH with each.
cdef double UNIT_GROWTH = 1.1
cdef double COUNTS_ONLY[THETAS]
COUNTS_ONLY[:] = [2.4, 1.4, 0.8, 0, 0, 0]


def theta_in_use(state, weights):
    """Return the thetas that predictions use, given the corrections and the weight of each class."""
    cdef double used[THETAS]
    cdef cnp.ndarray class_weights = np.array(weights, np.float64)
    require(class_weights.size >= len(state.arrivals))
    blend_theta(Corrector(state), doubles(class_weights), len(state.arrivals), used)
    return used


cdef void blend_theta(Corrector corrector, const double* weights, Py_ssize_t classes, double* used) noexcept:
    """Set `used` between the thetas of counts alone and the learnt ones, by how random the labels' order was."""
    cdef const double* arrivals = doubles(corrector.arrivals)
    cdef double total = total_of(weights, 1, classes) or 1, texts = total / corrector.unit
    cdef double sameness = 0, mean = 0, square = 0, present = 0, share
    cdef Py_ssize_t i
    for i in range(classes):
        share = weights[i] / total
        sameness += share * share
        mean += share * arrivals[i]
        square += share * arrivals[i] * arrivals[i]
        present += share > 0
    cdef double disorder = corrector.missed / (texts * (1 - sameness) + 10)  # 1 in a random order
    cdef double sortedness = 12 * (square - mean * mean) - (present - 1) / texts  # 1 for many classes in order
    cdef double trust = min(max(min((disorder - 0.4) / 0.6, (0.7 - sortedness) / 0.3), 0.0), 1.0)
    for i in range(THETAS):
        used[i] = COUNTS_ONLY[i] + trust * (corrector.theta[i] - COUNTS_ONLY[i])


@cython.final
cdef class Corrector:
    """A changing copy of a model's `Corrections`."""

    def __cinit__(self, state):
        self.theta = state.theta
        self.curvature = state.curvature
        self.unit = state.unit
        self.missed = state.missed
        self.doubt = state.doubt
        self.usual_doubt = state.usual_doubt
        self.recent = np.array(state.recent, np.float64)
        self.arrivals = np.array(state.arrivals, np.float64)
        require(self.recent.ndim == self.arrivals.ndim == 1 and self.recent.size == self.arrivals.size)
        self.add_classes(self.recent.size)

    def state(self):
        """Return the fields of `Corrections` as they are now."""
        return {
            "theta": np.array(self.theta), "curvature": np.array(self.curvature), "unit": self.unit,
            "missed": self.missed, "doubt": self.doubt, "usual_doubt": self.usual_doubt, "recent": self.recent.copy(),
            "arrivals": self.arrivals.copy(),
        }

    cdef int add_classes(self, Py_ssize_t classes) except -1:
        """Make room for so many classes in all, which changes nothing for a formula of fewer."""
        self.terms = np.zeros(THETAS * classes)
        self.errors = np.zeros(padded(classes))
        self.logs = np.empty(padded(max(classes, <Py_ssize_t>LOGS_AT_ONCE)))
        self.arrivals = np.append(self.arrivals, np.zeros(classes - self.arrivals.size))
        self.recent = np.append(self.recent, np.zeros(classes - self.recent.size))
        return 0

    cdef void study(
        self, Formula formula, const int32_t* columns, Py_ssize_t n, Py_ssize_t length, int32_t label, double weight
    ) noexcept nogil:
        """Score a text that is not counted yet, update theta, and leave in `errors` what its cells are to add.

        `length` is its number of distinct tokens and n-grams, known or not.
        """
        cdef const double* weights = doubles(formula.store.weights)
        cdef double* errors = doubles(self.errors)  # at first, the probabilities
        cdef Py_ssize_t classes = formula.classes, c
        cdef double total = total_of(weights, 1, classes), scale = 1 / sqrt(<double>max(length, 1))
        if weight > HEAVY * self.unit and self.unit < 1e50:
            self.unit *= UNIT_GROWTH
            self.missed /= UNIT_GROWTH
        formula.unit = self.unit
        cdef double amount = min(weight / self.unit, 1e100), damping = 1
        cdef double taught = amount if amount <= 1 else 1 + log(amount)  # each further copy would have a smaller error
        cdef bint is_copy = sum_terms(self, formula, columns, n, length, label, scale)
        set_posterior(errors, weights, doubles(self.terms), self.theta, classes)
        if weights[label] > 0:
            damping = run_factor(self, weights, classes, label)
            damping *= belief(self, errors[label], weights[label] / total, total / self.unit)
            if not is_copy:
                step_theta(self, errors, classes, label, taught * damping)
        if weights[label] >= NEW_CLASS * self.unit:
            taught *= damping
        for c in range(classes):
            errors[c] = ((c == label) - errors[c]) * ERROR_RATE * scale * taught
        note_order(self, classes, label, amount, weights[label] / self.unit, total / self.unit)

    cdef void take_back(self, Formula formula, int32_t label, double weight) noexcept:
        """Note that a text is about to lose its counts. One from a run had added little to `missed`."""
        cdef const double* weights = doubles(formula.store.weights)
        cdef double share = weight / total_of(weights, 1, formula.classes)
        self.missed *= max(0.0, 1 - share * run_factor(self, weights, formula.classes, label))

    cdef void set_theta_in_use(self, Formula formula) noexcept:
        """Give a formula the unit and the thetas for predictions."""
        formula.unit = self.unit
        blend_theta(self, doubles(formula.store.weights), formula.classes, formula.theta)


cdef inline double recent_share(Corrector corrector, Py_ssize_t classes, int32_t label) noexcept nogil:
    """Return a class's share of the recent texts."""
    return doubles(corrector.recent)[label] / (total_of(doubles(corrector.recent), 1, classes) or 1)


cdef double run_factor(Corrector corrector, const double* weights, Py_ssize_t classes, int32_t label) noexcept nogil:
    """Return 1 for a class that has about its usual share of the recent texts, and next to 0 for one in a run."""
    cdef double share = weights[label] / total_of(weights, 1, classes)
    cdef double ratio = min(1.0, 1.2 * (1.05 - recent_share(corrector, classes, label)) / (1.05 - share))
    return ratio * ratio * ratio * ratio


cdef double belief(Corrector corrector, double chance, double share, double texts) noexcept nogil:
    """Return the belief in a label that has this chance under the model and this share, and update the doubts."""
    cdef double excess = max(0.0, corrector.doubt - corrector.usual_doubt)
    cdef double drawn = (corrector.doubt + 0.001) * share
    drawn /= drawn + (1 - corrector.doubt) * chance + 1e-300
    corrector.doubt = min(MOST_DOUBT, corrector.doubt + DOUBT_RATE * (drawn - corrector.doubt))
    corrector.usual_doubt += (drawn - corrector.usual_doubt) / (texts + 1)
    return (1 - excess) * chance / ((1 - excess) * chance + excess * share + 1e-300) if excess else 1


cdef void note_order(
    Corrector corrector, Py_ssize_t classes, int32_t label, double amount, double own_texts, double texts
) noexcept nogil:
    """Update `missed`, `recent`, and each class's mean position in the stream, from 0 to 1."""
    cdef double* recent = doubles(corrector.recent)
    cdef double* arrivals = doubles(corrector.arrivals)
    cdef Py_ssize_t c
    if not amount:
        return
    cdef double earlier = texts / (texts + amount)
    corrector.missed += amount * (1 - recent_share(corrector, classes, label))
    for c in range(classes):
        recent[c] *= RECENT_FADE
        arrivals[c] *= earlier
    recent[label] += amount
    arrivals[label] += ((1 + earlier) / 2 - arrivals[label]) * (amount / (own_texts + amount))


cdef bint sum_terms(
    Corrector corrector, Formula formula, const int32_t* columns, Py_ssize_t n, Py_ssize_t length, int32_t label,
    double scale,
) noexcept nogil:
    """Set the `terms` to what each theta multiplies. Return whether the text is a near-copy.

    A near-copy has many tokens and n-grams that only its own class has seen, and fewer that are new.
    """
    cdef Py_ssize_t known = 0, private = 0, size, i, j
    cdef const Cell* cells
    cdef Spread spread
    cdef double* own
    cdef Py_ssize_t at_once = max(1, LOGS_AT_ONCE // formula.classes)  # features
    cdef double* terms = doubles(corrector.terms)
    cdef double* memory = doubles(corrector.logs)
    cdef const double* logs = memory
    cdef Py_ssize_t logs_end = 0  # the first feature whose logarithms are not yet taken
    cdef int group
    formula.weigh_classes()
    memset(terms, 0, THETAS * formula.classes * sizeof(double))
    for i in range(n):
        if i == logs_end:
            logs = memory
            logs_end = min(i + at_once, n)
            formula.take_logs(columns + i, logs_end - i, memory)
        cells = formula.store.cells + formula.store.starts[columns[i]]
        size = size_of(formula.store, columns[i])
        if size <= 0:
            continue
        group = formula.store.groups[columns[i]]
        known += group != Group.PIECES
        private += (group != Group.PIECES) & (size == 1) & (cells[0].label == label)
        spread = spread_of(cells, size, formula.unit)
        for j in range(size):
            own = terms + THETAS * cells[j].label + group
            own[0] += spread.specificity * logs[j]
            own[GROUPS] += spread.on_errors * cells[j].error
        logs += size
    for i in range(THETAS * formula.classes):
        terms[i] *= scale
    return length >= 6 and private >= 0.1 * length and private >= 1.5 * (length - known)


cdef void set_posterior(
    double* chances, const double* weights, const double* terms, const double* theta, Py_ssize_t classes
) noexcept nogil:
    """Set the probabilities after the evidence. `chances` needs room for a whole last vector."""
    cdef double best = -INFINITY, total = 0
    cdef Py_ssize_t c, i
    for c in range(classes):
        chances[c] = 0
        for i in range(THETAS):
            chances[c] += theta[i] * terms[THETAS * c + i]
        best = max(best, chances[c]) if weights[c] > 0 else best
    for c in range(classes):
        chances[c] = min(chances[c] - best, 0.0)
    kernels.take_exps(chances, classes)
    for c in range(classes):
        chances[c] *= weights[c]
        total += chances[c]
    for c in range(classes):
        chances[c] /= total or 1


cdef void step_theta(
    Corrector corrector, const double* chances, Py_ssize_t classes, int32_t label, double weight
) noexcept nogil:
    """Add a text's curvature, and take its step."""
    cdef const double* terms = doubles(corrector.terms)
    cdef double means[THETAS]
    cdef double centred[THETAS]
    cdef Py_ssize_t c, i, j
    memset(means, 0, sizeof(means))
    for c in range(classes):
        for i in range(THETAS):
            means[i] += chances[c] * terms[THETAS * c + i]
    for c in range(classes):
        for i in range(THETAS):
            centred[i] = terms[THETAS * c + i] - means[i]
        for i in range(THETAS):
            for j in range(THETAS):
                corrector.curvature[i][j] += weight * chances[c] * centred[i] * centred[j]
    for i in range(THETAS):
        centred[i] = weight * (terms[THETAS * label + i] - means[i])
    newton_step(corrector, centred)


cdef void newton_step(Corrector corrector, double* gradient) noexcept nogil:
    """Add (identity + curvature)^-1 gradient to theta, by Gaussian elimination. It overwrites the gradient."""
    cdef double matrix[THETAS][THETAS]
    cdef double factor, inverse
    cdef int i, j, k
    for i in range(THETAS):
        for j in range(THETAS):
            matrix[i][j] = corrector.curvature[i][j] + (i == j)
    for i in range(THETAS):  # the matrix is positive definite, so it needs no pivoting
        inverse = 1 / matrix[i][i]
        for j in range(THETAS):
            if j != i:
                factor = matrix[j][i] * inverse
                for k in range(THETAS):
                    matrix[j][k] -= factor * matrix[i][k]
                gradient[j] -= factor * gradient[i]
    for i in range(THETAS):
        factor = corrector.theta[i] + gradient[i] / matrix[i][i]
        if factor < 1e6:  # NaN fails this too. Only absurd weights get there
            corrector.theta[i] = max(factor, 0.0)
