"""What the four estimators of counts share: additive smoothing, and the prior."""

from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._input import parameters as check
from .._model.live_matrix import LiveCodes, LiveMatrix, LiveSums
from .._model.model import ANY_LOG, AnyModel, Fitted
from .._plan.plan import checked_prior
from .._util.errors import warn
from .._util.numbers import log, shares
from .._util.types import Array, Floats, Parameters, Prior, Unchecked
from .matrix import MOST_LIVE_SMOOTHING, AdditiveT, MatrixNB

SMALLEST_ALPHA = 1e-10  # without force_alpha


@dataclass(frozen=True)
class DiscreteSettings:
    """The parameters of the four estimators, checked."""

    alpha: Floats  # one number, or one for each feature
    fit_prior: bool
    class_prior: Floats | None
    # Each of these belongs to one estimator.
    norm: bool = False
    binarize: float | None = None
    min_categories: Array | None = None

    def parameters(self) -> dict[str, Unchecked]:
        """Return parameters that give these settings again."""
        alpha = self.alpha if self.alpha.ndim else float(self.alpha)
        return vars(self) | {"alpha": alpha, "force_alpha": True, "handle_unknown": "error"}


def _log_prior(model: AnyModel) -> Floats:
    """Return the log of the given prior, or else of the learnt one or of an even one."""
    if model.settings.class_prior is not None:
        return log(model.settings.class_prior)
    return log(shares(model.statistics.weights * model.settings.fit_prior))


class DiscreteNB(MatrixNB[AdditiveT, DiscreteSettings]):
    """An estimator that adds `alpha` to each of its counts."""

    _poor_score = True
    _kind: ClassVar[str]  # of its formula

    class_log_prior_ = Fitted[Floats](_log_prior, ANY_LOG)

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Prior = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    @staticmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> DiscreteSettings:
        alpha = _check_alpha(parameters["alpha"], features)
        if not check.flag("force_alpha", parameters["force_alpha"]) and alpha.min() < SMALLEST_ALPHA:
            warn(
                f"alpha too small will result in numeric errors, setting alpha = {SMALLEST_ALPHA:.1e}. "
                "With force_alpha=True, alpha is used as given."
            )
            alpha = np.maximum(alpha, SMALLEST_ALPHA)
        fit_prior = check.flag("fit_prior", parameters["fit_prior"])
        return DiscreteSettings(alpha, fit_prior, check.priors("class_prior", parameters["class_prior"], classes))

    @classmethod
    def _live_matrix(cls, model: AnyModel, features: int) -> LiveMatrix | None:
        alpha = model.settings.alpha
        if model.settings.min_categories is not None or (alpha.max() if alpha.ndim else alpha) > MOST_LIVE_SMOOTHING:
            return None
        return LiveCodes(model, features) if cls._kind == "categorical" else LiveSums(model, features, cls._kind)

    @staticmethod
    def _prior(model: AnyModel) -> Floats:
        """Return the log prior that predictions use."""
        return checked_prior(DiscreteNB.class_log_prior_.of(model))


def _check_alpha(value: Unchecked, features: Array | range) -> Floats:
    """Return the smoothing as an array: one number, or one for each feature."""
    if isinstance(value, (float, Real, str)) or value is None:
        return np.array(check.non_negative("alpha", value))
    alpha = check.vector("alpha", check.in_order_of(features, "alpha", value))
    if len(alpha) != len(features):
        raise ValueError(
            f"When alpha is an array, it should contains `n_features`: {len(features)} values, not {len(alpha)}."
        )
    if alpha.min() < 0:
        raise ValueError(f"All values in alpha must be greater than 0 or equal to it, but one is {alpha.min()}.")
    return alpha
