"""Fits correction tables to the errors of a naive Bayes score. This is boosting, with oblivious trees.

With p the present probabilities, a row has residuals g = weight (is the class - p) and curvatures h = weight p (1 - p).
G and H are their sums in a cell, and the *gain* is the sum of G^2 / (H + 6 / classes). Tests are chosen greedily on a
sample of the rows, which are drawn in proportion to their own class's g and weighted back. Each test is the best of a
few random features, each cut at up to 8 random places. All rows then fill the cells with a tenth of a Newton step.

Tests that follow noise gain something too. So each table has a *judge*, a quarter of the rows that had no say in its
tests. With J their part of G, the *judged* gain is 16/3 times the sum of (G - J) J / (H + 6 / classes), which is the
gain if the judge agrees with the others, and about 0 if the tests follow noise. The *peak* is the number of tables at
which the running total of that, less some charges, is highest. The judge helped to fill the earlier tables, so its
verdict comes early, and the fit goes on past the peak.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ... import _core
from ..._util.progress import Progress
from ..._util.threads import map_tasks, threads_for
from ..._util.types import Array, Codes, Floats
from .interactions import halves, hidden_pairs
from .training import Training

MOST_TABLES, FEWEST_TABLES = 400, 16
RATE = 0.1
NOISE_CHARGE = 0.1  # on the gain, for the noise that a step adds. Without it, wide noise often peaks by chance
NEED_CHARGE = 0.01  # on what is left to explain. It saves a tenth of the time, and gains 2% on tables split by time
PAST_THE_PEAK = 4  # It gains 0.5% over 3, for a tenth more time
FIRST_PAIR_SEARCH, TABLES_PER_PAIR_SEARCH = 12, 100
SAMPLED, MOST_SAMPLED = 4000, 1 << 16  # It gains 0.4% over 3,000
GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly from 0 to 1


class Boosted(NamedTuple):
    """The tables that are worth keeping."""

    tests: Array  # (tables, tests), as the booster has them
    cells: Array
    cell_weights: Floats
    credits: Floats  # (tables, tests), the judged gain that each test added
    peak: int


def boost(
    rows: Training,
    progress: Progress,
    most: int = MOST_TABLES,
    rate: float = RATE,
    deepest: int = _core.MOST_CORRECTION_DEPTH,
) -> Boosted:
    """Fit up to so many tables, with up to so many tests. The rows' state changes in place."""
    observations = float(rows.counts.sum())
    depth = int(np.clip(round(math.log2(max(observations, 1)) / 2 + 1), 1, deepest))
    wanted = np.clip(len(rows.labels) / 16, SAMPLED, MOST_SAMPLED)  # beside a pass over many rows, a large one is cheap
    sampled = min(wanted, max(observations, len(rows.labels)) * 2 / 3)
    booster = _core.Booster(rows, depth, most, max(6, math.isqrt(len(rows.codes))), rate, 6 / rows.classes)
    threads = threads_for(len(rows.labels) * (rows.classes + 2) / 2)
    done = peak = 0
    worth = best_worth = 0.0
    earliest_stop = FEWEST_TABLES
    next_search = FIRST_PAIR_SEARCH
    pairs: list[tuple[int, int]] = []
    while done < most:
        needs = np.array(map_tasks(booster.need, range(booster.bands), threads))
        if done >= FEWEST_TABLES and needs.sum() < 1:  # less than one observation is left to explain
            break
        sample = _sample(booster, needs, sampled, done * GOLDEN % 1, threads)
        is_past_peak = done >= max(earliest_stop, PAST_THE_PEAK * peak)
        if done >= next_search or is_past_peak:
            pairs = hidden_pairs(rows, *sample)
            next_search = done + TABLES_PER_PAIR_SEARCH
            if pairs:
                earliest_stop = done + FEWEST_TABLES
            elif is_past_peak:
                break
        # One sample serves a round, so threads can choose its tests. The first tables change the residuals the most.
        tables = range(done, min(most, done + _core.JUDGE_COUNT * (1 if done < FEWEST_TABLES else 2)))
        _choose_tests(booster, rows, tables, sample, pairs)
        for table in tables:
            map_tasks(partial(booster.add_up, table), range(booster.bands), threads)
            gain, judged = booster.finish(table)
            worth += judged - NOISE_CHARGE * gain - NEED_CHARGE * needs.sum()
        done = tables.stop
        if worth > best_worth:
            best_worth = worth
            peak = done
        progress.report(f"{done} of at most {most} tables")
    kept = slice(min(done, PAST_THE_PEAK * peak))
    cells = booster.cells[kept].copy()  # so that a model does not hold the room for the others
    return Boosted(booster.tests[kept], cells, booster.cell_weights[kept], booster.credits[kept], peak)


def _sample(booster: _core.Booster, needs: Floats, size: float, position: float, threads: int) -> tuple[Codes, Array]:
    """Return about so many rows, or fewer where a few have most of the residuals, and their slopes."""
    per_residual = size / max(needs.sum(), 1e-20)

    def draw(band: int) -> tuple[Codes, Array]:
        """Sample one band of the rows."""
        return booster.sample(band, per_residual, (position + band * GOLDEN) % 1, int(needs[band] * per_residual) + 2)

    rows, slopes = zip(*map_tasks(draw, range(booster.bands), threads), strict=True)
    return np.concatenate(rows), np.concatenate(slopes)


def _choose_tests(
    booster: _core.Booster, rows: Training, tables: range, sample: tuple[Codes, Array], pairs: list[tuple[int, int]]
) -> None:
    """Choose the tests of a few tables. Every other one begins with a feature of one of the pairs, cut in half."""

    def choose(table: int) -> None:
        """Choose one table's tests."""
        pair = pairs[table // 4 % len(pairs)] if pairs and table % 2 else None
        if pair is not None:
            first = pair[table // 2 % 2]
            booster.tests[table, 0] = first, 0, -1, halves(rows, first, sample[0])
        booster.choose(table, *sample, pair)

    map_tasks(choose, tables, threads_for(len(tables) * (sample[1].size * 10 + 10_000)))
