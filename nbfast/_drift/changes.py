"""How far a column has moved, and whether chance can explain that.

Every size is a share of the rows, from 0 to 1, so one threshold and one bound serve them all.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from .._util.types import Array, Floats

LARGE = 0.1
FALSE_ALARMS = 0.001  # the chance that a report on unchanged data names some column
COMMON_SHARE = 0.01  # rarer categories are compared as one
FARTHEST = 4.0  # deviations. Beyond it a number counts no further, so that a few outliers are no drift
MOST_ROWS = 5000  # enough to tell a large change from none
RUNS = 100

# `noise` is 1/n + 1/m for the rows of both sides. NaN stands for what a model cannot say.
CHANGE = np.dtype([("name", object), ("before", float), ("now", float), ("size", float), ("noise", float)])


def changes(name: ArrayLike, before: ArrayLike, now: ArrayLike, size: ArrayLike, noise: ArrayLike) -> Array:
    """Return the record of one figure, for one column or for each of several."""
    records = np.empty(np.shape(now), CHANGE)
    for field, values in zip(CHANGE.names or (), (name, before, now, size, noise), strict=True):
        records[field] = values
    return records


def no_change(shape: tuple[int, ...] = ()) -> Array:
    """Return the record of a figure that does not apply."""
    return changes("", np.nan, np.full(shape, np.nan), np.nan, np.nan)


def noise_of(rows_before: ArrayLike, rows_now: ArrayLike) -> Floats:
    """Return how unsure the difference of two shares is."""
    return np.asarray(np.divide(1.0, rows_before) + np.divide(1.0, rows_now))


def share_change(name: str, before: ArrayLike, now: ArrayLike, noise: ArrayLike) -> Array:
    """Return the change in a share."""
    return changes(name, before, now, np.abs(np.subtract(now, before)), noise)


def unseen_change(expected: float, now: float, noise: ArrayLike) -> Array:
    """Return the change in the share of new values. Fewer than expected are no harm."""
    return changes("unseen", expected, now, np.maximum(now - expected, 0), noise)


def expected_unseen(counts: Floats) -> float:
    """Return the share of new values to expect. It is that of the values which came once, as Good and Turing found."""
    return float(counts[counts < 1.5].sum() / counts.sum())


def category_changes(before: Floats, now: Array, unseen: float, names: Array | range) -> tuple[Array, Array]:
    """Return the changes in the unseen share and in the shares of the categories, given the rows of each."""
    rows = now.sum() + unseen
    noise = noise_of(before.sum(), rows)
    common = np.flatnonzero(before > COMMON_SHARE * before.sum())
    then = np.append(before[common], before.sum() - before[common].sum()) / before.sum()
    since = np.append(now[common], rows - now[common].sum()) / rows
    moves = np.abs(since - then)
    by_chance = np.minimum(np.sqrt(2 / math.pi * np.abs(then * (1 - then)) * noise), 2 * then)
    most = int(moves.argmax())
    name = f"= {names[common[most]]}" if most < len(common) else "rare or unseen"
    shift = changes(name, then[most], since[most], np.maximum((moves - by_chance).sum() / 2, 0), noise)
    return unseen_change(expected_unseen(before), unseen / rows, noise), shift


def bin_change(before: Floats, now: Array, edges: Floats) -> Array:
    """Return the largest change in the share of numbers above an edge, given the rows of each bin."""
    if not len(edges):
        return no_change()
    then, since = (1 - rows.cumsum()[:-1] / rows.sum() for rows in (before, now))
    most = np.abs(since - then).argmax()
    return share_change(f"above {edges[most]:.4g}", then[most], since[most], noise_of(before.sum(), now.sum()))


def number_changes(
    means: Floats, deviations: Floats, rows_before: float, columns: Array, values: Floats, copies: Floats
) -> Array:
    """Return the change in each column's mean or spread, given cells without gaps that stand for so many copies.

    Its size is the share by which two normal curves differ when they lie that many deviations apart.
    """
    rows = np.bincount(columns, copies, len(means))

    def mean_of(terms: Floats) -> Floats:
        """Average by column."""
        return np.bincount(columns, terms * copies, len(means)) / rows

    distances = values - means[columns]
    units = np.maximum(deviations, np.where(deviations > 0, 1e-12, 1e-6) * np.abs(means) + 1e-300)  # for rounding
    clipped = (distances / units[columns]).clip(-FARTHEST, FARTHEST)
    centre = mean_of(clipped)
    widening = (np.sqrt(np.abs(mean_of(clipped**2) - centre**2)) - 1) / 2  # narrowing looks like rare outliers
    has_widened = widening > np.abs(centre)
    moved = mean_of(distances)
    return changes(
        np.where(has_widened, "deviation", "mean"),
        np.where(has_widened, deviations, means),
        np.where(has_widened, np.sqrt(np.abs(mean_of(distances**2) - moved**2)), means + moved),
        list(map(math.erf, (np.maximum(widening, np.abs(centre)) / math.sqrt(8)).tolist())),
        noise_of(rows_before, rows),
    )


def excesses(records: Array) -> Floats:
    """Return each change over the least that is both large and beyond chance, by Hoeffding's bound. Unknown is -1."""
    by_chance = np.sqrt(math.log(2 * max(1, records.size) / FALSE_ALARMS) / 2 * records["noise"])
    ratios: Floats = np.nan_to_num(records["size"] / np.maximum(LARGE, by_chance), nan=-1)
    return ratios


def sample(rows: int) -> list[range]:
    """Return all of a few rows, or else runs of them from all over."""
    if rows <= MOST_ROWS:
        return [range(rows)]
    length = MOST_ROWS // RUNS
    return [range(start, start + length) for start in np.linspace(0, rows - length, RUNS).astype(int).tolist()]


def sampled(values: Array) -> Array:
    """Return the values of the rows in the sample."""
    return values if len(values) <= MOST_ROWS else values.take(_sampled_rows(len(values)))


@lru_cache(maxsize=1)
def _sampled_rows(rows: int) -> Array:
    """Return the rows in the sample, which each column of a table asks for."""
    return np.concatenate([np.arange(run.start, run.stop) for run in sample(rows)])
