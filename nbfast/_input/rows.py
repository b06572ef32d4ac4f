"""Rows that carry their columns' names: those of databases, record arrays, named tuples and data classes."""

import dataclasses
from collections.abc import Hashable, Sequence
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from .._util.types import Foreign
from .libraries import index_keys, is_instance


class NamedRow(NamedTuple):
    """A row's names and its cells, in the same order."""

    keys: Sequence[Hashable]
    cells: Sequence[Foreign]


def named_row(row: Foreign) -> NamedRow | None:
    """Return the names and cells of a row that has names, or None."""
    if is_instance(row, "pandas", "Series"):
        return NamedRow(index_keys(row.index), row.to_numpy() if row.dtype == np.float32 else row.tolist())
    if (isinstance(row, np.void) or is_instance(row, "numpy.ma", "mvoid")) and row.dtype.names:
        keys = list(row.dtype.names)
    elif hasattr(type(row), "keys") and not hasattr(type(row), "shape"):  # sqlite3, psycopg and asyncpg
        keys = list(row.keys())
    elif (fields := _field_names(row)) is not None:
        return NamedRow(fields, row if isinstance(row, Sequence) else [getattr(row, name) for name in fields])
    else:
        return None
    return NamedRow(keys, [row[key] for key in keys])


def _field_names(row: Foreign) -> list[str] | None:
    """Return the names of an object's fields, if it is of a kind that lists them."""
    kind = type(row)
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    if hasattr(kind, "__attrs_attrs__"):
        return [field.name for field in kind.__attrs_attrs__]
    if isinstance(row, SimpleNamespace):
        return list(vars(row))
    # Those of pydantic, of msgspec, of named tuples and SQLAlchemy, and of PySpark.
    owners = [(kind, "model_fields"), (kind, "__struct_fields__"), (row, "_fields"), (row, "__fields__")]
    return next((list(getattr(owner, name)) for owner, name in owners if hasattr(owner, name)), None)


def is_sequence(row: Foreign) -> bool:
    """Return whether a row is a sequence of cells, or a vector."""
    if isinstance(row, str | bytes):
        return False
    return isinstance(row, Sequence) or len(getattr(row, "shape", ())) == 1
