"""The naive Bayes score that the correction tables begin from.

A feature's term is log(P(class | code) / prior), with 0.3 pseudo-counts for each class spread as the prior, and 0 when
it is missing. A number's bins share their counts with their neighbours. No cut has seen a label, so one observation can
be left out by subtraction. A feature is used if its leave-one-out log-likelihood beats the prior's by 2 log(features).
One factor on all the terms is fitted to the leave-one-out scores, and halved to leave the tables room.

In the log loss, the whole score gains 1%, the sharing 1.7% and the halving 1.3%. The bar of 2 log(features) gains
nothing on real tables, but keeps a thousand columns of noise out.
"""

from typing import NamedTuple

import numpy as np

from ..._statistics.batch import Batch
from ..._statistics.calibration import HeldOut, in_groups, sample_rows
from ..._util.threads import map_tasks, slices, threads_for
from ..._util.types import Array, Floats
from ..features import Feature
from ..observations import Observations
from .training import Training

PSEUDO_COUNTS = 0.3
KEY_PSEUDO_COUNTS = 0.1  # in all: a key's rows hardly ever disagree
MOST_HELD_OUT, MOST_HELD_OUT_TERMS = 4000, 1 << 22
TERMS_AT_ONCE = 1 << 17


class Terms(NamedTuple):
    """One feature's terms. Both tables are (codes and the missing one, classes)."""

    table: Floats
    own_changes: Floats  # in the term of an observation's own class, when it is left out
    gain: float  # in the leave-one-out log-likelihood, over the prior


