"""Fitted attributes refuse edits in place, which the compiled scorer would silently ignore."""

from typing import NoReturn

import numpy as np


def _refuse(*_: object, **__: object) -> NoReturn:
    """Stand in for every method that would change a container."""
    raise ValueError("A fitted attribute is read-only. Copy it to make changes.")


class ReadOnlyList(list[object]):
    """A list that cannot be changed. Its copies and pickles are plain lists."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = pop = remove = clear = reverse = sort = _refuse

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)


class ReadOnlyDict(dict[object, object]):
    """A dict that cannot be changed. Its copies and pickles are plain dicts."""

    __setitem__ = __delitem__ = __ior__ = _refuse
    pop = popitem = clear = update = setdefault = _refuse

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (dict(self),)


def read_only(value: object) -> object:
    """Return a view of an array, list or dict, and of all that it holds, which refuses changes."""
    if type(value) is list:
        return ReadOnlyList(map(read_only, value))
    if type(value) is dict:
        is_nested = isinstance(next(iter(value.values()), None), dict | list | np.ndarray)
        return ReadOnlyDict(zip(value, map(read_only, value.values()), strict=True) if is_nested else value)
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value
