from typing import Self, final

from numpy.typing import ArrayLike

from ..._util.types import Array

@final
class CodeLayout:
    def __new__(cls, sizes: ArrayLike, accepted: ArrayLike) -> Self: ...
    @property
    def features(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def accepted(self) -> Array: ...
