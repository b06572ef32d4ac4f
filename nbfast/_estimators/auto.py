"""A model of look-ups that corrects naive Bayes for correlated columns and for overconfidence."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .._auto.boosting.corrected import CorrectedModel
from .._auto.boosting.fit import fit_corrected
from .._auto.coding import coded_table
from .._auto.networks.search import fit_network
from .._auto.networks.tuned_network import NETWORKS, TunedNetwork
from .._auto.scorecard import scorecard
from .._auto.usual import NO_COUNTS, usual_columns
from .._columns.kinds import IGNORE, declared_kinds
from .._drift.columns import Usual, table_drift
from .._drift.report import Drift
from .._input import parameters as check
from .._input.classes import plain
from .._input.table import Table
from .._model.attributes import Fitted
from .._model.model import Model
from .._plan import importance
from .._plan.pairs import PairLookup
from .._plan.plan import Plan, checked_prior
from .._plan.schema import TableFeature, TableSchema
from .._statistics.batch import Batch
from .._storage.values import Reader
from .._util.numbers import check_finite, log, shares
from .._util.progress import Progress
from .._util.types import Array, Floats, Key, Label, Parameters, Prior, TableLike, Unchecked
from .notebook import readings_html
from .table import TableNB, refuse_blank_labels


class AutoSettings(NamedTuple):
    """The one parameter that predictions need. The others guide the fit, and what it chose is in the statistics."""

    class_prior: Floats | None

    def parameters(self) -> dict[str, Unchecked]:
        """Return parameters that give these settings again."""
        return self._asdict()


Tuned: TypeAlias = CorrectedModel | TunedNetwork
AutoModel: TypeAlias = Model[Tuned, AutoSettings]


def _block(model: AutoModel) -> PairLookup:
    """Return the model's one block."""
    return model.statistics.block()


def _by_column(model: AutoModel, by_feature: Array, combine: np.ufunc) -> Floats:
    """Combine a number for each feature into one for each of the table's columns, with 0 for an ignored one."""
    positions = model.statistics.coded.positions
    by_column = np.zeros(model.statistics.features)
    combine.at(by_column, positions, by_feature[: len(positions)])
    return by_column


def _kinds(model: AutoModel) -> dict[Key, str]:
    """Return the kind of each column."""
    keys = model.statistics.keys
    columns = model.statistics.coded.columns
    return dict.fromkeys(keys, IGNORE) | {keys[column.position]: column.kind for column in columns}


def _column_weights(model: AutoModel) -> dict[Key, float]:
    """Return the factor on each column's terms, or the largest where it has several."""
    weights = _by_column(model, model.statistics.feature_weights, np.maximum)
    return dict(zip(model.statistics.keys, weights.tolist(), strict=True))


def _parents(model: AutoModel) -> dict[Key, Key]:
    """Return each column's parent in the tree, or None."""
    keys = model.statistics.keys
    positions = model.statistics.coded.positions
    links = [(positions[child], positions[parent]) for child, parent in model.derived(_block).network.links().items()]
    return dict.fromkeys(keys) | {keys[child]: keys[parent] for child, parent in links if child != parent}


def _bin_edges(model: AutoModel) -> dict[Key, Floats]:
    """Return the edges of each column of numbers, in the user's units."""
    coded = model.statistics.coded
    edges = dict(zip(coded.positions.tolist(), coded.edges, strict=False))
    numeric = [
        column for column in coded.columns if column.position in edges and column.kind not in ("text", "datetime")
    ]
    return {coded.keys[column.position]: column.encoder.decoded(edges[column.position]) for column in numeric}


def _importances(model: AutoModel) -> Floats:
    """Return how much each column tells the classes apart."""
    return importance.normalized(_by_column(model, model.derived(_block).importances, np.add))


def _table_count(model: AutoModel) -> int:
    """Return the number of correction tables."""
    return len(model.statistics.tables) if isinstance(model.statistics, CorrectedModel) else 0


def _log_prior(model: AutoModel) -> Floats:
    """Return the log of the given prior, or else of the learnt one. A class without rows stays impossible."""
    weights = model.statistics.weights
    given = model.settings.class_prior
    if given is None:
        return log(shares(weights))
    return log(shares(given / given.max()) * (weights > 0))


def _scorecard(model: AutoModel) -> dict[Key, dict[Label, dict[object, float]]] | None:
    """Return the points of the naive structure, and None for any other."""
    is_naive = model.statistics.structure == "naive"
    return scorecard(model.statistics.coded, model.derived(_block), plain(model.current_classes)) if is_naive else None


def _intercept(model: AutoModel) -> Floats | None:
    """Return what each class's points start from in the naive structure, and None for any other."""
    return _log_prior(model) + model.statistics.offsets if model.statistics.structure == "naive" else None


def _usual(model: AutoModel) -> dict[int, Usual]:
    """Return what `drift` compares each column with."""
    return usual_columns(model.statistics.coded, _by_column(model, model.statistics.had_gaps, np.maximum) > 0)


