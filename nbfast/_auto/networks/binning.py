"""Joins a number's fine bins into a network's few, by Fayyad and Irani's minimum description length rule."""

import math
from collections import deque

import numpy as np

from ..._util.numbers import n_log_n
from ..._util.types import Array, Floats
from ..features import Feature
from ..observations import Observations

FEW_VALUES = 8  # flags and codes, which may matter only together with another column


def coarser(feature: Feature, seen: Observations, weights: Floats) -> list[Feature]:
    """Return a feature of the merged rows with the bins by the rule, and then with even ones if those are finer."""
    if feature.edges is None or not feature.is_ordered or feature.size <= FEW_VALUES:
        return [feature]
    edges = feature.edges
    cells = seen.labels * np.int64(feature.size + 1) + feature.codes
    counts = np.bincount(cells, weights, seen.classes * (feature.size + 1)).reshape(seen.classes, -1)[:, :-1]

    def cut_after(chosen: Array) -> Feature:
        """Return the feature with only the edges after some of its bins."""
        codes = np.append(np.searchsorted(chosen, np.arange(feature.size)), len(chosen) + 1).astype(np.uint8)
        return feature._replace(codes=codes[feature.codes], size=len(chosen) + 1, edges=edges[chosen])

    by_rule = _best_cuts(counts)
    running = counts.sum(axis=0).cumsum()
    quantiles = np.linspace(0, running[-1], int(np.clip(1.5 * math.sqrt(running[-1] / seen.classes), 4, 6)) + 1)[1:-1]
    even = np.unique(np.searchsorted(running, quantiles).clip(0, len(edges) - 1))
    return [cut_after(by_rule), cut_after(even)] if len(even) > len(by_rule) else [cut_after(by_rule)]


def with_future(feature: Feature) -> Feature:
    """Give a column of instants an empty bin after the latest. The last hours say little about all that follows."""
    if feature.latest is None or feature.edges is None or feature.size == 1:
        return feature
    codes = feature.codes + (feature.codes == feature.size).astype(np.min_scalar_type(feature.size + 1))
    return feature._replace(codes=codes, size=feature.size + 1, edges=np.append(feature.edges, feature.latest))


def _best_cuts(counts: Array) -> Array:
    """Return the cells after which to cut, given counts of shape (classes, cells). Each cut's halves are cut again."""
    running = np.zeros((len(counts), counts.shape[1] + 1))
    np.cumsum(counts, axis=1, out=running[:, 1:])
    cuts: list[int] = []
    spans = deque([(0, counts.shape[1])])
    while spans:
        start, stop = spans.popleft()
        if stop - start < 2:
            continue
        left = running[:, start + 1 : stop + 1] - running[:, start, None]  # its last column is the whole span
        right = left[:, -1:] - left
        left_nats = _nats(left)
        right_nats = _nats(right)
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
    totals = [float(part.sum()) for part in parts]
    classes = [int(np.count_nonzero(part)) for part in parts]
    if totals[0] <= 1 or min(totals) <= 0:
        return False
    whole, left, right = (met * nat / total for met, nat, total in zip(classes, nats, totals, strict=True))
    cost = math.log(max(totals[0] - 1, 1)) + math.log(3 ** classes[0] - 2) - (whole - left - right)
    return bool(nats[0] - nats[1] - nats[2] > max(cost, 1e-9))
