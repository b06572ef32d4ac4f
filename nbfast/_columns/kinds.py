"""The list of column kinds, and the `columns` parameter that names them."""

import reprlib
from collections.abc import Mapping, Sequence
from numbers import Integral

from .._input import parameters as check
from .._util.types import Key, Unchecked
from . import categorical, dates, gaussian, kernel, poisson, text  # noqa: F401 (importing a kind is what lists it)
from .kind import ColumnKind

KINDS = ColumnKind.by_name
IGNORE = "ignore"


def declared_kinds(columns: Unchecked, keys: Sequence[Key], *, may_come_later: bool = False) -> dict[int, str]:
    """Check the `columns` parameter, and return the name of the kind that it gives to each position.

    In a stream of dicts, a column that is not among the keys yet may come later.
    """
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        raise check.invalid("columns", "a dict from names or positions to kinds", columns)
    positions = {key: position for position, key in enumerate(keys)}
    kinds: dict[int, str] = {}
    for key, kind in columns.items():
        check.choice(f"columns[{key!r}]", kind, [*KINDS, IGNORE])
        if key in positions:
            position = positions[key]
        elif isinstance(key, Integral) and -len(keys) <= int(key) < len(keys):
            position = int(key) % len(keys)
        elif may_come_later:
            continue
        else:
            raise ValueError(f"`columns` names {key!r}, but the columns of X are {reprlib.repr(list(keys))}.")
        if kinds.setdefault(position, kind) != kind:
            raise ValueError(f"`columns` gives column {keys[position]!r} two kinds, by its name and by its position.")
    return kinds
