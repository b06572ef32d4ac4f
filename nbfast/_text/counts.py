"""The statistics of texts: a vocabulary, the sum of each of its features in each class, and what a fit tuned."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._input.characters import UNICODE_VERSION
from .._input.tokens import Tokenization
from .._plan.tokens import Weighting
from .._statistics.base import ClassChange
from .._statistics.subtraction import not_learnt, subtracted
from .._storage.values import MODERATE, Reader, Writer, check
from .._util.types import Array, Codes, Floats
from .cells import Cells
from .corpus import Features
from .corrections import FIRST_THETA, Corrections

NO_THETA = [0.0] * len(FIRST_THETA)


class Tuning(NamedTuple):
    """The smoothing and the calibration of a text model."""

    alpha: float
    temperature: float = 1.0  # the factor on the log-likelihoods
    offsets: Floats | float = 0.0  # from the log prior


@dataclass(frozen=True)
class TokenCounts:
    """What a text model keeps of its texts."""

    counts: Cells
    known: Features
    weighting: Weighting
    tuning: Tuning
    is_tuned: bool = False  # something was chosen for these very texts, so it is not the model of any others
    corrections: Corrections | None = None  # only the corrected model has them

    @property
    def weights(self) -> Floats:
        """The total weight of each class's texts."""
        return self.counts.weights

    @property
    def features(self) -> int:
        """The number of tokens and n-grams that are counted."""
        return self.counts.features

    def __add__(self, other: Self) -> Self:
        """Join the vocabularies and add the counts. The tuning stays this one's."""
        vocabulary = self.known.vocabulary
        nodes = vocabulary.find(other.known.vocabulary)
        if nodes.min(initial=0) < 0:
            vocabulary, (nodes,) = vocabulary.joined([other.known.vocabulary])
        other_nodes = nodes[other.known.nodes]
        is_feature = np.pad(self.known.is_feature, (0, len(vocabulary) - len(self.known.vocabulary)))
        is_feature[other_nodes] = True
        known = Features(vocabulary, is_feature)
        nodes = np.concatenate([self.known.nodes[self.counts.columns()], other_nodes[other.counts.columns()]])
        columns = known.columns_of(nodes)
        cells = np.concatenate([self.counts.cells, other.counts.cells])
        corrections = self.corrections
        if corrections is not None and other.corrections is not None:
            ours, theirs = (part.counts.feature_totals()[part.counts.columns()] for part in (self, other))
            own_totals = np.append(ours, theirs) + corrections.unit
            # Each model has corrected the same mistakes on a common feature, so their plain sum would overshoot.
            factors = (own_totals / (np.bincount(columns, cells["count"])[columns] + corrections.unit)) ** 0.25
            factors[len(ours) :] *= min(other.corrections.unit / corrections.unit, 1e6)  # they must stay inside float32
            cells["error"] *= factors
            corrections = corrections.merged(other.corrections, self.weights, other.weights)
        counts = Cells.gathered(self.weights + other.weights, columns, cells, len(known))
        weighting = self.weighting._replace(has_pieces=self.weighting.has_pieces or other.weighting.has_pieces)
        return replace(self, counts=counts, known=known, weighting=weighting, corrections=corrections)

    def __sub__(self, other: Self) -> Self:
        """Take back the other's counts, and drop the features that only it had. Neither may have corrections."""
        nodes = self.known.vocabulary.find(other.known.vocabulary)[other.known.nodes]
        columns = self.known.columns_of(nodes)[other.counts.columns()].astype(np.int64)
        cells = self.counts.cells.copy()
        classes = len(self.weights)
        ours = self.counts.columns() * classes + cells["label"]
        theirs = columns * classes + other.counts.cells["label"]
        if not np.isin(theirs, ours).all():
            raise not_learnt()
        places = np.searchsorted(ours, theirs)
        cells["count"][places] = subtracted(cells["count"][places], other.counts.cells["count"])
        counts = Cells(subtracted(self.weights, other.weights), self.counts.starts, cells)
        return replace(self, counts=counts).decayed(1)

    def store(self, tokenization: Tokenization) -> _core.CellStore:
        """Return the vocabulary and the cells as the compiled loops read them."""
        return _core.CellStore(self.known, self.counts, tokenization.ngram_range[0])

    def learner(self, tokenization: Tokenization) -> _core.TextLearner:
        """Return a copy of the vocabulary, the cells and any corrections, which changes in place."""
        return _core.TextLearner(self.known, self.counts, self.corrections, tokenization.analyzer, self.weighting)

    def without_cells(self) -> Self:
        """Return only what a learner does not hold: the weighting, the tuning, and whether it is corrected."""
        nothing = Features(_core.Vocabulary(), np.zeros(0, bool))
        return replace(self, counts=Cells.empty(len(self.weights), 0), known=nothing)

    def with_cells_of(self, learner: _core.TextLearner) -> Self:
        """Return these statistics with what a learner holds now, in its order of the classes."""
        is_feature, starts, cells = learner.export()
        classes, corrections = len(self.weights), None  # the learner may have room for more classes
        if learner.corrector is not None:
            corrections = Corrections(**learner.corrector.state())
            corrections = corrections.by_class(lambda values: values[:classes])
        known = Features(learner.vocabulary, is_feature).compacted()
        counts = Cells(learner.weights[:classes].copy(), starts, cells)
        return replace(self, counts=counts, known=known, corrections=corrections)

    def formula(
        self,
        store: _core.CellStore,
        model: str,
        class_prior: Floats | None = None,
        *,
        calibrate: bool = False,
        order: Codes | None = None,
    ) -> _core.Formula:
        """Return the formula that a model, the tuning and any corrections give to a store's cells.

        `order` has the store's number for each class, if that is not its position.
        """
        theta = NO_THETA if self.corrections is None else _core.theta_in_use(self.corrections, store.weights)
        unit = 1.0 if self.corrections is None else self.corrections.unit
        return _core.Formula(store, model, self.tuning, class_prior, calibrate, theta, unit, order)

    def selected(self, is_kept: Array) -> Self:
        """Return the statistics of only some of the features."""
        if is_kept.all():
            return self
        idf = None if self.weighting.idf is None else self.weighting.idf[is_kept]
        return replace(
            self,
            counts=self.counts.selected(np.flatnonzero(is_kept)),
            known=Features.at(self.known.vocabulary, self.known.nodes[is_kept]).compacted(),
            weighting=self.weighting._replace(idf=idf),
        )

    def check_can_change(self) -> None:
        """Raise if these are no longer counts that texts could be added to."""

    def by_class(self, change: ClassChange) -> Self:
        """Return the statistics with a change applied to the counts, and to any class offsets and corrections."""
        tuning = self.tuning._replace(offsets=change(np.broadcast_to(self.tuning.offsets, len(self.weights))))
        corrections = None if self.corrections is None else self.corrections.by_class(change)
        return replace(self, counts=self.counts.by_class(change), tuning=tuning, corrections=corrections)

    def decayed(self, factor: float) -> Self:
        """Multiply the weight of every text by a factor, and drop the features that lose their last cell."""
        self.check_can_change()
        counts = self.counts.decayed(factor)
        corrections = None if self.corrections is None else self.corrections.decayed(factor)
        is_kept = (np.diff(counts.starts) > 0) | (np.diff(self.counts.starts) == 0)
        return replace(self, counts=counts, corrections=corrections).selected(is_kept)

    def write(self, writer: Writer) -> None:
        """Hand over the vocabulary, the counts, the weighting and the tuning, to be saved."""
        text, parts = self.known.vocabulary.export()
        writer.tensor("tokens", text)
        writer.tensor("nodes", parts)
        writer.tensor("is_feature", np.packbits(self.known.is_feature))
        self.counts.write(writer)
        if self.corrections is not None:
            self.corrections.write(writer)
        writer.table("class_offsets", np.broadcast_to(self.tuning.offsets, len(self.weights)))
        write_weighting(writer, self.weighting)
        writer.details |= {"alpha": self.tuning.alpha, "temperature": self.tuning.temperature, "tuned": self.is_tuned}

    @classmethod
    def read(cls, reader: Reader, weights: Floats, *, is_corrected: bool) -> Self:
        """Take back what `write` saved."""
        vocabulary = checked_vocabulary(reader.tensor("tokens", np.uint8), reader.tensor("nodes", np.int32))
        known = Features(vocabulary, reader.bits("is_feature", len(vocabulary)))
        counts = Cells.read(reader, weights, len(known))
        tuning = Tuning(
            reader.number("alpha", 0, 1e300),
            reader.number("temperature", 1 / MODERATE, MODERATE),
            reader.table("class_offsets", len(weights), low=-MODERATE, high=MODERATE),
        )
        weighting = read_weighting(reader, len(known), is_corrected=is_corrected)
        corrections = Corrections.read(reader, len(weights)) if is_corrected else None
        if corrections is not None:  # its formula squares the counts
            check(counts.cells["count"].max(initial=0) <= 1e150 * corrections.unit, "a count is too large")
        return cls(counts, known, weighting, tuning, bool(reader.details["tuned"]), corrections)


