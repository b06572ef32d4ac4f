from typing import Self, final

import numpy as np

from ..._text.corrections import Corrections
from ..._util.types import Floats, Unchecked

MOST_LESSONS: int
LESSON: np.dtype[np.void]

def theta_in_use(state: Corrections, weights: Floats) -> list[float]: ...

@final
class Corrector:
    def __new__(cls, state: Corrections) -> Self: ...
    def state(self) -> dict[str, Unchecked]: ...
