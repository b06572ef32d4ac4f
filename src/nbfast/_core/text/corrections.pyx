# What the corrected text model learns besides counts. formula.pyx has its weights.
#
# A text is scored before it is counted. Its *errors*, the true less the predicted probability of each class, go to the
# cells of its features. The four thetas take a Newton step on its log loss, with the identity plus the curvature of all
# texts so far, and stay at or above 0. A class's first text takes no step. Nor does a near-copy of an earlier text,
# which would make the model too sure of new ones.
#
# Labels that come in runs would mislead both. `recent` holds the classes' shares with each text fading by 0.9 a step,
# and a text's *miss* is 1 less its label's recent share. Two things follow from that:
#
# - Learning scores a text with the prior moved towards `recent`, as far as `recent` has lately been the better guess.
# - Prediction compares the sum of all misses with what a random order would give. From that sum up it uses theta, from
#   0.4 of it down the thetas of counts alone, and between the two a blend.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, exp, fabs, sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from nbfast._core.arrays cimport doubles
from nbfast._core.families.arithmetic cimport total_of
from nbfast._core.scratch cimport padded
from nbfast._core.text.cells cimport Cell, size_of
from nbfast._core.text.formula cimport Formula, Spread, spread_of
from nbfast._core.views cimport require

cnp.import_array()

cdef enum:
    LESSON_LIMIT = 1 << 15
    LOGS_AT_ONCE = 2048

MOST_LESSONS = LESSON_LIMIT
LESSON = np.dtype([
    ("label", np.int32), ("miss", np.float32), ("gradient", np.float32, 4),
    ("error_labels", np.int32, REMEMBERED_ERRORS), ("errors", np.float32, REMEMBERED_ERRORS),
])
cdef double ERROR_RATE = 6
cdef double HEAVIEST = 1e6  # texts that one can count for here, so that errors stay far inside float32
cdef double COUNTS_ONLY[4]
COUNTS_ONLY[:] = [2.4, 1.4, 0, 0]


def theta_in_use(state, weights):
    """Return the thetas that predictions use, given the corrections and the weight of each class."""
    cdef double theta[4]
    cdef double used[4]
    cdef cnp.ndarray class_weights = np.array(weights, np.float64)
    theta = state.theta
    blend_theta(theta, state.missed, state.unit, doubles(class_weights), class_weights.size, used)
    return used


cdef void blend_theta(
    const double* theta, double missed, double unit, const double* weights, Py_ssize_t classes, double* used
) noexcept nogil:
    """Set `used` between the thetas of counts alone and the learnt ones, by how random the labels' order was."""
    cdef double texts = 0, sameness = 0
    cdef Py_ssize_t i
    for i in range(classes):
        texts += weights[i]
    for i in range(classes):
        sameness += (weights[i] / texts) ** 2 if texts else 0
    cdef double disorder = missed / (texts / unit * (1 - sameness) + 10)
    cdef double trust = min(max((disorder - 0.4) / 0.6, 0.0), 1.0)
    for i in range(4):
        used[i] = COUNTS_ONLY[i] + trust * (theta[i] - COUNTS_ONLY[i])


