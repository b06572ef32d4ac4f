"""A `Decision`'s rule as plain data. _core/scoring/endings.pyx says how it chooses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._util.types import Array, Floats, Label


class ActionRule(NamedTuple):
    """It has either costs or thresholds."""

    actions: Sequence[Label]  # the classes' labels, and perhaps one more
    costs: tuple[Array, Array, Floats] | None  # (bounds, truths, costs) of a CSR matrix of actions by classes
    thresholds: Floats | None  # NaN for a class that is not named

    def cost_table(self, classes: int) -> Floats:
        """Return all the costs, (classes, actions)."""
        assert self.costs is not None
        bounds, truths, costs = self.costs
        table = 1 - np.eye(classes, len(self.actions))
        table[truths, np.repeat(np.arange(len(self.actions)), np.diff(bounds))] = costs
        return table
