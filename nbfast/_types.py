"""Names for the arrays that the modules pass around."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.int32]
Mode: TypeAlias = Literal["labels", "proba", "log_proba", "joint"]
# Rows that the kernels read in place: a 2-D array, or a CSR matrix's (data, indices, indptr, columns).
Piece: TypeAlias = Array | tuple[Array, Array, Array, int]
