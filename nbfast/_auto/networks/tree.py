"""Chooses each column's parent for a tree-augmented model, by Chow and Liu's maximum spanning tree."""

import numpy as np

from ... import _core
from ..._statistics.calibration import sample_rows
from ..._statistics.network import Rows
from ..._util.threads import even_ranges, map_tasks, threads_for
from ..._util.types import Array, Floats

MOST_TREE_ROWS, MOST_TREE_TERMS = 50_000, 1 << 32  # on which the tree is chosen


def tree_parents(rows: Rows, columns: Array) -> Array:
    """Return every column's parent, or -1, in the tree over the given columns that is rooted at the first.

    A link's strength is the class-conditional mutual information.
    """
    count = len(columns)
    chosen = sample_rows(len(rows.labels), min(MOST_TREE_ROWS, MOST_TREE_TERMS / count**2))
    chosen = np.random.default_rng(0).permutation(chosen)  # rows sorted by label would queue for the same counts
    codes = np.array([rows.columns[column][chosen] for column in columns], np.int32)
    given = codes, rows.sizes[columns], rows.labels[chosen], rows.weights[chosen], rows.classes
    work = count**2 * len(chosen) // 2 + int(rows.sizes[columns].sum()) ** 2 * rows.classes
    spans = even_ranges(count, 4 + work // (1 << 26))[::-1]  # the longest first
    parts = map_tasks(lambda span: _core.pair_information(*given, *span), spans, threads_for(work))
    links = np.concatenate(parts[::-1])
    nearest = _spanning_tree(links + links.T)
    children = np.arange(1, count)
    parents = np.full(len(rows.sizes), -1)
    parents[columns[children]] = columns[nearest[children]]
    return parents


def _spanning_tree(links: Floats) -> Array:
    """Return each node's neighbour on its way to node 0 in the maximum spanning tree, by Prim's algorithm."""
    outside = np.arange(len(links)) > 0
    strongest = links[0].copy()
    nearest = np.zeros(len(links), int)
    while outside.any():
        joining = int(np.where(outside, strongest, -np.inf).argmax())
        outside[joining] = False
        stronger = outside & (links[joining] > strongest)
        strongest[stronger] = links[joining, stronger]
        nearest[stronger] = joining
    return nearest
