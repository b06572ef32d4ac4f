"""A model of counts and look-ups that corrects for correlated columns and for overconfidence."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from .. import _core
from .._engine import importance
from .._engine.counting import Batch
from .._engine.numbers import check_finite, gap, log, shares
from .._estimator import Fitted
from .._explanation import Evidence
from .._input import parameters as check
from .._input.rules import ENCODED
from .._input.table import Table
from .._types import Array, Floats
from .._util.cached import cached_property
from .encoding import encodings
from .kinds import Kind, declared_kinds
from .network import Marginals, Network
from .schema import Feature, Schema, TableModel, TableNB, refuse_blank_labels, string_names
from .search import STRUCTURES, search


@dataclass(frozen=True)
class NetworkCounts:
    weights: Floats
    keys: tuple[Hashable, ...]
    features: tuple[Feature, ...]  # the binned ones first
    edges: tuple[Floats, ...]
    marginals: Floats
    network: Network
    counts: Floats


class AutoSettings(NamedTuple):
    structure: str
    weights: Floats  # of each term, or the one temperature of an averaged network
    offsets: Floats  # from the log prior


class AutoModel(TableModel[NetworkCounts, AutoSettings]):
    estimator_name = "AutoNB"

    @classmethod
    def learn(cls, batch: Batch[Table], classes: Array, parameters: Mapping[str, Any], earlier: Self | None) -> Self:
        structure = check.choice("structure", parameters["structure"], ["auto", *STRUCTURES])
        refuse_blank_labels(classes)
        keys, class_weights = tuple(batch.X.keys), batch.class_weights()
        check_finite(class_weights.sum())
        best = search(encodings(batch, declared_kinds(parameters["columns"], keys)), structure)
        (features, edges, _), fit = best.encoding, best.fit
        statistics = NetworkCounts(class_weights, keys, features, edges, best.marginals, best.network, best.counts)
        return cls(classes, statistics, AutoSettings(best.structure, fit.weights, fit.offsets), string_names(keys))

    def check_mergeable(self) -> None:
        raise ValueError(
            "AutoNB models cannot be merged: each has bins, a structure and weights chosen for its own rows."
        )

    @cached_property
    def schema(self) -> Schema:
        marginals = self.marginals
        were_missing = [bool(counts.any()) for counts in marginals.counts[marginals.starts + marginals.sizes]]
        features = [
            feature._replace(
                has_gaps=was_missing or (feature.categories is not None and None in feature.categories.codes)
            )
            for feature, was_missing in zip(self.statistics.features, were_missing, strict=False)
        ]
        return Schema(self.statistics.keys, features, self.estimator_name)

    @property
    def marginals(self) -> Marginals:
        return Marginals(self.statistics.network.sizes, self.statistics.marginals)

    @cached_property
    def table(self) -> Floats:
        """Log-probabilities, times their weights except inside the averaged groups."""
        network = self.statistics.network
        logs = self.marginals.estimate(network, self.statistics.counts).logs
        lengths = network.lengths[: network.shared]
        logs[: lengths.sum()] *= np.repeat(np.broadcast_to(self.settings.weights, network.shared), lengths)[:, None]
        return logs

    @property
    def class_log_prior_(self) -> Floats:
        return log(shares(self.class_count_))

    @property
    def bias(self) -> Floats:
        return self.prior() + self.settings.offsets

    @property
    def structure_(self) -> str:
        return self.settings.structure

    @property
    def column_kinds_(self) -> dict[Hashable, Kind]:
        kinds = {feature.position: feature.kind for feature in self.statistics.features}
        return {key: kinds.get(position, "ignore") for position, key in enumerate(self.statistics.keys)}

    @property
    def bin_edges_(self) -> dict[Hashable, Floats]:
        return dict(zip(self.schema.names, self.statistics.edges, strict=False))

    @property
    def feature_weights(self) -> Floats:
        network = self.statistics.network
        weights = np.zeros(len(network.sizes))
        weights[network.children] = self.settings.weights
        return weights * (network.sizes > 1)

    @property
    def column_weights_(self) -> dict[Hashable, float]:
        return dict.fromkeys(self.schema.keys, 0.0) | dict(
            zip(self.schema.names, self.feature_weights.tolist(), strict=False)
        )

    @property
    def parents_(self) -> dict[Hashable, Hashable | None]:
        network, names = self.statistics.network, self.schema.names
        links = zip(network.children[: network.shared].tolist(), network.parents.tolist(), strict=False)
        return dict.fromkeys(self.schema.keys) | {names[child]: names[parent] for child, parent in links if parent >= 0}

    @property
    def feature_importances_(self) -> Floats:
        marginals, distances = self.marginals, np.zeros(self.n_features_in_)
        parts = importance.of_outcomes(shares(self.class_count_), marginals.probabilities.T)
        parts[marginals.starts + marginals.sizes] = 0
        positions = [feature.position for feature in self.statistics.features]
        distances[positions] = (np.add.reduceat(parts, marginals.starts) * self.feature_weights)[: len(positions)]
        return importance.normalized(distances)

    def compile(self, parameters: Mapping[str, Any]) -> _core.Scorer:
        return self.scorer(
            ENCODED,
            weights=self.table,
            network=self.statistics.network.layout,
            edges=self.statistics.edges,
            temperature=self.settings.weights[0],
            prior=self.prior(),
            bias=self.bias,
            zero_bias=np.zeros(len(self.classes_)),
            reader=self.schema.reader(),
        )

    def evidence(self, scorer: _core.Scorer, x: Any, label: int, against: int) -> Evidence:
        (names, shown, encoded), network = self.schema.one_row(x), self.statistics.network
        codes, present = network.sizes.astype(np.int64), ~np.isnan(encoded)
        for j in np.flatnonzero(present):
            is_binned = j < len(self.statistics.edges)
            codes[j] = np.searchsorted(self.statistics.edges[j], encoded[j]) if is_binned else encoded[j]
        logs = self.table[network.slots(codes)][:, [label, against]]
        if groups := network.groups:
            heads, grouped = network.heads, logs[network.shared :].reshape(groups, groups, 2)
            grouped[:] = self.settings.weights[0] * _shared_out(grouped, codes[heads] < network.sizes[heads])
        odds = np.bincount(network.children, logs[:, 0] - logs[:, 1], len(network.sizes)).tolist()
        terms = [(names[j], shown[j], odds[j]) for j in np.flatnonzero(present)]
        skipped = [names[j] for j in np.flatnonzero(~present)]
        # Without its parent's value, a term depends on nothing.
        parents = {name: parent for name, parent in self.parents_.items() if parent is not None}
        parents = {name: parent for name, parent in parents.items() if name not in skipped and parent not in skipped}
        return Evidence(gap(*self.bias[[label, against]]), terms, skipped, parents)


def _shared_out(logs: Floats, present: Array) -> Floats:
    """Terms (groups, members, classes) that add up to the logarithm of the groups' mean probability.

    With r the share of a group in that mean, log mean = sum of r * (its terms - log(r * groups)).
    """
    if not present.any():
        return 0 * logs
    scores = logs[present].sum(axis=1)
    log_shares = scores - np.logaddexp.reduce(scores)
    shared = np.zeros_like(logs)
    shared[present] = np.exp(log_shares)[:, None] * logs[present]
    shared[present, 0] -= np.exp(log_shares) * (log_shares + np.log(len(scores)))
    return shared


class AutoNB(TableNB):
    """A table classifier that bins numbers, weights columns, and may let each depend on another.

    It takes the tables that `MixedNB` takes. Undeclared identifier columns are left out.

    Parameters
    ----------
    columns : dict, optional
        As in `MixedNB`. "gaussian" and "poisson" columns are cut into bins.
    structure : {"auto", "naive", "tree", "averaged"}, default "auto"
        Weighted independent columns, a weighted tree of them (TAN), or the average over each column as the parent of
        all others (AODE). "auto" picks by leave-one-out log loss.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : arrays of shape (classes,)
    structure_ : str
    column_kinds_, column_weights_, parents_ : dict
        For each column: its kind, the factor on its log-probability, and its parent in the tree or None.
    bin_edges_ : dict
        For each numeric column. A value equal to an edge falls in the lower bin.
    """

    _model_type = AutoModel

    structure_ = Fitted[str]()
    column_weights_ = Fitted[dict[Any, float]]()
    parents_ = Fitted[dict[Any, Any]]()
    bin_edges_ = Fitted[dict[Any, Floats]]()

    def __init__(
        self,
        *,
        columns: Mapping[Any, str] | None = None,
        structure: Literal["auto", "naive", "tree", "averaged"] = "auto",
    ) -> None:
        self.columns = columns
        self.structure = structure