class Start(NamedTuple):
    """The naive Bayes score, and what the training rows get from it without their own counts."""

    terms: dict[int, Terms]  # of each useful feature that is not a text's, whether or not it is used
    factors: Floats  # on each feature's terms, or on those that a text brings
    gains: Floats  # of each feature
    prior: Floats
    texts: dict[int, Floats]  # the terms of each text, (merged rows, classes), by its first feature

    def held_out(self, features: list[Feature], seen: Observations, rows: Array | slice, factors: Floats) -> Floats:
        """Return the sum of some merged rows' leave-one-out terms under the given factors, (rows, classes)."""
        labels = seen.labels[rows]
        scores = np.zeros((len(labels), seen.classes))
        own = np.zeros(len(labels))
        for j, terms in self.terms.items():
            if factors[j]:
                codes = features[j].codes[rows].astype(np.intp)
                scores += factors[j] * terms.table.take(codes, axis=0)
                own += factors[j] * terms.own_changes.take(codes * seen.classes + labels)
        for first, text in self.texts.items():
            scores += factors[first] * text[rows]
        scores[np.arange(len(labels)), labels] += own
        return scores

    def fill_state(self, training: Training, features: list[Feature], seen: Observations) -> None:
        """Give each merged row its leave-one-out score to begin with."""

        def fill(rows: slice) -> None:
            """Set the state of some rows."""
            training.set_scores(rows, np.log(self.prior) + self.held_out(features, seen, rows, self.factors))

        parts = slices(len(seen.labels), max(1, TERMS_AT_ONCE // (seen.classes + 6)))
        map_tasks(fill, parts, threads_for(len(seen.labels) * seen.classes * len(self.terms)))


def naive_start(
    features: list[Feature], seen: Observations, text_firsts: list[int], gap_codes: dict[int, int]
) -> Start:
    """Fit the score on the merged rows' features. `gap_codes` names the categories that stand for a gap."""
    class_weights = seen.class_weights()
    prior = class_weights / class_weights.sum()
    units = seen.units
    weighted_units = None if units.min() == units.max() else seen.weights * units
    width = 0.5 * (seen.counts.sum() / seen.classes) ** -0.2

    def terms_of(j: int) -> Terms:
        """Count one feature, and estimate its terms."""
        cells = features[j].codes * np.intp(seen.classes) + seen.labels
        shape = features[j].size + 1, seen.classes
        counts = np.bincount(cells, seen.weights, shape[0] * shape[1]).reshape(shape).astype(np.float64)
        # Each cell's observations are left out as if they had its mean weight.
        mean_units = (counts > 0) * units[0]
        if weighted_units is not None:
            mean_units = np.bincount(cells, weighted_units, counts.size).reshape(shape) / np.maximum(counts, 1e-300)
        counts[gap_codes.get(j, features[j].size) :] = 0
        shared = _shared_with_neighbours(counts, width) if features[j].is_ordered else counts
        return _estimated(counts, shared, mean_units * (counts > 0), class_weights)

    plain = [j for j in seen.useful if features[j].text_terms is None]
    terms = dict(zip(plain, map_tasks(terms_of, plain, threads_for(len(units) * len(plain))), strict=True))
    text_terms = [feature.text_terms for feature in features]
    texts = {first: np.nan_to_num(np.array(text_terms[first : first + seen.classes]).T) for first in text_firsts}
    gains = np.zeros(len(features))
    gains[plain] = [one.gain if one.gain > 2 * np.log(len(plain)) else 0 for one in terms.values()]
    return _with_factors(Start(terms, np.sign(gains), gains, prior, texts), features, seen)


def _shared_with_neighbours(counts: Floats, width: float) -> Floats:
    """Smooth the counts of ordered bins by the kernel 1 - (distance / width)^2 on their mid-ranks, from 0 to 1."""
    mass = counts.sum(axis=1)
    ranks = (mass.cumsum() - mass / 2) / (mass.sum() * width or 1)
    powers = ranks[:, None, None] ** np.arange(3)[:, None]  # (bins, 3, 1)
    running = np.zeros((len(counts) + 1, 3, counts.shape[1]))
    np.cumsum(powers * counts[:, None], axis=0, out=running[1:])
    near = running[np.searchsorted(ranks, ranks + 1)] - running[np.searchsorted(ranks, ranks - 1)]
    shared: Floats = np.maximum((1 - powers[:, 2]) * near[:, 0] + 2 * powers[:, 1] * near[:, 1] - near[:, 2], counts)
    shared[-1] = 0
    return shared


def _estimated(counts: Floats, shared: Floats, units: Floats, class_weights: Floats) -> Terms:
    """Return a feature's terms, given its counts before and after any sharing, and the weight that leaves each cell."""
    prior = class_weights / class_weights.sum()
    pseudo_counts = PSEUDO_COUNTS * len(prior) * prior
    totals = shared.sum(axis=1, keepdims=True) + pseudo_counts.sum()
    table = np.log((shared + pseudo_counts) / (totals * prior)) * shared.any(axis=1, keepdims=True)
    units = np.minimum(units, np.minimum(shared, class_weights - 0.5))
    own_changes = np.log((shared - units + pseudo_counts) / (shared + pseudo_counts) / (1 - units / class_weights))
    # The other classes lose no count, but their shares and priors rise. That is the same in each, so scores omit it.
    shifts = np.log((1 - units / class_weights.sum()) / np.maximum(1 - units / totals, 1e-300))
    return Terms(table, own_changes, float((counts * (table + own_changes + shifts)).sum()))


def _with_factors(start: Start, features: list[Feature], seen: Observations) -> Start:
    """Fit one factor for all the used features and one for each text, and scale the gains to what each achieves."""
    groups = [start.factors] if start.factors.any() else []
    groups += [np.arange(len(features)) == first for first in start.texts]
    if not groups:
        return start
    rows = sample_rows(len(seen.labels), min(MOST_HELD_OUT, MOST_HELD_OUT_TERMS / (len(groups) * seen.classes)))
    terms = np.stack([start.held_out(features, seen, rows, group) for group in groups], axis=1)
    terms -= terms.mean(axis=2, keepdims=True)
    held_out = HeldOut.of(seen.labels[rows], seen.weights[rows], np.log(start.prior), seen.counts[rows].mean())
    weights = (held_out.fit_temperature if len(groups) == 1 else held_out.fit_weights)(in_groups(terms)).weights
    weights[0] = min(weights[0], 1) / 2 if start.factors.any() else weights[0]

    def gain(scores: Floats) -> float:
        """Return the log-likelihood that all the rows would gain over the prior, by some scores of the sample."""
        own = scores[np.arange(len(rows)), seen.labels[rows]] - np.logaddexp.reduce(scores + held_out.prior, axis=1)
        return max(0.0, float(np.average(own, weights=seen.weights[rows]) * seen.weights.sum()))

    gains = np.zeros(len(features))
    for unit, group in enumerate(groups):
        within = start.gains / start.gains.sum() if group is start.factors else group
        gains += within * gain(weights[unit] * terms[:, unit])
    gains *= gain(np.einsum("u,ruc->rc", weights, terms)) / (gains.sum() or 1)
    return start._replace(factors=np.einsum("u,uf->f", weights, np.array(groups, float)), gains=gains)


def key_terms(feature: Feature, batch: Batch[None], prior: Floats) -> tuple[Floats, float]:
    """Return a key's terms and gain, from all the training rows. They go on top of a model fitted without the key."""
    cells = feature.codes * np.intp(batch.classes) + batch.labels
    counts = np.bincount(cells, minlength=(feature.size + 1) * batch.classes).reshape(-1, batch.classes)
    counts[-1] = 0
    table = np.log((counts / prior + KEY_PSEUDO_COUNTS) / (counts.sum(axis=1, keepdims=True) + KEY_PSEUDO_COUNTS))
    repeats = np.maximum(counts - 1, 0).sum(axis=0)
    return table, float(-(repeats * np.log(prior)).sum() * np.count_nonzero(counts) / counts.sum())
