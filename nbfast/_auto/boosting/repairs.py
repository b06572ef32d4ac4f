"""Fits the repairs of _plan/repairs.py, by taking each important column out of a few training rows.

The targets are the model's own probabilities for the whole rows, and not their labels, so few rows will do.
"""

from dataclasses import replace

import numpy as np

from ..._input.rules import ENCODED
from ..._plan.plan import Plan
from ..._plan.repairs import Repairs
from ..._plan.schema import MatrixSchema
from ..._serving.scorers import scorer_for
from ..._util.numbers import shares
from ..._util.types import Floats
from ..features import Feature
from ..observations import Observations
from .corrected import CorrectedModel
from .discriminants import stand_ins_for

MOST_COLUMNS, LEAST_IMPORTANCE = 8, 0.05
ROWS = 256
MOST_CLASSES = 1000  # a step takes the cube of their number


def fit_repairs(model: CorrectedModel, features: list[Feature], seen: Observations) -> Repairs:
    """Return the repairs for a model that has none, given the features of its merged rows."""
    columns = _important_columns(model, seen.key_families)
    if not len(model.tables) or not columns or seen.classes > MOST_CLASSES:
        return Repairs.none(seen.classes)
    firsts = np.array([own[0] for own in columns], np.int32)
    stand_ins = stand_ins_for(firsts, model.tables.discriminants, features, seen)
    untempered = Repairs(firsts, np.zeros(len(firsts)), np.zeros((len(firsts), seen.classes)), stand_ins)
    rows = seen.evenly_by_weight(ROWS)
    whole = np.column_stack([_encoded(feature.of_rows(rows)) for feature in features])
    variants = np.array([whole] * (1 + len(columns)))
    for variant, own in zip(variants[1:], columns, strict=True):
        variant[:, own] = np.where(np.array(own) < len(model.coded.edges), np.nan, model.unknown_codes[own])
    whole_evidence, *evidences = _evidence(replace(model, repairs=untempered), variants)
    prior = np.log(shares(seen.class_weights()))[:, None]
    targets = np.exp(_log_softmax(prior + whole_evidence))
    fits = np.array([_factor_and_offsets(prior, evidence, targets) for evidence in evidences])
    factors = fits[:, 0]
    # Rounding hides the last bits, which depend on the threads of the linear algebra.
    variances, offsets = (1 / factors**2 - 1).round(4), (fits[:, 1:] / factors[:, None]).round(4)
    return Repairs(firsts, variances, offsets, stand_ins)


def _important_columns(model: CorrectedModel, keys: list[int]) -> list[list[int]]:
    """Return the features of each of the most important columns that had no gaps. A new key needs no repair."""
    columns = [
        list(own)
        for column, own in zip(model.coded.columns, model.coded.features_by_column, strict=True)
        if not (column.is_flag or model.had_gaps[own[0]] or own[0] in keys)
        and model.gains[own].sum() > LEAST_IMPORTANCE * model.gains.sum()
    ]
    return sorted(columns, key=lambda own: -model.gains[own].sum())[:MOST_COLUMNS]


def _encoded(feature: Feature) -> Floats:
    """Return numbers that the model's block reads as it did a feature's rows."""
    for values in feature.text_terms, feature.whole_numbers:
        if values is not None:
            return values.astype(np.float64)
    if feature.edges is None:
        return feature.codes.astype(np.float64)
    return np.append(feature.edges, [np.finfo(float).max, np.nan]).take(feature.codes)


def _evidence(model: CorrectedModel, rows: Floats) -> Floats:
    """Return the scores of encoded rows without the prior, less each row's mean, as (variants, classes, rows)."""
    classes = len(model.weights)
    schema = MatrixSchema(ENCODED, rows.shape[-1], None, "AutoNB")
    scorer = scorer_for(Plan(np.arange(classes), np.zeros(classes), (model.block(),), schema, np.zeros(classes)))
    scores = np.empty((*rows.shape[:-1], classes))
    scorer.score_into(scores, "joint", rows.reshape(-1, rows.shape[-1]))
    scores = np.ascontiguousarray(scores.swapaxes(1, 2))
    centred: Floats = scores - scores.mean(axis=1, keepdims=True)
    return centred


def _log_softmax(scores: Floats) -> Floats:
    """Return the log-probabilities of some scores, (classes, rows)."""
    scores = scores - scores.max(axis=0)
    logs: Floats = scores - np.log(np.exp(scores).sum(axis=0))
    return logs


def _factor_and_offsets(prior: Floats, evidence: Floats, targets: Floats) -> Floats:
    """Return the factor t and then the offsets b for which softmax(prior + t evidence + b) is nearest the targets.

    A penalty pulls t to 1 and b to 0. The method is Newton's, with its steps halved until they help.
    """
    unrepaired = np.append(1.0, np.zeros(len(prior)))

    def loss_at(point: Floats) -> tuple[float, Floats]:
        """Return the penalized loss, and the probabilities."""
        logs = _log_softmax(prior + point[0] * evidence + point[1:, None])
        return float(np.square(point - unrepaired).sum() / 2 - (targets * logs).sum()), np.exp(logs)

    point: Floats = unrepaired / 2
    loss, chances = loss_at(point)
    for _ in range(8):
        errors = chances - targets
        deviations = evidence - (chances * evidence).sum(axis=0)
        gradient = np.append((errors * evidence).sum(), errors.sum(axis=1)) + point - unrepaired
        hessian = np.diag(1 + np.append((chances * deviations**2).sum(), chances.sum(axis=1)))
        hessian[0, 1:] = hessian[1:, 0] = (chances * deviations).sum(axis=1)
        hessian[1:, 1:] -= chances @ chances.T
        free = slice(int(point[0] == 1 and gradient[0] < 0), None)  # t waits at its bound
        step = np.zeros(len(point))
        step[free] = np.linalg.solve(hessian[free, free], gradient[free])
        if step @ gradient < 0.01:
            break
        for halvings in range(5):
            trial = point - step / 2**halvings
            trial[0] = min(max(trial[0], 0.02), 1)
            if (result := loss_at(trial))[0] < loss:
                point = trial
                loss, chances = result
                break
    return point
