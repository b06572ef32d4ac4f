"""The block of `AutoNB`'s corrected model: naive look-ups, the terms of any texts, and correction tables.

A table asks a few yes/no *tests*, each of one feature. Its answers are the bits of the number of a *cell*, which has a
term for each class. Tests do not read a feature's code itself, but that code's *byte*. Where a row lacks a value
that training always had, or has an unseen category, a table gives the mean of the cells that the row might be in.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _core
from .._storage.values import Reader, Writer, check
from .._util.types import Array, Codes, Floats
from .discriminants import Discriminants
from .pairs import PairLookup


@dataclass(frozen=True, eq=False)
class CorrectionTables:
    """Tables that all have the same number of tests."""

    discriminants: Discriminants  # these count as features here, after the row's own
    bytes: Array  # of each feature's codes in turn, with the missing one last
    features: Codes  # (tables, tests)
    answers: Array  # (tables, tests, 256), true for the bytes that get a yes
    cells: Array  # (tables, cells, classes) in whole units of 1 / CELL_SCALE. Of two classes, only the second has any
    cell_weights: Floats  # (tables, cells), of the training rows

    def __len__(self) -> int:
        return len(self.features)

    @classmethod
    def none(cls, all_bytes: Array, classes: int) -> Self:
        """Return no tables at all."""
        cells = np.zeros((0, 2, _outputs(classes)), np.int16)
        features = np.zeros((0, 1), np.int32)
        answers = np.zeros((0, 1, 256), bool)
        return cls(Discriminants.none(), all_bytes, features, answers, cells, np.zeros((0, 2)))

    def write(self, writer: Writer) -> None:
        """Hand over the tables, to be saved."""
        writer.details |= {"tables": len(self), "tests": self.features.shape[1]}
        self.discriminants.write(writer)
        writer.tensor("bytes", self.bytes)
        writer.tensor("test_features", self.features.ravel())
        writer.tensor("test_answers", np.packbits(self.answers))
        writer.tensor("cells", self.cells.ravel())
        writer.table("cell_weights", self.cell_weights)

    @classmethod
    def read(cls, reader: Reader, sizes: Codes, binned: int, classes: int) -> Self:
        """Take back what `write` saved, for features with so many codes of which the first few are binned."""
        count = reader.size("tables")
        tests = reader.size("tests")
        check(count <= _core.MOST_CORRECTION_TABLES, "it has too many tables")
        check(0 < tests <= _core.MOST_CORRECTION_DEPTH, "its tables have too many tests")
        discriminants = Discriminants.read(reader, binned)
        sizes = np.append(sizes, discriminants.sizes)
        all_bytes = reader.tensor("bytes", np.uint8)
        check(all_bytes.shape == (sizes.sum(dtype=np.int64) + len(sizes),), "its codes lack their bytes")
        return cls(
            discriminants,
            all_bytes,
            reader.whole_numbers("test_features", count * tests, 0, len(sizes) - 1).reshape(count, tests),
            reader.bits("test_answers", count * tests * 256).reshape(count, tests, 256),
            reader.tensor("cells", np.int16).reshape(count, 1 << tests, _outputs(classes)),
            reader.table("cell_weights", count, 1 << tests, high=1 << 16),
        )


def _outputs(classes: int) -> int:
    """Return how many numbers a cell has."""
    return 1 if classes == 2 else classes


@dataclass(frozen=True, eq=False)
class Corrected(PairLookup):
    """Its network is a naive one over all the features."""

    kernel = "corrected"

    tables: CorrectionTables
    text_weights: Mapping[int, float]  # by the first feature of each text
    knows_gaps: Array  # of each feature: it is a number, and the tables have learnt what it means when that is missing
