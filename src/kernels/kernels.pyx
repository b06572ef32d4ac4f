"""Export the hot loops as function pointers. This module is built once for each instruction set.

The .pxd files beside this one are modules of inline functions. Cython allows no other functions in a .pxd file, and
vector.h forces inlining, so the functions that must stay out of line, and their callers, are in the .pxi files.
Each .pxi file uses only those that are included before it.
"""

from cpython.pycapsule cimport PyCapsule_New

from contract cimport Kernels

include "read.pxi"
include "count.pxi"
include "network.pxi"
include "refine.pxi"
include "end_panel.pxi"
include "rows.pxi"
include "panel.pxi"
include "screen.pxi"
include "score.pxi"
include "tuning.pxi"
include "choose_tests.pxi"
include "fill_cells.pxi"

cdef Kernels kernels = Kernels(
    score=score, score_entries=score_entries, count=count, sum_logs=sum_logs, take_logs=take_logs,
    take_exps=take_exps, add_loss=add_loss, choose_tests=choose_tests, fill_cells=fill_cells,
)
capsule = PyCapsule_New(&kernels, "nbfast.kernels", NULL)
