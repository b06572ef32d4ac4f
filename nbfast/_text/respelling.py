"""Brings a stored vocabulary in line with today's tokens, after a change of the tokenizer or of Unicode's tables.

A token may now be spelt another way, be the same as another, or be several. Each feature passes its counts on to the
features that its text gives today, so that the model is as near to a new fit as its counts allow.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._input.tokens import Tokenization, vocabulary_of
from .._util.types import Array
from .cells import Cells
from .corpus import Features
from .counts import TokenCounts


def respelt(counts: TokenCounts, tokenization: Tokenization) -> TokenCounts:
    """Return the counts under today's tokens."""
    known = counts.known
    analyzer = tokenization.analyzer
    parts = known.vocabulary.export()[1]
    orders = known.vocabulary.orders()
    token_nodes = np.flatnonzero((orders == 1) & ~known.vocabulary.pieces())
    is_changed = np.zeros(len(orders), bool)
    is_changed[token_nodes] = [
        not token.isascii() and analyzer.tokens(token) != [token]
        for token in known.vocabulary.names(token_nodes.tolist(), "")
    ]
    for order in range(2, orders.max(initial=1) + 1):
        is_changed[orders == order] = is_changed[parts[orders == order]].any(axis=1)
    changed_columns = np.flatnonzero(is_changed[known.nodes])
    if not changed_columns.size:
        return counts

    sources = []
    ngrams = []
    names = known.names(changed_columns, tokenization)
    for column, name in zip(changed_columns, names, strict=True):
        heirs = list(_heirs([analyzer.tokens(token) for token in name.split(" ")], *tokenization.ngram_range))
        heirs = list(dict.fromkeys(heirs)) if counts.weighting.frequency == "binary" else heirs
        sources += [column] * len(heirs)
        ngrams += heirs
    additions, heir_nodes = vocabulary_of(ngrams)
    vocabulary, (joined_nodes,) = known.vocabulary.joined([additions])
    kept_columns = np.flatnonzero(~is_changed[known.nodes])
    nodes = np.concatenate([known.nodes[kept_columns], joined_nodes[heir_nodes]])
    features = Features.at(vocabulary, nodes)
    old_columns = np.concatenate([kept_columns, np.array(sources, np.intp)])
    return _moved(counts, features.compacted(), old_columns, features.columns_of(nodes))


def _heirs(pieces: list[list[str]], least: int, most: int) -> Iterator[tuple[str, ...]]:
    """Yield the n-grams that begin in the first old token and end in the last. `pieces` has each one's new tokens."""
    tokens = [token for piece in pieces for token in piece]
    for start in range(len(pieces[0])):
        first_end = max(start + least, len(tokens) - len(pieces[-1]) + 1)
        for end in range(first_end, min(start + most, len(tokens)) + 1):
            yield tuple(tokens[start:end])


def _moved(counts: TokenCounts, features: Features, old_columns: Array, new_columns: Array) -> TokenCounts:
    """Add the counts of each old column to its new one."""
    old = counts.counts.selected(old_columns)
    weighting = counts.weighting
    new = Cells.gathered(old.weights, new_columns[old.columns()], old.cells, len(features))
    if weighting.frequency == "binary":  # a text with two spellings was counted twice, as it may be for a piece
        most = np.where(features.is_piece[new.columns()], np.inf, new.weights[new.cells["label"]])
        new.cells["count"] = np.minimum(new.cells["count"], most)
    if weighting.idf is not None:  # the commonest spelling's
        idf = np.full(len(features), np.inf)
        np.minimum.at(idf, new_columns, weighting.idf[old_columns])
        weighting = weighting._replace(idf=idf)
    return replace(counts, counts=new, known=features, weighting=weighting)
