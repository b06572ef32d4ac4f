"""Training texts as counts: their features, their weighting, and the sums by class."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _core
from .._engine.counting import Batch
from .._engine.statistics import Sums
from .._engine.threads import run_tasks
from .._input.matrix import Sparse
from .._input.rules import ENCODED
from .._types import Array, Codes, Floats
from .._util.cached import cached_property
from .documents import share_out
from .settings import Tokenization


@dataclass(frozen=True)
class Features:
    """The nodes of a vocabulary that a model counts. The others are only parts of longer n-grams."""

    vocabulary: _core.Vocabulary
    is_feature: Array

    @cached_property
    def nodes(self) -> Array:
        return np.flatnonzero(self.is_feature)

    @cached_property
    def columns(self) -> Codes | None:
        """The feature of each node or -1. None where every node is one."""
        return (
            None
            if self.is_feature.all()
            else np.where(self.is_feature, self.is_feature.cumsum() - 1, -1).astype(np.int32)
        )

    def __len__(self) -> int:
        return int(np.count_nonzero(self.is_feature))

    def columns_of(self, nodes: Codes) -> Codes:
        return nodes if self.columns is None else np.append(self.columns, np.int32(-1))[nodes]

    def compacted(self) -> Self:
        """Without the nodes that no feature needs."""
        (text, parts), kept = self.vocabulary.export(), self.is_feature.copy()
        is_token, orders = parts[:, 0] < 0, self.vocabulary.orders()
        for order in range(orders.max(initial=1), 1, -1):
            kept[parts[kept & (orders == order)]] = True
        text = text[np.repeat(kept[is_token], parts[is_token, 1])]
        parts[~is_token] = (kept.cumsum() - 1)[parts[~is_token]]
        return type(self)(_core.Vocabulary(text, parts[kept]), self.is_feature[kept])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.vocabulary, self.is_feature)


class Weighting(NamedTuple):
    """How counts become values; see `TextReader`, which does the same at prediction."""

    frequency: str
    idf: Floats | None = None
    norm: int = 0

    def apply(self, counts: Array, columns: Codes, bounds: Array) -> Array:
        values = np.ones(len(counts), np.uint8) if self.frequency == "binary" else counts
        values = 1 + np.log(values) if self.frequency == "sublinear" else values
        values = values if self.idf is None else values * self.idf[columns]
        if not self.norm:
            return values
        rows = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        norms = np.bincount(rows, values.astype(float) ** self.norm) ** (1 / self.norm)
        normed: Array = values / np.where(norms > 0, norms, 1)[rows]
        return normed


@dataclass(frozen=True)
class Corpus:
    """A CSR matrix of texts by features."""

    features: Features
    values: Array
    columns: Codes
    bounds: Array

    @classmethod
    def of(cls, texts: list[str], tokenization: Tokenization) -> Self:
        """Each thread has a vocabulary of its own. Joined in order, they number features as one thread would."""
        shares, threads = share_out(texts, 1, in_python=callable(tokenization.tokens))
        analyzer, parts = tokenization.analyzer, {}

        def index(number: int) -> Iterator[None]:
            for result in _core.index_texts(analyzer, (texts[step] for step in shares[number])):
                if result is not None:
                    parts[number] = result
                yield

        run_tasks([index(number) for number in range(len(shares))], threads)
        (vocabulary, *others), counts, nodes, lengths = zip(*(parts[number] for number in sorted(parts)), strict=True)
        if others:
            vocabulary, renumberings = vocabulary.joined(others)
            for part, new_nodes in zip(nodes[1:], renumberings, strict=True):
                _core.renumber(part, new_nodes)
        features = Features(vocabulary, vocabulary.orders() >= tokenization.ngram_range[0])
        bounds = np.concatenate([[0], *lengths]).cumsum()
        return cls(features, np.concatenate(counts), features.columns_of(np.concatenate(nodes)), bounds)

    def frequencies(self, copies: Array) -> Floats:
        """How many texts have each feature, where each stands for so many copies."""
        frequencies = np.zeros(len(self.features))
        np.add.at(frequencies, self.columns, 1.0)
        odd = np.repeat(copies != 1, np.diff(self.bounds))
        np.add.at(
            frequencies, self.columns[odd], np.repeat(copies[copies != 1] - 1.0, np.diff(self.bounds)[copies != 1])
        )
        return frequencies

    def pruned(self, keeps: Array) -> Self:
        is_feature = np.zeros_like(self.features.is_feature)
        is_feature[self.features.nodes[keeps]] = True
        kept = keeps[self.columns]
        columns = (keeps.cumsum() - 1).astype(np.int32)[self.columns[kept]]
        bounds = np.concatenate([[0], kept.cumsum()])[self.bounds]
        return type(self)(replace(self.features, is_feature=is_feature).compacted(), self.values[kept], columns, bounds)

    def sums(self, batch: Batch[Any]) -> Sums:
        bounds = self.bounds.astype(np.int32) if self.bounds[-1] < 2**31 else self.bounds
        sums = Sums.of(replace(batch, X=Sparse(self.values, self.columns, bounds, max(1, len(self.features)))), ENCODED)
        return Sums(sums.weights, sums.sums[:, : len(self.features)])


@dataclass(frozen=True)
class TextCounts(Sums):
    known: Features
    weighting: Weighting

    def __add__(self, other: Self) -> Self:
        vocabulary, nodes = self.known.vocabulary, self.known.vocabulary.find(other.known.vocabulary)
        if nodes.min(initial=0) < 0:
            vocabulary, (nodes,) = vocabulary.joined([other.known.vocabulary])
        is_feature = np.pad(self.known.is_feature, (0, len(vocabulary) - len(self.known.vocabulary)))
        is_feature[nodes[other.known.nodes]] = True
        known = Features(vocabulary, is_feature)
        sums = np.zeros((len(self.weights), len(known)))
        sums[:, slice(self.features) if known.columns is None else known.columns[self.known.nodes]] = self.sums
        sums[:, known.columns_of(nodes[other.known.nodes])] += other.sums
        return type(self)(self.weights + other.weights, sums, known, self.weighting)
