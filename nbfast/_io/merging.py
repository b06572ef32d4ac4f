"""Adds up models that were fitted on different rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from .._estimators.base import AnyEstimator, NaiveBayes
from .._estimators.incremental import IncrementalNB, over_classes
from .._input.classes import has_twins, label_type, without_twins
from .._input.parameters import is_labelled
from .._model.model import AnyModel
from .._statistics.base import AdditiveStatistics
from .._util.numbers import check_finite
from .._util.types import Array, Parameters, Unchecked

Estimator = TypeVar("Estimator", bound=AnyEstimator)


def merge(models: Iterable[Estimator]) -> Estimator:
    """Combine models into the one that a single fit on all their rows would give.

    Parameters
    ----------
    models : iterable of fitted estimators
        Of one class, with the same parameters. They may know different classes, categories or words. Models that cannot
        be merged exactly raise `ValueError` with the reason.

    Returns
    -------
    estimator
        A new one. Attributes that were assigned are not carried over.

    Examples
    --------
    >>> parts = [nbfast.GaussianNB().fit([[1.0], [2.0]], ["low"] * 2), nbfast.GaussianNB().fit([[9.0]], ["high"])]
    >>> nbfast.merge(parts).theta_.tolist()
    [[9.0], [1.5]]
    """
    estimators = list(models) if isinstance(models, Iterable) else []
    if not estimators or not all(isinstance(estimator, NaiveBayes) for estimator in estimators):
        raise ValueError("merge takes a list of one or more of nbfast's fitted estimators.")
    first = estimators[0]
    fitted = [estimator._fitted_model() for estimator in estimators]
    if not isinstance(first, IncrementalNB):
        raise ValueError(f"{first._name()} models cannot be merged: each was chosen and tuned for its own rows.")
    for number, (estimator, model) in enumerate(zip(estimators, fitted, strict=True)):
        if type(estimator) is not type(first):
            raise ValueError(f"Cannot merge a {type(first).__name__} with a {type(estimator).__name__}.")
        first._check_can_merge(fitted[0], model)
        _check_same(first._parameters(), estimator._parameters(), number)
        _check_same(fitted[0].settings.parameters(), model.settings.parameters(), number)
    merged = type(first).__new__(type(first))
    vars(merged).update(vars(first))
    install_with(merged, add_models(fitted), fitted[0].settings.parameters())
    return merged


def install_with(estimator: AnyEstimator, model: AnyModel, parameters: Parameters) -> None:
    """Make a sum of models the estimator's own, after checking the parameters against all its classes."""
    estimator._install(replace(model, settings=estimator._settings(parameters, model.classes, model.feature_keys)))


def add_models(models: Sequence[AnyModel]) -> AnyModel:
    """Return the sum of the models' statistics over all their classes, with the first one's settings."""
    classes = _all_classes(models)
    with np.errstate(over="ignore", invalid="ignore"):  # what has overflowed is refused here, or in the plan
        total = _total(models, classes)
        check_finite(total.weights.sum())
    return replace(models[0], classes=classes, statistics=total, assigned={})


def _total(models: Sequence[AnyModel], classes: Array) -> AdditiveStatistics:
    """Add the models' statistics by halves. One after another, each would copy all the categories and words so far."""
    if len(models) == 1:
        statistics: AdditiveStatistics = over_classes(models[0], classes).statistics
        return statistics
    return _total(models[: len(models) // 2], classes) + _total(models[len(models) // 2 :], classes)


def _all_classes(models: Sequence[AnyModel]) -> Array:
    """Return the sorted classes of all the models. Twins become one, unless some model keeps them apart."""
    if len({label_type(model.classes) for model in models}) > 1:
        raise ValueError(f"The labels differ in type: {sorted({str(model.classes.dtype) for model in models})}.")
    classes, positions = np.unique(np.concatenate([model.classes for model in models]), return_inverse=True)
    if not has_twins(classes) or any(has_twins(model.classes) for model in models):
        return classes
    weights = np.concatenate([model.statistics.weights for model in models])
    return without_twins(classes, np.bincount(positions, weights))


def _check_same(ours: Parameters, theirs: Parameters, number: int) -> None:
    """Raise if the parameters of model `number` differ from those of the first."""
    for name, value in ours.items():
        if is_labelled(value) or is_labelled(theirs[name]):
            continue  # the settings have its numbers in order, and are compared too
        if not np.array_equal(_comparable(name, value), _comparable(name, theirs[name])):
            raise ValueError(
                f"Cannot merge models with different parameters: {name} is {value!r} in model 0 "
                f"and {theirs[name]!r} in model {number}."
            )


def _comparable(name: str, value: Unchecked) -> Array:
    """Return a parameter in a form in which an order that means nothing does not count."""
    if name == "stop_words":
        value = frozenset(() if value is None else value)
    return np.asarray(value, object)
