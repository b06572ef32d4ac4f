"""Copies of `GaussianNB`'s and `MixedNB`'s models that learn ordinary rows in place, and turn back into fixed ones."""

from dataclasses import replace

import numpy as np

from .. import _core
from .._columns.categorical import Categorical
from .._columns.gaussian import Gaussian
from .._columns.spellings import has_twins
from .._columns.table_statistics import TableStatistics
from .._input.classes import plain
from .._statistics.moments import Moments
from .._util.types import Floats
from .model import AnyModel


class LiveGaussian(_core.TableLearner):
    """The live copy of a `GaussianNB`."""

    def __init__(self, model: AnyModel) -> None:
        moments, settings = model.statistics, model.settings
        super().__init__(
            plain(model.classes),
            None,
            range(moments.features),
            [],
            moments.weights,
            _packed(moments),
            np.zeros((0, len(model.classes))),
            class_prior=settings.priors,
            var_smoothing=settings.var_smoothing,
            is_float32=moments.is_float32,
        )
        self.outline = model

    def snapshot(self) -> AnyModel:
        """Return a fixed copy of the model as it is now."""
        return replace(self.outline, statistics=replace(_unpacked(self.moments), is_float32=self.is_float32))


class LiveMixed(_core.TableLearner):
    """The live copy of a `MixedNB`."""

    @staticmethod
    def suits(model: AnyModel) -> bool:
        """Return whether every column that is not ignored is Gaussian or categorical, and has had a value."""
        columns = [column for column in model.statistics.columns.values() if column is not None]
        return all(type(column) in (Gaussian, Categorical) and column.weights.any() for column in columns)

    def __init__(self, model: AnyModel) -> None:
        columns, settings, classes = model.statistics.columns, model.settings, len(model.classes)
        self.numbers = {key: column for key, column in columns.items() if isinstance(column, Gaussian)}
        self.categories = {key: column for key, column in columns.items() if isinstance(column, Categorical)}
        places = {key: place for place, key in enumerate(self.numbers | self.categories)}
        known = [column.categories for column in self.categories.values()]
        super().__init__(
            plain(model.classes),
            columns,
            [places.get(key, -1) for key in columns],
            [{value: code for code, value in enumerate(categories.values)} for categories in known],
            model.statistics.weights,
            np.concatenate([np.zeros((0, classes, 4)), *(_packed(column.moments) for column in self.numbers.values())]),
            np.concatenate([np.zeros((0, classes)), *(column.counts.T for column in self.categories.values())]),
            class_prior=settings.class_prior,
            prior_alpha=settings.prior_alpha,
            # A gap may be a lone category's second value, and twins are joined by their counts.
            can_score=not any(len(categories) == 1 or has_twins(categories) for categories in known),
            **settings.smoothing._asdict(),
        )
        self.outline = model

    def snapshot(self) -> AnyModel:
        """Return a fixed copy of the model as it is now."""
        columns, start = dict(self.outline.statistics.columns), 0
        for (key, numbers), packed in zip(self.numbers.items(), self.moments, strict=True):
            columns[key] = replace(numbers, moments=_unpacked(packed[None]))
        for key, column in self.categories.items():
            stop = start + len(column.categories)
            columns[key], start = replace(column, counts=self.counts[start:stop].T.copy()), stop
        return replace(self.outline, statistics=TableStatistics(self.weights.copy(), columns))


def _packed(moments: Moments) -> Floats:
    """Return moments as the learner keeps them, (features, classes, 4)."""
    weights = np.broadcast_to(moments.weights[:, None], moments.origins.shape)
    return np.stack([weights, moments.origins, moments.offsets, moments.squares]).T


def _unpacked(packed: Floats) -> Moments:
    """Return a copy of the learner's moments, for features that have the same weights."""
    weights, origins, offsets, squares = packed.T.copy()
    return Moments(weights[:, 0].copy(), origins, offsets, squares)
