"""What a model knows of a table's columns, and so how it encodes new rows for the kernels."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._engine.scoring import score_matrix
from .._estimator import Fitted, NaiveBayes
from .._input.categories import Categories
from .._input.column import objects
from .._input.encoders import CategoryEncoder, Encoder, NumberEncoder
from .._input.matrix import StackedColumns
from .._input.number_text import DecimalMark
from .._input.reader import as_table
from .._input.rules import Rule
from .._input.table import Table, is_unnamed
from .._model import Counted, Model, Settings
from .._types import Array, Floats, Mode
from .kinds import Kind

LARGEST_COUNT = 2**53  # past this, float64 skips whole numbers
NOT_A_COUNT = "but a Poisson column takes whole numbers from 0 to 2**53. Declare other numbers as 'gaussian'"


def number_encoder(kind: str, mark: DecimalMark | None) -> NumberEncoder:
    if kind == "poisson":
        return NumberEncoder(mark, Rule(low=0, high=LARGEST_COUNT, whole=True), NOT_A_COUNT)
    return NumberEncoder(mark)


class Feature(NamedTuple):
    """A column that a scorer reads."""

    position: int
    kind: Kind
    categories: Categories | None = None
    decimal_mark: DecimalMark | None = None
    has_gaps: bool = False  # in training

    @property
    def encoder(self) -> Encoder:
        numbers = number_encoder(self.kind, self.decimal_mark)
        if self.categories is None:
            return numbers
        return CategoryEncoder(self.categories, None if self.kind == "categorical" else numbers)


@dataclass(frozen=True)
class Schema:
    keys: tuple[Hashable, ...]
    features: list[Feature]  # in the scorer's order
    estimator_name: str

    @property
    def names(self) -> list[Hashable]:
        return [self.keys[feature.position] for feature in self.features]

    def encode(self, table: Table) -> list[Array]:
        """Numbers with NaN for missing values, and codes with -1."""
        optional = {feature.position for feature in self.features if feature.has_gaps}
        columns = table.select(
            self.keys, (feature.position for feature in self.features), self.estimator_name, optional
        )
        return [feature.encoder.column(column) for feature, column in zip(self.features, columns, strict=True)]

    def reader(self) -> _core.RowReader:
        has_names = not is_unnamed(self.keys)
        return _core.RowReader(
            self.names,
            [feature.position for feature in self.features],
            len(self.keys),
            [feature.encoder for feature in self.features],
            [feature.has_gaps and has_names for feature in self.features],
        )

    def one_row(self, x: Any) -> tuple[list[Hashable], list[Any], Floats]:
        """The features' names, their values to show, and their encoding with NaN for whatever is skipped."""
        encoded, shown = np.array(self.encode(as_table(x, one_row=True)), np.float64).reshape(-1), []
        for number, (feature, value) in enumerate(zip(self.features, encoded.tolist(), strict=True)):
            if feature.categories is not None and value < 0:
                encoded[number] = np.nan
            shown.append(None if np.isnan(encoded[number]) else feature.encoder.shown(value))
        return self.names, shown, encoded


class TableModel(Model[Counted, Settings]):
    schema: Schema

    read = staticmethod(as_table)

    @property
    def n_features_in_(self) -> int:
        return len(self.schema.keys)

    def check_assigned(self, name: str, value: Any) -> Any:
        """SHAP clears the names. That only hides them, as a table model takes rows without names anyway."""
        if name == "feature_names_in_" and (value is None or np.array_equal(value, objects(self.schema.keys))):
            return None if value is None else self.feature_names_in_
        return super().check_assigned(name, value)

    def predict(self, scorer: _core.Scorer, X: Any, mode: Mode, *, one_row: bool) -> Array:
        table = as_table(X, one_row=one_row)
        return self.score_columns(scorer, self.schema.encode(table), len(table), mode)

    def score_columns(self, scorer: _core.Scorer, columns: list[Array], rows: int, mode: Mode) -> Array:
        # A model that reads no column has one feature, which is always missing.
        matrix = StackedColumns(columns or [np.full(rows, np.nan)])
        result = scorer.new_result(mode, rows, False)
        return score_matrix(
            scorer, matrix, mode, result, lambda row: matrix.refuse(row, scorer.rule, self.estimator_name)
        )


def refuse_blank_labels(classes: Array) -> None:
    if classes.dtype.kind == "U" and not all(label.strip() for label in classes.tolist()):
        raise ValueError("Input y contains a blank label, which is a missing one. Every row needs a label.")


def string_names(keys: tuple[Hashable, ...]) -> Array | None:
    return np.array(keys, object) if all(isinstance(key, str) for key in keys) else None


class TableNB(NaiveBayes):
    _input_tags = {"allow_nan": True, "string": True, "dict": True}  # noqa: RUF012

    n_features_in_ = Fitted[int]()
    feature_names_in_ = Fitted[Array]()
    class_log_prior_ = Fitted[Floats]()
    column_kinds_ = Fitted[dict[Any, str]]()
