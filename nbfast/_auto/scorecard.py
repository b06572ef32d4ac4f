"""The terms of `AutoNB(structure="naive")` as tables that people can add up by hand."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .._input.dates import PARTS
from .._plan.pairs import PairLookup
from .._util.numbers import starts_of
from .._util.types import Floats, Key, Label
from .coded_columns import CodedColumn, CodedColumns


def scorecard(
    coded: CodedColumns, block: PairLookup, labels: Sequence[Label]
) -> dict[Key, dict[Label, dict[object, float]]]:
    """Return the points of each category or bin, by column and then by class."""
    starts = dict(zip(block.network.children.tolist(), starts_of(block.network.lengths).tolist(), strict=True))
    tables: dict[Key, dict[Label, dict[object, float]]] = {}
    feature = 0
    for column in coded.columns:
        by_label = tables[coded.keys[column.position]] = {label: {} for label in labels}
        for part in range(column.width):
            names = _names(column, part, coded.edges[feature] if feature < len(coded.edges) else np.zeros(0), labels)
            points = (
                block.table[starts[feature] :][: len(names)]
                if feature in starts
                else np.zeros((len(names), len(labels)))
            )
            for label, own in zip(labels, points.T.tolist(), strict=True):
                by_label[label] |= zip(names, own, strict=True)
            feature += 1
    return tables


def _names(column: CodedColumn, part: int, edges: Floats, labels: Sequence[Label]) -> Sequence[object]:
    """Return what each code of one of a column's features stands for. A bin is (above, up to and including)."""
    if column.categories is not None:
        return column.categories.values
    if column.kind == "datetime" and part < len(PARTS):
        return PARTS[part]
    if column.text is not None:
        return [(labels[part], *bounds) for bounds in pairwise([-np.inf, *edges.tolist(), np.inf])]
    return list(pairwise([-np.inf, *column.encoder.decoded(edges).tolist(), np.inf]))
