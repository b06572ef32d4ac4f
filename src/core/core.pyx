"""The bridge from Python objects to the kernels, built for the oldest CPU.

Nothing here explains bad input. A call reports that it met some, and the Python layer finds the words.
"""

cimport numpy as cnp

cnp.import_array()

include "dispatch.pxi"
include "placement.pxi"
include "views.pxi"
include "workspace.pxi"
include "slots.pxi"
include "counter.pxi"
include "moments.pxi"
include "normals.pxi"
include "labels.pxi"
include "row_reader.pxi"
include "tuning.pxi"
include "network.pxi"
include "text/vocabulary.pxi"
include "text/arrow.pxi"
include "text/tokenizer.pxi"
include "text/stop_words.pxi"
include "text/analyzer.pxi"
include "text/documents.pxi"
include "screen.pxi"
include "scorer.pxi"
include "predictor.pxi"
