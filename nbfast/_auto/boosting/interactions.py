"""Finds two features that matter only together. Among many, tests that are chosen one at a time would not meet them.

It gains nothing on the real tables tried, but takes an exclusive or among 150 columns from a coin to over 95%.
"""

import math

import numpy as np

from ..._util.types import Array, Codes
from .training import Training

FEWEST_FEATURES = 10  # among fewer, random tests soon try every pair
MOST_FEATURES = 2000
MOST_OUTPUTS, MOST_PRODUCTS = 4, 1 << 33
MOST_ROWS = 1 << 13
MOST_PAIRS = 8


def halves(rows: Training, feature: int, sample: Codes) -> Array:
    """Return the answers of a test that cuts a sample of the rows about in half."""
    if not rows.is_ordered[feature]:
        return np.tile([False, True], 128)  # the categories are in order of their frequency
    running = np.bincount(rows.codes[feature].take(sample), minlength=256).cumsum()
    answers: Array = np.arange(256) > np.abs(running - len(sample) / 2).argmin()
    return answers


def hidden_pairs(rows: Training, sample: Codes, slopes: Array) -> list[tuple[int, int]]:
    """Return the pairs whose halves, multiplied, follow a sample's residuals by far more than chance.

    One of each pair is idle. Tests find the others by their own effects.
    """
    features = np.argsort(~rows.is_idle, kind="stable")[:MOST_FEATURES].tolist()  # the idle ones first
    idle = min(int(rows.is_idle.sum()), len(features))
    if len(features) < FEWEST_FEATURES or not idle or not len(sample):
        return []
    step = len(sample) // MOST_ROWS + 1
    sample = sample[::step]
    slopes = slopes[::step]
    sides = np.array([halves(rows, j, sample).take(rows.codes[j].take(sample)) for j in features], np.float32)
    sides -= np.rint(sides.mean(axis=1, keepdims=True) * 8) / 8  # so that no product just repeats one of its factors
    largest_first = np.argsort(-np.abs(slopes[:, :-1]).sum(axis=0), kind="stable")
    outputs = largest_first[: min(rows.classes, MOST_OUTPUTS, max(1, MOST_PRODUCTS // (idle * sides.size)))]
    spreads = np.sqrt(np.square(sides).mean(axis=1)).clip(0.25)
    strengths = np.zeros((idle, len(features)))
    for residuals in slopes.T[outputs]:
        # Eighths and small whole numbers add up exactly, whatever order the matrix product takes.
        residuals = np.rint(residuals * (15 / max(np.abs(residuals).max(), 1e-20)))
        products = np.abs((sides[:idle] * residuals) @ sides.T) / np.outer(spreads[:idle], spreads)
        np.maximum(strengths, products / max(1, math.sqrt(np.square(residuals).sum())), out=strengths)
    by_chance = math.sqrt(2 * math.log(strengths.size * len(outputs))) + 2
    firsts, seconds = np.nonzero(np.triu(strengths > by_chance, 1))
    strongest = np.argsort(-strengths[firsts, seconds], kind="stable")[:MOST_PAIRS]
    return [(features[firsts[pair]], features[seconds[pair]]) for pair in strongest]
