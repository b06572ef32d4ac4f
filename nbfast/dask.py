"""Fitting and prediction on Dask arrays and data frames. The `dask` extra installs what this needs."""

import copy

import numpy as np

try:
    import dask
    import dask.array as da
except ImportError as error:
    raise ImportError('nbfast.dask needs Dask: pip install "dask[array,dataframe]"') from error

from ._estimators.base import AnyEstimator, NaiveBayes
from ._estimators.incremental import IncrementalNB
from ._estimators.mixed import MixedNB
from ._estimators.text import TextNB
from ._input.classes import encode_classes, with_more_classes
from ._io.merging import Estimator, add_models, install_with
from ._io.partitions import in_order_of_rows, paired_partitions
from ._io.sampling import sample_of
from ._model.model import AnyModel
from ._statistics.base import Statistics
from ._text.settings import model_of
from ._util.threads import even_ranges
from ._util.types import Foreign, Parameters

__all__ = ["fit", "predict", "predict_proba"]

FAN_IN = 4  # models added by one task
CHAINS = 8  # of partitions that the default text model learns in turn. The sum of many small models is less accurate
# These are checked once, against the classes of all partitions.
LEFT_TO_THE_END = {"priors": None, "class_prior": None, "force_alpha": True}


def fit(estimator: Estimator, X: Foreign, y: Foreign, sample_weight: Foreign = None) -> Estimator:
    """Fit an estimator on data that need not fit in memory.

    Each partition gives statistics, which are added as a tree. The model is that of `partial_fit` on all the rows.
    `AutoNB` is fitted on a sample of up to two million rows, which keeps the rare classes whole and the true prior.

    Parameters
    ----------
    estimator : estimator
        It is fitted in place.
    X : Dask array, data frame or series
    y : Dask array or series, or array-like
        Best a column of the same frame as X. Beside a frame or a series, it must have the same index.
    sample_weight : float, or as `y`, optional

    Returns
    -------
    estimator
        The one that was passed.

    Examples
    --------
    >>> X = dask.array.from_array([[1.0], [2.0], [8.0], [9.0]], chunks=2)
    >>> nbfast.dask.fit(nbfast.GaussianNB(), X, ["low", "low", "high", "high"]).theta_.tolist()
    [[8.5], [1.5]]
    """
    _check_estimator(estimator)
    parameters = estimator._parameters()
    parts = paired_partitions(_by_rows(X), y=y, sample_weight=sample_weight)
    if not isinstance(estimator, IncrementalNB):
        return estimator.fit(*sample_of(parts, columns=X.shape[1] if X.ndim == 2 else 1))
    counter = _Counter(type(estimator), parameters | LEFT_TO_THE_END)
    if isinstance(estimator, MixedNB):
        counter = counter.guided_by_first(parts)
    is_corrected = isinstance(estimator, TextNB) and model_of(parameters) == "corrected"
    models = counter.delayed_chains(parts) if is_corrected else counter.delayed_models(parts)
    while len(models) > 1:
        models = [dask.delayed(_add)(*models[start : start + FAN_IN]) for start in range(0, len(models), FAN_IN)]
    model = models[0].compute()
    if model is None or not model.statistics.weights.any():
        raise ValueError("X has no rows, or every sample weight is zero, so there is nothing to fit.")
    install_with(estimator, model, parameters)
    return estimator


def predict(estimator: AnyEstimator, X: Foreign) -> Foreign:
    """Predict the label of each row, lazily.

    Parameters
    ----------
    estimator : fitted estimator
        A later fit does not change the result.
    X : Dask array, data frame or series

    Returns
    -------
    Dask array or series
        An array for an array, and otherwise a series with the index of X.

    Examples
    --------
    >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> nbfast.dask.predict(model, dask.array.from_array([[0, 1], [1, 0]], chunks=1)).compute().tolist()
    ['b', 'a']
    """
    return _lazily(estimator, X, "predict")


def predict_proba(estimator: AnyEstimator, X: Foreign) -> Foreign:
    """Predict the probability of each class for each row, lazily.

    Parameters
    ----------
    estimator, X
        As in `predict`.

    Returns
    -------
    Dask array or data frame
        An array for an array, and otherwise a data frame with a column for each class.

    Examples
    --------
    >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> nbfast.dask.predict_proba(model, dask.array.from_array([[0, 1]])).compute().round(2).tolist()
    [[0.2, 0.8]]
    """
    return _lazily(estimator, X, "predict_proba")


