"""The block of look-ups that may depend on a second feature, as in `AutoNB`'s tree and its averaged model.

    terms = the shared terms + temperature * log(the mean over the groups of exp(the group's terms))

_statistics/network.py says how the table is laid out. A group whose own feature is missing is left out.
"""

from dataclasses import dataclass

import numpy as np

from .._statistics.network import Network
from .._util.types import Array, Floats
from .block import Block


@dataclass(frozen=True, eq=False)
class PairLookup(Block):
    """Log-probabilities by a feature's code and its parent's. The first features are numbers, cut into bins."""

    kernel = "network"

    network: Network
    table: Floats  # (slots, classes). Outside the averaged groups, each term is already times its weight
    edges: tuple[Floats, ...]  # of the bins of each numeric feature
    temperature: float  # of the averaged groups
    importances: Floats  # of each feature

    @property
    def features(self) -> int:
        return len(self.network.sizes)

    def reads(self, features: Array, values: Floats) -> Array:
        is_known = (values >= 0) & (values < self.network.sizes[features])
        return np.where(features < len(self.edges), ~np.isnan(values), is_known)

    def codes(self, features: Array, values: Floats) -> Array:
        """Return the code of every feature in a row with these entries."""
        codes = self.network.sizes.astype(np.int64)  # all missing, to begin with
        for feature, value in zip(features.tolist(), values.tolist(), strict=True):
            if value == value:
                codes[feature] = self.edges[feature].searchsorted(value) if feature < len(self.edges) else value
        return codes

    def log_odds(self, features: Array, values: Floats, label: int, against: int) -> Floats:
        """Give each term to its child. The entries must be all that the row has."""
        network, codes = self.network, self.codes(features, values)
        terms = self.table[network.slots(codes)][:, [label, against]]
        if network.groups:
            grouped = terms[network.shared :].reshape(network.groups, network.groups, 2)
            has_head = codes[network.heads] < network.sizes[network.heads]
            grouped[:] = self.temperature * _shared_out(grouped, has_head)
        by_child = np.bincount(network.children, terms[:, 0] - terms[:, 1], self.features)
        return by_child[features].astype(np.float64)

    def rules_out(self, features: Array, values: Floats) -> Array:
        return np.zeros(self.table.shape[1], bool)  # every probability is smoothed

    def parents(self, features: Array) -> dict[int, int]:
        present = set(features.tolist())
        return {child: parent for child, parent in self.network.links().items() if {child, parent} <= present}

    def distances(self, class_shares: Floats) -> Floats:
        return self.importances


def _shared_out(terms: Floats, is_present: Array) -> Floats:
    """Return terms, (groups, members, classes), that add up to the log of the present groups' mean probability.

    With r the share of a group in that mean, log mean = the sum of r * (the group's terms - log(r * groups)).
    """
    shared = np.zeros_like(terms)
    if is_present.any():
        scores = terms[is_present].sum(axis=1)
        log_shares = scores - np.logaddexp.reduce(scores)
        shared[is_present] = np.exp(log_shares)[:, None] * terms[is_present]
        shared[is_present, 0] -= np.exp(log_shares) * (log_shares + np.log(len(scores)))
    return shared
