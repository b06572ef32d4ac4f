"""Fitting and prediction on Dask arrays and data frames. The `dask` extra installs what this needs."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

try:
    import dask
    import dask.array as da
except ImportError as error:
    raise ImportError('nbfast.dask needs Dask: pip install "dask[array,dataframe]"') from error

from ._estimator import IncrementalNB, NaiveBayes
from ._input.labels import encode_classes
from ._merge import Estimator, add_models
from ._model import Model
from ._partitions import beside, in_order_of_rows, partitions
from ._tabular.mixed import MixedNB

__all__ = ["fit", "predict", "predict_proba"]

FAN_IN = 4  # models added by one task
# These are checked once, against the classes of all partitions.
LEFT_TO_THE_END = {"priors": None, "class_prior": None, "force_alpha": True}


def fit(estimator: Estimator, X: Any, y: Any, sample_weight: Any = None) -> Estimator:
    """Fit the estimator on every partition of X, and return it.

    Each partition gives statistics, which are added as a tree. The model is that of `partial_fit` on all the rows.
    """
    _check_estimator(estimator)
    if not isinstance(estimator, IncrementalNB):
        raise ValueError(f"The statistics of {type(estimator).__name__} do not add up. Fit it on a sample in memory.")
    X, parameters = _by_rows(X), estimator._parameters()
    counter = _Counter(estimator._model_type, parameters | LEFT_TO_THE_END)
    parts = list(zip(partitions(X), beside(y, X, "y"), beside(sample_weight, X, "sample_weight"), strict=True))
    count, add = dask.delayed(_count), dask.delayed(_add)
    first_part = _first_part(counter, parts) if isinstance(estimator, MixedNB) else None
    shared = dask.delayed(_Counter(counter.model_type, counter.parameters, first_part), traverse=False)
    models = [count(shared, number, *part) for number, part in enumerate(parts)]
    while len(models) > 1:
        models = [add(*models[start : start + FAN_IN]) for start in range(0, len(models), FAN_IN)]
    model = models[0].compute()
    if model is None or not model.class_count_.any():
        raise ValueError("X has no rows, or every sample weight is zero, so there is nothing to fit.")
    model.check_partitions(first_part, parameters)
    estimator._install(model.with_parameters(parameters))
    return estimator


def predict(estimator: NaiveBayes, X: Any) -> Any:
    """Lazy labels: a Dask array for an array, and a series for a data frame or a series."""
    return _lazily(estimator, X, "predict")


def predict_proba(estimator: NaiveBayes, X: Any) -> Any:
    """Lazy probabilities: a Dask array for an array, and otherwise a data frame with a column for each class."""
    return _lazily(estimator, X, "predict_proba")


class _Counter:
    """Dask would look inside a plain dict of parameters for tasks."""

    def __init__(
        self, model_type: type[Model[Any, Any]], parameters: Mapping[str, Any], first_part: Any = None
    ) -> None:
        self.model_type, self.parameters, self.first_part = model_type, parameters, first_part


def _first_part(counter: _Counter, parts: list[tuple[Any, Any, Any]]) -> Model[Any, Any] | None:
    """Return the model of the first partition that has rows."""
    for number, part in enumerate(parts):
        model: Model[Any, Any] | None = dask.delayed(_count)(
            dask.delayed(counter, traverse=False), number, *part
        ).compute()
        if model is not None:
            return model
    return None


def _count(counter: _Counter, number: int, X: Any, y: Any, sample_weight: Any) -> Model[Any, Any] | None:
    if not X.shape[0] and not len(y):
        return None
    try:
        y, sample_weight = in_order_of_rows(y, X, "y"), in_order_of_rows(sample_weight, X, "sample_weight")
        classes, labels = encode_classes(y)
        batch = counter.model_type.batch(counter.model_type.read(X), labels, sample_weight, len(classes))
        batch = replace(batch, is_whole=False, first_part=counter.first_part)
        return counter.model_type.of(batch, classes, counter.parameters, None)
    except ValueError as error:
        raise ValueError(f"In partition {number}: {error}") from None


def _add(*models: Model[Any, Any] | None) -> Model[Any, Any] | None:
    present = [model for model in models if model is not None]
    return add_models(present) if present else None


def _check_estimator(estimator: object) -> None:
    if not isinstance(estimator, NaiveBayes):
        raise ValueError(f"Expected one of nbfast's estimators, such as GaussianNB(), not {estimator!r}.")


def _by_rows(X: Any) -> Any:
    if isinstance(X, da.Array):
        return X.rechunk({1: -1}) if X.ndim == 2 and X.numblocks[1] > 1 else X
    if not hasattr(X, "map_partitions") or not hasattr(X, "_meta"):
        raise ValueError(f"X must be a Dask array, data frame or series, not a {type(X).__name__}.")
    return X


def _lazily(estimator: NaiveBayes, X: Any, method: str) -> Any:
    _check_estimator(estimator)
    estimator._fitted_model()
    X, frozen = _by_rows(X), copy.copy(estimator)  # a later refit must not change a result that is yet to be computed
    shared = dask.delayed(frozen, traverse=False)  # sent to each worker once
    meta = _predict(X._meta[:0], frozen, method)
    if not isinstance(X, da.Array):
        return X.map_partitions(_predict, shared, method, meta=meta)
    inputs, outputs, classes = "ij"[: X.ndim], "ik"[: meta.ndim], {"k": len(frozen.classes_)} if meta.ndim == 2 else {}
    return da.blockwise(
        _predict, outputs, X, inputs, shared, None, method, None, new_axes=classes, concatenate=True, meta=meta
    )


def _predict(X: Any, estimator: NaiveBayes, method: str) -> Any:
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
