from typing import Self, final

from ..._util.types import Array, Floats

@final
class Prior:
    def __new__(
        cls,
        weights: Floats,
        logs: Floats | None,
        alpha: float = 0,
        *,
        needs_rows: bool = False,
        is_ignored: bool = False,
    ) -> Self: ...
    @property
    def logs(self) -> Floats: ...
    @property
    def bias(self) -> Floats: ...
    @property
    def fallback(self) -> Floats: ...
    @property
    def is_possible(self) -> Array: ...
