"""What the four counting models share: additive smoothing, the prior, and look-up tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._engine.numbers import gap, log, shares, starts_of
from .._engine.tables import pick_lists
from .._estimator import Fitted
from .._explanation import Evidence
from .._input import parameters as check
from .._model import ANY_COUNT, ANY_LOG
from .._sklearn import warn
from .._types import Array, Floats
from .base import ArrayModel, ArrayNB, Counted

SMALLEST_ALPHA = 1e-10  # without force_alpha


@dataclass(frozen=True)
class DiscreteSettings:
    alpha: Floats  # one number, or one for each feature
    fit_prior: bool
    class_prior: Floats | None
    # Each of these belongs to one model.
    norm: bool = False
    binarize: float | None = None
    min_categories: Array | None = None


class DiscreteModel(ArrayModel[Counted, DiscreteSettings]):
    assignable: ClassVar = {
        **dict.fromkeys(["class_count_", "feature_count_", "feature_all_", "category_count_"], ANY_COUNT),
        **dict.fromkeys(["class_log_prior_", "feature_log_prob_"], ANY_LOG),
    }

    @staticmethod
    def check_parameters(parameters: Mapping[str, Any], classes: Array, features: Array | range) -> DiscreteSettings:
        alpha = _check_alpha(parameters["alpha"], features)
        if not check.flag("force_alpha", parameters["force_alpha"]) and alpha.min() < SMALLEST_ALPHA:
            warn(
                f"alpha too small will result in numeric errors, setting alpha = {SMALLEST_ALPHA:.1e}. "
                "With force_alpha=True, alpha is used as given."
            )
            alpha = np.maximum(alpha, SMALLEST_ALPHA)
        fit_prior = check.flag("fit_prior", parameters["fit_prior"])
        return DiscreteSettings(alpha, fit_prior, check.priors("class_prior", parameters["class_prior"], classes))

    def parameters(self) -> dict[str, Any]:
        alpha = self.settings.alpha
        fixed = {"alpha": alpha if alpha.ndim else float(alpha), "force_alpha": True, "handle_unknown": "error"}
        return vars(self.settings) | fixed

    @property
    def class_log_prior_(self) -> Floats:
        if self.settings.class_prior is not None:
            return log(self.settings.class_prior)
        return log(shares(self.class_count_ * self.settings.fit_prior))

    @property
    def alphas(self) -> Floats:
        """One for each feature."""
        return np.broadcast_to(self.settings.alpha, self.n_features_in_)

    def bias(self) -> Floats:
        return self.prior()

    def evidence_of_logs(self, bias: Floats, columns: Array, values: Floats, logs: Floats, *pair: int) -> Evidence:
        """From a (classes, columns) array of the row's terms."""
        if (np.isneginf(logs).any(axis=1) | np.isneginf(bias)).all():
            return self.impossible(columns, *pair)
        return self.listed(gap(*bias[list(pair)]), columns, values, gap(*logs[list(pair)]))


def _check_alpha(value: Any, features: Array | range) -> Floats:
    if isinstance(value, Real | str | None):
        return np.array(check.non_negative("alpha", value))
    alpha = check.vector("alpha", check.in_order_of(features, "alpha", value))
    if len(alpha) != len(features):
        raise ValueError(
            f"When alpha is an array, it should contains `n_features`: {len(features)} values, not {len(alpha)}."
        )
    if alpha.min() < 0:
        raise ValueError(f"All values in alpha must be greater than 0 or equal to it, but one is {alpha.min()}.")
    return alpha


def lookup_tables(log_probabilities: Floats, sizes: Array, accepted: ArrayLike, prior: Floats) -> dict[str, Any]:
    """The scorer's tables, from (codes of all features + 1, classes) whose last row is zeros for skipped codes."""
    at_zero = log_probabilities[starts_of(sizes)]
    pinned = (np.abs(at_zero) > 1000).any(axis=1)
    layout = _core.CodeLayout(sizes, accepted)
    return {
        "weights": log_probabilities,
        "layout": layout,
        "picks": pick_lists(log_probabilities, sizes, layout.accepted),
        "prior": prior,
        "bias": prior,
        "zero_bias": prior + np.ascontiguousarray(at_zero[~pinned].T).sum(axis=1),
        "pinned": np.flatnonzero(pinned),
    }


class DiscreteNB(ArrayNB):
    _poor_score = True

    class_log_prior_ = Fitted[Floats]()

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
