from typing import Self, final

from numpy.typing import ArrayLike

@final
class CodeLayout:
    def __new__(cls, starts: ArrayLike, sizes: ArrayLike, accepted: ArrayLike, width: int) -> Self: ...
    @property
    def features(self) -> int: ...
    @property
    def width(self) -> int: ...
