"""What the four estimators of counts share: additive smoothing, and the prior."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._input import parameters as check
from .._model.attributes import ANY_LOG, Fitted
from .._model.model import AnyModel
from .._util.errors import warn
from .._util.numbers import log, shares
from .._util.tables import aligned_empty, feature_blocks
from .._util.threads import map_tasks, threads_for
from .._util.types import Array, Floats, Parameters, Prior, Unchecked
from .incremental import MOST_LIVE_SMOOTHING
from .matrix import AdditiveT, MatrixNB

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


def _prior(model: AnyModel, *, is_ignored: bool = False) -> _core.Prior:
    """Return the prior that was assigned or given, or else the learnt one or an even one."""
    settings = model.settings
    weights = model.statistics.weights
    logs = model.assigned.get("class_log_prior_")
    if logs is None and settings.class_prior is not None:
        logs = log(settings.class_prior)
    elif logs is None and not settings.fit_prior:
        logs = log(shares(0 * weights))
    return _core.Prior(weights, logs, needs_rows=is_ignored, is_ignored=is_ignored)


def ignored_prior(model: AnyModel) -> _core.Prior:
    """Return the complement model's prior, which counts only if there is one class."""
    return _prior(model, is_ignored=len(model.classes) > 1)


def estimated_sums(model: AnyModel, method: str) -> _core.SumFeatures:
    """Return the family of a model's sums under a method. A fixed model's is estimated on threads."""
    sums = model.statistics.sums.T
    shape = model.statistics.sums.shape[::-1]
    if model.is_live:
        return _core.SumFeatures(model.statistics.weights, sums, np.zeros(shape), method, model.settings)
    family = _core.SumFeatures(model.statistics.weights, sums, aligned_empty(shape), method, model.settings)
    family.refresh()
    if not family.is_estimated_whole:
        blocks = feature_blocks(family.classes, family.features)
        map_tasks(lambda some: family.estimate_some(some.start, some.stop), blocks, threads_for(3 * sums.size))
    return family


class DiscreteNB(MatrixNB[AdditiveT, DiscreteSettings]):
    """An estimator that adds `alpha` to each of its counts."""

    _poor_score = True

    class_log_prior_ = Fitted[Floats](lambda model: model.derived(_prior).logs, ANY_LOG)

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
    def _prior(cls, model: AnyModel) -> _core.Prior:
        return model.derived(_prior)

    @staticmethod
    def _is_moderate(settings: DiscreteSettings, statistics: AdditiveT | None) -> bool:
        return float(settings.alpha.max() if settings.alpha.ndim else settings.alpha) < MOST_LIVE_SMOOTHING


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
