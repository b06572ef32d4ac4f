"""The block of a column whose encoder hands in its terms."""

from dataclasses import dataclass

import numpy as np

from .._util.types import Floats
from .block import Block


@dataclass(frozen=True, eq=False)
class Given(Block):
    """It has a feature for each class. term = x, in the one class that the feature stands for."""

    kernel = "given"

    classes: int

    @property
    def features(self) -> int:
        return self.classes

    def distances(self, class_shares: Floats) -> Floats:
        """Return zeros, as only the encoder knows the terms."""
        return np.zeros(self.classes)
