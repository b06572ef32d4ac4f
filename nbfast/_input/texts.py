"""Texts in any container, and their division among threads."""

import reprlib
from collections.abc import Mapping, Set
from itertools import pairwise

import numpy as np

from .. import _core
from .._util.threads import threads_for
from .._util.types import Foreign
from .cells import is_null
from .frames import as_frame
from .libraries import is_sparse

CHARACTERS_PER_STEP = 1 << 21
CHARACTERS_PER_TEXT = 30  # what a text costs besides its own


def as_text(value: object, row: int = 0) -> str:
    """Return one row as a string. A missing value is empty text."""
    if isinstance(value, str):
        return value
    if is_null(value):
        return ""
    if isinstance(value, bytes | bytearray):
        raise ValueError(f"Row {row} is bytes, not text. Decode it with its encoding, as in value.decode('utf-8').")
    raise ValueError(
        f"Row {row} is {reprlib.repr(value)}, not a string. Pass one string for each row; "
        "convert numbers with str(), and join lists of tokens."
    )


def as_texts(X: Foreign) -> list[str]:
    """Return a batch in any container as a list of strings."""
    X = X.item() if isinstance(X, np.ndarray) and X.ndim == 0 else X
    if isinstance(X, str | bytes | bytearray):
        raise ValueError(f"X is one {type(X).__name__}, not a batch. Pass a list of strings, or one to predict_one.")
    if isinstance(X, Mapping | Set) or is_sparse(X) or (not hasattr(X, "__iter__") and not hasattr(X, "__getitem__")):
        raise ValueError(f"X must be strings in order, such as a list or a column, not a {type(X).__name__}.")
    frame = as_frame(X)
    if frame is not None or (isinstance(X, np.ndarray) and X.ndim == 2):
        if (width := X.shape[1] if frame is None else len(frame.keys)) != 1:
            raise ValueError(f"X has {width} columns. Pass the one that holds the text.")
        X = X[:, 0] if frame is None else frame.native_column(0)
    lister = next((getattr(X, name) for name in ("to_pylist", "tolist", "to_list") if hasattr(X, name)), None)
    texts = list(X if lister is None else lister())
    if not texts:
        raise ValueError("X holds no texts, while a minimum of 1 is required.")
    for row in _core.other_than_strings(texts):
        texts[row] = as_text(texts[row], row)
    return texts


def share_out(texts: list[str], tasks_per_thread: int, *, in_python: bool) -> tuple[list[list[slice]], int]:
    """Cut texts into tasks of about equal length, each a list of short steps. Also return the threads for them."""
    ends = _core.running_lengths(texts, CHARACTERS_PER_TEXT)
    total = int(ends[-1])
    threads = 1 if in_python else threads_for(total * 2)
    tasks = 1 if threads == 1 else threads * tasks_per_thread
    steps = -(-total // (tasks * CHARACTERS_PER_STEP))
    targets = [total * step // (tasks * steps) for step in range(tasks * steps + 1)]
    cuts = ends.searchsorted(targets, "right").tolist()
    all_steps = [slice(start, stop) for start, stop in pairwise(cuts)]
    shares = (
        [step for step in all_steps[first : first + steps] if step.start < step.stop]
        for first in range(0, tasks * steps, steps)
    )
    return [share for share in shares if share], threads
