"""The estimators whose statistics add up, and which can therefore go on learning."""

from typing import Self

import numpy as np

from .. import _core
from .._input.classes import encode_classes, positions_in, warn_of_case_twins
from .._input.labels import encode_labels
from .._input.pairing import warn_of_other_orders
from .._util.types import Array, Labels, TableLike, Weights
from .base import NaiveBayes, few
from .model import AnyModel, Model, SettingsT, StatisticsT
from .sklearn_protocol import UNCHANGED, Request


class IncrementalNB(NaiveBayes[StatisticsT, SettingsT]):
    """An estimator with `partial_fit`, which `merge` and Dask also take."""

    def partial_fit(
        self, X: TableLike, y: Labels, classes: Labels | None = None, sample_weight: Weights = None
    ) -> Self:
        """Learn from more rows. Any batching gives the model of one `fit`.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        classes : array-like, optional
            Every label that will ever occur. The first call needs it, unless `fit` came before.

        Returns
        -------
        self

        Examples
        --------
        >>> model = nbfast.MultinomialNB().partial_fit([[3, 0]], ["a"], classes=["a", "b"])
        >>> model.partial_fit([[0, 3]], ["b"]).predict_one([0, 1])
        'b'
        """
        rows = self._read(X)
        found, labels = encode_labels(y)
        with self._lock:
            known = _declared_classes(classes, self._model)
            positions = positions_in(known, found)
            if positions.min() < 0:
                raise ValueError(
                    f"The target label(s) {few(found[positions < 0])} in y do not exist in the initial classes "
                    f"{few(known)}. See row {np.argmin(positions[labels])}."
                )
            _core.renumber(labels, positions)
            batch = self._batch(rows, labels, sample_weight, len(known), is_whole=False)
            warn_of_other_orders(X, y=y, sample_weight=sample_weight)
            self._install(self._model_of(batch, known, self._parameters(), self._model))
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

    @staticmethod
    def _check_can_merge(first: Model[StatisticsT, SettingsT], other: Model[StatisticsT, SettingsT]) -> None:
        """Raise unless the sum of two models' statistics is what one fit on all their rows would give."""


def _declared_classes(classes: Labels | None, earlier: AnyModel | None) -> Array:
    """Return the classes for a call of `partial_fit`, after checking any that it names against the earlier ones."""
    if classes is None:
        if earlier is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        return earlier.classes
    classes = list(classes) if isinstance(classes, set | frozenset) else classes
    if earlier is None:
        declared = encode_classes(classes, "classes")[0]
        warn_of_case_twins(declared)
        return declared
    declared = encode_labels(classes, "classes")[0]
    if set(positions_in(earlier.classes, declared).tolist()) != set(range(len(earlier.classes))):
        raise ValueError(
            f"classes={few(declared)} is not the same as on last call to partial_fit, {few(earlier.classes)}."
        )
    return earlier.classes
