"""The textbook classifier: a counted prior, and a distribution of its own kind for each column."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._engine import importance
from .._engine.counting import Batch
from .._engine.numbers import check_finite, gap, log, shares
from .._estimator import Fitted, IncrementalNB
from .._explanation import Evidence
from .._html import html_table
from .._input import parameters as check
from .._input.rules import ENCODED
from .._model import ANY_LOG
from .._types import Array, Floats, Mode
from .column import Column
from .distributions import Distribution, Gaussian, MixedSettings, Poisson, estimate
from .kinds import Kind, declared_kinds, infer_kind, kind_of_dtype, refuse_numbers_as_text, refuse_numeric_categories
from .schema import Feature, Schema, TableModel, TableNB, refuse_blank_labels, string_names
from .statistics import ColumnStatistics, Frequencies, Numbers, TableStatistics, check_cells, kind_of
from .table import Table

SCORING_ORDER = ["gaussian", "poisson", "categorical"]
SHOWN_COLUMNS, SHOWN_ROWS, SHOWN_CLASSES = 40, 25, 12


class MixedModel(TableModel[TableStatistics, MixedSettings]):
    estimator_name = "MixedNB"
    assignable: ClassVar = {"class_log_prior_": ANY_LOG}

    @staticmethod
    def check_parameters(parameters: Mapping[str, Any], classes: int) -> MixedSettings:
        numbers = {
            name: check.non_negative(name, parameters[name]) for name in MixedSettings._fields if name != "class_prior"
        }
        return MixedSettings(class_prior=check.priors("class_prior", parameters["class_prior"], classes), **numbers)

    @classmethod
    def learn(cls, batch: Batch[Table], classes: Array, parameters: Mapping[str, Any], earlier: Self | None) -> Self:
        settings = cls.check_parameters(parameters, len(classes))
        refuse_blank_labels(classes)
        keys = tuple(batch.X.keys) if earlier is None else earlier.statistics.keys
        before = {} if earlier is None else dict(enumerate(earlier.statistics.columns))
        declared = declared_kinds(parameters["columns"], keys)
        ignored = {j for j in before if before[j] is None and j not in declared}
        read = [j for j in range(len(keys)) if declared.get(j) != "ignore" and j not in ignored]
        counted = {
            j: _count(column, batch, declared.get(j), before.get(j))
            for j, column in zip(read, batch.X.select(keys, read, cls.estimator_name), strict=True)
        }
        statistics = TableStatistics(batch.class_weights(), keys, tuple(map(counted.get, range(len(keys)))))
        return cls(
            classes, statistics if earlier is None else earlier.statistics + statistics, settings, string_names(keys)
        )

    def parameters(self) -> dict[str, Any]:
        return self.settings._asdict()

    def with_parameters(self, parameters: Mapping[str, Any]) -> Self:
        return self.with_settings(self.check_parameters(parameters, len(self.classes_)))

    def align(self, other: Self) -> TableStatistics:
        keys, columns = self.statistics.keys, dict(zip(other.statistics.keys, other.statistics.columns, strict=True))
        for key in set(keys) ^ set(columns):
            raise ValueError(f"Cannot merge models with different columns: only some have {key!r}.")
        return TableStatistics(other.class_count_, keys, tuple(columns[key] for key in keys))

    @classmethod
    def partition_parameters(cls, empty: Any, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        keys, dtypes = _columns_of(empty)
        declared = declared_kinds(parameters["columns"], keys)
        kinds = {key: declared.get(j) or kind_of_dtype(key, dtypes[j]) for j, key in enumerate(keys)}
        return {**parameters, "columns": kinds}

    def check_partitions(self, empty: Any, parameters: Mapping[str, Any]) -> None:
        keys, dtypes = _columns_of(empty)
        declared = declared_kinds(parameters["columns"], keys)
        for j, counted in enumerate(self.statistics.columns):
            if isinstance(counted, Frequencies) and j not in declared and dtypes[j].name != "category":
                refuse_numeric_categories(keys[j], counted.categories.values, self.class_count_.sum())

    @cached_property
    def schema(self) -> Schema:  # type: ignore[override]
        features = [
            Feature(position, column.kind, column.categories if isinstance(column, Frequencies) else None)
            for position, column in enumerate(self.statistics.columns)
            if column is not None
        ]
        features.sort(key=lambda feature: SCORING_ORDER.index(feature.kind))
        check_cells(sum(len(feature.categories or ()) for feature in features), len(self.classes_), "The columns have")
        return Schema(self.statistics.keys, features, self.estimator_name)

    @cached_property
    def distributions(self) -> list[Distribution]:
        """In the schema's order."""
        found = []
        for feature in self.schema.features:
            counted = self.statistics.columns[feature.position]
            assert counted is not None
            try:
                found.append(estimate(counted, self.settings))
            except ValueError as error:
                raise ValueError(f"Column {self.schema.keys[feature.position]!r}: {error}") from None
        return found

    @property
    def class_log_prior_(self) -> Floats:
        given = self.settings.class_prior
        weights = self.class_count_ + self.settings.prior_alpha if given is None else given
        check_finite(weights.sum())
        return log(shares(weights))

    @property
    def column_kinds_(self) -> dict[Hashable, Kind]:
        return dict(zip(self.statistics.keys, map(kind_of, self.statistics.columns), strict=True))

    @property
    def tables_(self) -> dict[Hashable, dict[Any, dict[Any, float]]]:
        labels, tables = self.labels(), {}
        for position, distribution in sorted(self.by_position().items()):
            names, numbers = distribution.table()
            by_class = (dict(zip(names, row, strict=True)) for row in numbers.tolist())
            tables[self.schema.keys[position]] = dict(zip(labels, by_class, strict=True))
        return tables

    @property
    def feature_importances_(self) -> Floats:
        distances, class_shares = np.zeros(self.n_features_in_), shares(self.class_count_)
        for position, distribution in self.by_position().items():
            distances[position] = distribution.distance(class_shares)
        return importance.normalized(distances)

    def by_position(self) -> dict[int, Distribution]:
        return dict(zip((feature.position for feature in self.schema.features), self.distributions, strict=True))

    def compile(self, parameters: Mapping[str, Any]) -> _core.Scorer:
        gaussians = [part for part in self.distributions if isinstance(part, Gaussian)]
        log_rates = [part.log_rates for part in self.distributions if isinstance(part, Poisson)]
        blank = np.zeros((len(self.classes_), 1))
        slots = [part.slots for part in self.distributions] or [blank]
        centres = np.array([part.centre for part in gaussians])
        return self.scorer(
            ENCODED,
            weights=np.hstack([*(part.means for part in gaussians), *log_rates, *slots, blank]).T,
            scales=np.hstack([blank[:, :0], *(part.normals.scales for part in gaussians)]).T,
            centres=centres if centres.any() else None,
            layout=_core.CodeLayout([part.shape[1] for part in slots], np.inf),
            prior=self.prior(),
            bias=self.prior(),
            reader=self.schema.reader(),
        )

    def score_columns(self, scorer: _core.Scorer, columns: list[Array], rows: int, mode: Mode) -> Array:
        result = super().score_columns(scorer, columns, rows, mode)
        for part, column in zip(self.distributions, columns, strict=True):
            if mode == "joint" and isinstance(part, Poisson):
                result += part.shared_terms(column)[:, None]
        return result

    def evidence(self, scorer: _core.Scorer, x: Any, label: int, against: int) -> Evidence:
        names, shown, encoded = self.schema.one_row(x)
        prior, terms, skipped = self.prior(), [], []
        ruled_out = np.isneginf(prior)
        for name, value, number, part in zip(names, shown, encoded.tolist(), self.distributions, strict=True):
            if np.isnan(number):
                skipped.append(name)
            else:
                terms.append((name, value, part.log_odds(number, label, against)))
                ruled_out |= part.rules_out(number)
        baseline = gap(prior[label], prior[against])
        return Evidence(baseline, [], names) if ruled_out.all() else Evidence(baseline, terms, skipped)

    def html(self) -> str:
        labels = self.labels()[:SHOWN_CLASSES]
        more = f", for the first {SHOWN_CLASSES} classes" if len(labels) < len(self.classes_) else ""
        tables = [html_table(f"prior{more}", ["", *labels], [["P", *np.exp(self.prior()[: len(labels)]).tolist()]])]
        for position, part in islice(sorted(self.by_position().items()), SHOWN_COLUMNS):
            names, numbers = part.table()
            caption = f"{self.schema.keys[position]} ({type(part).__name__.lower()})"
            rows = [
                [name, *row] for name, row in zip(names, numbers[: len(labels), :SHOWN_ROWS].T.tolist(), strict=False)
            ]
            rest = [[f"({len(names) - SHOWN_ROWS:,} more)"]] if len(names) > SHOWN_ROWS else []
            tables.append(html_table(caption, ["", *labels], rows + rest))
        if len(self.distributions) > SHOWN_COLUMNS:
            tables.append(f"<p>{len(self.distributions) - SHOWN_COLUMNS:,} more columns are in tables_.</p>")
        return f'<div style="display:flex;flex-wrap:wrap;gap:1em 2em;align-items:start">{"".join(tables)}</div>'


