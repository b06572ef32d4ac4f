"""Turns the statistics of `TextNB` into a plan, for a model that is fixed or for one that is learning."""

import numpy as np

from .. import _core
from .._plan.plan import Plan
from .._plan.text_source import TextSource
from .._plan.tokens import Tokens
from .._statistics.token_counts import TokenCounts
from .._util.tables import feature_major
from .._util.types import Array, Floats
from .model import checked_prior
from .text_settings import TextModel, TextSettings

MOST_DENSE_WEIGHTS = 1 << 22  # a dense table scores faster than cells, and is built if it stays within 32 MB


def formula_on(store: _core.CellStore, counted: TokenCounts, settings: TextSettings) -> _core.Formula:
    """Return the formula that the settings and the tuning give to a store's cells."""
    return counted.formula(store, settings.model, settings.class_prior, calibrate=settings.calibrate)


def formula_of(model: TextModel) -> _core.Formula:
    """Return the formula of a fixed model."""
    counted, settings = model.statistics, model.settings
    return formula_on(counted.store(settings.tokenization), counted, settings)


def dense_weights(formula: _core.Formula) -> Floats:
    """Return the weight of every feature in every class, (features, classes)."""
    columns = np.arange(formula.store.features)
    return feature_major((len(formula.bias), len(columns)), lambda some: formula.weights(columns[some]).T)


def fixed_plan(model: TextModel) -> Plan:
    """Return the plan of a fixed model."""
    formula = model.derived(formula_of)
    is_small = 0 < formula.store.features * len(model.classes) <= MOST_DENSE_WEIGHTS
    return plan_with(formula, model, model.current_classes, dense_weights(formula) if is_small else None)


def plan_with(formula: _core.Formula, model: TextModel, classes: Array, table: Floats | None) -> Plan:
    """Return the plan that reads texts as the model does, and scores them by a formula."""
    block = Tokens(model.settings.tokenization, model.statistics.weighting, formula, table)
    return Plan(classes, formula.bias, (block,), TextSource(block), fallback=checked_prior(formula.prior))
