# Asks the CPU what it runs, and chooses the build of the kernels.
# A build is imported only once the CPU is known to run it.

import os
from importlib import import_module

from cpython.pycapsule cimport PyCapsule_GetPointer

from contract cimport Kernels


cdef extern from "cpu.h":
    bint has_avx2()
    bint has_avx512()
    bint has_neon()

cdef extern from "placement.h" nogil:
    int core_in_use "current_core"()
    void move_off "leave_core"(int core)

cdef str isa_in_use = ""


def available_isas():
    """Return the instruction sets that this CPU runs, slowest first."""
    runs = {"baseline": True, "neon": has_neon(), "avx2": has_avx2(), "avx512": has_avx512()}
    return [name for name in runs if runs[name]]


def current_isa():
    """Return the instruction set in use."""
    return isa_in_use


def use_isa(str name not None):
    """Switch the whole process to the kernels of an instruction set."""
    global kernels, isa_in_use
    if name not in available_isas():
        raise ValueError(f"NBFAST_ISA must be one of {available_isas()} on this CPU, not {name!r}.")
    kernels = <const Kernels*>PyCapsule_GetPointer(import_module(f"nbfast._kernels_{name}").capsule, "nbfast.kernels")
    isa_in_use = name


def current_core():
    """Return the core that this thread runs on, or -1 where the system does not say."""
    return core_in_use()


def leave_core(int core):
    """Move this thread to another core if it is on the given one; see placement.h."""
    with nogil:
        move_off(core)


use_isa(os.environ.get("NBFAST_ISA", "").strip().lower() or available_isas().pop())
