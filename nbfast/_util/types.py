"""Names for the types that the modules pass around, and for those that users pass in."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.int32]
Mode: TypeAlias = Literal["labels", "proba", "log_proba", "joint"]
# Rows that the kernels read in place: a 2-D array, or a CSR matrix's (data, indices, indptr, columns).
Piece: TypeAlias = Array | tuple[Array, Array, Array, int]

# Types that only the running program knows.
Label: TypeAlias = Any  # a string, whole number, boolean or date, as `y` held them
Key: TypeAlias = Any  # a column's name, or its position if it has none
Foreign: TypeAlias = Any  # an object of a library that nbfast does not import, such as pandas or SciPy
Unchecked: TypeAlias = Any  # a parameter or a cell as the user gave it, or JSON as a file held it
Parameters: TypeAlias = Mapping[str, Unchecked]


class HasShape(Protocol):
    """An array, a sparse matrix, a series or a data frame of any library."""

    @property
    def shape(self) -> tuple[int, ...]: ...


Row: TypeAlias = object  # a dict, a sequence, a text, or any object with named fields
TableLike: TypeAlias = HasShape | Iterable[Row]
Labels: TypeAlias = HasShape | Iterable[object]
Weights: TypeAlias = ArrayLike | HasShape | None
Prior: TypeAlias = ArrayLike | Mapping[Label, float] | None
