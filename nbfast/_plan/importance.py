"""How far a feature's distribution in each class lies from its distribution over all of them.

The measure is the squared Hellinger distance: it has a closed form for every family here, and it stays below 1
however small a variance or a probability is. Arrays are (classes, features), and `shares` are the classes'.
"""

import numpy as np

from .._util.types import Array, Floats


def of_outcomes(shares: Floats, probabilities: Floats) -> Floats:
    """Return each outcome's part of the distance. A feature's distance is the sum over its outcomes."""
    overall = _mean(shares, probabilities)
    gaps = np.sqrt(probabilities) - np.sqrt(overall)
    return _mean(shares, gaps * gaps / 2)


def of_sparse_outcomes(shares: Floats, usual: Floats, cells: tuple[Array, Array, Floats], outcomes: int) -> Floats:
    """Return what `of_outcomes` does, where each class has one `usual` probability for most outcomes.

    `cells` has the outcome, the class and the probability of the exceptions.
    """
    columns, labels, probabilities = cells
    overall = shares @ usual + np.bincount(columns, shares[labels] * (probabilities - usual[labels]), outcomes)
    roots = np.sqrt(np.maximum(overall, 0))
    usual_roots = np.sqrt(usual)
    centre = shares @ usual_roots
    if_all_usual = shares @ (usual_roots - centre) ** 2 + (centre - roots) ** 2
    changes = (np.sqrt(probabilities) - roots[columns]) ** 2 - (usual_roots[labels] - roots[columns]) ** 2
    distances: Floats = (if_all_usual + np.bincount(columns, shares[labels] * changes, outcomes)) / 2
    return distances


def of_gaussians(shares: Floats, means: Floats, variances: Floats) -> Floats:
    """Return the distance of each feature with a normal distribution in each class."""
    gaps = means - means[shares.argmax()]  # keeps a constant column exact
    gaps = (gaps - _mean(shares, gaps)) ** 2
    gaps[shares == 0] = 0
    overall = _mean(shares, variances + gaps)
    ratios, gaps = (part / np.where(overall > 0, overall, 1) for part in (variances, gaps))
    overlaps = np.sqrt(2 * np.sqrt(ratios) / (ratios + 1)) * np.exp(-gaps / (4 * (ratios + 1)))
    return np.where(overall > 0, _mean(shares, 1 - overlaps), 0)


def of_poissons(shares: Floats, rates: Floats) -> Floats:
    """Return the distance of each feature with a Poisson distribution in each class."""
    return _mean(shares, -np.expm1(-((np.sqrt(rates) - np.sqrt(_mean(shares, rates))) ** 2) / 2))


def normalized(distances: Floats) -> Floats:
    """Scale distances to sum to 1. Return zeros if no feature tells the classes apart by more than rounding."""
    return np.maximum(distances, 0) / distances.sum() if distances.size and distances.max() > 1e-14 else 0 * distances


def _mean(shares: Floats, values: Floats) -> Floats:
    """Return the mean over the classes, weighted by their shares."""
    mean: Floats = np.einsum("c,cf->f", shares, values)
    return mean
