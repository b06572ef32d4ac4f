"""Fits weights and class offsets to leave-one-out scores, by their log loss.

The logits are prior + offsets + weights . terms. Penalties count as much as one row, so they matter only to small data.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._util.threads import map_tasks, slices, threads_for
from .._util.types import Array, Codes, Floats

GROUP = _core.LANE_GROUP
TERMS_PER_TASK = 1 << 17
STEPS, MEMORY = 50, 10  # of L-BFGS

Penalty = Callable[[Floats], tuple[float, Floats, Floats]]  # its value, gradient and curvature


class Fit(NamedTuple):
    """The weights and offsets that were found, and their loss."""

    weights: Floats
    offsets: Floats  # from the prior
    loss: float  # with the penalties


def in_groups(rows: Array) -> Floats:
    """Lay (rows, ...) out as (groups, ..., GROUP) for the vector lanes, with zeros to fill the last group."""
    padded = np.zeros((-(-len(rows) // GROUP) * GROUP, *rows.shape[1:]))
    padded[: len(rows)] = rows
    return np.ascontiguousarray(np.moveaxis(padded.reshape(-1, GROUP, *rows.shape[1:]), 1, -1))


def sample_rows(rows: int, most: float) -> Array:
    """Return at most so many row numbers, in order. They are the same at every fit."""
    most = max(int(most), 1)
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


@dataclass(frozen=True)
class HeldOut:
    """The rows to fit on. Their terms come as (groups, units, classes, GROUP), where each unit gets one weight."""

    labels: Floats
    row_weights: Floats
    prior: Floats

    @classmethod
    def of(cls, labels: Codes, weights: Floats, prior: Floats, mean_count: float = 1) -> Self:
        """Lay out some rows' labels and weights, beside the log prior. A row stands for so many observations."""
        return cls(in_groups(labels), in_groups(weights / weights.mean() * mean_count), np.maximum(prior, -1e100))

    def fit_temperature(self, terms: Floats, start: Fit | None = None) -> Fit:
        """Fit the weight of one unit.

        The penalty t - log t is least at 1, and keeps the evidence from being ignored or reversed.
        """

        def penalty(t: Floats) -> tuple[float, Floats, Floats]:
            return float(t[0] - np.log(t[0])), 1 - 1 / t, 1 / t**2

        if start is None:  # cool enough that no probability is yet stuck at 0 or 1
            start = Fit(np.array([1 / max(1, np.ptp(terms, axis=2).mean())]), np.zeros(len(self.prior)), np.inf)
        return self.minimize(terms, start, penalty, least=1e-9)

    def fit_weights(self, terms: Floats) -> Fit:
        """Fit a weight for each unit. They are not negative, and are pulled to the best single one, or 1 if less."""
        single = self.fit_temperature(terms.sum(axis=1, keepdims=True))
        centre = np.full(terms.shape[1], min(single.weights[0], 1))

        def penalty(weights: Floats) -> tuple[float, Floats, Floats]:
            return _dot(weights - centre, weights - centre) / 2 + 1, weights - centre, np.ones(len(weights))

        return self.minimize(terms, single._replace(weights=centre), penalty, least=0)

    def minimize(self, terms: Floats, start: Fit, penalty: Penalty, least: float) -> Fit:
        """Run L-BFGS, scaled by the Hessian's diagonal. A weight that reaches `least` waits there."""
        units = terms.shape[1]
        tasks = slices(len(terms), max(1, TERMS_PER_TASK // terms[0].size))
        threads = threads_for(terms.size * 0.3 + terms.size / units * 2)

        def evaluate(point: Floats) -> tuple[float, Floats, Floats]:
            """Return the penalized loss at a point, its gradient, and its Hessian's diagonal."""
            weights = point[:units]
            offsets = point[units:]
            parameters = np.concatenate([weights, self.prior + offsets])

            def part(groups: slice) -> Floats:
                return _core.loss_sums(terms[groups], self.labels[groups], self.row_weights[groups], parameters)

            sums = np.sum(map_tasks(part, tasks, threads), axis=0)  # the gradient, the Hessian's diagonal, the loss
            value, slope, curvature = penalty(weights)
            return (
                sums[-1] + value + _dot(offsets, offsets) / 2,
                sums[: len(point)] + np.concatenate([slope, offsets]),
                np.maximum(sums[len(point) : -1], 0) + np.concatenate([curvature, np.ones(len(offsets))]),
            )

        point = np.concatenate([start.weights, start.offsets])
        floor = np.where(np.arange(len(point)) < units, least, -np.inf)
        loss, gradient, diagonal = evaluate(point)
        history: list[tuple[Floats, Floats]] = []
        for _ in range(STEPS):
            free = (point > floor) | (gradient < 0)
            direction = _direction(gradient * free, free / diagonal, [(s * free, y * free) for s, y in history])
            if -_dot(direction, gradient) < 1e-6 * loss:
                break
            for length in 0.3 ** np.arange(15):
                trial = np.maximum(point + length * direction, floor)
                result = evaluate(trial)
                if result[0] < loss + 1e-4 * min(0, _dot(gradient, trial - point)):
                    break
            else:
                break
            history = [*history[1 - MEMORY :], (trial - point, result[1] - gradient)]
            point, (loss, gradient, diagonal) = trial, result
        return Fit(point[:units], point[units:], float(loss))


def _direction(gradient: Floats, scale: Floats, history: list[tuple[Floats, Floats]]) -> Floats:
    """Return the next direction of L-BFGS, by its two loops over the recent steps and their changes of gradient."""
    pairs = [(step, change, product) for step, change in history if (product := _dot(step, change)) > 0]
    direction = -gradient
    shares = []
    for step, change, product in reversed(pairs):
        shares.append(_dot(step, direction) / product)
        direction = direction - shares[-1] * change
    direction = direction * scale
    if pairs:
        _, change, product = pairs[-1]
        direction *= product / _dot(change, scale * change)
    for (step, change, product), share in zip(pairs, reversed(shares), strict=True):
        direction += step * (share - _dot(change, direction) / product)
    return direction


def _dot(a: Floats, b: Floats) -> float:
    """Return a dot product without BLAS, whose bits depend on its threads."""
    return float(np.einsum("i,i", a, b))
