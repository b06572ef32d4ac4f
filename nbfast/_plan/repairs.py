"""What keeps a corrected model's probabilities honest when a row lacks an important value that training always had.

    score = log prior + (evidence + the mean of the offsets) / sqrt(1 + the sum of the variances)

The mean and the sum are over the features that the row lacks. A sum of the offsets can be worse than no repair.
A discriminant that sums such a feature estimates its term from those of the others, each times a *stand-in* factor.
If it lacks two such features, the discriminant is unknown.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._storage.values import MODERATE, Reader, Writer
from .._util.types import Codes, Floats
from .discriminants import Discriminants


@dataclass(frozen=True, eq=False)
class Repairs:
    """One for each of a few features."""

    features: Codes
    variances: Floats
    offsets: Floats  # (features, classes)
    stand_ins: Floats  # (features, the discriminants' features, discriminants)

    @classmethod
    def none(cls, classes: int) -> Self:
        """Return no repairs."""
        return cls(np.zeros(0, np.int32), np.zeros(0), np.zeros((0, classes)), np.zeros((0, 0, 0)))

    def write(self, writer: Writer) -> None:
        """Hand over the repairs, to be saved."""
        writer.tensor("repair_features", self.features)
        writer.table("repair_variances", self.variances)
        writer.table("repair_offsets", self.offsets)
        writer.table("repair_stand_ins", self.stand_ins)

    @classmethod
    def read(cls, reader: Reader, features: int, classes: int, discriminants: Discriminants) -> Self:
        """Take back what `write` saved, for a model with so many features and classes."""
        repaired = reader.whole_numbers("repair_features", None, 0, features - 1)
        variances = reader.table("repair_variances", len(repaired), high=MODERATE)
        offsets = reader.table("repair_offsets", len(repaired), classes, low=-MODERATE, high=MODERATE)
        shape = len(repaired), len(discriminants.features), len(discriminants)
        return cls(repaired, variances, offsets, reader.table("repair_stand_ins", *shape, low=-MODERATE, high=MODERATE))
