# What a fitted estimator holds, and the only code that replaces it.
#
# There is a fixed model with its scorer, which never change, and perhaps a live model, which changes in place. A change
# of the live model drops the other two. They are made again when something needs them, or when enough has been
# predicted to pay for it.
#
# A change happens whole or not at all, also under Ctrl-C, `MemoryError` and `fork`. A large one makes new objects, and
# swaps them in. A small one reads and reserves first, and then writes with no Python code in between.
#
#   the gate       is held by whoever uses the live model, for a few rows' time
#   the writers'   lock is held through long work. Meanwhile nobody else changes anything, so its holder may read the
#                  live model's counts without the gate, while predictions go on
#
# The fixed scorer needs neither. Whoever needs both takes the writers' lock first.

import os
from threading import RLock

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident
from libc.stdint cimport int32_t

from nbfast._core.families.rows cimport Rows
from nbfast._core.live cimport LiveModel
from nbfast._core.scoring.scorer cimport Scorer

cdef Py_ssize_t forks = 0  # between the first process and this one


def count_fork():
    """Note, in a child process, that it was forked."""
    global forks
    forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=count_fork)


@cython.final
cdef class Locks:
    """A state's two locks. As a context, it holds that of the writers."""

    def __cinit__(self):
        self.writers = RLock()
        self.gate = RLock()
        self.close_gate = self.gate.acquire
        self.open_gate = self.gate.release
        self.forks = forks

    def __enter__(self):
        self.writers.acquire()
        try:
            with self.gate:  # so that a small change has either ended, or will see the writer
                self.writer = PyThread_get_thread_ident()
                self.writing_depth += 1
        except BaseException:
            self.writers.release()
            raise

    def __exit__(self, *error):
        self.writing_depth -= 1
        if not self.writing_depth:
            self.writer = 0
        self.writers.release()

    cdef int enter(self) except -1:
        """Take the gate. `leave` must follow."""
        self.close_gate()
        self.user = PyThread_get_thread_ident()
        self.using_depth += 1
        return 0

    cdef int leave(self) except -1:
        """Let go of the gate."""
        self.using_depth -= 1
        if not self.using_depth:
            self.user = 0
        self.open_gate()
        return 0

    cdef bint is_another_writing(self) noexcept:
        """Return whether another thread is at some long work. The caller holds the gate."""
        return self.writer != 0 and self.writer != self.user

    cdef int refuse_reentry(self, Py_ssize_t depth) except -1:
        """Raise if this thread is further inside the gate than a change expects."""
        if self.using_depth > depth and self.user == PyThread_get_thread_ident():
            raise RuntimeError("A model cannot be changed from inside one of its own calls, as by a signal handler.")
        return 0


