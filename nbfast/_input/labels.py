"""Reads labels from any container, as the sorted distinct ones and a position among them for each row."""

import datetime
import reprlib
from itertools import accumulate
from numbers import Real

import numpy as np

from .. import _core
from .._util.errors import DataConversionWarning, also_sklearns, warn
from .._util.threads import map_tasks, slices, threads_for
from .._util.types import Array, Codes, Foreign, Labels
from .cells import is_null
from .libraries import has_masked_values, is_instance, is_sparse, with_nulls_kept
from .rows import shape_of

LABELS_AT_ONCE = 1 << 16
MISSING_LABEL = "Input {name} contains NaN. Every row needs a label."
SEVERAL_LABELS = 'Each row takes one label. For several, see "Several tags for a text" in docs/recipes.md.'


def encode_labels(y: Labels, name: str = "y") -> tuple[Array, Codes]:
    """Return the sorted distinct labels, and each label's position among them. `name` is for errors."""
    labels = _as_sliceable(y, name)
    codes = np.empty(len(labels), np.int32)
    if 0 < len(codes) <= LABELS_AT_ONCE and (k := _copy_if_codes(labels, codes)):
        return np.arange(k, dtype=np.int64), codes
    chunks = slices(len(codes), LABELS_AT_ONCE)
    if not chunks:
        raise ValueError(f"{name} is empty.")

    def number(chunk: slice) -> Array | range:
        """Number a chunk's labels as they first appear, and return the distinct ones."""
        part = labels[chunk]
        # As objects, or NumPy would turn the NaN in ["a", nan] into a label.
        part = np.array(part, object) if isinstance(part, list | tuple) else np.asarray(part)
        if k := _copy_if_codes(part, codes[chunk]):
            return range(k)
        try:
            return _core.number_labels(part, codes[chunk])
        except TypeError as error:
            complaint = f"Unknown label type: {name} must hold strings or whole numbers ({error})."
            raise ValueError(f"{complaint} {SEVERAL_LABELS}") from None

    threads = threads_for(len(codes) * 0.7) if isinstance(labels, np.ndarray) and not labels.dtype.hasobject else 1
    found = map_tasks(number, chunks, threads)
    if all(isinstance(part, range) for part in found):
        return np.arange(max(map(len, found)), dtype=np.int64), codes
    ends = list(accumulate(map(len, found)))
    try:
        distinct = _typed(np.concatenate(found))
    except _BadLabelError as bad:
        chunk = int(np.searchsorted(ends, bad.position, "right"))
        code = bad.position - ends[chunk] + len(found[chunk])
        row = chunks[chunk].start + int(np.argmax(codes[chunks[chunk]] == code))
        raise ValueError(f"{bad.complaint.replace('{name}', name, 1)} See row {row}.") from None
    classes, positions = np.unique(distinct, return_inverse=True)
    for part, known, end in zip(chunks, found, ends, strict=True):
        if (new_codes := positions[end - len(known) : end]).tolist() != list(range(len(known))):
            _core.renumber(codes[part], new_codes.astype(np.int32))
    return classes, codes


def _copy_if_codes(labels: Foreign, codes: Codes) -> int:
    """Fill `codes` and return their number if the labels are 0, 1, 2 and so on, as the commonest are. Else return 0."""
    is_plain = type(labels) is np.ndarray and labels.dtype == np.int64 and labels.ndim == 1 and labels.flags.aligned
    return _core.copy_small(labels, codes) if is_plain else 0


