from typing import Self, final

from ..._util.types import Array, Codes, Floats

@final
class TermLayout:
    def __new__(cls, sizes: Array, children: Array, parents: Array, groups: int) -> Self: ...
    @property
    def slots(self) -> int: ...
    def count_into(
        self, counts: Floats, codes: Codes, labels: Codes, weights: Floats, first: int, end: int
    ) -> None: ...
    def held_out(
        self,
        out: Floats,
        codes: Codes,
        labels: Codes,
        weights: Floats,
        marginals: Floats,
        logs: Floats,
        counts: Floats,
        totals: Floats,
        back_off: float,
        ends: Codes,
    ) -> None: ...

def pair_information(
    codes: Codes, sizes: Codes, labels: Codes, weights: Floats, classes: int, first: int, end: int
) -> Floats: ...