@cython.final
cdef class State:
    """Begins unfitted."""

    cdef Locks locks(self):
        """Return the locks. A forked child gets new ones, since the threads that held the parent's are not there."""
        with cython.critical_section(self):
            if self.kept_locks is not None and self.kept_locks.forks == forks:
                return self.kept_locks
        cdef Locks fresh = Locks()
        with cython.critical_section(self):
            if self.kept_locks is None or self.kept_locks.forks != forks:
                self.kept_locks = fresh
            return self.kept_locks

    cdef void replace(self, model, Scorer scorer, LiveModel live) noexcept:
        """Replace all three in one step. The old ones are freed after it, as that may run Python code."""
        with cython.critical_section(self):
            self.fitted, model = model, self.fitted
            self.compiled, scorer = scorer, self.compiled
            self.changing, live = live, self.changing

    def writing(self):
        """Return a context in which no other thread changes the state."""
        return self.locks()

    @property
    def is_fitted(self):
        with cython.critical_section(self):
            return self.fitted is not None or self.changing is not None

    @property
    def live(self):
        """The live model, or None."""
        with cython.critical_section(self):
            return self.changing

    @property
    def kept_model(self):
        """The fixed model if it is at hand, or None."""
        with cython.critical_section(self):
            return self.fitted

    def model(self):
        """Return the fixed model, which may take a snapshot, or None if there is no fit."""
        if (model := self.kept_model) is not None:
            return model
        with self.locks():
            if self.fitted is None and self.changing is not None:
                self.replace(self.changing.snapshot(), None, self.changing)
            return self.fitted

    def outline(self):
        """Return the fixed model if it is at hand, or else the live one's `outline()`, or None if there is no fit."""
        if (model := self.kept_model) is not None:
            return model
        cdef Locks locks = self.locks()
        locks.enter()
        try:
            return self.kept_model if (live := self.live) is None else live.outline()
        finally:
            locks.leave()

    def swap(self, model, Scorer scorer, LiveModel live=None):
        """Replace everything. A live model may stand alone, and a fixed one may lack its scorer until it is needed."""
        cdef Locks locks = self.locks()
        locks.refuse_reentry(0)
        with locks:
            self.replace(model, scorer, live)

    def go_live(self, make_live):
        """Add `make_live(the fixed model)` unless there is a live model. It may be None."""
        with self.locks():
            if self.changing is None:
                self.replace(self.fitted, self.compiled, make_live(self.fitted))

    def drop_live(self, *, bint keeps_scorer):
        """Go on with the fixed model alone."""
        with self.locks():
            if self.is_fitted:
                self.swap(self.model(), self.compiled if keeps_scorer else None)

    cdef bint commit(self, LiveModel live, Rows rows, bint is_unlearnt) except -1:
        """Change a live model by some rows, if any were read, and make it the only one. The caller holds the gate."""
        if rows is None or not (live.counts.take_back(rows) if is_unlearnt else live.counts.add(rows)):
            return False
        live.rows_served = 0
        live.is_outdated = True
        self.replace(None, None, live)
        return True

    cpdef bint change_row(self, row, label, weight, bint is_unlearnt) except -1:
        """Learn or unlearn a row in place, and return True. Return False, changing nothing, to decline it."""
        cdef Locks locks = self.locks()
        cdef LiveModel live = None
        locks.enter()
        try:
            live = begin_change(self, locks)
            return live is not None and self.commit(live, live.read_example(row, label, weight), is_unlearnt)
        finally:
            end_change(live, locks)

    def learn_batch(self, X, y, classes):
        """Do what `change_row` does, for the arguments of `partial_fit`."""
        cdef Locks locks = self.locks()
        cdef LiveModel live = None
        locks.enter()
        try:
            live = begin_change(self, locks)
            return live is not None and self.commit(live, live.read_examples(X, y, classes), False)
        finally:
            end_change(live, locks)

    def change(
        self, LiveModel live not None, rows, const int32_t[::1] labels not None, const double[::1] weights,
        bint is_unlearnt,
    ):
        """Do what `change_row` does, for checked rows and a live model that may be new. The caller is writing."""
        cdef Locks locks = self.locks()
        locks.refuse_reentry(0)  # before anything is tidied
        locks.enter()
        try:
            begin_change(self, locks)  # the two may share a vocabulary
            live.is_outdated = True
            return self.commit(live, live.read_checked(rows, labels, weights), is_unlearnt)
        finally:
            end_change(live, locks)

    cdef Scorer scorer_for(self, Locks locks, Py_ssize_t rows):
        """Return the live scorer for so many rows, or None if a fixed one is due. The caller holds the gate."""
        cdef LiveModel live
        with cython.critical_section(self):
            live = self.changing
        if live is None or (live.is_worth_fixing(rows) and not locks.is_another_writing()):
            return None
        return live.scorer()

    def serve(self, answer, Py_ssize_t rows, compile_model):
        """Return `answer(scorer)` for so many rows, with a scorer whose answers do not change meanwhile.

        `compile_model(model)` makes a fixed one, and gets None if there is no fit.
        """
        cdef Scorer scorer = self.fixed_scorer()
        if scorer is not None:
            return answer(scorer)
        cdef Locks locks = self.locks()
        locks.enter()
        try:
            scorer = self.scorer_for(locks, rows)
            if scorer is not None:
                return answer(scorer)
        finally:
            locks.leave()
        with locks:
            if self.compiled is None:
                scorer = compile_model(self.model())
                self.replace(self.fitted, scorer, self.changing)
            scorer = self.compiled
        return answer(scorer)


cdef inline LiveModel begin_change(State state, Locks locks):
    """Return the live model if it may be changed now, and otherwise None. The caller holds the gate."""
    locks.refuse_reentry(1)
    if locks.is_another_writing() or state.changing is None:
        return None
    state.changing.is_outdated = True  # already, in case the process is forked while a row is read
    return state.changing


cdef inline int end_change(LiveModel live, Locks locks) except -1:
    """Tidy up after a change, whether it happened or not, and let go of the gate."""
    try:
        if live is not None:
            live.tidy()
    finally:
        locks.leave()
    return 0
