from typing import Self, final

from ..._text.corrections import Corrections
from ..._util.types import Floats, Unchecked

def theta_in_use(state: Corrections, weights: Floats) -> list[float]: ...

@final
class Corrector:
    def __new__(cls, state: Corrections) -> Self: ...
    def state(self) -> dict[str, Unchecked]: ...
