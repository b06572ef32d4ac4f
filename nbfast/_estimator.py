"""What every estimator does: validate, count, compile, and swap the new model in with one assignment."""

import copyreg
import reprlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np

from . import _core
from ._counting import Batch
from ._input.columns import check_columns
from ._input.labels import as_weights, encode_labels, positions_in
from ._input.matrix import Matrix, as_matrix, as_row
from ._model import Model, check_finite
from ._sklearn import SklearnProtocol, not_fitted_error
from ._threads import even_ranges, run_tasks, threads_for
from ._types import Array, Codes, Floats, Mode

Value = TypeVar("Value")

TERMS_PER_STEP = 1 << 26  # some 10 ms of scoring, or 0.3 s where every row needs refining
TASKS_PER_THREAD = 4  # evens out threads that start late or run slowly


class Fitted(Generic[Value]):
    """A fitted attribute: read-only in place, and recompiling the scorer when assigned."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, estimator: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, estimator: "NaiveBayes", owner: type | None = None) -> Value: ...
    def __get__(self, estimator: "NaiveBayes | None", owner: type | None = None) -> Any:
        if estimator is None:
            return self
        value = estimator._fitted_model().shown(self.name)
        if value is None:
            raise AttributeError(f"This {type(estimator).__name__} has no {self.name}.")
        return value

    def __set__(self, estimator: "NaiveBayes", value: Any) -> None:
        with estimator._lock:
            estimator._install(estimator._fitted_model().with_assigned(self.name, value))

    def __delete__(self, estimator: "NaiveBayes") -> None:
        self.__set__(estimator, None)


class ReadAtPrediction:
    """A parameter that takes effect on a fitted model. As with any parameter, a bad value is refused at its use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, estimator: "NaiveBayes | None", owner: type | None = None) -> Any:
        return self if estimator is None else vars(estimator).get(self.name)

    def __set__(self, estimator: "NaiveBayes", value: Any) -> None:
        with estimator._lock:
            vars(estimator)[self.name] = value
            estimator._scorer = None


