"""Deals the observations into folds, so that what some rows suggest can be checked on others."""

import numpy as np

from ... import _core
from ..._util.types import Array, Floats
from ..observations import Observations, distinct_rows

FOLDS = 2 * _core.JUDGE_COUNT  # two to a judge. A training row's rates come from all the folds but its own


def in_folds(seen: Observations) -> tuple[Observations, Array]:
    """Return the merged rows in the order of their folds, without any class weights, and the folds' bounds.

    A row that stands for several observations is split, as if those were dealt one by one.
    """
    random = np.random.default_rng(0)
    shares = np.zeros((FOLDS, len(seen.labels)), np.float32)  # of each row, that each fold gets
    shares[_folds_of_groups(seen, random), np.arange(len(seen.labels))] = 1
    counted = np.flatnonzero(seen.counts >= 2)
    counts = seen.counts[counted].astype(np.int64)
    shares[:, counted] = random.multinomial(counts, np.full(FOLDS, 1 / FOLDS)).T / counts
    folds, rows = np.nonzero(shares)
    parts = shares[folds, rows]
    dealt = seen._replace(
        rows=rows if isinstance(seen.rows, slice) else seen.rows[rows],
        labels=seen.labels[rows],
        weights=_without_class_weights(seen)[rows] * parts,
        counts=seen.counts[rows] * parts,
    )
    return dealt, np.searchsorted(folds, np.arange(FOLDS + 1)).astype(np.int64)


def judges_of(bounds: Array) -> Array:
    """Return the judge that each row belongs to."""
    return np.repeat(np.arange(FOLDS, dtype=np.uint8) % _core.JUDGE_COUNT, np.diff(bounds))


def _folds_of_groups(seen: Observations, random: np.random.Generator) -> Array:
    """Return a fold for each merged row. A group's rows stay together, and every class is spread evenly."""
    groups, firsts = distinct_rows(seen.groups[seen.rows])
    order = random.permutation(len(firsts))
    order = order[seen.labels[firsts[order]].astype(np.min_scalar_type(seen.classes)).argsort(kind="stable")]
    folds = np.empty(len(firsts), np.uint8)
    folds[order] = np.arange(len(firsts)) % FOLDS
    return folds.take(groups)


def _without_class_weights(seen: Observations) -> Floats:
    """Scale each class's weights to add up to its observations. The model's prior puts the class weights back."""
    observations, weights = (np.bincount(seen.labels, own) for own in (seen.counts, seen.weights))
    scaled: Floats = seen.weights * (observations / np.maximum(weights, 1e-300)).take(seen.labels)
    return scaled
