"""What `AutoNB(structure="corrected")` keeps of its rows, and the fit that gives it."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ... import _core
from ..._columns.categorical import check_cells
from ..._plan.corrected import Corrected, CorrectionTables
from ..._statistics.batch import Batch
from ..._statistics.network import Network
from ..._storage.values import MODERATE, Reader, Writer
from ..._util.numbers import starts_of
from ..._util.progress import Progress
from ..._util.types import Array, Floats, Key
from ..coded_columns import CodedColumns, CodedStatistics
from ..coding import Coded, columns_of, features_of
from ..features import Feature
from ..observations import Observations, observations
from .discriminants import find_discriminants
from .naive_start import Start, key_terms, naive_start
from .rounds import boost
from .training import Training

FEWEST_ROWS = 5  # of a category that tests tell from the other rare ones. Small tables need fewer
MOST_STATE = 1 << 31  # rows times classes


@dataclass(frozen=True)
class CorrectedModel(CodedStatistics):
    """A naive Bayes score and its correction tables."""

    structure: ClassVar[str] = "corrected"

    terms: Floats  # (the codes of one feature after another's, classes), already times their factors
    feature_weights: Floats  # the factor on each feature's terms, or on those that a text brings
    gains: Floats  # in the log-likelihood, that the fit credited to each feature
    had_gaps: Array  # of each feature
    tables: CorrectionTables

    @property
    def offsets(self) -> float:
        """What each class adds to its log prior, which here is nothing."""
        return 0.0

    def block(self) -> Corrected:
        """Return the model's one block."""
        texts = {first: float(self.feature_weights[first]) for first in _text_firsts(self.coded)}
        network = Network.naive(self.coded.sizes)
        knows_gaps = self.had_gaps & np.isin(np.arange(len(self.gains)), self.tables.features)
        knows_gaps[len(self.coded.edges) :] = False  # there the gap is a category
        return Corrected(network, self.terms, self.coded.edges, 1.0, self.gains, self.tables, texts, knows_gaps)

    def write(self, writer: Writer) -> None:
        """Hand over the columns, the terms and the tables, to be saved."""
        writer.details["structure"] = self.structure
        self.coded.write(writer)
        self.tables.write(writer)
        for name in "terms", "feature_weights", "gains":
            writer.table(name, getattr(self, name))
        writer.tensor("had_gaps", np.packbits(self.had_gaps))

    @classmethod
    def read(cls, reader: Reader, weights: Floats) -> Self:
        """Take back what `write` saved."""
        coded = CodedColumns.read(reader, len(weights))
        tables = CorrectionTables.read(reader, coded.sizes, len(coded.edges), len(weights))
        features = len(coded.sizes)
        terms = reader.table("terms", sum(coded.sizes.tolist()) + features, len(weights), low=-MODERATE, high=MODERATE)
        factors, gains = (reader.table(name, features, high=MODERATE) for name in ("feature_weights", "gains"))
        return cls(weights, coded, terms, factors, gains, reader.bits("had_gaps", features), tables)


def _text_firsts(coded: CodedColumns) -> list[int]:
    """Return the first feature of each text column."""
    firsts = starts_of(np.array([column.width for column in coded.columns], np.intp)).tolist()
    return [first for first, column in zip(firsts, coded.columns, strict=True) if column.text is not None]


def fit_corrected(keys: tuple[Key, ...], coded: list[Coded], batch: Batch[None], progress: Progress) -> CorrectedModel:
    """Fit the model to a coded table."""
    all_rows = features_of(coded, len(batch.labels))
    had_gaps = np.array([feature.codes.max() == feature.size for feature in all_rows])
    seen = observations(all_rows, batch)
    coded, gap_codes = _with_gaps_as_categories(coded, had_gaps)
    features = [_merged(feature, seen) for feature in features_of(coded, len(batch.labels))]
    columns = columns_of(keys, coded, features)
    check_cells(int(columns.sizes.sum()), batch.classes, "The columns have")
    if len(seen.labels) * batch.classes > MOST_STATE:
        raise ValueError(
            f"{len(seen.labels):,} distinct rows by {batch.classes:,} classes is past the limit of {MOST_STATE:,} for "
            "structure='corrected'. Use fewer rows, or structure='naive'."
        )
    start = naive_start(features, seen, _text_firsts(columns), gap_codes)
    tables, table_gains = _fitted_tables(features, seen, start, progress)

    terms = np.zeros((int((columns.sizes + 1).sum()), batch.classes))
    starts = starts_of(columns.sizes + 1)
    factors = start.factors.copy()
    gains = np.maximum(start.gains + table_gains, 0)
    for j, own in start.terms.items():
        terms[starts[j] : starts[j] + len(own.table)] = factors[j] * own.table
    for j in seen.keys:
        own = key_terms(all_rows[j], batch, start.prior)
        terms[starts[j] : starts[j] + len(own.table)], factors[j], gains[j] = own.table, 1, own.gain
    return CorrectedModel(batch.class_weights(), columns, terms, factors, gains, had_gaps, tables)


