"""What a model knows of one column of a table, and the comparison of new cells with that."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .. import _core
from .._input.categories import UNKNOWN, Categories
from .._input.column import ArrayColumn, Column, objects
from .._input.encoders import Encoder
from .._input.reader import as_table
from .._plan.text_terms import texts_of
from .._statistics.moments import Moments
from .._util.types import Array, Floats, Key, TableLike
from .changes import CHANGE, bin_change, category_changes, no_change, noise_of, number_changes, sampled, share_change
from .matrices import overall
from .report import Drift
from .words import UsualWords

Compared = tuple[float, Array, Array]  # the missing share, and the changes in the unseen share and in the values


@dataclass(frozen=True)
class Usual:
    """A column of which only the gaps are compared, such as dates, which always move on."""

    missing: float  # the share in training, or NaN if that is not known
    encoder: Encoder | None

    def compare(self, column: Column) -> Compared:
        """Measure a new column."""
        assert self.encoder is not None
        numbers = np.atleast_2d(self.encoder.column(column))[0]
        is_missing = np.isnan(numbers) if self.encoder.codes is None else numbers == UNKNOWN
        some = sampled(numbers).astype(np.float64)
        return np.count_nonzero(is_missing) / len(numbers), no_change(), self.shift(some[~np.isnan(some)])

    def shift(self, numbers: Floats) -> Array:
        """Return the change in the values, given a sample without gaps."""
        return no_change()


@dataclass(frozen=True)
class UsualMoments(Usual):
    """Numbers with a mean and a deviation."""

    moments: Moments

    def shift(self, numbers: Floats) -> Array:
        means, deviations = overall(self.moments)
        columns, copies = np.zeros(len(numbers), np.intp), np.ones(len(numbers))
        return number_changes(means, deviations, self.moments.weights.sum(), columns, numbers, copies).reshape(())


@dataclass(frozen=True)
class UsualBins(Usual):
    """Numbers that were counted in bins."""

    edges: Floats
    counts: Floats

    def shift(self, numbers: Floats) -> Array:
        assert self.encoder is not None
        _core.bin_into(numbers, self.edges, bins := np.empty(len(numbers), np.uint8))
        return bin_change(self.counts, np.bincount(bins, minlength=len(self.counts)), self.encoder.decoded(self.edges))


@dataclass(frozen=True)
class UsualCategories(Usual):
    """Categories with their rows. Any `encoder` reads the cells as numbers first."""

    categories: Categories
    counts: Floats

    def compare(self, column: Column) -> Compared:
        if self.encoder is not None:
            column = ArrayColumn(column.name, self.encoder.column(column).astype(np.float64))
        codes = np.array(column.map_distinct(self.categories.code), np.intp)
        rows = np.bincount(column.factors.codes + 1, minlength=len(codes) + 1)
        is_value = codes != self.categories.codes.get(None, len(self.categories))
        unknown = np.flatnonzero(codes == UNKNOWN)
        if len(unknown):
            is_value[unknown] = [column.categories[position] is not None for position in unknown.tolist()]
        found = np.bincount(codes[is_value] + 1, rows[1:][is_value], len(self.counts) + 1)
        names = objects(self.categories.values)
        return 1 - found.sum() / rows.sum(), *category_changes(self.counts, found[1:], found[0], names)


@dataclass(frozen=True)
class UsualTexts(Usual):
    """Free text."""

    words: UsualWords

    def compare(self, column: Column) -> Compared:
        distinct = texts_of(column)
        is_blank = np.array([not text for text in distinct])
        texts = [distinct[code] for code in sampled(column.factors.codes).tolist()]
        return float(is_blank[column.factors.codes].mean()), self.words.change(texts), no_change()


def table_drift(
    X: TableLike, keys: tuple[Key, ...], usual: Mapping[int, Usual], rows: float, estimator_name: str, note: str = ""
) -> Drift:
    """Compare a table with a model's columns, which are given by their positions. It has learnt so many rows."""
    table = as_table(X)
    positions = sorted(usual)
    records = np.empty((len(positions), 3), CHANGE)
    columns = table.select(keys, positions, estimator_name, set(positions))
    for own, position, column in zip(records, positions, columns, strict=True):
        missing, own[1], own[2] = usual[position].compare(column)
        own[0] = share_change("missing", usual[position].missing, missing, noise_of(rows, len(table)))
    return Drift([keys[position] for position in positions], records, len(table), note)
