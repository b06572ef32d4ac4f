"""Texts in any container, and their division among threads."""

import reprlib
from collections.abc import Mapping, Set
from itertools import pairwise
from typing import Any

import numpy as np

from .. import _core
from .._engine.threads import threads_for
from .._input.cells import is_null
from .._input.frames import as_frame
from .._input.libraries import is_sparse

CHARACTERS_PER_STEP = 1 << 21
CHARACTERS_PER_TEXT = 30  # what a text costs besides its own


def as_text(value: Any, row: int = 0) -> str:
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


def as_texts(X: Any) -> list[str]:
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
    """Tasks of about equal length, each as short steps, and the number of threads for them."""
    ends = _core.running_lengths(texts, CHARACTERS_PER_TEXT)
    total = int(ends[-1])
    threads = 1 if in_python else threads_for(total * 2)
    tasks = 1 if threads == 1 else threads * tasks_per_thread
    steps = -(-total // (tasks * CHARACTERS_PER_STEP))
    cuts = ends.searchsorted([total * cut // (tasks * steps) for cut in range(tasks * steps + 1)], "right").tolist()
    shares = (
        [slice(a, b) for a, b in pairwise(cuts[task * steps : (task + 1) * steps + 1]) if a < b]
        for task in range(tasks)
    )
    return [share for share in shares if share], threads
