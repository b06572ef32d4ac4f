"""What `AutoNB`'s other three structures keep of their rows: a network's counts, and the fitted weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._plan import importance
from ..._plan.pairs import PairLookup
from ..._statistics.network import Marginals, Network
from ..._storage.values import MODERATE, Reader, Writer, check
from ..._util.numbers import shares, starts_of
from ..._util.types import Array, Floats
from ..coded_columns import CodedColumns, CodedStatistics

NETWORKS = ["naive", "tree", "averaged"]


@dataclass(frozen=True)
class TunedNetwork(CodedStatistics):
    """A naive, tree or averaged network."""

    marginal_counts: Floats
    structure: str
    network: Network
    counts: Floats  # (slots, classes)
    term_weights: Floats  # one for each term, or the one temperature of an averaged network
    offsets: Floats  # of each class, from its log prior
    skips_empty_bins: bool  # Smoothing alone would have a month that training never saw speak for the rare classes

    @property
    def had_gaps(self) -> Array:
        """Whether each feature was ever missing."""
        return np.asarray(self.marginal_counts[starts_of(self.coded.sizes + 1) + self.coded.sizes].any(axis=1))

    @property
    def feature_weights(self) -> Floats:
        """The factor on each feature's log-probability."""
        weights = np.zeros(len(self.network.sizes))
        weights[self.network.children] = self.term_weights
        weights[self.network.sizes == 1] = 0
        return weights

    def block(self) -> PairLookup:
        """Return the model's one block."""
        network = self.network
        marginals = Marginals(self.network.sizes, self.marginal_counts)
        table, _, is_empty = marginals.estimate(network, self.counts)
        if self.skips_empty_bins:
            table[is_empty] = 0
        slot_weights = np.repeat(np.broadcast_to(self.term_weights, network.shared), network.lengths[: network.shared])
        table[: len(slot_weights)] *= slot_weights[:, None]
        by_slot = importance.of_outcomes(shares(self.weights), marginals.probabilities.T)
        by_slot[marginals.starts + marginals.sizes] = 0  # the slots of missing values
        distances = np.add.reduceat(by_slot, marginals.starts) * self.feature_weights
        return PairLookup(network, table, self.coded.edges, float(self.term_weights[0]), distances, network.sizes)

    def write(self, writer: Writer) -> None:
        """Hand over the columns, the network and the weights, to be saved."""
        self.coded.write(writer)
        writer.details |= {"structure": self.structure, "groups": self.network.groups}
        writer.details["skips_empty_bins"] = self.skips_empty_bins
        writer.tensor("children", self.network.children.astype(np.int32))
        writer.tensor("parents", self.network.parents.astype(np.int32))
        writer.table("marginals", self.marginal_counts)
        writer.table("counts", self.counts)
        writer.table("term_weights", self.term_weights)
        writer.table("class_offsets", self.offsets)

    @classmethod
    def read(cls, reader: Reader, weights: Floats) -> Self:
        """Take back what `write` saved."""
        coded = CodedColumns.read(reader, len(weights))
        classes = len(weights)
        sizes = coded.sizes
        children = reader.whole_numbers("children", None, 0, len(sizes) - 1)
        parents = reader.whole_numbers("parents", len(children), -1, len(coded.positions) - 1)
        network = Network(sizes, children, parents, reader.size("groups"))
        structure = reader.details["structure"]
        check(structure in NETWORKS and len(children), "the structure is unknown")
        check((structure == "averaged") == (network.groups > 0), "the structure does not fit its groups")
        marginals = reader.table("marginals", int(sizes.sum(dtype=np.int64)) + len(sizes), classes, high=MODERATE)
        counts = reader.table("counts", network.layout.slots, classes, high=MODERATE)
        term_weights = reader.table("term_weights", 1 if network.groups else len(children), high=MODERATE)
        offsets = reader.table("class_offsets", classes, low=-MODERATE, high=MODERATE)
        skips_empty_bins = reader.details["skips_empty_bins"] is True
        return cls(weights, coded, marginals, structure, network, counts, term_weights, offsets, skips_empty_bins)
