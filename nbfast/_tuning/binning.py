"""Cuts numbers into bins by Fayyad and Irani's minimum description length rule."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from .._util.numbers import n_log_n
from .._util.types import Array, Codes, Floats

MOST_BINS = 255
FEW_VALUES = 8  # flags and codes, which may matter only together with another column
# A column with more distinct values is cut only at so many of its quantiles.
MOST_CANDIDATES, MOST_CANDIDATE_CELLS = 1 << 12, 1 << 15


class Bins(NamedTuple):
    """One way to cut a column."""

    edges: Floats
    codes: Array  # of each row: the number of edges below its value, or the number of bins if it is missing


def cut(order: Array, ordered: Floats, labels: Codes, weights: Floats, classes: int) -> list[Bins]:
    """Return the bins by the rule, and then bins of equal frequency if those are finer.

    A few distinct values get a bin each. `order` sorts the rows, with the missing values last, and `ordered` is the
    other values in that order.
    """
    steps = np.flatnonzero(ordered[1:] != ordered[:-1])
    most = max(MOST_BINS, min(MOST_CANDIDATES, MOST_CANDIDATE_CELLS // classes))
    if len(steps) > most:  # the steps on both sides of each quantile, so that a frequent value can stand alone
        after = np.searchsorted(steps, np.linspace(0, len(ordered), most // 2))
        kept = np.zeros(len(steps), bool)
        kept[np.clip([after - 1, after], 0, len(steps) - 1)] = True
        steps = steps[kept]
    below, above = ordered[steps], ordered[steps + 1]
    cells = np.empty(len(order), np.intp)  # the missing values have one after the last
    cells[order] = np.repeat(
        np.arange(len(steps) + 2), np.diff(steps + 1, prepend=0, append=[len(ordered), len(order)])
    )

    def bins(chosen: Array) -> Bins:
        """Return the bins that are cut at the chosen steps between values."""
        low, high = below[chosen], above[chosen]
        middles = low / 2 + high / 2
        codes = np.append(np.searchsorted(chosen, np.arange(len(steps) + 1)), len(chosen) + 1).astype(np.uint8)
        return Bins(np.where((low <= middles) & (middles < high), middles, low), codes[cells])

    if len(steps) < FEW_VALUES:
        return [bins(np.arange(len(steps)))]
    counts = np.bincount(labels * np.int64(len(steps) + 2) + cells, weights, classes * (len(steps) + 2))
    by_rule = _best_cuts(counts.reshape(classes, -1)[:, :-1])
    quantiles = np.linspace(0, len(ordered), int(np.clip(1.5 * math.sqrt(len(ordered) / classes), 4, 6)) + 1)[1:-1]
    even = np.unique(np.searchsorted(steps, quantiles - 1).clip(0, len(steps) - 1))
    return [bins(by_rule), bins(even)] if len(even) > len(by_rule) else [bins(by_rule)]


def _best_cuts(counts: Array) -> Array:
    """Return the cells after which to cut, given counts of shape (classes, cells). Each cut's halves are cut again."""
    running = np.zeros((len(counts), counts.shape[1] + 1))
    np.cumsum(counts, axis=1, out=running[:, 1:])
    cuts: list[int] = []
    spans = deque([(0, counts.shape[1])])
    while spans and len(cuts) < MOST_BINS - 1:
        start, stop = spans.popleft()
        if stop - start < 2:
            continue
        left = running[:, start + 1 : stop + 1] - running[:, start, None]  # its last column is the whole span
        right = left[:, -1:] - left
        left_nats, right_nats = _nats(left), _nats(right)
        best = int((left_nats + right_nats)[:-1].argmin())
        parts = left[:, -1], left[:, best], right[:, best]
        if _pays(parts, (left_nats[-1], left_nats[best], right_nats[best])):
            cuts.append(start + best)
            spans += (start, start + best + 1), (start + best + 1, stop)
    return np.sort(np.array(cuts, np.intp))


def _nats(counts: Floats) -> Floats:
    """Return the entropy of each column of class counts, times its total."""
    nats: Floats = n_log_n(counts.sum(axis=0)) - n_log_n(counts).sum(axis=0)
    return nats


def _pays(parts: tuple[Floats, ...], nats: tuple[float, ...]) -> bool:
    """Return whether a cut saves more than it takes to describe. Both tuples are (whole, left, right)."""
    totals, classes = [float(part.sum()) for part in parts], [int(np.count_nonzero(part)) for part in parts]
    if totals[0] <= 1 or min(totals) <= 0:
        return False
    whole, left, right = (met * nat / total for met, nat, total in zip(classes, nats, totals, strict=True))
    cost = math.log(max(totals[0] - 1, 1)) + math.log(3 ** classes[0] - 2) - (whole - left - right)
    return bool(nats[0] - nats[1] - nats[2] > max(cost, 1e-9))
