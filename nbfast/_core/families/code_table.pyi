from typing import Self, final

from numpy.typing import ArrayLike

from ..._util.types import Array, Floats

MOST_CATEGORY_CELLS: int

@final
class CodeTable:
    def __new__(cls, counts: Floats, rooms: ArrayLike) -> Self: ...
    @property
    def counts(self) -> Floats: ...
    @property
    def starts(self) -> Array: ...
    @property
    def rooms(self) -> Array: ...
