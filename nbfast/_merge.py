"""Adds up models that were fitted on different rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from ._engine.numbers import check_finite
from ._estimator import NaiveBayes
from ._input.labels import has_twins, label_type, positions_in, without_twins
from ._input.parameters import is_labelled
from ._model import Model
from ._types import Array, Floats

Estimator = TypeVar("Estimator", bound=NaiveBayes)


def merge(models: Iterable[Estimator]) -> Estimator:
    """The model that one fit on the rows of them all would give. They may know different classes, categories or words.

    Models that cannot be merged exactly raise `ValueError` with the reason. Assigned attributes are not carried over.
    """
    estimators = list(models) if isinstance(models, Iterable) else []
    if not estimators or not all(isinstance(estimator, NaiveBayes) for estimator in estimators):
        raise ValueError("merge takes a list of one or more of nbfast's fitted estimators.")
    first, fitted = estimators[0], [estimator._fitted_model() for estimator in estimators]
    for number, (estimator, model) in enumerate(zip(estimators, fitted, strict=True)):
        if type(estimator) is not type(first):
            raise ValueError(f"Cannot merge a {type(first).__name__} with a {type(estimator).__name__}.")
        model.check_mergeable()
        _check_same(first._parameters(), estimator._parameters(), number)
        _check_same(fitted[0].parameters(), model.parameters(), number)
    merged = type(first).__new__(type(first))
    vars(merged).update(vars(first))
    merged._install(add_models(fitted).with_parameters(fitted[0].parameters()))
    return merged


def add_models(models: Sequence[Model[Any, Any]]) -> Model[Any, Any]:
    """Their statistics over all their classes, with the first one's settings. Nothing is compiled."""
    if len({label_type(model.classes_) for model in models}) > 1:
        raise ValueError(f"The labels differ in type: {sorted({str(model.classes_.dtype) for model in models})}.")
    classes, positions = np.unique(np.concatenate([model.classes_ for model in models]), return_inverse=True)
    if has_twins(classes) and not any(has_twins(model.classes_) for model in models):
        weights = np.concatenate([model.class_count_ for model in models])
        classes = without_twins(classes, np.bincount(positions, weights))

    def aligned(model: Model[Any, Any]) -> Any:
        statistics, positions = models[0].align(model), positions_in(classes, model.classes_)
        if positions.min() < 0:
            raise ValueError("The labels differ in type, and no one type holds them all.")

        def spread(table: Floats) -> Floats:
            wider = np.zeros((len(classes), *table.shape[1:]))
            wider[positions] = table
            return wider

        return statistics if positions.tolist() == list(range(len(classes))) else statistics.by_class(spread)

    with np.errstate(over="ignore", invalid="ignore"):  # compiling refuses what has overflowed
        total = reduce(lambda ours, theirs: ours + theirs, map(aligned, models))
        check_finite(total.weights.sum())
    return replace(models[0], classes_=classes, statistics=total, assigned={})


def _comparable(name: str, value: Any) -> Array:
    value = dict(value.items()) if is_labelled(value) else value
    return np.asarray(frozenset(() if value is None else value) if name == "stop_words" else value, object)


def _check_same(ours: Mapping[str, Any], theirs: Mapping[str, Any], number: int) -> None:
    for name, value in ours.items():
        if not np.array_equal(_comparable(name, value), _comparable(name, theirs[name])):
            raise ValueError(
                f"Cannot merge models with different parameters: {name} is {value!r} in model 0 "
                f"and {theirs[name]!r} in model {number}."
            )
