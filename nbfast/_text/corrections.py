"""What the corrected text model keeps besides its cells. src/nbfast/_core/corrections.pyx explains and updates it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _core
from .._statistics.base import ClassChange, new_positions
from .._storage.values import MODERATE, Reader, Writer, check
from .._util.numbers import LARGEST
from .._util.types import Array, Floats

FIRST_THETA = 2.4, 1.4, 2.0, 2.0
MISSES = "missed", "recent_misses", "prior_misses"
LESSON_WORDS = _core.LESSON.itemsize // 4


@dataclass(frozen=True)
class Corrections:
    """Four fitted factors, a record of how the labels were ordered, and what the latest texts taught."""

    theta: Floats  # the factors on counts and on errors, each for the shortest n-grams and for longer ones
    curvature: Floats  # (4, 4), of the log loss in theta
    unit: float  # the sample weight that counts as one text. Everything else here is in texts
    missed: float
    recent_misses: float
    prior_misses: float
    recent: Floats  # (classes,)
    keys: Array  # a hash of each of the latest texts
    lessons: Array  # what each of them taught, so that unlearning can take it back

    @classmethod
    def first(cls, classes: int, unit: float) -> Self:
        """Return the state before any text."""
        keys = np.zeros(0, np.uint64)
        lessons = np.zeros(0, _core.LESSON)
        return cls(np.array(FIRST_THETA), np.zeros((4, 4)), unit, 0.0, 0.0, 0.0, np.zeros(classes), keys, lessons)

    def merged(self, other: Self, other_share: float) -> Self:
        """Add the sums and average theta. `other_share` is the other's part of the weight of all texts."""
        scale = other.unit / self.unit
        return replace(
            self,
            theta=self.theta + other_share * (other.theta - self.theta),
            curvature=self.curvature + scale * other.curvature,
            missed=self.missed + scale * other.missed,
            keys=np.concatenate([self.keys, other.keys])[-_core.MOST_LESSONS :],
            lessons=np.concatenate([self.lessons, other.lessons])[-_core.MOST_LESSONS :],
        )

    def by_class(self, change: ClassChange) -> Self:
        """Return the state after a change that moves the classes."""
        lessons = self.lessons.copy()
        positions = new_positions(change, len(self.recent))
        for field in "label", "error_labels":
            lessons[field] = positions[lessons[field]]
        return replace(self, recent=change(self.recent), lessons=lessons)

    def decayed(self, factor: float) -> Self:
        """Multiply the sums by a factor."""
        return replace(self, **{name: factor * getattr(self, name) for name in ("curvature", "recent", *MISSES)})

    def write(self, writer: Writer) -> None:
        """Hand over all fields, to be saved."""
        writer.details |= {name: getattr(self, name) for name in ("unit", *MISSES)}
        for name in "theta", "curvature", "recent":
            writer.table(name, getattr(self, name))
        writer.tensor("lesson_keys", self.keys.view(np.int32))
        writer.tensor("lessons", self.lessons.view(np.int32))

    @classmethod
    def read(cls, reader: Reader, classes: int) -> Self:
        """Take back what `write` saved."""
        keys = reader.tensor("lesson_keys", np.int32).view(np.uint64)
        words = reader.tensor("lessons", np.int32)
        check(keys.ndim == 1 and len(keys) <= _core.MOST_LESSONS, "it has too many lessons")
        check(words.shape == (len(keys) * LESSON_WORDS,), "its lessons do not match their keys")
        lessons = words.view(_core.LESSON)
        for field in "label", "error_labels":
            check(((lessons[field] >= 0) & (lessons[field] < classes)).all(), "a lesson names no class")
        for field in "miss", "gradient", "errors":
            check(np.isfinite(lessons[field]).all(), "a lesson is not finite")
        theta = reader.table("theta", 4, high=1e6)
        curvature = reader.table("curvature", 4, 4, low=-LARGEST)
        unit = reader.number("unit", 1 / MODERATE, MODERATE)
        missed, recent_misses, prior_misses = (reader.number(name, 0, LARGEST) for name in MISSES)
        recent = reader.table("recent", classes)
        return cls(theta, curvature, unit, missed, recent_misses, prior_misses, recent, keys, lessons)
