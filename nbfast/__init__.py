"""Fast, exact naive Bayes classifiers with scikit-learn's interface."""

from importlib.util import find_spec as _find_spec

if _find_spec("nbfast._core") is None:
    raise ImportError(
        f"{__path__[0]} is nbfast's source folder, which holds no compiled kernels. Install the package with "
        "`pip install .`, then start Python from another folder or with `python -P`. To work on the source in "
        "place, see docs/contributing.md."
    )

from ._bernoulli import BernoulliNB
from ._categorical import CategoricalNB
from ._gaussian import GaussianNB
from ._multinomial import ComplementNB, MultinomialNB
from ._runtime import runtime_info, set_num_threads
from ._sklearn import NotFittedError

__version__ = "0.1.0"
__all__ = [
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "GaussianNB",
    "MultinomialNB",
    "NotFittedError",
    "runtime_info",
    "set_num_threads",
]
