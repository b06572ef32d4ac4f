"""Joins categories that differ only by case, unless their counts show that they mean different things."""

from collections import defaultdict

import numpy as np

from .. import _core
from .._input.categories import Categories, caseless
from .._util.types import Array, Floats


def has_twins(categories: Categories) -> bool:
    """Return whether any two categories differ only by case, width or spacing."""
    words = [value for value in categories.values if isinstance(value, str)]
    return len(set(map(caseless, words))) < len(words)


def join_spellings(categories: Categories, counts: Floats) -> tuple[Categories, Array]:
    """Return the categories with their spellings, and each old one's new code. `counts` is (classes, categories).

    A joined category has its commonest spelling.
    """
    spellings = defaultdict(list)
    for code, value in enumerate(categories.values):
        if isinstance(value, str):
            spellings[caseless(value)].append(code)
    joins = np.arange(len(categories))
    for codes in spellings.values():
        if len(codes) > 1:
            joins[codes] = np.take(codes, _core.join_twins(counts[:, codes].T))
    kept, new_codes = np.unique(joins, return_inverse=True)
    others = np.setdiff1d(np.arange(len(categories)), kept).tolist()
    joined = tuple((categories.values[code], int(new_codes[code])) for code in others)
    return Categories(tuple(categories.values[code] for code in kept), joined), new_codes
