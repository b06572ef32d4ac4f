"""Decides how many independent observations the training rows are. A fit that overrates that fools itself.

Rows with equal codes and label merge, and their weights add. The features are *coarse* if, were they independent, a
row would be expected to equal more than a tenth of a merged row. Then repeats are chance, and a merged row counts as
its number of rows, or as its weight if nothing merged and all weights are whole. Otherwise repeats are copies, and it
counts as one. Rows that belong together share that one: those of one *key*, such as a customer, and those that differ
only in features such as a time stamp, of which each row has its own.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .._statistics.batch import Batch
from .._util.threads import map_tasks, threads_for
from .._util.types import Array, Codes, Floats
from .features import Feature

FEWEST_KEYS = 50
MOST_OBSERVATIONS = 1e12  # so that squares of their sums stay inside float32
FIRST_ROWS = 256


class Observations(NamedTuple):
    """The merged rows."""

    rows: Array | slice  # the first training row of each
    labels: Codes
    weights: Floats  # they add up to the counts' sum
    counts: Floats  # the observations that each stands for
    classes: int
    useful: list[int]  # the features that vary, and are neither a key nor a repeat of another
    keys: list[int]
    repeats: dict[int, list[int]]  # for each feature that varies, the others that only repeat it
    groups: Codes  # of each training row. Those of one group are not independent

    @property
    def units(self) -> Floats:
        """The weight of one observation of each row, which is what leaving one out takes away."""
        return self.weights / self.counts

    @property
    def key_families(self) -> list[int]:
        """The keys, and the features that repeat them."""
        return [j for first in self.keys for j in [first, *self.repeats[first]]]

    def class_weights(self) -> Floats:
        """Return the weight of each class, and half an observation more."""
        return np.bincount(self.labels, self.weights, self.classes).astype(np.float64) + 0.5

    def evenly_by_weight(self, size: int) -> Array:
        """Return so many merged rows, each about as often as its share of the weight asks for."""
        running = self.weights.cumsum()
        rows: Array = np.searchsorted(running, (np.arange(size) + 0.5) * (running[-1] / size))
        return rows

    def of_features(self, kept: list[int]) -> "Observations":
        """Return the same rows for only some of the features, which are numbered anew."""
        places = {j: place for place, j in enumerate(kept)}

        def renumbered(some: list[int]) -> list[int]:
            """Return the places of those features that are kept."""
            return [places[j] for j in some if j in places]

        repeats = {places[j]: renumbered(others) for j, others in self.repeats.items() if j in places}
        return self._replace(useful=renumbered(self.useful), keys=renumbered(self.keys), repeats=repeats)


def observations(features: Sequence[Feature], batch: Batch[None]) -> Observations:
    """Merge the rows of a batch, whose weights must be above zero."""
    threads = threads_for(3 * len(batch.labels) * len(features))
    sameness = map_tasks(_sameness, features, threads)
    repeats = _repeats(features, sameness)
    varying = list(repeats)
    keys = [j for j in varying if features[j].edges is None and _is_key(features[j], batch)]
    useful = [j for j in varying if j not in keys]
    shared = [j for j in useful if not features[j].is_unique]
    shared_hashes = _hashes(batch.labels.astype(np.uint64), [features[j].codes for j in shared])
    others = [features[j].codes for j in sorted({*varying} - {*shared})]
    others += [features[j].number_keys().view(np.uint64) for j in useful if features[j].whole_numbers is not None]
    merged, firsts = distinct_rows(_hashes(shared_hashes.copy(), others))
    weights = np.bincount(merged, batch.weights).astype(np.float64)

    def are_coarse(some: list[int]) -> bool:
        """Return whether rows are often equal in some features by chance."""
        return len(firsts) * math.prod(sameness[j] for j in some) > 0.1

    if keys or not are_coarse(useful):
        marks = merged if are_coarse(shared) else shared_hashes
        groups = distinct_rows(_key_marks([features[j] for j in keys]) if keys else marks)[0]
        counts = (1 / np.bincount(groups[firsts])[groups[firsts]]).astype(np.float64)
    else:
        groups = np.arange(len(merged), dtype=np.int32)
        are_counts = len(firsts) == len(merged) and not (weights % 1).any()
        counts = weights if are_counts else np.bincount(merged).astype(np.float64)
        counts = counts * min(1, MOST_OBSERVATIONS / float(counts.sum()))
    weights = np.maximum(weights / weights.max(), 1e-15)
    rows = slice(None) if len(firsts) == len(merged) else firsts
    scaled = weights * (counts.sum() / weights.sum())
    return Observations(rows, batch.labels[rows], scaled, counts, batch.classes, useful, keys, repeats, groups)


def distinct_rows(values: Array) -> tuple[Codes, Array]:
    """Number the distinct values as they first appear. Return each row's number, and the first row with each."""
    numbers = np.empty(len(values), np.int32)
    _core.number_labels(values, numbers)
    return numbers, np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def _key_marks(keys: list[Feature]) -> Array:
    """Return each row's code in the finest key. A row without one gets a mark of its own."""
    key = max(keys, key=lambda feature: feature.size)
    return np.where(key.codes < key.size, key.codes, key.size + np.arange(len(key.codes)))


def _hashes(hashes: Array, columns: list[Array]) -> Array:
    """Mix some columns of codes into the rows' 64-bit hashes, in place."""
    for number, codes in enumerate(columns):
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        if number % 4 == 3:  # products alone would collide on long patterns
            hashes ^= hashes >> np.uint64(32)
        hashes += codes
    return hashes


def _sameness(feature: Feature) -> float:
    """Return the chance that two rows have the same code."""
    rows = np.bincount(feature.codes)
    return int(np.square(rows).sum()) / len(feature.codes) ** 2


def _repeats(features: Sequence[Feature], sameness: list[float]) -> dict[int, list[int]]:
    """Return the first of each family of equal features that vary, with the family's other members.

    Their order follows their values, so that a model does not depend on the order of the table's columns.
    """
    alike = defaultdict(list)
    for j, feature in enumerate(features):
        if sameness[j] < 1:
            alike[_digest(feature, slice(FIRST_ROWS)), sameness[j]].append(j)
    repeats: dict[int, list[int]] = {}
    for _, some in sorted(alike.items()):
        families = defaultdict(list)
        for j in some:
            families[_digest(features[j], slice(None)) if len(some) > 1 else b""].append(j)
        repeats |= {first: others for _, (first, *others) in sorted(families.items())}
    return repeats


def _digest(feature: Feature, rows: slice) -> bytes:
    """Return a hash of how a feature groups some rows, and of the groups' order if it has one that matters."""
    codes = feature.codes[rows]
    numbers = codes if feature.is_ordered and feature.size > 2 else distinct_rows(codes)[0]
    return hashlib.sha256(np.ascontiguousarray(numbers).data).digest()


def _is_key(feature: Feature, batch: Batch[None]) -> bool:
    """Return whether a feature has many categories, and the rows of each nearly always share their label."""
    if feature.size < FEWEST_KEYS:
        return False
    rows = np.flatnonzero(feature.codes < feature.size)
    codes = feature.codes[rows]
    labels = batch.labels[rows]
    repeats = len(rows) - np.count_nonzero(np.bincount(codes))
    further_labels = len(distinct_rows(codes.astype(np.int64) * batch.classes + labels)[1]) - (len(rows) - repeats)
    by_chance = min(repeats, feature.size) * (1 - np.square(np.bincount(labels) / len(rows)).sum())
    return bool(by_chance >= 10 and further_labels <= 0.05 * by_chance)
