from typing import TypeVar

from ..._util.types import Array, Floats

_Name = TypeVar("_Name")

def largest_first(names: list[_Name], amounts: list[float]) -> dict[_Name, float]: ...
def largest_in_rows(odds: Floats, bounds: Array, k: int) -> Array: ...
