"""Joins categories that differ only by case, unless their counts show that they mean different things."""

import math
from collections import defaultdict

import numpy as np

from .._input.categories import Categories, caseless
from .._util.numbers import n_log_n
from .._util.types import Array, Floats

FEWEST_ROWS = 3  # a spelling with less weight is a slip, whatever its labels
Z_SCORE = 2.58  # chance alone parts two spellings once in 200 times


def has_twins(categories: Categories) -> bool:
    """Return whether any two categories differ only by case, width or spacing."""
    words = [value for value in categories.values if isinstance(value, str)]
    return len(set(map(caseless, words))) < len(words)


def join_spellings(categories: Categories, counts: Floats) -> tuple[Categories, Array]:
    """Return the categories that stay, and the new code of each old one. `counts` is (classes, categories).

    A joined category has its commonest spelling.
    """
    spellings = defaultdict(list)
    for code, value in enumerate(categories.values):
        if isinstance(value, str):
            spellings[caseless(value)].append(code)
    totals, joins = counts.sum(axis=0), np.arange(len(categories))
    for codes in spellings.values():
        commonest = max(codes, key=totals.__getitem__)
        for code in codes:
            if code != commonest and not _differ(counts[:, code], counts[:, commonest]):
                joins[code] = commonest
    kept, new_codes = np.unique(joins, return_inverse=True)
    return Categories(tuple(categories.values[code] for code in kept)), new_codes


def _differ(rarer: Floats, commoner: Floats) -> bool:
    """Return whether two spellings' counts by class differ by more than chance, by the G-test."""
    table = np.array([rarer, commoner])
    freedom = np.count_nonzero(table.sum(axis=0)) - 1
    if rarer.sum() < FEWEST_ROWS or freedom < 1:
        return False
    margins = n_log_n(table.sum(axis=0)).sum() + n_log_n(table.sum(axis=1)).sum() - n_log_n(table.sum())
    statistic = 2 * (n_log_n(table).sum() - margins)
    spread = 2 / (9 * freedom)  # Wilson and Hilferty's approximation of the chi-squared quantile
    return bool(statistic > freedom * (1 - spread + Z_SCORE * math.sqrt(spread)) ** 3)
