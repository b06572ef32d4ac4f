"""The rows that correction tables are fitted to."""

from typing import NamedTuple

from ..._util.types import Array, Codes, Floats


class Training(NamedTuple):
    """The merged rows as the tables read them."""

    codes: Array  # (features, rows) of bytes
    sizes: Array  # the number of each feature's bytes, which all occur
    is_ordered: Array
    has_gap: Array  # an ordered feature's byte 0 is a missing value
    is_idle: Array  # the feature says nothing by itself
    orders: Array  # for each unordered feature and each class in turn, the bytes in the order of their terms
    labels: Codes
    classes: int
    weights: Floats
    counts: Floats  # of observations
    state: Array  # float32 probabilities, or with two classes the odds against each row's own
