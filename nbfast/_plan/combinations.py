"""Further codes of a row, which tell apart the pairs of two columns' categories, or one column's whole numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .._storage.values import Reader, Writer, check
from .._util.types import Array

GAP_KEY = np.iinfo(np.int64).min


class Combination(NamedTuple):
    """A row's code is the place of its key. The next code is for a new key, and the last for an unknown value.

    The key of two categories is the first's code times 2^32 plus the second's. That of a number is itself, or GAP_KEY.
    """

    first: int
    second: int  # -1 beside a number
    keys: Array  # int64

    @property
    def features(self) -> list[int]:
        """The features that it reads."""
        return [self.first] if self.second < 0 else [self.first, self.second]


def write_combinations(writer: Writer, combinations: Sequence[Combination]) -> None:
    """Hand over some combinations, to be saved."""
    writer.details["combinations"] = [combination.features for combination in combinations]
    for number, combination in enumerate(combinations):
        writer.tensor(f"combination{number}", combination.keys)


def read_combinations(reader: Reader, binned: int, features: int) -> tuple[Combination, ...]:
    """Take back what was saved, for a model with so many features, of which the first few are binned."""
    check(len(reader.details["combinations"]) <= _core.COMBINATION_LIMIT, "it has too many combinations")
    combinations = []
    for number, own in enumerate(reader.details["combinations"]):
        allowed = range(binned) if len(own) == 1 else range(binned, features)
        check(len(own) in (1, 2) and all(type(j) is int and j in allowed for j in own), "a combination has no columns")
        keys = reader.tensor(f"combination{number}", np.int64)
        check(keys.ndim == 1, "a combination's keys are no list")
        combinations.append(Combination(own[0], own[1] if len(own) == 2 else -1, keys))
    return tuple(combinations)
