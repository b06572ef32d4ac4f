"""The block of `AutoNB`'s corrected model: naive look-ups, the terms of any texts, and correction tables.

A table asks a few yes/no *tests*. Its answers are the bits of the number of a *cell*, which has a term for each class.
A test reads an *input*, which gives a *byte* to each code of one *source*: a feature, a discriminant or a combination.
Where the source's code is unknown to the tables, a table gives the mean of the cells that the row might be in.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _core
from .._storage.values import Reader, Writer, check
from .._util.types import Array, Codes, Floats
from .combinations import Combination, read_combinations, write_combinations
from .discriminants import Discriminants
from .pairs import PairLookup
from .repairs import Repairs


@dataclass(frozen=True, eq=False)
class CorrectionTables:
    """Tables that all have the same number of tests."""

    discriminants: Discriminants  # as sources, these follow the row's own features
    combinations: tuple[Combination, ...]  # and these follow the discriminants
    sources: Codes  # of each input
    bytes: tuple[Array, ...]  # of each input, for its source's codes and then the missing one
    inputs: Codes  # (tables, tests)
    answers: Array  # (tables, tests, 256), true for the bytes that get a yes
    cells: Array  # (tables, cells, classes) in whole units of 1 / CELL_SCALE. Of two classes, only the second has any
    cell_weights: Floats  # (tables, cells), of the training rows

    def __len__(self) -> int:
        return len(self.inputs)

    @classmethod
    def none(cls, classes: int) -> Self:
        """Return no tables at all."""
        cells = np.zeros((0, 2, _outputs(classes)), np.int16)
        inputs = np.zeros((0, 1), np.int32)
        answers = np.zeros((0, 1, 256), bool)
        return cls(Discriminants.none(), (), np.zeros(0, np.int32), (), inputs, answers, cells, np.zeros((0, 2)))

    @property
    def derived_sizes(self) -> Codes:
        """The number of codes of each source that is not one of the row's own features. The next is unknown."""
        return _derived_sizes(self.discriminants, self.combinations)

    @property
    def tested_sources(self) -> list[int]:
        """The sources that some test reads, itself or through a combination."""
        combined = [feature for combination in self.combinations for feature in combination.features]
        return [*np.unique(self.sources[self.inputs]).tolist(), *combined]

    def write(self, writer: Writer) -> None:
        """Hand over the tables, to be saved."""
        writer.details |= {"tables": len(self), "tests": self.inputs.shape[1]}
        self.discriminants.write(writer)
        write_combinations(writer, self.combinations)
        writer.tensor("sources", self.sources)
        writer.tensor("bytes", np.concatenate([np.zeros(0, np.uint8), *self.bytes]))
        writer.tensor("test_inputs", self.inputs.ravel())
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
        combinations = read_combinations(reader, binned, len(sizes))
        sizes = np.append(sizes, _derived_sizes(discriminants, combinations))
        sources = reader.whole_numbers("sources", None, 0, len(sizes) - 1)
        lengths = sizes[sources].astype(np.int64) + 1
        all_bytes = reader.tensor("bytes", np.uint8)
        check(all_bytes.shape == (lengths.sum(),), "its codes lack their bytes")
        return cls(
            discriminants,
            combinations,
            sources,
            tuple(np.split(all_bytes, lengths.cumsum())[:-1]),
            reader.whole_numbers("test_inputs", count * tests, 0, len(sources) - 1).reshape(count, tests),
            reader.bits("test_answers", count * tests * 256).reshape(count, tests, 256),
            reader.tensor("cells", np.int16).reshape(count, 1 << tests, _outputs(classes)),
            reader.table("cell_weights", count, 1 << tests, high=1 << 16),
        )


def _derived_sizes(discriminants: Discriminants, combinations: tuple[Combination, ...]) -> Codes:
    """Return the number of codes of each discriminant and each combination, without the missing one."""
    return np.array([*discriminants.sizes, *(len(combination.keys) + 1 for combination in combinations)], np.int32)


def _outputs(classes: int) -> int:
    """Return how many numbers a cell has."""
    return 1 if classes == 2 else classes


@dataclass(frozen=True, eq=False)
class Corrected(PairLookup):
    """Its network is a naive one over all the features."""

    kernel = "corrected"

    tables: CorrectionTables
    text_weights: Mapping[int, float]  # by the first feature of each text
    repairs: Repairs
