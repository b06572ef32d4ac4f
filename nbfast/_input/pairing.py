"""Sample weights, and the checks that labels and weights go with the rows of X."""

import numpy as np

from .._util.errors import warn
from .._util.types import Codes, Floats, Foreign, Weights
from .libraries import is_instance, with_nulls_kept


def as_weights(sample_weight: Weights, rows: int) -> Floats | None:
    """Check sample weights, and return one for each row. None stays None."""
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(with_nulls_kept(sample_weight))
        if weights.dtype.kind in "cmM":
            raise TypeError(f"got {weights.dtype}")
        weights = np.full(rows, weights, float) if weights.ndim == 0 else np.require(weights, float, ["C", "A", "E"])
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    if not (weights.min() >= 0 and weights.max() < np.inf):
        row = int(np.argmin((weights >= 0) & (weights < np.inf)))
        raise ValueError(f"sample_weight must be finite and not negative, but is {weights[row]} at row {row}.")
    return weights


def check_length(labels: Codes, rows: int) -> None:
    """Raise unless there is a label for each row."""
    if len(labels) != rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {rows} rows and {len(labels)} labels.")


def warn_of_other_orders(X: Foreign, **columns: Foreign) -> None:
    """Warn if pandas' indexes show that one of the named columns has the rows of X in another order."""
    if not is_instance(X, "pandas", "Series", "DataFrame"):
        return
    for name, column in columns.items():
        if is_instance(column, "pandas", "Series", "DataFrame") and _is_reordered(X.index, column.index):
            warn(
                f"X and {name} have the same index in different orders. Rows are paired by position. "
                f"To pair them by index, pass {name}.loc[X.index]."
            )


def _is_reordered(ours: Foreign, theirs: Foreign) -> bool:
    """Return whether two indexes differ only in their order."""
    return bool(not ours.equals(theirs) and ours.nlevels == theirs.nlevels and ours.isin(theirs).all())


def without_index(y: Foreign, X: Foreign) -> Foreign:
    """Return a short pandas series of labels as an array, unless its index calls for a warning."""
    if type(y) is list or type(y) is np.ndarray or not is_instance(y, "pandas", "Series") or len(y) > 10_000:
        return y
    return y if is_instance(X, "pandas", "DataFrame", "Series") and not X.index.equals(y.index) else y.to_numpy()
