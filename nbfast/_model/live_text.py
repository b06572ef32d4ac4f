"""A copy of a text model that changes in place. Nothing here is safe from threads: the estimator holds its lock."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from .. import _core
from .._input.classes import plain, positions_in
from .._plan.tokens import Tokens
from .._serving.scorers import scorer_for
from .._statistics.base import spread_over
from .._text.cells import Cells
from .._text.corpus import Features
from .._text.corrections import Corrections
from .._text.counts import TokenCounts
from .._text.plan import text_plan
from .._text.settings import TextSettings
from .._util.types import Array, Label, Unchecked
from .model import Model

TextModel: TypeAlias = Model[TokenCounts, TextSettings]


def is_plain_example(positions: Mapping[Label, int], label: Label, weight: Unchecked) -> bool:
    """Return whether a label is among the classes, and a weight needs no further checks."""
    is_known = type(label).__hash__ is not None and label in positions
    return is_known and type(weight) in (int, float) and 0 < weight < 1e100


class LiveText:
    """A compiled learner, with the classes and the settings that it follows and a scorer that reads its cells."""

    def __init__(self, model: TextModel) -> None:
        counted, analyzer = model.statistics, model.settings.tokenization.analyzer
        is_binary = counted.weighting.frequency == "binary"
        self.learner = _core.TextLearner(counted.known, counted.counts, analyzer, is_binary)
        self.characters_served = 0  # since the last change
        nothing = Features(_core.Vocabulary(), np.zeros(0, bool))
        rest = replace(counted, counts=Cells.empty(len(model.classes), 0), known=nothing)
        self._follow(Model(model.classes, rest, model.settings))

    def __del__(self) -> None:
        if hasattr(self, "learner"):  # it is in a cycle with its formula, and too large to wait for the collector
            self.learner.close()

    def _follow(self, outline: TextModel) -> None:
        """Build all that depends on the classes. `outline` is the model without its vocabulary and cells."""
        corrections = outline.statistics.corrections
        formula = outline.settings.formula(outline.statistics, self.learner)
        self.learner.follow(formula, None if corrections is None else _core.Corrector(corrections))
        self.outline = outline
        self.positions = {label: position for position, label in enumerate(plain(outline.classes))}
        self._scorer = scorer_for(
            text_plan(
                outline.classes, Tokens(outline.settings.tokenization, outline.statistics.weighting, formula, None)
            )
        )

    def scorer(self) -> _core.Scorer:
        """Return the scorer, which is good until the next change."""
        self.learner.refresh()
        return self._scorer

    def add_classes(self, classes: Array, settings: TextSettings) -> None:
        """Go on with more classes, and with settings that were checked against them."""
        positions = positions_in(classes, self.outline.classes)
        counted = replace(self.outline.statistics, corrections=self._corrections())
        outline = Model(classes, counted.by_class(spread_over(positions, len(classes))), settings)
        self.learner.make_room_for_classes(positions, len(classes))
        self._follow(outline)

    def snapshot(self) -> TextModel:
        """Return a fixed copy of the model as it is now."""
        is_feature, starts, cells = self.learner.export()
        counted = replace(
            self.outline.statistics,
            counts=Cells(self.learner.weights.copy(), starts, cells),
            known=Features(self.learner.vocabulary, is_feature).compacted(),
            corrections=self._corrections(),
        )
        return Model(self.outline.classes, counted, self.outline.settings)

    def _corrections(self) -> Corrections | None:
        """Return a copy of the corrections, if the model has any."""
        return None if self.learner.corrector is None else Corrections(**self.learner.corrector.state())
