"""A river classifier around an estimator, for river's pipelines and evaluation. It needs river."""

import copy
from collections.abc import Mapping

try:
    from river import base
except ImportError as error:
    raise ImportError("nbfast.river needs river: pip install river") from error

from ._util.types import Foreign, Key, Label, Row

__all__ = ["Classifier"]


class Classifier(base.Classifier):  # type: ignore[misc]
    """Lets river use an estimator that learns on, or a `Decision` around one.

    Parameters
    ----------
    estimator : any estimator but AutoNB, or a Decision
        It stays as it is. A copy, `model`, learns on from there, so each of river's clones starts alike.

    Examples
    --------
    >>> model = nbfast.river.Classifier(nbfast.MixedNB())
    >>> model.learn_one({"plan": "free"}, "left")
    >>> model.predict_proba_one({"plan": "free"})
    {'left': 1.0}
    """

    _multiclass = True

    def __init__(self, estimator: Foreign) -> None:
        if not hasattr(estimator, "learn_one"):
            raise TypeError(f"{type(estimator).__name__} cannot learn one row at a time. Use MixedNB or TextNB.")
        self.estimator = estimator
        self.model = copy.deepcopy(estimator)
        self._keys: list[Key] = []  # of the first dict, which set the order of a matrix model's columns

    def _row(self, x: Row) -> Row:
        """Return one of river's rows as the estimator takes it."""
        if not (isinstance(x, Mapping) and getattr(self.model, "estimator", self.model)._reads_matrices):
            return x
        self._keys = self._keys or list(x)
        if x.keys() != set(self._keys):
            raise ValueError(f"Every row must have the keys {self._keys}. MixedNB takes rows whose keys vary.")
        return [x[key] for key in self._keys]

    def learn_one(self, x: Row, y: Label, w: float = 1.0) -> None:
        """Learn one row, with a weight."""
        self.model.learn_one(self._row(x), y, w)

    def predict_proba_one(self, x: Row) -> dict[Label, float]:
        """Return each label's probability. Before the first row there is none, as in river."""
        return self.model.predict_proba_one(self._row(x)) if self.model.__sklearn_is_fitted__() else {}

    def predict_one(self, x: Row) -> Label:
        """Return the label, or a `Decision`'s action. Before the first row it is None, as in river."""
        return self.model.predict_one(self._row(x)) if self.model.__sklearn_is_fitted__() else None