def _with_gaps_as_categories(coded: list[Coded], had_gaps: Array) -> tuple[list[Coded], dict[int, int]]:
    """Give a category to each column's gaps, so that tests can tell them from unseen values. Return their codes too."""
    changed = []
    gap_codes = {}
    first = 0
    for column, features in coded:
        if column.categories and had_gaps[first]:
            gap_codes[first] = features[0].size
            column = column._replace(categories=column.categories.with_gap())
            features = [features[0]._replace(size=features[0].size + 1)]
        changed.append(Coded(column, features))
        first += len(features)
    return changed, gap_codes


def _merged(feature: Feature, seen: Observations) -> Feature:
    """Return a feature of the merged rows."""
    terms = None if feature.text_terms is None else feature.text_terms[seen.rows]
    return feature._replace(codes=feature.codes[seen.rows], text_terms=terms)


def _fitted_tables(
    own: list[Feature], seen: Observations, start: Start, progress: Progress
) -> tuple[CorrectionTables, Floats]:
    """Return the tables, and the gain that they credit to each feature."""
    discriminants, derived = find_discriminants(own, seen, start.gains)
    features = own + derived
    useful = seen.useful + list(range(len(own), len(own) + len(derived)))
    by_code = [np.zeros(feature.size + 1, np.uint8) for feature in features]
    gains = np.zeros(len(features))
    for j in useful:
        by_code[j] = _bytes_of(features[j], seen)
    tested = np.array([j for j in useful if by_code[j].any()], np.int32)
    if not len(tested) or seen.labels.min() == seen.labels.max():
        return CorrectionTables.none(np.concatenate(by_code[: len(own)]), seen.classes), gains[: len(own)]

    codes = np.empty((len(tested), len(seen.labels)), np.uint8)
    for row, j in zip(codes, tested, strict=True):
        row[:] = by_code[j].take(features[j].codes)
    orders = [_orders(by_code[j], start.terms[j].table) for j in tested if not features[j].is_ordered]
    training = Training(
        codes=codes,
        sizes=np.array([int(by_code[j].max()) + 1 for j in tested]),
        is_ordered=np.array([features[j].is_ordered for j in tested]),
        has_gap=np.array([features[j].codes.max() == features[j].size for j in tested]),
        is_idle=np.append(start.gains, np.ones(len(derived)))[tested] == 0,
        orders=np.concatenate([np.zeros(0, np.uint8), *orders]),
        labels=seen.labels,
        classes=seen.classes,
        weights=seen.weights,
        counts=seen.counts,
        state=np.zeros((len(seen.labels), _core.state_pitch(seen.classes)), np.float32),
    )
    start.fill_state(training.state, features, seen)
    booster, count = boost(training, progress)
    tests = booster.tests[:count]
    gains[tested] = booster.gains
    # Only a cell's share of its table matters, and 16 bits of that are enough.
    shares = np.ceil(booster.cell_weights[:count] * (65_000 / seen.weights.sum()))
    answers = tests["answers"].astype(bool)
    cells = booster.cells[:count].copy()
    tables = CorrectionTables(discriminants, np.concatenate(by_code), tested[tests["feature"]], answers, cells, shares)
    return tables, discriminants.shared_out(gains, np.ptp(discriminants.terms, axis=1) ** 2.0)


def _bytes_of(feature: Feature, seen: Observations) -> Array:
    """Return the byte of each code. A missing number's is 0, and rare categories share one."""
    counts = np.bincount(feature.codes, seen.counts, feature.size + 1)
    if feature.is_ordered:
        by_code = np.maximum((counts > 0).cumsum() - 1, 0) + (counts[-1] > 0)
        by_code[-1] = 0
        return np.asarray(by_code, np.uint8)
    rows = np.bincount(feature.codes, np.maximum(seen.counts, 1), feature.size + 1)
    commonest = np.argsort(-rows, kind="stable")[:255]
    commonest = commonest[rows[commonest] >= np.clip(rows.sum() / 50, 1, FEWEST_ROWS)]
    has_rare = len(commonest) < np.count_nonzero(rows)
    by_code = np.full(len(rows), len(commonest) if has_rare else 0, np.uint8)
    by_code[commonest] = np.arange(len(commonest))
    return by_code


def _orders(by_code: Array, terms: Floats) -> Array:
    """Return an unordered feature's bytes, sorted by their terms in one class after another."""
    by_byte = np.zeros((int(by_code.max()) + 1, terms.shape[1]))
    np.add.at(by_byte, by_code, terms)
    by_byte /= np.bincount(by_code, terms.any(axis=1)).clip(1)[:, None]
    return np.argsort(by_byte.T, kind="stable").astype(np.uint8).ravel()
