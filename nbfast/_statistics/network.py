"""Look-up tables in which a column may depend on a second one, their counts and their probabilities.

A *term* is the table of one column, its child, given the code of another, its parent. A *line* is the part of that
table for one code of the parent, and a *slot* is one code of the child in one line. Slots have one number per class.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._util.cached import cached_property
from .._util.numbers import starts_of
from .._util.threads import even_ranges, map_tasks, run_tasks, slices, threads_for
from .._util.types import Array, Codes, Floats

GROUP = _core.LANE_GROUP  # held-out rows are laid out in groups of so many, for the vector lanes
ALPHA = 1.0  # added to the count of each value in each class
BACK_OFF = 5.0  # rows' worth of P(value | class) in P(value | parent, class)
CODES_AT_ONCE, TERMS_PER_STEP = 1 << 19, 1 << 25


@dataclass(frozen=True)
class Rows:
    """Encoded training rows. A column's code for a missing value is its size."""

    columns: list[Array]
    sizes: Codes
    labels: Codes
    weights: Floats  # as evidence, in the counts
    classes: int

    def codes(self, rows: slice) -> Codes:
        """Return some rows' codes, (columns + 1, rows), ending in the zeros that stand for no parent."""
        return np.array([*(column[rows] for column in self.columns), np.zeros_like(self.labels[rows])], np.int32)


