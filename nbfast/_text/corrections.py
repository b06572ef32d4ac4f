"""What the corrected text model keeps besides its cells. _core/text/corrections.pyx explains and updates it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._statistics.base import ClassChange
from .._storage.values import MODERATE, Reader, Writer
from .._util.numbers import LARGEST
from .._util.types import Floats

FIRST_THETA = 2.4, 1.4, 0.8, 2.0, 2.0, 1.2


@dataclass(frozen=True)
class Corrections:
    """Six fitted factors, and a summary of how the labels were ordered and how much they were doubted."""

    theta: Floats  # the factors on counts and then on errors, each for the shortest n-grams, longer ones and pieces
    curvature: Floats  # (6, 6), of the log loss in theta
    unit: float  # the sample weight that counts as one text. Everything else here is in texts
    missed: float
    doubt: float
    usual_doubt: float
    recent: Floats  # (classes,)
    arrivals: Floats  # (classes,)

    @classmethod
    def first(cls, classes: int, unit: float) -> Self:
        """Return the state before any text."""
        curvature = np.zeros((len(FIRST_THETA), len(FIRST_THETA)))
        return cls(np.array(FIRST_THETA), curvature, unit, 0.0, 0.0, 0.0, np.zeros(classes), np.zeros(classes))

    def merged(self, other: Self, weights: Floats, other_weights: Floats) -> Self:
        """Add the sums and average the rest, given the weight of each class in the two models."""
        scale = other.unit / self.unit
        share = other_weights.sum() / ((weights + other_weights).sum() or 1)
        class_shares = other_weights / np.maximum(weights + other_weights, 1e-300)
        usual_doubt = float(self.usual_doubt + share * (other.usual_doubt - self.usual_doubt))
        return replace(
            self,
            theta=self.theta + share * (other.theta - self.theta),
            curvature=self.curvature + scale * other.curvature,
            missed=self.missed + scale * other.missed,
            doubt=usual_doubt,
            usual_doubt=usual_doubt,
            arrivals=self.arrivals + class_shares * (other.arrivals - self.arrivals),
        )

    def by_class(self, change: ClassChange) -> Self:
        """Return the state after a change that moves the classes."""
        return replace(self, recent=change(self.recent), arrivals=change(self.arrivals))

    def decayed(self, factor: float) -> Self:
        """Multiply the sums by a factor."""
        return replace(
            self, curvature=factor * self.curvature, recent=factor * self.recent, missed=factor * self.missed
        )

    def write(self, writer: Writer) -> None:
        """Hand over all fields, to be saved."""
        writer.details |= {name: getattr(self, name) for name in ("unit", "missed", "doubt", "usual_doubt")}
        for name in "theta", "curvature", "recent", "arrivals":
            writer.table(name, getattr(self, name))

    @classmethod
    def read(cls, reader: Reader, classes: int) -> Self:
        """Take back what `write` saved."""
        return cls(
            theta=reader.table("theta", len(FIRST_THETA), high=1e6),
            curvature=reader.table("curvature", len(FIRST_THETA), len(FIRST_THETA), low=-LARGEST),
            unit=reader.number("unit", 1 / MODERATE, MODERATE),
            missed=reader.number("missed", 0, LARGEST),
            doubt=reader.number("doubt", 0, 1),
            usual_doubt=reader.number("usual_doubt", 0, 1),
            recent=reader.table("recent", classes),
            arrivals=reader.table("arrivals", classes, high=2),
        )
