"""What every estimator does: read, count, build a plan, and swap the new model in with one assignment."""

import copyreg
import reprlib
from abc import abstractmethod
from collections.abc import Callable, Sequence, Sized
from contextlib import suppress
from types import GeneratorType
from typing import Any, ClassVar, Generic, Self, TypeAlias, TypeVar

import numpy as np

from .. import _core
from .._drift.report import Drift
from .._input import parameters as check
from .._input.classes import encode_classes, label_type, plain, positions_in, warn_of_identifiers, warn_of_near_twins
from .._input.labels import as_numpy_time, encode_labels
from .._input.pairing import as_weights, check_length, warn_of_other_orders
from .._model.attributes import Fitted, other_labels
from .._model.migrations import migrated
from .._model.model import AnyModel, Model, SettingsT, StatisticsT
from .._model.restoring import restored_model
from .._model.saving import File, to_bytes, write_to
from .._plan.plan import Plan
from .._serving.explanation import Explanation
from .._serving.explanations import Explanations
from .._serving.scorers import scorer_for
from .._statistics.base import Statistics
from .._statistics.batch import Batch
from .._storage.container import unpack
from .._storage.values import Reader, Writer
from .._util.errors import not_fitted_error
from .._util.numbers import check_finite
from .._util.threads import slices
from .._util.types import Array, Codes, Floats, Label, Labels, Mode, Parameters, Row, TableLike, Unchecked, Weights
from .exporting import Exporting
from .notebook import importances_html, summary_html
from .sklearn_protocol import SklearnProtocol, defaults

Answer = TypeVar("Answer")


