"""The live form of `TextNB`."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._input.classes import plain, positions_in
from .._plan.tokens import Tokens
from .._serving.scorers import scorer_for
from .._statistics.base import spread_over
from .._text.counts import TokenCounts
from .._text.plan import text_plan
from .._text.settings import TextSettings
from .._util.types import Array, Codes
from .model import AnyModel, Model, Outline

TextModel: TypeAlias = Model[TokenCounts, TextSettings]


class LiveText(_core.LiveModel):
    """`model` has all that the `learner` does not, and its statistics are in the learner's order of the classes.

    The learner numbers the classes as they come, and `order` has its number for each.
    """

    def __init__(self, model: TextModel, learner: _core.TextLearner, order: Codes) -> None:
        self.model = model
        self.learner = learner
        self.order = order
        weights = learner.weights[order]
        self.family = _core.TextFamily(
            weights, model.settings.formula(model.statistics, learner, order), is_column=False
        )
        super().__init__(plain(model.classes), _core.Counts(weights, [self.family], None), texts=self.family.keeper)

    @classmethod
    def of(cls, model: TextModel) -> "LiveText":
        """Return a copy of a fixed model."""
        rest = Model(model.classes, model.statistics.without_cells(), model.settings)
        order = np.arange(len(model.classes), dtype=np.int32)
        return cls(rest, model.statistics.learner(model.settings.tokenization), order)

    def copy(self) -> "LiveText":
        """Return a live model that goes on from this one, apart from it."""
        return LiveText(self.model, self.learner.copy(), self.order)

    def with_classes(self, classes: Array, settings: TextSettings) -> "LiveText":
        """Return a live model with more classes, to replace this one. They share the learner, so no cell is copied."""
        known = len(self.order)
        order = np.full(len(classes), -1, np.int32)
        order[positions_in(classes, self.model.classes)] = self.order
        order[order < 0] = np.arange(known, len(classes))
        rest = self.model.statistics.by_class(spread_over(np.arange(known, dtype=np.int32), len(classes)))
        self.learner.add_classes(len(classes))
        return LiveText(Model(classes, rest, settings), self.learner, order)

    def new_scorer(self) -> _core.Scorer:
        """Return a scorer that reads the learner's cells."""
        block = Tokens(self.model.settings.tokenization, self.model.statistics.weighting, self.family.formula)
        return scorer_for(text_plan(self.model.classes, block), self.counts)

    def outline(self) -> AnyModel:
        """Return the model with only the outline of its statistics."""
        statistics: Any = Outline(self.counts.weights.copy(), self.learner.features)
        return Model(self.model.classes, statistics, self.model.settings)

    def snapshot(self) -> TextModel:
        """Return a fixed copy of the model as it is now."""
        counted = self.model.statistics.with_cells_of(self.learner)
        if (np.diff(self.order) < 0).any():
            counted = counted.by_class(spread_over(self.order.argsort().astype(np.int32), len(self.order)))
        return replace(self.model, statistics=counted)
