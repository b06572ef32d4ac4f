# Lets the pool keep its helpers off their caller's core; see placement.h.

cdef extern from "placement.h" nogil:
    int core_in_use "current_core"()
    void move_off "leave_core"(int core)


def current_core():
    """Or -1 where the system does not say."""
    return core_in_use()


def leave_core(int core):
    with nogil:
        move_off(core)
