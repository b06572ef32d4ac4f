cimport cython

from nbfast._core.families.rows cimport Rows
from nbfast._core.live cimport LiveModel
from nbfast._core.scoring.scorer cimport Scorer


@cython.final
cdef class Locks:
    cdef object writers, gate
    cdef object open_gate, close_gate  # its methods, as `with` would double the cost of `learn_one`
    cdef long writer, user  # the threads that hold the two, or 0
    cdef Py_ssize_t writing_depth, using_depth, forks

    cdef int enter(self) except -1
    cdef int leave(self) except -1
    cdef bint is_another_writing(self) noexcept
    cdef int refuse_reentry(self, Py_ssize_t depth) except -1


@cython.final
cdef class State:
    cdef object fitted
    cdef Scorer compiled
    cdef LiveModel changing
    cdef Locks kept_locks

    cdef Locks locks(self)
    cdef void replace(self, model, Scorer scorer, LiveModel live) noexcept
    cdef bint commit(self, LiveModel live, Rows rows, bint is_unlearnt) except -1
    cpdef bint change_row(self, row, label, weight, bint is_unlearnt) except -1
    cdef Scorer scorer_for(self, Locks locks, Py_ssize_t rows)

    cdef inline Scorer fixed_scorer(self):
        """Return the scorer of the fixed model, or None."""
        with cython.critical_section(self):
            return self.compiled
