"""Weighted sums of a row's numbers, which correction tables test as if they were further features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _core
from .._storage.values import Reader, Writer, check
from .._util.numbers import LARGEST
from .._util.types import Array, Codes, Floats


@dataclass(frozen=True, eq=False)
class Discriminants:
    """Each is a sum of one whole number for each of some binned features, and is cut into bins in turn."""

    features: Codes
    terms: Codes  # (features, 256 codes, discriminants), and 0 for a missing value
    edges: tuple[Floats, ...]  # of each discriminant

    @classmethod
    def none(cls) -> Self:
        """Return no discriminants."""
        return cls(np.zeros(0, np.int32), np.zeros((0, 256, 0), np.int32), ())

    def __len__(self) -> int:
        return len(self.edges)

    @property
    def sizes(self) -> Codes:
        """The number of each one's bins."""
        return np.array([len(edges) + 1 for edges in self.edges], np.int32)

    def shared_out(self, amounts: Floats, parts: Array) -> Floats:
        """Pass the discriminants' amounts, which come last, on to the features in proportion to their parts in each."""
        own = amounts[: len(amounts) - len(self)].copy()
        own[self.features] += (parts * (amounts[len(own) :] / np.maximum(parts.sum(axis=0), 1e-300))).sum(axis=1)
        return own

    def write(self, writer: Writer) -> None:
        """Hand over the discriminants, to be saved."""
        writer.tensor("discriminant_features", self.features)
        writer.tensor("discriminant_terms", self.terms.ravel())
        writer.tensor("discriminant_sizes", self.sizes)
        writer.table("discriminant_edges", np.concatenate([[], *self.edges]))

    @classmethod
    def read(cls, reader: Reader, binned: int) -> Self:
        """Take back what `write` saved, for a model with so many binned features."""
        features = reader.whole_numbers("discriminant_features", None, 0, binned - 1)
        sizes = reader.whole_numbers("discriminant_sizes", None, 1, 255)
        check(len(sizes) <= _core.DISCRIMINANT_LIMIT, "it has too many discriminants")
        terms = reader.tensor("discriminant_terms", np.int32).reshape(len(features), 256, len(sizes))
        edges = reader.table("discriminant_edges", int((sizes - 1).sum()), low=-LARGEST)
        return cls(features, terms, tuple(np.split(edges, (sizes - 1).cumsum())[: len(sizes)]))
