"""Recognizes other libraries' containers without importing the libraries."""

import sys
from collections.abc import Hashable

import numpy as np

from .._util.types import Foreign


def is_instance(value: object, module: str, *class_names: str) -> bool:
    """Return whether the value is of one of a module's classes. If the module is not loaded, it cannot be."""
    loaded = sys.modules.get(module)
    if loaded is not None:
        for name in class_names:
            if isinstance(value, getattr(loaded, name, ())):
                return True
    return False


def is_sparse(value: object) -> bool:
    """Return whether the value is one of SciPy's sparse matrices or arrays."""
    return is_instance(value, "scipy.sparse", "spmatrix", "sparray")


def has_masked_values(value: Foreign) -> bool:
    """Return whether the value is a NumPy masked array that masks something."""
    return is_instance(value, "numpy.ma", "MaskedArray") and bool(np.ma.is_masked(value))


def arrow_column(values: Foreign) -> Foreign:
    """Return the Arrow array that the values are, or that pandas keeps them in. Return None for anything else."""
    if is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        return values
    if is_instance(getattr(values, "dtype", None), "pandas", "ArrowDtype"):
        return (values.array if hasattr(values, "array") else values).__arrow_array__()
    return None


def index_keys(index: Foreign) -> list[Hashable]:
    """Return a pandas index as a list. Strings that it keeps in Arrow come from there several times as fast."""
    if getattr(index.dtype, "storage", None) == "pyarrow":
        keys: list[Hashable] = index.array.__arrow_array__().to_pylist()
        if None not in keys:
            return keys
    return list(index.tolist())


def pandas_blocks(frame: Foreign) -> list[tuple[list[int], Foreign]]:
    """Return the arrays that hold a pandas frame, each with its columns' positions. NumPy's are (columns, rows).

    They are pandas' own affair, so callers do without them on an AttributeError. But each public way to them costs more
    than scoring thousands of rows.
    """
    return [(block.mgr_locs.as_array.tolist(), block.values) for block in frame._mgr.blocks]


def without_dictionary(column: Foreign) -> Foreign:
    """Return an Arrow column with the values themselves in place of any dictionary's indices."""
    if not is_instance(column.type, "pyarrow", "DictionaryType"):
        return column
    import pyarrow

    # Arrow cannot pick from the views in which polars hands over its strings.
    value_type = pyarrow.large_string() if str(column.type.value_type) == "string_view" else column.type.value_type
    return column.cast(pyarrow.dictionary(column.type.index_type, value_type, column.type.ordered)).cast(value_type)


def with_nulls_kept(values: Foreign) -> Foreign:
    """Return a column in a form that NumPy converts with NaN or None for its nulls.

    Left to itself, NumPy drops a mask, and gives a null in an Arrow dictionary some other row's value.
    """
    if values is None or type(values) in (np.ndarray, list):
        return values
    if (arrow := arrow_column(values)) is not None:
        return without_dictionary(arrow)
    if has_masked_values(values):
        return values.astype(object).filled(np.nan)
    if is_instance(values, "polars", "Series") and str(values.dtype).endswith("Int128"):  # NumPy has no such type
        return values.to_list()
    return values
