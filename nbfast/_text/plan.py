"""Turns the statistics of `TextNB` into a plan, for a model that is fixed or for one that is learning."""

import numpy as np

from .. import _core
from .._input.tokens import Tokenization
from .._plan.plan import Plan, checked_prior
from .._plan.schema import TextSchema
from .._plan.tokens import Tokens, Weighting
from .._util.tables import feature_major
from .._util.types import Array, Floats

MOST_DENSE_WEIGHTS = 1 << 22  # a dense table scores faster than cells, and is built if it stays within 32 MB


def dense_weights(formula: _core.Formula) -> Floats:
    """Return the weight of every feature in every class, (features, classes)."""
    columns = np.arange(formula.store.features)
    return feature_major((len(formula.bias), len(columns)), lambda some: formula.weights(columns[some]).T)


def fixed_tokens(tokenization: Tokenization, weighting: Weighting, formula: _core.Formula) -> Tokens:
    """Return the block of a formula whose cells do not change."""
    is_small = 0 < formula.store.features * len(formula.bias) <= MOST_DENSE_WEIGHTS
    return Tokens(tokenization, weighting, formula, dense_weights(formula) if is_small else None)


def text_plan(classes: Array, block: Tokens) -> Plan:
    """Return the plan that reads each row as one text."""
    return Plan(classes, block.formula.bias, (block,), TextSchema(), fallback=checked_prior(block.formula.prior))
