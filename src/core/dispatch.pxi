# Chooses the build of the kernels. A build is imported only once the CPU is known to run it.

import os
from importlib import import_module

from cpython.pycapsule cimport PyCapsule_GetPointer

from contract cimport Kernels


cdef extern from "cpu.h":
    bint has_avx2()
    bint has_avx512()
    bint has_neon()

cdef const Kernels* kernels = NULL
cdef str isa_in_use = ""


def available_isas():
    """The instruction sets that this CPU runs, slowest first."""
    runs = {"baseline": True, "neon": has_neon(), "avx2": has_avx2(), "avx512": has_avx512()}
    return [name for name in runs if runs[name]]


def current_isa():
    return isa_in_use


def use_isa(str name not None):
    global kernels, isa_in_use
    if name not in available_isas():
        raise ValueError(f"NBFAST_ISA must be one of {available_isas()} on this CPU, not {name!r}.")
    kernels = <const Kernels*>PyCapsule_GetPointer(import_module(f"nbfast._kernels_{name}").capsule, "nbfast.kernels")
    isa_in_use = name


use_isa(os.environ.get("NBFAST_ISA", "").strip().lower() or available_isas().pop())
