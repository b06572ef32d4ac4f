"""The block of Gaussian features.

term = height - ((x - centre - mean) * scale)², with scale = 1 / sqrt(2 variance) and height = log(scale / sqrt(pi))
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _core
from .._util.cached import cached_property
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

    @property
    def features(self) -> int:
        return len(self.means)

    @cached_property
    def scales(self) -> Floats:
        """1 / sqrt(2 variance), (features, classes). It is 0 for no term, and POINT_MASS for a variance of 0."""
        return _core.normal_scales(self.means.T, self.variances.T, self.has_density)

    def heights(self, scales: Floats) -> Floats:
        """Return the log density at the mean, for some of the scales."""
        return np.log(np.where(scales == 0, 1, np.minimum(scales, _core.SHARPEST) / np.sqrt(np.pi)))

    def distances(self, class_shares: Floats) -> Floats:
        return importance.of_gaussians(class_shares, self.means.T, self.variances.T)

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> list[Self]:
        has_density = blocks[0].has_density
        if any((block.has_density != has_density).any() for block in blocks):
            return list(blocks)
        means = np.concatenate([block.means for block in blocks])
        variances = np.concatenate([block.variances for block in blocks])
        return [cls(means, variances, np.concatenate([block.centres for block in blocks]), has_density)]
