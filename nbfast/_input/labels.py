"""Labels as positions among the sorted classes, and sample weights."""

import reprlib
from itertools import accumulate
from numbers import Real
from typing import Any

import numpy as np

from .. import _core
from .._engine.threads import map_tasks, slices, threads_for
from .._sklearn import DataConversionWarning, also_sklearns, warn
from .._types import Array, Codes, Floats
from .cells import is_null
from .characters import compose
from .libraries import has_masked_values, is_instance, is_sparse, with_nulls_kept

LABELS_AT_ONCE = 1 << 16
FEW_ROWS = 20  # in which every label may well be new
INVISIBLE = " \ufeff\u200b"  # `str.strip` leaves a byte-order mark and a zero-width space
MISSING_LABEL = "Input {name} contains NaN. Every row needs a label."


def encode_labels(y: Any, name: str = "y") -> tuple[Array, Codes]:
    """The sorted distinct labels, and each label's position among them."""
    labels = _as_sliceable(y, name)
    codes = np.empty(len(labels), np.int32)
    chunks = slices(len(codes), LABELS_AT_ONCE)
    if not chunks:
        raise ValueError(f"{name} is empty.")

    def number(chunk: slice) -> Array | range:
        part = labels[chunk]
        # As objects, or NumPy would turn the NaN in ["a", nan] into a label.
        part = np.array(part, object) if isinstance(part, list | tuple) else np.asarray(part)
        is_plain = part.dtype == np.int64 and part.ndim == 1 and part.flags.aligned
        if is_plain and (k := _core.copy_small(part, codes[chunk])):
            return range(k)  # the commonest labels of all are their own codes
        try:
            return _core.number_labels(part, codes[chunk])
        except TypeError as error:
            raise ValueError(f"Unknown label type: {name} must hold strings or whole numbers ({error}).") from None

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


def _as_sliceable(y: Any, name: str) -> Any:
    """A 1-D form of y whose slices NumPy can convert. A column of strings is not converted whole."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if is_sparse(y):
        raise ValueError(f"{name} must be a dense list of labels, not a sparse matrix.")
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
    elif hasattr(y, "to_numpy") and len(getattr(y, "shape", ())) == 1:
        return y
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = f"A column-vector {name} was passed when a 1d array was expected. Pass np.ravel({name})."
        warn(message, also_sklearns(DataConversionWarning))
        return labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} should be a 1d array, got a {type(y).__name__} of shape {labels.shape}.")
    return labels


class _BadLabelError(Exception):
    def __init__(self, position: int, complaint: str) -> None:
        self.position, self.complaint = position, complaint


def _typed(labels: Array) -> Array:
    """The labels in a dtype of fixed size, if each can name a class."""
    if labels.dtype.hasobject:
        are_strings = isinstance(labels[0], str)
        for position, label in enumerate(labels):
            if is_null(label) or label != label:
                raise _BadLabelError(position, MISSING_LABEL)
            if not isinstance(label, str if are_strings else Real | np.bool_) or np.array(label).dtype.hasobject:
                raise _BadLabelError(
                    position,
                    f"Unknown label type: {{name}} holds {reprlib.repr(label)}, "
                    "but labels must be all strings or all whole numbers of at most 64 bits.",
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
    if labels.dtype.kind in "fmM":
        for position in np.flatnonzero(np.isnan(labels))[:1]:
            raise _BadLabelError(int(position), MISSING_LABEL)
    if labels.dtype.kind == "f":
        for position in np.flatnonzero(np.isinf(labels) | (labels != np.floor(labels)))[:1]:
            complaint = f"Unknown label type: continuous. {{name}} holds {labels[position]}, which is no class label."
            raise _BadLabelError(int(position), complaint)
    return labels


def plain(labels: Array) -> list[Any]:
    """As Python values. Times stay NumPy's, as `tolist` makes integers of some."""
    return list(labels if labels.dtype.kind in "mM" else labels.tolist())


def label_type(labels: Array) -> str:
    """Labels of different types are never equal. All numbers are one type."""
    return "f" if labels.dtype.kind in "biu" else labels.dtype.kind


def positions_in(classes: Array, labels: Array | list[Any]) -> Codes:
    """Return where each label stands in `classes`, or else where its twin does, or -1.

    Numbers match by value, and never match strings.
    """
    known = {label: position for position, label in enumerate(plain(classes))}
    if not isinstance(labels, list):
        labels = plain(labels)
    elif classes.dtype.kind == "M":  # pandas' own times do not hash as NumPy's
        labels = [label.to_datetime64().astype(classes.dtype) if hasattr(label, "asm8") else label for label in labels]
    positions = [known.get(label, -1) for label in labels]
    if -1 in positions and classes.dtype.kind == "U":
        twins = {_tidy(label): position for label, position in known.items()}
        positions = [known.get(label, twins.get(_tidy(label), -1)) for label in labels]
    return np.array(positions, np.int32)


def _tidy(label: Any) -> Any:
    """Labels are twins if they differ only by outer spaces or Unicode composition, which nobody sees."""
    return compose(label.strip(INVISIBLE).strip()) if isinstance(label, str) else label


def has_twins(classes: Array) -> bool:
    """Return whether any two of the classes differ only by outer spaces or Unicode composition."""
    return classes.dtype.kind == "U" and len(set(map(_tidy, classes.tolist()))) < len(classes)


def without_twins(classes: Array, rows: Array) -> Array:
    """Return the classes with each set of twins as one, under the spelling that has the most rows."""
    labels, chosen = classes.tolist(), {}
    for label, _ in sorted(zip(labels, rows, strict=True), key=lambda pair: (pair[1], pair[0] == _tidy(pair[0]))):
        chosen[_tidy(label)] = label
    return np.array(sorted(chosen.values()))


def encode_classes(y: Any, name: str = "y") -> tuple[Array, Codes]:
    """Return the classes that some labels name, with twins as one class, and each label's position among them."""
    found, codes = encode_labels(y, name)
    if not has_twins(found):
        return found, codes
    classes = without_twins(found, np.bincount(codes))
    _core.renumber(codes, positions_in(classes, found))
    return classes, codes


def warn_of_case_twins(classes: Array) -> None:
    """Warn of classes that differ only by case. They stay apart, since case may be what is being classified."""
    first: dict[str, str] = {}
    for label in classes.tolist() if classes.dtype.kind == "U" else []:
        if (twin := first.setdefault(_tidy(label).casefold(), label)) != label:
            warn(f"The labels {twin!r} and {label!r} differ only by case. To make them one class, spell them alike.")
            return


def warn_of_identifiers(classes: int, rows: int) -> None:
    """Warn if the labels hardly repeat."""
    if rows > FEW_ROWS and 2 * classes > rows:
        warn(
            f"y has {classes:,} distinct labels in {rows:,} rows, so it looks like an identifier or a measurement, "
            "and not like classes. Is it the right column?"
        )


def warn_of_other_order(X: Any, column: Any, name: str) -> None:
    """Warn if pandas' indexes show that a column has the rows of X in another order."""
    if is_instance(column, "pandas", "Series", "DataFrame") and is_instance(X, "pandas", "Series", "DataFrame"):
        ours, theirs = X.index, column.index
        if not ours.equals(theirs) and ours.nlevels == theirs.nlevels and ours.isin(theirs).all():
            warn(
                f"X and {name} have the same index in different orders. Rows are paired by position. "
                f"To pair them by index, pass {name}.loc[X.index]."
            )


def as_weights(sample_weight: Any, rows: int) -> Floats | None:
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
    if len(labels) != rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {rows} rows and {len(labels)} labels.")
