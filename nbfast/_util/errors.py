"""Errors and warnings that scikit-learn's tools recognize, without importing scikit-learn."""

import os
import sys
import warnings
from functools import cache
from typing import TypeVar

Raised = TypeVar("Raised", bound=Exception)
PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`. Where scikit-learn is loaded, its own `NotFittedError` catches this too.

    Examples
    --------
    >>> try:
    ...     nbfast.GaussianNB().predict([[1.0]])
    ... except nbfast.NotFittedError as error:
    ...     print(error)
    This GaussianNB instance is not fitted yet. Call 'fit' first.
    """

    def __reduce__(self) -> tuple[object, ...]:
        return not_fitted_error, self.args


class DataConversionWarning(UserWarning):
    """Input was reshaped."""


@cache
def _subclass_of_both(ours: type, theirs: type) -> type:
    """Return a class with our name that derives from both."""
    return type(ours.__name__, (ours, theirs), {"__module__": ours.__module__})


def also_sklearns(ours: type[Raised]) -> type[Raised]:
    """Return the class, made to derive from scikit-learn's of the same name as well if that is loaded."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), ours.__name__, None)
    return ours if theirs is None else _subclass_of_both(ours, theirs)  # type: ignore[arg-type, unused-ignore]


def not_fitted_error(message: str) -> NotFittedError:
    """Return a `NotFittedError` that is scikit-learn's too."""
    return also_sklearns(NotFittedError)(message)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's line that called into the package."""
    frame = sys._getframe()
    level = 1
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE_FOLDER):
        frame = frame.f_back
        level = level + 1
    warnings.warn(message, category, stacklevel=level)
