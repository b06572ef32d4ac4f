"""The textbook classifier: a counted prior, and a distribution of its own kind for each column."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .._columns.categorical import Categorical, check_cells
from .._columns.kind import Distribution, Smoothing
from .._columns.table_statistics import TableStatistics, keys_after, kind_name
from .._drift.columns import Usual, table_drift
from .._drift.report import Drift
from .._input import parameters as check
from .._input.classes import plain
from .._input.notation import PLAIN
from .._input.table import Table, is_unnamed
from .._model.attributes import ANY_LOG, Fitted
from .._model.live_table import LiveTable
from .._model.model import Model
from .._plan import importance
from .._plan.block import Block
from .._plan.plan import Plan
from .._plan.schema import TableFeature, TableSchema
from .._statistics.batch import Batch
from .._storage.values import Reader
from .._util.errors import warn
from .._util.numbers import check_finite, log, shares
from .._util.types import Array, Floats, Key, Label, Parameters, Prior, Row, TableLike, Unchecked
from .incremental import MOST_LIVE_SMOOTHING, IncrementalNB, combined
from .notebook import distributions_html, readings_html
from .table import TableNB, refuse_blank_labels


class MixedSettings(NamedTuple):
    """The parameters of `MixedNB`, checked. `columns` is not among them, as the statistics know their own kinds."""

    smoothing: Smoothing
    prior_alpha: float
    class_prior: Floats | None

    def parameters(self) -> dict[str, Unchecked]:
        """Return parameters that give these settings again."""
        return self.smoothing._asdict() | {"prior_alpha": self.prior_alpha, "class_prior": self.class_prior}


MixedModel: TypeAlias = Model[TableStatistics, MixedSettings]


class _Estimated(NamedTuple):
    """A column that is not ignored."""

    key: Key
    feature: TableFeature
    distribution: Distribution


def _estimated_columns(model: MixedModel) -> list[_Estimated]:
    """Estimate the distribution of each column that is not ignored, in the table's order."""
    statistics = model.statistics
    estimated = []
    categorical = [column for column in statistics.columns.values() if isinstance(column, Categorical)]
    check_cells(sum(len(column.categories) for column in categorical), len(model.classes), "The columns have")
    with np.errstate(over="ignore", invalid="ignore"):  # each kind refuses what has overflowed
        for position, (key, column) in enumerate(statistics.columns.items()):
            if column is None:
                continue
            try:
                distribution = column.distribution(statistics.weights, model.settings.smoothing)
            except ValueError as error:
                raise ValueError(f"Column {key!r}: {error}") from None
            feature = TableFeature(position, distribution.encoder, had_gaps=statistics.has_gaps(column))
            estimated.append(_Estimated(key, feature, distribution))
    return estimated


def _prior(model: MixedModel, weights: Floats) -> _core.Prior:
    """Return the prior that was assigned or given, or else the smoothed one that follows the classes' weights."""
    logs = model.assigned.get("class_log_prior_")
    given = model.settings.class_prior
    if logs is None and given is not None:
        check_finite(given.sum())
        logs = log(shares(given))
    return _core.Prior(weights, logs, model.settings.prior_alpha)


def _warn_of_small_weights(batch: Batch[Table], counted: TableStatistics, alpha: float) -> None:
    """Warn if rows weigh so little that the smoothing outweighs the counts of their categories."""
    if batch.weights is None or (total := counted.weights.sum()) > 0.1 * alpha * np.count_nonzero(batch.weights):
        return
    cells = [column.counts.size for column in counted.columns.values() if isinstance(column, Categorical)]
    if total < alpha * max(cells, default=0):
        warn(
            f"The sample weights add up to {total:.3g}, so the smoothing of alpha={alpha:g} swamps the categories' "
            "counts. A weight is a number of rows: scale them to average 1, or lower alpha."
        )


def _kinds(model: MixedModel) -> dict[Key, str]:
    """Return the kind of each column."""
    return {key: kind_name(column) for key, column in model.statistics.columns.items()}