def write_weighting(writer: Writer, weighting: Weighting) -> None:
    """Hand over a weighting, to be saved with the version of Unicode that cut the tokens."""
    frequency, idf, norm, _, has_pieces = weighting
    if idf is not None:
        writer.table("idf", idf)
    writer.details |= {"frequency": frequency, "idf": idf is not None, "norm": norm, "pieces": has_pieces}
    writer.details["unicode"] = UNICODE_VERSION


def read_weighting(reader: Reader, features: int, *, is_corrected: bool) -> Weighting:
    """Take back what `write_weighting` saved."""
    details = reader.details
    check(details["frequency"] in ("binary", "count", "sublinear"), "the weighting is unknown")
    check(reader.size("norm") <= 2, "the norm is unknown")
    idf = reader.table("idf", features, high=MODERATE) if details["idf"] else None
    check(not is_corrected or (details["frequency"] == "binary" and idf is None), "a corrected model is weighted")
    check(not (details["norm"] if is_corrected else details.get("pieces")), "the weighting does not suit the model")
    return Weighting(details["frequency"], idf, details["norm"], is_corrected, bool(details.get("pieces")))


def checked_vocabulary(text: Array, parts: Codes) -> _core.Vocabulary:
    """Return a stored vocabulary, after checking that each of its tokens is whole UTF-8, but for a piece's mark."""
    vocabulary = _core.Vocabulary(text, parts)
    starts = np.append(0, np.cumsum(parts[parts[:, 0] < 0, 1], dtype=np.int64))
    starts = starts[starts < len(text)]
    check((text[starts] & 0xC0 != 0x80).all(), "a token begins inside a character")
    unmarked = text.copy()
    unmarked[starts[text[starts] == _core.PIECE_BYTE]] = 0
    unmarked.tobytes().decode("utf-8", "surrogatepass")
    return vocabulary
