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
from .._util.types import Codes, Floats
from .cells import Cells
from .corpus import Features
from .corrections import Corrections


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
        theirs = other.counts.cells
        corrections = self.corrections
        weights = self.weights + other.weights
        if corrections is not None and other.corrections is not None:
            theirs = theirs.copy()
            theirs["error"] *= min(other.corrections.unit / corrections.unit, 1e6)  # they must stay inside float32
            corrections = corrections.merged(other.corrections, other.weights.sum() / (weights.sum() or 1))
        nodes = np.concatenate([self.known.nodes[self.counts.columns()], other_nodes[other.counts.columns()]])
        counts = Cells.gathered(
            weights, known.columns_of(nodes), np.concatenate([self.counts.cells, theirs]), len(known)
        )
        return replace(self, counts=counts, known=known, corrections=corrections)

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
        is_binary = self.weighting.frequency == "binary"
        return _core.TextLearner(self.known, self.counts, self.corrections, tokenization.analyzer, is_binary)

    def without_cells(self) -> Self:
        """Return only what a learner does not hold: the weighting, the tuning, and whether it is corrected."""
        nothing = Features(_core.Vocabulary(), np.zeros(0, bool))
        return replace(self.without_lessons(), counts=Cells.empty(len(self.weights), 0), known=nothing)

    def with_cells_of(self, learner: _core.TextLearner) -> Self:
        """Return these statistics with what a learner holds now, in its order of the classes."""
        is_feature, starts, cells = learner.export()
        classes, corrections = len(self.weights), None  # the learner may have room for more classes
        if learner.corrector is not None:
            corrections = Corrections(**learner.corrector.state())
            corrections = replace(corrections, recent=corrections.recent[:classes])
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
        theta = [0.0] * 4 if self.corrections is None else _core.theta_in_use(self.corrections, store.weights)
        unit = 1.0 if self.corrections is None else self.corrections.unit
        return _core.Formula(store, model, self.tuning, class_prior, calibrate, theta, unit, order)

    def without_lessons(self) -> Self:
        """Return the statistics without what only unlearning needs."""
        if self.corrections is None:
            return self
        keys = self.corrections.keys[:0].copy()
        lessons = self.corrections.lessons[:0].copy()
        return replace(self, corrections=replace(self.corrections, keys=keys, lessons=lessons))

    def by_class(self, change: ClassChange) -> Self:
        """Return the statistics with a change applied to the counts, and to any class offsets and corrections."""
        tuning = self.tuning._replace(offsets=change(np.broadcast_to(self.tuning.offsets, len(self.weights))))
        corrections = None if self.corrections is None else self.corrections.by_class(change)
        return replace(self, counts=self.counts.by_class(change), tuning=tuning, corrections=corrections)

    def decayed(self, factor: float) -> Self:
        """Multiply the weight of every text by a factor, and drop the features that lose their last cell."""
        counts = self.counts.decayed(factor)
        known = self.known
        weighting = self.weighting
        is_kept = (np.diff(counts.starts) > 0) | (np.diff(self.counts.starts) == 0)
        if not is_kept.all():
            counts = counts.selected(np.flatnonzero(is_kept))
            known = Features.at(known.vocabulary, known.nodes[is_kept]).compacted()
            weighting = weighting if weighting.idf is None else weighting._replace(idf=weighting.idf[is_kept])
        corrections = None if self.corrections is None else self.corrections.decayed(factor)
        return replace(self, counts=counts, known=known, weighting=weighting, corrections=corrections)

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
        frequency, idf, norm, _ = self.weighting
        if idf is not None:
            writer.table("idf", idf)
        writer.details |= {"frequency": frequency, "idf": idf is not None, "norm": norm, "unicode": UNICODE_VERSION}
        writer.details |= {"alpha": self.tuning.alpha, "temperature": self.tuning.temperature, "tuned": self.is_tuned}

    @classmethod
    def read(cls, reader: Reader, weights: Floats, *, is_corrected: bool) -> Self:
        """Take back what `write` saved."""
        known = _read_features(reader)
        details = reader.details
        counts = Cells.read(reader, weights, len(known))
        check(details["frequency"] in ("binary", "count", "sublinear"), "the weighting is unknown")
        check(reader.size("norm") <= 2, "the norm is unknown")
        idf = reader.table("idf", len(known), high=MODERATE) if details["idf"] else None
        tuning = Tuning(
            reader.number("alpha", 0, 1e300),
            reader.number("temperature", 1 / MODERATE, MODERATE),
            reader.table("class_offsets", len(weights), low=-MODERATE, high=MODERATE),
        )
        weighting = Weighting(details["frequency"], idf, details["norm"], by_length=is_corrected)
        check(not is_corrected or weighting[:3] == ("binary", None, 0), "a corrected model is weighted")
        corrections = Corrections.read(reader, len(weights)) if is_corrected else None
        return cls(counts, known, weighting, tuning, bool(details["tuned"]), corrections)


def _read_features(reader: Reader) -> Features:
    """Read a vocabulary, and check that each of its tokens is whole UTF-8."""
    text = reader.tensor("tokens", np.uint8)
    parts = reader.tensor("nodes", np.int32)
    vocabulary = _core.Vocabulary(text, parts)
    text.tobytes().decode("utf-8", "surrogatepass")
    starts = np.cumsum(parts[parts[:, 0] < 0, 1], dtype=np.int64)
    first_bytes = text[starts[starts < len(text)]]
    check((first_bytes & 0xC0 != 0x80).all(), "a token begins inside a character")
    return Features(vocabulary, reader.bits("is_feature", len(vocabulary)))
