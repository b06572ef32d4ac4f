"""What the five estimators for numeric matrices share."""

import copy
import reprlib
from abc import abstractmethod
from functools import partial
from typing import ClassVar, TypeVar

import numpy as np

from .. import _core
from .._drift.matrices import matrix_drift
from .._drift.report import Drift
from .._input.matrix import Matrix
from .._input.names import check_columns, feature_names
from .._input.parameters import in_order_of
from .._input.reader import as_matrix
from .._model.attributes import ANY_COUNT, Fitted, same_numbers
from .._model.live_matrix import LiveForm, LiveMatrix
from .._model.model import AnyModel, Model, SettingsT
from .._plan.schema import MatrixSchema
from .._statistics.base import AdditiveStatistics
from .._statistics.batch import Batch
from .._util.types import Array, Floats, Foreign, Parameters, Piece, Row, TableLike, Unchecked
from .incremental import IncrementalNB, combined

AdditiveT = TypeVar("AdditiveT", bound=AdditiveStatistics)


def _other_names(attribute: Fitted[Array], model: AnyModel, value: Unchecked) -> Array | None:
    """Check new names for the columns. None means that they have none."""
    names = feature_names(list(value)) if np.iterable(value) and not isinstance(value, str) else None
    if value is not None and (names is None or len(names) != model.statistics.features):
        raise ValueError(f"feature_names_in_ must be {model.statistics.features} strings.")
    return names


class MatrixNB(IncrementalNB[AdditiveT, SettingsT]):
    """An estimator that scikit-learn has too, under the same name."""

    _reads_matrices = True
    _live_form: ClassVar[LiveForm]

    class_count_ = Fitted[Floats](lambda model: model.statistics.weights, ANY_COUNT, is_outlined=True)
    n_features_in_ = Fitted[int](lambda model: model.statistics.features, same_numbers, is_outlined=True)
    feature_names_in_ = Fitted[Array](lambda model: model.names, _other_names, is_outlined=True)

    @staticmethod
    @abstractmethod
    def _count(batch: Batch[Matrix], settings: SettingsT) -> AdditiveT:
        """Return the statistics of the batch alone."""

    @classmethod
    @abstractmethod
    def _family(cls, model: AnyModel) -> _core.Family:
        """Return the model's family, which has estimated all of it unless it is live."""

    @classmethod
    @abstractmethod
    def _prior(cls, model: AnyModel) -> _core.Prior:
        """Return the model's prior."""

    @staticmethod
    @abstractmethod
    def _is_moderate(settings: SettingsT, statistics: AdditiveT | None) -> bool:
        """Return whether no stream of ordinary rows can make an estimate overflow, which a live model would miss."""

    def _live_matrix(
        self, classes: Array, statistics: AdditiveT, settings: SettingsT, names: Array | None
    ) -> LiveMatrix:
        """Return the live model that changes some statistics in place."""
        model = Model(classes, statistics, settings, names, is_live=True)
        parameters = {name: getattr(self, name) for name in self._read_at_prediction}
        plan_of = partial(type(self)._plan, parameters=parameters)
        return LiveMatrix(model, self._family(model), self._prior(model), self._live_form, plan_of)

    def _live_copy(self, model: Model[AdditiveT, SettingsT]) -> LiveMatrix | None:
        if not self._is_moderate(model.settings, model.statistics):
            return None
        return self._live_matrix(model.classes, self._live_form.copied(model.statistics), model.settings, model.names)

    def _begin(self, batch: Batch[Matrix], classes: Array) -> None:
        """Count a small batch into a new live model. Counting it apart would take several times as long."""
        X = batch.X
        if max(X.stored, len(classes) * X.shape[1]) <= _core.SMALL_BATCH:
            with self._state.writing():
                settings = self._settings(
                    self._parameters(), classes, range(X.shape[1]) if X.names is None else X.names
                )
                if self._is_moderate(settings, None):
                    nothing = self._live_form.empty(len(classes), X.shape[1])
                    if self._add_in_place(self._live_matrix(classes, nothing, settings, X.names), batch):
                        return
        super()._begin(batch, classes)

    def _add(self, batch: Batch[Matrix], classes: Array) -> None:
        if (model := self._state.outline()) is not None:
            check_columns(
                batch.X, model.current_names, model.statistics.features, self._name(), warns=not batch.is_one_row
            )
        super()._add(batch, classes)

    def _rows_for(self, live: LiveMatrix, batch: Batch[Matrix]) -> Piece | None:
        return batch.X.one_piece(live.most_values)

    @staticmethod
    def _read(X: TableLike | Row, *, one_row: bool = False) -> Matrix:
        return as_matrix(X, one_row=one_row)

    @classmethod
    def _learn(
        cls, batch: Batch[Matrix], classes: Array, parameters: Parameters, earlier: Model[AdditiveT, SettingsT] | None
    ) -> Model[AdditiveT, SettingsT]:
        X = batch.X
        names = X.names if earlier is None else earlier.current_names
        settings = cls._settings(parameters, classes, range(X.shape[1]) if names is None else names)
        counted = cls._count(batch, settings)
        return Model(classes, combined(earlier, counted, batch), settings, names)

    def _drift(self, model: AnyModel, X: TableLike) -> Drift:
        schema = self._plan(model, self._parameters()).schema
        assert isinstance(schema, MatrixSchema)
        return matrix_drift(X, schema, model.statistics)

    @staticmethod
    def _check_can_merge(first: Model[AdditiveT, SettingsT], other: Model[AdditiveT, SettingsT]) -> None:
        ours = list(first.feature_keys)
        theirs = list(other.feature_keys)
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

        with self._state.writing():
            model = self._fitted_model()
            parameters = self._parameters()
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