@cython.final
cdef class Corrector:
    """A changing copy of a model's `Corrections`."""

    def __cinit__(self, state):
        self.theta = state.theta
        self.curvature = state.curvature
        self.unit = state.unit
        self.missed = state.missed
        self.recent_misses = state.recent_misses
        self.prior_misses = state.prior_misses
        self.recent = np.array(state.recent, np.float64)
        self.add_classes(self.recent.size)
        self.keys = np.array(state.keys, np.uint64)
        self.lessons = np.array(state.lessons, LESSON)
        require(self.keys.size == self.lessons.size <= LESSON_LIMIT)
        self.next_lesson = self.keys.size
        self.make_room()

    def state(self):
        """Return the fields of `Corrections` as they are now, with the lessons from the oldest on."""
        order = np.roll(np.arange(self.keys.size), -self.next_lesson)
        order = order[self.keys[order] != 0]
        return {
            "theta": np.array(self.theta), "curvature": np.array(self.curvature), "unit": self.unit,
            "missed": self.missed, "recent_misses": self.recent_misses, "prior_misses": self.prior_misses,
            "recent": self.recent.copy(), "keys": self.keys[order], "lessons": self.lessons[order],
        }

    cdef int make_room(self) except -1:
        """Give the ring its full size. Pages that are never written take no memory."""
        keys = np.zeros(LESSON_LIMIT, np.uint64)
        lessons = np.zeros(LESSON_LIMIT, LESSON)
        keys[:self.keys.size], lessons[:self.keys.size] = self.keys, self.lessons
        self.keys = keys
        self.lessons = lessons
        self.next_lesson = self.next_lesson % LESSON_LIMIT
        return 0

    cdef int add_classes(self, Py_ssize_t classes) except -1:
        """Make room for so many classes in all, which changes nothing for a formula of fewer."""
        self.terms = np.zeros(4 * classes)
        self.errors = np.zeros(classes)
        self.logs = np.empty(padded(max(classes, <Py_ssize_t>LOGS_AT_ONCE)))
        self.recent = np.pad(self.recent, (0, classes - self.recent.size))
        return 0

    cdef void study(
        self, Formula formula, const int32_t* columns, Py_ssize_t n, Py_ssize_t length, int32_t label, double weight,
        uint64_t key,
    ) noexcept nogil:
        """Score a text that is not counted yet, update theta, and leave in `errors` what its cells are to add.

        `length` is its number of distinct features, known or not.
        """
        cdef const double* weights = doubles(formula.store.weights)
        cdef double* recent = doubles(self.recent)
        cdef double* errors = doubles(self.errors)
        cdef double texts = 0, recent_texts = 0, scale = 1 / sqrt(<double>max(length, 1))
        cdef Py_ssize_t classes = formula.classes, c
        cdef Lesson* lesson = <Lesson*>cnp.PyArray_DATA(self.lessons) + self.next_lesson
        weight = min(weight / self.unit, HEAVIEST)
        for c in range(classes):
            texts += weights[c]
            recent_texts += recent[c]
        texts = texts or 1
        recent_texts = recent_texts or 1
        cdef bint is_copy = sum_terms(self, formula, columns, n, length, label, scale)
        cdef double run = max(0.0, 1 - self.recent_misses / self.prior_misses) if self.prior_misses else 0
        for c in range(classes):
            errors[c] = (1 - run) * weights[c] / texts + run * recent[c] / recent_texts
        to_posterior(errors, doubles(self.terms), self.theta, classes)

        memset(lesson, 0, sizeof(Lesson))
        lesson.label = label
        lesson.miss = <float>(1 - recent[label] / recent_texts)
        if weights[label] > 0 and not is_copy:
            step_theta(self, errors, classes, weight, lesson)
        for c in range(classes):
            errors[c] = ((c == label) - errors[c]) * ERROR_RATE * scale
            remember_if_large(lesson, <int32_t>c, errors[c])
            errors[c] *= weight
            recent[c] *= 0.9
        recent[label] += weight
        self.missed += weight * lesson.miss
        self.recent_misses = 0.98 * self.recent_misses + weight * lesson.miss
        self.prior_misses = 0.98 * self.prior_misses + weight * (1 - weights[label] / texts)
        (<uint64_t*>cnp.PyArray_DATA(self.keys))[self.next_lesson] = key
        self.next_lesson = (self.next_lesson + 1) % LESSON_LIMIT

    cdef double take_back(self, Formula formula, int32_t label, double weight, uint64_t key) noexcept:
        """Undo what a text taught if its lesson is still there, and leave in `errors` what its cells are to add.

        Return how many texts have been learnt since, and are still in the model.
        """
        cdef uint64_t* keys = <uint64_t*>cnp.PyArray_DATA(self.keys)
        cdef Lesson* lessons = <Lesson*>cnp.PyArray_DATA(self.lessons)
        cdef double* errors = doubles(self.errors)
        cdef double gradient[4]
        cdef Py_ssize_t later = 0, back, at, i
        memset(errors, 0, formula.classes * sizeof(double))
        for back in range(1, LESSON_LIMIT + 1):
            at = (self.next_lesson - back) & (LESSON_LIMIT - 1)
            if keys[at] == key and lessons[at].label == label:
                break
            later += keys[at] != 0
        else:
            self.missed *= max(0.0, 1 - weight / total_of(doubles(formula.store.weights), 1, formula.classes))
            return LESSON_LIMIT
        weight = min(weight / self.unit, HEAVIEST)
        for i in range(REMEMBERED_ERRORS):
            if 0 <= lessons[at].error_labels[i] < formula.classes:
                errors[lessons[at].error_labels[i]] -= weight * lessons[at].errors[i]
        for i in range(4):
            gradient[i] = -weight * lessons[at].gradient[i]
        newton_step(self, gradient)
        self.missed = max(0.0, self.missed - weight * lessons[at].miss)
        keys[at] = 0
        memset(lessons + at, 0, sizeof(Lesson))
        return later

    cdef void set_theta_in_use(self, Formula formula) noexcept:
        """Give a formula the thetas for predictions."""
        blend_theta(self.theta, self.missed, self.unit, doubles(formula.store.weights), formula.classes, formula.theta)


