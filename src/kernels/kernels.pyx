"""The hot loops. This module is built once for each instruction set, and exports them as function pointers."""

from cpython.pycapsule cimport PyCapsule_New

from contract cimport Kernels

include "vector.pxi"
include "lookahead.pxi"
include "check.pxi"
include "read_dense.pxi"
include "read_panel.pxi"
include "read_sparse.pxi"
include "slots.pxi"
include "count.pxi"
include "small_codes.pxi"
include "count_dense.pxi"
include "count_sparse.pxi"
include "terms.pxi"
include "network.pxi"
include "refine.pxi"
include "ending.pxi"
include "rows.pxi"
include "pick.pxi"
include "panel.pxi"
include "screen.pxi"
include "score.pxi"
include "tuning.pxi"

cdef Kernels kernels = Kernels(
    score=score, score_entries=score_entries, count=count, sum_logs=sum_logs, add_loss=add_loss
)
capsule = PyCapsule_New(&kernels, "nbfast.kernels", NULL)
