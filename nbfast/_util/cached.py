"""A property that is worked out once, and that is safe across `fork`."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached_property(Generic[Value]):
    """Like `functools.cached_property`, but without the lock that it has on Python 3.11.

    A process that is forked while another thread holds that lock would wait for it forever. Without it, two threads
    may both work out the value, and then both use the first result.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute
        self.name = compute.__name__
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value: Value = vars(instance).setdefault(self.name, self.compute(instance))
        return value
