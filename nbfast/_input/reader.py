"""The one way in for rows and columns: any container becomes a table, or a matrix of numbers."""

import reprlib
from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np

from .. import _core
from .._util.types import Foreign
from .frames import as_frame
from .libraries import is_instance, is_sparse, with_nulls_kept
from .matrix import Dense, Matrix, Sparse, check_shape, refuse_complex
from .names import feature_names
from .rows import is_sequence, is_stand_in, named_row, shape_of
from .table import ArrayTable, DictTable, RecordTable, RowTable, Table


def as_table(X: Foreign, *, one_row: bool = False) -> Table:
    """Return a batch, or one row, as a table of columns of any type."""
    if is_sparse(X):
        raise TypeError("A table cannot be a sparse matrix. Pass X.toarray(), or use an estimator for counts.")
    if isinstance(X, Mapping) and not one_row:
        raise TypeError("X is one dict. Pass one row to predict_one, and many as a list of dicts or a data frame.")
    table = _read_row(X) if one_row else _read_batch(X)
    table.check_names_differ()
    return table


def as_matrix(X: Foreign, *, one_row: bool = False) -> Matrix:
    """Return a batch, or one row, as a matrix of numbers, with its columns' names if it has any."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and not one_row and _core.is_readable(X):
        return Dense(X)
    if is_sparse(X):
        shape = (1, *X.shape) if one_row and X.ndim == 1 else X.shape
        check_shape(shape)
        if one_row and shape[0] != 1:
            raise _not_one_row(X)
        return Sparse.of(X)
    if isinstance(X, np.matrix):
        raise TypeError("np.matrix is not supported. Pass np.asarray(X).")
    table = _read_row(X) if one_row or isinstance(X, Mapping) else _read_batch(X)
    matrix = table.matrix()
    if not isinstance(table.keys, range) and not (isinstance(table, RowTable) and any(map(is_stand_in, table.keys))):
        matrix.names = feature_names(table.keys)
    return matrix


def _read_batch(X: Foreign) -> Table:
    """Choose the table for a batch's container."""
    if type(X) is np.ndarray or is_instance(X, "numpy.ma", "MaskedArray"):
        return _from_array(X)
    if (frame := as_frame(X)) is not None:
        check_shape((len(frame), len(frame.keys)))
        return frame
    if isinstance(X, Iterator) or (isinstance(X, Sequence) and not isinstance(X, str | bytes | memoryview)):
        return _from_rows(list(X))
    return _from_array(np.asarray(X))


def _read_row(x: Foreign) -> Table:
    """Read a row, or a batch that has only one."""
    if type(x) is np.ndarray and x.ndim == 1 and not x.dtype.names:
        return _from_array(x[None])
    if isinstance(x, Mapping) or is_sequence(x) or named_row(x) is not None:
        is_batch = isinstance(x, list | tuple) and len(x) == 1 and is_sequence(x[0])
        return _from_rows(list(x) if is_batch else [x])
    if len(shape_of(x)) != 2 or x.shape[0] != 1:
        raise _not_one_row(x)
    return _read_batch(x)


def _not_one_row(x: Foreign) -> ValueError:
    """Return the error for something that was passed as one row and is not."""
    found = f"shape {x.shape}" if hasattr(x, "shape") else reprlib.repr(x)
    return ValueError(f"Expected one row, but got {found}. predict and predict_proba take many rows.")


def _from_array(array: Foreign) -> Table:
    """Choose the table for a NumPy array."""
    if array.ndim == 1 and array.dtype.names:
        check_shape((len(array), len(array.dtype.names)))
        return RecordTable(array)
    if array.ndim == 1 and array.size and array.dtype.hasobject and named_row(array[0]) is not None:
        return _from_rows(list(array))
    refuse_complex(array)
    check_shape(array.shape)
    return ArrayTable(array)


def _from_rows(rows: list[Foreign]) -> Table:
    """Read a list of rows, which are all of the first one's kind."""
    if not rows:
        check_shape((0, 0))
    if isinstance(rows[0], Mapping):
        if not all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
            number = next(number for number, row in enumerate(rows) if not issubclass(type(row), Mapping))
            raise ValueError(f"Row {number} of X is {reprlib.repr(rows[number])}, but row 0 is a dict.")
        return DictTable(rows)
    if (first := named_row(rows[0])) is not None:
        check_shape((len(rows), len(first.keys)))
        return RowTable([_cells_by_name(row, number, first.keys) for number, row in enumerate(rows)], first.keys)
    if not is_sequence(rows[0]):
        check_shape((len(rows),))
    width = len(rows[0])
    check_shape((len(rows), width))
    if not (set(map(type, rows)) <= {list, tuple} and set(map(len, rows)) == {width}):
        rows = [_cells_by_position(row, number, width) for number, row in enumerate(rows)]
    return RowTable(rows, range(width))


def _cells_by_name(row: Foreign, number: int, keys: Sequence[Hashable]) -> Sequence[Foreign]:
    """Return a named row's cells in the order of the first row's keys."""
    named = named_row(row)
    if named is not None and named.keys == keys:
        return named.cells
    if named is None or len(named.keys) != len(keys) or set(named.keys) != set(keys):
        raise ValueError(f"Row {number} of X is {reprlib.repr(row)}, but row 0 has the names {reprlib.repr(keys)}.")
    cells = dict(zip(*named, strict=True))
    return [cells[key] for key in keys]


def _cells_by_position(row: Foreign, number: int, width: int) -> Foreign:
    """Return the cells of a row that must have no names, as the first row has none."""
    if not is_sequence(row) or len(row) != width or (type(row) is not np.ndarray and named_row(row) is not None):
        raise ValueError(
            f"Row {number} of X is {reprlib.repr(row)}, but row 0 is a sequence of {width} values without names. "
            "Rows must all be of one kind and one length."
        )
    cells = with_nulls_kept(row)
    return cells if isinstance(cells, Sequence) else np.asarray(cells)
