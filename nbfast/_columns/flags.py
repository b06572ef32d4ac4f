"""A column with one value and gaps, such as True or absent, says only whether the value is there."""

from collections.abc import Sequence

import numpy as np

from .. import _core
from .._input.categories import Categories
from .._input.cells import Category
from .._input.encoders import CategoryEncoder, Encoder
from .._plan.lookup import Lookup
from .._util.types import Key
from .kind import Distribution, Part


def flag_encoder(value: Category | None, numbers: Encoder | None = None) -> CategoryEncoder:
    """Return the encoder that gives code 0 for a column's one value, and code 1 for a gap."""
    return CategoryEncoder(Categories((value,)).with_gap(), numbers)


def flag_distribution(family: _core.ColumnFamily, encoder: Encoder, heading: object) -> Distribution:
    """Return the distribution of a family's one column, which is a flag."""
    return Distribution(encoder, _block(family), [heading, None], family.flag_shares.T)


def flag_parts(family: _core.ColumnFamily, keys: Sequence[Key], encoders: Sequence[Encoder]) -> list[Part]:
    """Return the part of a plan for a family's flags, if it has any, given the encoder of each."""
    by_key = {keys[column]: encoder for column, encoder in zip(family.flagged, encoders, strict=True)}
    return [Part(_block(family), by_key)] if by_key else []


def _block(family: _core.ColumnFamily) -> Lookup:
    """Return the block of a family's flags."""
    flags = len(family.flagged)
    return Lookup(family.flag_table, np.full(flags, 2), np.full(flags, np.inf))
