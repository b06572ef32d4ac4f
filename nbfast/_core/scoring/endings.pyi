from collections.abc import Iterable, Sequence
from typing import final

from ..._util.types import Array, Floats, Label

class Ending: ...

@final
class DecisionRule(Ending):
    def __init__(
        self,
        labels: Iterable[Label],
        actions: Iterable[Label],
        costs: tuple[Array, Array, Floats] | None,
        thresholds: Floats | None,
    ) -> None: ...
    @property
    def labels(self) -> tuple[Label, ...]: ...
    @property
    def actions(self) -> tuple[Label, ...]: ...
    def decide(self, chances: Sequence[float]) -> Label: ...

@final
class Shortlist(Ending):
    def __init__(self, classes: int, k: int) -> None: ...
