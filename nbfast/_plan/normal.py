"""The block of Gaussian features.

term = height - ((x - centre - mean) * scale)², with scale = 1 / sqrt(2 variance) and height = log(scale / sqrt(pi))
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._util.types import Array, Floats
from . import importance
from .block import Block


@dataclass(frozen=True, eq=False)
class Normal(Block):
    """A normal distribution for each feature and class. A feature with one value in every class has no term."""

    kernel = "normal"

    means: Floats  # (features, classes), less the centres
    variances: Floats  # (features, classes)
    centres: Floats  # (features,). Taking these from x first keeps the digits of data that lies far from 0
    has_density: Array  # (classes,). A class without one gets terms of zero
    # In a table, (features, classes). Unless it is NaN, a 0 has this probability, and the density shares out the rest.
    zero_shares: Floats | None = None

    @property
    def features(self) -> int:
        return len(self.means)

    def distances(self, class_shares: Floats) -> Floats:
        distances = importance.of_gaussians(class_shares, self.means.T, self.variances.T)
        if self.zero_shares is not None:
            zeros = np.nan_to_num(self.zero_shares).T
            distances *= (class_shares[:, None] * (1 - zeros)).sum(axis=0)
            by_outcome = importance.of_outcomes(class_shares, zeros) + importance.of_outcomes(class_shares, 1 - zeros)
            distances += np.where(np.isnan(self.zero_shares[:, 0]), 0, by_outcome)
        return distances

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> list[Self]:
        has_density = blocks[0].has_density
        if any((block.has_density != has_density).any() for block in blocks):
            return list(blocks)
        means = np.concatenate([block.means for block in blocks])
        variances = np.concatenate([block.variances for block in blocks])
        centres = np.concatenate([block.centres for block in blocks])
        zero_shares = [
            np.full_like(block.means, np.nan) if block.zero_shares is None else block.zero_shares for block in blocks
        ]
        return [cls(means, variances, centres, has_density, np.concatenate(zero_shares))]
