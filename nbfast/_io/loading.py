"""Opens a model file. _model/saving.py writes one."""

import os
from typing import Any

import numpy as np

from .._estimators.auto import AutoNB
from .._estimators.base import AnyEstimator
from .._estimators.bernoulli import BernoulliNB
from .._estimators.categorical import CategoricalNB
from .._estimators.decision import Decision
from .._estimators.gaussian import GaussianNB
from .._estimators.mixed import MixedNB
from .._estimators.multinomial import ComplementNB, MultinomialNB
from .._estimators.text import TextNB
from .._model.migrations import migrated
from .._model.restoring import restored_model, values_in
from .._model.saving import File, read_from
from .._storage.container import unpack
from .._storage.values import Reader, check
from .._util.types import Array, Unchecked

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
    kind = ESTIMATORS[document["kind"]]
    reader = Reader(tensors, document["statistics"])
    parameters = values_in(document["parameters"], reader)
    rule = values_in(document.get("decision", {}), reader)
    estimator = kind(**parameters)
    model, at_fit = restored_model(kind, document, reader)
    # A bad `binarize` or `handle_unknown` is for the first prediction to name, as it was before the save.
    trusted = {name: at_fit[name] for name in kind._read_at_prediction}
    estimator._install(model, estimator._parameters() | trusted)
    if any(repr(getattr(estimator, name)) != repr(value) for name, value in trusted.items()):
        estimator._state.drop_live(keeps_scorer=False)
    return Decision(estimator, **rule) if rule else estimator
