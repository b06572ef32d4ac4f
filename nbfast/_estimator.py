"""What every estimator does: validate, count, compile, and swap the new model in with one assignment."""

import copyreg
import os
import reprlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np

from . import _core
from ._engine.threads import slices
from ._explanation import Explanation
from ._input.labels import (
    as_weights,
    check_length,
    encode_classes,
    encode_labels,
    label_type,
    plain,
    positions_in,
    warn_of_case_twins,
    warn_of_identifiers,
    warn_of_other_order,
)
from ._model import Model
from ._sklearn import UNCHANGED, SklearnProtocol, defaults, not_fitted_error
from ._types import Array, Floats, Mode

Value = TypeVar("Value")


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
            if estimator._model is None:
                raise not_fitted_error(f"{self.name} can be assigned only after a fit, which sets it.")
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
    feature_importances_ = Fitted[Floats]()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows of X and their labels y, forgetting any earlier fit."""
        rows = self._model_type.read(X)
        classes, labels = encode_classes(y)
        batch = self._model_type.batch(rows, labels, sample_weight, len(classes))
        _warn_of_other_orders(X, y, sample_weight)
        warn_of_identifiers(len(classes), len(labels))
        warn_of_case_twins(classes)
        if batch.weights is not None and not batch.weights.any():
            raise ValueError("Every sample weight is zero, so there is nothing to fit.")
        self._install(self._model_type.of(batch, classes, self._parameters(), None))
        return self

    def explain(self, x: Any, against: Any = None) -> Explanation:
        """Why one row gets its label, and not the runner-up or the class `against`."""
        scorer = self._compiled()
        model, labels = scorer.model, scorer.labels
        if len(labels) < 2:
            raise ValueError("The model has one class, so there is nothing to explain it against.")
        label, *others = np.argsort(-model.predict(scorer, x, "log_proba", one_row=True)[0], kind="stable").tolist()
        rival = others[0] if against is None else position_of(against, labels)
        return Explanation.of(labels[label], labels[rival], model.evidence(scorer, x, label, rival))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows, by weight, whose label is predicted."""
        predicted = np.asarray(self.predict(X))
        found, labels = encode_labels(y)
        check_length(labels, len(predicted))
        if label_type(found) != label_type(classes := self.classes_):
            raise ValueError(f"y holds {_few(found)}, but the model predicts labels such as {plain(classes)[0]!r}.")
        weights = as_weights(sample_weight, len(labels))
        if weights is not None and not weights.any():
            raise ValueError("Every sample weight is zero, so there is nothing to score.")
        _warn_of_other_orders(X, y, sample_weight)
        if found.dtype.kind == "U":  # a label counts as its twin among the classes
            positions = positions_in(classes, found)
            found = np.where(positions < 0, found, classes[positions])
        right = np.concatenate([found[labels[rows]] == predicted[rows] for rows in slices(len(labels), 1 << 14)])
        return float(np.average(right, weights=weights))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file for `nbfast.load`. If the call fails or is killed, any earlier file stays whole."""
        from ._files.container import write_atomically
        from ._files.models import to_bytes

        write_atomically(Path(path), to_bytes(self))

    def _parameters(self) -> dict[str, Any]:
        """Those of nbfast's own class, which a subclass need not take in its constructor."""
        own = next(kind for kind in type(self).__mro__ if "_model_type" in vars(kind))
        return {name: getattr(self, name) for name in defaults(own)}

    def _read_at_prediction(self) -> list[str]:
        return [name for name in self._parameters() if isinstance(getattr(type(self), name, None), ReadAtPrediction)]

    def _install(self, model: Model[Any, Any], parameters: dict[str, Any] | None = None) -> _core.Scorer:
        with self._lock:
            scorer = model.compile(parameters or self._parameters())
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

    def _predict_batch(self, X: Any, mode: Mode) -> Any:
        scorer = self._compiled()
        return scorer.model.predict(scorer, X, mode, one_row=False)

    def _predict_row(self, x: Any, mode: Mode) -> Any:
        scorer = self._compiled()
        result = scorer.model.predict(scorer, x, mode, one_row=True)
        if mode == "labels":
            return plain(result)[0]
        return dict(zip(scorer.labels, result[0].tolist(), strict=True))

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


class IncrementalNB(NaiveBayes):
    """An estimator whose statistics add up."""

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows. Any batching gives the model of one `fit`. The first call names all `classes`."""
        rows = self._model_type.read(X)
        found, labels = encode_labels(y)
        with self._lock:
            known = _declared_classes(classes, self._model)
            positions = positions_in(known, found)
            if positions.min() < 0:
                raise ValueError(
                    f"The target label(s) {_few(found[positions < 0])} in y do not exist in the initial classes "
                    f"{_few(known)}. See row {np.argmin(positions[labels])}."
                )
            _core.renumber(labels, positions)
            _warn_of_other_orders(X, y, sample_weight)
            batch = replace(self._model_type.batch(rows, labels, sample_weight, len(known)), is_whole=False)
            self._install(self._model_type.of(batch, known, self._parameters(), self._model))
        return self

    def set_partial_fit_request(
        self, *, classes: bool | str | None = UNCHANGED, sample_weight: bool | str | None = UNCHANGED
    ) -> Self:
        """Say whether, or under which names, meta-estimators pass classes and weights to `partial_fit`."""
        return self._request("partial_fit", classes=classes, sample_weight=sample_weight)


def position_of(label: Any, labels: Sequence[Any]) -> int:
    label = label.item() if isinstance(label, np.number | np.str_) else label
    if label not in labels:
        raise ValueError(f"{label!r} is not one of the classes {reprlib.repr(list(labels))}.")
    return labels.index(label)


def _declared_classes(classes: Any, earlier: Model[Any, Any] | None) -> Array:
    if classes is None:
        if earlier is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        return earlier.classes_
    classes = list(classes) if isinstance(classes, set | frozenset) else classes
    if earlier is None:
        declared = encode_classes(classes, "classes")[0]
        warn_of_case_twins(declared)
        return declared
    declared = encode_labels(classes, "classes")[0]
    if set(positions_in(earlier.classes_, declared).tolist()) != set(range(len(earlier.classes_))):
        raise ValueError(
            f"classes={_few(declared)} is not the same as on last call to partial_fit, {_few(earlier.classes_)}."
        )
    return earlier.classes_


def _few(labels: Array) -> str:
    return reprlib.repr(plain(labels[:7]))


def _warn_of_other_orders(X: Any, y: Any, sample_weight: Any) -> None:
    warn_of_other_order(X, y, "y")
    warn_of_other_order(X, sample_weight, "sample_weight")
