"""What the models on numeric matrices share."""

import copy
import reprlib
from abc import abstractmethod
from collections.abc import Hashable, Mapping
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from .. import _core
from .._engine.code_counts import CodeCounts
from .._engine.counting import Batch
from .._engine.numbers import gap
from .._engine.scoring import score_matrix
from .._engine.statistics import Moments, Sums
from .._estimator import Fitted, IncrementalNB
from .._explanation import Evidence
from .._input.matrix import Matrix
from .._input.names import check_columns, feature_names
from .._input.parameters import in_order_of, is_labelled, number_array
from .._input.reader import as_matrix
from .._model import Model, Settings
from .._types import Array, Floats, Mode

Counted = TypeVar("Counted", Sums, Moments, CodeCounts)


class ArrayModel(Model[Counted, Settings]):
    read = staticmethod(as_matrix)

    @staticmethod
    @abstractmethod
    def check_parameters(parameters: Mapping[str, Any], classes: Array, features: Array | range) -> Settings: ...

    @staticmethod
    @abstractmethod
    def count(batch: Batch[Matrix], settings: Settings) -> Counted: ...

    @abstractmethod
    def row_evidence(self, scorer: _core.Scorer, row: Matrix, label: int, against: int) -> Evidence: ...

    @classmethod
    def learn(cls, batch: Batch[Matrix], classes: Array, parameters: Mapping[str, Any], earlier: Self | None) -> Self:
        X = batch.X
        if earlier is not None:
            check_columns(X, earlier.current("feature_names_in_"), earlier.n_features_in_, cls.estimator_name)
        names = X.names if earlier is None else earlier.current("feature_names_in_")
        settings = cls.check_parameters(parameters, classes, range(X.shape[1]) if names is None else names)
        statistics = cls.count(batch, settings)
        if earlier is None:
            return cls(classes, statistics, settings, X.names)
        return cls(classes, earlier.statistics + statistics, settings, names)

    def with_parameters(self, parameters: Mapping[str, Any]) -> Self:
        return self.with_settings(self.check_parameters(parameters, self.classes_, self.feature_keys))

    @property
    def feature_keys(self) -> Array | range:
        names: Array | None = self.current("feature_names_in_")
        return range(self.n_features_in_) if names is None else names

    def align(self, other: Self) -> Counted:
        ours, theirs = (model.named(np.arange(model.n_features_in_)) for model in (self, other))
        if ours != theirs:
            raise ValueError(
                f"Cannot merge models with different columns: {reprlib.repr(ours)} and {reprlib.repr(theirs)}."
            )
        return other.statistics

    @property
    def n_features_in_(self) -> int:
        return self.statistics.features

    def predict(self, scorer: _core.Scorer, X: Any, mode: Mode, *, one_row: bool) -> Array:
        matrix = as_matrix(X, one_row=one_row)
        names = self.current("feature_names_in_")
        check_columns(matrix, names, self.n_features_in_, self.estimator_name, warns=not one_row)
        result = scorer.new_result(mode, len(matrix), matrix.is_float32 and not one_row)
        return score_matrix(scorer, matrix, mode, result, lambda row: self.refuse(scorer, matrix, row))

    def refuse(self, scorer: _core.Scorer, X: Matrix, row: int) -> None:
        """Raise the error for what the scorer refused at or after a row."""
        X.refuse(row, scorer.rule, self.estimator_name)

    def evidence(self, scorer: _core.Scorer, x: Any, label: int, against: int) -> Evidence:
        return self.row_evidence(scorer, as_matrix(x, one_row=True), label, against)

    def listed(self, baseline: float, columns: Array, values: Floats, odds: Floats) -> Evidence:
        return Evidence(baseline, zip(self.named(columns), values.tolist(), odds.tolist(), strict=True))

    def fallback(self) -> Floats:
        """The scores of a row that no class allows."""
        return self.prior()

    def impossible(self, columns: Array, label: int, against: int) -> Evidence:
        return Evidence(gap(*self.fallback()[[label, against]]), [], self.named(columns))

    def named(self, columns: Array) -> list[Hashable]:
        names = self.current("feature_names_in_")
        return list((columns if names is None else names[columns]).tolist())

    def check_assigned(self, name: str, value: Any) -> Any:
        if name == "feature_names_in_":
            names = feature_names(list(value)) if np.iterable(value) and not isinstance(value, str) else None
            if value is not None and (names is None or len(names) != self.n_features_in_):
                raise ValueError(f"feature_names_in_ must be {self.n_features_in_} strings.")
            return names
        if name in ("n_features_in_", "n_categories_"):
            numbers = number_array(value)
            if numbers is not None and np.array_equal(numbers, getattr(self, name)):
                return getattr(self, name)
        return super().check_assigned(name, value)


class ArrayNB(IncrementalNB):
    _model_type: ClassVar[type[ArrayModel[Any, Any]]]

    n_features_in_ = Fitted[int]()
    feature_names_in_ = Fitted[Array]()

    def to_sklearn(self) -> Any:
        """scikit-learn's estimator of the same name, fitted as this one is."""
        from sklearn import naive_bayes

        with self._lock:
            model, parameters = self._fitted_model(), self._parameters()
        assert isinstance(model, ArrayModel)
        if parameters.pop("handle_unknown", "error") != "error":
            raise ValueError("scikit-learn cannot reproduce handle_unknown='ignore'. Set it to 'error' first.")
        for name, value in parameters.items():  # scikit-learn goes by position alone
            if is_labelled(value):
                keys = model.classes_ if "prior" in name else model.feature_keys
                parameters[name] = in_order_of(keys, name, value)
        theirs = getattr(naive_bayes, model.estimator_name)(**copy.deepcopy(parameters))
        for name in dir(type(self)):
            is_fitted = isinstance(getattr(type(self), name, None), Fitted) and name != "feature_importances_"
            if is_fitted and (value := model.shown(name)) is not None:
                setattr(theirs, name, copy.deepcopy(value))
        return theirs
