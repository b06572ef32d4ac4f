"""Checks that X has the columns that a model was fitted on."""

from collections.abc import Hashable, Sequence

import numpy as np

from .._util.errors import warn
from .._util.types import Array
from .matrix import Matrix


def feature_names(keys: Sequence[Hashable]) -> Array | None:
    """Return the columns' names if every one is a string, and None if none is."""
    are_strings = {isinstance(key, str) for key in keys}
    if len(are_strings) > 1:
        raise TypeError("Some column names of X are strings and some are not. Use X.columns = X.columns.astype(str).")
    return np.array(keys, object) if True in are_strings else None


def check_columns(X: Matrix, names: Array | None, width: int, estimator_name: str, *, warns: bool = True) -> None:
    """Raise if X differs from the fit in its names or its width. Warn if only one of the two has names."""
    if names is not None and X.names is not None:
        if not np.array_equal(names, X.names):
            difference = _difference(names, X.names)
            raise ValueError(f"The feature names should match those that were passed during fit.\n{difference}")
    elif warns and names is not None:
        warn(f"X does not have valid feature names, but {estimator_name} was fitted with feature names")
    elif warns and X.names is not None:
        warn(f"X has feature names, but {estimator_name} was fitted without feature names")
    check_width(X.shape[1], width, estimator_name)


def check_width(found: int, width: int, estimator_name: str) -> None:
    """Raise if X has another number of columns than the fit had."""
    if found != width:
        raise ValueError(f"X has {found} features, but {estimator_name} is expecting {width} features as input.")


def _difference(fitted: Array, given: Array) -> str:
    """Describe how two lists of names differ."""
    unseen = _listed("Feature names unseen at fit time", set(given) - set(fitted))
    missing = _listed("Feature names seen at fit time, yet now missing", set(fitted) - set(given))
    return unseen + missing or "Feature names must be in the same order as they were in fit.\n"


def _listed(title: str, names: set[str]) -> str:
    """Return a few of the names under a title, or nothing if there are none."""
    shown = sorted(names)[:5] + ["..."] * (len(names) > 5)
    return f"{title}:\n" + "".join(f"- {name}\n" for name in shown) if names else ""
