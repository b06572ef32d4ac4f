"""Rebuilds the model in a file's JSON and tensors, for `load` and for a pickle. saving.py writes them."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._storage.values import Reader, check
from .._util.types import Parameters, Unchecked
from .attributes import Fitted
from .model import AnyModel, Model


def values_in(stored: Unchecked, reader: Reader) -> dict[str, Unchecked]:
    """Return the named values in a part of a file's JSON."""
    return {name: reader.value(value) for name, value in stored.items()}


def restored_model(kind: Any, document: Unchecked, reader: Reader) -> tuple[AnyModel, Parameters]:
    """Return the model of an estimator's class, and the parameters of its fit. It must be the last thing to be read."""
    at_fit = values_in(document["parameters_at_fit"], reader)
    assigned = values_in(document["assigned"], reader)
    model = _as_fitted(kind, document, reader, at_fit)
    check(not reader.tensors, f"it has tensors that are no part of the model: {sorted(reader.tensors)[:5]}")
    check(isinstance(assigned.get("classes_", model.classes), np.ndarray), "its assigned classes are no array")
    for name, value in assigned.items():
        check(isinstance(getattr(kind, name), Fitted), f"{name} is no fitted attribute")
        model = getattr(kind, name).assigned_in(model, value)
    return model, at_fit


def _as_fitted(kind: Any, document: Unchecked, reader: Reader, at_fit: Parameters) -> AnyModel:
    """Return the model as its fit left it."""
    classes = reader.value(document["classes"])
    check(classes.ndim == 1 and (classes[1:] > classes[:-1]).all(), "its classes repeat, or are not in order")
    weights = reader.table("class_weights", len(classes))
    check(np.isfinite(weights.sum()), "its classes' weights overflow")
    statistics = kind._load(reader, weights, classes, at_fit)
    check(statistics.features > 0 or not kind._reads_matrices, "the model has no features")
    model: AnyModel = Model(classes, statistics, kind._settings(at_fit, classes, range(statistics.features)))
    kind.classes_.assigned_in(model, classes)  # checks that they are labels
    if kind._reads_matrices:
        model = replace(model, names=kind.feature_names_in_.assigned_in(model, document["feature_names"]).current_names)
    return model
