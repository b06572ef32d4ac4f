"""Pairs each partition of a Dask collection with its own labels and weights, or refuses.

Columns of one frame are computed together. Otherwise a frame is paired by its index, and only an array by position:
nobody can know the order in which Dask leaves a frame's rows.
"""

from itertools import accumulate, pairwise

import dask
import dask.array as da
import numpy as np
from dask.utils import key_split

from .._input.libraries import is_instance, with_nulls_kept
from .._util.types import Foreign

# The tasks of the shuffles on disk and between workers, which return rows in the order that they happen to arrive.
SHUFFLE_TASKS = ("barrier", "shuffle-barrier")
# The steps that move a frame's rows, as its expression names them.
REORDERING_STEPS = {"Shuffle", "RearrangeByColumn", "Sample", "SortValues", "SetIndex", "Merge"}
ADVICE = "Keep {name} as a column of the same data frame, and pass that column."


def partitions(collection: Foreign) -> list[Foreign]:
    """Return a delayed value for each partition."""
    # Optimized apart, X and y would each read their source, and might get different partitions.
    return list(np.ravel(np.array(collection.to_delayed(optimize_graph=False), object)))


def paired_partitions(X: Foreign, **columns: Foreign) -> list[tuple[Foreign, ...]]:
    """Return each partition of X with its part of each of the named columns."""
    joined = X.to_frame() if hasattr(X, "to_frame") else X
    own = [name for name, column in columns.items() if _is_of_same_frame(column, joined)]
    if not own:
        return list(zip(partitions(X), *(_beside(column, X, name) for name, column in columns.items()), strict=True))
    # Computed apart, X and a column would each run any shuffle again, and might get different orders.
    parts = partitions(joined.assign(**{f"__nbfast_{name}": columns[name] for name in own}))
    rows = [part.iloc[:, 0 if X.ndim == 1 else slice(-len(own))] for part in parts]
    beside = [
        [part[f"__nbfast_{name}"] for part in parts] if name in own else _beside(column, X, name)
        for name, column in columns.items()
    ]
    return list(zip(rows, *beside, strict=True))


def _is_of_same_frame(column: Foreign, frame: Foreign) -> bool:
    """Return whether Dask can add a series to a frame without aligning the two, because they share a source."""
    if not (hasattr(frame, "divisions") and hasattr(column, "divisions") and column.ndim == 1):
        return False
    return column.npartitions == frame.npartitions and type(frame.assign(__nbfast=column).expr).__name__ == "Assign"


def _beside(column: Foreign, X: Foreign, name: str) -> list[Foreign]:
    """Return the part of a column that goes with each partition of X."""
    if column is None or np.isscalar(column):
        return [column] * X.npartitions
    if not _has_index(X):
        return _by_position(column, X, name)
    if not _has_index(column) or column.index.name != X.index.name:
        raise ValueError(
            f"X is a data frame, whose rows Dask may reorder. Only its index could pair them with {name}, which lacks "
            f"that index. {ADVICE.format(name=name)}"
        )
    if dask.is_dask_collection(column) and column.divisions == X.divisions:
        if _shuffles(column) != _shuffles(X):
            _check_index_is_unique(column.index.compute(), name)
        return partitions(column)
    return _by_index(column, X, name)


def in_order_of_rows(part: Foreign, rows: Foreign, name: str) -> Foreign:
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


def _has_index(values: Foreign) -> bool:
    """Return whether something is a data frame or a series, of Dask's or of pandas'."""
    return hasattr(values, "divisions") or is_instance(values, "pandas", "Series", "DataFrame")


def _by_index(column: Foreign, X: Foreign, name: str) -> list[Foreign]:
    """Cut a series that is not partitioned as X is. It is one column, so it is brought into memory with X's index."""
    is_shuffled = bool(_shuffles(X) or _shuffles(column))
    (values,), indexes = dask.compute(column), list(dask.compute(*(part.index for part in partitions(X))))
    index = indexes[0].append(indexes[1:])
    _check_length(len(values), len(index), name)
    if is_shuffled or not index.equals(values.index):
        if index.is_unique and values.index.is_unique and index.isin(values.index).all():
            # An index that only counts rows may have been reset, unless it is Dask that has moved the rows.
            was_moved = is_shuffled or any(map(_was_reordered, (X, column)))
            if not was_moved and (_only_counts_rows(values.index) or _only_counts_rows(index)):
                raise ValueError(
                    f"X and {name} have one index in two orders, so they may pair by index or by position. "
                    + ADVICE.format(name=name)
                )
            values = values.loc[index]
        else:
            raise ValueError(f"X and {name} cannot be paired by their index. {ADVICE.format(name=name)}")
    bounds = accumulate(map(len, indexes), initial=0)
    return [dask.delayed(values.iloc[start:stop], traverse=False) for start, stop in pairwise(bounds)]


def _only_counts_rows(index: Foreign) -> bool:
    """Return whether an index is 0, 1, 2 and so on, perhaps from 0 again in each partition, as `read_csv` makes it."""
    if index.dtype.kind != "i":
        return False
    numbers = np.asarray(index)
    return bool(((numbers == 0) | (np.diff(numbers, prepend=-1) == 1)).all())


def _check_index_is_unique(index: Foreign, name: str) -> None:
    """Raise if an index cannot restore the pairs after separate shuffles."""
    if not index.is_unique:
        raise ValueError(f"X and {name} were shuffled apart, and their index repeats. {ADVICE.format(name=name)}")


def _shuffles(values: Foreign) -> set[object]:
    """Return what identifies each shuffle behind a collection that leaves its rows in no fixed order."""
    keys = partitions(values)[0].dask if dask.is_dask_collection(values) else []
    return {key for key in keys if key_split(key) in SHUFFLE_TASKS}


def _was_reordered(values: Foreign) -> bool:
    """Return whether Dask has sorted, sampled, shuffled or joined a frame's rows. `from_pandas` sorts by default."""
    steps = list(values.expr.walk()) if hasattr(values, "divisions") else []
    sources = [step.operand("frame") for step in steps if type(step).__name__ == "FromPandas" and step.sort]
    was_sorted = any(not source.index.is_monotonic_increasing for source in sources)
    return was_sorted or any(type(step).__name__ in REORDERING_STEPS for step in steps)


def _by_position(column: Foreign, X: Foreign, name: str) -> list[Foreign]:
    """Cut a column into parts as long as the blocks of an array."""
    is_from_frame = np.isnan(X.shape[0])
    if _shuffles(column) != _shuffles(X) or (_was_reordered(column) and not is_from_frame):
        raise ValueError(
            f"X and {name} can be paired only by position, but Dask has sorted or shuffled their rows apart. "
            + ADVICE.format(name=name)
        )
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


def _are_cut_alike(column: Foreign, X: Foreign) -> bool:
    """Return whether two collections seem to be cut alike. If they are not, a partition's count will say so."""
    if column.npartitions != X.npartitions:
        return False
    if isinstance(column, da.Array):
        return np.array_equal(column.chunks[0], X.chunks[0], equal_nan=True)
    return bool(np.isnan(X.shape[0]))


def _lengths(X: Foreign) -> tuple[int, ...]:
    """Return the number of rows in each partition."""
    if not np.isnan(X.shape[0]):
        return tuple(X.chunks[0])
    return tuple(dask.compute(*map(dask.delayed(len), partitions(X))))


def _check_length(length: int, rows: int, name: str) -> None:
    """Raise unless a column has a value for each row."""
    if length != rows:
        raise ValueError(f"X has {rows} rows, but {name} has {length}.")
