"""The textbook classifier: a counted prior, and a distribution of its own kind for each column."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._columns.inference import infer_kind, refuse_numeric_categories
from .._engine import importance
from .._engine.counting import Batch
from .._engine.numbers import check_finite, gap, log, shares
from .._estimator import Fitted, IncrementalNB
from .._explanation import Evidence
from .._html import html_table
from .._input import parameters as check
from .._input.categories import Categories
from .._input.column import Column
from .._input.encoders import refuse_codes_for_words
from .._input.rules import ENCODED
from .._input.table import DictTable, Table, is_unnamed
from .._model import ANY_LOG
from .._types import Array, Floats, Mode
from .._util.cached import cached_property
from .distributions import Categorical, Distribution, Gaussian, MixedSettings, Poisson, estimate
from .kinds import Kind, declared_kinds
from .schema import Feature, Schema, TableModel, TableNB, refuse_blank_labels, string_names
from .statistics import ColumnStatistics, Frequencies, Numbers, TableStatistics, check_cells, gap_weights, kind_of

SCORING_ORDER = [Gaussian, Poisson, Categorical]
FEWEST_CODES = 5  # in fewer rows, numbers after words are more likely new categories, as "2" is after "more"
SHOWN_COLUMNS, SHOWN_ROWS, SHOWN_CLASSES = 40, 25, 12


class MixedModel(TableModel[TableStatistics, MixedSettings]):
    estimator_name = "MixedNB"
    assignable: ClassVar = {"class_log_prior_": ANY_LOG}

    @staticmethod
    def check_parameters(parameters: Mapping[str, Any], classes: Array) -> MixedSettings:
        numbers = {
            name: check.non_negative(name, parameters[name]) for name in MixedSettings._fields if name != "class_prior"
        }
        return MixedSettings(class_prior=check.priors("class_prior", parameters["class_prior"], classes), **numbers)

    @classmethod
    def learn(cls, batch: Batch[Table], classes: Array, parameters: Mapping[str, Any], earlier: Self | None) -> Self:
        settings = cls.check_parameters(parameters, classes)
        refuse_blank_labels(classes)
        guide = earlier or batch.first_part
        before = {} if guide is None else dict(enumerate(guide.statistics.columns))
        keys, are_dicts = tuple(batch.X.keys), isinstance(batch.X, DictTable)
        if guide is not None:
            known = guide.statistics.keys
            adds_keys = are_dicts and not (known and is_unnamed(known) and set(known).isdisjoint(keys))
            keys = tuple(dict.fromkeys(known + keys)) if adds_keys else known
        declared = declared_kinds(parameters["columns"], keys, may_come_later=are_dicts and not batch.is_whole)
        ignored = {j for j in before if before[j] is None and j not in declared}
        read = [j for j in range(len(keys)) if declared.get(j) != "ignore" and j not in ignored]
        counted = {
            j: _count(column, batch, declared.get(j), before.get(j))
            for j, column in zip(read, batch.X.select(keys, read, cls.estimator_name, set(read)), strict=True)
        }
        statistics = TableStatistics(batch.class_weights(), keys, tuple(map(counted.get, range(len(keys)))))
        return cls(
            classes, statistics if earlier is None else earlier.statistics + statistics, settings, string_names(keys)
        )

    def parameters(self) -> dict[str, Any]:
        return self.settings._asdict()

    def with_parameters(self, parameters: Mapping[str, Any]) -> Self:
        settings = self.check_parameters(parameters, self.classes_)
        return replace(self.with_settings(settings), feature_names_in_=string_names(self.statistics.keys))

    def align(self, other: Self) -> TableStatistics:
        ours, theirs = self.statistics.keys, other.statistics.keys
        if ours and theirs and set(ours) != set(theirs) and (is_unnamed(ours) or is_unnamed(theirs)):
            raise ValueError("Cannot merge models with different columns, unless both have names for them.")
        return other.statistics

    def check_partitions(self, first_part: Self, parameters: Mapping[str, Any]) -> None:
        declared = declared_kinds(parameters["columns"], self.statistics.keys)
        for j, counted in enumerate(self.statistics.columns):
            if isinstance(counted, Frequencies) and j not in declared and counted.is_guessed:
                refuse_numeric_categories(self.statistics.keys[j], counted.categories)

    @cached_property
    def scored(self) -> list[tuple[Feature, Distribution]]:
        """In the scorer's order."""
        counted_columns = [(j, column) for j, column in enumerate(self.statistics.columns) if column is not None]
        categories = sum(len(column.categories) for _, column in counted_columns if isinstance(column, Frequencies))
        check_cells(categories, len(self.classes_), "The columns have")
        found = []
        for position, counted in counted_columns:
            gaps = gap_weights(counted, self.class_count_)
            try:
                part = estimate(counted, gaps, self.settings)
            except ValueError as error:
                raise ValueError(f"Column {self.statistics.keys[position]!r}: {error}") from None
            known = part.categories if isinstance(part, Categorical) else None
            mark = counted.decimal_mark if isinstance(counted, Numbers) else None
            found.append((Feature(position, counted.kind, known, mark, bool(gaps.any())), part))
        return sorted(found, key=lambda pair: SCORING_ORDER.index(type(pair[1])))

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.statistics.keys, [feature for feature, _ in self.scored], self.estimator_name)

    @property
    def distributions(self) -> list[Distribution]:
        return [part for _, part in self.scored]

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


def _count(column: Column, batch: Batch[Table], declared: Kind | None, earlier: ColumnStatistics) -> ColumnStatistics:
    kind: Any = declared or (earlier.kind if earlier is not None and earlier.weights.any() else infer_kind(column))
    if kind != "categorical":
        return Numbers.of(kind, column, batch, earlier.decimal_mark if isinstance(earlier, Numbers) else None)
    counted = replace(Frequencies.of(column, batch), is_guessed=declared is None and column.type != "category")
    if isinstance(earlier, Frequencies):
        if declared is None and len(batch.X) >= FEWEST_CODES:
            refuse_codes_for_words(column, earlier.categories)
        if counted.is_guessed and not counted.categories.codes.keys() <= earlier.categories.codes.keys():
            refuse_numeric_categories(column.name, Categories.of(earlier.categories.values + counted.categories.values))
    return counted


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
