"""Training texts as counts: their features, their weighting, and the sums by class."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _core
from .._input.texts import share_out
from .._input.tokens import Tokenization
from .._statistics.batch import Batch
from .._util.cached import cached_property
from .._util.threads import run_tasks
from .._util.types import Array, Codes, Floats
from .cells import Cells


@dataclass(frozen=True)
class Features:
    """The tokens and n-grams that a model counts. A vocabulary's other nodes are only parts of longer n-grams."""

    vocabulary: _core.Vocabulary
    is_feature: Array

    @cached_property
    def nodes(self) -> Array:
        """The node of each feature."""
        return np.flatnonzero(self.is_feature)

    @cached_property
    def columns(self) -> Codes | None:
        """The feature of each node, or -1. It is None if every node is a feature."""
        if self.is_feature.all():
            return None
        return np.where(self.is_feature, self.is_feature.cumsum() - 1, -1).astype(np.int32)

    @cached_property
    def is_piece(self) -> Array:
        """Whether each feature is a piece of a word."""
        flags: Array = self.vocabulary.pieces()[self.is_feature]
        return flags

    @classmethod
    def at(cls, vocabulary: _core.Vocabulary, nodes: Array) -> Self:
        """Return the features that are the given nodes."""
        return cls(vocabulary, np.bincount(nodes, minlength=len(vocabulary)) > 0)

    def names(self, columns: Array | slice, tokenization: Tokenization) -> list[str]:
        """Return the text of some features."""
        return self.vocabulary.names(self.nodes[columns].tolist(), tokenization.separator)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.is_feature))

    def columns_of(self, nodes: Codes) -> Codes:
        """Return the feature of each of some nodes. A node of -1, or one that is no feature, gives -1."""
        return nodes if self.columns is None else np.append(self.columns, np.int32(-1))[nodes]

    def compacted(self) -> Self:
        """Return the same features in a vocabulary without the nodes that none of them needs."""
        (text, parts), kept = self.vocabulary.export(), self.is_feature.copy()
        is_token = parts[:, 0] < 0
        orders = self.vocabulary.orders()
        for order in range(orders.max(initial=1), 1, -1):
            kept[parts[kept & (orders == order)]] = True
        text = text[np.repeat(kept[is_token], parts[is_token, 1])]
        parts[~is_token] = (kept.cumsum() - 1)[parts[~is_token]]
        return type(self)(_core.Vocabulary(text, parts[kept]), self.is_feature[kept])

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.vocabulary, self.is_feature)


@dataclass(frozen=True)
class Corpus:
    """A CSR matrix of texts by features."""

    features: Features
    values: Array
    columns: Codes
    bounds: Array
    lengths: Array  # each text's distinct tokens and n-grams, before any pruning

    @classmethod
    def of(cls, texts: list[str], tokenization: Tokenization, *, has_pieces: bool = False) -> Self:
        """Count the features of each text. A piece has an entry for each word that it is in.

        Each thread builds a vocabulary of its own. Joined in order, they number the features as one thread would.
        """
        shares, threads = share_out(texts, 1, in_python=callable(tokenization.tokens))
        analyzer = tokenization.analyzer
        parts = {}

        def index(number: int) -> Iterator[None]:
            """Count one thread's share of the texts, a step at a time."""
            for result in _core.index_texts(analyzer, (texts[step] for step in shares[number]), has_pieces):
                if result is not None:
                    parts[number] = result
                yield

        run_tasks([index(number) for number in range(len(shares))], threads)
        (vocabulary, *others), counts, nodes, sizes, lengths = zip(*map(parts.get, sorted(parts)), strict=True)
        if others:
            vocabulary, renumberings = vocabulary.joined(others)
            for part, new_nodes in zip(nodes[1:], renumberings, strict=True):
                _core.renumber(part, new_nodes)
        features = Features(vocabulary, vocabulary.orders() >= tokenization.ngram_range[0])
        bounds = np.concatenate([[0], *sizes]).cumsum()
        columns = features.columns_of(np.concatenate(nodes))
        return cls(features, np.concatenate(counts), columns, bounds, np.concatenate(lengths))

    def frequencies(self, copies: Array) -> Floats:
        """Return how many texts have each feature, where each text stands for so many copies."""
        frequencies = np.zeros(len(self.features))
        np.add.at(frequencies, self.columns, 1.0)
        lengths, differs = np.diff(self.bounds), copies != 1  # most texts count once, and need no more work
        corrections = np.repeat(copies[differs] - 1.0, lengths[differs])
        np.add.at(frequencies, self.columns[np.repeat(differs, lengths)], corrections)
        return frequencies

    def pruned(self, keeps: Array) -> Self:
        """Return the corpus with only the features that `keeps` marks."""
        is_feature = np.zeros_like(self.features.is_feature)
        is_feature[self.features.nodes[keeps]] = True
        kept = keeps[self.columns]
        columns = (keeps.cumsum() - 1).astype(np.int32)[self.columns[kept]]
        bounds = np.concatenate([[0], kept.cumsum()])[self.bounds]
        features = replace(self.features, is_feature=is_feature).compacted()
        return type(self)(features, self.values[kept], columns, bounds, self.lengths)

    def counts(self, batch: Batch[object]) -> Cells:
        """Return the sum of each feature in each class, under the batch's labels and weights."""
        values = None if self.values.dtype == np.uint8 else self.values.astype(np.float64, copy=False)  # None: flags
        found = _core.count_cells(
            self.bounds, self.columns, values, batch.labels, batch.row_weights(), len(self.features)
        )
        return Cells(batch.class_weights(), *found)
