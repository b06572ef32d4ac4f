from collections.abc import Hashable, Sequence
from typing import Self, final

from ..._input.encoders import Encoder

csr_types: set[type]

@final
class RowReader:
    def __new__(
        cls,
        keys: Sequence[Hashable],
        positions: Sequence[int],
        width: int,
        encoders: Sequence[Encoder],
        optional: Sequence[bool],
    ) -> Self: ...