def _tables(model: MixedModel) -> dict[Key, dict[Label, dict[Unchecked, float]]]:
    """Return each column's table for people, by class."""
    labels = plain(model.current_classes)
    tables = {}
    for key, _, distribution in model.derived(_estimated_columns):
        rows = [dict(zip(distribution.headings, row, strict=True)) for row in distribution.table.tolist()]
        tables[key] = dict(zip(labels, rows, strict=True))
    return tables


def _importances(model: MixedModel) -> Floats:
    """Return how much each column tells the classes apart, and 0 for an ignored one."""
    distances = np.zeros(model.statistics.features)
    class_shares = shares(model.statistics.weights)
    for _, feature, distribution in model.derived(_estimated_columns):
        distances[feature.position] = distribution.block.distances(class_shares).sum()
    return importance.normalized(distances)


def _usual(model: MixedModel) -> dict[int, Usual]:
    """Return what `drift` compares each column with."""
    usual = {}
    for key, feature, _ in model.derived(_estimated_columns):
        if (column := model.statistics.columns[key]) is not None:
            missing = 1 - column.weights.sum() / model.statistics.weights.sum() if feature.had_gaps else 0.0
            usual[feature.position] = column.usual(missing, feature.encoder)
    return usual


class MixedNB(IncrementalNB[TableStatistics, MixedSettings], TableNB[TableStatistics, MixedSettings]):
    """Naive Bayes on a table of numbers, categories, dates and text. Missing and unknown values are left out.

    Parameters
    ----------
    columns : dict, optional
        From a column's name or position to "gaussian", "kernel", "poisson", "categorical", "text", "datetime" or
        "ignore". Of the other columns, numbers are Gaussian, dates and free text are recognized, and the rest are
        categorical.
    alpha : float, default 1.0
        Added to the count of each category and word. A Poisson column gets as many extra rows at its overall mean.
    prior_alpha : float, default 0.0
        Added to the count of each class.
    class_prior : array-like of shape (classes,), optional
        Replaces the learnt prior, and is scaled to sum to 1.
    var_smoothing : float, default 1e-9
        This fraction of a column's overall variance is added to its variance in each class, so units do not matter.
    ddof : float, default 0
        A variance's divisor is the class's weight less this. 1 gives the sample variance.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : arrays of shape (classes,)
    column_kinds_ : dict
        The kind of each column.
    tables_ : dict
        `tables_[column][label]` is `{category: probability}`, `{"mean": m, "variance": v}` or `{"rate": r}`.
        A column that is nearly always 0, or is 0 or 1, also has the share of `"zero"`.

    Examples
    --------
    >>> rows = [{"age": 23, "plan": "free"}, {"age": 31, "plan": "free"}, {"age": 45, "plan": "team"}, {"age": 52}]
    >>> model = nbfast.MixedNB().fit(rows, ["left", "left", "stayed", "stayed"])
    >>> model.column_kinds_, model.predict_one({"age": "29", "plan": "Free"})
    ({'age': 'gaussian', 'plan': 'categorical'}, 'left')
    """

    _blank_row: ClassVar[Row] = {}

    class_log_prior_ = Fitted[Floats](lambda model: _prior(model, model.statistics.weights).logs, ANY_LOG)
    column_kinds_ = Fitted[dict[Key, str]](_kinds)
    tables_ = Fitted[dict[Key, dict[Label, dict[Unchecked, float]]]](_tables)
    feature_importances_ = Fitted[Floats](_importances)

    def __init__(
        self,
        *,
        columns: Mapping[Key, str] | None = None,
        alpha: float = 1.0,
        prior_alpha: float = 0.0,
        class_prior: Prior = None,
        var_smoothing: float = 1e-9,
        ddof: float = 0,
    ) -> None:
        self.columns = columns
        self.alpha = alpha
        self.prior_alpha = prior_alpha
        self.class_prior = class_prior
        self.var_smoothing = var_smoothing
        self.ddof = ddof

    @staticmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> MixedSettings:
        smoothing = Smoothing(*(check.non_negative(name, parameters[name]) for name in Smoothing._fields))
        prior_alpha = check.non_negative("prior_alpha", parameters["prior_alpha"])
        return MixedSettings(smoothing, prior_alpha, check.priors("class_prior", parameters["class_prior"], classes))

    @classmethod
    def _learn(
        cls, batch: Batch[Table], classes: Array, parameters: Parameters, earlier: MixedModel | None
    ) -> MixedModel:
        settings = cls._settings(parameters, classes, range(len(batch.X.keys)))
        refuse_blank_labels(classes)
        guide = batch.first_part if earlier is None else earlier.statistics
        assert guide is None or isinstance(guide, TableStatistics)
        counted = TableStatistics.of(batch, parameters["columns"], guide)
        if batch.is_whole:
            _warn_of_small_weights(batch, counted, settings.smoothing.alpha)
        return Model(classes, combined(earlier, counted, batch).without_idle_kinds(parameters["columns"]), settings)

    @staticmethod
    def _check_can_merge(first: MixedModel, other: MixedModel) -> None:
        ours = first.statistics.keys
        theirs = other.statistics.keys
        if ours and theirs and set(ours) != set(theirs) and (is_unnamed(ours) or is_unnamed(theirs)):
            raise ValueError("Cannot merge models with different columns, unless both have names for them.")

    def _live_copy(self, model: MixedModel) -> LiveTable | None:
        columns = [column for column in model.statistics.columns.values() if column is not None]
        if not columns:  # yet, so it would take any row for one without values
            return None
        if max(model.settings.smoothing) > MOST_LIVE_SMOOTHING or not all(column.is_moderate for column in columns):
            return None
        weights = model.statistics.weights.copy()
        return LiveTable(model, weights, _prior(model, weights), self.columns, self._name())

    def _rows_for(self, live: LiveTable, batch: Batch[Table]) -> list[Row] | None:
        table = batch.X
        keys = live.keys
        if len(table) * len(keys) > live.most_values or keys_after(keys, table) != keys:
            return None
        cells: list[Iterable[object]] = [repeat(None, len(table)) for _ in keys]
        read = [live.positions[key] for counter in live.counters for key in counter.keys]
        for position, column in zip(read, table.select(keys, read, self._name(), set(read)), strict=True):
            cells[position] = column.cells()
        return list(zip(*cells, strict=True))

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> TableStatistics:
        return TableStatistics.read(reader, weights)

    @classmethod
    def _plan(cls, model: MixedModel, parameters: Parameters) -> Plan:
        """Put the columns with one type of block side by side, so that their blocks can be joined."""
        by_type: defaultdict[type[Block], list[_Estimated]] = defaultdict(list)
        for column in model.derived(_estimated_columns):
            by_type[type(column.distribution.block)].append(column)
        blocks = []
        features = []
        for block_type, columns in by_type.items():
            blocks += block_type.joined([column.distribution.block for column in columns])
            features += [column.feature for column in columns]
        prior = _prior(model, model.statistics.weights)
        schema = TableSchema(model.statistics.keys, tuple(features), cls._name())
        return Plan(model.current_classes, prior.bias, tuple(blocks), schema, prior.fallback)

    def _drift(self, model: MixedModel, X: TableLike) -> Drift:
        statistics = model.statistics
        return table_drift(X, statistics.keys, model.derived(_usual), statistics.weights.sum(), self._name())

    def _strongest_html(self, model: MixedModel) -> str:
        """Add how each column was read, and its distribution."""
        kinds = _kinds(model)
        columns = model.derived(_estimated_columns)
        by_caption = {f"{key} ({kinds[key]})": distribution for key, _, distribution in columns}
        prior = np.exp(MixedNB.class_log_prior_.of(model))
        notations = {key: getattr(column, "notation", PLAIN) for key, column in model.statistics.columns.items()}
        distributions = distributions_html(plain(model.current_classes), prior, by_caption)
        return super()._strongest_html(model) + readings_html(kinds, notations) + distributions
