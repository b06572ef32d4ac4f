from typing import Self, final

from ..._text.counts import Tuning
from ..._util.types import Array, Codes, Floats
from .cells import CellStore

@final
class Formula:
    def __new__(
        cls,
        store: CellStore,
        model: str,
        tuning: Tuning,
        class_prior: Floats | None,
        calibrate: bool,
        theta: list[float],
        unit: float,
        order: Codes | None = None,
        constants: Floats | None = None,
    ) -> Self: ...
    @property
    def store(self) -> CellStore: ...
    @property
    def temperature(self) -> float: ...
    @property
    def prior(self) -> Floats: ...
    @property
    def bias(self) -> Floats: ...
    @property
    def joint_bias(self) -> Floats: ...
    @property
    def empty_bias(self) -> Floats: ...
    def weights(self, columns: Array) -> Floats: ...
    @property
    def order(self) -> Codes: ...
    @property
    def bases(self) -> Floats: ...
    @property
    def constants(self) -> Floats: ...
    def cell_lifts(self) -> tuple[Codes, Codes, Floats]: ...
