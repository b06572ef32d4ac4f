"""Finds the few weighted sums of a table's numbers that best tell the classes apart, by Fisher's linear discriminants.

A test reads one feature, so it would take many tables to follow a ratio or a slope. Tests read these sums too. Each
number enters as the normal score of its rank, so that neither its scale nor its outliers matter. The sums gain
2% in the log loss, and up to a quarter where classes differ in a ratio.
"""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from ... import _core
from ..._plan.discriminants import Discriminants
from ..._util.types import Array, Codes, Floats
from ..features import Feature, binned
from ..observations import Observations

MOST_FEATURES, OBSERVATIONS_PER_FEATURE = 100, 20
MOST_ROWS = 20_000
LEAST_STRENGTH = 5  # times what chance gives, since the judges' rows helped to fit the sums. Split by time, it gains 1%
SCORE_UNITS, WEIGHT_UNITS = 32, 1 << 12  # whole numbers add up exactly, in any order and on any threads


@cache
def _normal_scores() -> Array:
    """Return the normal score of each thousandth of the ranks, in whole units."""
    return np.rint([SCORE_UNITS * NormalDist().inv_cdf((rank + 0.5) / 1000) for rank in range(1000)]).astype(np.int32)


def find_discriminants(
    features: list[Feature], seen: Observations, gains: Floats
) -> tuple[Discriminants, list[Feature]]:
    """Return the discriminants of the merged rows, and those as features. Of many numbers, the most gainful count."""
    numbers = [j for j in seen.useful if features[j].is_ordered and features[j].text_terms is None]
    observations = min(seen.counts.sum(), MOST_ROWS)
    most = min(MOST_FEATURES, int(observations / OBSERVATIONS_PER_FEATURE))
    chosen = np.array(sorted(numbers, key=lambda j: -gains[j])[:most], np.int32)
    if len(chosen) < 2:
        return Discriminants.none(), []
    rows = seen.evenly_by_weight(min(MOST_ROWS, 4 * len(seen.labels)))
    scores = np.array([_scores_of(features[j], rows) for j in chosen])  # (features, 256)
    sample = np.array([own.take(features[j].codes.take(rows)) for j, own in zip(chosen, scores, strict=True)], float)
    directions = _directions(sample, seen.labels[rows], observations)
    if not directions.size:
        return Discriminants.none(), []

    terms = (scores[:, :, None] * directions[:, None, :]).astype(np.int32)  # (features, 256, discriminants)
    sums = np.zeros((len(seen.labels), terms.shape[2]), np.int32)
    for j, own in zip(chosen, terms, strict=True):
        sums += own.take(features[j].codes, axis=0)
    derived = [binned(own) for own in sums.T]
    edges = tuple(feature.edges for feature in derived if feature.edges is not None)
    return Discriminants(chosen, terms, edges), derived


def _scores_of(feature: Feature, rows: Array) -> Array:
    """Return the normal score of each of 256 codes among some rows, and 0 for the missing one."""
    counts = np.bincount(feature.codes.take(rows), minlength=256)[: feature.size]
    ranks = (counts.cumsum() - counts / 2) * (999.9 / max(1, counts.sum()))
    return np.pad(_normal_scores()[ranks.astype(int)], (0, 256 - feature.size))


def _directions(sample: Floats, labels: Array, observations: float) -> Array:
    """Return the strong discriminants of (features, rows) as whole weights, (features, discriminants)."""
    features, rows = sample.shape
    counts = np.bincount(labels)
    means = np.array([np.bincount(labels, own) for own in sample])[:, counts > 0] / counts[counts > 0]
    mean = sample.mean(axis=1)
    shares = counts[counts > 0] / rows
    spread = (means - mean[:, None]) * np.sqrt(shares)
    within = sample @ sample.T / rows - np.outer(mean, mean) - spread @ spread.T
    within += np.diag(within.diagonal() * (3 * features / observations) + 1e-3 * SCORE_UNITS**2)
    whitening = np.linalg.inv(np.linalg.cholesky(within))
    turns, strengths, _ = np.linalg.svd(whitening @ spread, full_matrices=False)
    by_chance = (math.sqrt(features) + math.sqrt(len(shares) - 1)) ** 2 / observations
    directions = (whitening.T @ turns[:, strengths**2 > LEAST_STRENGTH * by_chance])[:, : _core.DISCRIMINANT_LIMIT]
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=0)[None], axis=0)
    weights: Array = np.rint(directions / largest * WEIGHT_UNITS).astype(np.int32)
    return weights


def stand_ins_for(missing: Codes, discriminants: Discriminants, features: list[Feature], seen: Observations) -> Floats:
    """Return the factors by which the other terms of each discriminant best estimate that of each missing feature."""
    summed = discriminants.features.tolist()
    factors = np.zeros((len(missing), len(summed), len(discriminants)))
    rows = seen.evenly_by_weight(OBSERVATIONS_PER_FEATURE * MOST_FEATURES)
    terms = np.array([own[features[j].codes[rows]] for j, own in zip(summed, discriminants.terms, strict=True)], float)
    for discriminant in range(len(discriminants)):
        products = terms[:, :, discriminant] @ terms[:, :, discriminant].T
        precision = np.linalg.inv(products + np.diag(0.01 * products.diagonal() + 1))
        slopes = np.eye(len(summed)) - precision / precision.diagonal()[:, None]  # of each term on the others
        for own, feature in zip(factors, missing.tolist(), strict=True):
            own[:, discriminant] = slopes[summed.index(feature)] if feature in summed else 0
    return np.rint(factors * WEIGHT_UNITS) / WEIGHT_UNITS
