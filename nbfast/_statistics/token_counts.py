"""The statistics of texts: a vocabulary, the sum of each of its features in each class, and what a fit tuned."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._input.characters import UNICODE_VERSION
from .._storage.values import MODERATE, Reader, Writer, check
from .._util.types import Floats
from .base import ClassChange
from .corpus import Features, Weighting
from .sums import Sums


class Tuning(NamedTuple):
    """The smoothing and the calibration of a text model."""

    alpha: float
    temperature: float = 1.0  # the factor on the log-likelihoods
    offsets: Floats | float = 0.0  # from the log prior


@dataclass(frozen=True)
class TokenCounts:
    """What a text model keeps of its texts."""

    counts: Sums
    known: Features
    weighting: Weighting
    tuning: Tuning
    is_tuned: bool = False  # something was chosen for these very texts, so it is not the model of any others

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
        our_columns = slice(self.features) if known.columns is None else known.columns[self.known.nodes]
        sums = np.zeros((len(self.weights), len(known)))
        sums[:, our_columns] = self.counts.sums
        sums[:, known.columns_of(other_nodes)] += other.counts.sums
        return replace(self, counts=Sums(self.weights + other.weights, sums), known=known)

    def by_class(self, change: ClassChange) -> Self:
        """Return the statistics with a change applied to the counts and to any class offsets."""
        offsets = change(np.broadcast_to(self.tuning.offsets, len(self.weights)))
        return replace(self, counts=self.counts.by_class(change), tuning=self.tuning._replace(offsets=offsets))

    def write(self, writer: Writer) -> None:
        """Hand over the vocabulary, the counts, the weighting and the tuning, to be saved."""
        text, parts = self.known.vocabulary.export()
        writer.tensor("tokens", text)
        writer.tensor("nodes", parts)
        writer.tensor("is_feature", np.packbits(self.known.is_feature))
        writer.table("counts", self.counts.sums)
        writer.table("class_offsets", np.broadcast_to(self.tuning.offsets, len(self.weights)))
        frequency, idf, norm = self.weighting
        if idf is not None:
            writer.table("idf", idf)
        writer.details |= {"frequency": frequency, "idf": idf is not None, "norm": norm, "unicode": UNICODE_VERSION}
        writer.details |= {"alpha": self.tuning.alpha, "temperature": self.tuning.temperature, "tuned": self.is_tuned}

    @classmethod
    def read(cls, reader: Reader, weights: Floats) -> Self:
        """Take back what `write` saved."""
        known, details = _read_features(reader), reader.details
        counts = Sums(weights, reader.table("counts", len(weights), len(known)))
        check(details["frequency"] in ("binary", "count", "sublinear"), "the weighting is unknown")
        check(reader.size("norm") <= 2, "the norm is unknown")
        idf = reader.table("idf", len(known), high=MODERATE) if details["idf"] else None
        tuning = Tuning(
            reader.number("alpha", 0, 1e300),
            reader.number("temperature", 1 / MODERATE, MODERATE),
            reader.table("class_offsets", len(weights), low=-MODERATE, high=MODERATE),
        )
        return cls(counts, known, Weighting(details["frequency"], idf, details["norm"]), tuning, bool(details["tuned"]))


def _read_features(reader: Reader) -> Features:
    """Read a vocabulary, and check that each of its tokens is whole UTF-8."""
    text, parts = reader.tensor("tokens", np.uint8), reader.tensor("nodes", np.int32)
    vocabulary = _core.Vocabulary(text, parts)
    text.tobytes().decode("utf-8", "surrogatepass")
    starts = np.cumsum(parts[parts[:, 0] < 0, 1], dtype=np.int64)
    first_bytes = text[starts[starts < len(text)]]
    check((first_bytes & 0xC0 != 0x80).all(), "a token begins inside a character")
    return Features(vocabulary, reader.bits("is_feature", len(vocabulary)))
