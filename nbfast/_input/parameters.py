"""Checks of the estimators' parameters. Each returns a private copy in the form that the models use."""

import reprlib
from collections.abc import Collection, Mapping
from numbers import Integral, Real

import numpy as np

from .._util.types import Array, Floats, Unchecked
from .classes import plain, positions_in
from .libraries import is_instance, with_nulls_kept


def invalid(name: str, expected: str, value: object) -> ValueError:
    """Return the error for a parameter that is not what was expected."""
    return ValueError(f"The {name!r} parameter must be {expected}. Got {reprlib.repr(value)} instead.")


def non_negative(name: str, value: Unchecked) -> float:
    """Check a finite number that is 0 or more."""
    number: Unchecked = value.item() if isinstance(value, np.generic) else value
    if not (isinstance(value, (float, Real)) and 0 <= number <= 1e300):
        raise invalid(name, "a finite number, 0 or more", value)
    return float(number)


def at_least_one(name: str, value: Unchecked) -> int:
    """Return a whole number that is 1 or more."""
    if not isinstance(value, Integral) or value < 1:
        raise invalid(name, "a whole number, 1 or more", value)
    return int(value)


def flag(name: str, value: Unchecked) -> bool:
    """Check a boolean."""
    if not isinstance(value, bool | np.bool_):
        raise invalid(name, "True or False", value)
    return bool(value)


def choice(name: str, value: Unchecked, choices: Collection[str]) -> str:
    """Check a string that must be one of a few."""
    if not isinstance(value, str) or value not in choices:
        raise invalid(name, "one of " + ", ".join(map(repr, choices)), value)
    return value


def number_array(value: Unchecked) -> Array | None:
    """Return a copy of an array of numbers, or None if it holds anything else.

    A list is first read as objects, because NumPy would pad each of its items to the longest string.
    """
    value = with_nulls_kept(value)
    try:
        array = np.array(value) if hasattr(value, "__array__") else np.array(value, object)
        if array.dtype.hasobject and all(isinstance(item, Real | np.bool_) for item in array.flat):
            array = np.array(array.tolist())
            array = array.astype(float) if array.dtype.hasobject else array
    except (TypeError, ValueError, OverflowError):
        return None
    return array if array.dtype.kind in "biuf" else None


def vector(name: str, value: Unchecked) -> Floats:
    """Check a list of finite numbers."""
    numbers = number_array(value)
    if numbers is None or numbers.ndim != 1 or not np.isfinite(numbers).all():
        raise invalid(name, "a list of finite numbers", value)
    return numbers.astype(np.float64)


def is_labelled(value: object) -> bool:
    """Return whether a parameter is a dict or a pandas series, whose numbers have labels."""
    return isinstance(value, Mapping) or is_instance(value, "pandas", "Series")


def in_order_of(keys: Array | range, name: str, value: Unchecked) -> Unchecked:
    """Return the numbers of a dict or a series in the order of the classes or features that label them.

    A series that is indexed by 0, 1, 2 and so on goes by position unless those are the keys. Other values pass through.
    """
    if not is_labelled(value):
        return value
    labels = [label for label, _ in value.items()]
    numbers = [number for _, number in value.items()]
    keys = np.asarray(keys)
    positions = positions_in(keys, labels)
    if sorted(positions.tolist()) == list(range(len(keys))):
        return [numbers[at] for at in np.argsort(positions)]
    if set(positions.tolist()) == set(range(len(keys))) and len(set(labels)) == len(labels):  # twins add their shares
        return np.bincount(positions, vector(name, numbers))
    if not isinstance(value, Mapping) and labels == list(range(len(labels))):
        return numbers
    raise ValueError(
        f"{name} must have a number for each of {reprlib.repr(plain(keys))}, but has them for {reprlib.repr(labels)}."
    )


def priors(name: str, value: Unchecked, labels: Array) -> Floats | None:
    """Check a prior, which may be None, and return it in the order of the classes' labels."""
    if value is None:
        return None
    numbers = vector(name, in_order_of(labels, name, value))
    classes = len(labels)
    if len(numbers) != classes:
        raise ValueError(f"Number of priors must match number of classes: {name} has {len(numbers)}, for {classes}.")
    if numbers.min() < 0 or not numbers.any():
        raise ValueError(f"Priors must be non-negative and not all zero, but {name} is {reprlib.repr(value)}.")
    return numbers
