"""Turns the statistics of `TextNB` into a plan, for a model that is fixed or for one that is learning."""

from dataclasses import replace

import numpy as np

from .. import _core
from .._input.tokens import Tokenization
from .._plan.plan import Plan, checked_prior
from .._plan.schema import TextSchema
from .._plan.tokens import Tokens
from .._util.tables import aligned_empty, feature_blocks, feature_major
from .._util.types import Array, Codes, Floats
from .counts import TokenCounts

FEW_PIECES = 0.05  # of the features. A model with fewer is for long texts, and folding would not pay for its memory
MOST_DENSE_WEIGHTS = 1 << 22  # a dense table scores faster than cells, and is built if it stays within 32 MB


def dense_weights(formula: _core.Formula) -> Floats:
    """Return the weight of every feature in every class, (features, classes)."""
    columns = np.arange(formula.store.features)
    return feature_major((len(formula.bias), len(columns)), lambda some: formula.weights(columns[some]).T)


def fixed_tokens(
    tokenization: Tokenization, counted: TokenCounts, formula: _core.Formula, *, may_be_dense: bool = True
) -> Tokens:
    """Return the block of a formula whose cells do not change."""
    sparse = Tokens(tokenization, counted.weighting, formula)
    classes = len(formula.bias)
    is_dense = may_be_dense and 0 < counted.features * classes <= MOST_DENSE_WEIGHTS
    dense_rows = counted.features * is_dense
    folded = _words_to_fold(counted, dense_rows) if counted.weighting.has_pieces else sparse.folded
    if not dense_rows + len(folded):
        return sparse
    table = aligned_empty((dense_rows + len(folded), classes))
    for some in feature_blocks(classes, dense_rows):
        table[:dense_rows][some] = formula.weights(np.arange(*some.indices(dense_rows)))
    table[dense_rows:] = 0
    unfolded = replace(sparse, table=table[:dense_rows], is_dense=is_dense)
    _core.TextScorer(unfolded).fold_into(table[dense_rows:], folded)
    return replace(sparse, table=table, is_dense=is_dense, folded=folded)


def _words_to_fold(counted: TokenCounts, dense_rows: int) -> Codes:
    """Return the nodes of the words with the most cells. Their rows take no more room than is spent already."""
    known = counted.known
    if np.count_nonzero(known.is_piece) <= FEW_PIECES * counted.features:
        return np.zeros(0, np.int32)
    sizes = np.diff(counted.counts.starts)
    most = max(dense_rows, int(sizes[known.is_piece].sum()) // len(counted.weights))
    words = np.flatnonzero((known.vocabulary.orders()[known.is_feature] == 1) & ~known.is_piece)
    if len(words) > most:
        words = words[np.sort(np.argsort(~sizes[words], kind="stable")[:most])]
    return np.flatnonzero(known.is_feature)[words].astype(np.int32)


def text_plan(classes: Array, block: Tokens) -> Plan:
    """Return the plan that reads each row as one text."""
    return Plan(classes, block.formula.bias, (block,), TextSchema(), fallback=checked_prior(block.formula.prior))