class AutoNB(TableNB[Tuned, AutoSettings]):
    """A table classifier that needs no tuning: a naive Bayes score, with small look-up tables boosted on its errors.

    It takes the tables that `MixedNB` takes. Undeclared identifier columns are left out.

    Parameters
    ----------
    columns : dict, optional
        As in `MixedNB`. "gaussian", "kernel" and "poisson" columns are cut into bins.
    structure : {"auto", "corrected", "naive", "tree", "averaged"}, default "auto"
        "auto" is "corrected". The others only count, and are simpler to read: weighted independent columns, a weighted
        tree of them (TAN), or the average over each column as the parent of all others (AODE).
    class_prior : array-like of shape (classes,), optional
        Replaces the learnt prior, for rows that were sampled by class. It is scaled to sum to 1.
    verbose : bool, default False
        Write the progress of a fit that takes more than two seconds to standard error.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : arrays of shape (classes,)
    structure_ : str
    n_tables_ : int
        The number of correction tables.
    column_kinds_, column_weights_, parents_ : dict
        For each column: its kind, the factor on its naive term, and its parent in the tree or None.
    bin_edges_ : dict
        For each numeric column. A value equal to an edge falls in the lower bin.
    tables_, intercept_
        With structure="naive", a scorecard: a class's score is its intercept plus each `tables_[column][label][value]`.

    Examples
    --------
    >>> rows = [{"id": f"c{n}", "tenure": n % 40} for n in range(200)]
    >>> model = nbfast.AutoNB().fit(rows, ["left" if row["tenure"] < 10 else "stayed" for row in rows])
    >>> model.column_kinds_, model.predict_one({"tenure": 3})
    ({'id': 'ignore', 'tenure': 'gaussian'}, 'left')
    """

    class_log_prior_ = Fitted[Floats](_log_prior)
    structure_ = Fitted[str](lambda model: model.statistics.structure)
    tables_ = Fitted[dict[Key, dict[Label, dict[object, float]]]](_scorecard)
    intercept_ = Fitted[Floats](_intercept)
    n_tables_ = Fitted[int](_table_count)
    column_kinds_ = Fitted[dict[Key, str]](_kinds)
    column_weights_ = Fitted[dict[Key, float]](_column_weights)
    parents_ = Fitted[dict[Key, Key]](_parents)
    bin_edges_ = Fitted[dict[Key, Floats]](_bin_edges)
    feature_importances_ = Fitted[Floats](_importances)

    def __init__(
        self,
        *,
        columns: Mapping[Key, str] | None = None,
        structure: Literal["auto", "corrected", "naive", "tree", "averaged"] = "auto",
        class_prior: Prior = None,
        verbose: bool = False,
    ) -> None:
        self.columns = columns
        self.structure = structure
        self.class_prior = class_prior
        self.verbose = verbose

    @staticmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> AutoSettings:
        return AutoSettings(check.priors("class_prior", parameters.get("class_prior"), classes))

    @classmethod
    def _learn(
        cls, batch: Batch[Table], classes: Array, parameters: Parameters, earlier: AutoModel | None
    ) -> AutoModel:
        structure = check.choice("structure", parameters["structure"], ["auto", "corrected", *NETWORKS])
        refuse_blank_labels(classes)
        keys = tuple(batch.X.keys)
        settings = cls._settings(parameters, classes, range(0))
        check_finite(batch.class_weights().sum())
        with Progress("AutoNB", is_shown=bool(parameters["verbose"])) as progress:
            declared = declared_kinds(parameters["columns"], keys)
            coded, rows = coded_table(batch, declared, progress)
            tuned: Tuned
            if structure in NETWORKS:
                tuned = fit_network(keys, coded, rows, structure)
            else:
                tuned = fit_corrected(keys, coded, rows, declared, progress)
        return Model(classes, tuned, settings)

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> Tuned:
        return (CorrectedModel if reader.details["structure"] == "corrected" else TunedNetwork).read(reader, weights)

    @classmethod
    def _plan(cls, model: AutoModel, parameters: Parameters) -> Plan:
        tuned = model.statistics
        had_gaps = _by_column(model, tuned.had_gaps, np.maximum)
        features = tuple(
            TableFeature(column.position, column.encoder, column.is_flag or bool(had_gaps[column.position]))
            for column in tuned.coded.columns
        )
        prior = checked_prior(AutoNB.class_log_prior_.of(model))
        blocks = (model.derived(_block),) if features else ()
        schema = TableSchema(tuned.keys, features, cls._name())
        return Plan(model.current_classes, prior + tuned.offsets, blocks, schema, fallback=prior)

    def _drift(self, model: AutoModel, X: TableLike) -> Drift:
        tuned = model.statistics
        tallies = [column.tally for column in tuned.coded.columns]
        rows = tallies[0].counts.sum() if tallies and tallies[0] else tuned.weights.sum()
        return table_drift(X, tuned.keys, model.derived(_usual), rows, self._name(), "" if all(tallies) else NO_COUNTS)

    def _strongest_html(self, model: AutoModel) -> str:
        """Add how each column was read."""
        coded = model.statistics.coded
        notations = {coded.keys[column.position]: column.notation for column in coded.columns}
        return super()._strongest_html(model) + readings_html(_kinds(model), notations)