class NaiveBayes(_core.Predictor, Exporting, SklearnProtocol, Generic[StatisticsT, SettingsT]):
    """A subclass supplies the abstract methods. The prediction methods are compiled, in `Predictor`."""

    _reads_matrices: ClassVar[bool] = False
    _read_at_prediction: ClassVar[tuple[str, ...]] = ()  # the parameters that take effect on a fitted model
    _own_class: ClassVar[type]  # the one of nbfast's estimators that a class is, or derives from
    _parameter_names: ClassVar[tuple[str, ...]]  # of that class

    classes_ = Fitted[Array](lambda model: model.classes, other_labels, is_outlined=True)
    class_count_ = Fitted[Floats](lambda model: model.statistics.weights, is_outlined=True)
    feature_importances_: Fitted[Floats]

    def __init_subclass__(cls, **options: Unchecked) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("nbfast."):
            cls._own_class = cls
            cls._parameter_names = tuple(defaults(cls))

    @staticmethod
    @abstractmethod
    def _read(X: TableLike | Row, *, one_row: bool = False) -> Sized:
        """Return training rows, or one of them, in the form that `_learn` takes."""

    @staticmethod
    @abstractmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> SettingsT:
        """Check the parameters against the classes and the features' names."""

    @classmethod
    @abstractmethod
    def _learn(
        cls, batch: Batch[Any], classes: Array, parameters: Parameters, earlier: Model[StatisticsT, SettingsT] | None
    ) -> Model[StatisticsT, SettingsT]:
        """Return the model of the batch and of any earlier rows."""

    @classmethod
    @abstractmethod
    def _plan(cls, model: Model[StatisticsT, SettingsT], parameters: Parameters) -> Plan:
        """Return the model's plan. `parameters` are as they are now, for the few that are read at prediction."""

    @classmethod
    @abstractmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> StatisticsT:
        """Return the statistics in a file, given the parameters of their fit."""

    @abstractmethod
    def _drift(self, model: Model[StatisticsT, SettingsT], X: TableLike) -> Drift:
        """Compare rows with the model."""

    @staticmethod
    def _store(model: Model[StatisticsT, SettingsT], writer: Writer) -> None:
        """Hand over the statistics, to be saved."""
        model.statistics.write(writer)

    def fit(self, X: TableLike, y: Labels, sample_weight: Weights = None) -> Self:
        """Learn from the rows of X, and forget any earlier fit.

        Parameters
        ----------
        X : matrix, table or texts
            The rows, in any container that this estimator takes.
        y : array-like of shape (rows,)
            Each row's label: strings, whole numbers, booleans or dates.
        sample_weight : float or array-like of shape (rows,), optional
            A weight of k counts as k copies of a row.

        Returns
        -------
        self

        Examples
        --------
        >>> nbfast.GaussianNB().fit([[1.0], [2.0], [9.0]], ["low", "low", "high"]).class_count_.tolist()
        [1.0, 2.0]
        """
        rows = self._read(X)
        classes, labels = encode_classes(y)
        batch = self._batch(rows, labels, sample_weight, len(classes), is_whole=True)
        if batch.weights is not None and not batch.weights.any():
            raise ValueError("Every sample weight is zero, so there is nothing to fit.")
        warn_of_other_orders(X, y=y, sample_weight=sample_weight)
        warn_of_identifiers(len(classes), len(labels))
        warn_of_near_twins(classes)
        self._begin(batch, classes)
        return self

    def predict_top(self, X: TableLike, k: int) -> tuple[Array, Floats]:
        """Predict the k most probable labels of each row, without building a table of all classes.

        Parameters
        ----------
        X : matrix, table or texts
            The rows, in any container that `fit` takes.
        k : int
            With fewer classes than this, all are returned.

        Returns
        -------
        labels, probabilities : arrays of shape (rows, k)
            The most probable first.

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3], [2, 2]], ["a", "b", "c"])
        >>> labels, probabilities = model.predict_top([[0, 2]], 2)
        >>> labels.tolist(), probabilities.round(2).tolist()
        ([['b', 'c']], [[0.69, 0.27]])
        """
        k = check.at_least_one("k", k)

        def shortlist(scorer: _core.Scorer, rows: TableLike) -> tuple[Array, Floats]:
            """Rank the classes under one scorer."""
            classes = scorer.plan.classes
            top = scorer.source.end(scorer, rows, _core.Shortlist(len(classes), min(k, len(classes))))
            return classes.take(top["positions"]), np.ascontiguousarray(top["chances"])

        return self._serve_batch(X, shortlist)

    def explain(self, x: Row, against: Label = None, *, label: Label = None) -> Explanation:
        """Say why one row gets its label.

        Parameters
        ----------
        x : one row
            In any form that `predict_one` takes.
        against, label : labels, optional
            The class to compare with, and the one that the numbers speak for. Each that is left out is the strongest
            other class: by default, the runner-up and the prediction.

        Returns
        -------
        Explanation
            The log-odds of the label against the other class, feature by feature.

        Examples
        --------
        >>> model = nbfast.MixedNB().fit([{"plan": "free"}, {"plan": "team"}], ["left", "stayed"])
        >>> model.explain({"plan": "free"})
        left against stayed: log-odds +0.693
          plan = free     +0.693  ++++++++++++++++++++
          (baseline)      +0.000
        """
        return self._serve_row(lambda scorer: scorer.source.explain(scorer, x, pairing(scorer.labels, label, against)))

    def explain_many(self, X: TableLike, against: Label = None, *, label: Label = None) -> Explanations:
        """Say why each row of a batch gets its label.

        Parameters
        ----------
        X : matrix, table or texts
            The rows, in any container that `fit` takes.
        against, label : labels, optional
            As in `explain`. With `label`, a positive number speaks for that class in every row.

        Returns
        -------
        Explanations
            A sequence of `Explanation`, with the same numbers as arrays.

        Examples
        --------
        >>> rows = [{"plan": "free", "age": 20}, {"plan": "team", "age": 50}]
        >>> names, sizes = nbfast.MixedNB().fit(rows, ["left", "stayed"]).explain_many(rows).top(1)
        >>> names.tolist()
        [['age'], ['age']]
        """
        return self._serve_batch(
            X, lambda scorer, rows: scorer.source.explain_many(scorer, rows, pairing(scorer.labels, label, against))
        )

    def score(self, X: TableLike, y: Labels, sample_weight: Weights = None) -> float:
        """Measure the accuracy on labelled rows.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.

        Returns
        -------
        float
            The share of the rows, by weight, whose label is predicted.

        Examples
        --------
        >>> nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).score([[2, 1], [2, 0]], ["a", "b"])
        0.5
        """
        return accuracy(np.asarray(self.predict(X)), self.classes_, X, y, sample_weight)

    def drift(self, X: TableLike) -> Drift:
        """Say how rows differ from those of training. It needs no labels, and no copy of the training rows.

        Parameters
        ----------
        X : matrix, table or texts
            The rows, in any container that `predict` takes.

        Returns
        -------
        Drift
            Its `drifted` lists the columns whose change is both large and beyond chance.

        Examples
        --------
        >>> model = nbfast.MixedNB().fit([{"price": 9.5}, {"price": 30.0}] * 50, ["left", "stayed"] * 50)
        >>> model.drift([{"price": 950}, {"price": 3000}] * 50)
        1 of 1 columns have drifted, in 100 rows
        column  missing  unseen  shift  largest change  training   now
        price      0.0%       -  95.4%  mean               19.75  1975  drifted
        """
        with np.errstate(all="ignore"):  # a figure without rows behind it is NaN, and is not judged
            return self._drift(self._fitted_model(), X)

    def save(self, path: File) -> None:
        """Write a model file for `nbfast.load`. If the call fails or is killed, any earlier file stays whole.

        Parameters
        ----------
        path : str, path-like or binary file object
            A file object is written where it stands, and stays open.

        Returns
        -------
        None

        Examples
        --------
        >>> nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).save("model.nbfast")
        >>> nbfast.load("model.nbfast").predict_one([0, 1])
        'b'
        """
        write_to(path, self._to_bytes())

    def _to_bytes(self, rule: Parameters | None = None) -> bytes:
        """Return the content of the model's file, with the parameters of any `Decision` on top of it."""
        with self._state.writing():
            model = self._fitted_model()
            parameters = self._parameters()
        if type(self) is not self._own_class:
            raise ValueError(f"{type(self).__name__} is a subclass, whose code a model file cannot hold. Use pickle.")
        return to_bytes(self._name(), model, parameters, self._store, rule)

    def _exported(self) -> tuple[Plan, None]:
        with self._state.writing():
            return self._plan(self._fitted_model(), self._parameters()), None

    @classmethod
    def _name(cls) -> str:
        """Return the name of nbfast's own class, also for a user's subclass."""
        return cls._own_class.__name__

    def _parameters(self) -> dict[str, Unchecked]:
        """Return the parameters of nbfast's own class, which a subclass need not take in its constructor."""
        return {name: getattr(self, name) for name in self._parameter_names}

    @classmethod
    def _batch(
        cls,
        rows: Sized,
        labels: Codes,
        sample_weight: Weights,
        classes: int,
        *,
        is_whole: bool,
        first_part: Statistics | None = None,
    ) -> Batch[Sized]:
        """Check the labels and the weights against the rows, and put the three together."""
        check_length(labels, len(rows))
        return Batch(rows, labels, as_weights(sample_weight, len(rows)), classes, cls._name(), is_whole, first_part)

    @classmethod
    def _model_of(
        cls, batch: Batch[Sized], classes: Array, parameters: Parameters, earlier: AnyModel | None
    ) -> Model[StatisticsT, SettingsT]:
        """Call `_learn` without warnings of overflow. What has overflowed is refused here, or in the plan."""
        with np.errstate(over="ignore", invalid="ignore"):
            model = cls._learn(batch, classes, parameters, earlier)
            check_finite(model.statistics.weights.sum())
        return model

    def _begin(self, batch: Batch[Any], classes: Array) -> None:
        """Replace any model by that of one checked batch."""
        self._install(self._model_of(batch, classes, self._parameters(), None))

    def _install(self, model: AnyModel, parameters: Parameters | None = None) -> None:
        """Compile a model and make it the estimator's. If that fails, the old one stays."""
        with self._state.writing():
            self._state.swap(model, scorer_for(self._plan(model, parameters or self._parameters())))

    def _assign(self, attribute: Fitted[Any], value: Unchecked) -> None:
        """Replace a fitted attribute."""
        with self._state.writing():
            if not self.__sklearn_is_fitted__():
                raise not_fitted_error(f"{attribute.name} can be assigned only after a fit, which sets it.")
            self._install(attribute.assigned_in(self._fitted_model(), value))

    def _fitted_model(self, *, may_be_outline: bool = False) -> Model[StatisticsT, SettingsT]:
        """Return the model, or raise `NotFittedError`. A live one may do with the outline of its statistics."""
        return self._if_fitted(self._state.outline() if may_be_outline else self._state.model())

    def _if_fitted(self, model: Model[StatisticsT, SettingsT] | None) -> Model[StatisticsT, SettingsT]:
        """Return the state's model, or raise `NotFittedError` if it has none."""
        if model is None:
            raise not_fitted_error(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")
        return model

    def _compile(self, model: AnyModel | None) -> _core.Scorer:
        """Return the scorer of the state's model."""
        return scorer_for(self._plan(self._if_fitted(model), self._parameters()))

    def _serve_row(self, answer: Callable[[_core.Scorer], Answer]) -> Answer:
        """Return `answer(scorer)`, with a scorer whose answers do not change meanwhile."""
        return self._state.serve(answer, 1, self._compile)

    def _serve_batch(self, X: TableLike, answer: Callable[[_core.Scorer, TableLike], Answer]) -> Answer:
        """Return `answer(scorer, X)` likewise, with the scorer that suits the batch's size."""
        rows = list(X) if isinstance(X, GeneratorType | map | filter) else X  # first, as they may even learn
        return self._state.serve(lambda scorer: answer(scorer, rows), _core.rows_in(rows), self._compile)

    def _strongest_html(self, model: AnyModel) -> str:
        """Return a table of the features that count most."""
        keys = getattr(model.statistics, "keys", model.feature_keys)
        return importances_html(keys, self.feature_importances_)

    def _repr_html_(self) -> str | None:
        """Return a summary of the fitted model, for a notebook."""
        if not self.__sklearn_is_fitted__():
            return None
        model = self._fitted_model()
        labels = plain(model.current_classes)
        statistics = model.statistics
        return summary_html(repr(self), labels, statistics.weights, statistics.features, self._strongest_html(model))

    def _predict_batch(self, X: TableLike, mode: Mode) -> Array:
        """Score a batch that the compiled entry points did not take."""
        return self._serve_batch(X, lambda scorer, rows: scorer.source.score(scorer, rows, mode, one_row=False))

    def _predict_row(self, x: Row, mode: Mode) -> Label | dict[Label, float]:
        """Score a row that the compiled entry points did not take."""
        labels, result = self._serve_row(
            lambda scorer: (scorer.labels, scorer.source.score(scorer, x, mode, one_row=True))
        )
        return plain(result)[0] if mode == "labels" else dict(zip(labels, result[0].tolist(), strict=True))

    def __sklearn_is_fitted__(self) -> bool:
        return self._state.is_fitted

    def __setattr__(self, name: str, value: Unchecked) -> None:
        """Drop any live model when a parameter is set, as it goes by the old ones. A bad one is refused at its use."""
        if name not in self._parameter_names:
            super().__setattr__(name, value)
            return
        with self._state.writing():
            self._state.drop_live(keeps_scorer=name not in self._read_at_prediction)
            super().__setattr__(name, value)

    def __copy__(self) -> Self:
        """Share the fixed model, which never changes."""
        other = type(self).__new__(type(self))
        with self._state.writing():
            vars(other).update(vars(self))
            other._state.swap(self._state.model(), None)
        return other

    def __reduce__(self) -> tuple[object, ...]:
        return copyreg.__newobj__, (type(self),), self.__getstate__()  # type: ignore[attr-defined]

    def __getstate__(self) -> dict[str, Unchecked]:
        """Return the parameters and the model file's bytes, with any of the file's values that are not plain data."""
        with self._state.writing():
            state = self._plain_attributes()
            model = self._state.model()
        if model is not None:
            objects: list[object] = []
            state["_model_file"] = to_bytes(self._name(), model, {}, self._store, None, objects), objects
        return state

    def __setstate__(self, state: dict[str, Unchecked]) -> None:
        self._set_attributes(state)
        if "_model_file" not in state:
            return
        data, objects = vars(self).pop("_model_file")
        document, tensors = migrated(*unpack(data))
        with np.errstate(all="ignore"):  # each reader checks its results
            model, _ = restored_model(self._own_class, document, Reader(tensors, document["statistics"], objects))
        self._state.swap(model, None)
        with suppress(ValueError):  # a bad parameter, which the first prediction will name
            self._install(model)


AnyEstimator: TypeAlias = NaiveBayes[Any, Any]


def accuracy(predicted: Array, classes: Array, X: TableLike, y: Labels, sample_weight: Weights) -> float:
    """Return the share of X's rows, by weight, whose prediction is their label."""
    found, labels = encode_labels(y)
    check_length(labels, len(predicted))
    if label_type(found) != label_type(classes):
        raise ValueError(f"y holds {few(found)}, but the model predicts labels such as {plain(classes)[0]!r}.")
    weights = as_weights(sample_weight, len(labels))
    if weights is not None and not weights.any():
        raise ValueError("Every sample weight is zero, so there is nothing to score.")
    warn_of_other_orders(X, y=y, sample_weight=sample_weight)
    if found.dtype.kind == "U":  # a label counts as its twin among the classes
        positions = positions_in(classes, found)
        found = np.where(positions < 0, found, classes[positions])
    # In slices, because a copy of every row's label could be larger than X.
    is_right = np.concatenate([found[labels[rows]] == predicted[rows] for rows in slices(len(labels), 1 << 14)])
    return float(np.average(is_right, weights=weights))


def pairing(
    labels: Sequence[Label], label: Label, against: Label, rule: _core.DecisionRule | None = None
) -> _core.Contests:
    """Return what chooses the two classes of each row's explanation."""
    if len(labels) < 2:
        raise ValueError("The model has one class, so there is nothing to explain it against.")
    ours = -1 if label is None else position_of(label, labels)
    theirs = -1 if against is None else position_of(against, labels)
    if ours == theirs >= 0:
        raise ValueError(f"label and against are both {label!r}. A class cannot be compared with itself.")
    return _core.Contests(len(labels), ours, theirs, rule)


def position_of(label: Label, labels: Sequence[Label]) -> int:
    """Return where a label that a user names stands among the classes."""
    label = label.item() if isinstance(label, np.number | np.str_) else as_numpy_time(label)
    if isinstance(label, np.ndarray) or label not in labels:
        raise ValueError(f"{reprlib.repr(label)} is not one of the classes {reprlib.repr(list(labels))}.")
    return labels.index(label)


def few(labels: Array) -> str:
    """Return the first few labels, for an error message."""
    return reprlib.repr(plain(labels[:7]))
