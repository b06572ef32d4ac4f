"""A whole plan as operations on a graph: from its columns to the probabilities and the choice of an answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._plan.plan import Plan
from .._plan.rule import ActionRule
from .._util.types import Label
from .blocks import IMPOSSIBLE, exp_of, terms_of
from .columns import features_of
from .graph import Graph, Values


class Outputs(NamedTuple):
    """The answer is the one with the highest preference, and the first of those in a tie."""

    chances: Values
    preferences: Values
    answers: Sequence[Label]


def outputs_of(plan: Plan, rule: ActionRule | None, graph: Graph, *, reads_any_as_text: bool) -> Outputs:
    """Add a plan to a graph, with any `Decision`'s rule."""
    features = features_of(plan.schema, graph, reads_any_as_text=reads_any_as_text)
    scores = graph.constants(np.maximum(plan.bias, 1e10 * IMPOSSIBLE))  # which no class can fall below by its terms
    if features is not None:
        for first, block in plan.placed_blocks():
            scores += terms_of(block, features[first : first + block.features])
    scores = scores.named()
    scores = (scores.max() > IMPOSSIBLE / 2).choose(scores, np.maximum(plan.fallback, IMPOSSIBLE)).named()
    odds = exp_of(scores - scores.max().named()).named()
    chances = (odds / odds.sum().named()).named()
    if rule is None:
        return Outputs(chances, scores, plan.labels)
    return Outputs(chances, _preferences(rule, chances).named(), rule.actions)


def _preferences(rule: ActionRule, chances: Values) -> Values:
    """Return how much a rule prefers each of its actions."""
    graph = chances.graph
    if rule.thresholds is None:
        return graph.times_matrix(chances, -rule.cost_table(len(chances)))
    is_named = ~np.isnan(rule.thresholds)
    # First the named classes that reach their thresholds, then those that are not named, then any further action.
    preferences = (chances >= np.nan_to_num(rule.thresholds)).choose(chances + 2.0 * is_named, -2.0)
    return graph.joined([preferences, graph.constants(np.array([-1.0]))])[: len(rule.actions)]


def of_one_type(answers: Sequence[Label]) -> list[Label]:
    """Return the answers as they are if all are booleans, whole numbers or numbers, and otherwise as text."""
    answers = [answer.item() if isinstance(answer, np.number | np.bool_) else answer for answer in answers]
    types = set(map(type, answers))
    if types in ({bool}, {float}) or (types == {int} and all(abs(answer) < 2**63 for answer in answers)):
        return answers
    return list(map(float if types == {int, float} else str, answers))
