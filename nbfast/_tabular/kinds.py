"""Which kind of distribution each column gets."""

import reprlib
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, TypeAlias, get_args

from .._input import parameters as check

Kind: TypeAlias = Literal["gaussian", "categorical", "poisson", "ignore"]


def declared_kinds(columns: Any, keys: Sequence[Hashable], *, may_come_later: bool = False) -> dict[int, Kind]:
    """The `columns` parameter, by position. In a stream of dicts, a name that is not there yet may come later."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        raise check.invalid("columns", "a dict from names or positions to kinds", columns)
    positions = {key: position for position, key in enumerate(keys)}
    kinds: dict[int, Kind] = {}
    for key, kind in columns.items():
        if key in positions:
            position = positions[key]
        elif isinstance(key, Integral) and -len(keys) <= int(key) < len(keys):
            position = int(key) % len(keys)
        elif may_come_later:
            continue
        else:
            raise ValueError(f"`columns` names {key!r}, but the columns of X are {reprlib.repr(list(keys))}.")
        check.choice(f"columns[{key!r}]", kind, get_args(Kind))
        if kinds.setdefault(position, kind) != kind:
            raise ValueError(f"`columns` gives column {keys[position]!r} two kinds, by its name and by its position.")
    return kinds
