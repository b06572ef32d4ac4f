"""The live form of the five matrix models."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._input.classes import plain
from .._input.small_frames import OPENERS
from .._plan.plan import Plan
from .._serving.scorers import scorer_for
from .._statistics.code_counts import CodeCounts
from .._statistics.moments import Moments
from .._statistics.sums import Sums
from .._util.types import Floats
from .model import AnyModel, Model, Outline


class LiveForm(NamedTuple):
    """How one kind of statistics goes into a live model, and comes out again."""

    empty: Callable[[int, int], Any]  # of so many classes and features
    copied: Callable[[Any], Any]  # in the layout that learns fastest
    snapshot: Callable[[Any, Floats], Any]  # of a family, given a copy of the classes' weights


class LiveMatrix(_core.LiveModel):
    """`model` is live, and `family` and `prior` work on its statistics. `plan_of(model)` points into their arrays."""

    def __init__(
        self,
        model: AnyModel,
        family: _core.Family,
        prior: _core.Prior,
        form: LiveForm,
        plan_of: Callable[[AnyModel], Plan],
    ) -> None:
        frames = None if model.names is None else _core.MatrixFrames(OPENERS, model.names, len(model.names))
        super().__init__(plain(model.classes), _core.Counts(model.statistics.weights, [family], prior), frames=frames)
        self.model = model
        self.family = family
        self.form = form
        self.plan_of = plan_of

    def new_scorer(self) -> _core.Scorer:
        """Return a scorer for the family's arrays as they are laid out now."""
        return scorer_for(self.plan_of(self.model), self.counts)

    def outline(self) -> AnyModel:
        """Return the model with only the outline of its statistics."""
        is_float32 = isinstance(self.family, _core.NormalFeatures) and self.family.is_float32
        return self._with(Outline(self.counts.weights.copy(), self.family.features, is_float32=is_float32))

    def snapshot(self) -> AnyModel:
        """Return a fixed copy of the model as it is now."""
        return self._with(self.form.snapshot(self.family, self.counts.weights.copy()))

    def _with(self, statistics: Any) -> AnyModel:
        """Return the fixed model that has these statistics."""
        return Model(self.model.classes, statistics, self.model.settings, self.model.names)


def _moments_in(family: _core.NormalFeatures, weights: Floats) -> Moments:
    """Return a copy of a family's moments."""
    return Moments.of_table(family.moments, family.is_float32).copy()


def _no_sums(classes: int, features: int) -> Sums:
    """Return the sums of no rows."""
    return Sums(np.zeros(classes), np.zeros((features, classes)).T)


def _sums_by_feature(counted: Sums) -> Sums:
    """Return a copy with each feature's sums side by side, so that a sparse row touches little memory."""
    return Sums(counted.weights.copy(), np.array(counted.sums, order="F"))


def _sums_in(family: _core.SumFeatures, weights: Floats) -> Sums:
    """Return a copy of a family's sums."""
    return Sums(weights, family.sums.T.copy())


def _no_codes(classes: int, features: int) -> CodeCounts:
    """Return the counts of no rows."""
    sizes = np.ones(features, np.int64)
    return CodeCounts(np.zeros(classes), np.zeros((classes, features)), sizes, np.ones(features))


def _codes_by_slot(counted: CodeCounts) -> CodeCounts:
    """Return a copy with each code's counts side by side."""
    return replace(counted, weights=counted.weights.copy(), counts=np.array(counted.counts, order="F"))


def _codes_in(family: _core.CodeFeatures, weights: Floats) -> CodeCounts:
    """Return a copy of a family's counts, without the room for further codes."""
    table = family.codes
    is_counted = np.arange(len(table.counts)) < np.repeat(table.starts + family.counted, table.rooms)
    return CodeCounts(weights, table.counts[is_counted].T.copy(), family.counted.copy(), family.met.copy())


MOMENTS = LiveForm(Moments.empty, Moments.copy, _moments_in)
SUMS = LiveForm(_no_sums, _sums_by_feature, _sums_in)
CODES = LiveForm(_no_codes, _codes_by_slot, _codes_in)