def _as_sliceable(y: Foreign, name: str) -> Foreign:
    """Return a 1-D form of y whose slices NumPy can convert. A column of strings is not converted whole."""
    if type(y) is np.ndarray and y.ndim == 1:
        return y
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if is_sparse(y):
        raise ValueError(f"{name} must be a dense list of labels, not a sparse matrix. {SEVERAL_LABELS}")
    if has_masked_values(y):
        raise ValueError(f"Input {name} has masked labels. Drop the rows that have no label.")
    if is_instance(y, "pyarrow", "Table", "RecordBatch") and y.num_columns == 1:
        y = y.column(0)
    y = with_nulls_kept(y)
    if is_instance(y, "pandas", "Series"):
        return y.to_numpy() if isinstance(y.dtype, np.dtype) else y.array
    if isinstance(y, list | tuple):
        if not (y and isinstance(y[0], list | tuple | np.ndarray)):
            return y
        y = np.array(y, object)
    elif hasattr(y, "to_numpy") and len(shape_of(y)) == 1:
        return y
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = f"A column-vector {name} was passed when a 1d array was expected. Pass np.ravel({name})."
        warn(message, also_sklearns(DataConversionWarning))
        return labels[:, 0]
    if labels.ndim != 1:
        complaint = f"{name} should be a 1d array, got a {type(y).__name__} of shape {labels.shape}."
        raise ValueError(f"{complaint} {SEVERAL_LABELS}" if labels.ndim else complaint)
    return labels


class _BadLabelError(Exception):
    """One of the distinct labels is bad. `encode_labels` finds its row and fills in the argument's name."""

    def __init__(self, position: int, complaint: str) -> None:
        self.position = position
        self.complaint = complaint


def as_numpy_time(label: Foreign) -> Foreign:
    """Return a date without a zone, or a duration, as NumPy's. Return anything else as it is."""
    if not isinstance(label, datetime.date | datetime.timedelta) or getattr(label, "tzinfo", None) is not None:
        return label
    if hasattr(label, "asm8"):  # pandas' own, with its nanoseconds
        return label.asm8
    return np.datetime64(label) if isinstance(label, datetime.date) else np.timedelta64(label)


def _typed(labels: Array) -> Array:
    """Return the labels in a dtype of fixed size, after checking that each can name a class."""
    if labels.dtype.hasobject and isinstance(first := as_numpy_time(labels[0]), np.datetime64 | np.timedelta64):
        times = list(map(as_numpy_time, labels))
        if all(type(time) is type(first) for time in times):
            labels = np.array(times)
    if labels.dtype.hasobject:
        are_strings = isinstance(labels[0], str)
        for position, label in enumerate(labels):
            if isinstance(label, tuple | frozenset):
                raise _BadLabelError(position, f"Unknown label type: {{name}} holds a collection. {SEVERAL_LABELS}")
            if is_null(label) or label != label:
                raise _BadLabelError(position, MISSING_LABEL)
            if not isinstance(label, str if are_strings else Real | np.bool_) or np.array(label).dtype.hasobject:
                raise _BadLabelError(
                    position,
                    f"Unknown label type: {{name}} holds {reprlib.repr(label)}, "
                    "but labels must be all strings, all whole numbers of at most 64 bits, or dates without a zone.",
                )
        # str() of a string enum is its name, so take the text itself.
        given = [str.__str__(label) for label in labels] if are_strings else labels.tolist()
        labels = np.array(given)
        if not are_strings and labels.tolist() != given:
            raise _BadLabelError(
                int(np.abs(labels).argmax()), "Unknown label type: no 64-bit type holds all of {name}."
            )
    if labels.dtype.kind in "cV":
        raise _BadLabelError(0, f"Unknown label type: {{name}} holds {labels.dtype}. Complex data not supported.")
    if labels.dtype.kind in "fmM" and (are_missing := np.isnan(labels)).any():
        raise _BadLabelError(int(are_missing.argmax()), MISSING_LABEL)
    if labels.dtype.kind == "f" and (are_continuous := np.isinf(labels) | (labels != np.floor(labels))).any():
        position = int(are_continuous.argmax())
        complaint = f"Unknown label type: continuous. {{name}} holds {labels[position]}, which is no class label."
        raise _BadLabelError(position, complaint)
    return labels
