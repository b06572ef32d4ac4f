"""Copies of the five matrix models that learn ordinary rows in place, and turn back into fixed ones.

Each begins as a copy of a model. If that model's statistics are None, it begins without any rows.
"""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from .. import _core
from .._input.classes import plain
from .._input.small_frames import OPENERS
from .._statistics.code_counts import CodeCounts
from .._statistics.moments import Moments
from .._statistics.sums import Sums
from .._util.types import Floats
from .model import AnyModel


class LiveGaussian(_core.TableLearner):
    """The live copy of a `GaussianNB`."""

    def __init__(self, model: AnyModel, features: int) -> None:
        super().__init__(
            model.classes,
            plain(model.classes),
            features,
            (),
            frames=_frames_of(model),
            class_prior=model.settings.priors,
            var_smoothing=model.settings.var_smoothing,
        )
        self.outline, self.is_float32 = model, model.statistics is None or model.statistics.is_float32
        if model.statistics is not None:
            self.weights[:], self.moments[:] = model.statistics.weights, packed(model.statistics)

    def snapshot(self) -> AnyModel:
        """Return a fixed copy of the model as it is now."""
        return replace(self.outline, statistics=replace(unpacked(self.moments), is_float32=self.is_float32))


class LiveSums(_core.SumsLearner):
    """The live copy of a `MultinomialNB`, `ComplementNB` or `BernoulliNB`."""

    def __init__(self, model: AnyModel, features: int, kind: str) -> None:
        super().__init__(
            model.classes,
            plain(model.classes),
            features,
            model=kind,
            frames=_frames_of(model),
            class_prior=_fixed_prior(model),
            alpha=model.settings.alpha,
            binarize=model.settings.binarize,
            can_score=not model.settings.norm,
        )
        self.outline = model
        if model.statistics is not None:
            self.weights[:], self.sums[:] = model.statistics.weights, model.statistics.sums.T
            self.totals[:] = model.statistics.sums.sum(axis=1)

    def snapshot(self) -> AnyModel:
        """Return a fixed copy of the model as it is now."""
        return replace(self.outline, statistics=Sums(self.weights.copy(), self.sums.T.copy()))


class LiveCodes(_core.TableLearner):
    """The live copy of a `CategoricalNB` without `min_categories`."""

    def __init__(self, model: AnyModel, features: int) -> None:
        counted, classes = model.statistics, len(model.classes)
        by_feature = [None] * features if counted is None else np.split(counted.counts, counted.sizes.cumsum()[:-1], 1)
        super().__init__(
            model.classes,
            plain(model.classes),
            0,
            [_core.CodeColumn(classes, counts) for counts in by_feature],
            frames=_frames_of(model),
            class_prior=_fixed_prior(model),
            alpha=float(model.settings.alpha),
        )
        self.outline = model
        if counted is not None:
            self.weights[:] = counted.weights

    def snapshot(self) -> AnyModel:
        """Return a fixed copy of the model as it is now."""
        sizes, earlier = np.array([column.size for column in self.columns], np.int64), self.outline.statistics
        counts = np.hstack([column.counted() for column in self.columns])
        accepted = np.maximum(sizes, 0.0 if earlier is None else earlier.accepted)
        return replace(self.outline, statistics=CodeCounts(self.weights.copy(), counts, sizes, accepted))


LiveMatrix: TypeAlias = LiveGaussian | LiveSums | LiveCodes


def _frames_of(model: AnyModel) -> _core.MatrixFrames | None:
    """Return the reader of data frames, if the model's columns have names."""
    return None if model.names is None else _core.MatrixFrames(OPENERS, model.names, len(model.names))


def _fixed_prior(model: AnyModel) -> Floats | None:
    """Return a discrete model's prior, or None if it follows the classes' weights."""
    given: Floats | None = model.settings.class_prior
    return np.ones(len(model.classes)) if given is None and not model.settings.fit_prior else given


def packed(moments: Moments) -> Floats:
    """Return moments as a learner keeps them, (features, classes, 4)."""
    weights = np.broadcast_to(moments.weights[:, None], moments.origins.shape)
    return np.stack([weights, moments.origins, moments.offsets, moments.squares]).T


def unpacked(moments: Floats) -> Moments:
    """Return a copy of a learner's moments, for features that have the same weights."""
    weights, origins, offsets, squares = moments.T.copy()
    return Moments(weights[:, 0].copy(), origins, offsets, squares)
