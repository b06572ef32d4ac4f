"""The estimators whose statistics add up, and which can therefore go on learning.

A small fit or change may give an estimator a *live copy* of its model, which changes in place. Each such change drops
the fixed model and its scorer. They are made again when something needs them, or when enough has been predicted to pay
for it.
"""

from collections.abc import Sized
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Protocol, Self, cast

import numpy as np

from .. import _core
from .._input.classes import encode_classes, positions_in, warn_of_case_twins, with_more_classes
from .._input.labels import encode_labels
from .._input.pairing import warn_of_other_orders, without_index
from .._model.model import AnyModel, Model, SettingsT, StatisticsT
from .._statistics.base import AdditiveStatistics, spread_over
from .._statistics.batch import Batch
from .._util.types import Array, Label, Labels, Row, TableLike, Unchecked, Weights
from .base import NaiveBayes, few, own_class
from .sklearn_protocol import UNCHANGED, Request, defaults

FEW_ROWS = 1000


class LiveCopy(Protocol):
    """A copy of a model that changes in place, under its estimator's lock."""

    outline: AnyModel  # has the classes and the settings. Its statistics are out of date

    def snapshot(self) -> AnyModel:
        """Return a fixed copy of the model as it is now."""


class IncrementalNB(_core.Learner, NaiveBayes[StatisticsT, SettingsT]):
    """An estimator that learns on, unlearns and forgets. `merge` and Dask take these too."""

    # A row with nothing in it, for the estimators that can do without any. Only they take more classes later.
    _blank_row: ClassVar[Row] = None
    _live: LiveCopy | None

    def partial_fit(
        self, X: TableLike, y: Labels, classes: Labels | None = None, sample_weight: Weights = None
    ) -> Self:
        """Learn from more rows. In the models that only count, any batching gives the model of one `fit`.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        classes : array-like, optional
            Every label that will ever occur. The first call needs it, unless `fit` came before. `MixedNB` and
            `TextNB` take a longer list later, and take it with no rows at all.

        Returns
        -------
        self

        Examples
        --------
        >>> model = nbfast.MultinomialNB().partial_fit([[3, 0]], ["a"], classes=["a", "b"])
        >>> model.partial_fit([[0, 3]], ["b"]).predict_one([0, 1])
        'b'
        """
        with self._lock:
            if sample_weight is None and self._learn_in_place(X, without_index(y, X), classes):
                return self
        if self._blank_row is not None and classes is not None and _is_empty(X) and _is_empty(y):
            return self.partial_fit([self._blank_row], encode_classes(_ordered(classes), "classes")[0][:1], classes, 0)
        rows = self._read(X)
        found, labels = encode_labels(y)
        with self._lock:
            known = _declared_classes(classes, self._known_classes(), may_grow=self._blank_row is not None)
            positions = positions_in(known, found)
            if positions.min() < 0:
                raise ValueError(
                    f"The target label(s) {few(found[positions < 0])} in y do not exist in the initial classes "
                    f"{few(known)}. See row {np.argmin(positions[labels])}."
                )
            _core.renumber(labels, positions)
            batch = self._batch(rows, labels, sample_weight, len(known), is_whole=False)
            warn_of_other_orders(X, y=y, sample_weight=sample_weight)
            self._add(batch, known)
            if len(labels) <= FEW_ROWS:
                self._go_live()
        return self

    def unlearn_one(self, x: Row, y: Label, sample_weight: float = 1) -> Self:
        """Take back one row that was learnt.

        Parameters
        ----------
        x, y, sample_weight
            As they were learnt. After `decay`, the weight is what is left of the row's. If any count would go
            negative, the call raises `ValueError` and changes nothing.

        Returns
        -------
        self

        Examples
        --------
        >>> model = nbfast.TextNB().fit(["free prize", "at noon", "my secret"], ["spam", "ham", "ham"])
        >>> "secret" in model.unlearn_one("my secret", "ham").vocabulary_
        False
        """
        with self._lock:
            if not self._unlearn_in_place(x, y, sample_weight):
                self._unlearn(self._read(x, one_row=True), [y], sample_weight, is_one_row=True)
                self._go_live()
        return self

    def unlearn(self, X: TableLike, y: Labels, sample_weight: Weights = None) -> Self:
        """Take back rows that were learnt: all of them, or none if any count would go negative.

        Parameters
        ----------
        X, y, sample_weight
            As they were learnt.

        Returns
        -------
        self

        Examples
        --------
        >>> model = nbfast.GaussianNB().fit([[1.0], [2.0], [9.0]], ["low", "low", "high"])
        >>> model.unlearn([[2.0]], ["low"]).theta_.tolist()
        [[9.0], [1.0]]
        """
        if _is_empty(X) and _is_empty(y):
            self._fitted_model()
            return self
        rows = self._read(X)
        warn_of_other_orders(X, y=y, sample_weight=sample_weight)
        self._unlearn(rows, y, sample_weight, is_one_row=False)
        return self

    def decay(self, factor: float) -> Self:
        """Multiply the weight of all that was learnt, so that newer rows count for more. It reads the whole model.

        Parameters
        ----------
        factor : float
            Above 0, and at most 1. Words and a table's categories are dropped once they fade to a billionth of a row.

        Returns
        -------
        self

        Examples
        --------
        >>> nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).decay(0.5).class_count_.tolist()
        [0.5, 0.5]
        """
        if not (isinstance(factor, Real) and 0 < factor <= 1):
            raise ValueError(f"factor must be a number above 0 and at most 1, not {factor!r}.")
        with self._lock:
            model = self._fitted_model()
            statistics = cast(AdditiveStatistics, model.statistics).decayed(float(factor))
            self._install(replace(model, statistics=cast(StatisticsT, statistics), assigned={}))
        return self

    def set_partial_fit_request(self, *, classes: Request = UNCHANGED, sample_weight: Request = UNCHANGED) -> Self:
        """Say whether scikit-learn's meta-estimators pass classes and weights to `partial_fit`.

        Parameters
        ----------
        classes, sample_weight : bool, str or None
            As in `set_fit_request`.

        Returns
        -------
        self

        Examples
        --------
        >>> with sklearn.config_context(enable_metadata_routing=True):
        ...     model = nbfast.GaussianNB().set_partial_fit_request(classes=True)
        >>> model.get_metadata_routing().partial_fit.requests["classes"]
        True
        """
        return self._request("partial_fit", classes=classes, sample_weight=sample_weight)

    def _unlearn(self, rows: Sized, y: Labels, sample_weight: Weights, *, is_one_row: bool) -> None:
        """Check the labels and the weights of some rows, and take the rows back."""
        found, labels = encode_labels(y)
        with self._lock:
            classes = self._known_classes()
            classes = self._fitted_model().classes if classes is None else classes
            positions = positions_in(classes, found)
            if positions.min() < 0:
                raise ValueError(f"The label(s) {few(found[positions < 0])} were never learnt, so cannot be unlearnt.")
            batch = self._batch(rows, positions[labels], sample_weight, len(classes), is_whole=False)
            self._add(replace(batch, is_unlearnt=True, is_one_row=is_one_row), classes)

    def _known_classes(self) -> Array | None:
        """Return the classes so far, or None before any fit. The caller holds the lock."""
        model = self._model if self._live is None else self._live.outline
        return None if model is None else model.classes

    def _learn_row(self, x: Row, y: Label, weight: Unchecked) -> None:
        """Learn a row that the compiled `learn_one` did not take. The caller holds the lock."""
        row, label = self._read(x, one_row=True), encode_labels([y])[0]
        classes = with_more_classes(self._known_classes(), label)
        batch = self._batch(row, positions_in(classes, label), weight, len(classes), is_whole=False)
        self._add(replace(batch, is_one_row=True), classes)
        self._go_live()

    def _go_live(self) -> None:
        """Make a live copy after a small change, since more are likely to come. The caller holds the lock."""
        if self._live is None:
            self._swap(self._model, self._scorer, self._live_copy(self._model))

    def _live_copy(self, model: Model[StatisticsT, SettingsT]) -> LiveCopy | None:
        """Return a copy of a model that takes further rows in place, if it can have one."""
        return None

    def _fitted_model(self) -> Model[StatisticsT, SettingsT]:
        if (model := self._model) is not None:
            return cast("Model[StatisticsT, SettingsT]", model)
        with self._lock:
            if self._model is None and self._live is not None:
                self._swap(self._live.snapshot(), None, self._live)
            return super()._fitted_model()

    def __sklearn_is_fitted__(self) -> bool:
        with self._lock:
            return self._model is not None or self._live is not None

    def __setattr__(self, name: str, value: Unchecked) -> None:
        """Drop any live copy when a parameter is set, as it goes by the old ones."""
        if self._live is not None and name in defaults(own_class(type(self))):
            with self._lock:
                self._swap(self._fitted_model(), self._scorer)
        super().__setattr__(name, value)

    def _add(self, batch: Batch[Any], classes: Array) -> None:
        """Add a checked batch to the model, or take it back. The caller holds the lock."""
        if not self.__sklearn_is_fitted__():
            self._begin(batch, classes)
        else:
            earlier = over_classes(self._fitted_model(), classes)
            self._install(self._model_of(batch, classes, self._parameters(), earlier))

    @staticmethod
    def _check_can_merge(first: Model[StatisticsT, SettingsT], other: Model[StatisticsT, SettingsT]) -> None:
        """Raise unless the sum of two models' statistics is what one fit on all their rows would give."""


