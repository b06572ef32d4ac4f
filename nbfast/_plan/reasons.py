"""Works out an explanation from any plan: the same sum as the score, with its terms kept."""

import numpy as np

from .._util.numbers import difference
from .._util.types import Key, Row
from .explanation import Explanation
from .plan import Plan


def explain(plan: Plan, x: Row, label: int, against: int) -> Explanation:
    """Return the log-odds of one class against another, by feature. Both are positions among the plan's classes."""
    row, labels = plan.source.entries(plan, x), plan.labels
    odds, is_read = np.zeros(len(row.features)), np.zeros(len(row.features), bool)
    is_ruled_out, parents, unowned = np.isneginf(row.bias), {}, 0.0
    for first, block in plan.placed_blocks():
        inside = np.flatnonzero((first <= row.features) & (row.features < first + block.features))
        read = inside[block.reads(row.features[inside] - first, row.values[inside])]
        features, values = row.features[read] - first, row.values[read]
        rest, shares = block.corrections(features, values, label, against)
        odds[read], is_read[read] = block.log_odds(features, values, label, against) + shares, True
        unowned += rest
        is_ruled_out |= block.rules_out(features, values)
        for child, parent in block.parents(features).items():
            child_entry, parent_entry = read[np.searchsorted(features, [child, parent])]
            if row.names[child_entry] != row.names[parent_entry]:  # a column may have several features
                parents[row.names[child_entry]] = row.names[parent_entry]

    is_listed = np.ones(len(odds), bool) if row.in_baseline is None else ~row.in_baseline
    if is_ruled_out.all():  # the scorer falls back on the prior, so no feature counts
        baseline = difference(plan.fallback[label], plan.fallback[against])
        is_read[:] = False
    else:
        baseline = difference(row.bias[label], row.bias[against]) + odds[~is_listed].sum() + unowned

    contributions: dict[Key, float] = {}
    displayed = {}
    listed = np.flatnonzero(is_read & is_listed)
    for entry, term in zip(listed.tolist(), odds[listed].tolist(), strict=True):
        name = row.names[entry]
        contributions[name] = contributions.get(name, 0.0) + term  # a frame may repeat a name
        if row.displayed[entry] is not None:
            displayed[name] = row.displayed[entry]
    largest_first = dict(sorted(contributions.items(), key=lambda item: -abs(item[1])))
    unread = dict.fromkeys(row.names[entry] for entry in np.flatnonzero(~is_read & is_listed).tolist())
    skipped = [*(name for name in unread if name not in contributions), *row.unknown]
    words = {name: own for name, own in plan.source.strongest_words(x, label, against).items() if name in contributions}
    return Explanation(
        labels[label], labels[against], float(baseline), largest_first, skipped, displayed, parents, words
    )
