"""Pairs each partition of a Dask collection with its own labels and weights, or refuses.

Where rows and labels both have a pandas index, the index pairs them. Otherwise position does, which is safe only while
Dask keeps the rows in the order that the user knows.
"""

from itertools import accumulate, pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.utils import key_split

from ._input.libraries import is_instance, with_nulls_kept

# The tasks of the shuffles on disk and between workers, which return rows in the order that they happen to arrive.
SHUFFLE_TASKS = ("barrier", "shuffle-barrier")
ADVICE = "Keep {name} as a column of the same data frame, and pass that column."


def partitions(collection: Any) -> list[Any]:
    """Return a delayed value for each partition."""
    # Optimized apart, X and y would each read their source, and might get different partitions.
    return list(np.ravel(np.array(collection.to_delayed(optimize_graph=False), object)))


def beside(column: Any, X: Any, name: str) -> list[Any]:
    """Return the part of a column that goes with each partition of X."""
    if column is None or np.isscalar(column):
        return [column] * X.npartitions
    if not (_has_index(X) and _has_index(column)):
        _check_order_is_known(column, X, name)
        return _by_position(column, X, name)
    if dask.is_dask_collection(column) and column.divisions == X.divisions:
        if _shuffles(column) != _shuffles(X):
            _check_index_is_unique(column.index.compute(), name)
        return partitions(column)
    return _by_index(column, X, name)


def in_order_of_rows(part: Any, rows: Any, name: str) -> Any:
    """Return a partition's labels or weights in the order of its rows, where both have an index."""
    if not (_has_index(part) and _has_index(rows)) or part.index.equals(rows.index):
        return part
    if len(part) != len(rows) or not (
        part.index.is_unique and rows.index.is_unique and rows.index.isin(part.index).all()
    ):
        raise ValueError(
            f"X and {name} differ in their index, so their rows cannot be paired. {ADVICE.format(name=name)}"
        )
    return part.loc[rows.index]


def _has_index(values: Any) -> bool:
    return hasattr(values, "divisions") or is_instance(values, "pandas", "Series", "DataFrame")


def _by_index(column: Any, X: Any, name: str) -> list[Any]:
    """Cut a series that is not partitioned as X is. It is one column, so it is brought into memory with X's index."""
    is_shuffled = bool(_shuffles(X) or _shuffles(column))
    values, *indexes = dask.compute(column, *(part.index for part in partitions(X)))
    index = indexes[0].append(indexes[1:])
    _check_length(len(values), len(index), name)
    if is_shuffled or not index.equals(values.index):
        if index.is_unique and values.index.is_unique and index.isin(values.index).all():
            values = values.loc[index]
        elif _only_counts_rows(values.index) or _only_counts_rows(index):
            _check_order_is_known(column, X, name)
            return _by_position(values.array, X, name)
        else:
            raise ValueError(f"X and {name} cannot be paired by their index. {ADVICE.format(name=name)}")
    bounds = accumulate(map(len, indexes), initial=0)
    return [dask.delayed(values.iloc[start:stop], traverse=False) for start, stop in pairwise(bounds)]


def _only_counts_rows(index: Any) -> bool:
    """Return whether an index is 0, 1, 2 and so on, perhaps from 0 again in each partition, as `read_csv` makes it."""
    if index.dtype.kind != "i":
        return False
    numbers = np.asarray(index)
    return bool(((numbers == 0) | (np.diff(numbers, prepend=-1) == 1)).all())


def _check_index_is_unique(index: Any, name: str) -> None:
    if not index.is_unique:
        raise ValueError(f"X and {name} were shuffled apart, and their index repeats. {ADVICE.format(name=name)}")


def _check_order_is_known(column: Any, X: Any, name: str) -> None:
    """Raise if Dask has put the rows of only one of the two in another order."""
    if _shuffles(column) != _shuffles(X):
        cause = "a shuffle has left the rows of each partition in no fixed order"
    elif any(_was_sorted(one) and not _task_keys(other, "frompandas") for one, other in [(X, column), (column, X)]):
        cause = "from_pandas has sorted the rows by their index"
    else:
        return
    raise ValueError(f"X and {name} can be paired only by position, but {cause}. {ADVICE.format(name=name)}")


def _task_keys(values: Any, *names: str) -> set[Any]:
    if not dask.is_dask_collection(values):
        return set()
    return {key for key in partitions(values)[0].dask if key_split(key) in names}


def _shuffles(values: Any) -> set[Any]:
    return _task_keys(values, *SHUFFLE_TASKS)


def _was_sorted(values: Any) -> bool:
    """Return whether a frame comes from `from_pandas`, which by default sorts it, and its index was out of order."""
    steps = values.expr.walk() if hasattr(values, "divisions") else []
    sources = [step for step in steps if type(step).__name__ == "FromPandas" and step.sort]
    return any(not source.operand("frame").index.is_monotonic_increasing for source in sources)


def _by_position(column: Any, X: Any, name: str) -> list[Any]:
    if not dask.is_dask_collection(column):
        column = with_nulls_kept(column)
        # As objects, or NumPy would turn the NaN in ["a", nan] into a label.
        column = da.from_array(np.asarray(column, object if isinstance(column, list | tuple) else None), chunks=-1)
    elif _are_cut_alike(column, X):
        return partitions(column)
    lengths = _lengths(X)
    column = column.copy().compute_chunk_sizes() if isinstance(column, da.Array) else column.to_dask_array(lengths=True)
    _check_length(len(column), sum(lengths), name)
    return partitions(column.rechunk({0: lengths}))


def _are_cut_alike(column: Any, X: Any) -> bool:
    """As far as is known without computing. If it is wrong, a partition's lengths differ and its count says so."""
    if column.npartitions != X.npartitions:
        return False
    if isinstance(column, da.Array) and isinstance(X, da.Array):
        return np.array_equal(column.chunks[0], X.chunks[0], equal_nan=True)
    return bool(np.isnan((column if isinstance(column, da.Array) else X).shape[0]))


def _lengths(X: Any) -> tuple[int, ...]:
    if isinstance(X, da.Array) and not np.isnan(X.shape[0]):
        return tuple(X.chunks[0])
    return tuple(dask.compute(*map(dask.delayed(len), partitions(X))))


def _check_length(length: int, rows: int, name: str) -> None:
    if length != rows:
        raise ValueError(f"X has {rows} rows, but {name} has {length}.")
