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
from .._util.numbers import starts_of
from .._util.types import Array, Codes, Floats
from .discriminants import Discriminants
from .pairs import PairLookup
from .text_terms import given_log_odds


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
        features, answers = np.zeros((0, 1), np.int32), np.zeros((0, 1, 256), bool)
        return cls(Discriminants.none(), all_bytes, features, answers, cells, np.zeros((0, 2)))

    def log_odds(self, row_bytes: Array, is_known: Array, label: int, against: int) -> tuple[float, Floats]:
        """Return the log-odds of the tables' mean cells, and what each feature adds to that for one row.

        A test's feature gets the change in the mean cell that the test's answer brings.
        """
        cells, weights = self.cells / _core.CELL_SCALE, self.cell_weights
        odds = cells[..., 0] * (label - against) if cells.shape[2] == 1 else cells[..., label] - cells[..., against]
        means = [_mean(odds, weights)]
        for level, features in enumerate(self.features.T):
            answers = self.answers[np.arange(len(self)), level, row_bytes[features]]
            agrees = (np.arange(odds.shape[1]) >> level & 1) == answers[:, None]
            weights = weights * (agrees | ~is_known[features, None])
            means.append(_mean(odds, weights))
        by_feature = np.bincount(self.features.T.ravel(), np.diff(means, axis=0).ravel(), len(row_bytes))
        return float(means[0].sum()), by_feature.astype(np.float64)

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
        count, tests = reader.size("tables"), reader.size("tests")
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


def _mean(odds: Floats, weights: Floats) -> Floats:
    """Return the weighted mean of each table's cells. Cells without training rows are 0."""
    mean: Floats = (odds * weights).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-300)
    return mean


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

    def reads(self, features: Array, values: Floats) -> Array:
        is_read: Array = super().reads(features, values) | self.knows_gaps[features]
        return is_read

    def log_odds(self, features: Array, values: Floats, label: int, against: int) -> Floats:
        odds = super().log_odds(features, values, label, against)
        for first, weight in self.text_weights.items():
            odds += weight * given_log_odds(features - first, np.nan_to_num(values), label, against)
        return odds

    def corrections(self, features: Array, values: Floats, label: int, against: int) -> tuple[float, Floats]:
        """Return the tables' log-odds that belong to no entry, and each entry's share of them.

        A discriminant's part goes to the features that pull its sum away from the middle.
        """
        discriminants, codes = self.tables.discriminants, self.codes(features, values)
        terms = discriminants.terms_of(codes)
        sizes = np.append(self.network.sizes, discriminants.sizes)
        slots = starts_of(sizes + 1) + np.append(codes, discriminants.bins_of(terms))
        is_known = (np.bincount(features, minlength=len(sizes)) > 0) | (np.arange(len(sizes)) >= self.features)
        mean, amounts = self.tables.log_odds(self.tables.bytes[slots], is_known, label, against)
        by_feature = discriminants.shared_out(amounts, np.maximum(terms * np.sign(terms.sum(axis=0)), 0))
        return mean + float(amounts.sum() - by_feature.sum()), by_feature[features]
