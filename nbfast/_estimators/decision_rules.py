"""Checks the parameters of a `Decision` against its model's classes."""

import reprlib
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from .._input import parameters as check
from .._input.classes import positions_in
from .._plan.rule import ActionRule
from .._util.types import Array, Codes, Floats, Label, Unchecked


def action_rule(labels: Sequence[Label], costs: Unchecked, thresholds: Unchecked, otherwise: Label) -> ActionRule:
    """Return the rule for a model with these labels."""
    if costs is not None and thresholds is not None:
        raise ValueError("Decision takes costs or thresholds, not both.")
    if np.ndim(otherwise) or type(otherwise).__hash__ is None:
        raise check.invalid("otherwise", "one value, such as a string", otherwise)
    if costs is not None:
        actions = [*labels] if otherwise is None or otherwise in labels else [*labels, otherwise]
        return ActionRule(actions, _costs(costs, labels, actions), None)
    least = _thresholds({} if thresholds is None else thresholds, labels)
    if np.isnan(least).any():
        return ActionRule(labels, None, least)
    if otherwise is None:
        raise ValueError("Every label has a threshold, so `otherwise` must say what to answer when none is reached.")
    return ActionRule([*labels, otherwise], None, least)


def _positions(named: list[Label], labels: Sequence[Label], name: str) -> Codes:
    """Return where each label that a parameter names stands among the classes."""
    positions = positions_in(np.array(labels), named)
    if (positions < 0).any():
        unknown = named[positions.argmin()]
        raise ValueError(f"{name} names {unknown!r}, which is not one of the classes {reprlib.repr(list(labels))}.")
    return positions


def _thresholds(given: Unchecked, labels: Sequence[Label]) -> Floats:
    """Return each class's least probability, or NaN if it has none."""
    by_label = dict(given.items()) if check.is_labelled(given) else dict.fromkeys(labels, given)
    if not all(isinstance(value, Real) and 0 <= float(value) <= 1 for value in by_label.values()):
        raise check.invalid("thresholds", "a probability from 0 to 1, or a dict of them by label", given)
    least = np.full(len(labels), np.nan)
    least[_positions(list(by_label), labels, "thresholds")] = list(by_label.values())
    return least


def _costs(given: Unchecked, labels: Sequence[Label], actions: Sequence[Label]) -> tuple[Array, Array, Floats]:
    """Return the costs that were given as a CSR matrix of actions by true classes: (bounds, truths, costs)."""
    shape = len(labels), len(actions)
    if hasattr(given, "columns"):
        raise ValueError("costs as a data frame could be read either way round. Pass costs.to_dict('index').")
    if isinstance(given, Mapping):
        by_cell = _named_costs(given, labels, actions)
        cells = np.array(sorted(by_cell), np.int64)
        costs = check.number_array([by_cell[cell] for cell in cells.tolist()]) if by_cell else np.zeros(0)
    else:
        table = check.number_array(given)
        costs = table.T.ravel() if table is not None and table.shape == shape else None
        cells = np.arange(0 if costs is None else len(costs))
    if costs is None or costs.shape != cells.shape or not (np.abs(costs) < 1e300).all():
        raise check.invalid("costs", f"a dict of dicts, or a table of shape {shape}, of finite numbers", given)
    bounds = cells.searchsorted(np.arange(len(actions) + 1) * len(labels))
    return bounds, cells % len(labels), costs.astype(np.float64)


def _named_costs(given: Unchecked, labels: Sequence[Label], actions: Sequence[Label]) -> dict[int, Unchecked]:
    """Return the costs in a dict of dicts, each under its place in a table of actions by true classes."""
    if not all(isinstance(by_action, Mapping) for by_action in given.values()):
        raise check.invalid("costs", "nested as costs[truth][action]", given)
    named = list({action: None for by_action in given.values() for action in by_action})
    extra = {actions[-1]: len(labels)} if len(actions) > len(labels) else {}
    named = [action for action in named if action not in extra]
    places = dict(zip(named, _positions(named, labels, "costs").tolist(), strict=True)) | extra
    truths = _positions(list(given), labels, "costs").tolist()
    return {
        places[action] * len(labels) + truth: cost
        for truth, by_action in zip(truths, given.values(), strict=True)
        for action, cost in by_action.items()
    }
