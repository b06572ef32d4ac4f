"""What the five estimators for numeric matrices share."""

import copy
import reprlib
from abc import abstractmethod
from typing import Any, TypeVar, cast

import numpy as np

from .. import _core
from .._input.matrix import Matrix
from .._input.names import check_columns, feature_names
from .._input.parameters import in_order_of
from .._input.reader import as_matrix
from .._model.live_matrix import LiveMatrix
from .._model.model import ANY_COUNT, AnyModel, Fitted, Model, SettingsT, same_numbers
from .._statistics.base import AdditiveStatistics
from .._statistics.batch import Batch
from .._util.types import Array, Floats, Foreign, Parameters, Row, TableLike, Unchecked
from .incremental import IncrementalNB, combined

AdditiveT = TypeVar("AdditiveT", bound=AdditiveStatistics)
MOST_LIVE_SMOOTHING = 1e50  # more may overflow, which only the general path reports


def _other_names(attribute: Fitted[Array], model: AnyModel, value: Unchecked) -> Array | None:
    """Check new names for the columns. None means that they have none."""
    names = feature_names(list(value)) if np.iterable(value) and not isinstance(value, str) else None
    if value is not None and (names is None or len(names) != model.statistics.features):
        raise ValueError(f"feature_names_in_ must be {model.statistics.features} strings.")
    return names


class MatrixNB(IncrementalNB[AdditiveT, SettingsT]):
    """An estimator that scikit-learn has too, under the same name."""

    _live: LiveMatrix | None

    class_count_ = Fitted[Floats](lambda model: model.statistics.weights, ANY_COUNT)
    n_features_in_ = Fitted[int](lambda model: model.statistics.features, same_numbers)
    feature_names_in_ = Fitted[Array](lambda model: model.names, _other_names)

    @staticmethod
    @abstractmethod
    def _count(batch: Batch[Matrix], settings: SettingsT) -> AdditiveT:
        """Return the statistics of the batch alone."""

    @classmethod
    @abstractmethod
    def _live_matrix(cls, model: AnyModel, features: int) -> LiveMatrix | None:
        """Return a live copy of a model, if it can have one."""

    def _live_copy(self, model: Model[AdditiveT, SettingsT]) -> LiveMatrix | None:
        return self._live_matrix(model, model.statistics.features)

    def _begin(self, batch: Batch[Matrix], classes: Array) -> None:
        """Count a small batch into a new live copy. Building the fixed model would take several times as long."""
        X = batch.X
        if max(X.stored, len(classes) * X.shape[1]) <= _core.SMALL_BATCH:
            settings = self._settings(self._parameters(), classes, range(X.shape[1]) if X.names is None else X.names)
            outline: AnyModel = Model(classes, cast(Any, None), settings, X.names)
            live = self._live_matrix(outline, X.shape[1])
            if live is not None and _takes(live, batch):
                with self._lock:
                    self._swap(None, None, live)
                return
        super()._begin(batch, classes)

    def _add(self, batch: Batch[Matrix], classes: Array) -> None:
        live, X = self._live, batch.X
        is_plain = live is not None and len(classes) == len(live.weights) and not batch.is_unlearnt
        if live is not None and is_plain and _has_names(X, live.outline.names) and _takes(live, batch):
            self._swap(None, None, live)
        else:
            super()._add(batch, classes)

    @staticmethod
    def _read(X: TableLike | Row, *, one_row: bool = False) -> Matrix:
        return as_matrix(X, one_row=one_row)

    @classmethod
    def _learn(
        cls, batch: Batch[Matrix], classes: Array, parameters: Parameters, earlier: Model[AdditiveT, SettingsT] | None
    ) -> Model[AdditiveT, SettingsT]:
        X, names = batch.X, batch.X.names
        if earlier is not None:
            names = earlier.current_names
            check_columns(X, names, earlier.statistics.features, cls._name(), warns=not batch.is_one_row)
        settings = cls._settings(parameters, classes, range(X.shape[1]) if names is None else names)
        counted = cls._count(batch, settings)
        return Model(classes, combined(earlier, counted, batch), settings, names)

    @staticmethod
    def _check_can_merge(first: Model[AdditiveT, SettingsT], other: Model[AdditiveT, SettingsT]) -> None:
        ours, theirs = list(first.feature_keys), list(other.feature_keys)
        if ours != theirs:
            raise ValueError(
                f"Cannot merge models with different columns: {reprlib.repr(ours)} and {reprlib.repr(theirs)}."
            )

    def to_sklearn(self) -> Foreign:
        """Convert the model for tools that take only scikit-learn's own classes, such as skl2onnx.

        Returns
        -------
        estimator
            scikit-learn's estimator of the same name, fitted as this one is.

        Examples
        --------
        >>> theirs = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).to_sklearn()
        >>> type(theirs), theirs.predict([[0, 1]]).tolist()
        (<class 'sklearn.naive_bayes.MultinomialNB'>, ['b'])
        """
        from sklearn import naive_bayes

        with self._lock:
            model, parameters = self._fitted_model(), self._parameters()
        if parameters.pop("handle_unknown", "error") != "error":
            raise ValueError("scikit-learn cannot reproduce handle_unknown='ignore'. Set it to 'error' first.")
        for name, value in parameters.items():  # scikit-learn goes by position alone
            parameters[name] = in_order_of(model.classes if "prior" in name else model.feature_keys, name, value)
        theirs = getattr(naive_bayes, self._name())(**copy.deepcopy(parameters))
        for name in dir(type(self)):
            attribute = getattr(type(self), name, None)
            is_theirs_too = isinstance(attribute, Fitted) and name != "feature_importances_"
            if is_theirs_too and (value := getattr(type(self), name).for_users(model)) is not None:
                setattr(theirs, name, copy.deepcopy(value))
        return theirs


def _has_names(X: Matrix, names: Array | None) -> bool:
    """Return whether a matrix has just these names, or like the model has none."""
    return X.names is names if X.names is None or names is None else np.array_equal(X.names, names)


def _takes(live: LiveMatrix, batch: Batch[Matrix]) -> bool:
    """Offer a batch to a live copy, and return whether it was small and ordinary enough to be learnt there."""
    if batch.X.stored > live.most_values:
        return False
    rows, piece = next(batch.X.pieces(0, len(batch.X), live.most_values))
    return rows.stop == len(batch.X) and live.learn_rows(piece, batch.labels, batch.weights)
