"""Opens a model file. _estimators/saving.py writes one."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from .._estimators.auto import AutoNB
from .._estimators.base import AnyEstimator, ReadAtPrediction
from .._estimators.bernoulli import BernoulliNB
from .._estimators.categorical import CategoricalNB
from .._estimators.decision import Decision
from .._estimators.gaussian import GaussianNB
from .._estimators.matrix import MatrixNB
from .._estimators.mixed import MixedNB
from .._estimators.multinomial import ComplementNB, MultinomialNB
from .._estimators.text import TextNB
from .._model.migrations import migrated
from .._model.model import AnyModel, Fitted, Model
from .._model.saving import File, read_from
from .._storage.container import unpack
from .._storage.values import Reader, check
from .._util.types import Array, Parameters, Unchecked

ESTIMATORS: dict[str, type[AnyEstimator]] = {
    kind.__name__: kind
    for kind in (GaussianNB, MultinomialNB, ComplementNB, BernoulliNB, CategoricalNB, MixedNB, AutoNB, TextNB)
}


def load(path: File) -> Any:
    """Open a model file, of this release or an earlier one. No code in the file is run.

    Parameters
    ----------
    path : str, path-like or binary file object
        A file that `save` wrote. One that is damaged, or from a newer release, raises `ValueError`.

    Returns
    -------
    estimator
        Of the class that was saved. It predicts as it did, and can go on learning.

    Examples
    --------
    >>> nbfast.GaussianNB(var_smoothing=0.1).fit([[1.0], [9.0]], ["low", "high"]).save("model.nbfast")
    >>> nbfast.load("model.nbfast")
    GaussianNB(var_smoothing=0.1)
    """
    data = read_from(path)
    try:
        return from_bytes(data)
    except ValueError as error:
        name = path if isinstance(path, str | os.PathLike) else "the file"
        raise ValueError(f"Cannot load {name}: {str(error).rstrip('.')}.") from None


def from_bytes(data: bytes) -> AnyEstimator | Decision:
    """Return the estimator in a file's content. Raise `ValueError` for anything that `save` could not have written."""
    try:
        with np.errstate(all="ignore"):  # each reader checks its results
            return _estimator(*migrated(*unpack(data)))
    except (LookupError, TypeError, AttributeError, OverflowError, RecursionError, SyntaxError) as error:
        raise ValueError(f"its description of the model is inconsistent ({type(error).__name__}: {error})") from None


def _estimator(document: Unchecked, tensors: dict[str, Array]) -> AnyEstimator | Decision:
    """Rebuild the estimator that a file's JSON and tensors describe."""
    check(document["kind"] in ESTIMATORS, f"its kind, {document['kind']!r}, is unknown")
    kind, reader = ESTIMATORS[document["kind"]], Reader(tensors, document["statistics"])
    parameters, at_fit, assigned = (
        {name: reader.value(value) for name, value in document[part].items()}
        for part in ("parameters", "parameters_at_fit", "assigned")
    )
    rule = {name: reader.value(value) for name, value in document.get("decision", {}).items()}
    estimator, model = kind(**parameters), _model(kind, document, reader, at_fit)
    check(not reader.tensors, f"it has tensors that are no part of the model: {sorted(reader.tensors)[:5]}")
    check(isinstance(assigned.get("classes_", model.classes), np.ndarray), "its assigned classes are no array")
    for name, value in assigned.items():
        check(isinstance(getattr(kind, name), Fitted), f"{name} is no fitted attribute")
        model = getattr(kind, name).assigned_in(model, value)
    # A bad `binarize` or `handle_unknown` is for the first prediction to name, as it was before the save.
    trusted = {name: at_fit[name] for name in parameters if isinstance(getattr(kind, name, None), ReadAtPrediction)}
    estimator._install(model, estimator._parameters() | trusted)
    for name, value in trusted.items():
        if repr(parameters[name]) != repr(value):
            setattr(estimator, name, parameters[name])
    return Decision(estimator, **rule) if rule else estimator


def _model(kind: type[AnyEstimator], document: Unchecked, reader: Reader, at_fit: Parameters) -> AnyModel:
    """Rebuild the model as its fit left it."""
    classes = reader.value(document["classes"])
    check(classes.ndim == 1 and (classes[1:] > classes[:-1]).all(), "its classes repeat, or are not in order")
    weights = reader.table("class_weights", len(classes))
    check(np.isfinite(weights.sum()), "its classes' weights overflow")
    statistics = kind._load(reader, weights, classes, at_fit)
    check(statistics.features > 0 or not issubclass(kind, MatrixNB), "the model has no features")
    model: AnyModel = Model(classes, statistics, kind._settings(at_fit, classes, range(statistics.features)))
    kind.classes_.assigned_in(model, classes)  # checks that they are labels
    if issubclass(kind, MatrixNB):
        model = replace(model, names=kind.feature_names_in_.assigned_in(model, document["feature_names"]).current_names)
    return model
