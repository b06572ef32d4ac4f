"""The parameters of `TextNB`, checked."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Self

import numpy as np

from .. import _core
from .._input import parameters as check
from .._input.tokens import Tokenization
from .._util.types import Array, Codes, Floats, Parameters, Unchecked
from .counts import TokenCounts

# The parameters of the models that only count, and what None means there. The corrected model has those values.
COUNTING_DEFAULTS: dict[str, Unchecked] = {"alpha": "auto", "weighting": "binary", "calibrate": True}


@dataclass(frozen=True)
class TextSettings:
    """The parameters that say how texts are cut, counted and smoothed."""

    tokenization: Tokenization
    weighting: str
    model: str  # "corrected", or the name of a model that only counts
    alpha: float | None  # None for "auto"
    calibrate: bool
    class_prior: Floats | None
    min_df: int | float

    @classmethod
    def of(cls, parameters: Parameters, classes: Array) -> Self:
        """Check the parameters against the classes."""
        model = model_of(parameters)
        parameters = _with_defaults(parameters)
        return cls(
            Tokenization.of(parameters),
            check.choice("weighting", parameters["weighting"], ["binary", "count", "tfidf"]),
            model,
            _check_alpha(parameters["alpha"], model),
            check.flag("calibrate", parameters["calibrate"]),
            check.priors("class_prior", parameters["class_prior"], classes),
            _check_min_df(parameters["min_df"]),
        )

    def parameters(self) -> dict[str, Unchecked]:
        """Return parameters that give these settings again."""
        tokenization = {field.name: getattr(self.tokenization, field.name) for field in fields(self.tokenization)}
        others = {name: value for name, value in vars(self).items() if name != "tokenization"}
        if self.model == "corrected":
            return tokenization | others | dict.fromkeys(COUNTING_DEFAULTS) | {"model": "auto"}
        return tokenization | others | {"alpha": "auto" if self.alpha is None else self.alpha}

    @property
    def prunes(self) -> bool:
        """Whether `min_df` can drop any feature."""
        return self.min_df > (1 if isinstance(self.min_df, int) else 0)

    @property
    def effective_weighting(self) -> str:
        """The weighting in use. The Bernoulli model knows only presence."""
        return "binary" if self.model == "bernoulli" else self.weighting

    def formula(self, counted: TokenCounts, store: _core.CellStore, order: Codes | None = None) -> _core.Formula:
        """Return the formula that these settings and the statistics' tuning give to a store's cells."""
        return counted.formula(store, self.model, self.class_prior, calibrate=self.calibrate, order=order)

    def check_counts_add_up(self, other: Self) -> None:
        """Raise unless counts that were made under the two settings can be added."""
        for settings in self, other:
            if settings.weighting == "tfidf" or settings.prunes:
                cause = "weighting='tfidf'" if settings.weighting == "tfidf" else f"min_df={settings.min_df}"
                raise ValueError(f"{cause} needs the whole corpus at once, so its counts do not add up. Use fit.")
        if (self.model == "corrected") != (other.model == "corrected"):
            raise ValueError("The default model cannot go on from one that only counts, nor the reverse. Use fit.")
        if self.tokenization != other.tokenization or self.effective_weighting != other.effective_weighting:
            raise ValueError(
                "The tokens, n-grams, stop words, case or weighting differ from the earlier ones. Use fit."
            )


def _with_defaults(parameters: Parameters) -> Parameters:
    """Return the parameters with what None means in those of the models that only count."""
    given = {name: parameters[name] for name in COUNTING_DEFAULTS if parameters[name] is not None}
    return {**parameters, **COUNTING_DEFAULTS, **given}


def model_of(parameters: Parameters) -> str:
    """Return the model that the parameters choose."""
    model = check.choice("model", parameters["model"], ["auto", "complement", "multinomial", "bernoulli"])
    if model != "auto":
        return model
    filled = _with_defaults(parameters)
    is_default = all(np.isscalar(filled[name]) and filled[name] == usual for name, usual in COUNTING_DEFAULTS.items())
    return "corrected" if is_default else "complement"


def _check_alpha(alpha: Unchecked, model: str) -> float | None:
    """Return the smoothing, or None if the fit is to choose it."""
    if isinstance(alpha, str):
        check.choice("alpha", alpha, ["auto"])
        return None
    if check.non_negative("alpha", alpha) == 0 and model == "bernoulli":
        raise check.invalid("alpha", "above 0 with model='bernoulli'", alpha)
    return float(alpha)


def _check_min_df(min_df: Unchecked) -> int | float:
    """Return a number of texts as an int, or a share of them as a float."""
    if isinstance(min_df, Integral) and int(min_df) >= 1:
        return int(min_df)
    if isinstance(min_df, Real) and not isinstance(min_df, Integral) and 0 <= float(min_df) <= 1:
        return float(min_df)
    raise check.invalid("min_df", "a number of texts from 1, or a share of them from 0.0 to 1.0", min_df)
