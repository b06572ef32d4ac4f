"""Fitted attributes refuse edits in place, which the compiled scorer would silently ignore."""

from typing import Any, NoReturn

import numpy as np


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise ValueError("A fitted attribute is read-only. Copy it to make changes.")


class ReadOnlyList(list[Any]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = pop = remove = clear = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class ReadOnlyDict(dict[Any, Any]):
    __setitem__ = __delitem__ = __ior__ = _refuse
    pop = popitem = clear = update = setdefault = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def read_only(value: Any) -> Any:
    if type(value) is list:
        return ReadOnlyList(map(read_only, value))
    if type(value) is dict:
        is_nested = isinstance(next(iter(value.values()), None), dict | list | np.ndarray)
        return ReadOnlyDict(zip(value, map(read_only, value.values()), strict=True) if is_nested else value)
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value
