"""A column of free text, with a multinomial distribution of the words in each class."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _core
from .._drift.columns import Usual, UsualTexts
from .._drift.words import UsualWords
from .._input.characters import UNICODE_VERSION
from .._input.column import Column
from .._input.encoders import CellEncoder, Encoder
from .._input.tokens import Tokenization
from .._plan.text_terms import TextEncoder, TextTerms, as_cell_text, texts_of
from .._plan.tokens import Tokens, Weighting
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._storage.values import Reader, Writer, check
from .._text.corpus import Corpus
from .._text.counts import TokenCounts, Tuning
from .._text.respelling import respelt
from .._util.types import Floats, Key, Unchecked
from .kind import ColumnKind, Counter, Distribution, Part, Smoothing
from .own_counter import KeptCells

# Pairs of words would count each word's evidence three times against the other columns'.
WORDS = Tokenization("unicode", (1, 1), (), lowercase=True)
LEAST_ALPHA = 1e-10  # without any smoothing, one rare word would rule a class out
LISTED_WORDS = 25


@dataclass(frozen=True)
class Text(ColumnKind):
    """Takes any value that is not nested, as its text. It counts the texts that have each word."""

    name = "text"

    counted: TokenCounts

    @classmethod
    def count(cls, batch: Batch[Column], earlier: Self | None, *, is_declared: bool) -> Self:
        distinct = texts_of(batch.X)
        codes = batch.X.factors.codes
        weights = batch.row_weights() * np.array([bool(text) for text in distinct])[codes]
        texts = [distinct[code] for code in np.where(weights > 0, codes, -1).tolist()]
        corpus = Corpus.of(texts, WORDS)
        counts = replace(corpus, values=np.ones(len(corpus.values), np.uint8)).counts(replace(batch, weights=weights))
        return cls(TokenCounts(counts, corpus.features, Weighting("binary"), Tuning(1.0)))

    @property
    def weights(self) -> Floats:
        return self.counted.weights

    def __add__(self, other: Self) -> Self:
        return type(self)(self.counted + other.counted)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.counted - other.counted)

    def decayed(self, factor: float) -> Self:
        return type(self)(self.counted.decayed(factor))

    def by_class(self, change: ClassChange) -> Self:
        return type(self)(self.counted.by_class(change))

    def usual(self, missing: float, encoder: Encoder) -> Usual:
        return UsualTexts(missing, None, UsualWords.of(self.counted, WORDS))

    def smoothed(self, smoothing: Smoothing) -> TokenCounts:
        """Return the counts with the smoothing that scores them."""
        return replace(self.counted, tuning=Tuning(max(smoothing.alpha, LEAST_ALPHA)))

    def distribution(self, class_weights: Floats, smoothing: Smoothing) -> Distribution:
        """Return the smoothed probabilities. People see those of the commonest words."""
        counted = self.smoothed(smoothing)
        tokens = Tokens(WORDS, counted.weighting, counted.formula(counted.store(WORDS), "multinomial"))
        commonest = np.argsort(-counted.counts.feature_totals(), kind="stable")[:LISTED_WORDS]
        headings: list[object] = list(counted.known.names(commonest, WORDS))
        return Distribution(
            TextEncoder(tokens),
            TextTerms(len(self.weights), tokens),
            headings,
            np.exp(tokens.formula.weights(commonest).T),
        )

    def stored(self, writer: Writer) -> Floats:
        self.counted.write(writer)
        return self.weights[:, None]

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        check(table.shape[1] == 1, "a text column lacks its weights")
        return cls(read_counts(reader, table[:, 0].copy(), WORDS, is_corrected=False))


class TextCounter(Counter):
    """Keeps one of a live model's columns of text."""

    family: _core.TextFamily

    def __init__(self, columns: Mapping[Key, Text], weights: Floats, smoothing: Smoothing, guessed: Set[Key]) -> None:
        super().__init__(columns, weights, smoothing, guessed)
        (column,) = columns.values()
        formula = column.smoothed(smoothing).formula(column.counted.learner(WORDS), "multinomial")
        self.rest = column.counted.without_cells()
        self.family = _core.TextFamily(weights, formula, is_column=True)

    def encoders(self) -> list[CellEncoder]:
        return [_KeptTexts(self.family.keeper)]

    def parts(self) -> list[Part]:
        tokens = Tokens(WORDS, self.rest.weighting, self.family.formula)
        return [Part(TextTerms(self.family.classes, tokens), {self.keys[0]: TextEncoder(tokens)})]

    def statistics(self) -> list[ColumnKind]:
        return [Text(self.rest.with_cells_of(self.family.learner))]


Text.counter = TextCounter


class _KeptTexts(KeptCells):
    """Hands each cell to the family as its text."""

    def tidied(self, value: Unchecked) -> object:
        return as_cell_text(value)


def read_counts(reader: Reader, weights: Floats, tokenization: Tokenization, *, is_corrected: bool) -> TokenCounts:
    """Return the statistics of a stored text column, under today's tokens."""
    check((weights >= 0).all() and np.isfinite(weights.sum()), "a text column's weights are out of range")
    counted = TokenCounts.read(reader, weights, is_corrected=is_corrected)
    check(counted.weighting[:3] == ("binary", None, 0), "a text column is weighted")
    check(counted.known.vocabulary.orders().max(initial=0) <= tokenization.ngram_range[1], "an n-gram is too long")
    return counted if reader.details["unicode"] == UNICODE_VERSION else respelt(counted, tokenization)
