# Turns rows' probabilities into an action or a shortlist while they are in cache, so that a batch never holds them all.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_RawFree
from libc.math cimport INFINITY, isnan
from libc.stdint cimport int32_t, int64_t

from contract cimport Matrix, Mode
from nbfast._core.dispatch cimport kernels
from nbfast._core.scratch cimport allocate, padded
from nbfast._core.views cimport require

cnp.import_array()


cdef class Ending:
    """What a scorer may take in place of a mode."""

    cdef int finish(self, const Matrix* X, const double* numbers, Py_ssize_t rows, char* result) except -1 nogil:
        """Write the results of some rows, given (rows, classes) numbers. X has the rows, and is NULL for texts."""
        return 0

    cdef object answer(self, const Matrix* X, const double* numbers):
        """Return the result of one row. By default that is an array of one."""
        cdef cnp.ndarray result = np.empty(1, self.dtype)
        self.finish(X, numbers, 1, cnp.PyArray_BYTES(result))
        return result


@cython.final
cdef class DecisionRule(Ending):
    """Gives the position of each row's action. The actions are the classes' labels, and perhaps one more.

    With `costs`, the least expected cost wins. They are the (bounds, truths, costs) of a CSR matrix of actions by
    classes, and what it leaves out costs 0 if right and 1 if wrong. With `thresholds`, where NaN marks a class that is
    not named, the likeliest named class that reaches its own wins, else the likeliest other, else the last action.
    """

    def __cinit__(self, labels, actions, costs, thresholds):
        self.labels = tuple(labels)
        self.actions = tuple(actions)
        self.has_costs = costs is not None
        self.mode = Mode.PROBA
        self.classes = len(self.labels)
        self.dtype = np.dtype(np.int32)
        self.last_action = len(self.actions) - 1
        require(0 < self.classes <= len(self.actions))
        if self.has_costs:
            self.bounds = np.array(costs[0], np.int64)
            self.truths = np.array(costs[1], np.int64)
            self.costs = np.array(costs[2], np.float64)
            require(self.bounds.shape[0] == len(self.actions) + 1 and self.bounds[0] == 0)
            require(np.diff(self.bounds).min() >= 0 and self.bounds[len(self.actions)] == self.costs.shape[0])
            require(self.truths.shape[0] == self.costs.shape[0])
            require(np.min(self.truths, initial=0) >= 0 and np.max(self.truths, initial=0) < self.classes)
        else:
            self.thresholds = np.array(thresholds, np.float64)
            require(self.thresholds.shape[0] == self.classes)

    def decide(self, chances):
        """Return the action for one row's probabilities."""
        cdef const double[::1] numbers = np.array(chances, np.float64)
        require(numbers.shape[0] == self.classes)
        return self.answer(NULL, &numbers[0])

    cdef int32_t cheapest(self, const double* chances) noexcept nogil:
        """Return the position of the action with the least expected cost. A tie goes to the first."""
        cdef Py_ssize_t best = 0, unnamed, action, entry
        cdef double least = INFINITY, total = 0, cost, rest
        cdef bint is_truth_named
        for entry in range(self.classes):
            total += chances[entry]
        for action in range(self.last_action + 1):
            cost = 0
            rest = total  # the chance of the classes under which the action is wrong, and costs 1
            is_truth_named = action >= self.classes
            for entry in range(self.bounds[action], self.bounds[action + 1]):
                cost += self.costs[entry] * chances[self.truths[entry]]
                rest -= chances[self.truths[entry]]
                is_truth_named |= self.truths[entry] == action
            unnamed = self.classes - (self.bounds[action + 1] - self.bounds[action]) - (not is_truth_named)
            if unnamed:
                cost += max(rest if is_truth_named else rest - chances[action], 0.0)
            if cost < least:
                best = action
                least = cost
        return <int32_t>best

    cdef int32_t action(self, const double* chances) noexcept nogil:
        """Return the position of one row's action. A tie goes to the first."""
        cdef Py_ssize_t best = -1, c
        if self.has_costs:
            return self.cheapest(chances)
        for c in range(self.classes):
            if chances[c] >= self.thresholds[c] and (best < 0 or chances[c] > chances[best]):
                best = c
        if best >= 0:
            return <int32_t>best
        for c in range(self.classes):
            if isnan(self.thresholds[c]) and (best < 0 or chances[c] > chances[best]):
                best = c
        return <int32_t>(best if best >= 0 else self.last_action)

    cdef int finish(self, const Matrix* X, const double* numbers, Py_ssize_t rows, char* result) except -1 nogil:
        cdef Py_ssize_t row
        for row in range(rows):
            (<int32_t*>result)[row] = self.action(numbers + row * self.classes)
        return 0

    cdef object answer(self, const Matrix* X, const double* numbers):
        return self.actions[self.action(numbers)]


@cython.final
cdef class Shortlist(Ending):
    """Gives the `positions` and the `chances` of each row's k likeliest classes. A tie goes to the first."""

    cdef Py_ssize_t k

    def __cinit__(self, Py_ssize_t classes, Py_ssize_t k):
        require(0 < k <= classes)
        self.mode, self.classes, self.k = Mode.LOG_PROBA, classes, k  # logarithms still rank what rounds to 0
        self.dtype = np.dtype([("positions", np.int64, (k,)), ("chances", np.float64, (k,))])

    cdef int finish(self, const Matrix* X, const double* numbers, Py_ssize_t rows, char* result) except -1 nogil:
        cdef Py_ssize_t k = self.k, row, c, at
        cdef double* all_logs = <double*>allocate(padded(rows * k) * sizeof(double))
        cdef int64_t* positions
        cdef double* logs
        for row in range(rows):
            positions = <int64_t*>result + 2 * row * k
            logs = all_logs + row * k
            for c in range(self.classes):
                at = min(c, k)
                while at > 0 and numbers[c] > logs[at - 1]:
                    if at < k:
                        positions[at] = positions[at - 1]
                        logs[at] = logs[at - 1]
                    at -= 1
                if at < k:
                    positions[at] = c
                    logs[at] = numbers[c]
            numbers += self.classes
        kernels.take_exps(all_logs, rows * k)
        for row in range(rows):
            for at in range(k):
                (<double*>result)[(2 * row + 1) * k + at] = all_logs[row * k + at]
        PyMem_RawFree(all_logs)
        return 0
