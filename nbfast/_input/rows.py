"""Rows that carry their columns' names: those of databases, record arrays, named tuples and data classes."""

import dataclasses
import keyword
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
    elif callable(getattr(type(row), "keys", None)) and not hasattr(type(row), "shape"):  # sqlite3, psycopg, asyncpg
        keys = list(row.keys())
        if isinstance(row, Sequence):  # by name, sqlite3 would take "t" for "T"
            return NamedRow(keys, tuple(row))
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
    return isinstance(row, Sequence) or len(shape_of(row)) == 1


def shape_of(values: Foreign) -> tuple[int, ...]:
    """Return the shape of an array or a frame, and () for anything else, such as a row with a field of that name."""
    shape = getattr(values, "shape", ())
    return shape if isinstance(shape, tuple) else ()


def is_stand_in(key: Hashable) -> bool:
    """Return whether a key is what a named tuple puts in place of a name that is no identifier."""
    return isinstance(key, str) and key.startswith("_") and key[1:].isdecimal()


def with_own_names(fields: Sequence[Hashable], keys: Sequence[Hashable]) -> Sequence[Hashable]:
    """Return a named tuple's fields with a model's keys for their stand-ins, if the order leaves no doubt."""
    stand_ins = [field for field in fields if is_stand_in(field) and field not in keys]
    lost = [key for key in keys if key not in fields and not _is_field_name(key)]
    if len(stand_ins) != len(lost):
        return fields
    renamed = dict(zip(stand_ins, lost, strict=True))
    names = [renamed.get(field, field) for field in fields]
    return names if len(lost) == 1 or [name for name in names if name in keys] == list(keys) else fields


def _is_field_name(key: Hashable) -> bool:
    """Return whether a named tuple keeps a name as it is."""
    return isinstance(key, str) and key.isidentifier() and not keyword.iskeyword(key) and not key.startswith("_")
