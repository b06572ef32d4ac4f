"""The rows that correction tables are fitted to."""

from typing import NamedTuple, Self

import numpy as np

from ... import _core
from ..._util.types import Array, Codes, Floats
from .folds import judges_of
from .inputs import Folded, Input

MOST_LOG_ODDS = 27  # as the kernel bounds them


class Training(NamedTuple):
    """The merged rows as the tables read them."""

    codes: Array  # (inputs, rows) of bytes
    sizes: Array  # the number of each input's bytes, which all occur
    is_ordered: Array
    has_gap: Array  # an ordered input's byte 0 is a missing value
    is_idle: Array  # the input says nothing by itself
    labels: Codes
    classes: int
    weights: Floats
    counts: Floats  # of observations
    judges: Array
    state: Array  # float32 probabilities, or with two classes the odds against each row's own

    @classmethod
    def of(cls, inputs: list[Input], folded: Folded, is_idle: Array) -> Self:
        """Lay out some inputs. `set_scores` must follow."""
        seen = folded.seen
        return cls(
            codes=np.array([one.by_row for one in inputs]),
            sizes=np.array([int(one.by_row.max()) + 1 for one in inputs]),
            is_ordered=np.array([one.is_ordered for one in inputs]),
            has_gap=np.array([one.has_gap for one in inputs]),
            is_idle=is_idle,
            labels=seen.labels,
            classes=seen.classes,
            weights=seen.weights,
            counts=seen.counts,
            judges=judges_of(folded.bounds),
            state=np.zeros((len(seen.labels), _core.state_pitch(seen.classes)), np.float32),
        )

    def set_scores(self, rows: slice, scores: Floats) -> None:
        """Set the state of some rows from their scores, (rows, classes), or from the same for all, (1, classes)."""
        if self.classes == 2:
            against = (scores[:, 0] - scores[:, 1]) * (2 * self.labels[rows] - 1)
            self.state[rows, 0] = np.exp(against.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS))
        else:
            odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -MOST_LOG_ODDS))
            self.state[rows, : self.classes] = odds / odds.sum(axis=1, keepdims=True)

    def chances(self, label: int) -> Floats:
        """Return each row's present probability of one class."""
        if self.classes > 2:
            return self.state[:, label].astype(np.float64)
        of_own = 1 / (1 + self.state[:, 0].astype(np.float64))
        return np.where(self.labels == label, of_own, 1 - of_own)

    def slopes(self, label: int) -> Floats:
        """Return each row's present residual and curvature in one class, (rows, 2)."""
        chances = self.chances(label)
        residuals = self.weights * ((self.labels == label) - chances)
        return np.column_stack([residuals, self.weights * chances * (1 - chances)])
