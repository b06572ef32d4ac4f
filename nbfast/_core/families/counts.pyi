from collections.abc import Iterable
from typing import Self, final

from ..._util.types import Floats
from .family import Family
from .prior import Prior

@final
class Counts:
    def __new__(cls, weights: Floats, families: Iterable[Family], prior: Prior | None) -> Self: ...
    @property
    def weights(self) -> Floats: ...
    @property
    def is_wasteful(self) -> bool: ...
