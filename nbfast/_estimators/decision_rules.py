"""Checks the parameters of a `Decision` against its model's classes, and compiles them."""

import reprlib
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from .. import _core
from .._input import parameters as check
from .._input.classes import positions_in
from .._util.types import Floats, Label, Unchecked


def compiled_rule(
    labels: Sequence[Label], costs: Unchecked, thresholds: Unchecked, otherwise: Label
) -> _core.DecisionRule:
    """Return the rule for a model with these labels."""
    if costs is not None and thresholds is not None:
        raise ValueError("Decision takes costs or thresholds, not both.")
    if np.ndim(otherwise) or type(otherwise).__hash__ is None:
        raise check.invalid("otherwise", "one value, such as a string", otherwise)
    if costs is not None:
        actions = [*labels] if otherwise is None or otherwise in labels else [*labels, otherwise]
        return _core.DecisionRule(labels, actions, _costs(costs, labels, actions).T, None)
    least = _thresholds({} if thresholds is None else thresholds, labels)
    if np.isnan(least).any():
        return _core.DecisionRule(labels, labels, None, least)
    if otherwise is None:
        raise ValueError("Every label has a threshold, so `otherwise` must say what to answer when none is reached.")
    return _core.DecisionRule(labels, [*labels, otherwise], None, least)


def _position(label: Label, labels: Sequence[Label], name: str) -> int:
    """Return where a label that a parameter names stands among the classes."""
    position = int(positions_in(np.array(labels), [label])[0])
    if position < 0:
        raise ValueError(f"{name} names {label!r}, which is not one of the classes {reprlib.repr(list(labels))}.")
    return position


def _thresholds(given: Unchecked, labels: Sequence[Label]) -> Floats:
    """Return each class's least probability, or NaN if it has none."""
    least = np.full(len(labels), np.nan)
    for label, value in given.items() if check.is_labelled(given) else [(None, given)]:
        if not (isinstance(value, Real) and 0 <= float(value) <= 1):
            raise check.invalid("thresholds", "a probability from 0 to 1, or a dict of them by label", given)
        least[_position(label, labels, "thresholds") if check.is_labelled(given) else slice(None)] = value
    return least


def _costs(given: Unchecked, labels: Sequence[Label], actions: Sequence[Label]) -> Floats:
    """Return the cost of each action for each true class, (classes, actions)."""
    if hasattr(given, "columns"):
        raise ValueError("costs as a data frame could be read either way round. Pass costs.to_dict('index').")
    if isinstance(given, Mapping):
        table = (1 - np.eye(len(labels), len(actions))).tolist()
        for truth, by_action in given.items():
            if not isinstance(by_action, Mapping):
                raise check.invalid("costs", "nested as costs[truth][action]", given)
            for action, cost in by_action.items():
                is_extra = len(actions) > len(labels) and action == actions[-1]
                table[_position(truth, labels, "costs")][-1 if is_extra else _position(action, labels, "costs")] = cost
        given = table
    costs, shape = check.number_array(given), (len(labels), len(actions))
    if costs is None or costs.shape != shape or not (np.abs(costs) < 1e300).all():
        raise check.invalid("costs", f"a dict of dicts, or a table of shape {shape}, of finite numbers", given)
    return costs.astype(np.float64)
