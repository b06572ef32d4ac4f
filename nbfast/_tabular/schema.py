"""What a model knows of a table's columns, and so how it encodes new rows for the kernels."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._engine.scoring import score_matrix
from .._estimator import Fitted, NaiveBayes
from .._model import Counted, Model, Settings
from .._types import Array, Floats, Mode
from .cells import Categories, CellError, as_number
from .column import Column, cell_error
from .kinds import Kind
from .table import StackedColumns, Table, as_table, as_table_row


class Feature(NamedTuple):
    """A column that a scorer reads."""

    position: int
    kind: Kind
    categories: Categories | None = None

    def encode(self, column: Column) -> Array:
        if self.categories is None:
            return column.numbers(is_count=self.kind == "poisson")
        return column.codes(self.categories)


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
        columns = table.select(self.keys, (feature.position for feature in self.features), self.estimator_name)
        return [feature.encode(column) for feature, column in zip(self.features, columns, strict=True)]

    def encode_cell(self, number: int, value: Any) -> float:
        position, kind, categories = self.features[number]
        try:
            return as_number(value, is_count=kind == "poisson") if categories is None else categories.code(value)
        except CellError as error:
            raise cell_error(self.keys[position], 0, value, error) from None

    def reader(self) -> _core.RowReader:
        return _core.RowReader(
            self.names,
            [feature.position for feature in self.features],
            len(self.keys),
            [None if feature.categories is None else feature.categories.codes for feature in self.features],
            [feature.kind == "poisson" for feature in self.features],
            self.encode_cell,
        )

    def one_row(self, x: Any) -> tuple[list[Hashable], list[Any], Floats]:
        """The features' names, their values to show, and their encoding with NaN for whatever is skipped."""
        encoded, shown = np.array(self.encode(as_table_row(x)), np.float64).reshape(-1), []
        for number, (feature, value) in enumerate(zip(self.features, encoded.tolist(), strict=True)):
            if feature.categories is not None and value < 0:
                encoded[number] = np.nan
            shown.append(value if feature.categories is None or value < 0 else feature.categories.values[int(value)])
        return self.names, shown, encoded


class TableModel(Model[Counted, Settings]):
    schema: Schema

    read = staticmethod(as_table)

    @property
    def n_features_in_(self) -> int:
        return len(self.schema.keys)

    def predict(self, scorer: _core.Scorer, X: Any, mode: Mode, *, one_row: bool) -> Array:
        table = as_table_row(X) if one_row else as_table(X)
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