def combined(earlier: AnyModel | None, counted: StatisticsT, batch: Batch[Sized]) -> StatisticsT:
    """Return the statistics of any earlier rows with those of a batch added, or taken back."""
    if earlier is None:
        return counted
    total: StatisticsT = earlier.statistics - counted if batch.is_unlearnt else earlier.statistics + counted
    return total


def over_classes(model: AnyModel, classes: Array) -> AnyModel:
    """Return a model with room for the given classes, which include its own. The settings are the old ones."""
    if classes is model.classes:
        return model
    positions = positions_in(classes, model.classes)
    if positions.min() < 0:
        raise ValueError("The labels differ in type, and no one type holds them all.")
    if positions.tolist() == list(range(len(classes))):
        return model
    return replace(model, classes=classes, statistics=model.statistics.by_class(spread_over(positions, len(classes))))


def _is_empty(values: Unchecked) -> bool:
    """Return whether something has a length of zero."""
    return getattr(values, "shape", ())[:1] == (0,) or (isinstance(values, list | tuple) and not values)


def _ordered(classes: Labels) -> Labels:
    """Return a set of classes as a list, and any other collection as it is."""
    return list(classes) if isinstance(classes, set | frozenset) else classes


def _declared_classes(classes: Labels | None, earlier: Array | None, *, may_grow: bool) -> Array:
    """Return the classes for a call of `partial_fit`, after checking any that it names against the earlier ones."""
    if classes is None:
        if earlier is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        return earlier
    classes = _ordered(classes)
    if earlier is None:
        declared = encode_classes(classes, "classes")[0]
        warn_of_case_twins(declared)
        return declared
    declared = encode_labels(classes, "classes")[0]
    positions = set(positions_in(earlier, declared).tolist())
    if positions - ({-1} if may_grow else set()) != set(range(len(earlier))):
        raise ValueError(f"classes={few(declared)} is not the same as on last call to partial_fit, {few(earlier)}.")
    return with_more_classes(earlier, declared)
