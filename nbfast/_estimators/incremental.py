"""The estimators whose statistics add up, and which can therefore go on learning.

A small fit or change gives an estimator a live model, which takes further ordinary rows in place. What it declines is
counted apart and added to the fixed model. _core/state.pyx says how the two take turns.
"""

from collections.abc import Sized
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Self, cast

import numpy as np

from .. import _core
from .._input.classes import encode_classes, positions_in, warn_of_near_twins, with_more_classes
from .._input.labels import encode_labels
from .._input.pairing import warn_of_other_orders, without_index
from .._input.rows import shape_of
from .._model.model import AnyModel, Model, SettingsT, StatisticsT
from .._statistics.base import AdditiveStatistics, spread_over
from .._statistics.batch import Batch
from .._util.types import Array, Label, Labels, Piece, Row, TableLike, Unchecked, Weights
from .base import NaiveBayes, few
from .sklearn_protocol import UNCHANGED, Request

FEW_ROWS = 1000
MOST_LIVE_SMOOTHING = 1e50  # more may overflow, which a live model would report only at its next prediction


class IncrementalNB(_core.Learner, NaiveBayes[StatisticsT, SettingsT]):
    """An estimator that learns on, unlearns and forgets. `merge` and Dask take these too."""

    # A row with nothing in it, for the estimators that can do without any. Only they take more classes later.
    _blank_row: ClassVar[Row] = None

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
        if sample_weight is None and self._state.learn_batch(X, without_index(y, X), classes):
            return self
        if self._blank_row is not None and classes is not None and _is_empty(X) and _is_empty(y):
            return self.partial_fit([self._blank_row], encode_classes(_ordered(classes), "classes")[0][:1], classes, 0)
        rows = self._read(X)
        found, labels = encode_labels(y)
        with self._state.writing():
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
                self._state.go_live(self._live_copy)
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
        if not self._state.change_row(x, y, sample_weight, True):
            with self._state.writing():
                self._unlearn(self._read(x, one_row=True), [y], sample_weight, is_one_row=True)
                self._state.go_live(self._live_copy)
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
            self._fitted_model(may_be_outline=True)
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
        with self._state.writing():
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
        with self._state.writing():
            classes = self._fitted_model(may_be_outline=True).classes
            positions = positions_in(classes, found)
            if positions.min() < 0:
                raise ValueError(f"The label(s) {few(found[positions < 0])} were never learnt, so cannot be unlearnt.")
            batch = self._batch(rows, positions[labels], sample_weight, len(classes), is_whole=False)
            self._add(replace(batch, is_unlearnt=True, is_one_row=is_one_row), classes)

    def _known_classes(self) -> Array | None:
        """Return the classes so far, or None before any fit."""
        model: AnyModel | None = self._state.outline()
        return None if model is None else model.classes

    def _learn_row(self, x: Row, y: Label, weight: Unchecked) -> None:
        """Learn a row that the compiled `learn_one` did not take."""
        with self._state.writing():
            if self._state.change_row(x, y, weight, False):  # another thread was only at some long work
                return
            row = self._read(x, one_row=True)
            label = encode_labels([y])[0]
            classes = with_more_classes(self._known_classes(), label)
            batch = self._batch(row, positions_in(classes, label), weight, len(classes), is_whole=False)
            self._add(replace(batch, is_one_row=True), classes)
            self._state.go_live(self._live_copy)

    def _live_copy(self, model: Model[StatisticsT, SettingsT]) -> _core.LiveModel | None:
        """Return a live model that goes on from a fixed one after a small change, since more are likely to come."""
        return None

    def _rows_for(self, live: Any, batch: Batch[Any]) -> Piece | list[Row] | None:
        """Return a batch's rows as a live model reads them, or None if they are too many or need the general path."""
        return None

    def _add(self, batch: Batch[Any], classes: Array) -> None:
        """Add a checked batch to the model, or take it back. The caller is writing."""
        if not self._state.is_fitted:
            self._begin(batch, classes)
        elif not self._add_in_place(self._state.live, batch):
            earlier = over_classes(self._fitted_model(), classes)
            self._install(self._model_of(batch, classes, self._parameters(), earlier))

    def _add_in_place(self, live: _core.LiveModel | None, batch: Batch[Any]) -> bool:
        """Offer a checked batch to a live model, and return whether it took it. The caller is writing."""
        if live is None or live.counts.is_wasteful or len(live.labels) != batch.classes:
            return False
        if batch.is_unlearnt and len(batch.labels) > 1:  # which could fail halfway
            return False
        rows = self._rows_for(live, batch)
        return rows is not None and self._state.change(live, rows, batch.labels, batch.weights, batch.is_unlearnt)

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
    return shape_of(values)[:1] == (0,) or (isinstance(values, list | tuple) and not values)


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
        warn_of_near_twins(declared)
        return declared
    declared = encode_labels(classes, "classes")[0]
    positions = set(positions_in(earlier, declared).tolist())
    if positions - ({-1} if may_grow else set()) != set(range(len(earlier))):
        raise ValueError(f"classes={few(declared)} is not the same as on last call to partial_fit, {few(earlier)}.")
    return with_more_classes(earlier, declared)
