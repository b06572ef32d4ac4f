from collections.abc import Hashable, Sequence
from typing import Self, final

from ..._input.encoders import CellEncoder

csr_types: set[type]

@final
class RowReader:
    def __new__(
        cls,
        keys: Sequence[Hashable],
        positions: Sequence[int],
        width: int,
        encoders: Sequence[CellEncoder],
        optional: Sequence[bool],
        other_keys: Sequence[Hashable] | None = None,
    ) -> Self: ...
