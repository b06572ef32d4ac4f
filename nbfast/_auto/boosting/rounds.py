"""Fits correction tables to the errors of a naive Bayes score. This is boosting, with oblivious trees.

With p the present probabilities, a row has residuals g = weight (is the class - p) and curvatures h = weight p (1 - p).
G and H are their sums in a cell, and the *gain* is the sum of G^2 / (H + 6 / classes). Tests are chosen greedily on a
sample of the rows, which are drawn in proportion to their own class's g and weighted back. Each test is the best of a
few random features, each cut at up to 8 random places. All rows then fill the cells with a tenth of a Newton step.

Tests that are unrelated to the labels gain the sum of (g^2 / observations) / (H + 6 / classes), and choosing the best
of many raises that by less than a margin. The fit ends once the recent tables' gain is within that margin. With more
than two classes it goes on for half as long again, since the noise of all classes hides what a few still have to gain.
"""

import math
from functools import partial

import numpy as np

from ... import _core
from ..._util.progress import Progress
from ..._util.threads import map_tasks, threads_for
from ..._util.types import Array, Codes
from .interactions import halves, hidden_pairs
from .training import Training

MOST_TABLES, FEWEST_TABLES = 400, 10
TABLES_AT_ONCE = 4  # whose tests are chosen on one sample, and so can be chosen on threads
TABLES_PER_PAIR_SEARCH = 100
RATE = 0.1
SAMPLED, MOST_SAMPLED = 4000, 1 << 16
GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly from 0 to 1


def boost(rows: Training, progress: Progress) -> tuple[_core.Booster, int]:
    """Return a booster, and how many of its tables are fitted."""
    observations = float(rows.counts.sum())
    features = len(rows.codes)
    depth = int(np.clip(round(math.log2(max(observations, 1)) / 2 + 1), 1, _core.MOST_CORRECTION_DEPTH))
    # Each further class adds noise to the choice of tests, and beside a pass over many rows a large sample is cheap.
    wanted = max(SAMPLED * min(rows.classes - 1, 4), min(len(rows.labels) / 16, MOST_SAMPLED))
    sampled = min(wanted, max(observations, len(rows.labels)) / 3)
    margin = 1 + 2.5 * math.log(features) * min(sampled / observations, 1) / math.sqrt((rows.classes - 1) * 2**depth)
    booster = _core.Booster(rows, depth, MOST_TABLES, max(6, math.isqrt(features)), RATE, 6 / rows.classes)
    threads = threads_for(len(rows.labels) * (rows.classes + 2) / 2)
    done = 0
    end = MOST_TABLES
    real = 0.0
    chance = 0.0
    earliest_stop = next_search = FEWEST_TABLES
    pairs: list[tuple[int, int]] = []
    while done < end:
        sample = _sample(booster, sampled, done * GOLDEN % 1, threads)
        is_stuck = done >= earliest_stop and real <= margin * chance + 1
        if done >= next_search or is_stuck:
            pairs = hidden_pairs(rows, *sample)
            next_search = done + TABLES_PER_PAIR_SEARCH
            if pairs:
                earliest_stop = max(earliest_stop, done + FEWEST_TABLES)
            elif is_stuck:
                end = earliest_stop = min(end, done if rows.classes == 2 else done + done // 2)
        tables = range(done, min(done + TABLES_AT_ONCE, end))
        _choose_tests(booster, rows, tables, sample, pairs)
        for table in tables:
            map_tasks(partial(booster.add_up, table), range(booster.bands), threads)
            gain, luck = booster.finish(table)
            real = 0.9 * real + gain
            chance = 0.9 * chance + luck
        done = tables.stop
        progress.report(f"{done} of at most {MOST_TABLES} tables")
    return booster, done


def _sample(booster: _core.Booster, size: float, position: float, threads: int) -> tuple[Codes, Array]:
    """Return about so many rows, or fewer where a few have most of the residuals, and their slopes."""
    needs = np.array(map_tasks(booster.need, range(booster.bands), threads))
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
