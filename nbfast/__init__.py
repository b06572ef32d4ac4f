"""Fast, exact naive Bayes classifiers with scikit-learn's interface."""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _find_spec("nbfast._kernels_baseline") is None:
    raise ImportError(
        f"{__path__[0]} is nbfast's source folder, which holds no compiled kernels. Install the package with "
        "`pip install .`, then start Python from another folder or with `python -P`. To work on the source in "
        "place, see docs/contributing.md."
    )

from ._drift.report import Drift
from ._estimators.auto import AutoNB
from ._estimators.bernoulli import BernoulliNB
from ._estimators.categorical import CategoricalNB
from ._estimators.decision import Decision
from ._estimators.gaussian import GaussianNB
from ._estimators.mixed import MixedNB
from ._estimators.multinomial import ComplementNB, MultinomialNB
from ._estimators.text import TextNB
from ._io.conversion import from_sklearn
from ._io.loading import load
from ._io.merging import merge
from ._serving.explanation import Explanation
from ._serving.explanations import Explanations
from ._util.errors import NotFittedError
from ._util.forks import import_before_forks as _import_before_forks
from ._util.runtime import runtime_info, set_num_threads

__version__ = "0.3.0"
__all__ = [
    "AutoNB",
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "Decision",
    "Drift",
    "Explanation",
    "Explanations",
    "GaussianNB",
    "MixedNB",
    "MultinomialNB",
    "NotFittedError",
    "TextNB",
    "from_sklearn",
    "load",
    "merge",
    "runtime_info",
    "set_num_threads",
]

_import_before_forks()
for _public in (AutoNB, BernoulliNB, CategoricalNB, ComplementNB, Decision, GaussianNB, MixedNB, MultinomialNB, TextNB):
    _public.__module__ = __name__  # so that a pickle outlives the move of a module

if _TYPE_CHECKING:
    from . import dask as dask
else:

    def __getattr__(name: str) -> object:
        """Import `nbfast.dask` at its first use, as Dask is an extra."""
        if name == "dask":
            return _import_module("nbfast.dask")
        raise AttributeError(f"module 'nbfast' has no attribute {name!r}")
