"""Fits the text model of one of `AutoNB`'s columns, and finds the terms that each row would get if it were new.

The rows are learnt in blocks, and each block is scored first. Rows that would vouch for each other share a block.
"""

from dataclasses import replace

import numpy as np

from .. import _core
from .._input.column import Column
from .._plan.text_terms import texts_of
from .._plan.tokens import Tokens
from .._statistics.batch import Batch
from .._text.corpus import Corpus
from .._text.counts import TokenCounts
from .._text.streaming import TextStream, shuffled
from .._util.types import Array, Floats
from .coded_columns import WORDS_AND_PAIRS
from .observations import distinct_rows

GROWTH = 1.05  # of the groups learnt, with each block
COMMON_SHARE = 0.02


def fit_text(column: Column, kept: Array | slice, rows: Batch[None], groups: Array) -> tuple[TokenCounts, Floats]:
    """Return the model, and the centred terms of the kept rows, (classes, rows). `groups` numbers dependent rows."""
    distinct = texts_of(column)
    codes = column.factors.codes[kept].astype(np.int64) % len(distinct)
    groups = _with_copies_joined(groups, codes, rows)
    examples, firsts = distinct_rows((groups.astype(np.int64) * len(distinct) + codes) * rows.classes + rows.labels)
    texts = [distinct[code] for code in codes[firsts].tolist()]
    weights = np.bincount(examples, rows.row_weights()) / np.bincount(examples)
    labels = rows.labels[firsts]
    weights /= (np.bincount(labels, weights) / np.bincount(labels).clip(1))[labels]  # the prior has any class weights
    weights = np.maximum(weights / weights.max(), 1e-15) * [bool(text) for text in texts]
    corpus = Corpus.of(texts, WORDS_AND_PAIRS, has_pieces=True)
    terms = np.full((len(texts), rows.classes), np.nan)
    batch = replace(rows.with_rows(texts), labels=labels, weights=weights)
    stream = TextStream(corpus, batch, WORDS_AND_PAIRS)
    reader = _core.TextReader(Tokens(WORDS_AND_PAIRS, stream.counted.weighting, stream.formula), True)
    for block in _blocks(groups[firsts], np.flatnonzero(weights)):
        stream.learner.refresh(stream.formula)
        reader.read_into(found := np.empty((len(block), rows.classes)), [texts[row] for row in block.tolist()])
        terms[block] = found
        stream.learn(block)
    return stream.result(), terms.T[:, examples]


def _with_copies_joined(groups: Array, codes: Array, rows: Batch[None]) -> Array:
    """Put the copies of a text in one group. A text that is common, or has several labels, repeats by chance."""
    firsts = distinct_rows(codes * rows.classes + rows.labels)[1]
    is_copied = (np.bincount(codes[firsts]) == 1) & (np.bincount(codes) <= max(5, COMMON_SHARE * len(codes)))
    first_groups = np.full(len(is_copied), len(groups))
    np.minimum.at(first_groups, codes, groups)
    return np.where(is_copied[codes], first_groups[codes], groups)


def _blocks(groups: Array, examples: Array) -> list[Array]:
    """Return some examples in a random order, cut into growing blocks of whole groups."""
    if not len(examples):
        return []
    examples = shuffled(examples)
    places = distinct_rows(groups[examples])[0]  # of each one's group in that order
    blocks = (np.log1p(places) / np.log(GROWTH)).astype(np.intp)
    return [own for own in np.split(examples[blocks.argsort(kind="stable")], np.bincount(blocks).cumsum()) if len(own)]