cdef bint sum_terms(
    Corrector corrector, Formula formula, const int32_t* columns, Py_ssize_t n, Py_ssize_t length, int32_t label,
    double scale,
) noexcept nogil:
    """Set the `terms`, (classes, 4), to what each theta multiplies. Return whether the text is a near-copy.

    A near-copy has many features that only its own class has seen, and fewer that are new.
    """
    cdef Py_ssize_t known = 0, private = 0, size, i, j
    cdef const Cell* cells
    cdef Spread spread
    cdef double* own
    cdef Py_ssize_t at_once = max(1, LOGS_AT_ONCE // formula.classes)  # features, whose logarithms then stay in cache
    cdef double* terms = doubles(corrector.terms)
    cdef double* memory = doubles(corrector.logs)
    cdef const double* logs = memory
    cdef Py_ssize_t logs_end = 0  # the first feature whose logarithms are not yet taken
    formula.weigh_classes()
    memset(terms, 0, 4 * formula.classes * sizeof(double))
    for i in range(n):
        if i == logs_end:
            logs = memory
            logs_end = min(i + at_once, n)
            formula.take_logs(columns + i, logs_end - i, memory)
        cells = formula.store.cells + formula.store.starts[columns[i]]
        size = size_of(formula.store, columns[i])
        if size <= 0:
            continue
        known += 1
        private += (size == 1 and cells[0].label == label)
        spread = spread_of(cells, size, formula.unit)
        own = terms + formula.store.is_long[columns[i]]
        for j in range(size):
            own[4 * cells[j].label] += scale * spread.specificity * logs[j]
            own[4 * cells[j].label + 2] += scale * spread.on_errors * cells[j].error
        logs += size
    return length >= 6 and private >= 0.1 * length and private >= 1.5 * (length - known)


cdef void to_posterior(double* chances, const double* terms, const double* theta, Py_ssize_t classes) noexcept nogil:
    """Turn a prior into the probabilities after the evidence, in place."""
    cdef double best = -INFINITY, total = 0
    cdef Py_ssize_t c
    for c in range(classes):
        if chances[c] > 0:
            best = max(best, dot(theta, terms + 4 * c))
    for c in range(classes):
        if chances[c] > 0:
            chances[c] *= exp(dot(theta, terms + 4 * c) - best)
            total += chances[c]
    for c in range(classes):
        chances[c] /= total or 1


cdef inline double dot(const double* a, const double* b) noexcept nogil:
    """Return the dot product of two vectors of four."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


cdef void step_theta(
    Corrector corrector, const double* chances, Py_ssize_t classes, double weight, Lesson* lesson
) noexcept nogil:
    """Add a text's curvature, take its step, and note its gradient in the lesson."""
    cdef const double* terms = doubles(corrector.terms)
    cdef double means[4]
    cdef double centred[4]
    cdef double steps[4]
    cdef Py_ssize_t c, i, j
    for i in range(4):
        means[i] = 0
        for c in range(classes):
            means[i] += chances[c] * terms[4 * c + i]
    for c in range(classes):
        for i in range(4):
            centred[i] = terms[4 * c + i] - means[i]
        for i in range(4):
            for j in range(4):
                corrector.curvature[i][j] += weight * chances[c] * centred[i] * centred[j]
    for i in range(4):
        centred[i] = weight * (terms[4 * lesson.label + i] - means[i])
        steps[i] = -corrector.theta[i]
    newton_step(corrector, centred)
    for i in range(4):
        steps[i] += corrector.theta[i]
    for i in range(4):
        lesson.gradient[i] = <float>((steps[i] + dot(corrector.curvature[i], steps)) / weight) if weight else 0


cdef void newton_step(Corrector corrector, double* gradient) noexcept nogil:
    """Add (identity + curvature)^-1 gradient to theta, by Gaussian elimination. It overwrites the gradient."""
    cdef double matrix[4][4]
    cdef double factor
    cdef int i, j, k
    for i in range(4):
        for j in range(4):
            matrix[i][j] = corrector.curvature[i][j] + (i == j)
    for i in range(4):  # the matrix is positive definite, so it needs no pivoting
        for j in range(4):
            if j != i:
                factor = matrix[j][i] / matrix[i][i]
                for k in range(4):
                    matrix[j][k] -= factor * matrix[i][k]
                gradient[j] -= factor * gradient[i]
    for i in range(4):
        factor = corrector.theta[i] + gradient[i] / matrix[i][i]
        if factor < 1e6:  # NaN fails this too. Only absurd weights get there
            corrector.theta[i] = max(factor, 0.0)


cdef inline void remember_if_large(Lesson* lesson, int32_t label, double error) noexcept nogil:
    """Keep a class's error in place of the lesson's smallest one, if it is larger. They stay in falling order."""
    cdef int at = REMEMBERED_ERRORS - 1
    if fabs(error) <= fabs(lesson.errors[at]):
        return
    while at > 0 and fabs(error) > fabs(lesson.errors[at - 1]):
        lesson.errors[at] = lesson.errors[at - 1]
        lesson.error_labels[at] = lesson.error_labels[at - 1]
        at -= 1
    lesson.errors[at] = <float>error
    lesson.error_labels[at] = label