class NaiveBayes(_core.Predictor, SklearnProtocol):
    """The prediction methods are compiled: see predictor.pxi."""

    _model_type: ClassVar[type[Model[Any, Any]]]

    classes_ = Fitted[Array]()
    class_count_ = Fitted[Floats]()
    n_features_in_ = Fitted[int]()
    feature_names_in_ = Fitted[Array]()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from X (rows, features) and its labels y, forgetting any earlier fit. Weight k counts as k rows."""
        matrix = as_matrix(X)
        classes, labels = encode_labels(y)
        batch = self._batch(matrix, labels, sample_weight, len(classes))
        if batch.weights is not None and not batch.weights.any():
            raise ValueError("Every sample weight is zero, so there is nothing to fit.")
        self._learn(batch, classes, None)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows. Any batching gives the model of one `fit`. The first call names all `classes`."""
        matrix = as_matrix(X)
        found, labels = encode_labels(y)
        with self._lock:
            earlier = self._model
            known = _declared_classes(classes, earlier)
            if earlier is not None:
                check_columns(matrix, earlier.feature_names_in_, earlier.n_features_in_, type(self).__name__)
            positions = positions_in(known, found)
            if positions.min() < 0:
                raise ValueError(
                    f"The target label(s) {_few(found[positions < 0])} in y do not exist in the initial classes "
                    f"{_few(known)}. See row {np.argmin(positions[labels])}."
                )
            _core.renumber(labels, positions)
            self._learn(self._batch(matrix, labels, sample_weight, len(known)), known, earlier)
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows, by weight, whose label is predicted."""
        predicted = self.predict(X)
        found, labels = encode_labels(y)
        _check_length(labels, len(predicted))
        if (found.dtype.kind in "US") != (predicted.dtype.kind in "US"):
            raise ValueError(f"y holds {_few(found)}, but the model predicts labels such as {predicted[0].item()!r}.")
        weights = as_weights(sample_weight, len(labels))
        if weights is not None and not weights.any():
            raise ValueError("Every sample weight is zero, so there is nothing to score.")
        return float(np.average(found[labels] == predicted, weights=weights))

    def _batch(self, X: Matrix, labels: Codes, sample_weight: Any, classes: int) -> Batch:
        _check_length(labels, X.shape[0])
        return Batch(X, labels, as_weights(sample_weight, X.shape[0]), classes, type(self).__name__)

    def _learn(self, batch: Batch, classes: Array, earlier: Model[Any, Any] | None) -> None:
        features = batch.X.shape[1]
        settings = self._model_type.check_parameters(vars(self), len(classes), features)
        with np.errstate(over="ignore", invalid="ignore"):  # compiling refuses what has overflowed
            statistics = self._model_type.count(batch, settings)
            if earlier is not None:
                statistics = earlier.statistics + statistics
            check_finite(statistics.weights.sum())
        names = batch.X.names if earlier is None else earlier.feature_names_in_
        self._install(self._model_type(classes, features, names, statistics, settings))

    def _install(self, model: Model[Any, Any]) -> _core.Scorer:
        with self._lock:
            scorer = model.compile(vars(self))
            self._scorer, self._model = scorer, model
        return scorer

    def _fitted_model(self) -> Model[Any, Any]:
        model: Model[Any, Any] | None = self._model
        if model is None:
            raise not_fitted_error(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")
        return model

    def _compiled(self) -> _core.Scorer:
        if (scorer := self._scorer) is not None:
            return scorer
        with self._lock:
            return self._scorer or self._install(self._fitted_model())

    def _predict_batch(self, X: Any, mode: Mode) -> Array:
        scorer, matrix = self._compiled(), as_matrix(X)
        return self._score(scorer, matrix, mode, one_row=False)

    def _predict_row(self, x: Any, mode: Mode) -> Any:
        scorer = self._compiled()
        result = self._score(scorer, as_row(x), mode, one_row=True)[0]
        if mode == "labels":
            return result.item()
        return dict(zip(scorer.model.current("classes_").tolist(), result.tolist(), strict=True))

    def _score(self, scorer: _core.Scorer, X: Matrix, mode: Mode, *, one_row: bool) -> Array:
        model, name = scorer.model, type(self).__name__
        check_columns(X, model.current("feature_names_in_"), model.n_features_in_, name, warns=not one_row)
        rows, classes = X.shape[0], len(model.classes_)
        result = scorer.new_result(mode, rows, X.is_float32 and not one_row)
        # A sparse row may also bring pinned features.
        widening = 1 + scorer.pinned_count * rows / (X.stored + rows) if X.is_sparse else 1
        cost = widening * (classes + 8)

        def task(start: int, stop: int) -> Iterator[None]:
            for part, piece in X.pieces(start, stop, int(TERMS_PER_STEP / cost)):
                if (row := scorer.score_into(result[part], mode, piece)) >= 0:
                    model.refuse(scorer, X, part.start + row, name)
                yield

        threads = threads_for((X.stored + rows) * cost * (0.15 if X.is_sparse else 0.04))
        parts = even_ranges(rows, 1 if threads == 1 else threads * TASKS_PER_THREAD)
        run_tasks([task(*part) for part in parts], threads)
        return result

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), self.__getstate__()  # type: ignore[attr-defined]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_model": self._model}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._scorer, self._model = None, vars(self).pop("_model")
        with suppress(ValueError):  # unfitted, or with a bad parameter that the first prediction will name
            self._compiled()


def _declared_classes(classes: Any, earlier: Model[Any, Any] | None) -> Array:
    if classes is None:
        if earlier is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        return earlier.classes_
    declared = encode_labels(list(classes) if isinstance(classes, set | frozenset) else classes, "classes")[0]
    if earlier is None:
        return declared
    if declared.tolist() != earlier.classes_.tolist():
        raise ValueError(
            f"classes={_few(declared)} is not the same as on last call to partial_fit, {_few(earlier.classes_)}."
        )
    return earlier.classes_


def _check_length(labels: Codes, rows: int) -> None:
    if len(labels) != rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {rows} rows and {len(labels)} labels.")


def _few(labels: Array) -> str:
    return reprlib.repr(labels[:7].tolist())
