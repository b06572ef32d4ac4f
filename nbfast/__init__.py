"""Fast, exact naive Bayes classifiers with scikit-learn's interface."""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec

if _find_spec("nbfast._core") is None:
    raise ImportError(
        f"{__path__[0]} is nbfast's source folder, which holds no compiled kernels. Install the package with "
        "`pip install .`, then start Python from another folder or with `python -P`. To work on the source in "
        "place, see docs/contributing.md."
    )

from ._arrays.bernoulli import BernoulliNB
from ._arrays.categorical import CategoricalNB
from ._arrays.gaussian import GaussianNB
from ._arrays.multinomial import ComplementNB, MultinomialNB
from ._convert import from_sklearn
from ._engine import threadpoolctl_hook as _threadpoolctl_hook
from ._engine.runtime import runtime_info, set_num_threads
from ._explanation import Explanation
from ._load import load
from ._merge import merge
from ._sklearn import NotFittedError
from ._tabular.auto import AutoNB
from ._tabular.mixed import MixedNB
from ._text.estimator import TextNB

__version__ = "0.1.0"
__all__ = [
    "AutoNB",
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "Explanation",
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

_threadpoolctl_hook.install()


def __getattr__(name: str) -> object:
    if name == "dask":  # imported at first use, as Dask is an extra
        return _import_module("nbfast.dask")
    raise AttributeError(f"module 'nbfast' has no attribute {name!r}")
