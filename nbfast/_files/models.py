"""An estimator to the bytes of its file, and back."""

from dataclasses import replace
from typing import Any

import numpy as np

import nbfast

from .._arrays.base import ArrayModel
from .._estimator import NaiveBayes
from .._tabular.schema import TableModel, string_names
from .container import pack, unpack
from .kinds import KINDS, Stored
from .migrations import migrated
from .values import Reader, Writer, check


def to_bytes(estimator: NaiveBayes) -> bytes:
    with estimator._lock:
        model, parameters = estimator._fitted_model(), estimator._parameters()
    if type(estimator) is not getattr(nbfast, model.estimator_name):
        raise ValueError(f"{type(estimator).__name__} is a subclass, whose code a model file cannot hold. Use pickle.")
    writer = Writer()

    def values(named: Any, subject: str) -> dict[str, Any]:
        return {name: writer.value(value, f"The {subject} {name!r}") for name, value in named.items()}

    writer.table("class_weights", model.class_count_)
    names = model.feature_names_in_ if isinstance(model, ArrayModel) else None
    document = {
        "kind": model.estimator_name,
        "parameters": values(parameters, "parameter"),
        "parameters_at_fit": values(model.parameters(), "parameter"),
        "classes": writer.value(model.classes_, "classes_"),
        "feature_names": None if names is None else names.tolist(),
        "assigned": values(model.assigned, "attribute"),
        "statistics": KINDS[model.estimator_name][0](model, writer),
    }
    return pack(document, writer.tensors)


def from_bytes(data: bytes) -> NaiveBayes:
    """Raises `ValueError` for any file that `to_bytes` could not have written."""
    try:
        with np.errstate(all="ignore"):  # each reader checks its results
            return _rebuild(*migrated(*unpack(data)))
    except (LookupError, TypeError, AttributeError, OverflowError, RecursionError, SyntaxError) as error:
        raise ValueError(f"its description of the model is inconsistent ({type(error).__name__}: {error})") from None


def _rebuild(document: Any, tensors: dict[str, Any]) -> NaiveBayes:
    check(document["kind"] in KINDS, f"its kind, {document['kind']!r}, is unknown")
    reader, estimator_type = Reader(tensors), getattr(nbfast, document["kind"])
    parameters, at_fit, assigned = (
        {name: reader.value(value) for name, value in document[part].items()}
        for part in ("parameters", "parameters_at_fit", "assigned")
    )
    estimator: NaiveBayes = estimator_type(**parameters)
    classes = reader.value(document["classes"])
    check(classes.ndim == 1 and (classes[1:] > classes[:-1]).all(), "its classes repeat, or are not in order")
    weights = reader.table("class_weights", len(classes))
    check(np.isfinite(weights.sum()), "its classes' weights overflow")
    stored = Stored(
        estimator._model_type, reader, document["statistics"], at_fit, weights, classes, document["feature_names"]
    )
    model = estimator._model_type(classes, *KINDS[document["kind"]][1](stored))
    check(not reader.tensors, f"it has tensors that are no part of the model: {sorted(reader.tensors)[:5]}")
    model.check_assigned("classes_", classes)
    check(isinstance(assigned.get("classes_", classes), np.ndarray), "its assigned classes are no array")
    if isinstance(model, TableModel):
        model = replace(model, feature_names_in_=string_names(model.statistics.keys))
    elif document["feature_names"] is not None:
        model = replace(model, feature_names_in_=model.check_assigned("feature_names_in_", document["feature_names"]))
    model = replace(model, assigned={name: model.check_assigned(name, value) for name, value in assigned.items()})
    # A bad `binarize` or `handle_unknown` is for the first prediction to name, as it was before the save.
    live = {name: at_fit[name] for name in estimator._read_at_prediction()}
    estimator._install(model, parameters | live)
    for name in live:
        if repr(parameters[name]) != repr(live[name]):
            setattr(estimator, name, parameters[name])
    return estimator
