"""A model of counts and look-ups that corrects for correlated columns and for overconfidence."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np

from .._columns.kinds import IGNORE, declared_kinds
from .._input import parameters as check
from .._input.table import Table
from .._plan import importance
from .._plan.pairs import PairLookup
from .._plan.plan import Plan
from .._plan.table_source import TableFeature, TableSource
from .._statistics.batch import Batch
from .._storage.values import Reader
from .._tuning.encoding import encodings
from .._tuning.search import search
from .._tuning.tuned_network import STRUCTURES, TunedNetwork
from .._util.numbers import check_finite, log, shares
from .._util.types import Array, Floats, Key, Parameters, Unchecked
from .model import Fitted, Model, checked_prior
from .table import TableNB, refuse_blank_labels


class AutoSettings:
    """There are none. The parameters guide the fit, and what it chose is in the statistics."""

    def parameters(self) -> dict[str, Unchecked]:
        """Return no parameters."""
        return {}


AutoModel: TypeAlias = Model[TunedNetwork, AutoSettings]


def _names(model: AutoModel) -> list[Key]:
    """Return the keys of the columns in use, in the network's order."""
    return [model.statistics.keys[column.position] for column in model.statistics.columns]


def _block(model: AutoModel) -> PairLookup:
    """Return the model's one block."""
    tuned, network, marginals = model.statistics, model.statistics.network, model.statistics.marginals
    table = marginals.estimate(network, tuned.counts).logs
    lengths = network.lengths[: network.shared]
    slot_weights = np.repeat(np.broadcast_to(tuned.term_weights, network.shared), lengths)
    table[: len(slot_weights)] *= slot_weights[:, None]
    feature_weights = np.zeros(len(network.sizes))
    feature_weights[network.children] = tuned.term_weights
    feature_weights[network.sizes == 1] = 0
    return PairLookup(network, table, tuned.edges, float(tuned.term_weights[0]), marginals, feature_weights)


def _kinds(model: AutoModel) -> dict[Key, str]:
    """Return the kind of each column."""
    kinds = [column.kind for column in model.statistics.columns]
    return dict.fromkeys(model.statistics.keys, IGNORE) | dict(zip(_names(model), kinds, strict=True))


def _column_weights(model: AutoModel) -> dict[Key, float]:
    """Return the factor on each column's log-probability."""
    weights = model.derived(_block).feature_weights.tolist()
    return dict.fromkeys(model.statistics.keys, 0.0) | dict(zip(_names(model), weights, strict=False))


def _parents(model: AutoModel) -> dict[Key, Key]:
    """Return each column's parent in the tree, or None."""
    names, links = _names(model), model.statistics.network.links()
    return dict.fromkeys(model.statistics.keys) | {names[child]: names[parent] for child, parent in links.items()}


def _bin_edges(model: AutoModel) -> dict[Key, Floats]:
    """Return the edges of each binned column, in the user's units."""
    binned = zip(_names(model), model.statistics.columns, model.statistics.edges, strict=False)
    return {name: column.encoder.decoded(edges) for name, column, edges in binned}


def _importances(model: AutoModel) -> Floats:
    """Return how much each column tells the classes apart, times its weight."""
    positions = [column.position for column in model.statistics.columns]
    distances = np.zeros(model.statistics.features)
    distances[positions] = model.derived(_block).distances(shares(model.statistics.weights))[: len(positions)]
    return importance.normalized(distances)


class AutoNB(TableNB[TunedNetwork, AutoSettings]):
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

    Examples
    --------
    >>> rows = [{"id": f"c{n}", "tenure": n % 40} for n in range(200)]
    >>> model = nbfast.AutoNB().fit(rows, ["left" if row["tenure"] < 10 else "stayed" for row in rows])
    >>> model.column_kinds_, model.bin_edges_["tenure"].tolist(), model.predict_one({"tenure": 3})
    ({'id': 'ignore', 'tenure': 'gaussian'}, [9.5], 'left')
    """

    class_log_prior_ = Fitted[Floats](lambda model: log(shares(model.statistics.weights)))
    structure_ = Fitted[str](lambda model: model.statistics.structure)
    column_kinds_ = Fitted[dict[Key, str]](_kinds)
    column_weights_ = Fitted[dict[Key, float]](_column_weights)
    parents_ = Fitted[dict[Key, Key]](_parents)
    bin_edges_ = Fitted[dict[Key, Floats]](_bin_edges)
    feature_importances_ = Fitted[Floats](_importances)

    def __init__(
        self,
        *,
        columns: Mapping[Key, str] | None = None,
        structure: Literal["auto", "naive", "tree", "averaged"] = "auto",
    ) -> None:
        self.columns = columns
        self.structure = structure

    @staticmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> AutoSettings:
        return AutoSettings()

    @classmethod
    def _learn(
        cls, batch: Batch[Table], classes: Array, parameters: Parameters, earlier: AutoModel | None
    ) -> AutoModel:
        structure = check.choice("structure", parameters["structure"], ["auto", *STRUCTURES])
        refuse_blank_labels(classes)
        keys, class_weights = tuple(batch.X.keys), batch.class_weights()
        check_finite(class_weights.sum())
        best = search(encodings(batch, declared_kinds(parameters["columns"], keys)), structure)
        tuned = TunedNetwork(
            weights=class_weights,
            keys=keys,
            columns=best.encoding.columns,
            edges=best.encoding.edges,
            marginal_counts=best.marginals,
            structure=best.structure,
            network=best.network,
            counts=best.counts,
            term_weights=best.fit.weights,
            offsets=best.fit.offsets,
        )
        return Model(classes, tuned, AutoSettings())

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> TunedNetwork:
        return TunedNetwork.read(reader, weights)

    @classmethod
    def _plan(cls, model: AutoModel, parameters: Parameters) -> Plan:
        tuned, block = model.statistics, model.derived(_block)
        missing_counts = tuned.marginal_counts[block.marginals.starts + block.marginals.sizes]  # (columns, classes)
        features = tuple(
            TableFeature(column.position, column.encoder, had_gaps=column.counts_gaps or bool(missing.any()))
            for column, missing in zip(tuned.columns, missing_counts, strict=False)
        )
        prior = checked_prior(AutoNB.class_log_prior_.of(model))
        blocks = (block,) if features else ()
        source = TableSource(tuned.keys, features, cls._name())
        return Plan(model.current_classes, prior + tuned.offsets, blocks, source, fallback=prior)