def _columns_of(empty: Any) -> tuple[list[Hashable], list[Any]]:
    if empty.ndim != 2:
        raise ValueError("X must be a table, not one column.")
    if hasattr(empty, "columns"):
        return list(empty.columns), list(empty.dtypes)
    return list(range(empty.shape[-1])), [empty.dtype] * empty.shape[-1]


def _count(column: Column, batch: Batch[Table], declared: Kind | None, earlier: ColumnStatistics) -> ColumnStatistics:
    kind = declared or (earlier.kind if earlier is not None and earlier.weights.any() else infer_kind(column))
    if kind != "categorical":
        return Numbers.of(kind, column, batch)
    if declared is None:
        refuse_numbers_as_text(column, earlier.categories.values if isinstance(earlier, Frequencies) else ())
    return Frequencies.of(column, batch)


class MixedNB(TableNB, IncrementalNB):
    """Naive Bayes on a table of numbers and categories. Missing values and unknown categories are left out.

    Parameters
    ----------
    columns : dict, optional
        From a column's name or position to "gaussian", "categorical", "poisson" or "ignore". Of the other columns,
        numbers are Gaussian, and strings, booleans and category types are categorical.
    alpha : float, default 1.0
        Added to the count of each category. A Poisson column gets as many extra rows at its overall mean.
    prior_alpha : float, default 0.0
        Added to the count of each class.
    class_prior : array-like of shape (classes,), optional
        Replaces the learnt prior, and is scaled to sum to 1.
    var_smoothing : float, default 1e-9
        This fraction of a column's overall variance is added to its variance in each class.
    ddof : float, default 0
        A variance's divisor is the class's weight less this. 1 gives the sample variance.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : arrays of shape (classes,)
    column_kinds_ : dict
        The kind of each column.
    tables_ : dict
        `tables_[column][label]` is `{category: probability}`, `{"mean": m, "variance": v}` or `{"rate": r}`.
    """

    _model_type = MixedModel

    tables_ = Fitted[dict[Any, dict[Any, dict[Any, float]]]]()

    def __init__(
        self,
        *,
        columns: Mapping[Any, str] | None = None,
        alpha: float = 1.0,
        prior_alpha: float = 0.0,
        class_prior: ArrayLike | None = None,
        var_smoothing: float = 1e-9,
        ddof: float = 0,
    ) -> None:
        self.columns = columns
        self.alpha = alpha
        self.prior_alpha = prior_alpha
        self.class_prior = class_prior
        self.var_smoothing = var_smoothing
        self.ddof = ddof

    def _repr_html_(self) -> str | None:
        return None if self._model is None else str(self._model.html())
