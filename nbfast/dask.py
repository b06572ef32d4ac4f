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
from ._input.labels import encode_labels
from ._merge import Estimator, add_models
from ._model import Model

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
    empty = np.empty((0, *X.shape[1:]), X.dtype) if isinstance(X, da.Array) else X._meta
    for_partitions = estimator._model_type.partition_parameters(empty, parameters | LEFT_TO_THE_END)
    counter = dask.delayed(_Counter(estimator._model_type, for_partitions), traverse=False)
    parts = [_partitions(X), _beside(y, X, "y"), _beside(sample_weight, X, "sample_weight")]
    count, add = dask.delayed(_count), dask.delayed(_add)
    models = [count(counter, number, *part) for number, part in enumerate(zip(*parts, strict=True))]
    while len(models) > 1:
        models = [add(*models[start : start + FAN_IN]) for start in range(0, len(models), FAN_IN)]
    model = models[0].compute()
    if model is None or not model.class_count_.any():
        raise ValueError("X has no rows, or every sample weight is zero, so there is nothing to fit.")
    model.check_partitions(empty, parameters)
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

    def __init__(self, model_type: type[Model[Any, Any]], parameters: Mapping[str, Any]) -> None:
        self.model_type, self.parameters = model_type, parameters


def _count(counter: _Counter, number: int, X: Any, y: Any, sample_weight: Any) -> Model[Any, Any] | None:
    if not X.shape[0] and not len(y):
        return None
    try:
        classes, labels = encode_labels(y)
        batch = counter.model_type.batch(counter.model_type.read(X), labels, sample_weight, len(classes))
        return counter.model_type.of(replace(batch, is_whole=False), classes, counter.parameters, None)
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


def _partitions(collection: Any) -> list[Any]:
    # Optimized apart, X and y would each read their source, and might get different partitions.
    return list(np.ravel(np.array(collection.to_delayed(optimize_graph=False), object)))


def _beside(column: Any, X: Any, name: str) -> list[Any]:
    """The parts of a column that go with X's partitions."""
    if not dask.is_dask_collection(column):
        if column is None or np.isscalar(column):
            return [column] * X.npartitions
        # As objects, or NumPy would turn the NaN in ["a", nan] into a label.
        column = da.from_array(np.asarray(column, object if isinstance(column, list | tuple) else None), chunks=-1)
    elif _cut_alike(column, X):
        return _partitions(column)
    lengths = _lengths(X)
    column = column.copy().compute_chunk_sizes() if isinstance(column, da.Array) else column.to_dask_array(lengths=True)
    if len(column) != sum(lengths):
        raise ValueError(f"X has {sum(lengths)} rows, but {name} has {len(column)}.")
    return _partitions(column.rechunk({0: lengths}))


def _cut_alike(column: Any, X: Any) -> bool:
    """As far as is known without computing. If it is wrong, a partition's lengths differ and its count says so."""
    if column.npartitions != X.npartitions:
        return False
    if isinstance(column, da.Array) and isinstance(X, da.Array):
        return np.array_equal(column.chunks[0], X.chunks[0], equal_nan=True)
    if isinstance(column, da.Array) or isinstance(X, da.Array):
        return bool(np.isnan((column if isinstance(column, da.Array) else X).shape[0]))
    return bool(column.divisions == X.divisions)


def _lengths(X: Any) -> tuple[int, ...]:
    if isinstance(X, da.Array) and not np.isnan(X.shape[0]):
        return tuple(X.chunks[0])
    return tuple(dask.compute(*map(dask.delayed(len), _partitions(X))))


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