class _Counter:
    """What each partition is counted with. It is an object because Dask would look inside a dict for tasks."""

    def __init__(self, kind: type[AnyEstimator], parameters: Parameters, first_part: Statistics | None = None) -> None:
        self.kind = kind
        self.parameters = parameters
        self.first_part = first_part

    def delayed_models(self, parts: list[tuple[Foreign, ...]]) -> list[Foreign]:
        """Return the delayed model of each partition."""
        shared = dask.delayed(self, traverse=False)
        return [dask.delayed(_count)(shared, number, *part) for number, part in enumerate(parts)]

    def delayed_chains(self, parts: list[tuple[Foreign, ...]]) -> list[Foreign]:
        """Return the delayed model of each of a few groups of neighbouring partitions."""
        shared = dask.delayed(self, traverse=False)
        chains = []
        for start, stop in even_ranges(len(parts), CHAINS):
            model = None
            for number in range(start, stop):
                model = dask.delayed(_count)(shared, number, *parts[number], model)
            chains.append(model)
        return chains

    def guided_by_first(self, parts: list[tuple[Foreign, ...]]) -> "_Counter":
        """Count the first partition that has rows, and return a counter that reads all columns as that one was read."""
        for delayed in self.delayed_models(parts):
            if (model := delayed.compute()) is not None:
                return _Counter(self.kind, self.parameters, model.statistics)
        return self


def _count(
    counter: _Counter, number: int, X: Foreign, y: Foreign, sample_weight: Foreign, earlier: AnyModel | None = None
) -> AnyModel | None:
    """Return the model of one partition and of any earlier ones, or None if they are empty."""
    if not X.shape[0] and not len(y):
        return earlier
    kind = counter.kind
    try:
        y = in_order_of_rows(y, X, "y")
        classes, labels = encode_classes(y)
        weights = in_order_of_rows(sample_weight, X, "sample_weight")
        if earlier is not None:
            learner = TextNB(**earlier.settings.parameters())
            learner._state.swap(earlier, None)
            return learner.partial_fit(X, y, with_more_classes(earlier.classes, classes), weights)._fitted_model()
        batch = kind._batch(kind._read(X), labels, weights, len(classes), is_whole=False, first_part=counter.first_part)
        return kind._model_of(batch, classes, counter.parameters, None)
    except ValueError as error:
        raise ValueError(f"In partition {number}: {error}") from None


def _add(*models: AnyModel | None) -> AnyModel | None:
    """Return the sum of the partitions' models, or None if all were empty."""
    present = [model for model in models if model is not None]
    return add_models(present) if present else None


def _check_estimator(estimator: object) -> None:
    """Raise unless the argument is one of nbfast's estimators."""
    if not isinstance(estimator, NaiveBayes):
        raise ValueError(f"Expected one of nbfast's estimators, such as GaussianNB(), not {estimator!r}.")


def _by_rows(X: Foreign) -> Foreign:
    """Return a Dask collection whose partitions hold whole rows."""
    if isinstance(X, da.Array):
        return X.rechunk({1: -1}) if X.ndim == 2 and X.numblocks[1] > 1 else X
    if not hasattr(X, "map_partitions") or not hasattr(X, "_meta"):
        raise ValueError(f"X must be a Dask array, data frame or series, not a {type(X).__name__}.")
    return X


def _lazily(estimator: AnyEstimator, X: Foreign, method: str) -> Foreign:
    """Return the lazy result of one of the estimator's methods on each partition."""
    _check_estimator(estimator)
    estimator._fitted_model()
    X, frozen = _by_rows(X), copy.copy(estimator)  # a later refit must not change a result that is yet to be computed
    shared = dask.delayed(frozen, traverse=False)  # sent to each worker once
    meta = _predict(X._meta[:0], frozen, method)
    if not isinstance(X, da.Array):
        return X.map_partitions(_predict, shared, method, meta=meta)
    inputs = "ij"[: X.ndim]
    outputs = "ik"[: meta.ndim]
    classes = {"k": len(frozen.classes_)} if meta.ndim == 2 else {}
    return da.blockwise(
        _predict, outputs, X, inputs, shared, None, method, None, new_axes=classes, concatenate=True, meta=meta
    )


def _predict(X: Foreign, estimator: AnyEstimator, method: str) -> Foreign:
    """Call one of the estimator's methods on a partition, which may be empty, and keep any index."""
    classes = estimator.classes_
    if X.shape[0]:
        result = getattr(estimator, method)(X)
    else:
        result = classes[:0] if method == "predict" else np.zeros((0, len(classes)))
    result = result if method == "predict" else result.astype(np.float64, copy=False)
    if not hasattr(X, "index"):
        return result
    import pandas as pd

    return pd.Series(result, X.index) if method == "predict" else pd.DataFrame(result, X.index, classes)
