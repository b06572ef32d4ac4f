"""Hands a small data frame to the compiled `FrameReader`, with as few calls into its library as possible."""

from collections.abc import Hashable
from typing import TypeAlias

import numpy as np

from .._util.types import Foreign
from .column import objects
from .libraries import index_keys, is_instance, pandas_blocks
from .rows import named_row

# The types of polars whose Python values say all that the column does.
PLAIN_TYPES = {"Int64", "Float64", "String", "Boolean", "Categorical"}
MAY_HOLD_OBJECTS = {"Object", "List", "Array", "Struct"}  # polars 1.20 aborts the process when it exports an object

Opened: TypeAlias = tuple[int, list[Hashable] | None, Foreign]


def open_frame(X: Foreign, most_rows: int) -> Opened | None:
    """Return (rows, None, an Arrow stream), or for pandas (rows, names, blocks). Return None for anything else."""
    library = type(X).__module__.partition(".")[0]
    if library not in ("pandas", "polars", "pyarrow"):
        return None
    if not (is_instance(X, library, "DataFrame", "Table", "RecordBatch") and 0 < (rows := len(X)) <= most_rows):
        return None
    try:
        if library == "pandas":
            blocks = [(positions, _readable(values)) for positions, values in pandas_blocks(X)]
            return rows, index_keys(X.columns), blocks
        return _open_polars(X, rows) if library == "polars" else (rows, None, X.__arrow_c_stream__())
    except AttributeError:  # a version without these, whose frames are then read as large ones are
        return None


def _open_polars(X: Foreign, rows: int) -> Opened | None:
    """Do what `open_frame` does, for polars."""
    types = {type(dtype).__name__ for dtype in X.dtypes}
    if rows == 1 and types <= PLAIN_TYPES:
        return rows, X.columns, [(range(X.width), objects(X.row(0))[:, None])]  # in half the time of an export
    # polars joins the chunks of a frame that it exports, which must not happen under another thread.
    return None if types & MAY_HOLD_OBJECTS else (rows, None, X.clone().__arrow_c_stream__())


def _readable(values: Foreign) -> Foreign:
    """Return the values of one of pandas' blocks as an array of (columns, rows), or as one column's Arrow stream."""
    if type(values) is np.ndarray:
        return values
    if getattr(values.dtype, "storage", None) == "pyarrow":
        return values.__arrow_array__().__arrow_c_stream__()
    if (values.dtype.name == "category" or values.dtype.kind in "iu") and (is_gap := values.isna()).any():
        # To make room for a gap, pandas would turn whole numbers, even those of an interval, into floats.
        cells = np.full(len(values), None)
        cells[~is_gap] = objects(list(np.asarray(values[~is_gap])))
        return cells[None]
    return np.atleast_2d(np.asarray(values))


OPENERS = open_frame, named_row  # what a `FrameReader` calls
