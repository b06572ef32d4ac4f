"""The classes that labels name: which labels are one class, and which look like a mistake."""

import numpy as np

from .. import _core
from .._util.errors import warn
from .._util.types import Array, Codes, Label, Labels
from .characters import compose
from .labels import as_numpy_time, encode_labels

FEW_ROWS = 20  # in which every label may well be new
INVISIBLE = " \ufeff\u200b"  # `str.strip` leaves a byte-order mark and a zero-width space


def plain(labels: Array) -> list[Label]:
    """Return labels as Python values. Times stay NumPy's, because `tolist` makes integers of some."""
    return list(labels if labels.dtype.kind in "mM" else labels.tolist())


def label_type(labels: Array) -> str:
    """Return a code that is the same for labels that can be equal. All numbers are one type."""
    return "f" if labels.dtype.kind in "biu" else labels.dtype.kind


def positions_in(classes: Array, labels: Array | list[Label]) -> Codes:
    """Return where each label stands in `classes`, or else where its twin does, or -1.

    Numbers match by value, and never match strings.
    """
    known = {label: position for position, label in enumerate(plain(classes))}
    if not isinstance(labels, list):
        labels = plain(labels)
    if classes.dtype.kind in "mM":
        labels = [_in_unit_of(classes, label) for label in labels]
    positions = [known.get(label, -1) for label in labels]
    if -1 in positions and classes.dtype.kind == "U":
        twins = {_tidy(label): position for label, position in known.items()}
        positions = [known.get(label, twins.get(_tidy(label), -1)) for label in labels]
    return np.array(positions, np.int32)


def _in_unit_of(classes: Array, label: Label) -> Label:
    """Return a time in the classes' unit, if that loses nothing. Equal times in other forms need not hash alike."""
    time = as_numpy_time(label)
    if isinstance(time, classes.dtype.type) and (converted := np.array(time).astype(classes.dtype)[()]) == time:
        return converted
    return label


def _tidy(label: Label) -> Label:
    """Return a label without what nobody sees: outer spaces and differences of composition. Twins share this."""
    return compose(label.strip(INVISIBLE).strip()) if isinstance(label, str) else label


def has_twins(classes: Array) -> bool:
    """Return whether any two of the classes differ only by outer spaces or Unicode composition."""
    return classes.dtype.kind == "U" and len(set(map(_tidy, classes.tolist()))) < len(classes)


def without_twins(classes: Array, rows: Array) -> Array:
    """Return the classes with each set of twins as one, under the spelling that has the most rows."""
    labels = classes.tolist()
    chosen = {}
    for label, _ in sorted(zip(labels, rows, strict=True), key=lambda pair: (pair[1], pair[0] == _tidy(pair[0]))):
        chosen[_tidy(label)] = label
    return np.array(sorted(chosen.values()))


def encode_classes(y: Labels, name: str = "y") -> tuple[Array, Codes]:
    """Return the classes that some labels name, with twins as one class, and each label's position among them."""
    found, codes = encode_labels(y, name)
    if not has_twins(found):
        return found, codes
    classes = without_twins(found, np.bincount(codes))
    _core.renumber(codes, positions_in(classes, found))
    return classes, codes


def with_more_classes(classes: Array | None, labels: Array) -> Array:
    """Return the sorted classes after adding those of some distinct labels that name none of them yet."""
    if classes is None:
        return labels
    new = labels[positions_in(classes, labels) < 0]
    if not len(new):
        return classes
    if label_type(new) != label_type(classes):
        raise ValueError(f"The label {plain(new)[0]!r} differs in type from classes such as {plain(classes)[0]!r}.")
    if classes.dtype.kind == "i" and new.dtype.kind == "f" and np.abs(new).max() < 2**53:  # 2.0 among 0 and 1
        new = new.astype(np.int64)
    longer: Array = np.unique(np.concatenate([classes, encode_classes(new)[0]]))
    if positions_in(longer, classes).min() < 0 or positions_in(longer, new).min() < 0:
        raise ValueError("The labels differ in type, and no one type holds them all.")
    return longer


def warn_of_near_twins(classes: Array) -> None:
    """Warn of classes that differ only by case, width or a full stop. They stay apart, since that may be the point."""
    if classes.dtype.kind != "U":
        return
    first: dict[str, str] = {}
    for label in classes.tolist():
        folded = compose(_tidy(label), "NFKC").casefold()
        if (twin := first.setdefault(folded.rstrip(".。") or folded, label)) != label:
            warn(
                f"The labels {twin!r} and {label!r} differ only by case, width or a full stop. "
                "To make them one class, spell them alike."
            )
            return


def warn_of_identifiers(classes: int, rows: int) -> None:
    """Warn if the labels hardly repeat."""
    if rows > FEW_ROWS and 2 * classes > rows:
        warn(
            f"y has {classes:,} distinct labels in {rows:,} rows, so it looks like an identifier or a measurement, "
            "and not like classes. Is it the right column?"
        )
