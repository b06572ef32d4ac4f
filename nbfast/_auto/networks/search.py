"""Builds a naive, tree or averaged network within its budget, and fits its weights by leave-one-out log loss."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._columns.categorical import check_cells
from ..._statistics.batch import Batch
from ..._statistics.calibration import Fit, HeldOut, sample_rows
from ..._statistics.network import Marginals, Network, Rows
from ..._util.numbers import log, n_log_n, shares
from ..._util.types import Array, Floats, Key
from ..coding import Coded, columns_of, features_of
from ..features import Feature
from ..observations import Observations, observations
from .binning import coarser, with_future
from .tree import tree_parents
from .tuned_network import TunedNetwork

MOST_PAIR_CELLS = 1 << 24  # 134 MB a table
MOST_COLUMNS = {"tree": 1000, "averaged": 100}  # a tree compares all pairs, and averaging reads them
MOST_COMPARED_CELLS = 1 << 30  # of all the pairs that a tree compares
# The rows on which the weights are fitted.
ROWS_PER_WEIGHT, FEWEST_HELD_OUT, MOST_HELD_OUT_TERMS = 500, 10_000, 1 << 25


class Choice(NamedTuple):
    """A network that was built and fitted on one way to bin the table."""

    features: list[Feature]
    rows: Rows
    marginals: Floats
    network: Network
    counts: Floats
    fit: Fit


class PastBudgetError(ValueError):
    """The structure would take too much time or memory."""


def fit_network(keys: tuple[Key, ...], coded: list[Coded], batch: Batch[None], structure: str) -> TunedNetwork:
    """Fit a structure to a coded table, with the bins of the MDL rule or else those of equal frequency."""
    fine = features_of(coded, len(batch.labels))
    seen = observations(fine, batch)
    evidence = _as_evidence(seen)
    ways = [coarser(feature.of_rows(seen.rows), seen, evidence) for feature in fine]
    best = _fitted([with_future(way[0]) for way in ways], seen, evidence, structure)
    coarse = sum(len(way) > 1 and way[0].size <= 2 for way in ways)
    if coarse and 4 * coarse >= len(ways):  # the rule finds few cuts
        with suppress(PastBudgetError):
            other = _fitted([with_future(way[-1]) for way in ways], seen, evidence, structure)
            best = other if other.fit.loss < 0.99 * best.fit.loss - 2 else best  # by more than luck

    if extra := [j for j in seen.keys if j not in best.network.children]:
        best = _with_keys(best, Network.naive(best.rows.sizes, np.array(extra)))
    return TunedNetwork(
        weights=batch.class_weights(),
        coded=columns_of(keys, coded, best.features),
        marginal_counts=best.marginals,
        structure=structure,
        network=best.network,
        counts=best.counts,
        term_weights=best.fit.weights,
        offsets=best.fit.offsets,
        skips_empty_bins=True,
    )


def _with_keys(choice: Choice, keys: Network) -> Choice:
    """Put the terms of some keys before those of a fitted network, whose weights they would have taken over."""
    network = choice.network
    fit = choice.fit
    children = np.append(keys.children, network.children)
    parents = np.append(keys.parents, network.parents)
    return choice._replace(
        network=replace(network, children=children, parents=parents),
        counts=np.vstack([keys.count(choice.rows), choice.counts]),
        fit=fit if network.groups else fit._replace(weights=np.append(np.ones(len(keys.children)), fit.weights)),
    )


def _as_evidence(seen: Observations) -> Floats:
    """Scale the weights so that a class weighs its effective number of observations."""
    totals, squares = (np.bincount(seen.labels, part) for part in (seen.weights, seen.weights * seen.units))
    scaled: Floats = seen.weights * totals[seen.labels] / squares[seen.labels]
    return scaled


def _fitted(features: list[Feature], seen: Observations, evidence: Floats, structure: str) -> Choice:
    """Build the structure on some features of the merged rows, and fit its weights."""
    sizes = np.array([feature.size for feature in features], np.int32)
    rows = Rows([feature.codes for feature in features], sizes, seen.labels, evidence, seen.classes)
    check_cells(int(sizes.sum()), rows.classes, "The columns have")
    marginals = Marginals(sizes, Network.naive(sizes).count(rows))
    used = np.array([j for j in sorted(seen.useful) if sizes[j] > 1] or [0])
    if structure == "naive":
        network = Network.naive(sizes, used)
    else:
        _check_budget(structure, sizes[used], rows.classes)
        paired = used[np.argsort(-_information(marginals)[used], kind="stable")]
        is_tree = structure == "tree"
        network = Network(sizes, used, tree_parents(rows, paired)[used]) if is_tree else Network.averaged(sizes, paired)

    enough = max(FEWEST_HELD_OUT, ROWS_PER_WEIGHT * (len(sizes) + rows.classes))
    chosen = sample_rows(len(rows.labels), min(enough, max(64, MOST_HELD_OUT_TERMS / (len(sizes) * rows.classes))))
    prior = log(shares(np.bincount(seen.labels, seen.weights, seen.classes).astype(float)))
    held_out = HeldOut.of(seen.labels[chosen], seen.weights[chosen], prior, seen.counts[chosen].mean())
    sample = _sample(replace(rows, weights=evidence / seen.counts), marginals, chosen)
    fit_to = held_out.fit_temperature if network.groups else held_out.fit_weights
    counts = network.count(rows)
    return Choice(
        features, rows, marginals.counts, network, counts, fit_to(marginals.held_out(network, counts, sample))
    )


def _check_budget(structure: str, sizes: Array, classes: int) -> None:
    """Raise if the pairs of features with so many codes are too many or too large."""
    advice = "Use structure='auto', or declare some as 'ignore' in `columns`."
    if len(sizes) > MOST_COLUMNS[structure]:
        raise PastBudgetError(
            f"structure={structure!r} takes at most {MOST_COLUMNS[structure]:,} informative columns, but X has "
            f"{len(sizes):,}. {advice}"
        )
    widths = sizes + 1.0
    all_pairs = widths.sum() ** 2 * classes
    cells = all_pairs if structure == "averaged" else widths.sum() * widths.max() * classes
    if cells > MOST_PAIR_CELLS or all_pairs / 2 > MOST_COMPARED_CELLS:
        raise PastBudgetError(
            f"structure={structure!r} needs pair tables past the limit of {MOST_PAIR_CELLS:,} cells, or "
            f"{MOST_COMPARED_CELLS:,} in the search: the columns have {sizes.sum():,} values, "
            f"{sizes.max():,} in the largest. {advice}"
        )


def _information(marginals: Marginals) -> Floats:
    """Return each column's mutual information with the class, times its weight, less what chance would give."""
    by_value = n_log_n(marginals.present).sum(axis=1) - n_log_n(marginals.present.sum(axis=1))
    by_class = n_log_n(marginals.totals.sum(axis=1)) - n_log_n(marginals.totals).sum(axis=1)
    chance = (marginals.sizes - 1) * (marginals.totals.shape[1] - 1) / 2
    information: Floats = np.add.reduceat(by_value, marginals.starts) + by_class - chance
    return information


def _sample(rows: Rows, marginals: Marginals, chosen: Array) -> Rows:
    """Return the rows to hold out. A value that only the row itself has is missing, as it would be in a new row."""
    columns = []
    weights = rows.weights[chosen]
    totals = marginals.counts.sum(axis=1)
    for column, size, start in zip(rows.columns, rows.sizes.tolist(), marginals.starts, strict=True):
        codes = column[chosen]
        if totals[start : start + size].min() <= weights.max():
            codes[totals[start:][codes] <= weights] = size
        columns.append(codes)
    return replace(rows, columns=columns, labels=rows.labels[chosen], weights=weights)
