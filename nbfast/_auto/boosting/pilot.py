"""A short, coarse fit, whose gains and residuals show which of many columns are worth reading."""

import math
from typing import NamedTuple, Self

import numpy as np

from ... import _core
from ..._util.numbers import shares
from ..._util.progress import Progress
from ..._util.threads import map_tasks, threads_for
from ..._util.types import Floats
from .inputs import Folded, Input
from .rounds import boost
from .training import Training

TABLES, RATE, DEPTH = 24, 0.5, 5  # deeper tables credit a column with more noise
PAYING_SHARE = 0.0005  # of the pilot's gain, that a column must add
STRETCHES = 8  # of an ordered input, in which that promise is measured


class Pilot(NamedTuple):
    """A few tables with long steps, fitted from the prior. They pick one of several columns that say the same."""

    rows: Training  # with the state that the tables have left
    gains: Floats  # of each input

    @classmethod
    def fit(cls, inputs: list[Input], folded: Folded, progress: Progress, *, seeks_pairs: bool) -> Self:
        """Fit the tables."""
        rows = Training.of(inputs, folded, is_idle=np.full(len(inputs), seeks_pairs))
        rows.set_scores(slice(None), np.log(shares(folded.seen.class_weights()))[None])
        boosted = boost(rows, progress, TABLES, RATE, DEPTH)
        gains = np.bincount(boosted.tests["feature"].ravel(), boosted.credits.ravel(), len(inputs))
        return cls(rows, gains.astype(np.float64))

    def paying_inputs(self) -> list[int]:
        """Return the inputs whose gain in the tables, with what their residuals still promise, is beyond chance."""
        promises = sum(self._promises(label) for label in range(self.rows.classes == 2, self.rows.classes))
        least = math.log(len(self.gains)) + PAYING_SHARE * self.gains.sum()
        return list(np.flatnonzero(self.gains.clip(0) + np.maximum(promises, 0) > least))

    def _promises(self, label: int) -> Floats:
        """Return what each input alone would add in one class, less what chance would."""
        rows = self.rows
        slopes = rows.slopes(label)
        slopes[:, 0] -= slopes[:, 1] * (slopes[:, 0].sum() / (slopes[:, 1].sum() + 1))  # what all rows lack alike
        slopes[:, 1] *= rows.weights / rows.counts  # which makes it the variance of a residual

        def promise(number: int) -> float:
            """Return one input's."""
            size = rows.sizes[number]
            sums = _core.sums_by_byte(rows.codes[number], slopes)[:size]
            if rows.is_ordered[number] and size > STRETCHES:
                sums = np.add.reduceat(sums, np.arange(STRETCHES) * size // STRETCHES)
            residuals, variances = sums.T
            return float(((residuals**2 - variances) / (2 * variances + 2)).sum())

        return np.array(map_tasks(promise, range(len(self.gains)), threads_for(rows.codes.size)))
