"""Builds each structure within its budget, fits its weights, and keeps the best by leave-one-out log loss."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import _core
from .._columns.categorical import check_cells
from .._statistics.network import Marginals, Network, Rows
from .._util.numbers import log, n_log_n, shares
from .._util.types import Array, Floats
from .calibration import Fit, HeldOut, sample_rows
from .encoding import Encoding
from .tree import tree_parents
from .tuned_network import STRUCTURES

MOST_PAIR_CELLS = 1 << 24  # 134 MB a table
MOST_COLUMNS = {"tree": 1000, "averaged": 100}  # that are paired; a tree compares all pairs, and averaging reads them
MOST_COMPARED_CELLS = 1 << 30  # of all the pairs that a tree compares
# The rows on which the weights are fitted.
ROWS_PER_WEIGHT, FEWEST_HELD_OUT, MOST_HELD_OUT_TERMS = 500, 10_000, 1 << 25


class Choice(NamedTuple):
    """A structure that was built and fitted on one encoding of the table."""

    encoding: Encoding
    marginals: Floats
    structure: str
    network: Network
    counts: Floats
    fit: Fit


class PastBudgetError(ValueError):
    """A structure that was asked for would take too much time or memory."""


def search(encodings: list[Encoding], structure: str) -> Choice:
    """Return the best choice. The first encoding is preferred, and another must win by more than luck."""
    rows = encodings[0].rows
    enough = max(FEWEST_HELD_OUT, ROWS_PER_WEIGHT * (len(rows.sizes) + rows.classes))
    affordable = max(64, MOST_HELD_OUT_TERMS / (len(rows.sizes) * rows.classes))
    chosen = sample_rows(len(rows.labels), min(enough, affordable))
    prior = log(shares(np.bincount(rows.labels, rows.given_weights, rows.classes).astype(float)))
    held_out = HeldOut.of(rows.labels[chosen], rows.given_weights[chosen], prior)
    best = min(_candidates(encodings[0], structure, chosen, held_out), key=lambda choice: choice.fit.loss)
    for encoding in encodings[1:]:
        with suppress(PastBudgetError):
            other = min(_candidates(encoding, structure, chosen, held_out), key=lambda choice: choice.fit.loss)
            if other.fit.loss < 0.99 * best.fit.loss - 2:  # more than luck
                best = other
    return best


def _candidates(encoding: Encoding, structure: str, chosen: Array, held_out: HeldOut) -> Iterator[Choice]:
    """Yield the structure that was asked for, or for "auto" each that fits its budget. `chosen` rows are held out."""
    rows = encoding.rows
    check_cells(int(rows.sizes.sum()), rows.classes, "The columns have")
    marginals = Marginals(rows.sizes, Network.naive(rows.sizes).count(rows))
    used, sample = _useful_columns(rows, marginals), _sample(rows, marginals, chosen)
    for name in STRUCTURES if structure == "auto" else [structure]:
        paired = _pairable(name, used, rows, marginals, forced=structure != "auto")
        if name == "naive":
            network = Network.naive(rows.sizes, used)
        elif len(paired) < 2 and structure == "auto":
            continue
        elif name == "tree":
            network = Network(rows.sizes, used, tree_parents(rows, paired, prunes=structure == "auto")[used])
        else:
            network = Network.averaged(rows.sizes, np.setdiff1d(used, paired), paired)
        counts = network.count(rows)
        fit_to = held_out.fit_temperature if network.groups else held_out.fit_weights
        fit = fit_to(marginals.held_out(network, counts, sample))
        yield Choice(encoding, marginals.counts, name, network, counts, fit)


def _useful_columns(rows: Rows, marginals: Marginals) -> Array:
    """Return the columns with several values, less any that repeats an earlier one. There is at least one."""
    alike = defaultdict(list)
    totals = np.split(marginals.counts.sum(axis=1), marginals.starts[1:])
    for column in np.flatnonzero(rows.sizes > 1).tolist():
        alike[np.sort(totals[column][:-1]).tobytes(), totals[column][-1]].append(column)
    useful: list[int] = []
    for columns in alike.values():
        firsts = {_digest(rows.columns[column]) if len(columns) > 1 else b"": column for column in reversed(columns)}
        useful += firsts.values()
    return np.sort(useful or [0])


def _digest(column: Array) -> bytes:
    """Return a hash that is the same for two columns that group the rows alike, whatever their codes."""
    codes = np.empty(len(column), np.int32)
    _core.number_labels(column, codes)
    return hashlib.sha256(codes.data).digest()


def _pairable(structure: str, used: Array, rows: Rows, marginals: Marginals, *, forced: bool) -> Array:
    """Return the columns that fit the structure's budgets, the most informative first. If forced, all must fit."""
    if structure == "naive":
        return used
    fitting = used[np.argsort(-_information(marginals)[used], kind="stable")]
    if len(used) > MOST_COLUMNS[structure]:
        if forced:
            raise PastBudgetError(
                f"structure={structure!r} takes at most {MOST_COLUMNS[structure]:,} informative columns, but X has "
                f"{len(used):,}. Use structure='auto', or declare some as 'ignore' in `columns`."
            )
        fitting = fitting[: MOST_COLUMNS[structure] if structure == "tree" else 0]
    widths = np.sort(rows.sizes[fitting]) + 1.0
    all_pairs = widths.cumsum() ** 2 * rows.classes
    cells = all_pairs if structure == "averaged" else widths.cumsum() * widths * rows.classes
    within = np.count_nonzero((cells <= MOST_PAIR_CELLS) & (all_pairs / 2 <= MOST_COMPARED_CELLS))
    if forced and within < len(fitting):
        raise PastBudgetError(
            f"structure={structure!r} needs pair tables past the limit of {MOST_PAIR_CELLS:,} cells, or "
            f"{MOST_COMPARED_CELLS:,} in the search: the columns have {widths.sum() - len(widths):,.0f} values, "
            f"{widths[-1] - 1:,.0f} in the largest. Use structure='auto', or declare it as 'ignore' in `columns`."
        )
    return fitting[np.sort(np.argsort(rows.sizes[fitting], kind="stable")[:within])]


def _information(marginals: Marginals) -> Floats:
    """Return each column's mutual information with the class, times its weight, less what chance would give."""
    by_value = n_log_n(marginals.present).sum(axis=1) - n_log_n(marginals.present.sum(axis=1))
    by_class = n_log_n(marginals.totals.sum(axis=1)) - n_log_n(marginals.totals).sum(axis=1)
    chance = (marginals.sizes - 1) * (marginals.totals.shape[1] - 1) / 2
    information: Floats = np.add.reduceat(by_value, marginals.starts) + by_class - chance
    return information


def _sample(rows: Rows, marginals: Marginals, chosen: Array) -> Rows:
    """Return the rows to hold out. A value that only the row itself has is missing, as it would be in a new row."""
    columns, weights, totals = [], rows.weights[chosen], marginals.counts.sum(axis=1)
    for column, size, start in zip(rows.columns, rows.sizes.tolist(), marginals.starts, strict=True):
        codes = column[chosen]
        if totals[start : start + size].min() <= weights.max():
            codes[totals[start:][codes] <= weights] = size
        columns.append(codes)
    return replace(rows, columns=columns, labels=rows.labels[chosen], weights=weights)