@dataclass(frozen=True)
class Network:
    """Which columns have terms, and the parent of each. A term has a last line and a last slot for missing values."""

    sizes: Codes
    children: Array
    parents: Array  # -1 for none
    groups: int = 0  # the last groups x groups terms are averaged, a group for each parent

    @classmethod
    def naive(cls, sizes: Codes, children: Array | None = None) -> Self:
        """Return the network in which the given columns, or all, depend on nothing."""
        children = np.arange(len(sizes)) if children is None else children
        return cls(sizes, children, np.full(len(children), -1))

    @classmethod
    def averaged(cls, sizes: Codes, paired: Array) -> Self:
        """Return the network with a group for each paired column, in which it is the parent of the others."""
        members = np.array([np.roll(paired, -first) for first in range(len(paired))])
        parents = np.where(np.arange(len(paired)) == 0, -1, members[:, :1])
        return cls(sizes, members.ravel(), parents.ravel(), len(paired))

    @property
    def layout(self) -> _core.TermLayout:
        """The network in the form that the compiled loops read."""
        return _core.TermLayout(self.sizes, self.children, self.parents, self.groups)

    @property
    def shared(self) -> int:
        """The number of terms that are outside the averaged groups."""
        return len(self.children) - self.groups**2

    @property
    def heads(self) -> Array:
        """The column that is the parent in each averaged group."""
        return self.children[self.shared :: self.groups]

    @property
    def heights(self) -> Array:
        """The lines of each term: its parent's codes, the missing one included."""
        heights: Array = np.pad(self.sizes, (0, 1)).astype(np.int64)[self.parents] + 1
        return heights

    @property
    def lengths(self) -> Array:
        """The slots of each term."""
        lengths: Array = self.heights * (self.sizes[self.children] + 1)
        return lengths

    def links(self) -> dict[int, int]:
        """Return the parent of each column that has one, outside the averaged groups."""
        pairs = zip(self.children[: self.shared].tolist(), self.parents[: self.shared].tolist(), strict=True)
        return {child: parent for child, parent in pairs if parent >= 0}

    def count(self, rows: Rows) -> Floats:
        """Return the weight in each slot, (slots, classes). Threads take different terms, so sums stay in order."""
        layout = self.layout
        terms = len(self.children)
        counts = np.zeros((layout.slots, rows.classes))
        threads = threads_for(terms * len(rows.labels))
        step = max(256, min(CODES_AT_ONCE // len(self.sizes), TERMS_PER_STEP // terms))

        def task(codes: Codes, at: slice, span: tuple[int, int]) -> Iterator[None]:
            """Count some rows for a span of the terms."""
            layout.count_into(counts, codes, rows.labels[at], rows.weights[at], *span)
            yield

        for at in slices(len(rows.labels), step):
            codes = rows.codes(at)
            run_tasks([task(codes, at, span) for span in even_ranges(terms, threads)], threads)
        return counts


class Estimate(NamedTuple):
    """A network's log-probabilities, and the totals behind them."""

    logs: Floats  # (slots, classes), and 0 where the child is missing
    totals: Floats  # of the counts in each slot's line, without the missing child
    is_empty: Array  # no row at all has the slot's code


@dataclass(frozen=True)
class Marginals:
    """Each column's counts by class, laid out as the naive network's."""

    sizes: Codes
    counts: Floats

    @cached_property
    def starts(self) -> Array:
        """Where each column's codes begin."""
        return starts_of(self.sizes + 1)

    @cached_property
    def present(self) -> Floats:
        """The counts, with 0 for the missing codes."""
        present = self.counts.copy()
        present[self.starts + self.sizes] = 0
        return present

    @cached_property
    def totals(self) -> Floats:
        """The weight of the rows that have a value, (columns, classes)."""
        return np.add.reduceat(self.present, self.starts)

    @cached_property
    def probabilities(self) -> Floats:
        """The smoothed P(value | class), (codes of all columns, classes)."""
        totals: Floats = np.repeat(self.totals + ALPHA * self.sizes[:, None], self.sizes + 1, axis=0)
        return (self.present + ALPHA) / totals

    def without_own(self, codes: Codes, labels: Codes, weights: Floats) -> Floats:
        """Return P(value | the row's own class) as it would be without that row, (columns, rows)."""
        counts = self.present[self.starts[:, None] + codes[:-1], labels]
        totals = (self.totals[:, labels] - weights).clip(0) + ALPHA * self.sizes[:, None]
        return np.ascontiguousarray(((counts - weights).clip(0) + ALPHA) / totals)

    def estimate(self, network: Network, counts: Floats) -> Estimate:
        """Turn a network's counts into log-probabilities.

        Each line is smoothed towards the child's marginal, and equals it where the parent is missing.
        """
        children = np.repeat(network.children, network.heights)  # of each line
        widths = self.sizes[children] + 1
        ends = widths.cumsum()
        counts = counts.copy()
        counts[ends - 1] = 0
        no_parent = np.zeros(len(children), bool)
        no_parent[network.heights.cumsum() - 1] = True
        counts[np.repeat(no_parent, widths)] = 0
        totals = np.repeat(np.add.reduceat(counts, ends - widths), widths, axis=0)
        codes = np.arange(ends[-1]) + np.repeat(self.starts[children] - ends + widths, widths)  # of each slot
        logs = self.probabilities[codes]
        logs *= BACK_OFF
        logs += counts
        logs /= np.add(totals, BACK_OFF, out=counts)
        np.log(logs, out=logs)
        logs[ends - 1] = 0
        return Estimate(logs, totals, self.counts.sum(axis=1)[codes] == 0)

    def held_out(self, network: Network, counts: Floats, sample: Rows) -> Floats:
        """Leave-one-out log-probabilities, (row groups, units, classes, GROUP).

        Each term is a unit, but an averaged network is one unit in all.
        """
        layout = network.layout
        groups = network.groups
        logs, totals, _ = self.estimate(network, counts)
        ends = network.shared + groups * np.arange(groups + 1) if groups else np.arange(network.shared) + 1
        terms = np.zeros((-(-len(sample.labels) // GROUP), 1 if groups else len(ends), sample.classes, GROUP))

        def fill(blocks: slice) -> None:
            """Work out the terms of some groups of rows."""
            at = slice(blocks.start * GROUP, blocks.stop * GROUP)
            codes = sample.codes(at)
            labels = sample.labels[at]
            weights = sample.weights[at]
            out = np.zeros((blocks.stop - blocks.start, len(ends), sample.classes, GROUP)) if groups else terms[blocks]
            own = self.without_own(codes, labels, weights)
            layout.held_out(out, codes, labels, weights, own, logs, counts, totals, BACK_OFF, ends.astype(np.int32))
            if groups:
                absent = codes[network.heads] == self.sizes[network.heads, None]  # (groups, rows)
                absent = np.pad(absent, [(0, 0), (0, len(out) * GROUP - len(labels))])
                absent = absent.reshape(groups, -1, 1, GROUP).swapaxes(0, 1)  # (row groups, groups, 1, GROUP)
                terms[blocks, 0] = out[:, 0] + _log_sum(out[:, 1:], absent)
            terms[blocks] -= terms[blocks].mean(axis=2, keepdims=True)

        per_block = GROUP * len(network.children) * (sample.classes + 8)
        tasks = slices(len(terms), max(32, min(256, TERMS_PER_STEP // per_block)))
        map_tasks(fill, tasks, threads_for(len(terms) * per_block / 2))
        return terms


def _log_sum(scores: Floats, absent: Array) -> Floats:
    """Return the log of the summed probability of the groups that are present. With none, all groups count."""
    scores = np.where(absent & ~absent.all(axis=1, keepdims=True), -np.inf, scores)
    best = scores.max(axis=1)
    total: Floats = best + np.log(np.exp(scores - best[:, None]).sum(axis=1))
    return total
