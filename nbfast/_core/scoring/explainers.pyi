from collections.abc import Iterable, Sequence
from typing import Any, Self, final

import numpy as np

from ..._plan.plan import Plan
from ..._util.types import Array, Codes, Floats, Key, Piece
from .endings import DecisionRule, Ending

CONTEST: np.dtype[np.void]

class Contests(Ending):
    def __init__(self, classes: int, label: int, against: int, rule: DecisionRule | None = None) -> None: ...

@final
class Records(Contests): ...

@final
class ColumnExplainer:
    def __new__(cls, plan: Plan, columns: Sequence[int] | None, names: Iterable[Key] | None, zeros: str) -> Self: ...
    @property
    def takes_entries(self) -> bool: ...
    def refresh(self) -> None: ...
    def ending(self, contests: Contests) -> Records: ...
    def describe(
        self, records: Array, row: int
    ) -> tuple[int, int, float, dict[Key, float], list[Key], dict[Key, Any]]: ...
    def entries(self, piece: Piece, contests: Array) -> tuple[Array, Codes, Floats, Floats]: ...
